"""What one layer can do to one key, and what that costs a reader, counted in values.

Values are numbered: equal contents have one number. A key's state in a file is a tuple of them: the items of a list,
the one value of any other key, or nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, reduce
from typing import NamedTuple, Protocol

State = tuple[int, ...]

_WRITE = 0.5  # the keys that lead to the value
_OVERRIDE = 2.0
_EACH_OVERRIDDEN_VALUE = 0.25
_EACH_REMOVAL = 2.0


class Step(NamedTuple):
    add: State = ()
    prepend: State = ()
    remove: State = ()
    overrides: bool = False  # `$set` or `$replace`; with nothing to add, `$unset`

    def after(self, state: State) -> State:
        if self.overrides:
            return self.add
        if self.remove:
            state = tuple(number for number in state if number not in self.remove)
        return self.prepend + state + self.add


class Progress(NamedTuple):
    """Of some files."""

    state: State
    goal: State


class Rules(Protocol):
    def finishing(self, progress: Progress) -> Step:
        """The step that leads straight to the goal."""

    def choices(self, progress: Sequence[Progress]) -> Iterator[Step]:
        """The steps worth trying in a layer whose files have come so far."""

    def effort(self, step: Step) -> float:
        """What the step costs beside the values that it adds."""


def _effort(step: Step, sizes: Sequence[int]) -> float:
    effort = _WRITE + sum(sizes[number] + _EACH_REMOVAL for number in step.remove)
    if step.overrides:
        effort += _OVERRIDE + _EACH_OVERRIDDEN_VALUE * sum(sizes[number] for number in step.add)
    return effort


@dataclass
class WholeValue:
    sizes: Sequence[int]
    may_override: bool = True

    def finishing(self, progress: Progress) -> Step:
        return Step(progress.goal, overrides=bool(progress.state))

    def choices(self, progress: Sequence[Progress]) -> Iterator[Step]:
        overrides = any(one.state for one in progress)
        goals = dict.fromkeys(one.goal for one in progress if one.goal != one.state)
        if self.may_override or (not overrides and len(progress) == 1):
            yield from (Step(goal, overrides=overrides) for goal in goals)

    def effort(self, step: Step) -> float:
        return _effort(step, self.sizes)


@dataclass
class ListItems:
    sizes: Sequence[int]
    prepending: float  # what a `$prepend` costs
    splitting: float  # what it costs to write only a part of a file's list
    wholes: frozenset[State]
    may_replace: bool = True

    def finishing(self, progress: Progress) -> Step:
        anew = Step(progress.goal, overrides=True)
        if not self.may_replace:
            anew = Step(progress.goal, remove=tuple(dict.fromkeys(progress.state)))
        edit = _edit(progress)
        return anew if edit is None else min(edit, anew, key=self._cost)

    def choices(self, progress: Sequence[Progress]) -> Iterator[Step]:
        yield from (self.finishing(one) for one in progress if one.state != one.goal)
        if len(progress) < 2:
            return
        if not any(one.state for one in progress):
            yield Step(_shared_start([one.goal for one in progress]))
            yield Step(_shared_end([one.goal for one in progress]))
            yield Step(reduce(_longest_run, (one.goal for one in progress)))
            return
        edits = [edit for one in progress if (edit := _edit(one))]
        if len(edits) == len(progress):
            remove = tuple(number for number in edits[0].remove if all(number in edit.remove for edit in edits))
            add = _shared_start([edit.add for edit in edits])
            yield Step(add, remove=remove)
            yield Step(add, _shared_end([edit.prepend for edit in edits]), remove)

    def effort(self, step: Step) -> float:
        effort = _effort(step, self.sizes)
        if step.prepend:
            effort += self.prepending
        if step.prepend or step.remove or step.add not in self.wholes:
            effort += self.splitting
        return effort

    def _cost(self, step: Step) -> float:
        return self.effort(step) + sum(self.sizes[number] for number in step.prepend + step.add)


@lru_cache(maxsize=4096)
def _edit(progress: Progress) -> Step | None:
    """The way to the goal that keeps all inherited items that the goal has, if they stand together there."""
    state, goal = progress
    wanted = set(goal)
    kept = tuple(number for number in state if number in wanted)
    remove = tuple(dict.fromkeys(number for number in state if number not in wanted))
    for start in range(len(goal) - len(kept) + 1):
        if goal[start : start + len(kept)] == kept:
            return Step(goal[start + len(kept) :], goal[:start], remove)
    return None


def _shared_start(lists: Sequence[State]) -> State:
    shared = []
    for column in zip(*lists, strict=False):
        if len(set(column)) > 1:
            break
        shared.append(column[0])
    return tuple(shared)


def _shared_end(lists: Sequence[State]) -> State:
    return _shared_start([one[::-1] for one in lists])[::-1]


def _longest_run(first: State, second: State) -> State:
    match = SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    return first[match.a : match.a + match.size]
