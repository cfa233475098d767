"""The text of a file, and places in it. Offsets count code points."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Editors break lines only here, unlike YAML and str.splitlines.
LINE_BREAK = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"


@dataclass(eq=False)
class Document:
    path: str
    text: str = field(repr=False)
    marked: bool = False  # saved with a byte-order mark, which `text` leaves out
    undecodable: bool = False  # saved with bytes that are not UTF-8, which `text` shows as U+FFFD
    _derived: dict[object, object] = field(default_factory=dict, repr=False)

    def derive(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """The result of a function that depends on this text alone, computed once."""
        key = (function, *arguments)
        if key not in self._derived:
            self._derived[key] = function(*arguments)
        return cast(T, self._derived[key])

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    @cached_property
    def newline(self) -> str:
        found = LINE_BREAK.search(self.text)
        return found.group() if found else "\n"

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 0."""
        line = bisect_right(self.line_starts, offset) - 1
        return line, offset - self.line_starts[line]

    def line(self, number: int) -> Span:
        """A line without its break; past the last one, the end of the text."""
        if number >= len(self.line_starts):
            return Span(self, len(self.text), len(self.text))
        start = self.line_starts[number]
        if number + 1 == len(self.line_starts):
            return Span(self, start, len(self.text))
        following = self.line_starts[number + 1]
        break_length = 2 if self.text.endswith("\r\n", start, following) else 1
        return Span(self, start, following - break_length)

    def line_at(self, offset: int) -> Span:
        return self.line(self.position(offset)[0])


class Span(NamedTuple):
    document: Document
    start: int
    end: int

    @property
    def path(self) -> str:
        return self.document.path

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The first line's number as people count it, from 1."""
        return self.document.position(self.start)[0] + 1

    def holds(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def is_within(self, outer: Span) -> bool:
        return self.document is outer.document and outer.start <= self.start and self.end <= outer.end

    def first_line(self) -> Span:
        found = LINE_BREAK.search(self.document.text, self.start, self.end)
        return Span(self.document, self.start, found.start()) if found else self


def start_of(path: str) -> Span:
    """A place for a file whose text is not at hand."""
    return Span(Document(path, ""), 0, 0)
