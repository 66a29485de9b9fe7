"""What the fleet's tests share: our commands, a folder to work in, the guide and a small fleet."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("FGKIT_BIN", ROOT / "build/bin")).resolve()
# The interpreter's own folder has duckdb, where both come from one environment.
os.environ["PATH"] = os.pathsep.join(
    [str(BIN), *os.get_exec_path(), str(Path(sys.executable).parent)]
)

VERSIONS = ("1.8", "1.9", "1.10")
HOSTS = ("web-1", "web-2", "web-3")


def skip_all(reason: str) -> None:
    print(f"skipped: {reason}")
    sys.exit(77)


def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)


def write(path: str, text: str) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def contents(path: str) -> dict[str, bytes]:
    """Of a file, or of the files in a folder."""
    if Path(path).is_dir():
        return {file.name: file.read_bytes() for file in Path(path).iterdir()}
    return {"": Path(path).read_bytes()}


def guide_blocks(heading: str, language: str = "sh") -> list[str]:
    """The code under the heading of docs/fleets.md that contains `heading`."""
    sections = re.split(
        r"^#+ (?=.*\n\n)", (ROOT / "docs/fleets.md").read_text(), flags=re.MULTILINE
    )
    (section,) = (text for text in sections if heading in text.partition("\n")[0])
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def succeed(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        done = run(*words)
        self.assertEqual(done.returncode, 0, f"{words}: {done.stderr}")
        return done

    def shell(self, script: str) -> str:
        return self.succeed("bash", "-euo", "pipefail", "-c", script).stdout

    def assert_same(self, ours: str, expected: str) -> None:
        self.assertTrue(contents(ours) == contents(expected), f"{ours} differs from {expected}")

    def make_fleet(self) -> None:
        """In profiles/: parse_json costs 10 a file, but from 1.10 on 100 on web-2."""
        for service in ("shop", "search"):
            for version in VERSIONS:
                for host in HOSTS:
                    cost = 100 if (version, host) == ("1.10", "web-2") else 10
                    write("one.folded", f"main;handle;parse_json {cost}\nmain;{service}_work 15\n")
                    folder = Path(f"profiles/service={service}/version={version}")
                    folder.mkdir(parents=True, exist_ok=True)
                    labels = {"service": service, "version": version, "host": host}
                    flags = [f"--label={key}={value}" for key, value in labels.items()]
                    self.succeed("fg-convert", "one.folded", *flags, "-o", folder / f"{host}.fgs")
