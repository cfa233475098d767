"""Shows on a terminal that a slow command is still working, and how far it has come."""

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from merge_core.base import progress

QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


class _StatusLine:
    """The last line of a terminal. It is drawn only while nothing else is printed there."""

    def __init__(self, terminal: TextIO) -> None:
        self.terminal = terminal
        self.lock = threading.Lock()
        self.finished = threading.Event()
        self.started = self.last_output = time.monotonic()
        self.is_mid_line = False  # Other output has left a line unfinished.
        self.width = 0  # That of the text that is shown.

    def keep_current(self) -> None:
        while not self.finished.wait(_REFRESH_SECONDS):
            with self.lock:
                now = time.monotonic()
                if now - self.last_output >= QUIET_SECONDS and not self.is_mid_line:
                    self.show(f"{progress.current_step() or 'Working'} ({now - self.started:.0f} s)")

    def show(self, text: str) -> None:
        """Replace the line's text. Spaces erase the old one, since not every console has escape codes."""
        if text or self.width:
            self.terminal.write(f"\r{text.ljust(self.width)}\r")
            self.terminal.flush()
        self.width = len(text)


class _SharedTerminal(io.TextIOBase):
    """A stream that erases the status line before it writes."""

    def __init__(self, stream: TextIO, status: _StatusLine) -> None:
        self._stream = stream
        self._status = status

    def write(self, text: str) -> int:
        with self._status.lock:
            self._status.show("")
            self._status.last_output = time.monotonic()
            self._status.is_mid_line = not text.endswith("\n") if text else self._status.is_mid_line
            return self._stream.write(text)

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        """Leave the underlying stream open."""

    def isatty(self) -> bool:
        return True


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a status line on standard error while the block is silent, unless that is no terminal."""
    # WebAssembly has no threads.
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb" or sys.platform == "emscripten":
        yield
        return
    status = _StatusLine(sys.stderr)
    output = _SharedTerminal(sys.stdout, status) if sys.stdout.isatty() else sys.stdout
    drawer = threading.Thread(target=status.keep_current, daemon=True)
    drawer.start()
    try:
        with redirect_stdout(output), redirect_stderr(_SharedTerminal(sys.stderr, status)):
            yield
    finally:
        status.finished.set()
        drawer.join()
        status.show("")
