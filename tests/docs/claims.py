"""What each page says that its commands do. Every command must also end with status 0, unless told.

A claim holds on any machine, however busy: it names the function, line or verdict that the page's
lesson rests on, and no measured time.
"""
from typing import NamedTuple


class Claim(NamedTuple):
    command: str  # A part of the command; a final newline stands for its end.
    prints: str = ""  # A pattern in the real output, and in the output that the page shows.
    status: int = 0
    writes: tuple[str, str] | None = None  # A file that it writes, and a pattern in that.

    def is_about(self, text: str) -> bool:
        return self.command in text + "\n"


NOT_RUN = {
    "./dev ": "it builds the project, and runs this test",
    "docker ": "it needs a Docker engine and the reader's image",
}

# What runs before a page. The README's reader has files of their own. The guides that repeat a
# program ten times or more get shorter programs, to save time.
SHORTEN = "sed -i s/400000/160000/ shop.cc && sed -i s/3000/1000/ filters.cc"
SETUP = {
    "README.md": [
        "sed s/400000/100000/ samples/tutorial/shop.cc >shop.cc && g++ -O2 -g shop.cc -o app",
        r"sed 's/(Catalog c/(const Catalog\& c/' shop.cc >new.cc && g++ -O2 -g new.cc -o new-app",
        "perf record -q -N -g ./app",
        "valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out.1234 ./app 2000",
    ],
    "docs/guides/change.md": [SHORTEN],
    "docs/guides/ci.md": [SHORTEN],
    "docs/guides/compilers.md": [SHORTEN],
}

COPIES = r"copying containers, in CheckOut, at shop\.cc:47"

CLAIMS: dict[str, list[Claim]] = {
    "README.md": [
        Claim("fg-record -o out.svg", COPIES, writes=("out.svg", "SignReceipt")),
        Claim("perf script", writes=("out.svg", "CheckOut")),
        Claim("callgrind.out.1234 -n20", writes=("graph.svg", "CheckOut")),
        Claim("--waits --heap", "heap: .* at the peak", writes=("report.html", "<html")),
        Claim("fg-diff", writes=("diff.svg", "faster in CPU time")),
    ],
    "docs/tutorial.md": [
        Claim("-- ./shop", r"1\. [4-9]\d\.\d% .*" + COPIES, writes=("shop.svg", "SignReceipt")),
        Claim("-o mine.svg", writes=("mine.svg", "Product::Product")),
        Claim("-t explain", r"(?s)1\. container-copy.*shop\.cc:47.*const reference"),
        Claim("-- ./fixed", r"signed 0f9e8e058a8fe698", writes=("fixed.svg", "Checksum")),
        Claim("fg-diff", "(?s)the answer is clear.*faster in CPU time", writes=("diff.svg", "CheckOut")),
    ],
    "docs/guides/slow.md": [
        Claim("--rows 8", r"(?s)With libs.*shop +Product::Product.*\n\n.*libc\.so"),
        Claim("-t graph", writes=("graph.svg", "Checksum")),
        Claim("--list CheckOut", r"\d m?s +47 +const long cents"),
        Claim("fg-view", "Checksum"),
    ],
    "docs/guides/waiting.md": [
        Claim("fg-record", "for `cache_mutex` while `Lookup` held it",
              writes=("cache.svg", r"\[lock: cache_mutex\]")),
        Claim("label:state", "(?s)(?=.*state=lock).*state=sleep"),
        Claim("--event lock-held", writes=("holder.svg", "AskDatabase")),
    ],
    "docs/guides/memory.md": [
        Claim("-o photos.fgs", r"22\.6 MiB at the peak, 2\.50 MiB never freed.*exact",
              writes=("photos.svg", r"70\.9%")),
        Claim("--event heap-unfreed", r"2\.50 MiB +100\.0% .*WriteCaption"),
        Claim("fg-diff", "(larger|new) .*WriteCaption"),
    ],
    "docs/guides/change.md": [
        Claim("fg-diff before after --my-code\n", r"(?s)faster in CPU time.*faster [^\n]*CheckOut"),
        Claim("-o diff.svg", writes=("diff.svg", "faster in CPU time")),
    ],
    # Which compiler wins depends on their versions. That the functions pair up does not.
    "docs/guides/compilers.md": [
        Claim("./with-clang --max-runs", "(faster|slower|same) .*Brighten"),
        Claim("--disasm", r"filters\.cc:31 +Brighten"),
        Claim("./with-O3 --max-runs", "5 runs before, 5 after"),
    ],
    "docs/guides/containers.md": [
        Claim("--doctor", "ok +timer back end"),
        Claim("--backend timer", "(?s)timer back end.*" + COPIES),
        Claim("-p $!", "wrote live.fgs"),
        Claim("-- ./stripped", "no symbols", writes=("stripped.svg", r"\[stripped\+0x")),
        Claim("--binary shop", COPIES),
    ],
    "docs/guides/python.md": [
        Claim("fg-record", writes=("spell.svg", r"nearest \(spell\.py:20\)")),
        Claim("--group-by function", r"(?s)(?=.*libdistance\.so[^\n]*FillRow).*normalize \(spell\.py\)"),
        Claim("--list", r"\d m?s +20 +distance = library"),
    ],
    "docs/guides/ci.md": [
        Claim("--run", "(?s)regression: .*comes from copying containers", status=3,
              writes=("comment.md", "slower in CPU time")),
        Claim("GITHUB_STEP_SUMMARY", writes=("../../summary.md", "CheckOut")),
        Claim("--fail-over 1", "regression", status=3),
    ],
}
