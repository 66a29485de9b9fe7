"""Reads the manual's Markdown: its commands, with the output shown for each, and its links."""
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Command:
    text: str
    shown: str = ""  # The output that the page prints under it.


def all_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands_of(page: Path) -> list[Command]:
    """Each line of an `sh` block, `$` line of a `console` block and `run:` of a `yaml` block.

    In `sh`, indented lines and `done` go on with the command before.
    """
    commands: list[Command] = []
    for language, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "sh":
            commands += [Command(text) for text in re.split(r"\n(?![ \n]|done\b)", block) if text]
        elif language == "console":
            for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                commands.append(Command(*entry.split("\n", 1)))
        elif language == "yaml":
            commands += [Command(text) for text in re.findall(r"\brun: (.*)", block)]
    return commands


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    """The headings, as GitHub spells them in a URL."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link and picture that stays within the project."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]
