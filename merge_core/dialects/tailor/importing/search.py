"""Finds the operations that give each file its value at one key, and the layers that are worth their cost.

This is a beam search over the layers in merge order. A partial plan is scored by completing it greedily for each file,
so every plan that is considered is correct.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.dialects.tailor.importing.includes import include_saving
from merge_core.dialects.tailor.importing.layers import CandidateLayer, CandidateLayers
from merge_core.dialects.tailor.importing.operations import Operation, OperationModel, State, Transition

_BEAM_WIDTH = 4
# Until it is known which layers there will be, each use of one bears this share of its cost.
_LAYER_COST_SHARE = 0.1

Plan = tuple[tuple[CandidateLayer, Operation], ...]
FileGroups = dict[Transition, int]  # the files that still need each transition


@dataclass(eq=False)
class Subproblem:
    model: OperationModel
    targets: Mapping[State, int]  # each with its files; only layers within these files may be used
    sizes: Sequence[int]  # indexed by value ID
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
        counts = (
            (self.files_by_value[value_id] & layer.files).bit_count() for value_id in operation.prepend + operation.add
        )
        return all(2 * count > layer.files.bit_count() for count in counts)

    def cost(self, plan: Plan) -> float:
        return sum(
            self._cost_of(operation, count) for operation, count in Counter(operation for _, operation in plan).items()
        )

    def _cost_of(self, operation: Operation, count: int) -> float:
        if (operation, count) not in self._costs:
            size = sum(self.sizes[value_id] for value_id in operation.prepend + operation.add)
            self._costs[operation, count] = count * (self.model.overhead(operation) + size) - include_saving(
                size, count
            )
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
