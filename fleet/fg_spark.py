#!/usr/bin/env python3
"""Sums profiles on Apache Spark, to the bytes that one fg-convert would write.

The inputs are cut into runs. Executors make a part of each run with `fg-convert --to-part`, and
parts of neighbouring parts; the driver makes the outputs with `--from-parts`. A task's only effect
is its result, so Spark may run it again.
"""

from __future__ import annotations

import argparse
import atexit
import functools
import importlib.util
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote

if TYPE_CHECKING:
    from pyspark.core.rdd import RDD
    from pyspark.sql import SparkSession

MOST_FILES_IN_RUN = 5000
MOST_BYTES_IN_RUN = 256 << 20
FLAGS_THAT_NAME_FILES = ("--binary=", "--debug-dir=", "--kallsyms=", "--symfs=")
NO_VALUE = "none"
READ_OPTIONS = {
    "recursiveFileLookup": "true",
    # The default reader of file: URLs fails on a name with a colon, such as a time of day.
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": "true",
}
HELP_EPILOGUE = """\
Other flags are fg-convert's; --keep-going is on, unless --strict is given.

  fg-spark profiles -o fleet.svg
  fg-spark s3a://bucket/profiles --group-by version -o '{version}.fgs' --master yarn

Executors open a plain path themselves, so all must see it; Spark reads a URL or a quoted glob.
Exit status: 0 done, 1 bad input or failure, 2 wrong usage."""

# The values of the --group-by keys. None stands for one that a label is still to give.
Group = tuple[Any, ...]
# A run's number, and its part; or else why there is none.
Part = tuple[int, Any]
# Results under these keys are messages: why the job must stop, and why an input added nothing.
FAILED, LEFT_OUT = "failed", "left-out"


class Failure(Exception):
    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class File(NamedTuple):
    name: str
    size: int
    is_url: bool


class Run(NamedTuple):
    names: list[str]
    group: Group
    is_url: bool


class Tasks(NamedTuple):
    """What executors do, and all that they need to know."""

    command: list[str]  # The shipped files' folder is "{}" in it.
    flags: list[str]
    keys: list[str]
    folder: str  # The driver's, from which relative paths count.

    def convert(self, flags: Iterable[str], names: Iterable[str], work: Path, cwd: str) -> str:
        """Returns the error, if any. A death by a signal raises, so that Spark tries again."""
        from pyspark import SparkFiles

        shipped = os.path.abspath(SparkFiles.getRootDirectory())
        (work / "list").write_bytes(b"".join(os.fsencode(name) + b"\n" for name in names))
        done = subprocess.run(
            [*(word.format(shipped) for word in self.command), "-j1", *flags, f"@{work}/list"],
            cwd=cwd if os.path.isdir(cwd) else work,
            env={**os.environ, "GCONV_PATH": shipped},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        message = os.fsdecode(done.stderr).strip().removeprefix("fg-convert: ")
        if done.returncode not in (0, 1, 2):
            raise RuntimeError(f"fg-convert ended with status {done.returncode}: {message}")
        return message if done.returncode != 0 else ""

    def read(
        self, number: int, run: Run, contents: Iterable[tuple[str, bytes]]
    ) -> Iterator[tuple[Any, Part]]:
        with tempfile.TemporaryDirectory() as scratch:
            work, flags, cwd = Path(scratch), self.flags, self.folder
            if run.is_url:
                # A URL is also a relative path, so messages name the copy as they would the file.
                cwd = scratch
                flags = [with_absolute_path(flag, self.folder) for flag in flags]
                for name, content in contents:
                    (work / name).parent.mkdir(parents=True, exist_ok=True)
                    (work / name).write_bytes(content)
            labels = [f"--part-by={k}" for k, v in zip(self.keys, run.group) if v is None]
            target = work if labels else work / "0.part"
            error = self.convert([*flags, *labels, f"--to-part={target}"], run.names, work, cwd)
            if error:
                yield FAILED, (number, error)
                return
            for part in work.glob("*.part"):
                found = iter(words_of(part.with_suffix(".values").read_bytes()) if labels else ())
                group = tuple(next(found) or NO_VALUE if v is None else v for v in run.group)
                yield group, (number, part.read_bytes())
            for message in words_of((work / LEFT_OUT).read_bytes()) if labels else ():
                yield LEFT_OUT, (number, message)

    def join(self, key: Any, number: int, parts: Iterable[Part]) -> Iterator[tuple[Any, Part]]:
        ordered = in_order(parts)
        if key in (FAILED, LEFT_OUT) or len(ordered) == 1:
            yield from ((key, (number, item)) for item in ordered)
            return
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            flags = [*self.flags, "--from-parts", f"--to-part={work}/sum"]
            error = self.convert(flags, write_parts(ordered, work), work, self.folder)
            yield (
                (FAILED, (number, error)) if error else (key, (number, (work / "sum").read_bytes()))
            )


def words_of(data: bytes) -> list[str]:
    return [os.fsdecode(word) for word in data.split(b"\0")[:-1]]


def in_order(parts: Iterable[Part]) -> list[Any]:
    return [item for _, item in sorted(parts)]


def write_parts(parts: Iterable[bytes], folder: Path) -> Iterator[str]:
    for number, part in enumerate(parts):
        (folder / str(number)).write_bytes(part)
        yield str(folder / str(number))


def with_absolute_path(flag: str, folder: str) -> str:
    name, _, path = flag.partition("=")
    return (
        f"{name}={os.path.join(folder, path)}" if flag.startswith(FLAGS_THAT_NAME_FILES) else flag
    )


def find_converter() -> str:
    places = [os.path.dirname(os.path.realpath(__file__)), *os.get_exec_path()]
    converter = shutil.which("fg-convert", path=os.pathsep.join(places))
    if converter is None:
        raise Failure("fg-convert is neither beside fg-spark nor on PATH")
    return converter


def copy_converter(folder: Path) -> list[str]:
    """Copies fg-convert with its loader and every library, so that it runs on any Linux of the
    same architecture. Returns the command, with "{}" for the folder."""
    converter = find_converter()
    shutil.copy(converter, folder)
    listing = subprocess.run(["ldd", converter], capture_output=True, text=True, check=False)
    loader = []
    for name, path in re.findall(r"^\s*(?:(\S+) => )?(/.*) \(0x", listing.stdout, re.MULTILINE):
        file = os.path.basename(name or path)
        shutil.copy(path, folder / file)
        if file.startswith("ld-"):
            loader = [f"{{0}}/{file}", "--library-path", "{0}"]
        if file.startswith("libc.so"):  # It loads these to read UTF-16 and UTF-32 text.
            for pattern in ("gconv-modules", "UTF-16.so", "UTF-32.so"):
                for module in Path(path).resolve().parent.glob(f"gconv/{pattern}"):
                    shutil.copy(module, folder)
    return [*loader, "{0}/fg-convert"]


@functools.cache
def start_spark(master: str, settings: tuple[str, ...]) -> tuple[SparkSession, list[str]]:
    """Returns the session, and the command that runs fg-convert on its executors."""
    from pyspark.sql import SparkSession

    # A file that Spark cannot read is then missing on the executor, where it is counted and named.
    conf = {
        "spark.sql.files.ignoreCorruptFiles": "true",
        "spark.sql.files.ignoreMissingFiles": "true",
        "spark.driver.maxResultSize": "0",
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()),
        "spark.log.level": "ERROR",
    }
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        conf["spark.ui.enabled"] = "false"
    conf.update(setting.partition("=")[::2] for setting in settings)
    spark = SparkSession.builder.appName("fg-spark").master(master).config(map=conf).getOrCreate()
    folder = Path(tempfile.mkdtemp(prefix="fg-spark-"))
    atexit.register(shutil.rmtree, folder)
    atexit.register(spark.stop)
    command = copy_converter(folder)
    for file in folder.iterdir():
        spark.sparkContext.addFile(str(file))
    return spark, command


def is_for_spark(path: str) -> bool:
    return bool(re.search(r"^[a-z][a-z0-9+.-]*:/|[*?[{]", path)) and not os.path.lexists(path)


def name_of(path: str) -> str:
    return re.sub(r"^file:/+", "file:///", path)


def list_files(spark: SparkSession, paths: Sequence[str]) -> tuple[list[File], list[RDD[Any]]]:
    """Returns the files in their order, and the names and contents of those that Spark reads."""
    files, contents = [], []
    for path in paths:
        if not is_for_spark(path):
            files.append(File(path, os.path.getsize(path) if os.path.isfile(path) else 0, False))
            continue
        table = spark.read.format("binaryFile").options(**READ_OPTIONS).load(path)
        sizes = {name_of(name): size for name, size in table.select("path", "length").collect()}
        # Unlike the table's paths, these are escaped.
        names = sorted(name_of(unquote(uri)) for uri in table.inputFiles())
        if not names:
            raise Failure(f"{path}: the folder is empty")
        files += [File(name, sizes.get(name, 0), True) for name in names]
        contents.append(table.select("path", "content").rdd.map(lambda r: (name_of(r[0]), r[1])))
        # The table has no rows for empty files.
        empty = [(name, b"") for name in names if name not in sizes]
        contents += [spark.sparkContext.parallelize(empty, 1)] if empty else []
    return files, contents


def group_of(name: str, keys: Sequence[str], pattern: re.Pattern[str] | None) -> Group:
    found = {k: unquote(v) for k, v in re.findall(r"(?:^|/)([^/=]+)=([^/]*)(?=/)", name)}
    if pattern and (match := pattern.search(name)):
        found.update((key, value) for key, value in match.groupdict().items() if value)
    return tuple(found.get(key) or None for key in keys)


def cut_into_runs(files: Sequence[File], groups: Sequence[Group], most_files: int) -> list[Run]:
    """Keeps the order of the files within each group, on which a sum's bytes depend."""
    rows = list(zip(groups, files))
    # Where only some paths give a key's value, a label may put any file in any group.
    if len({tuple(value is None for value in group) for group in groups}) == 1:
        rows.sort(key=lambda row: row[0])
    runs = []
    for (group, is_url), members in itertools.groupby(rows, lambda row: (row[0], row[1].is_url)):
        runs.append(Run([], group, is_url))
        size = 0
        for _, file in members:
            if len(runs[-1].names) >= most_files or size >= MOST_BYTES_IN_RUN:
                runs.append(Run([], group, is_url))
                size = 0
            runs[-1].names.append(file.name)
            size += file.size
    return runs


def sum_runs(
    spark: SparkSession, tasks: Tasks, runs: list[Run], contents: list[RDD[Any]], fan_in: int
) -> dict[Any, list[Any]]:
    """Returns at most `fan_in` parts for each group, and the messages."""
    context = spark.sparkContext
    count = len(runs)
    numbered = context.parallelize(list(enumerate(runs)), count)
    if contents:
        homes: dict[str, set[int]] = {}
        for number, run in enumerate(runs):
            for name in run.names:
                homes.setdefault(name, set()).add(number)
        where = context.broadcast(homes)
        placed = context.union(contents).flatMap(lambda r: [(n, r) for n in where.value[r[0]]])
        parts = numbered.cogroup(placed, count).flatMap(
            lambda row: tasks.read(row[0], next(iter(row[1][0])), row[1][1])
        )
    else:
        parts = numbered.flatMap(lambda row: tasks.read(row[0], row[1], ()))
    while count > fan_in:
        count = -(-count // fan_in)
        parts = (
            parts.map(lambda row: ((row[0], row[1][0] // fan_in), row[1]))
            .groupByKey(max(count, context.defaultParallelism))
            .flatMap(lambda row: tasks.join(row[0][0], row[0][1], row[1]))
        )
    results: dict[Any, list[Part]] = {}
    for key, part in parts.collect():
        results.setdefault(key, []).append(part)
    return {key: in_order(found) for key, found in results.items()}


def output_name(output: str, keys: Sequence[str], group: Group) -> str:
    """Puts each value in the place of its {key}, or else before the extension."""
    folder, name = os.path.split(output.rstrip("/") if keys else output)
    stem, dot, extension = name.partition(".")
    stem += "".join(f"-{{{key}}}" for key in keys if f"{{{key}}}" not in output)
    # A label's value is any text, and must not lead to another folder.
    values = {
        f"{{{k}}}": re.sub(r"^\.", "%2E", quote(os.fsencode(v), "+:,@"))
        for k, v in zip(keys, group)
    }
    template = os.path.join(folder, stem + dot + extension)
    return re.sub(r"\{[^{}]*\}", lambda match: values.get(match[0], match[0]), template)


def write_outputs(options: argparse.Namespace, groups: dict[Group, list[bytes]]) -> int:
    """Goes on after a group that fails. Returns the exit status."""
    names = {g: [output_name(o, options.group_by, g) for o in options.output] for g in groups}
    outputs = list(itertools.chain(*names.values()))
    taken = set(map(os.path.realpath, options.paths if any(map(os.path.exists, outputs)) else ()))
    for name in outputs:
        if os.path.realpath(name) in taken:
            raise Failure(f"{name} is an input or another output too; choose another name", 2)
        taken.add(os.path.realpath(name))
    status = 0
    for group in sorted(groups):
        for name in names[group] if group else ():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            words = [f"--shown-input={name}" for name in options.inputs]
            words += [f"--output={name}" for name in names[group]]
            words += ["--from-parts", *write_parts(groups[group], Path(scratch))]
            done = subprocess.run([find_converter(), *options.flags, *words], check=False)
        if done.returncode != 0 and group:
            print(f"fg-spark: {names[group][0]} is not written", file=sys.stderr)
        status = status or (done.returncode if done.returncode >= 0 else 1)
    return status


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fg-spark",
        usage="fg-spark INPUT... [--group-by LABEL] [-t TYPE] -o FILE [--master URL] [options]",
        description="Sum profiles on Apache Spark, as one fg-convert would.",
        epilog=HELP_EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--group-by",
        metavar="LABEL",
        action="append",
        default=[],
        help="one output for each value of LABEL, which stands for {LABEL} in -o; may be repeated",
    )
    add(
        "--path-pattern",
        metavar="REGEX",
        help="take LABEL from a path, by (?P<LABEL>...); by default from a folder LABEL=VALUE, else from the samples",
    )
    add("--master", metavar="URL", default="local[*]", help="the cluster; by default this machine")
    add(
        "--conf",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="a setting of Spark's; may be repeated",
    )
    add(
        "--files-per-task",
        metavar="N",
        type=positive,
        help="by default as the cluster's size suggests",
    )
    add(
        "--fan-in",
        metavar="N",
        type=positive,
        default=32,
        help="how many parts one task adds up (default 32)",
    )
    add("--version", action="store_true", help="print the version")
    options, rest = parser.parse_known_args(arguments)
    # fg-convert knows which of the other words are values, and lists folders in its own order.
    words = ["--version"] if options.version else ["--print-plan", *rest]
    plan = subprocess.run(
        [find_converter(), *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
    )
    if plan.returncode != 0 or not plan.stdout.endswith(b"\0"):
        print(plan.stdout.decode().replace("fg-convert", "fg-spark", options.version), end="")
        sys.exit(plan.returncode)
    flags, inputs, *words = words_of(plan.stdout)
    given, words = words[: int(flags)], words[int(flags) :]
    options.inputs, options.paths = words[: int(inputs)], words[int(inputs) :]
    options.output = [f.partition("=")[2] for f in given if f.startswith("--output=")]
    options.flags = [f for f in given if not f.startswith("--output=")]
    options.flags += [] if "--strict" in given else ["--keep-going"]
    options.group_by = [key for keys in options.group_by for key in keys.split(",")]
    try:
        options.path_pattern = options.path_pattern and re.compile(options.path_pattern)
    except re.error as error:
        parser.error(f"--path-pattern: {error}")
    if "-" in options.paths or not options.output:
        parser.error("name the inputs, which cannot be standard input, and an output with -o")
    if options.fan_in < 2 or any("=" not in setting for setting in options.conf):
        parser.error("--fan-in takes 2 or more, and --conf takes KEY=VALUE")
    if any("\n" in path for path in options.paths):
        parser.error("the name of an input has a line break; rename it")
    for output in options.output:
        if "://" in output or (output == "-" and options.group_by):
            parser.error(f"-o {output}: name a file on this machine")
        if (
            not options.group_by
            and not os.access(Path(output).parent, os.W_OK)
            and not os.path.exists(output)
        ):
            raise Failure(f"{output}: cannot write in its folder")
    return options


def find_pyspark() -> None:
    """Prefers the one in SPARK_HOME, which alone is sure to fit the Spark that will be started."""
    if home := os.environ.get("SPARK_HOME"):
        sys.path[:0] = map(str, Path(home).glob("python/lib/*.zip"))
    if importlib.util.find_spec("pyspark") is None:
        raise Failure(
            f"{sys.executable} has no pyspark; set SPARK_HOME, or install it with "
            "`pip install pyspark` or `conda install -c conda-forge pyspark`. It needs Java 17 or "
            "later. fg-convert gives the same sum on one machine"
        )


def notes_on(results: dict[Any, list[Any]], keys: Sequence[str], inputs: int) -> Iterator[str]:
    if left_out := results.get(LEFT_OUT):
        yield from left_out
        yield f"{len(left_out)} of {inputs} inputs added nothing, and are in no group"
    for key, values in zip(keys, zip(*(group for group in results if group != LEFT_OUT))):
        if set(values) == {NO_VALUE}:
            yield f"--group-by {key}: no path or sample has this label, so all are in {NO_VALUE!r}"


def run_job(options: argparse.Namespace) -> int:
    find_pyspark()
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    keys = options.group_by
    # Rules are for the driver. The outputs' names tell what detail to keep.
    flags = [flag for flag in options.flags if not flag.startswith("--rules=")]
    flags += [f"--output={output}" for output in options.output]
    try:
        spark, command = start_spark(options.master, tuple(options.conf))
        files, contents = list_files(spark, options.paths)
        fair_share = -(-len(files) // (2 * spark.sparkContext.defaultParallelism))
        groups = [group_of(file.name, keys, options.path_pattern) if keys else () for file in files]
        runs = cut_into_runs(
            files, groups, options.files_per_task or min(fair_share, MOST_FILES_IN_RUN)
        )
        tasks = Tasks(command, flags, keys, os.getcwd())
        results = sum_runs(spark, tasks, runs, contents, options.fan_in)
    except (PySparkException, Py4JError) as error:
        lines = (line for line in str(error).splitlines() if not line.startswith("\t"))
        raise Failure("Spark failed: " + "\n  ".join(itertools.islice(lines, 40))) from error
    if FAILED in results:
        raise Failure(results[FAILED][0])
    for note in () if "--quiet" in options.flags else notes_on(results, keys, len(files)):
        print(f"fg-spark: {note}", file=sys.stderr)
    results.pop(LEFT_OUT, None)
    if not results:
        raise Failure("no input could be read")
    return write_outputs(options, results)


def main(arguments: Sequence[str]) -> int:
    try:
        return run_job(parse(arguments))
    except (Failure, OSError) as error:
        print(f"fg-spark: {error}", file=sys.stderr)
        return error.status if isinstance(error, Failure) else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
