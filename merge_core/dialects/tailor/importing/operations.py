"""The operations that one layer can apply to one key, and their cost to a reader, which is measured in values.

Equal values have the same ID. The state of a key in a file is a tuple of IDs: the items of a list, the one value of any
other key, or nothing if the key is absent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, reduce
from typing import NamedTuple, Protocol

State = tuple[int, ...]

_WRITE_COST = 0.5  # the keys that lead to the value
_OVERRIDE_COST = 2.0
_COST_PER_OVERRIDDEN_VALUE = 0.25
_COST_PER_REMOVAL = 2.0


class Operation(NamedTuple):
    add: State = ()
    prepend: State = ()
    remove: State = ()
    overrides: bool = False  # `$set` or `$replace`; with nothing to add, `$unset`

    def apply(self, state: State) -> State:
        if self.overrides:
            return self.add
        if self.remove:
            state = tuple(value_id for value_id in state if value_id not in self.remove)
        return self.prepend + state + self.add


class Transition(NamedTuple):
    """The state that a key has reached in some files, and the state that it must end in."""

    state: State
    target: State


class OperationModel(Protocol):
    def direct_operation(self, transition: Transition) -> Operation:
        """Return the operation that reaches the target in one step."""

    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        """Yield the operations worth trying in a layer whose files need these transitions."""

    def overhead(self, operation: Operation) -> float:
        """Return the cost of an operation, not counting the values that it adds."""


def _overhead(operation: Operation, sizes: Sequence[int]) -> float:
    overhead = _WRITE_COST + sum(sizes[value_id] + _COST_PER_REMOVAL for value_id in operation.remove)
    if operation.overrides:
        overhead += _OVERRIDE_COST + _COST_PER_OVERRIDDEN_VALUE * sum(sizes[value_id] for value_id in operation.add)
    return overhead


@dataclass
class WholeValueModel:
    sizes: Sequence[int]
    may_override: bool = True

    def direct_operation(self, transition: Transition) -> Operation:
        return Operation(transition.target, overrides=bool(transition.state))

    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        overrides = any(transition.state for transition in transitions)
        targets = dict.fromkeys(
            transition.target for transition in transitions if transition.target != transition.state
        )
        if self.may_override or (not overrides and len(transitions) == 1):
            yield from (Operation(target, overrides=overrides) for target in targets)

    def overhead(self, operation: Operation) -> float:
        return _overhead(operation, self.sizes)


@dataclass
class ListModel:
    sizes: Sequence[int]
    prepend_cost: float
    split_cost: float  # the cost of writing only a part of a file's list
    complete_lists: frozenset[State]
    may_replace: bool = True

    def direct_operation(self, transition: Transition) -> Operation:
        replacement = Operation(transition.target, overrides=True)
        if not self.may_replace:
            replacement = Operation(transition.target, remove=tuple(dict.fromkeys(transition.state)))
        edit = _list_edit(transition)
        return replacement if edit is None else min(edit, replacement, key=self._cost)

    def candidates(self, transitions: Sequence[Transition]) -> Iterator[Operation]:
        yield from (
            self.direct_operation(transition) for transition in transitions if transition.state != transition.target
        )
        if len(transitions) < 2:
            return
        if not any(transition.state for transition in transitions):
            yield Operation(_common_prefix([transition.target for transition in transitions]))
            yield Operation(_common_suffix([transition.target for transition in transitions]))
            yield Operation(reduce(_longest_common_run, (transition.target for transition in transitions)))
            return
        edits = [edit for transition in transitions if (edit := _list_edit(transition))]
        if len(edits) == len(transitions):
            remove = tuple(value_id for value_id in edits[0].remove if all(value_id in edit.remove for edit in edits))
            add = _common_prefix([edit.add for edit in edits])
            yield Operation(add, remove=remove)
            yield Operation(add, _common_suffix([edit.prepend for edit in edits]), remove)

    def overhead(self, operation: Operation) -> float:
        overhead = _overhead(operation, self.sizes)
        if operation.prepend:
            overhead += self.prepend_cost
        if operation.prepend or operation.remove or operation.add not in self.complete_lists:
            overhead += self.split_cost
        return overhead

    def _cost(self, operation: Operation) -> float:
        return self.overhead(operation) + sum(self.sizes[value_id] for value_id in operation.prepend + operation.add)


@lru_cache(maxsize=4096)
def _list_edit(transition: Transition) -> Operation | None:
    """Return the operation that keeps every inherited item of the target, if those are contiguous in it."""
    state, target = transition
    wanted = set(target)
    kept = tuple(value_id for value_id in state if value_id in wanted)
    remove = tuple(dict.fromkeys(value_id for value_id in state if value_id not in wanted))
    for start in range(len(target) - len(kept) + 1):
        if target[start : start + len(kept)] == kept:
            return Operation(target[start + len(kept) :], target[:start], remove)
    return None


def _common_prefix(lists: Sequence[State]) -> State:
    prefix = []
    for column in zip(*lists, strict=False):
        if len(set(column)) > 1:
            break
        prefix.append(column[0])
    return tuple(prefix)


def _common_suffix(lists: Sequence[State]) -> State:
    return _common_prefix([items[::-1] for items in lists])[::-1]


def _longest_common_run(first: State, second: State) -> State:
    match = SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    return first[match.a : match.a + match.size]
