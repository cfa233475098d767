"""Enumerates the layers that the image could have, each with the source files that it would apply to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK, fragment_label, fragment_rank
from merge_core.model.tree import Condition, Rank

_MAX_AXES = 3  # in a fragment that applies to several cells
_MAX_LABEL_LENGTH = 100

# These are the costs to a reader of one more file, in values. Readers look in `by-<axis>/<value>.yaml` first.
_SIMPLE_FRAGMENT_COST = 0.4
_COMPOUND_FRAGMENT_COST = 2.0
_COST_PER_AXIS = 0.3
_COST_PER_EXTRA_VALUE = 1.2


@dataclass(frozen=True, eq=False)
class CandidateLayer:
    label: str
    files: int
    rank: Rank
    cost: float


class CandidateLayers:
    def __init__(self, cells: Sequence[Coordinates]) -> None:
        self.matrix = matrix_of(cells)
        self.definition = CandidateLayer(IMAGE_FILE, (1 << len(cells)) - 1, DEFINITION_RANK, 0)
        self._cells = cells
        self._known: dict[str, CandidateLayer] = {}
        axes = [axis for axis, values in self.matrix.items() if len(values) > 1]
        groups = [group for count in range(1, _MAX_AXES + 1) for group in combinations(axes, count)]
        # Each file has a layer that names all axes. It comes last, so a correct plan always exists.
        if len(axes) > _MAX_AXES:
            groups.append(tuple(axes))
        fragments = {self._layer({axis: (cell[axis],) for axis in group}) for group in groups for cell in cells}
        self.single_valued = {self.definition, *fragments}

    def multi_valued(self, file_sets: Iterable[int]) -> set[CandidateLayer]:
        """Return the widest layers like `by-a/x+y.yaml` that fit within each of the sets of files."""
        found = set()
        for files in set(file_sets):
            for axis, values in self.matrix.items():
                inside = [value for value in values if not without(self._files({axis: (value,)}), files)]
                if 1 < len(inside) < len(values):
                    found.add(self._layer({axis: tuple(inside)}))
        return {layer for layer in found if len(layer.label) <= _MAX_LABEL_LENGTH}

    def _layer(self, condition: Condition) -> CandidateLayer:
        label = fragment_label(condition)
        if label not in self._known:
            rank = fragment_rank(condition, list(self.matrix))
            self._known[label] = CandidateLayer(label, self._files(condition), rank, _cost(condition))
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
        return _SIMPLE_FRAGMENT_COST
    if len(condition) > 1:
        return _COMPOUND_FRAGMENT_COST + _COST_PER_AXIS * count
    return _COMPOUND_FRAGMENT_COST + _COST_PER_EXTRA_VALUE * (count - 2)
