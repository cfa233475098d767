"""Text for people: colour, places, and source lines with the fault underlined."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TextIO

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import printable
from merge_core.workspace.reports import shown_path

_COLOURS = {"error": "1;31", "warning": "1;33", "info": "1;34", "hint": "1;36", "bold": "1", "faint": "2"}
_COLOURS |= {"added": "32", "removed": "31", "changed": "33", "reordered": "33"}
_MARGIN = 60  # how much of a long line is shown on each side of the fault


class Painter:
    def __init__(self, stream: TextIO) -> None:
        self.enabled = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self.enabled and text else text


def place(span: Span) -> str:
    return f"{printable(shown_path(span.path))}:{span.line}"


def describe(diagnostic: Diagnostic, paint: Painter, secrets: Sequence[Span]) -> Iterator[str]:
    span = diagnostic.span
    heading = paint(diagnostic.severity, f"{diagnostic.severity}[{diagnostic.code}]")
    yield f"{paint('bold', _place_and_column(span))}: {heading}: {printable(diagnostic.message)}"
    yield from _excerpt(span, "^", diagnostic.severity, paint, secrets)
    for other in diagnostic.related[:3]:
        yield f"  {_place_and_column(other.span)}: {printable(other.message)}"
        yield from _excerpt(other.span, "-", "info", paint, secrets)


def _place_and_column(span: Span) -> str:
    return f"{place(span)}:{span.document.position(span.start)[1] + 1}"


def _excerpt(span: Span, mark: str, style: str, paint: Painter, secrets: Sequence[Span]) -> Iterator[str]:
    line = span.document.line_at(span.start)
    if line.start == line.end:
        return
    start, end = max(line.start, span.start - _MARGIN), min(span.end, line.end, span.start + 2 * _MARGIN)
    stop = min(line.end, end + _MARGIN)
    chars = list(span.document.text[start:stop])
    for secret in secrets:
        for offset in range(max(secret.start, start), min(secret.end, stop)) if secret.path == span.path else ():
            chars[offset - start] = "*"

    def shown(first: int, last: int) -> str:
        return printable("".join(chars[first - start : last - start]).replace("\t", "    "))

    before, inside = "…" * (start > line.start) + shown(start, span.start), shown(span.start, end)
    yield paint("faint", f"{span.line:>5} | ") + before + inside + shown(end, stop) + "…" * (stop < line.end)
    yield paint("faint", "      | ") + " " * _width(before) + paint(style, mark * max(_width(inside), 1))


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
