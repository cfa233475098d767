"""Offers cells to choose from, in lists that stay short however large the matrix is."""

from collections.abc import Mapping
from typing import NamedTuple

from merge_core.base.cells import each
from merge_core.base.words import printable
from merge_core.model.analysis import Analysis

_MAX_LISTED = 12
_REACH = 5  # So many values of a long axis are offered before and after the present one.


class AxisChoice(NamedTuple):
    axis: str
    values: dict[str, int]  # Each value has the number of cells that it leaves.


def next_question(analysis: Analysis, answers: Mapping[str, str]) -> AxisChoice | None:
    """Return the next axis to ask for, with the values that some cell has, or None once one cell is left."""
    space = analysis.space
    cells = space.selected
    for name, value in answers.items():
        left = cells & space.where(name, value)
        if left:  # An answer that fits no cell is ignored.
            cells = left
    for axis in space.axes:
        if axis.name in answers:
            continue
        values = space.values_in(axis.name, cells)
        if len(values) > 1:
            counts = {value: (cells & space.where(axis.name, value)).bit_count() for value in values}
            return AxisChoice(axis.name, counts)
    return None


def telling_values(analysis: Analysis, cell: int) -> dict[str, str]:
    """Return a cell's values, without the axes on which all cells agree."""
    space = analysis.space
    return {
        axis: value
        for axis, value in space.coordinates(cell).items()
        if space.where(axis, value) & space.selected != space.selected
    }


def lists_all(analysis: Analysis) -> bool:
    return analysis.space.selected.bit_count() <= _MAX_LISTED


def name_of(analysis: Analysis, cell: int) -> str:
    name = printable(", ".join(f"{axis}={value}" for axis, value in telling_values(analysis, cell).items()))
    return f"{name} ({note})" if (note := analysis.cell_note(cell)) else name


def nearby(analysis: Analysis, cell: int) -> dict[int, str]:
    """Name all cells of a small matrix, or else those that differ from this one on one axis.

    This serves editors that can show a menu but cannot ask axis by axis. Any cell is a few such steps away.
    """
    space = analysis.space
    if lists_all(analysis):
        return {other: name_of(analysis, other) for other in each(space.selected)}
    here = space.coordinates(cell)
    names = {cell: name_of(analysis, cell)}
    for axis, present in here.items():
        values = space.values_in(axis, space.selected)
        position = values.index(present)
        others = {name: own for name, own in here.items() if name != axis}
        for value in values[max(position - _REACH, 0) : position + _REACH + 1]:
            names.setdefault(space.nearest({axis: value, **others}), printable(f"{axis}={value}"))
    return names
