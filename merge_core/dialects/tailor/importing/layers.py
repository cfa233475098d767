"""The layers that an image could have, each with the files that it would apply to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing.axes import Cell, matrix_of
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK, fragment_label, fragment_rank
from merge_core.model.tree import Condition, Rank

_MOST_AXES = 3  # of a fragment that is not for one cell
_LONGEST_LABEL = 100

# What it costs a reader to have one more file, counted in values. `by-<axis>/<value>.yaml` is where people look.
_PLAIN_FRAGMENT = 0.4
_JOINED_FRAGMENT = 2.0
_EACH_JOINED_AXIS = 0.3
_EACH_JOINED_VALUE = 1.2


@dataclass(frozen=True, eq=False)
class Layer:
    label: str
    files: int
    rank: Rank
    cost: float


class Layers:
    def __init__(self, cells: Sequence[Cell]) -> None:
        self.matrix = matrix_of(cells)
        self.definition = Layer(IMAGE_FILE, (1 << len(cells)) - 1, DEFINITION_RANK, 0)
        self._cells = cells
        self._known: dict[str, Layer] = {}
        axes = [axis for axis, values in self.matrix.items() if len(values) > 1]
        groups = [group for count in range(1, _MOST_AXES + 1) for group in combinations(axes, count)]
        # Each file has a layer that names all axes. It comes last, so there is always a way to the right result.
        if len(axes) > _MOST_AXES:
            groups.append(tuple(axes))
        fragments = {self._layer({axis: (cell[axis],) for axis in group}) for group in groups for cell in cells}
        self.with_single_values = {self.definition, *fragments}

    def joining_values(self, shares: Iterable[int]) -> set[Layer]:
        """The layers like `by-a/x+y.yaml` that are as wide as they can be within one of the sets of files."""
        found = set()
        for files in set(shares):
            for axis, values in self.matrix.items():
                inside = [value for value in values if not without(self._files({axis: (value,)}), files)]
                if 1 < len(inside) < len(values):
                    found.add(self._layer({axis: tuple(inside)}))
        return {layer for layer in found if len(layer.label) <= _LONGEST_LABEL}

    def _layer(self, condition: Condition) -> Layer:
        label = fragment_label(condition)
        if label not in self._known:
            rank = fragment_rank(condition, list(self.matrix))
            self._known[label] = Layer(label, self._files(condition), rank, _cost(condition))
        return self._known[label]

    def _files(self, condition: Condition) -> int:
        return union(
            1 << file
            for file, cell in enumerate(self._cells)
            if all(cell[axis] in values for axis, values in condition.items())
        )


def _cost(condition: Condition) -> float:
    count = sum(map(len, condition.values()))
    if count == 1:
        return _PLAIN_FRAGMENT
    if len(condition) > 1:
        return _JOINED_FRAGMENT + _EACH_JOINED_AXIS * count
    return _JOINED_FRAGMENT + _EACH_JOINED_VALUE * (count - 2)
