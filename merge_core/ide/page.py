"""The words and links that hovers and tooltips share, for one analysis and one reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from merge_core.base.text import Span
from merge_core.ide import markdown as md
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey
from merge_core.query.provenance import origin
from merge_core.query.summarize import cells_in_words
from merge_core.query.values import Focus

T = TypeVar("T")
Address = Callable[[str], str]  # for a link, from a file's path or a key's


@dataclass
class Page:
    analysis: Analysis
    address: Address
    focus: Focus
    path: str = ""  # of the file in hand
    matrix: Address | None = None  # of the view that has room for all of a key, where the editor has one
    chosen_name: str = "chosen cell"
    overflows: bool = False  # something was left out for want of room

    def link(self, span: Span | None) -> str:
        if span is None:
            return "the default"
        return md.link(self.analysis.place(span), f"{self.address(span.path)}#L{span.line}")

    def links(self, spans: Sequence[Span | None], limit: int) -> str:
        return _series(list(dict.fromkeys(spans)), self.link, limit, "places")

    def way_to_more(self, key: MergedKey) -> str:
        """Return a link to the matrix for the end of a title, if something was left out."""
        has_matrix = key.at.steps[0] in self.analysis.sections and self.analysis.space.selected.bit_count() > 1
        if not (self.overflows and has_matrix and self.matrix):
            return ""
        return f" · {md.link('Show all in the matrix', self.matrix(str(self.analysis.spelt(key.at))))}"

    def source(self, write: Write) -> str:
        """Link a write and name its directive. If that stands in one file and the value in another, link both."""
        directives = " ".join(map(md.code, self.analysis.directives_of(write)))
        source = origin(write)
        if directives and source and source.path != write.span.path:
            return f"{self.link(write.span)} {directives} {self.link(source)}"
        return f"{self.link(source)} {directives}".rstrip()

    def sources(self, writes: Sequence[Write], limit: int = 2) -> str:
        """Link the writes, first those that have a part in the cells in focus."""
        by_origin: dict[Span | None, Write] = {}
        for write in self.focus.ranked(writes, lambda write: write.effective_cells):
            by_origin.setdefault(origin(write), write)
        return _series(list(by_origin.values()), self.source, limit, "places")

    def cells(self, cells: int) -> str:
        return md.text(cells_in_words(self.analysis, cells))

    def within(self, cells: int) -> str:
        words = self.cells(cells)
        return f" in {words}" if words else ""

    def mark(self, cells: int) -> str:
        is_some = cells != self.analysis.space.selected
        return f" · **{self.chosen_name}**" if cells & self.focus.chosen and is_some else ""

    def series(self, things: Sequence[T], show: Callable[[T], str], limit: int) -> str:
        self.overflows |= len(things) > limit + 1
        return _series(things, show, limit)

    def rows(self, things: Sequence[T], show: Callable[[T], str], limit: int, noun: str = "") -> list[str]:
        """Return a row for each thing, and one that counts those past the limit if they are more than one."""
        if len(things) <= limit + 1:
            return [show(thing) for thing in things]
        self.overflows = True
        return [*map(show, things[:limit]), f"… and {len(things) - limit:,} more {noun}".rstrip()]


def _series(things: Sequence[T], show: Callable[[T], str], limit: int, noun: str = "") -> str:
    """Join the things that fit and count the rest, so that a long series costs no more than a short one."""
    if len(things) <= limit + 1:
        return ", ".join(map(show, things))
    return f"{', '.join(map(show, things[:limit]))} and {len(things) - limit:,} more {noun}".rstrip()
