#!/usr/bin/env python3
"""check_skips.py PRESET REPORT: fails if ctest's JUnit REPORT has a skip that is not expected."""
import glob
import os
import re
import sys
from xml.etree import ElementTree

preset, report = sys.argv[1:]

# The tests that may be skipped, when, and why.
EXPECTED = [
    (r"PythonVersionTest|RuntimesTest\.Planted|\bGoTest\.", preset in ("asan", "tsan"), "other tests reach this code"),
    (r"ItsMakersTool|Otlp", preset in ("asan", "tsan"), "the peers' tools read the same output in release"),
    (r"[Cc]orpus", not os.environ.get("FGKIT_CORPUS"), "the corpus is no part of the project"),
    (r"\.IsRefusedUnderCaps", preset in ("asan", "tsan"), "a sanitizer cannot run under a memory cap"),
    (r"Planted", preset in ("asan", "tsan"), "the planted programs are slow to record under a sanitizer"),
    (r"Planted.*Libcxx", not glob.glob("/usr/lib/llvm-*/include/c++/v1"), "libc++ is not installed"),
]

unexpected = 0
for test in ElementTree.parse(report).iter("testcase"):
    if test.get("status") not in ("notrun", "disabled"):
        continue
    name = test.get("name", "")
    reasons = [why for pattern, applies, why in EXPECTED if applies and re.search(pattern, name)]
    if reasons:
        print(f"skipped {name}: {reasons[0]}")
    else:
        print(f"UNEXPECTED SKIP {name}\n{test.findtext('system-out', '')}")
        unexpected += 1
sys.exit(1 if unexpected else 0)
