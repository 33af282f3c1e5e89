"""A program on a pseudo-terminal, with the test at the keyboard."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE_SECONDS = 180
SETTLE_SECONDS = 0.4


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unread = b""

    def wait_for(self, *texts: str) -> str:
        """The first of `texts` that has been drawn since the last key."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self._read():
            for text in texts:
                if text.encode() in self._unread:
                    return text
        raise AssertionError(f"none of {texts} in {self._unread[-2000:].decode(errors='replace')}")

    def type(self, keys: str) -> None:
        """Pauses first, since keys that come at once are taken for a paste."""
        settled = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < settled:
            self._read()
        self._unread = b""
        os.write(self._descriptor, keys.encode())

    def wait_for_exit(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read():
            assert time.monotonic() < deadline, "the program did not quit"

    def _read(self) -> bool:
        """False once the program has left."""
        try:
            if select.select([self._descriptor], [], [], 0.05)[0]:
                self._unread += os.read(self._descriptor, 1 << 16)
        except OSError:
            return False
        return True


@contextmanager
def open_terminal(command: list[str], cwd: Path, env: dict[str, str]) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (60, 160))
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ) as program:
        os.close(theirs)
        try:
            terminal = Terminal(ours)
            yield terminal
            terminal.wait_for_exit()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            os.close(ours)
