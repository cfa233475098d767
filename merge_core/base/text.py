"""Documents and spans within them. Offsets count code points."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Editors break lines only here, unlike YAML and str.splitlines.
LINE_BREAK = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"


@dataclass(eq=False)
class Document:
    """One version of a file's text, which never changes."""

    path: str
    text: str = field(repr=False)
    has_byte_order_mark: bool = False  # The file has a byte-order mark, which `text` leaves out.
    undecodable: bool = False  # The file has bytes that are not UTF-8, which `text` shows as U+FFFD.
    _derived: dict[object, object] = field(default_factory=dict, repr=False)

    def derive(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Return the cached result of a function that depends only on this text."""
        key = (function, *arguments)
        if key not in self._derived:
            self._derived[key] = function(*arguments)
        return cast(T, self._derived[key])

    def drop_derived(self) -> None:
        """Forget the cached results. They refer back to the document, so only the garbage collector would free them."""
        self._derived.clear()

    @cached_property
    def line_starts(self) -> list[int]:
        if "\r" in self.text:
            return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]

    @cached_property
    def newline(self) -> str:
        found = LINE_BREAK.search(self.text)
        return found.group() if found else "\n"

    def position(self, offset: int) -> tuple[int, int]:
        """Return the zero-based line and column of an offset."""
        line = bisect_right(self.line_starts, offset) - 1
        return line, offset - self.line_starts[line]

    def line(self, number: int) -> Span:
        """Return a line without its line break, or the end of the text if there is no such line."""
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
    """A range of offsets in a document."""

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
        """Return the one-based number of the first line."""
        return self.document.position(self.start)[0] + 1

    def holds(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def is_within(self, outer: Span) -> bool:
        return self.document is outer.document and outer.start <= self.start and self.end <= outer.end

    def first_line(self) -> Span:
        found = LINE_BREAK.search(self.document.text, self.start, self.end)
        return Span(self.document, self.start, found.start()) if found else self


def start_of(path: str) -> Span:
    """Return a span for a file whose text is not available."""
    return Span(Document(path, ""), 0, 0)
