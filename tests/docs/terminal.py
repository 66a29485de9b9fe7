"""One bash in a pseudo-terminal, since the commands choose their output by where it goes."""
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

DONE = re.compile(r"\n@@ status (\d+)\r?\n")
PATIENCE_SECONDS = 240


class Terminal:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        self._screen, far_end = os.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 40, 110, 0, 0))
        script, self._script = os.pipe()
        self._shell = subprocess.Popen(
            ["setsid", "--ctty", "bash", "-o", "pipefail", f"/dev/fd/{script}"],
            stdin=far_end, stdout=far_end, stderr=far_end, pass_fds=[script], cwd=folder,
            env=environment | {"TERM": "xterm", "NO_COLOR": "1", "LC_ALL": "C.UTF-8"})
        os.close(far_end)
        os.close(script)

    def run(self, command: str) -> tuple[int, str]:
        """The command's status, and all that it printed. A full-screen program is sent `q`."""
        os.write(self._script, f"{command}\nprintf '\\n@@ status %d\\n' $?\n".encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        printed = b""
        has_quit = False
        while not (done := DONE.search(text := printed.decode(errors="replace"))):
            if "Functions" in text.partition("\x1b[?1049h")[2] and not has_quit:
                os.write(self._screen, b"q")
                has_quit = True
            if not select.select([self._screen], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{command} did not end, after printing:\n{text}")
            printed += os.read(self._screen, 1 << 16)
        text = re.sub(r"\r[^\r\n]*\x1b\[K", "", text[:done.start()])  # The progress line.
        return int(done[1]), re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r", "", text)

    def folder(self) -> Path:
        return Path(f"/proc/{self._shell.pid}/cwd")

    def close(self) -> None:
        """Ends the shell, and whatever it left running."""
        os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.wait()
        os.close(self._script)
        os.close(self._screen)
