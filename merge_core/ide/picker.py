"""Choosing a cell one axis at a time, so that no list is longer than an axis."""

from collections.abc import Mapping
from typing import NamedTuple

from merge_core.model.analysis import Analysis


class AxisChoice(NamedTuple):
    axis: str
    values: dict[str, int]  # each with the number of cells that it leaves


def next_question(analysis: Analysis, answers: Mapping[str, str]) -> AxisChoice | None:
    """None once the answers leave one cell. Values that the selectors rule out are not offered."""
    space = analysis.space
    cells = space.selected
    for name, value in answers.items():
        left = cells & space.where(name, value)
        if left:  # an answer that fits no cell is passed over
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
    """A cell's values, without the axes on which all cells agree."""
    space = analysis.space
    return {
        axis: value
        for axis, value in space.coordinates(cell).items()
        if space.where(axis, value) & space.selected != space.selected
    }
