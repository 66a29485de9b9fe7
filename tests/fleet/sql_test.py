"""The guide's SQL, and names that are hard to quote, in the real DuckDB."""

import json
import shutil
import unittest
from typing import Any

from support import InFolder, guide_blocks, skip_all, write


class Sql(InFolder):
    def query(self, sql: str) -> list[tuple[Any, ...]]:
        printed = self.succeed(
            "duckdb", "-json", "-c", "SET autoinstall_known_extensions = false;" + sql
        ).stdout
        return [tuple(row.values()) for row in json.loads(printed or "[]")]

    def test_the_three_questions(self) -> None:
        self.make_fleet()
        self.shell("".join(guide_blocks("SQL")))
        view, costliest, since, hosts = guide_blocks("SQL", "sql")
        number = [(name, int(cost)) for name, cost, *_ in self.query(view + costliest)]
        self.assertEqual(number[0], ("parse_json", 360))
        self.assertEqual(sum(cost for _, cost in number), 360 + 18 * 15)
        self.assertEqual(self.query(view + since), [("1.8", 40), ("1.9", 40), ("1.10", 72.7)])
        self.assertEqual(self.query(view + hosts), [("web-2", 87), ("web-1", 40), ("web-3", 40)])

    def test_text_stays_text(self) -> None:
        name = "say \"hi\", 'you' \\ <b>é"
        write("one.folded", f"main;{name} 1.5\nmain 2\n")
        self.succeed("fg-convert", "one.folded", "--label", "note=a\nb", "-t", "tables", "-o", "t")
        rows = self.query("""
            SELECT name, s.value AS cost, l.value FROM 't/samples.jsonl' s
            JOIN 't/stacks.jsonl' USING (stack) JOIN 't/frames.jsonl' ON frame = leaf
            JOIN 't/labels.jsonl' l USING (label_set) WHERE key = 'note' ORDER BY cost""")
        self.assertEqual(rows, [(name, 1.5, "a\nb"), ("main", 2, "a\nb")])


if __name__ == "__main__":
    if not shutil.which("duckdb"):
        skip_all("duckdb is not installed; conda-forge has it as duckdb-cli")
    unittest.main()
