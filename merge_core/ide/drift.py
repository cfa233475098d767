"""What one cell alone has. Among copies of one config, that is often drift and not intent."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.cells import lowest, without
from merge_core.model.analysis import Analysis
from merge_core.model.paths import At
from merge_core.model.projection import Projection, Value, variants
from merge_core.query.keys import MergedKey, find_places


class Oddity(NamedTuple):
    cell: int
    at: At
    value: Value  # as it may be shown


def oddities(analysis: Analysis, key: str) -> Iterator[Oddity]:
    if analysis.space.selected.bit_count() < 2:
        return
    for place in find_places(analysis, key):
        for inner in place.below():
            yield from _at_and_below(inner)


def _at_and_below(place: MergedKey) -> Iterator[Oddity]:
    if place.cells.bit_count() == 1:
        yield _oddity(place, lowest(place.cells))
        return
    cells_by_value: dict[object, int] = {}
    for slot, cells in place.parts:
        scalars = without(cells, slot.maps | slot.lists)
        for value, own in variants(place.analysis, slot, scalars, masked=False):
            typed = (type(value.scalar), value.scalar)
            cells_by_value[typed] = cells_by_value.get(typed, 0) | own
    lonely = [cells for cells in cells_by_value.values() if cells.bit_count() == 1]
    # Where each of many cells has a value of its own, such as a host name, that is the intent.
    if len(lonely) < place.cells.bit_count() or len(lonely) < 3:
        yield from (_oddity(place, lowest(cells)) for cells in lonely)
    for inner in place.below():
        yield from _at_and_below(inner)


def _oddity(place: MergedKey, cell: int) -> Oddity:
    value = Projection(place.analysis, cell).value(place.slot_in(cell))
    assert value is not None
    return Oddity(cell, place.at, value)
