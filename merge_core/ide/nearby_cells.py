"""A short list of cells to go to, for editors that can show a menu but cannot ask axis by axis."""

from typing import NamedTuple

from merge_core.base.cells import each
from merge_core.base.words import printable
from merge_core.ide.picker import telling_values
from merge_core.model.analysis import Analysis

_MAX_LISTED = 12
_REACH = 5  # of a long axis, so many values before and after the present one


class Stop(NamedTuple):
    cell: int
    name: str


def lists_all(analysis: Analysis) -> bool:
    return analysis.space.selected.bit_count() <= _MAX_LISTED


def name_of(analysis: Analysis, cell: int) -> str:
    return printable(", ".join(f"{axis}={value}" for axis, value in telling_values(analysis, cell).items()))


def nearby(analysis: Analysis, cell: int) -> list[Stop]:
    """All cells of a small matrix. In a large one, those that are one axis away: any cell is a few such steps off."""
    space = analysis.space
    if lists_all(analysis):
        return [Stop(other, name_of(analysis, other)) for other in each(space.selected)]
    here = space.coordinates(cell)
    stops = [Stop(cell, name_of(analysis, cell))]
    for axis, present in here.items():
        values = space.values_in(axis, space.selected)
        position = values.index(present)
        for value in values[max(position - _REACH, 0) : position + _REACH + 1]:
            if value != present:
                others = {name: own for name, own in here.items() if name != axis}
                stops.append(Stop(space.nearest({axis: value, **others}), printable(f"{axis}={value}")))
    return stops
