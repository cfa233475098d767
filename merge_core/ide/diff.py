"""The reviewer's view: each change to the merged results since a git revision, once, with the cells it reaches."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from merge_core.base import limits
from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.text import Span
from merge_core.base.words import counted, printable, quoted, shorten
from merge_core.ide.compare import Comparison, Difference
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.selection import CellChoice, UsageError
from merge_core.workspace.workspace import Workspace

_SIGNS = {"added": "+", "removed": "-", "changed": "~", "reordered": "~"}


@dataclass
class Change:
    analysis: Analysis
    kind: str  # a Difference's, or: cells-added, cells-removed, axis-added, axis-removed, renamed, error, was-error
    cells: str = ""
    count: int = 0
    message: str = ""
    difference: Difference | None = None

    @property
    def source(self) -> Span | None:
        """In the working tree if the value is there, else in the old revision."""
        value = self.difference and (self.difference.new or self.difference.old)
        return origin(value.write) if value else None


def changes(
    old: Workspace, new: Workspace, roots: Sequence[Root], choice: CellChoice, reveal: bool = False
) -> Iterator[Change]:
    for root in dict.fromkeys(roots):
        before, after = old.analysis(root), new.analysis(root)
        if before and not before.layers:
            before = None
        if after and after.failed and after.sections:
            cause = next((found for found in after.diagnostics if found.severity == "error"), None)
            where = f": {after.place(cause.span)}: {cause.cause}" if cause else ""
            yield Change(after, "error", message=f"cannot be compared, because it has errors{where}")
        elif before and after:
            frame = _frame(before.space.axes, after.space.axes)
            yield from _outline_changes(before, after)
            before = before if before.space.axes == frame else old.analysis_within(root, frame)
            after = after if after.space.axes == frame else new.analysis_within(root, frame)
            assert before and after
            yield from _cell_changes(before, after, frame, choice, reveal)
        elif (alone := before or after) and (count := choice.cells(alone).bit_count()):
            verb = "added" if after else "removed"
            yield Change(
                alone, f"cells-{verb}", "all cells", count, f"{verb} as a whole, with {counted(count, 'cell')}"
            )


def _frame(old: Sequence[Axis], new: Sequence[Axis]) -> tuple[Axis, ...]:
    values: dict[str, tuple[str, ...]] = dict(new)
    for name, earlier in old:
        known = set(values.get(name, ()))
        values[name] = (*values.get(name, ()), *(value for value in earlier if value not in known))
    if math.prod(map(len, values.values())) > limits.CELLS:
        raise UsageError(f"together, the two matrices go past the limit of {limits.CELLS:,} cells")
    return tuple(Axis(*pair) for pair in values.items())


def _outline_changes(before: Analysis, after: Analysis) -> Iterator[Change]:
    if before.failed:
        yield Change(after, "was-error", message="had errors before, so it is compared with what could be merged then")
    if before.name != after.name:
        yield Change(after, "renamed", message=f"was named {quoted(before.name)}")
    old, new = dict(before.space.axes), dict(after.space.axes)
    for verb, ours, theirs in (("added", new, old), ("removed", old, new)):
        for name in (name for name in ours if name not in theirs):
            yield Change(after, f"axis-{verb}", message=f"axis {quoted(name)} {verb}: {shorten(', '.join(ours[name]))}")


def _cell_changes(
    before: Analysis, after: Analysis, frame: Sequence[Axis], choice: CellChoice, reveal: bool
) -> Iterator[Change]:
    old, new = choice.cells(before), choice.cells(after)
    space = CellSpace(frame)
    space.selected = before.space.selected | after.space.selected
    for verb, cells in (("added", without(new, old)), ("removed", without(old, new))):
        if cells:
            words, count = space.describe(cells), cells.bit_count()
            yield Change(after, f"cells-{verb}", words, count, f"{counted(count, 'cell')} {verb}: {words}")
    space = CellSpace(frame)
    space.selected = before.space.selected & after.space.selected
    for found in Comparison(before, after, reveal).run(old & new):
        yield Change(after, found.kind, space.describe(found.cells), found.cells.bit_count(), difference=found)


def report(found: Sequence[Change], shown: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Lines, each with its style. Changes that reach the same cells stand together, the widest first."""
    for analysis, own in groupby(found, lambda change: (change.analysis.name, change.analysis.folder)):
        yield "bold", f"{printable(analysis[0])} ({printable(shown(analysis[1]))})"
        groups: dict[tuple[int, str], list[Change]] = {}
        for change in own:
            if change.difference:
                groups.setdefault((-change.count, change.cells), []).append(change)
            else:
                style = next((style for style in ("added", "removed") if change.kind.endswith(style)), "changed")
                yield style, f"{_SIGNS[style]} {printable(change.message)}"
        for (count, cells), group in sorted(groups.items()):
            if cells:
                yield "faint", f"@@ {cells} ({counted(-count, 'cell')}) @@"
            yield from ((change.kind, _line(change)) for change in group)
        yield "faint", ""


def _line(change: Change) -> str:
    found = change.difference
    assert found is not None
    values = (
        " → ".join(shorten(emit.inline(value), 200) for value in (found.old, found.new) if value) or "items reordered"
    )
    if found.example:
        values += f" (such as {' → '.join(shorten(emit.inline(value)) for value in found.example if value)})"
    source = change.source
    note = f"  # {'' if found.new else 'was in '}{printable(change.analysis.place(source))}" if source else ""
    return f"{_SIGNS[change.kind]} {printable(found.key)}: {values}{note}"


def folder_of(path: str) -> str:
    """The nearest folder that exists, for asking git."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path
