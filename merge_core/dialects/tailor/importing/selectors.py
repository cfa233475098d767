"""Finds short selectors that reduce a matrix to exactly the given cells."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of

Selector = dict[str, list[str]]
Row = tuple[str, ...]

_MAX_EXCLUDED_CELLS = 5000


def selectors_for(cells: Sequence[Coordinates]) -> dict[str, list[Selector]]:
    matrix = matrix_of(cells)
    wanted = [tuple(cell.values()) for cell in cells]
    surplus = math.prod(map(len, matrix.values())) - len(wanted)
    if not surplus:
        return {}
    alternatives = {"include": _cover(matrix, wanted)}
    if surplus <= _MAX_EXCLUDED_CELLS:
        alternatives["exclude"] = _cover(matrix, [row for row in product(*matrix.values()) if row not in wanted])
    side = min(alternatives, key=lambda side: _length(alternatives[side]))
    return {side: alternatives[side]}


def _length(selectors: Sequence[Selector]) -> int:
    """Return the cost of selectors to a reader, for whom one more selector is harder than one more value."""
    return sum(2 + sum(map(len, selector.values())) for selector in selectors)


def _cover(matrix: Mapping[str, list[str]], rows: list[Row]) -> list[Selector]:
    allowed = set(rows)
    covered: set[Row] = set()
    selectors = []
    for row in rows:
        if row not in covered:
            selector = _widest_selector(matrix, row, allowed)
            covered.update(product(*selector.values()))
            selectors.append({axis: values for axis, values in selector.items() if values != matrix[axis]})
    return selectors


def _widest_selector(matrix: Mapping[str, list[str]], row: Row, allowed: set[Row]) -> Selector:
    """Grow a selector around a row for as long as it matches only allowed rows. Whole axes are tried first."""
    selector = {axis: [value] for axis, value in zip(matrix, row, strict=True)}

    def fits(axis: str, values: list[str]) -> bool:
        return all(other in allowed for other in product(*(selector | {axis: values}).values()))

    for axis, values in matrix.items():
        if fits(axis, values):
            selector[axis] = values
    for axis, values in matrix.items():
        selector[axis] = [value for value in values if fits(axis, [value])]
    return selector
