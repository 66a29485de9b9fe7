#!/usr/bin/env python3
"""check_docs.py [PAGE | links]...: runs the pages' commands as they stand, and checks the links.

With no argument it checks everything. FGKIT_BIN is the folder of the commands; build/bin by default.
"""
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from claims import CLAIMS, NOT_RUN, SETUP, Claim
from pages import ROOT, Command, all_pages, anchors_of, commands_of, links_of
from terminal import Terminal

BIN = Path(os.environ.get("FGKIT_BIN", ROOT / "build/bin")).resolve()


@functools.cache
def can_perf_record() -> bool:
    probe = subprocess.run("perf record -N -o - true", shell=True, capture_output=True, check=False)
    return probe.returncode == 0


def reason_not_to_run(command: Command) -> str | None:
    if command.text.startswith("perf ") and not can_perf_record():
        return "perf cannot record here"
    return next((why for start, why in NOT_RUN.items() if command.text.startswith(start)), None)


def run_command(command: Command, claims: list[Claim], terminal: Terminal) -> Iterator[str]:
    """Yields each way in which the command is not as its page says."""
    status, printed = terminal.run(command.text)
    print(f"$ {command.text}\n{printed}", end="", flush=True)
    expected_status = max((claim.status for claim in claims), default=0)
    if status != expected_status:
        yield f"ended with {status}, not {expected_status}"
    if "no effect" in printed:
        yield "has a flag that does nothing"
    if command.shown and not claims:
        yield "shows output, so it needs a row in claims.py"
    for claim in claims:
        if not re.search(claim.prints, printed):
            yield f"did not print /{claim.prints}/"
        if command.shown and not re.search(claim.prints, command.shown):
            yield f"is shown without /{claim.prints}/"
        if claim.writes:
            file, pattern = terminal.folder() / claim.writes[0], claim.writes[1]
            if not file.exists() or not re.search(pattern, file.read_text(encoding="utf-8")):
                yield f"did not write /{pattern}/ to {file.name}"


def run_page(name: str) -> Iterator[str]:
    """Runs a page in one shell. A guide starts among the samples, and any other page above them."""
    commands = [*map(Command, SETUP.get(name, [])), *commands_of(ROOT / name)]
    claims = CLAIMS[name]
    for claim in claims:
        if not any(claim.is_about(command.text) for command in commands):
            yield f"{name}: no command has `{claim.command}`"
    with tempfile.TemporaryDirectory(prefix="fgkit-docs-") as home:
        samples = Path(shutil.copytree(ROOT / "samples/tutorial", f"{home}/samples/tutorial"))
        terminal = Terminal(samples if "guides/" in name else Path(home), {
            "PATH": f"{BIN}:{os.environ['PATH']}", "HOME": home,
            "GITHUB_STEP_SUMMARY": f"{home}/summary.md"})
        try:
            for command in commands:
                if reason := reason_not_to_run(command):
                    print(f"not run: {command.text}\n  because {reason}")
                    continue
                own = [claim for claim in claims if claim.is_about(command.text)]
                for fault in run_command(command, own, terminal):
                    yield f"{name}: `{command.text}` {fault}"
        finally:
            terminal.close()


def check_links() -> Iterator[str]:
    linked = {ROOT / "README.md"}
    for page in all_pages():
        for target, anchor in links_of(page):
            linked.add(target)
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{page.relative_to(ROOT)}: no {os.path.relpath(target, ROOT)}#{anchor}"
    for file in {*all_pages(), *(ROOT / "docs/pictures").iterdir()} - linked:
        yield f"{file.relative_to(ROOT)}: nothing links to it"


def check_flags() -> Iterator[str]:
    """The reference's examples need files that only a reader has, so only their flags are checked."""
    known = {
        name: subprocess.run([BIN / name, "--help-all"], capture_output=True, text=True, check=True).stdout
        for name in ("fg-convert", "fg-diff", "fg-record", "fg-view")}
    example = re.compile(rf"\b({'|'.join(known)})((?: (?!-- )[^\s`|&;#]+)+)")
    for page in all_pages():
        for name, arguments in example.findall(page.read_text(encoding="utf-8")):
            for flag in re.findall(r" (--[a-z][\w-]*)", arguments):
                if not re.search(rf"{flag}(?![\w-])", known[name]):
                    yield f"{page.relative_to(ROOT)}: {name} has no {flag}"


def main() -> int:
    faults: list[str] = []
    for name in sys.argv[1:] or [*CLAIMS, "links"]:
        faults += [*check_links(), *check_flags()] if name == "links" else run_page(name)
    for fault in faults:
        print("FAILED", fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
