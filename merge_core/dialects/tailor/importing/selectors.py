"""The shortest selectors that leave just some cells of a matrix."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from merge_core.dialects.tailor.importing.axes import Cell, matrix_of

Selector = dict[str, list[str]]
Row = tuple[str, ...]

_MOST_CELLS_TO_EXCLUDE = 5000


def selectors_for(cells: Sequence[Cell]) -> dict[str, list[Selector]]:
    matrix = matrix_of(cells)
    wanted = [tuple(cell.values()) for cell in cells]
    surplus = math.prod(map(len, matrix.values())) - len(wanted)
    if not surplus:
        return {}
    ways = {"include": _covering(matrix, wanted)}
    if surplus <= _MOST_CELLS_TO_EXCLUDE:
        ways["exclude"] = _covering(matrix, [row for row in product(*matrix.values()) if row not in wanted])
    side = min(ways, key=lambda side: _length(ways[side]))
    return {side: ways[side]}


def _length(selectors: Sequence[Selector]) -> int:
    """One more selector is harder to follow than one more value."""
    return sum(2 + sum(map(len, selector.values())) for selector in selectors)


def _covering(matrix: Mapping[str, list[str]], rows: list[Row]) -> list[Selector]:
    allowed = set(rows)
    covered: set[Row] = set()
    selectors = []
    for row in rows:
        if row not in covered:
            box = _widened(matrix, row, allowed)
            covered.update(product(*box.values()))
            selectors.append({axis: values for axis, values in box.items() if values != matrix[axis]})
    return selectors


def _widened(matrix: Mapping[str, list[str]], row: Row, allowed: set[Row]) -> Selector:
    """A large set of values for each axis that holds the row, and only allowed rows. Whole axes are tried first."""
    box = {axis: [value] for axis, value in zip(matrix, row, strict=True)}

    def fits(axis: str, values: list[str]) -> bool:
        return all(other in allowed for other in product(*(box | {axis: values}).values()))

    for axis, values in matrix.items():
        if fits(axis, values):
            box[axis] = values
    for axis, values in matrix.items():
        box[axis] = [value for value in values if fits(axis, [value])]
    return box
