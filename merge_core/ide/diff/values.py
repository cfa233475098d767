"""Puts the values to the differences between two analyses whose cells are numbered alike."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import CellSpace, lowest, union, without
from merge_core.base.text import Span
from merge_core.ide.diff.changes import Move, Neighbour, ValueChange, ValueChanges
from merge_core.ide.preview import origin
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, variants
from merge_core.model.template_texts import few_texts
from merge_core.model.tree import Slot
from merge_core.query.comparison import Difference, differences
from merge_core.query.keys import naming_fields
from merge_core.query.list_changes import Reordering
from merge_core.query.values import identity_of

# Past so many values for one write, its template and an example stand for them all.
_MOST_VALUES = 16
# Cells that come by one value in different ways are found one way at a time, so more are looked at than listed.
_MOST_LOOKS = 256


class _Sides(NamedTuple):
    old: Value | None
    new: Value | None
    identity: Hashable  # it tells credentials apart
    cells: int


def value_changes(old: Analysis, new: Analysis, space: CellSpace, cells: int) -> ValueChanges:
    """One change that several layers make, each for its own cells, is listed once."""
    teller = _Teller(old, new)
    found: dict[tuple[Hashable, int], ValueChange] = {}
    for difference in differences(old, new, cells):
        for identity, change in teller.changes(difference):
            change.origins = _origins(difference, change.cells)
            # A second equal item in the same cells is a change of its own.
            repeat = 0
            while (identity, repeat) in found and found[identity, repeat].cells & change.cells:
                repeat += 1
            known = found.setdefault((identity, repeat), change)
            if known is not change:
                known.cells |= change.cells
                known.after += change.after
                known.origins = list(dict.fromkeys([*known.origins, *change.origins]))
    for change in found.values():
        change.after = _joined(change.after)
    return ValueChanges(old, new, space, list(found.values()))


def _origins(difference: Difference, cells: int) -> list[Span]:
    """Return where the layers write the changed value, or the moved items, for these cells."""
    moved = difference.order.moved if difference.order else ()
    slots = [pair.new for pair in moved] if moved else filter(None, [difference.new or difference.old])
    writes = (write for slot in slots for write in slot.survivors(cells))
    return list(dict.fromkeys(filter(None, map(origin, writes))))


class _Teller:
    def __init__(self, old: Analysis, new: Analysis) -> None:
        self.old = old
        self.new = new

    def changes(self, difference: Difference) -> Iterator[tuple[Hashable, ValueChange]]:
        kind, at = difference.kind, difference.at
        if kind == "unknown":
            yield (kind, at), ValueChange(kind, at, difference.cells)
            return
        if difference.order:
            yield self._reordered(difference, difference.order)
            return
        listed = self._few_values(difference)
        for sides in listed or self._templates(difference):
            change = ValueChange(kind, at, sides.cells, sides.old, sides.new, unordered=difference.unordered)
            if not listed:
                change.example = self._sides(difference, 1 << lowest(sides.cells), interpolate=True)[:2]
            if difference.after:
                change.after = list(self._neighbours(difference, sides.cells))
                change.named_by = self._naming_fields(difference)
            yield (kind, at, sides.identity, bool(listed)), change

    def _sides(self, difference: Difference, cells: int, *, interpolate: bool) -> _Sides:
        """Both values in the first of the cells, and all the cells that have these."""
        cell = lowest(cells)
        shown, identities = [], []
        for analysis, slot in ((self.old, difference.old), (self.new, difference.new)):
            projection = Projection(analysis, cell, masked=False, interpolate=interpolate)
            value = projection.value(slot)
            identities.append(value and identity_of(value))
            shown.append(Projection(analysis, cell, interpolate=interpolate).value(slot))
            cells = projection.alike(cells)
        return _Sides(shown[0], shown[1], tuple(identities), cells)

    def _each_sides(self, difference: Difference, *, interpolate: bool) -> Iterator[_Sides]:
        cells = difference.cells
        while cells:
            sides = self._sides(difference, cells, interpolate=interpolate)
            yield sides
            cells = without(cells, sides.cells)

    def _few_values(self, difference: Difference) -> list[_Sides]:
        """All of them, or none if they are too many."""
        for analysis, slot in ((self.old, difference.old), (self.new, difference.new)):
            if slot and _has_many_texts(analysis, slot, difference.cells):
                return []
        found, identities = [], set()
        for sides in self._each_sides(difference, interpolate=True):
            found.append(sides)
            identities.add(sides.identity)
            if len(identities) > _MOST_VALUES or len(found) > _MOST_LOOKS:
                return []
        return found

    def _templates(self, difference: Difference) -> list[_Sides]:
        """A map that takes a plain value's place can vary even so. Then the first stands for all."""
        found = list(islice(self._each_sides(difference, interpolate=False), _MOST_VALUES + 1))
        return found if len(found) <= _MOST_VALUES else [found[0]._replace(cells=difference.cells)]

    def _neighbours(self, difference: Difference, cells: int) -> Iterator[Neighbour]:
        for slot, own in difference.after:
            if not own & cells:
                continue
            if slot is None:
                yield Neighbour(None, own & cells)
                continue
            listed = list(islice(variants(self.new, slot, own & cells), _MOST_VALUES))
            if union(alike for _, alike in listed) == own & cells:
                yield from (Neighbour(value, alike) for value, alike in listed)
            else:
                yield Neighbour(self._steady_value(self.new, slot, own & cells), own & cells)

    def _steady_value(self, analysis: Analysis, slot: Slot, cells: int) -> Value:
        """An item's value if all of the cells have the same, and else its template."""
        steady = not _has_many_texts(analysis, slot, cells, most=1)
        value = Projection(analysis, lowest(cells), interpolate=steady).value(slot)
        assert value is not None
        return value

    def _reordered(self, difference: Difference, order: Reordering) -> tuple[Hashable, ValueChange]:
        cells = order.cells
        old_order, new_order = order.kept, sorted(order.kept, key=lambda pair: pair.new_index)
        old = {pair.old: self._steady_value(self.old, pair.old, cells) for pair in old_order}
        new = {pair.new: self._steady_value(self.new, pair.new, cells) for pair in new_order}
        was_after = dict(zip(old, [None, *old_order], strict=False))
        after = dict(zip(new, [None, *new_order], strict=False))
        assert difference.old and difference.new
        change = ValueChange("reordered", difference.at, cells, unordered=difference.unordered)
        change.old = Value(difference.old.survivors(cells)[0], items=list(old.values()))
        change.new = Value(difference.new.survivors(cells)[0], items=list(new.values()))
        moved = sorted(order.moved, key=lambda pair: pair.new_index)
        for previous, pair in zip([None, *moved], moved, strict=False):
            earlier, later = was_after[pair.old], after[pair.new]
            together = previous is not None and earlier is later is previous
            change.moves.append(Move(new[pair.new], earlier and old[earlier.old], later and new[later.new], together))
        change.named_by = self._naming_fields(difference)
        return ("reordered", difference.at, identity_of(change.old), identity_of(change.new)), change

    def _naming_fields(self, difference: Difference) -> tuple[str, ...]:
        shape = self.new.shape
        for step in (difference.at if difference.order else difference.at.parent).steps:
            shape = shape.under(step if isinstance(step, str) else None)
        return naming_fields(shape)


def _has_many_texts(analysis: Analysis, top: Slot, cells: int, most: int = _MOST_VALUES) -> bool:
    for slot in top.walk():
        for write in slot.writes:
            if write.template is None or not write.survives & cells:
                continue
            if few_texts(analysis.variables, write.template, write.survives & cells, most) is None:
                return True
    return False


def _joined(neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    """Each item once, in the order of their first cells."""
    by_item: dict[Hashable, Neighbour] = {}
    for item, cells in neighbours:
        identity = item and identity_of(item)
        known = by_item.get(identity)
        by_item[identity] = Neighbour(item, known.cells | cells if known else cells)
    return sorted(by_item.values(), key=lambda neighbour: lowest(neighbour.cells))
