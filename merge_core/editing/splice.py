"""The primitives of all edits: changing text, applying the changes, and mapping paths and offsets across them."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from merge_core.base.edits import Edit, Move, Refusal, Replace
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


class Moves:
    """A set of file moves. Each `old` is a path from before all moves, and a folder moves after its contents."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.new_of = {edit.old: edit.new for edit in edits if isinstance(edit, Move)}
        self._old_of = {new: old for old, new in self.new_of.items()}

    def forward(self, path: str) -> str:
        if not self.new_of:
            return path
        folder, name = os.path.split(self.new_of.get(path, path))
        return os.path.join(self.forward(folder), name) if name else folder

    def backward(self, path: str) -> str | None:
        """Return the path of what moves or stays here, or None if the moves leave this path empty."""
        origin = self._origin(path)
        return origin if self.forward(origin) == path else None

    def _origin(self, path: str) -> str:
        folder, name = os.path.split(path)
        if not name or not self.new_of:
            return path
        entry = os.path.join(self._origin(folder), name)
        return self._old_of.get(entry, entry)


class OffsetMap:
    """Maps offsets across the replacements in one file."""

    def __init__(self, edits: Sequence[Replace]) -> None:
        self.edits = sort_edits(edits)
        self._starts = [edit.span.start for edit in self.edits]
        self._ends = [edit.span.end for edit in self.edits]
        if any(end > start for end, start in zip(self._ends, self._starts[1:], strict=False)):
            raise Refusal("Two parts of this edit would change the same text.")
        growths = (len(edit.text) - len(edit.span.text) for edit in self.edits)
        self._growth = [0, *accumulate(growths)]  # characters added by the edits before each index

    def start(self, offset: int) -> int:
        """Map a span's start: to after an insertion there, or to the start of a replacement that covers it."""
        index = bisect_right(self._ends, offset)
        if index < len(self.edits):
            offset = min(offset, self._starts[index])
        return offset + self._growth[index]

    def end(self, offset: int) -> int:
        """Map a span's end: to before an insertion there, or to the end of a replacement that covers it."""
        index = bisect_left(self._starts, offset)
        if index > 0:
            offset = max(offset, self._ends[index - 1])
        return offset + self._growth[index]
