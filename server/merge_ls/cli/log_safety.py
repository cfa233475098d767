"""Keeps users' text in our output from being obeyed by the CI runner that logs it."""

import io
import re
from typing import TextIO

# GitHub Actions obeys `::name::` at the start of a line, after any spaces, and `##[name]` anywhere.
# Azure Pipelines obeys `##vso[name]` anywhere.
_COMMAND_START = re.compile(r"^[^\S\n]*::|##(?=\[|vso\[)", re.MULTILINE)


class LogSafeStream(io.TextIOBase):
    """A stream that writes the second character of each such command as an escape, which JSON reads back as it was."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        may_hold_command = "::" in text or "##" in text
        self._stream.write(_COMMAND_START.sub(_escaped, text) if may_hold_command else text)
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        """Leave the underlying stream open."""

    def isatty(self) -> bool:
        return self._stream.isatty()


def _escaped(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}"
