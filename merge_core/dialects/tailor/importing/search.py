"""Finds the operations that give each file its value at one key, and the layers that are worth their cost.

This is a beam search over the layers in merge order. A partial plan is scored by completing it greedily for each file,
so every plan that is considered is correct.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, starmap
from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of
from merge_core.dialects.tailor.importing.includes import include_saving
from merge_core.dialects.tailor.importing.operations import Operation, OperationModel, State, Transition
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK, fragment_label, fragment_rank
from merge_core.model.tree import Condition, Rank

_MAX_AXES = 3  # in a fragment that applies to several cells
_MAX_LABEL_LENGTH = 100

# These are the costs to a reader of one more file, in values. Readers look in `by-<axis>/<value>.yaml` first.
_SIMPLE_FRAGMENT_COST = 0.4
_COMPOUND_FRAGMENT_COST = 2.0
_COST_PER_AXIS = 0.3
_COST_PER_EXTRA_VALUE = 1.2
# Until it is known which layers there will be, each use of one bears this share of its cost.
_LAYER_COST_SHARE = 0.1
_BEAM_WIDTH = 4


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


Plan = tuple[tuple[CandidateLayer, Operation], ...]
FileGroups = dict[Transition, int]  # the files that still need each transition


@dataclass(eq=False)
class Subproblem:
    model: OperationModel
    targets: Mapping[State, int]  # each with its files; only layers within these files may be used
    _costs: dict[tuple[Operation, int], float] = field(default_factory=dict)

    @property
    def files(self) -> int:
        return sum(self.targets.values())

    @cached_property
    def files_by_value(self) -> dict[int, int]:
        """The files whose target contains each value."""
        files_by_value: dict[int, int] = {}
        for target, files in self.targets.items():
            for value_id in target:
                files_by_value[value_id] = files_by_value.get(value_id, 0) | files
        return files_by_value

    def file_sets(self) -> list[int]:
        """Return the sets of files that have a value or their whole target in common."""
        return [self.files, *self.targets.values(), *self.files_by_value.values()]

    def is_representative(self, layer: CandidateLayer, operation: Operation) -> bool:
        """Return whether most of a layer's files keep each value that it adds. Other layers would mislead readers."""
        counts = ((self.files_by_value[value_id] & layer.files).bit_count() for value_id in operation.added)
        return all(2 * count > layer.files.bit_count() for count in counts)

    def cost(self, plan: Plan) -> float:
        return sum(starmap(self._cost_of, Counter(operation for _, operation in plan).items()))

    def _cost_of(self, operation: Operation, count: int) -> float:
        if (operation, count) not in self._costs:
            saving = include_saving(self.model.size(operation.added), count)
            self._costs[operation, count] = count * self.model.cost(operation) - saving
        return self._costs[operation, count]


def solve(subproblems: Sequence[Subproblem], layers: CandidateLayers) -> dict[Subproblem, Plan]:
    """Solve each subproblem alone, and then drop each layer that holds too little to be worth a file."""
    usable = {
        subproblem: layers.single_valued | layers.multi_valued(subproblem.file_sets()) for subproblem in subproblems
    }
    plans = {}
    for subproblem in subproblems:
        plan = _BeamSearch(subproblem, {layer: layer.cost * _LAYER_COST_SHARE for layer in usable[subproblem]}).best()
        assert plan is not None
        plans[subproblem] = plan

    dropped: set[CandidateLayer] = set()
    uses = Counter(layer for plan in plans.values() for layer, _ in plan)
    for layer in sorted(uses, key=lambda layer: (uses[layer], -layer.cost, layer.label)):
        if layer is layers.definition:
            continue
        replanned = _replan_without(plans, usable, dropped | {layer}) if layer in _used_layers(plans) else plans
        if replanned is not None and _total_cost(replanned) <= _total_cost(plans):
            plans = replanned
            if layer.files.bit_count() > 1:  # a later attempt may need a single-file layer again
                dropped.add(layer)
    return plans


def _used_layers(plans: Mapping[Subproblem, Plan]) -> set[CandidateLayer]:
    return {layer for plan in plans.values() for layer, _ in plan}


def _total_cost(plans: Mapping[Subproblem, Plan]) -> float:
    costs = [subproblem.cost(plan) for subproblem, plan in plans.items()]
    return math.fsum([*costs, *(layer.cost for layer in _used_layers(plans))])


def _replan_without(
    plans: Mapping[Subproblem, Plan],
    usable: Mapping[Subproblem, set[CandidateLayer]],
    banned: Collection[CandidateLayer],
) -> dict[Subproblem, Plan] | None:
    changed = dict(plans)
    for subproblem, plan in plans.items():
        if all(layer not in banned for layer, _ in plan):
            continue
        used = _used_layers(changed)
        layer_costs = {
            layer: 0 if layer in used else layer.cost for layer in usable[subproblem] | used if layer not in banned
        }
        better = _BeamSearch(subproblem, layer_costs).best()
        if better is None:
            return None
        changed[subproblem] = better
    return changed


class _PartialPlan(NamedTuple):
    plan: Plan
    groups: FileGroups


class _BeamSearch:
    def __init__(self, subproblem: Subproblem, layer_costs: Mapping[CandidateLayer, float]) -> None:
        self.subproblem = subproblem
        self.layer_costs = layer_costs
        files = subproblem.files
        self.layers = sorted(
            (layer for layer in layer_costs if not without(layer.files, files)), key=lambda layer: layer.rank
        )
        self.widest_first = sorted(
            enumerate(self.layers), key=lambda pair: (-pair[1].files.bit_count(), layer_costs[pair[1]], pair[1].cost)
        )
        self.direct_operation = cache(subproblem.model.direct_operation)
        self.cover = cache(self._cover)

    def best(self) -> Plan | None:
        start = _PartialPlan((), {Transition((), target): files for target, files in self.subproblem.targets.items()})
        best_cost, best = self._complete(start, 0)
        if len(start.groups) == 1 and best is not None and len(best) == 1:
            return best
        beam = [start]
        for index, layer in enumerate(self.layers):
            successors = [successor for partial in beam for successor in self._successors(partial, layer)]
            if not successors:
                continue
            by_state: dict[frozenset[tuple[Transition, int]], tuple[float, _PartialPlan]] = {}
            for partial in beam + successors:
                cost, plan = self._complete(partial, index + 1)
                if cost < best_cost:
                    best_cost, best = cost, plan
                key = frozenset(partial.groups.items())
                if cost < by_state.get(key, (math.inf,))[0]:
                    by_state[key] = cost, partial
            ranked = sorted(by_state.values(), key=lambda pair: pair[0])
            beam = [partial for _, partial in ranked[:_BEAM_WIDTH]]
        return best

    def _successors(self, partial: _PartialPlan, layer: CandidateLayer) -> list[_PartialPlan]:
        inside = [transition for transition, files in partial.groups.items() if files & layer.files]
        successors = []
        for operation in dict.fromkeys(self.subproblem.model.candidates(inside)):
            if operation == Operation() or not self.subproblem.is_representative(layer, operation):
                continue
            groups: FileGroups = {}
            for transition, files in partial.groups.items():
                if untouched := without(files, layer.files):
                    groups[transition] = groups.get(transition, 0) | untouched
                if touched := files & layer.files:
                    moved = Transition(operation.apply(transition.state), transition.target)
                    groups[moved] = groups.get(moved, 0) | touched
            successors.append(_PartialPlan((*partial.plan, (layer, operation)), groups))
        return successors

    def _complete(self, partial: _PartialPlan, first_layer: int) -> tuple[float, Plan | None]:
        plan = list(partial.plan)
        for transition, files in partial.groups.items():
            if transition.state == transition.target:
                continue
            layers = self.cover(files, first_layer)
            if layers is None:
                return math.inf, None
            operation = self.direct_operation(transition)
            plan += [(layer, operation) for layer in layers]
        cost = self.subproblem.cost(tuple(plan)) + sum(self.layer_costs[layer] for layer, _ in plan)
        return round(cost, 6), tuple(plan)

    def _cover(self, files: int, first_layer: int) -> list[CandidateLayer] | None:
        """Greedily choose layers that together apply to each of the files once, and to no other file."""
        chosen = []
        for index, layer in self.widest_first:
            if index >= first_layer and layer.files & files == layer.files:
                chosen.append(layer)
                files ^= layer.files
                if not files:
                    return chosen
        return None
