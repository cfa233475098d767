"""What a review or a comparison of two cells consists of. It is valid for as long as it is held."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from merge_core.base.cells import CellSpace, each, union, without
from merge_core.base.text import Span
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.query.changes import ValueChanges


class Reach(NamedTuple):
    """The description and the number of some cells."""

    words: str = ""
    cell_count: int = 0

    @staticmethod
    def of(space: CellSpace, cells: int) -> Reach:
        return Reach(space.describe(cells), cells.bit_count())


class Member(NamedTuple):
    """One of the roots that share some changes, with the cells of it that have them."""

    analysis: Analysis
    reach: Reach


class SiblingDiff(NamedTuple):
    """How some new cells differ from the cells that are most like them."""

    cells: int
    sibling: str  # what is different about those, such as "tier=small"
    is_gone: bool  # they are cells of the old revision, as when a value is renamed
    values: ValueChanges
    lacks: list[tuple[KeyPath, int]]  # the whole maps and lists that only the siblings have, with the cells


@dataclass
class Notice:
    """A change that is not one of a merged value."""

    kind: Literal[
        "cells-added",
        "cells-removed",
        "axis-added",
        "axis-removed",
        "axis-renamed",
        "renamed",
        "error",
        "was-error",
        "setting-changed",
        "file-changed",
    ]
    message: str
    reach: Reach = field(default_factory=Reach)
    at: KeyPath | None = None
    old: str | None = None
    new: str | None = None
    source: Span | None = None
    path: str = ""  # of a payload file
    sibling_diffs: list[SiblingDiff] = field(default_factory=list)


@dataclass
class Review:
    """All that has changed in one root."""

    analysis: Analysis  # as it is now, unless it is gone
    notices: list[Notice] = field(default_factory=list)
    values: ValueChanges | None = None
    stale: int = 0  # the cells whose outputs are all out of date
    stale_outputs: dict[str, int] = field(default_factory=dict)  # the cells in which one output is, by its name
    skipped: int = 0  # the cells that the tool leaves out of a build of everything
    members: Sequence[Member] = ()  # if it stands for several roots that all have these changes

    def add(self, notices: Iterable[tuple[Notice, int]]) -> None:
        """Add notices, each with the cells that it makes stale."""
        for notice, cells in notices:
            self.notices.append(notice)
            self.stale |= cells

    @property
    def change_count(self) -> int:
        return len(self.notices) + (len(self.values.changes) if self.values else 0)

    @property
    def has_errors(self) -> bool:
        return self.analysis.has_errors and any(notice.kind == "error" for notice in self.notices)

    @property
    def to_rebuild(self) -> int:
        return without(self.stale | union(self.stale_outputs.values()), self.skipped)

    def slugs_to_rebuild(self) -> Iterator[str]:
        for cell in each(self.to_rebuild):
            if self.stale >> cell & 1:
                yield from self.analysis.slugs(cell)
            else:
                endings = tuple(f"_{name}" for name, cells in self.stale_outputs.items() if cells >> cell & 1)
                yield from (slug for slug in self.analysis.slugs(cell) if slug.endswith(endings))


def error_notice(analysis: Analysis) -> Notice:
    problems = [found for found in analysis.diagnostics if found.severity == "error"] or analysis.diagnostics
    where = f": {analysis.place(problems[0].span)}: {problems[0].cause}" if problems else ""
    is_partial = analysis.failed_cells not in (0, analysis.space.every)
    subject = f"{analysis.space.describe(analysis.failed_cells)} " if is_partial else ""
    return Notice("error", f"{subject}cannot be compared, because it has errors{where}")
