"""Finds the operations that give each file its value at one key, and the layers that are worth their cost.

This is a beam search over the layers in merge order. A partial plan is scored by completing it greedily for each file,
so every plan that is considered is correct.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, starmap
from typing import NamedTuple

from merge_core.base import progress
from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of
from merge_core.dialects.tailor.importing.includes import include_saving
from merge_core.dialects.tailor.importing.operations import Operation, OperationModel, State, Transition, ValueId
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
# A subproblem that has taken this many steps keeps its layers. Steps, unlike time, give one result on every machine.
_MAX_STEPS = 200_000


@dataclass(frozen=True, eq=False)
class CandidateLayer:
    """A layer that the image could have, with the source files that it would apply to."""

    label: str
    files: int
    rank: Rank
    cost: float


class CandidateLayers:
    """Enumerates the layers that are worth considering for a matrix."""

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


class Subproblem:
    """One key, or one group of a list's items, whose operations can be chosen apart from all others."""

    def __init__(self, model: OperationModel, targets: Mapping[State, int]) -> None:
        self.model = model
        self.targets = targets  # Each has its files. Only layers within these files may be used.
        self.files = sum(targets.values())
        self.steps = 0  # How much work the searches have spent on it.
        self.direct_operation = cache(model.direct_operation)
        self.cost_of = cache(self._cost_of)
        self.operations_for = cache(self._operations_for)

    @cached_property
    def files_by_value(self) -> dict[ValueId, int]:
        """The files whose target contains each value."""
        files_by_value: dict[ValueId, int] = {}
        for target, files in self.targets.items():
            for value_id in target:
                files_by_value[value_id] = files_by_value.get(value_id, 0) | files
        return files_by_value

    def file_sets(self) -> list[int]:
        """Return the sets of files that have a value or their whole target in common."""
        return [self.files, *self.targets.values(), *self.files_by_value.values()]

    def _operations_for(self, files: int, transitions: tuple[Transition, ...]) -> list[Operation]:
        """Return the operations worth trying in a layer. Most of its files must keep each value that one adds."""
        majority = files.bit_count() // 2 + 1
        return [
            operation
            for operation in dict.fromkeys(self.model.candidates(transitions))
            if operation != Operation()
            and all((self.files_by_value[value_id] & files).bit_count() >= majority for value_id in operation.added)
        ]

    def cost(self, plan: Plan) -> float:
        return sum(starmap(self.cost_of, Counter(operation for _, operation in plan).items()))

    def _cost_of(self, operation: Operation, count: int) -> float:
        return count * self.model.cost(operation) - include_saving(self.model.size(operation.added), count)


def solve(subproblems: Sequence[Subproblem], layers: CandidateLayers) -> dict[Subproblem, Plan]:
    """Solve each subproblem alone, and then drop each layer that holds too little to be worth a file."""
    usable = {
        subproblem: layers.single_valued | layers.multi_valued(subproblem.file_sets()) for subproblem in subproblems
    }
    plans = {}
    for subproblem in progress.counting(subproblems, "Placing value"):
        plan = _BeamSearch(subproblem, {layer: layer.cost * _LAYER_COST_SHARE for layer in usable[subproblem]}).best()
        assert plan is not None
        plans[subproblem] = plan

    dropped: set[CandidateLayer] = set()
    uses = Counter(layer for plan in plans.values() for layer, _ in plan)
    least_used_first = sorted(uses, key=lambda layer: (uses[layer], -layer.cost, layer.label))
    for layer in progress.counting(least_used_first, "Weighing fragment"):
        users = [subproblem for subproblem, plan in plans.items() if any(own is layer for own, _ in plan)]
        if layer is layers.definition or any(subproblem.steps > _MAX_STEPS for subproblem in users):
            continue
        replanned = _replan_without(plans, usable, dropped | {layer}) if users else plans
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
    """Searches the plans for one subproblem, given what each layer costs."""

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
        self.cover = cache(self._cover)

    def best(self) -> Plan | None:
        start = _PartialPlan((), {Transition("", target): files for target, files in self.subproblem.targets.items()})
        best_cost, best = self._complete(start, 0)
        if len(start.groups) == 1 and best is not None and len(best) == 1:
            return best
        beam = [start]
        # In the single-file layers at the end, completing a plan already does all that can be done.
        last_shared = max((index for index, layer in enumerate(self.layers) if layer.files.bit_count() > 1), default=-1)
        for index, layer in enumerate(self.layers[: last_shared + 1]):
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
        inside = tuple(transition for transition, files in partial.groups.items() if files & layer.files)
        successors = []
        for operation in self.subproblem.operations_for(layer.files, inside):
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
        self.subproblem.steps += len(partial.groups)
        for transition, files in partial.groups.items():
            if transition.state == transition.target:
                continue
            layers = self.cover(files, first_layer)
            if layers is None:
                return math.inf, None
            operation = self.subproblem.direct_operation(transition)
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
