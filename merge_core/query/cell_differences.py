"""How the keys and items at and below a key differ between the cells of one analysis.

`RowFinder` is the one walk that finds this out. The table, the matrix and `differences_from` only arrange its rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from merge_core.base.cells import cells_by, lowest, union, without
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.model.variables import Scope, evaluate_by_group
from merge_core.query.items import positions
from merge_core.query.keys import MergedKey
from merge_core.query.provenance import EffectiveWrite, effective_writes, overrides_of
from merge_core.query.values import ValueGroup, value_in, values_by_cell

# Past these sizes, comparing one key takes longer than a hover may.
_MAX_QUICK_ITEMS = 1000
_MAX_QUICK_WRITES = 100


@dataclass(eq=False)
class RowEntry:
    """What a row says of a group of cells."""

    # "inner" is a map or list whose content other rows give. "varies" stands for more values than may be listed.
    kind: Literal["value", "absent", "inner", "varies"]
    cells: int
    origins: list[EffectiveWrite] = field(default_factory=list)
    value: Value | None = None  # for "varies", the template
    example: Value | None = None
    order: tuple[MergedKey, ...] | None = None  # of the items that change places, unless there are too many orders

    def write_in(self, cells: int) -> Write | None:
        """Return the first write that gives the value to any of the cells."""
        return next((write for write, own in self.origins if own & cells), None)


@dataclass(eq=False)
class KeyRow:
    key: MergedKey
    entries: list[RowEntry]  # no two share a cell, and together they have all the cells that were asked about
    is_order: bool = False  # it gives the order of a list's items, and other rows say which items there are


@dataclass
class RowFinder:
    max_values: int  # a template with more values is one entry
    wanted: Sequence[KeyPath] = (KeyPath(),)  # only the rows at or below these paths are found
    with_equal: bool = False  # the values on which all cells agree get rows too
    skipped: list[MergedKey] | None = None  # if given, it gets the keys that would take long, and they get no rows

    def rows(self, key: MergedKey, scope: int) -> Iterator[KeyRow]:
        """Yield lazily, in the order of the result, a row for each key or item that differs within the scope."""
        is_wanted = any(key.at.starts_with(wanted) for wanted in self.wanted)
        if not key.cells or not (is_wanted or any(wanted.starts_with(key.at) for wanted in self.wanted)):
            return
        if key.cells == scope and not self.with_equal and _is_constant(key):
            return
        if self.skipped is not None and _is_large(key):
            self.skipped.append(key)
            return
        # An item that only some cells have, and that is the same in all of them, takes one row.
        if is_wanted and key.item_step and key.cells != scope and self._is_uniform(key):
            value = value_in(key.analysis, key.parts, lowest(key.cells))
            whole = RowEntry("value", key.cells, effective_writes(key.parts), value)
            yield KeyRow(key, [whole, RowEntry("absent", without(scope, key.cells))])
            return
        # Only items that had to be paired can stand in different orders.
        paired = key.below() if key.distinct_items is None else []
        if is_wanted and (row := self._own_row(key, paired, scope)):
            yield row
        for inner in paired or key.each_below():
            yield from self.rows(_with_all_at_its_position(key, inner), scope)

    def _is_uniform(self, key: MergedKey) -> bool:
        return not any(RowFinder(self.max_values, skipped=self.skipped).rows(key, key.cells))

    def _own_row(self, key: MergedKey, paired: list[MergedKey], scope: int) -> KeyRow | None:
        """Return what the rows below leave unsaid: plain values, an empty map or list, and the order of items."""
        filled = key.filled_cells
        groups = values_by_cell(key.analysis, key.within(without(key.cells, filled)).parts, self.max_values)
        entries = list(map(_entry, groups))
        if absent := without(scope, key.cells):
            entries.append(RowEntry("absent", absent))
        if orders := self._orders(key, paired, filled):
            return KeyRow(key, orders + entries, is_order=True)
        if filled and (len(entries) > 1 or any(group.value.write.kind == "scalar" for group in groups)):
            return KeyRow(key, [_inner_entry(key, filled), *entries])
        if len(entries) > 1 or any(group.example for group in groups) or (self.with_equal and not filled):
            return KeyRow(key, entries)
        return None

    def _orders(self, key: MergedKey, paired: list[MergedKey], filled: int) -> list[RowEntry]:
        items = [inner for inner in paired if inner.item_step]
        orders: dict[tuple[MergedKey, ...] | None, int] = cells_by(
            islice(_item_orders(key, items, filled), self.max_values)
        )
        if orders and (rest := without(filled, union(orders.values()))):
            orders[None] = rest
        return [replace(_inner_entry(key, cells), order=order) for order, cells in orders.items()]


def _entry(group: ValueGroup) -> RowEntry:
    return RowEntry("varies" if group.example else "value", group.cells, group.origins, group.value, group.example)


def _inner_entry(key: MergedKey, cells: int) -> RowEntry:
    return RowEntry("inner", cells, effective_writes(key.within(cells).parts))


def _with_all_at_its_position(parent: MergedKey, item: MergedKey) -> MergedKey:
    """Let `[1]` be whatever stands there, so that it is not absent from a cell in which that item has a name."""
    step = item.item_step
    if step is None or step.value is not None or item.cells == parent.cells:
        return item
    return replace(item, parts=[part for index, part in positions(parent.item_parts()) if index == step.position])


def _is_large(key: MergedKey) -> bool:
    slots = [slot for slot, _ in key.parts]
    is_long = sum(len(slot.items or ()) for slot in slots) > _MAX_QUICK_ITEMS
    return is_long or sum(len(slot.writes) for slot in slots if not slot.children) > _MAX_QUICK_WRITES


def _is_constant(key: MergedKey) -> bool:
    """Return whether one layer wrote all of a key, for all of its cells alike. Most of an image is like that."""
    top = key.parts[0].slot
    return len(key.parts) == 1 and all(
        len(slot.writes) == 1 and slot.writes[0].template is None and slot.cells == top.cells for slot in top.walk()
    )


class CellDifference(NamedTuple):
    """One way in which some cells differ from a reference cell."""

    verb: Literal["adds", "lacks", "has", "varies", "reorders"]
    key: MergedKey
    cells: int
    causes: Sequence[tuple[Write, int]] = ()  # the writes that make it so, each with its cells
    value: Value | None = None  # what the cells have, for "has"


def differences_from(top: MergedKey, cell: int, max_values: int, skipped: list[MergedKey]) -> Iterator[CellDifference]:
    """Yield lazily how the other cells of a map or list differ from one cell. What comes or goes is given whole.

    The keys that are too large to compare quickly are added to `skipped`.
    """
    reference, seen = 1 << cell, set()
    for row in RowFinder(max_values, skipped=skipped).rows(top, top.cells):
        for key in row.key.lineage()[len(top.at.steps) :]:
            if key not in seen:
                seen.add(key)
                yield from _presence(key, reference)
            if not key.cells & reference:
                break
        else:
            yield from _other_entries(row, reference)


def _presence(key: MergedKey, reference: int) -> Iterator[CellDifference]:
    assert key.parent is not None
    if not key.cells & reference:
        yield CellDifference("adds", key, key.cells, effective_writes(key.parts))
    elif lacking := without(key.parent.cells_holding("list" if key.item_step else "map"), key.cells):
        causes = [(by, own & lacking) for write in key.writes() for _, by, own in overrides_of(write, lacking)]
        yield CellDifference("lacks", key, lacking, causes)


def _other_entries(row: KeyRow, reference: int) -> Iterator[CellDifference]:
    key, own = row.key, next(entry for entry in row.entries if entry.cells & reference)
    listed = key.schema.option("list")
    for entry in row.entries:
        if entry is own:
            if entry.example:
                yield CellDifference("varies", key, entry.cells, entry.origins)
        elif entry.value:
            # That a map or list is empty follows from what it lacks, unless the reference has another kind of value.
            kind = entry.value.write.kind or "scalar"
            if kind == "scalar" or not key.cells_holding(kind) & reference:
                yield CellDifference("has", key, entry.cells, entry.origins, entry.value)
        elif row.is_order and entry.kind == own.kind == "inner" and not (listed and listed.unordered):
            if entry.order is None or own.order is None:
                yield CellDifference("varies", key, entry.cells)
            elif _in_both(entry.order, own.order) != _in_both(own.order, entry.order):
                yield CellDifference("reorders", key, entry.cells)


def _in_both(order: Sequence[MergedKey], other: Sequence[MergedKey]) -> list[MergedKey]:
    return list(filter(set(other).__contains__, order))


class UniqueValue(NamedTuple):
    at: KeyPath
    cell: int
    value: Value


def unique_values(key: MergedKey) -> Iterator[UniqueValue]:
    """Yield what one cell alone has below a key. Among copies of one config, that is often drift."""
    for inner in key.below():
        count = inner.cells.bit_count()
        if count == 1:
            yield UniqueValue(inner.at, lowest(inner.cells), value_in(key.analysis, inner.parts, lowest(inner.cells)))
            continue
        groups = values_by_cell(key.analysis, inner.within(inner.cells_holding("scalar")).parts, count)
        unique = [group for group in groups if group.cells.bit_count() == 1]
        # Where each of many cells has a value of its own, such as a host name, that is the intent.
        if len(unique) < max(count, 3):
            yield from (UniqueValue(inner.at, lowest(group.cells), group.value) for group in unique)
        yield from unique_values(inner)


class _ItemPosition(NamedTuple):
    """The position of an item in the one sequence of slots that serves all cells."""

    position: int
    item: MergedKey
    cells: int


def _item_orders(key: MergedKey, items: Sequence[MergedKey], cells: int) -> Iterator[tuple[tuple[MergedKey, ...], int]]:
    """Return lazily each order of the items that change places, with its cells. An order can come again."""
    # Layers have one order, so only an item that several of them bring can stand in different places.
    if all(len(item.parts) == 1 for item in items):
        return iter(())
    indexes = {part.slot: position for position, part in enumerate(key.item_parts())}
    places = [_ItemPosition(indexes[slot], item, own) for item in items for slot, own in item.parts if own]
    moving = _moving(places)
    places = sorted((place for place in places if place.item in moving), key=lambda place: place.position)
    return evaluate_by_group(
        partial(Scope, key.analysis.variables),
        lambda scope: tuple(place.item for place in places if scope.has(place.cells)),
        cells if places else 0,
    )


def _moving(places: list[_ItemPosition]) -> set[MergedKey]:
    """Return the items that are left once those that always come first or last are taken away, again and again."""
    later: dict[MergedKey, set[MergedKey]] = {place.item: set() for place in places}
    earlier: dict[MergedKey, set[MergedKey]] = {place.item: set() for place in places}
    for first, second in _neighbours(places):
        later[first].add(second)
        earlier[second].add(first)
    left, pending = set(later), list(later)
    while pending:
        item = pending.pop()
        if item in left and not (earlier[item] and later[item]):
            left.remove(item)
            for other in later[item]:
                earlier[other].discard(item)
            for other in earlier[item]:
                later[other].discard(item)
            pending += later[item] | earlier[item]
    return left


def _neighbours(places: list[_ItemPosition]) -> Iterator[tuple[MergedKey, MergedKey]]:
    """Yield pairs of which the first stands before the second in some cell, enough that the rest follows."""
    by_cells: dict[int, list[_ItemPosition]] = {}
    for place in places:
        by_cells.setdefault(place.cells, []).append(place)
    for cells, own in by_cells.items():
        if any(len(place.item.parts) > 1 for place in own):
            for others in [others for where, others in by_cells.items() if where & cells]:
                together = own if others is own else own + others
                yield from pairwise(place.item for place in sorted(together, key=lambda place: place.position))
