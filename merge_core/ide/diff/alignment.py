"""Which cell of the old revision each cell of today is compared with, once the matrix has changed."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from merge_core.base.cells import Axis, lowest, without
from merge_core.base.words import joined, quoted, shorten
from merge_core.ide.diff.changes import Notice, SiblingDiff
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.tree import Slot
from merge_core.query.changes import value_changes
from merge_core.query.frames import Renumbering, reframed
from merge_core.query.keys import MergedKey, sections

# So many values of an axis are compared with each other, to find the one whose cells are most alike.
_MAX_CANDIDATES = 64
# So many groups of new cells are looked at. The others are only counted.
_MAX_GROUPS = 12


@dataclass
class Alignment:
    old: Analysis
    new: Analysis
    old_names: dict[str, str]  # of today's axes that had another
    pins: dict[str, str]  # for each axis that is gone, the value whose cells stand for the old revision

    @property
    def frame(self) -> list[Axis]:
        """The axes, in the old revision's names, that number its cells as today's are numbered."""
        kept = [Axis(self.old_names.get(name, name), values) for name, values in self.new.space.axes]
        return kept + [Axis(name, (value,)) for name, value in self.pins.items()]

    @property
    def changes_slugs(self) -> bool:
        """Whether all slugs have changed. A slug is the name and a cell's values, in the order of the axes."""
        axes = [self.old_names.get(axis.name, axis.name) for axis in self.new.space.axes]
        return self.old.name != self.new.name or axes != [axis.name for axis in self.old.space.axes]

    def gone(self, cells: int) -> int:
        """Return those of the old revision's cells that have no successor."""
        new_names = {old: new for new, old in self.old_names.items()}
        frame = [Axis(new_names.get(name, name), values) for name, values in self.old.space.axes]
        return without(cells, Renumbering(self.new.space, frame)(self.new.space.selected))

    def notices(self) -> Iterator[Notice]:
        old, new = dict(self.old.space.axes), dict(self.new.space.axes)
        if self.old.name != self.new.name:
            yield Notice("renamed", f"was named {quoted(self.old.name)}", old=self.old.name, new=self.new.name)
        for name, values in new.items():
            if earlier := self.old_names.get(name):
                yield Notice("axis-renamed", f"axis {quoted(earlier)} renamed to {quoted(name)}", old=earlier, new=name)
            elif name not in old:
                yield Notice("axis-added", f"axis {quoted(name)} added: {shorten(', '.join(values))}")
        for name, pin in self.pins.items():
            message = f"axis {quoted(name)} removed: {shorten(', '.join(old[name]))}"
            if len(old[name]) > 1:
                message += f"; the cells are compared with those of {shorten(name)}={shorten(pin)}"
            yield Notice("axis-removed", message)
        order = [self.old_names.get(name, name) for name in new]
        if order != list(old) and set(order) == set(old):
            message = f"the axes are now in the order {joined(list(new))}, which changes the slugs"
            yield Notice("setting-changed", message, at=KeyPath(("matrix",)))


def align(old: Analysis, new: Analysis) -> Alignment:
    old_axes, new_axes = dict(old.space.axes), dict(new.space.axes)
    gone = [name for name in old_axes if name not in new_axes]
    old_names = {}
    for name in [name for name in new_axes if name not in old_axes]:
        # An axis is taken for renamed if at least half of the values that it has or had are on both sides.
        likeness = {other: _likeness(set(new_axes[name]), set(old_axes[other])) for other in gone}
        if likeness and max(likeness.values()) >= 0.5:
            old_names[name] = max(likeness, key=likeness.__getitem__)
            gone.remove(old_names[name])
    return Alignment(old, new, old_names, _pins(old, new, gone, old_names))


def _likeness(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / len(ours | theirs)


def _pins(old: Analysis, new: Analysis, gone: list[str], old_names: dict[str, str]) -> dict[str, str]:
    """Return for each axis that is gone the value whose cell is most like today's first cell."""
    if not gone or not new.space.selected:
        return {name: dict(old.space.axes)[name][0] for name in gone}
    first = lowest(new.space.selected)
    wanted = {old_names.get(name, name): value for name, value in new.space.coordinates(first).items()}
    traits = _traits_of(new, first)
    pins: dict[str, str] = {}
    for name in gone:
        distances = {}
        for value in dict(old.space.axes)[name][:_MAX_CANDIDATES]:
            cell = old.space.nearest({**pins, name: value, **wanted})
            distances[old.space.value(name, cell)] = len(traits ^ _traits_of(old, cell))
        pins[name] = min(distances, key=distances.__getitem__)
    return pins


def _traits_of(analysis: Analysis, cell: int) -> set[Hashable]:
    """Return a cell's plain values as written, each with its keys. The fewer differ, the nearer two cells are."""
    own = 1 << cell
    traits: set[Hashable] = set()
    pending: list[tuple[Slot, tuple[str | None, ...]]] = [(analysis.tree, ())]
    while pending:
        slot, keys = pending.pop()
        for write in slot.writes:
            if write.kind == "scalar" and write.effective_cells & own:
                traits.add((keys, write.value.identity))
        pending += [(below, (*keys, below.name)) for below in slot.below() if below.cells & own]
    return traits


class _Sibling(NamedTuple):
    analysis: Analysis
    cell: int
    position: int  # of the axis
    value: str


def sibling_diffs(alignment: Alignment, added: int, known: int) -> Iterator[SiblingDiff]:
    """Compare new cells with their nearest siblings, which differ from them on one axis alone.

    A new axis value that no fragment knows easily gives cells without users or storage, and this is what shows it.
    `known` has the cells that were there before. Those that have been compared count as known from then on.
    """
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
        traits = _traits_of(new, cell)
        nearest = min(siblings, key=lambda sibling: len(traits ^ _traits_of(sibling.analysis, sibling.cell)))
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
    """Yield the widest maps and lists that are missing. A section is given by its keys, as that says more."""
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
    """Yield a cell's siblings. On each axis those that are gone come first, as it may be one of them, renamed."""
    old, new = alignment.old, alignment.new
    old_values = dict(old.space.axes)
    coordinates = new.space.coordinates(cell)
    earlier = {alignment.old_names.get(name, name): value for name, value in coordinates.items()} | alignment.pins
    for position, (name, values) in enumerate(new.space.axes):
        old_name = alignment.old_names.get(name, name)
        gone = [value for value in old_values.get(old_name, ()) if value not in values]
        for value in gone[:_MAX_CANDIDATES]:
            if found := _cell_at(old, earlier | {old_name: value}) & old.space.selected:
                yield _Sibling(old, lowest(found), position, value)
        # Of equally near ones the first is taken, so they are tried from the cell's own value backwards.
        index = values.index(coordinates[name])
        for value in [*reversed(values[:index]), *values[index + 1 :]][:_MAX_CANDIDATES]:
            if found := _cell_at(new, coordinates | {name: value}) & known:
                yield _Sibling(new, lowest(found), position, value)


def _cell_at(analysis: Analysis, coordinates: dict[str, str]) -> int:
    """Return the mask of the cell with these coordinates, or 0 if there is none."""
    cells = analysis.space.every
    for axis in analysis.space.axes:
        cells &= analysis.space.where(axis.name, coordinates[axis.name])
    return cells
