"""In exactly which cells two merged values differ. The order of keys is no difference; the order of items is."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterator

from merge_core.base.cells import cells_by, split_among, union, without
from merge_core.base.words import shared_start
from merge_core.model.template_syntax import Pieces
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Refused, Scalar

NOWHERE = Slot()  # stands for a key or item that one side does not have
# The budget: so many replacements of a variable by a value for one pair of texts, and for all pairs together.
STEPS_FOR_A_TEXT = 20_000
STEPS_IN_ALL = 200_000
_MAX_PIECES = 2_000

_TextPair = tuple[Pieces, Pieces]


class Equality:
    """Compares the slots of two analyses, whose cells must be numbered alike."""

    def __init__(self, old: Variables, new: Variables, budget: int = STEPS_IN_ALL) -> None:
        self._texts = TextComparison(old, new, budget)
        self._unknown = 0

    def compare(self, old: Slot, new: Slot, cells: int) -> tuple[int, int]:
        """Return the cells in which the values differ, and those for which the budget ran out before that was clear."""
        self._unknown = 0
        different = self._slots(old, new, cells)
        return different, without(self._unknown, different)

    def _slots(self, old: Slot, new: Slot, cells: int) -> int:
        # Of the cells, those where one side has no value, or a value of another kind.
        different = old.cells ^ new.cells
        if old.maps or new.maps or old.lists or new.lists:
            different |= (old.maps ^ new.maps) | (old.lists ^ new.lists)
        different &= cells
        both = without(cells, different) & old.cells
        if maps := both & old.maps:
            before, after = old.children or {}, new.children or {}
            for key in before.keys() | after.keys():
                different |= self._slots(before.get(key, NOWHERE), after.get(key, NOWHERE), maps)
        if lists := both & old.lists:
            different |= self._lists(old.items or [], new.items or [], lists)
        if scalars := without(both, maps | lists):
            different |= self._scalars(old, new, scalars)
        return different

    def _lists(self, old: list[Slot], new: list[Slot], cells: int) -> int:
        """Walk down both lists. Cells part ways where only one side has an item, and meet again further down."""
        different = 0
        waiting = {(0, 0): cells}  # the cells, by the next slot that they look at on each side
        queue = [(0, 0)]
        while queue:
            index, other = position = heapq.heappop(queue)
            cells = waiting.pop(position)
            if index == len(old) or other == len(new):
                for left_over in old[index:] + new[other:]:
                    different |= left_over.cells & cells
                continue
            in_old, in_new = cells & old[index].cells, cells & new[other].cells
            unequal = 0
            if both := in_old & in_new:
                unequal = self._slots(old[index], new[other], both)
                different |= unequal
            steps = {
                (index + 1, other + 1): without(cells, (in_old ^ in_new) | unequal),
                (index, other + 1): in_old ^ both,
                (index + 1, other): in_new ^ both,
            }
            for step, moving in steps.items():
                if moving and step in waiting:
                    waiting[step] |= moving
                elif moving:
                    waiting[step] = moving
                    heapq.heappush(queue, step)
        return different

    def _scalars(self, old: Slot, new: Slot, cells: int) -> int:
        before, after = _cells_by_value(old, cells, self._texts.old), _cells_by_value(new, cells, self._texts.new)
        pairs = []
        # Equal spellings come first, as they settle nearly all cells without a look at every pair.
        for value in before.keys() & after.keys():
            if shared := before[value] & after[value]:
                pairs.append((value, value, shared))
                cells = without(cells, shared)
        if cells:
            changed = [(value, own) for value, own in after.items() if own & cells]
            for earlier, own in before.items():
                if own & cells:
                    pairs += [(earlier, later, own & cells & theirs) for later, theirs in changed]
        different = 0
        for earlier, later, shared in pairs:
            if shared:
                different |= self._values(earlier, later, shared)
        return different

    def _values(self, old: _Value, new: _Value, cells: int) -> int:
        old_text, new_text = old[0], new[0]
        if len(old_text) > 1 or len(new_text) > 1:
            if not old_text or not new_text:
                return cells
            different, unknown = self._texts.compare(old_text, new_text, cells)
            self._unknown |= unknown
            return different
        return 0 if old == new else cells


# The pieces of a string, or else no pieces and the value's identity.
_Value = tuple[Pieces, Hashable]


def _cells_by_value(slot: Slot, cells: int, variables: Variables) -> dict[_Value, int]:
    return cells_by((_value_of(write, variables), own) for write, own in by_write(slot, cells) if write)


def _value_of(write: Write, variables: Variables) -> _Value:
    if write.template is not None:
        return variables.syntax.split(write.template), None
    if isinstance(write.value, Scalar) and isinstance(write.value.value, Refused):
        return (write.value.text,), None
    identity = write.value.identity
    return ((identity,), None) if isinstance(identity, str) else ((), identity)


def by_write(slot: Slot, cells: int) -> Iterator[tuple[Write | None, int]]:
    """Split the cells by the write that gives the slot its value there. None gets those without a value."""
    return split_among(((write, write.effective_cells) for write in slot.writes), cells)


class TextComparison:
    """Finds in which cells two templates give different text, without expanding either for each cell.

    What both have at their start or end is taken away, and only the variable that then comes first is replaced by its
    values. Cells that are left with the same pair of texts are compared together. The cells of both sides must be
    numbered alike, but the names of their axes and values may differ.
    """

    def __init__(self, old: Variables, new: Variables, budget: int = STEPS_IN_ALL) -> None:
        self.old = old
        self.new = new
        self.steps_left = budget
        self._equal_axes: dict[tuple[str, str], int] = {}
        self._unsettled: dict[str, int] | None = None

    def compare(self, old: Pieces, new: Pieces, cells: int) -> tuple[int, int]:
        """Return the cells in which the texts differ, and those for which the budget ran out."""
        different = unknown = 0
        floor = max(0, self.steps_left - STEPS_FOR_A_TEXT)
        pending = {(old, new): cells}
        while pending:
            pair = next(iter(pending))
            cells = pending.pop(pair)
            left = _without_shared_text(*pair)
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
            for pair, part in simpler:
                pending[pair] = pending.get(pair, 0) | part
        return different, unknown

    def _without_equal_variables(self, old: Pieces, new: Pieces, cells: int) -> tuple[list[tuple[_TextPair, int]], int]:
        """Return shorter texts for the cells where both start or end with one value, and the cells that are left."""
        shorter: list[tuple[_TextPair, int]] = []
        if len(old) == 1 or len(new) == 1:
            return shorter, cells
        if not old[0] and not new[0] and (equal := self._equal(old[1], new[1], cells)):
            shorter.append(((old[2:], new[2:]), equal))
            cells = without(cells, equal)
        if cells and not old[-1] and not new[-1] and (equal := self._equal(old[-2], new[-2], cells)):
            shorter.append(((old[:-2], new[:-2]), equal))
            cells = without(cells, equal)
        return shorter, cells

    def _replace_first_variable(self, old: Pieces, new: Pieces, cells: int) -> Iterator[tuple[_TextPair, int]]:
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
        """Return those of the cells in which two variables are known to have one value."""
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
            values = dict(old.axes).get(old_axis, ())
            self._equal_axes[old_axis, new_axis] = union(
                old.where(old_axis, v) & new.where(new_axis, v) for v in values
            )
        return self._equal_axes[old_axis, new_axis]

    def _unsettled_names(self) -> dict[str, int]:
        """Return for each name the cells where it may stand for something else on the two sides."""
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
    return cells_by((binding.text, binding.cells) for binding in variables.params.get(name, ()))


def _without_shared_text(old: Pieces, new: Pieces) -> _TextPair | None:
    """Take away the literal text that both start and end with. Return None if they cannot be equal."""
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
