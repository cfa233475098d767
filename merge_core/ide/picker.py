"""Choosing a cell one axis at a time, so that no list is longer than an axis."""

from collections.abc import Mapping
from typing import NamedTuple

from merge_core.model.analysis import Analysis


class Question(NamedTuple):
    axis: str
    values: dict[str, int]  # each with the number of cells that it leaves


def next_question(analysis: Analysis, answers: Mapping[str, str]) -> Question | None:
    """None once the answers leave one cell. Values that the selectors rule out are not offered."""
    space = analysis.space
    cells = space.selected
    for axis, value in answers.items():
        cells = cells & space.where(axis, value) or cells
    for axis in (axis.name for axis in space.axes if axis.name not in answers):
        values = space.values_in(axis, cells)
        if len(values) > 1:
            return Question(axis, {value: (cells & space.where(axis, value)).bit_count() for value in values})
    return None
