"""In which cells two templates give different text, found without expanding either for each cell.

What both have at their start or end is taken away, and only the variable that then comes first is replaced by its
values. Cells that are left with the same question are asked together.
"""

from __future__ import annotations

from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.words import shared_start
from merge_core.model.template_syntax import Pieces
from merge_core.model.variables import Variables

# The budget: so many replacements of a variable by a value for one pair of texts, and for all pairs together.
STEPS_FOR_A_TEXT = 20_000
STEPS_IN_ALL = 200_000
_MAX_PIECES = 2_000

Question = tuple[Pieces, Pieces]


class TextComparison:
    """The cells of both sides must be numbered alike. The names of their axes and values may differ."""

    def __init__(self, old: Variables, new: Variables, budget: int = STEPS_IN_ALL) -> None:
        self.old = old
        self.new = new
        self.steps_left = budget
        self._equal_axes: dict[tuple[str, str], int] = {}
        self._unsettled: dict[str, int] | None = None

    def compare(self, old: Pieces, new: Pieces, cells: int) -> tuple[int, int]:
        """The cells in which the texts differ, and those for which the budget ran out."""
        different = unknown = 0
        floor = max(0, self.steps_left - STEPS_FOR_A_TEXT)
        pending = {(old, new): cells}
        while pending:
            question = next(iter(pending))
            cells = pending.pop(question)
            left = _without_shared_text(*question)
            if left is None:
                different |= cells
                continue
            if left == (("",), ("",)):
                continue
            simpler, cells = self._without_equal_variables(*left, cells)
            if cells and (self.steps_left <= floor or len(left[0]) + len(left[1]) > _MAX_PIECES):
                unknown |= cells
            elif cells:
                replaced = list(self._replace_first_variable(*left, cells))
                self.steps_left -= len(replaced)
                simpler += replaced
            for question, part in simpler:
                pending[question] = pending.get(question, 0) | part
        return different, unknown

    def _without_equal_variables(self, old: Pieces, new: Pieces, cells: int) -> tuple[list[tuple[Question, int]], int]:
        """Shorter questions for the cells where both start or end with one value, and the cells that are left."""
        shorter: list[tuple[Question, int]] = []
        if len(old) == 1 or len(new) == 1:
            return shorter, cells
        if not old[0] and not new[0] and (equal := self._equal(old[1], new[1], cells)):
            shorter.append(((old[2:], new[2:]), equal))
            cells = without(cells, equal)
        if cells and not old[-1] and not new[-1] and (equal := self._equal(old[-2], new[-2], cells)):
            shorter.append(((old[:-2], new[:-2]), equal))
            cells = without(cells, equal)
        return shorter, cells

    def _replace_first_variable(self, old: Pieces, new: Pieces, cells: int) -> Iterator[tuple[Question, int]]:
        old_leads, new_leads = len(old) > 1 and not old[0], len(new) > 1 and not new[0]
        # Params go first, since the axis that one turns out to hold may cancel out.
        if old_leads and new_leads and old[1] in self.old.axes and new[1] not in self.new.axes:
            old_leads = False
        if old_leads:
            for replaced, part in _replacements(self.old, old, cells):
                yield (replaced, new), part
        else:
            for replaced, part in _replacements(self.new, new, cells):
                yield (old, replaced), part

    def _equal(self, old_name: str, new_name: str, cells: int) -> int:
        """Those of the cells in which two variables are known to have one value."""
        if old_name in self.old.axes and new_name in self.new.axes:
            return cells & self._same_value(old_name, new_name)
        if old_name != new_name:
            return 0
        if self._unsettled is None:
            self._unsettled = self._unsettled_names()
        return without(cells, self._unsettled.get(old_name, 0))

    def _same_value(self, old_axis: str, new_axis: str) -> int:
        if (old_axis, new_axis) not in self._equal_axes:
            old, new = self.old.space, self.new.space
            cells = 0
            for value in dict(old.axes).get(old_axis, ()):
                cells |= old.where(old_axis, value) & new.where(new_axis, value)
            self._equal_axes[old_axis, new_axis] = cells
        return self._equal_axes[old_axis, new_axis]

    def _unsettled_names(self) -> dict[str, int]:
        """For each name, the cells where it may stand for something else on the two sides."""
        old, new = self.old, self.new
        unsettled = {name: without(old.space.every, self._same_value(name, name)) for name in {*old.axes, *new.axes}}
        for name in set(old.axes) ^ set(new.axes):
            unsettled[name] = old.space.every
        users: dict[str, list[tuple[str, int]]] = {}
        for name in old.params.keys() | new.params.keys():
            before, after = _cells_by_text(old, name), _cells_by_text(new, name)
            cells = unsettled.get(name, 0)
            for text in before.keys() | after.keys():
                cells |= before.get(text, 0) ^ after.get(text, 0)
            unsettled[name] = cells
            for text, bound in after.items():
                for used in new.syntax.names_in(text):
                    users.setdefault(used, []).append((name, bound))
        pending = [name for name, cells in unsettled.items() if cells]
        while pending:
            used = pending.pop()
            for name, bound in users.get(used, ()):
                if spread := without(unsettled[used] & bound, unsettled[name]):
                    unsettled[name] |= spread
                    pending.append(name)
        return unsettled


def _cells_by_text(variables: Variables, name: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for binding in variables.params.get(name, ()):
        found[binding.text] = found.get(binding.text, 0) | binding.cells
    return found


def _without_shared_text(old: Pieces, new: Pieces) -> Question | None:
    """What is left once the literal text that both start and end with is gone. None if they can't be equal."""
    start = shared_start(old[0], new[0])
    old, new = (old[0][start:], *old[1:]), (new[0][start:], *new[1:])
    end = shared_start(old[-1][::-1], new[-1][::-1])
    if end:
        old, new = (*old[:-1], old[-1][:-end]), (*new[:-1], new[-1][:-end])
    if (old[0] and new[0]) or (old[-1] and new[-1]):
        return None
    if (old == ("",) and any(new[::2])) or (new == ("",) and any(old[::2])):
        return None
    return old, new


def _replacements(variables: Variables, pieces: Pieces, cells: int) -> Iterator[tuple[Pieces, int]]:
    """Yield the pieces with each value in place of the variable that they start with."""
    for value, own in variables.values_of(pieces[1], cells):
        yield (*value[:-1], value[-1] + pieces[2], *pieces[3:]), own
