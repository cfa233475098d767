"""What became of each item of a list: which stayed, came or went, and which of those that stayed have moved."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from merge_core.base.cells import lowest, split_among, union, without
from merge_core.model.tree import Slot
from merge_core.query.equality import Equality
from merge_core.query.items import ItemList, SlotPart, pair_items
from merge_core.query.keys import MergedKey

# The budget for trying each item that went against each that came, where one of them holds a template.
_MAX_TRIALS = 20_000
# Past so many ways in which one list is reordered, the rest is told as one, without saying what moved.
_MAX_REORDERINGS = 8


class Pair(NamedTuple):
    """One item on both sides. The indexes count the slots of all cells, so only their order means anything."""

    old_index: int
    new_index: int
    old: Slot
    new: Slot
    cells: int


@dataclass
class Matching:
    pairs: list[Pair] = field(default_factory=list)  # in the old order
    removed: list[SlotPart] = field(default_factory=list)
    added: list[SlotPart] = field(default_factory=list)
    unknown: int = 0  # the cells in which an item that went may be one that came


class Reordering(NamedTuple):
    cells: int
    kept: list[Pair]  # the items that all of these cells have on both sides, in the old order
    moved: list[Pair]  # those of them without which the order is as it was


def match_lists(equality: Equality, old: MergedKey, new: MergedKey) -> Matching:
    before = [part for part in old.item_parts() if part.cells]
    after = [part for part in new.item_parts() if part.cells]
    # Equal ends are left out of the pairing, so that of two equal items the one that really went is named.
    start = _equal_run(equality, before, after)
    end = _equal_run(equality, before[start:][::-1], after[start:][::-1])
    old_middle, new_middle = before[start : len(before) - end], after[start : len(after) - end]
    ends = zip(before[:start] + before[len(before) - end :], after[:start] + after[len(after) - end :], strict=True)
    shared = {(ours.slot, theirs.slot): ours.cells for ours, theirs in ends}
    unpaired = dict(old_middle), dict(new_middle)

    def pair(ours: Slot, theirs: Slot, cells: int) -> None:
        shared[ours, theirs] = shared.get((ours, theirs), 0) | cells
        unpaired[0][ours] = without(unpaired[0][ours], cells)
        unpaired[1][theirs] = without(unpaired[1][theirs], cells)

    sides = [ItemList(old.analysis, old_middle), ItemList(new.analysis, new_middle)]
    for item in pair_items(sides, new.named_by):
        for ours in item.parts[0]:
            for theirs in item.parts[1]:
                if cells := ours.cells & theirs.cells:
                    pair(ours.slot, theirs.slot, cells)
    matching = Matching()
    for trial, (went, came) in enumerate(_maybe_equal(*unpaired)):
        cells = unpaired[0][went] & unpaired[1][came]
        if trial > _MAX_TRIALS:
            matching.unknown |= union(unpaired[0].values()) & union(unpaired[1].values())
            break
        different, unknown = equality.compare(went, came, cells)
        matching.unknown |= unknown
        if equal := without(cells, different | unknown):
            pair(went, came, equal)
    old_indexes = {part.slot: index for index, part in enumerate(before)}
    new_indexes = {part.slot: index for index, part in enumerate(after)}
    for (went, came), cells in shared.items():
        matching.pairs.append(Pair(old_indexes[went], new_indexes[came], went, came, cells))
    matching.pairs.sort(key=lambda found: found[:2])
    matching.removed = [SlotPart(slot, cells) for slot, cells in unpaired[0].items() if cells]
    matching.added = [SlotPart(slot, cells) for slot, cells in unpaired[1].items() if cells]
    return matching


def _equal_run(equality: Equality, before: Sequence[SlotPart], after: Sequence[SlotPart]) -> int:
    """Count how many items at the start are equal, in all of their cells."""
    for index, (ours, theirs) in enumerate(zip(before, after, strict=False)):
        if ours.cells != theirs.cells or any(equality.compare(ours.slot, theirs.slot, ours.cells)):
            return index
    return min(len(before), len(after))


def _maybe_equal(went: dict[Slot, int], came: dict[Slot, int]) -> Iterator[tuple[Slot, Slot]]:
    """Yield unpaired items that may yet be equal in some cell, as a template with very many values is not expanded."""
    arrivals = [slot for slot, cells in came.items() if cells]
    templated = [slot for slot in arrivals if _has_template(slot)]
    for slot in [slot for slot, cells in went.items() if cells]:
        for other in arrivals if _has_template(slot) else templated:
            if not went[slot]:
                break
            if went[slot] & came[other]:
                yield slot, other


def _has_template(item: Slot) -> bool:
    return any(write.template is not None for slot in item.walk() for write in slot.writes)


def predecessors(key: MergedKey, items: Sequence[SlotPart]) -> dict[Slot, list[tuple[Slot | None, int]]]:
    """Return for each of the items what stands before it in which cells. None is the start of the list."""
    listed = [part for part in key.item_parts() if part.cells]
    indexes = {part.slot: index for index, part in enumerate(listed)}
    return {
        slot: list(split_among((listed[index] for index in reversed(range(indexes[slot]))), cells))
        for slot, cells in items
    }


def reorderings(pairs: Sequence[Pair]) -> Iterator[Reordering]:
    """Find what moved in one cell, and then all the cells in which that is the whole story."""
    crossing = _crossing(pairs)
    left = _disorder(crossing)
    for _ in range(_MAX_REORDERINGS):
        if not left:
            return
        first = 1 << lowest(left)
        present = [pair for pair in pairs if pair.cells & first]
        steady = _longest_rising(present)
        moved = [pair for pair in present if pair.old_index not in steady]
        moved_indexes = {pair[:2] for pair in moved}
        cells = without(left, _disorder(_crossing([pair for pair in crossing if pair[:2] not in moved_indexes])))
        for pair in moved:
            # It must have passed one and the same item in all of the cells, for that to be said of it.
            passed = [other for other in present if other.old_index in steady and _crossed(pair, other)]
            cells &= pair.cells & max((other.cells & cells for other in passed), key=int.bit_count)
        yield Reordering(cells, [pair for pair in present if not without(cells, pair.cells)], moved)
        left = without(left, cells)
    if left:
        yield Reordering(left, [pair for pair in pairs if not without(left, pair.cells)], [])


def _crossing(pairs: Sequence[Pair]) -> list[Pair]:
    """Return the pairs that may have changed places with another, going by the indexes alone."""
    indexes = [pair.new_index for pair in pairs]
    highest_before = accumulate(indexes, max)
    lowest_after = reversed(list(accumulate(reversed(indexes), min)))
    return [pair for pair, high, low in zip(pairs, highest_before, lowest_after, strict=True) if high != low]


def _crossed(one: Pair, other: Pair) -> bool:
    return (one.old_index < other.old_index) != (one.new_index < other.new_index)


def _longest_rising(pairs: Sequence[Pair]) -> set[int]:
    """Return the old indexes of the most items that have kept their order among each other."""
    last_new_indexes: list[int] = []  # for each length, the lowest new index that a run of that length ends on
    last_pairs: list[Pair] = []
    previous: dict[int, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(last_new_indexes, pair.new_index)
        previous[pair.old_index] = last_pairs[length - 1] if length else None
        last_new_indexes[length : length + 1] = [pair.new_index]
        last_pairs[length : length + 1] = [pair]
    steady = set()
    last: Pair | None = last_pairs[-1]
    while last:
        steady.add(last.old_index)
        last = previous[last.old_index]
    return steady


def _disorder(pairs: Sequence[Pair]) -> int:
    """Return the cells in which two items that stayed have changed places."""
    disorder = 0
    furthest: dict[int, int] = {}  # the cells, by the greatest new index that they have seen so far
    for previous, pair in zip([None, *pairs], pairs, strict=False):
        if previous and previous.new_index + 1 == pair.new_index and previous.cells == pair.cells:
            continue  # it goes wherever the one before it goes
        cells = pair.cells
        for seen, mask in list(furthest.items()):
            if seen > pair.new_index:
                disorder |= mask & cells
                cells = without(cells, mask)
            elif left := without(mask, cells):
                furthest[seen] = left
            else:
                del furthest[seen]
        furthest[pair.new_index] = furthest.get(pair.new_index, 0) | cells
    return disorder
