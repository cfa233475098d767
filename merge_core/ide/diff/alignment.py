"""Which cell of the old revision each cell of today is compared with, once the matrix has changed."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from merge_core.base.cells import Axis, lowest, without
from merge_core.base.words import joined, quoted, shorten
from merge_core.ide.diff.changes import Notice
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.tree import Slot
from merge_core.query.frames import Renumbering

# So many values of an axis are held against each other, to find the one whose cells are most alike.
MAX_CANDIDATES = 64


@dataclass
class Alignment:
    old: Analysis
    new: Analysis
    old_names: dict[str, str]  # of today's axes that had another
    pins: dict[str, str]  # for each axis that is gone, the value whose cells stand for the old revision

    @property
    def frame(self) -> list[Axis]:
        """In the old revision's names, it numbers the cells as they are numbered today."""
        kept = [Axis(self.old_names.get(name, name), values) for name, values in self.new.space.axes]
        return kept + [Axis(name, (value,)) for name, value in self.pins.items()]

    @property
    def changes_slugs(self) -> bool:
        """A slug is the name and a cell's values, in the order of the axes."""
        axes = [self.old_names.get(axis.name, axis.name) for axis in self.new.space.axes]
        return self.old.name != self.new.name or axes != [axis.name for axis in self.old.space.axes]

    def gone(self, cells: int) -> int:
        """Those of the old revision's cells that have no successor."""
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
    """For each axis that is gone, the value whose cell is most like today's first cell."""
    if not gone or not new.space.selected:
        return {name: dict(old.space.axes)[name][0] for name in gone}
    first = lowest(new.space.selected)
    wanted = {old_names.get(name, name): value for name, value in new.space.coordinates(first).items()}
    traits = traits_of(new, first)
    pins: dict[str, str] = {}
    for name in gone:
        distances = {}
        for value in dict(old.space.axes)[name][:MAX_CANDIDATES]:
            cell = old.space.nearest({**pins, name: value, **wanted})
            distances[old.space.value(name, cell)] = len(traits ^ traits_of(old, cell))
        pins[name] = min(distances, key=distances.__getitem__)
    return pins


def traits_of(analysis: Analysis, cell: int) -> set[Hashable]:
    """A cell's plain values as they are written, each with its keys. The fewer differ, the nearer two cells are."""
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
