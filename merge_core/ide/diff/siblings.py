"""New cells, told by how they differ from their nearest siblings: those that differ from them on one axis alone.

A new axis value that no fragment knows easily gives cells without users or storage, and this is what shows it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.cells import Axis, lowest, without
from merge_core.base.words import shorten
from merge_core.ide.diff.alignment import MAX_CANDIDATES, Alignment, traits_of
from merge_core.ide.diff.changes import SiblingDiff
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.tree import Slot
from merge_core.query.changes import value_changes
from merge_core.query.frames import reframed
from merge_core.query.keys import MergedKey, sections

# So many groups of new cells are looked at. The others are only counted.
_MAX_GROUPS = 12


class _Sibling(NamedTuple):
    analysis: Analysis
    cell: int
    position: int  # of the axis
    value: str


def sibling_diffs(alignment: Alignment, added: int, known: int) -> Iterator[SiblingDiff]:
    """`known` has the cells that were there before. Those that have been told count as known from then on."""
    new = alignment.new
    for _ in range(_MAX_GROUPS):
        if not added:
            return
        cell = lowest(added)
        siblings = list(_siblings(alignment, cell, known))
        if not siblings:
            added ^= 1 << cell
            known |= 1 << cell
            continue
        traits = traits_of(new, cell)
        nearest = min(siblings, key=lambda sibling: len(traits ^ traits_of(sibling.analysis, sibling.cell)))
        axis = new.space.axes[nearest.position].name
        own = new.space.value(axis, cell)
        # The siblings, each moved to the number of the new cell that it is compared with.
        frame = list(new.space.axes) if nearest.analysis is new else alignment.frame
        name, values = frame[nearest.position]
        frame[nearest.position] = Axis(name, tuple(nearest.value if value == own else value for value in values))
        moved = reframed(nearest.analysis, frame)
        cells = added & new.space.where(axis, own) & moved.space.selected
        changes = value_changes(moved, new, new.space, cells)
        sibling = f"{shorten(name)}={shorten(nearest.value)}"
        lacks = [found for section in sections(moved, cells) for found in _lacks(section, new.tree, cells)]
        yield SiblingDiff(cells, sibling, nearest.analysis is not new, changes, lacks)
        added = without(added, cells | 1 << cell)
        known |= cells


def _lacks(theirs: MergedKey, our_parent: Slot | None, cells: int) -> Iterator[tuple[KeyPath, int]]:
    """The widest maps and lists that are missing. A section is told by its keys, as that says more."""
    [(slot, own)] = theirs.parts
    cells &= own & (slot.maps | slot.lists)
    ours = our_parent.get(slot.name or "") if our_parent else None
    missing = without(cells, ours.cells) if ours else cells
    if missing and not (slot.maps and len(theirs.at.steps) == 1):
        yield theirs.at, missing
        cells ^= missing
    if cells:
        for child in theirs.children():
            yield from _lacks(child, ours, cells)


def _siblings(alignment: Alignment, cell: int, known: int) -> Iterator[_Sibling]:
    """On each axis, first the cells that are gone, of which this may be one with a new name."""
    old, new = alignment.old, alignment.new
    old_values = dict(old.space.axes)
    coordinates = new.space.coordinates(cell)
    earlier = {alignment.old_names.get(name, name): value for name, value in coordinates.items()} | alignment.pins
    for position, (name, values) in enumerate(new.space.axes):
        old_name = alignment.old_names.get(name, name)
        gone = [value for value in old_values.get(old_name, ()) if value not in values]
        for value in gone[:MAX_CANDIDATES]:
            if found := _cell_at(old, earlier | {old_name: value}) & old.space.selected:
                yield _Sibling(old, lowest(found), position, value)
        # Of equally near ones the first is taken, so they are tried from the cell's own value backwards.
        index = values.index(coordinates[name])
        for value in [*reversed(values[:index]), *values[index + 1 :]][:MAX_CANDIDATES]:
            if found := _cell_at(new, coordinates | {name: value}) & known:
                yield _Sibling(new, lowest(found), position, value)


def _cell_at(analysis: Analysis, coordinates: dict[str, str]) -> int:
    """The mask of that one cell, or of none."""
    cells = analysis.space.every
    for axis in analysis.space.axes:
        cells &= analysis.space.where(axis.name, coordinates[axis.name])
    return cells
