#!/usr/bin/env python3
"""viewer.py COMMAND...: runs fg-view in a pseudo-terminal of 160x50, and presses keys.

Prints the seconds to the first screen, then milliseconds: the median and the slowest for a key that
browses, the slowest for a choice of thread, metric or focus, and the longest before any answer.
"""
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time

UP, DOWN, RIGHT, LEFT = (f"\x1bO{letter}" for letter in "ABCD")
BROWSING = [*"jjj Gg", *"ooo", "\r", *"Gk\r", LEFT, LEFT, *"/run\r", LEFT, "3", *[DOWN] * 4, RIGHT,
            "\r", UP, "0", *"/re\rnn0", *"1?q"]
CHOOSING = [*"\x7f\x7f\x7f1z31z", *"MM", *"tj\r", *"\t"]

terminal, other_end = pty.openpty()
fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))


def screen_after(start, patience):
    """Seconds from `start` to the first output, and to the end of the finished screen."""
    first = last = None
    working = False
    while select.select([terminal], [], [], 60 if working else 0.04 if first else patience)[0]:
        output = os.read(terminal, 1 << 16)
        last = time.perf_counter() - start
        first = first or last
        working = b"Ctrl-C" in output
    return first, last


def press(keys):
    times = []
    for key in keys:
        start = time.perf_counter()
        os.write(terminal, key.encode())
        times.append(screen_after(start, 0.15))
    return [(first * 1000, last * 1000) for first, last in times if first]  # Some change nothing.


started = time.perf_counter()
viewer = subprocess.Popen(sys.argv[1:], stdin=other_end, stdout=other_end, stderr=subprocess.DEVNULL,
                          env={**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
try:
    opening = screen_after(started, 120)[1]
    browsing, choosing = press(BROWSING), press(CHOOSING)
    if viewer.poll() is not None:
        sys.exit("fg-view ended early")
finally:
    viewer.terminate()
    viewer.wait()
print(f"{opening:.2f}", *(f"{value:.0f}" for value in (
    statistics.median(last for _, last in browsing), max(last for _, last in browsing),
    max(last for _, last in choosing), max(first for first, _ in browsing + choosing))))
