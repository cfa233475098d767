"""Formats text for a terminal: colour, places, and source lines with the problem underlined."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TextIO

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Document, Span
from merge_core.base.words import printable, with_folder
from merge_core.model.analysis import Analysis
from merge_core.model.secrecy import Secrecy
from merge_core.syntax.nodes import nothing
from merge_core.workspace.reports import shown_path

_COLOURS = {"error": "1;31", "warning": "1;33", "info": "1;34", "hint": "1;36", "bold": "1", "faint": "2"}
_COLOURS |= {"added": "32", "removed": "31", "changed": "33"}
_MARGIN = 60  # how much of a long line is shown on each side of the problem
_MAX_RELATED = 3

Secrets = Callable[[Document], list[Span] | None]  # what must be hidden in a file, or None if it must not be quoted


class Painter:
    """Colours text if the stream is a terminal that wants colour."""

    def __init__(self, stream: TextIO) -> None:
        self.enabled = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self.enabled and text else text


def place(span: Span) -> str:
    return f"{printable(shown_path(span.path))}:{span.line}"


def one_line(note: Diagnostic) -> str:
    return f"{place(note.span)}: {printable(note.message)}"


def heading(analysis: Analysis) -> str:
    return printable(with_folder(analysis.name, shown_path(analysis.folder)))


def print_diagnostics(found: Sequence[Diagnostic], analyses: Sequence[Analysis], stream: TextIO) -> None:
    @cache
    def secrets(document: Document) -> list[Span] | None:
        readers = [analysis for analysis in analyses if document.path in analysis.documents]
        if not readers and any(document.path in analysis.inputs.configs for analysis in analyses):
            return None  # Only the paths in a base config were read, so its credentials are not known.
        if not readers:  # then the text alone must tell
            return Secrecy(any(analysis.secrecy.is_shown for analysis in analyses)).source_spans(nothing(document))
        return [span for reader in readers for span in reader.secrecy.source_spans(reader.documents[document.path])]

    paint = Painter(stream)
    for diagnostic in found:
        print(*_describe(diagnostic, paint, secrets), sep="\n", end="\n\n", file=stream)


def _describe(diagnostic: Diagnostic, paint: Painter, secrets: Secrets) -> Iterator[str]:
    span = diagnostic.span
    label = paint(diagnostic.severity, f"{diagnostic.severity}[{diagnostic.code}]")
    yield f"{paint('bold', place_and_column(span))}: {label}: {printable(diagnostic.message)}"
    yield from _excerpt(span, "^", diagnostic.severity, paint, secrets)
    for other in diagnostic.related[:_MAX_RELATED]:
        yield f"  {place_and_column(other.span)}: {printable(other.message)}"
        yield from _excerpt(other.span, "-", "info", paint, secrets)


def place_and_column(span: Span) -> str:
    return f"{place(span)}:{span.document.position(span.start)[1] + 1}"


def _excerpt(span: Span, mark: str, style: str, paint: Painter, secrets: Secrets) -> Iterator[str]:
    line = span.document.line_at(span.start)
    known_secrets = secrets(span.document)
    if line.start == line.end or known_secrets is None:
        return
    start = max(line.start, span.start - _MARGIN)
    end = min(span.end, line.end, span.start + 2 * _MARGIN)  # of the underline
    stop = min(line.end, end + _MARGIN)
    hidden = [secret for secret in known_secrets if secret.start < stop and secret.end > start]
    before = _source(span._replace(start=start, end=span.start), hidden)
    inside = _source(span._replace(end=end), hidden)
    after = _source(span._replace(start=end, end=stop), hidden)
    if start > line.start:
        before = f"…{before}"
    if stop < line.end:
        after = f"{after}…"
    yield paint("faint", f"{span.line:>5} | ") + before + inside + after
    yield paint("faint", "      | ") + " " * _width(before) + paint(style, mark * max(_width(inside), 1))


def _source(span: Span, hidden: list[Span]) -> str:
    """Return the text with a star for each hidden character, so that columns stay true."""
    chars = list(span.text)
    for secret in hidden:
        for offset in range(max(secret.start, span.start), min(secret.end, span.end)):
            chars[offset - span.start] = "*"
    return printable("".join(chars).replace("\t", "    "))


def _width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    width = 0
    for char in text:
        if not unicodedata.combining(char):
            width += 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
    return width
