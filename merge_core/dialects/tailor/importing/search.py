"""Finds the steps that give each file its value at one key, and the layers that are worth having.

The search goes through the layers in merge order and keeps the few best beginnings. It judges a beginning by the whole
plan that comes of finishing each file in the plainest way, so every plan that it looks at is a right one.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.dialects.tailor.importing.includes import saving
from merge_core.dialects.tailor.importing.layers import Layer, Layers
from merge_core.dialects.tailor.importing.steps import Progress, Rules, State, Step

_BEGINNINGS = 4
# Until it is known which layers there will be, each use of one bears this share of its cost.
_SHARE_OF_LAYER = 0.1

Writes = tuple[tuple[Layer, Step], ...]
Groups = dict[Progress, int]  # the files that have come equally far


@dataclass(eq=False)
class Question:
    rules: Rules
    goals: Mapping[State, int]  # with the files that have each; no layer that has another file may take a step
    sizes: Sequence[int]  # of each value
    _costs: dict[tuple[Step, int], float] = field(default_factory=dict)

    @property
    def files(self) -> int:
        return sum(self.goals.values())

    @cached_property
    def having(self) -> dict[int, int]:
        """The files that have each value."""
        having: dict[int, int] = {}
        for goal, files in self.goals.items():
            for number in goal:
                having[number] = having.get(number, 0) | files
        return having

    def shares(self) -> list[int]:
        """The sets of files that have something in common."""
        return [self.files, *self.goals.values(), *self.having.values()]

    def suits(self, layer: Layer, step: Step) -> bool:
        """A layer says only what is true of most of its files, or a reader would be misled."""
        counts = ((self.having[number] & layer.files).bit_count() for number in step.prepend + step.add)
        return all(2 * count > layer.files.bit_count() for count in counts)

    def cost(self, writes: Writes) -> float:
        return sum(self._cost_of(step, count) for step, count in Counter(step for _, step in writes).items())

    def _cost_of(self, step: Step, count: int) -> float:
        if (step, count) not in self._costs:
            size = sum(self.sizes[number] for number in step.prepend + step.add)
            self._costs[step, count] = count * (self.rules.effort(step) + size) - saving(size, count)
        return self._costs[step, count]


def answer_all(questions: Sequence[Question], layers: Layers) -> dict[Question, Writes]:
    """Answers each question alone, and then does without each layer that holds too little to be worth a file."""
    usable = {question: layers.with_single_values | layers.joining_values(question.shares()) for question in questions}
    answers = {}
    for question in questions:
        writes = _Search(question, {layer: layer.cost * _SHARE_OF_LAYER for layer in usable[question]}).best()
        assert writes is not None
        answers[question] = writes

    dropped: set[Layer] = set()
    uses = Counter(layer for writes in answers.values() for layer, _ in writes)
    for layer in sorted(uses, key=lambda layer: (uses[layer], -layer.cost, layer.label)):
        if layer is layers.definition:
            continue
        trial = _without(answers, usable, dropped | {layer}) if layer in _used(answers) else answers
        if trial is not None and _total(trial) <= _total(answers):
            answers = trial
            if layer.files.bit_count() > 1:  # a later trial may need the layer of one file again
                dropped.add(layer)
    return answers


def _used(answers: Mapping[Question, Writes]) -> set[Layer]:
    return {layer for writes in answers.values() for layer, _ in writes}


def _total(answers: Mapping[Question, Writes]) -> float:
    costs = [question.cost(writes) for question, writes in answers.items()]
    return math.fsum([*costs, *(layer.cost for layer in _used(answers))])


def _without(
    answers: Mapping[Question, Writes], usable: Mapping[Question, set[Layer]], banned: Collection[Layer]
) -> dict[Question, Writes] | None:
    changed = dict(answers)
    for question, writes in answers.items():
        if all(layer not in banned for layer, _ in writes):
            continue
        used = _used(changed)
        fees = {layer: 0 if layer in used else layer.cost for layer in usable[question] | used if layer not in banned}
        better = _Search(question, fees).best()
        if better is None:
            return None
        changed[question] = better
    return changed


class _Beginning(NamedTuple):
    writes: Writes
    groups: Groups


class _Search:
    def __init__(self, question: Question, fees: Mapping[Layer, float]) -> None:
        self.question = question
        self.fees = fees
        files = question.files
        self.layers = sorted((layer for layer in fees if not without(layer.files, files)), key=lambda layer: layer.rank)
        self.widest_first = sorted(
            enumerate(self.layers), key=lambda pair: (-pair[1].files.bit_count(), fees[pair[1]], pair[1].cost)
        )
        self.finishing = cache(question.rules.finishing)
        self.cover = cache(self._cover)

    def best(self) -> Writes | None:
        start = _Beginning((), {Progress((), goal): files for goal, files in self.question.goals.items()})
        best_cost, best = self._finished(start, 0)
        if len(start.groups) == 1 and best is not None and len(best) == 1:
            return best
        beginnings = [start]
        for index, layer in enumerate(self.layers):
            followers = [follower for beginning in beginnings for follower in self._followers(beginning, layer)]
            if not followers:
                continue
            by_progress: dict[frozenset[tuple[Progress, int]], tuple[float, _Beginning]] = {}
            for beginning in beginnings + followers:
                cost, writes = self._finished(beginning, index + 1)
                if cost < best_cost:
                    best_cost, best = cost, writes
                key = frozenset(beginning.groups.items())
                if cost < by_progress.get(key, (math.inf,))[0]:
                    by_progress[key] = cost, beginning
            ranked = sorted(by_progress.values(), key=lambda pair: pair[0])
            beginnings = [beginning for _, beginning in ranked[:_BEGINNINGS]]
        return best

    def _followers(self, beginning: _Beginning, layer: Layer) -> list[_Beginning]:
        inside = [progress for progress, files in beginning.groups.items() if files & layer.files]
        followers = []
        for step in dict.fromkeys(self.question.rules.choices(inside)):
            if step == Step() or not self.question.suits(layer, step):
                continue
            groups: Groups = {}
            for progress, files in beginning.groups.items():
                if untouched := without(files, layer.files):
                    groups[progress] = groups.get(progress, 0) | untouched
                if touched := files & layer.files:
                    moved = Progress(step.after(progress.state), progress.goal)
                    groups[moved] = groups.get(moved, 0) | touched
            followers.append(_Beginning((*beginning.writes, (layer, step)), groups))
        return followers

    def _finished(self, beginning: _Beginning, first_layer: int) -> tuple[float, Writes | None]:
        writes = list(beginning.writes)
        for progress, files in beginning.groups.items():
            if progress.state == progress.goal:
                continue
            layers = self.cover(files, first_layer)
            if layers is None:
                return math.inf, None
            step = self.finishing(progress)
            writes += [(layer, step) for layer in layers]
        cost = self.question.cost(tuple(writes)) + sum(self.fees[layer] for layer, _ in writes)
        return round(cost, 6), tuple(writes)

    def _cover(self, files: int, first_layer: int) -> list[Layer] | None:
        """Few layers that have each of the files once, and no other."""
        chosen = []
        for index, layer in self.widest_first:
            if index >= first_layer and layer.files & files == layer.files:
                chosen.append(layer)
                files ^= layer.files
                if not files:
                    return chosen
        return None
