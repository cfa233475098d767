"""The operations that one layer can apply to one key, and their cost to a reader, which is measured in values.

Equal values have the same ID, which is one character. The state of a key in a file is a string of IDs: the items of a
list, the one value of any other key, or nothing if the key is absent. The search compares and hashes states millions of
times, and a string, unlike a tuple, keeps its hash.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, reduce
from itertools import takewhile
from typing import NamedTuple

ValueId = str
State = str

_WRITE_COST = 0.5  # the keys that lead to the value
_OVERRIDE_COST = 2.0
_COST_PER_OVERRIDDEN_VALUE = 0.25
_COST_PER_REMOVAL = 2.0


class Operation(NamedTuple):
    add: State = ""
    prepend: State = ""
    remove: State = ""
    overrides: bool = False  # `$set` or `$replace`; with nothing to add, `$unset`

    @property
    def added(self) -> State:
        return self.prepend + self.add

    def apply(self, state: State) -> State:
        if self.overrides:
            return self.add
        for value_id in self.remove:
            state = state.replace(value_id, "")
        return self.prepend + state + self.add


class Transition(NamedTuple):
    """The state that a key has reached in some files, and the state that it must end in."""

    state: State
    target: State


@dataclass
class OperationModel(ABC):
    """The operations that are possible on one kind of value."""

    sizes: Mapping[ValueId, int]

    @abstractmethod
    def direct_operation(self, transition: Transition) -> Operation:
        """Return the operation that reaches the target in one step."""

    @abstractmethod
    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        """Yield the operations worth trying in a layer whose files need these transitions."""

    def size(self, values: State) -> int:
        return sum(map(self.sizes.__getitem__, values))

    def cost(self, operation: Operation) -> float:
        cost = _WRITE_COST + self.size(operation.added + operation.remove) + _COST_PER_REMOVAL * len(operation.remove)
        if operation.overrides:
            cost += _OVERRIDE_COST + _COST_PER_OVERRIDDEN_VALUE * self.size(operation.add)
        return cost


@dataclass
class WholeValueModel(OperationModel):
    may_override: bool = True

    def direct_operation(self, transition: Transition) -> Operation:
        return Operation(transition.target, overrides=bool(transition.state))

    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        overrides = any(transition.state for transition in transitions)
        targets = dict.fromkeys(target for state, target in transitions if target != state)
        if self.may_override or (not overrides and len(transitions) == 1):
            yield from (Operation(target, overrides=overrides) for target in targets)


@dataclass
class ListModel(OperationModel):
    prepend_cost: float
    split_cost: float  # the cost of writing only a part of a file's list
    complete_lists: frozenset[State]
    may_replace: bool = True

    def direct_operation(self, transition: Transition) -> Operation:
        replacement = Operation(transition.target, overrides=True)
        if not self.may_replace:
            replacement = Operation(transition.target, remove="".join(dict.fromkeys(transition.state)))
        edit = _list_edit(transition)
        return replacement if edit is None else min(edit, replacement, key=self.cost)

    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        yield from (self.direct_operation(one) for one in transitions if one.state != one.target)
        if len(transitions) < 2:
            return
        if not any(transition.state for transition in transitions):
            yield Operation(_common_prefix([transition.target for transition in transitions]))
            yield Operation(_common_suffix([transition.target for transition in transitions]))
            yield Operation(reduce(_longest_common_run, (transition.target for transition in transitions)))
            return
        edits = [edit for transition in transitions if (edit := _list_edit(transition))]
        if len(edits) == len(transitions):
            remove = "".join(value_id for value_id in edits[0].remove if all(value_id in edit.remove for edit in edits))
            add = _common_prefix([edit.add for edit in edits])
            yield Operation(add, remove=remove)
            yield Operation(add, _common_suffix([edit.prepend for edit in edits]), remove)

    def cost(self, operation: Operation) -> float:
        cost = super().cost(operation)
        if operation.prepend:
            cost += self.prepend_cost
        if operation.prepend or operation.remove or operation.add not in self.complete_lists:
            cost += self.split_cost
        return cost


@lru_cache(maxsize=4096)
def _list_edit(transition: Transition) -> Operation | None:
    """Return the operation that keeps every inherited item of the target, if those are contiguous in it."""
    state, target = transition
    remove = "".join(value_id for value_id in dict.fromkeys(state) if value_id not in target)
    kept = Operation(remove=remove).apply(state)
    start = target.find(kept)
    return Operation(target[start + len(kept) :], target[:start], remove) if start >= 0 else None


def _common_prefix(lists: Sequence[State]) -> State:
    return "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False)))


def _common_suffix(lists: Sequence[State]) -> State:
    return _common_prefix([items[::-1] for items in lists])[::-1]


def _longest_common_run(first: State, second: State) -> State:
    match = SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    return first[match.a : match.a + match.size]
