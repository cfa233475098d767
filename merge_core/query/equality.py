"""In exactly which cells two merged values differ. The order of keys is no difference; the order of items is."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterator

from merge_core.base.cells import without
from merge_core.model.template_syntax import Pieces
from merge_core.model.templates import STEPS_IN_ALL, TextComparison
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Refused, Scalar

NOWHERE = Slot()  # stands for a key or item that one side does not have


class Equality:
    """The cells of both sides must be numbered alike."""

    def __init__(self, old: Variables, new: Variables, budget: int = STEPS_IN_ALL) -> None:
        self._texts = TextComparison(old, new, budget)
        self._unknown = 0

    def compare(self, old: Slot, new: Slot, cells: int) -> tuple[int, int]:
        """The cells in which the values differ, and those for which the budget ran out before that was clear."""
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
        """Walks down both lists. Cells part ways where only one side has an item, and meet again further down."""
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
    found: dict[_Value, int] = {}
    for write, own in by_write(slot, cells):
        if write:
            value = _value_of(write, variables)
            found[value] = found[value] | own if value in found else own
    return found


def _value_of(write: Write, variables: Variables) -> _Value:
    if write.template is not None:
        return variables.syntax.split(write.template), None
    if isinstance(write.value, Scalar) and isinstance(write.value.value, Refused):
        return (write.value.text,), None
    identity = write.value.identity
    return ((identity,), None) if isinstance(identity, str) else ((), identity)


def by_write(slot: Slot, cells: int) -> Iterator[tuple[Write | None, int]]:
    """The cells, split by the write that gives the slot its value there. None has those without a value."""
    for write in slot.writes:
        if part := write.effective_cells & cells:
            cells ^= part
            yield write, part
    if cells:
        yield None, cells
