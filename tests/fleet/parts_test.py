"""A sum in stages gives the bytes of a direct one. This needs no Spark."""

import itertools
import json
import os
import random
import re
import unittest
from collections.abc import Sequence
from pathlib import Path

from support import ROOT, InFolder, contents, run, write

DATA = ROOT / "tests/data"


def perf_script(event: str, *frames: tuple[str, str]) -> str:
    """One sample for each function and module."""
    return "".join(
        f"app 7 {time}.0: 5 {event}:\n\t10 {name}+0x1 ({module})\n\t20 main+0x2 (/bin/app)\n\n"
        for time, (name, module) in enumerate(frames, 1)
    )


def pprof(*functions: tuple[str, str, str, str]) -> bytes:
    """One sample for each function, source file, module and build id."""

    def field(number: int, value: int | bytes) -> bytes:
        if isinstance(value, int):
            return bytes([number << 3, value])
        return bytes([number << 3 | 2, len(value)]) + value

    strings = ["", "cycles", "count"]
    out = field(1, field(1, 1) + field(2, 2))
    for row, texts in enumerate(functions, 1):
        name, file, module, build = range(len(strings), len(strings) + 4)
        strings += texts
        out += field(2, field(1, row) + field(2, 3))
        out += field(3, field(1, row) + field(3, 127) + field(5, module) + field(6, build))
        line = field(4, field(1, row) + field(2, 9))
        out += field(4, field(1, row) + field(2, row) + field(3, 16) + line)
        out += field(5, field(1, row) + field(2, name) + field(4, file))
    return out + b"".join(field(6, text.encode()) for text in strings)


def awkward_inputs(dice: random.Random, count: int) -> list[str]:
    """Namesakes, other builds and other spellings, where a sum's choices depend on the order."""
    modules = ["/a/libx.so", "/b/libx.so.2", "/home/libx.so", "/bin/app", "/tmp/perf-1.map"]
    names = ["burn", "_Z4burni", "put", "_Z3puti", "_Z3putl"]
    events = ["cpu-clock", "task-clock:u", "cycles", "cycles:u"]
    files = ["", "net/util.c", "db/util.c", "x.c"]
    paths = [f"input{number}" for number in range(count)]
    for path in paths:
        some = range(dice.randint(1, 3))
        kind = dice.random()
        if kind < 0.1:
            write(path, dice.choice(["", "\0\1 no profile"]))
        elif kind < 0.2:
            write(path, f"main;burn {dice.choice(['1', '0.25'])}\n")
        elif kind < 0.5:
            frames = [(dice.choice(names), dice.choice(modules)) for _ in some]
            write(path, perf_script(dice.choice(events), *frames))
        else:
            choices = (names, files, modules, ["", "11", "22"])
            rows = [[dice.choice(choice) for choice in choices] for _ in some]
            Path(path).write_bytes(pprof(*((a, b, c, d) for a, b, c, d in rows)))
    return paths


class Parts(InFolder):
    def check(self, runs: Sequence[Sequence[str]], *flags: str) -> None:
        """Sums the runs in a tree of pairs, and all their files at once."""
        inputs = [path for paths in runs for path in paths]
        direct = run("fg-convert", *inputs, *flags, "-o", "out")
        expected = contents("out") if direct.returncode == 0 else None
        parts = [f"{number}.part" for number in range(len(runs))]
        for part, paths in zip(parts, runs):
            self.succeed("fg-convert", *paths, *flags, "--to-part", part)
        while len(parts) > 2:
            last = parts.pop()
            joined = f"{len(parts)}.joined"
            self.succeed("fg-convert", "--from-parts", parts[-1], last, *flags, "--to-part", joined)
            parts[-1] = joined
        shown = [f"--shown-input={path}" for path in inputs]
        staged = run("fg-convert", "--from-parts", *parts, *shown, *flags, "-o", "out")
        self.assertEqual((staged.returncode, staged.stderr), (direct.returncode, direct.stderr))
        self.assertTrue(expected is None or contents("out") == expected, f"{runs} {flags}")

    def test_every_type(self) -> None:
        listed = re.search(
            r"--type\) words='([^']+)", run("fg-convert", "--completion", "bash").stdout
        )
        assert listed
        types = listed[1].split()
        self.assertLessEqual({"flame", "html", "native", "tables"}, set(types))
        names = ["perf/call-chains.txt", "native/version1-recording.fgs", "folded/server.folded"]
        files = [str(DATA / name) for name in names] + awkward_inputs(random.Random(0), 4)
        for kind in sorted(types, key=lambda name: name == "tables"):
            if kind == "tables":
                Path("out").unlink()
            with self.subTest(kind):
                self.check([files[:1], files[1:4], files[4:]], "-t", kind, "--keep-going")

    def test_every_format_alone_and_summed(self) -> None:
        for folder in sorted(DATA.iterdir()):
            file = str(min(path for path in folder.rglob("*") if path.is_file()))
            with self.subTest(file):
                self.check([[file]], "-t", "native", "--keep-going")
                self.check([[file], [file, file]], "-t", "native", "--keep-going")

    def test_any_cut_of_awkward_inputs(self) -> None:
        for seed in range(40):
            dice = random.Random(seed)
            paths = awkward_inputs(dice, 12)
            cuts = [0, *sorted(dice.sample(range(1, 12), dice.randint(1, 4))), 12]
            flags = dice.choice([[], ["--keep-builds-apart"], ["--no-times"], ["--label=a=b"]])
            with self.subTest(seed):
                runs = [paths[start:end] for start, end in itertools.pairwise(cuts)]
                self.check(runs, "-t", "native", "--keep-going", *flags)

    def test_a_function_is_one_on_all_hosts(self) -> None:
        for host in range(4):
            Path(f"{host}.pb").write_bytes(
                pprof(("burn", f"/{host}/x.c", f"/{host}/app", f"{host}"))
            )
        self.check([["0.pb", "1.pb"], ["2.pb", "3.pb"]], "-t", "json")
        report = json.loads(Path("out").read_text())
        self.assertEqual(
            [(row["name"], row["self"]) for row in report["functions"]], [("burn", 12)]
        )
        self.assertIn(("mixed-builds", 3), [(d["code"], d["count"]) for d in report["diagnostics"]])

    def test_a_part_does_not_grow_with_its_inputs(self) -> None:
        write("one", perf_script("cycles", ("burn", "/a/libx.so")))
        for count in (2, 500):
            self.succeed("fg-convert", *["one"] * count, "--to-part", f"{count}.part")
        self.assertLess(Path("500.part").stat().st_size, Path("2.part").stat().st_size + 32)

    def test_a_stray_call_graph_is_named(self) -> None:
        write("one", "main;burn 1\n")
        graph = str(DATA / "callgrind/calls.callgrind")
        for runs in (["one", "one"], [graph, graph]), ([graph], ["one", "one"]):
            self.check(runs, "-t", "native", "--keep-going")
            self.assertIn(graph, run("fg-convert", "--from-parts", "0.part", "1.part").stderr)

    def test_the_host_that_recorded_stands_in_for_a_label(self) -> None:
        self.succeed("fg-record", "-o", "one.fgs", "--", "awk", "BEGIN { while (i++ < 5e6); }")
        for flags, host in ([], os.uname().nodename), (["--label=host=h"], "h"):
            self.succeed("fg-convert", "one.fgs", *flags, "--part-by=host", "--to-part=.")
            self.assertEqual(Path("0.values").read_text(), host + "\0")

    def test_refusals(self) -> None:
        write("one", "main;burn 1\n")
        self.succeed("fg-convert", "one", "one", "--to-part", "part")
        whole = Path("part").read_bytes()
        Path("cut").write_bytes(whole[:-5])
        Path("flipped").write_bytes(whole[:50] + bytes([whole[50] ^ 1]) + whole[51:])
        for words, message in [
            (["--from-parts", "part", "-o", "x.fgs"], "part: this part lacks"),
            (["--from-parts", "one"], "one: this is not a part"),
            (["--from-parts", "cut"], "cut: "),
            (["--from-parts", "flipped"], "flipped: "),
            (["part"], "--from-parts"),
            (["one", "--to-part", "one"], "both an input and an output"),
        ]:
            done = run("fg-convert", *words)
            self.assertIn(done.returncode, (1, 2), words)
            self.assertIn(message, done.stderr)


if __name__ == "__main__":
    unittest.main()
