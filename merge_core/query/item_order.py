"""Which items of a list stand in one order in some cells, and in another order in others."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from merge_core.base.cells import lowest, without
from merge_core.model.variables import Scope
from merge_core.query.keys import MergedKey


class _Seat(NamedTuple):
    """The position of an item in the one sequence of slots that serves all cells."""

    position: int
    item: MergedKey
    cells: int


def item_orders(key: MergedKey, items: Sequence[MergedKey], cells: int) -> Iterator[tuple[tuple[MergedKey, ...], int]]:
    """Yield lazily each order of the items that change places, with its cells. An order can come again."""
    # Layers have one order, so only an item that several of them bring can stand in different places.
    if all(len(item.parts) == 1 for item in items):
        return
    positions = {part.slot: position for position, part in enumerate(key.item_parts())}
    seats = [_Seat(positions[slot], item, own) for item in items for slot, own in item.parts if own]
    moving = _moving(seats)
    seats = sorted((seat for seat in seats if seat.item in moving), key=lambda seat: seat.position)
    while seats and cells:
        scope = Scope(key.analysis.variables, lowest(cells))
        order = tuple(seat.item for seat in seats if scope.has(seat.cells))
        alike = scope.alike(cells)
        yield order, alike
        cells = without(cells, alike)


def _moving(seats: list[_Seat]) -> set[MergedKey]:
    """Return the items that are left once those that always come first or last are taken away, again and again."""
    later: dict[MergedKey, set[MergedKey]] = {seat.item: set() for seat in seats}
    earlier: dict[MergedKey, set[MergedKey]] = {seat.item: set() for seat in seats}
    for first, second in _neighbours(seats):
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


def _neighbours(seats: list[_Seat]) -> Iterator[tuple[MergedKey, MergedKey]]:
    """Yield pairs of which the first stands before the second in some cell, enough that the rest follows."""
    by_cells: dict[int, list[_Seat]] = {}
    for seat in seats:
        by_cells.setdefault(seat.cells, []).append(seat)
    for cells, own in by_cells.items():
        if any(len(seat.item.parts) > 1 for seat in own):
            for others in [others for where, others in by_cells.items() if where & cells]:
                together = own if others is own else own + others
                yield from pairwise(seat.item for seat in sorted(together, key=lambda seat: seat.position))
