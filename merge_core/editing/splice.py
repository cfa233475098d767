"""The primitives of all edits: inserting, deleting and indenting text, and applying the result."""

from collections.abc import Iterable, Sequence

from merge_core.base.edits import Replace
from merge_core.base.text import Document, Span


def replace(document: Document, start: int, end: int, text: str) -> Replace:
    """Replace a range, and convert the new text's line breaks to those of the file."""
    return Replace(Span(document, start, end), text.replace("\n", document.newline))


def insert(document: Document, offset: int, text: str) -> Replace:
    return replace(document, offset, offset, text)


def delete(document: Document, start: int, end: int) -> Replace:
    return Replace(Span(document, start, end), "")


def indent_lines(lines: Sequence[str], width: int) -> list[str]:
    """Indent the lines by a width, or dedent them if it is negative."""
    if width >= 0:
        return [" " * width + line if line else "" for line in lines]
    return [line[:-width].lstrip(" ") + line[-width:] for line in lines]


def indent_range(document: Document, first: int, last: int, width: int) -> list[Replace]:
    """Indent the lines from one number to another, both included. A block scalar among them keeps its value."""
    lines = map(document.line, range(first, last + 1))
    return [insert(document, line.start, " " * width) for line in lines if line.text]


def is_blank_line(document: Document, number: int) -> bool:
    return 0 <= number < len(document.line_starts) - 1 and not document.line(number).text.strip()


def sort_edits(edits: Iterable[Replace]) -> list[Replace]:
    """Sort one file's edits by position. Insertions at the same offset keep their order, as in an editor."""
    return sorted(edits, key=lambda edit: (edit.span.start, edit.span.end))


def applied(text: str, edits: Iterable[Replace]) -> str:
    parts = []
    position = 0
    for edit in sort_edits(edits):
        parts += [text[position : edit.span.start], edit.text]
        position = edit.span.end
    return "".join([*parts, text[position:]])
