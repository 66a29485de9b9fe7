"""fg-spark on a real Spark, with two executors that are processes of their own, on loopback.

Spark is slow to start, so fg-spark is loaded as a module, and its runs share one session.
"""

import contextlib
import importlib.machinery
import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
import threading
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from support import BIN, ROOT, InFolder, guide_blocks, run, skip_all, write

CLUSTER = [
    "--master=local-cluster[2,1,512]",
    "--conf=spark.executor.memory=512m",
    "--conf=spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "--conf=spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "--conf=spark.locality.wait=0",
]
WITHOUT_PACKAGES = [sys.executable, "-I", "-S", str(BIN / "fg-spark")]


def load_fg_spark(home: Path) -> ModuleType:
    import pyspark
    from pyspark import cloudpickle

    # Workers write below Spark's home, which is not ours to change.
    for folder in ("bin", "jars", "python"):
        (home / folder).symlink_to(Path(pyspark.__file__).parent / folder)
    (library,) = (home / "jars").glob("scala-library-*.jar")
    scala = ".".join(library.name.removeprefix("scala-library-").split(".")[:2])
    os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION=scala, SPARK_LOCAL_IP="127.0.0.1")

    loader = importlib.machinery.SourceFileLoader("fg_spark", str(BIN / "fg-spark"))
    module = sys.modules["fg_spark"] = ModuleType("fg_spark")
    module.__file__ = loader.path
    loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # As it is when it is the main program.
    return module


def descendants(pid: int, above: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    """For each process below `pid`, its id and those of its ancestors."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                line = (int(stat.parent.name), *above)
                yield line
                yield from descendants(line[0], line)


def command_of(pid: int) -> str:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text()
    return ""


class Spark(InFolder):
    fg_spark: ModuleType

    def spark(self, *words: str, status: int = 0) -> str:
        """Returns what it printed."""
        with tempfile.TemporaryFile("w+") as printed:
            kept = os.dup(2)
            os.dup2(printed.fileno(), 2)
            try:
                ended = self.fg_spark.main([*words, *CLUSTER])
            finally:
                os.dup2(kept, 2)
                os.close(kept)
            printed.seek(0)
            text = printed.read()
        self.assertEqual(ended, status, text)
        return text

    def test_a_tree_gives_one_machines_bytes_and_names_bad_files(self) -> None:
        self.make_fleet()
        shutil.copytree(ROOT / "tests/data/perf", "profiles/perf")
        write("profiles/bad", "\0\1 no profile")
        write("profiles/empty", "")
        Path("profiles/wide").write_text("main;wide 1\n", "utf-16")
        types = ("html", "svg", "fgs", "pb.gz")
        tree = ["--files-per-task=5", "--fan-in=3", "--hide", "handle"]
        printed = self.spark("profiles", *tree, *(f"-oours.{kind}" for kind in types))
        self.assertIn("profiles/bad", printed)
        direct = [f"-odirect.{kind}" for kind in types]
        self.succeed("fg-convert", "profiles", "--keep-going", "--hide", "handle", *direct)
        for kind in types:
            self.assert_same(f"ours.{kind}", f"direct.{kind}")
        self.assertIn("1 unreadable input", Path("ours.svg").read_text())
        self.assertIn("profiles/bad", self.spark("profiles", "--strict", "-o", "no.svg", status=1))
        self.assertFalse(Path("no.svg").exists())

    def test_the_guide(self) -> None:
        self.make_fleet()
        for line in "".join(guide_blocks("on Spark")).splitlines():
            words = shlex.split(line, comments=True)
            printed = self.spark(*words[1:]) if words[0] == "fg-spark" else self.shell(line)
        self.assertRegex(printed, r"parse_json")
        self.succeed("fg-convert", "profiles", "-o", "direct.svg")
        self.assert_same("fleet.svg", "direct.svg")
        self.assertEqual(len(os.listdir("sums")), 6)
        self.succeed("fg-convert", "profiles/service=shop/version=1.10", "--no-times", "-od.fgs")
        self.assert_same("sums/shop-1.10.fgs", "d.fgs")

    def test_groups_by_labels_and_patterns(self) -> None:
        self.make_fleet()
        write("profiles/bad", "\0\1 no profile")
        write("one.folded", "main;stray 7\n")
        self.succeed("fg-convert", "one.folded", "--label", "host=../up", "-o", "up.fgs")
        self.succeed("fg-convert", "up.fgs", "one.folded", "-o", "profiles/two-hosts.fgs")
        pattern = r"--path-pattern=version=(?P<major>\d+)"
        printed = self.spark(
            "profiles", "--group-by", "host,major", pattern, "-o", "by/{host}.folded"
        )
        self.assertRegex(printed, r"profiles/bad: .*\n.*1 of 20 inputs added nothing")
        self.assertEqual(Path("by/none-none.folded").read_text(), "main;stray 7\n")
        self.assertEqual(Path("by/%2E.%2Fup-none.folded").read_text(), "main;stray 7\n")
        self.assertIn("parse_json 240\n", Path("by/web-2-1.folded").read_text())
        self.assertEqual(len(os.listdir("by")), 5)

    def test_urls_are_read_by_spark_and_so_are_tables(self) -> None:
        for number in range(5):
            name = ["50%", "a%20b", "10:30", "é+#", "[x]"][number]
            write(f"some dir/day={number % 2}/{name}", f'main;say "f{number % 3}" {number + 1}\n')
        self.spark(
            f"file://{os.getcwd()}/some dir", "--files-per-task=3", "-t", "tables", "-o", "ours"
        )
        self.succeed("fg-convert", "some dir", "-t", "tables", "-o", "direct")
        self.assert_same("ours", "direct")
        from pyspark.sql import SparkSession

        frames = SparkSession.active().read.json(os.path.abspath("ours/frames.jsonl"))
        self.assertIn('say "f2"', [row["name"] for row in frames.collect()])

    def test_with_a_killed_executor(self) -> None:
        names = [write(f"{number}.folded", f"main;f{number} {number}\n") for number in range(1, 5)]
        os.mkfifo("stalls")
        killed = []

        def kill_whoever_reads() -> None:
            with open("stalls", "w"):  # Returns once a task's fg-convert has it open.
                os.replace(write("whole", "main;late 9\n"), "stalls")
                for line in list(descendants(os.getpid())):
                    listed = re.search(r"fg-convert\0.*\0@([^\0]*)", command_of(line[0]))
                    with contextlib.suppress(OSError):
                        if listed and "stalls" in Path(listed[1]).read_text():
                            killed.append(
                                next(p for p in line if "ExecutorBackend" in command_of(p))
                            )
                            os.kill(killed[0], signal.SIGKILL)

        threading.Thread(target=kill_whoever_reads, daemon=True).start()
        self.spark(*names, "stalls", "--files-per-task=2", "--fan-in=2", "-t", "json", "-o", "ours")
        self.assertEqual(len(killed), 1)
        self.succeed("fg-convert", *names, "stalls", "-t", "json", "-o", "direct")
        self.assert_same("ours", "direct")
        self.assertEqual(json.loads(Path("ours").read_text())["total"], 19)

    def test_as_a_program_with_only_spark_home_and_a_mistyped_label(self) -> None:
        write("one", "main;burn 2\n")
        flags = ["--group-by=verison", "-o", "sum.folded", *CLUSTER, "--master=local[1]"]
        done = self.succeed(*WITHOUT_PACKAGES, "one", "one", "--files-per-task=2", *flags)
        self.assertIn("verison: no path or sample has this label", done.stderr)
        self.assertEqual(Path("sum-none.folded").read_text(), "main;burn 4\n")

    def test_the_shipped_converter_loads_nothing_of_the_host(self) -> None:
        loader, *rest = (word.format(os.getcwd()) for word in self.fg_spark.copy_converter(Path()))
        paths = re.findall(r"(/\S+) \(0x", self.succeed(loader, "--list", *rest).stdout)
        self.assertGreater(len(paths), 2)
        self.assertEqual({os.path.dirname(path) for path in paths}, {os.getcwd()})

    def test_slips_show_before_spark_starts(self) -> None:
        write("one", "main 1\n")
        for words, status, message in [
            (["one", "-o", "x.svg"], 1, "install it with"),
            (["one"], 2, "an output with -o"),
            (["one", "-o", "x", "--focsu", "y"], 2, "did you mean --focus"),
            (["one", "-o", "x", "-t", "flam"], 2, "unknown output type"),
            (["one", "-o", "no/x.svg"], 1, "cannot write"),
        ]:
            done = run("env", "-u", "SPARK_HOME", *WITHOUT_PACKAGES, *words)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(message, done.stderr)


def main() -> None:
    if importlib.util.find_spec("pyspark") is None or not shutil.which("java"):
        skip_all("pyspark or Java is not installed; conda-forge has pyspark")
    home = tempfile.TemporaryDirectory()  # Is removed at exit, after Spark has stopped.
    os.chdir(home.name)
    Spark.fg_spark = load_fg_spark(Path(home.name))
    Spark.fg_spark.start_spark(
        CLUSTER[0].partition("=")[2], tuple(word.partition("=")[2] for word in CLUSTER[1:])
    )
    unittest.main()


if __name__ == "__main__":
    main()
