"""Which list items of different layers, cells or revisions are the same item.

Items with one name are the same, and a plain value is its own name. The others pair with an equal item, else with the
most alike, else by position. This is how results are shown and compared. It never changes the merge.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate, combinations, islice
from operator import or_
from typing import NamedTuple

from merge_core.base.cells import combined, without
from merge_core.base.words import HIDDEN
from merge_core.model.analysis import Analysis
from merge_core.model.paths import ItemStep
from merge_core.model.projection import expansions, holds_secret
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Scalar, key_text

# A name that is a template with more values than this stands for them all, as it is written.
MAX_NAMES = 64
# Likeness is a question about each pair, so among more candidates than this only position counts.
_MAX_CANDIDATES = 150


class SlotPart(NamedTuple):
    """A slot, in some of the cells where it has a value."""

    slot: Slot
    cells: int


class ItemList(NamedTuple):
    """The items of one analysis's list, in their order."""

    analysis: Analysis
    items: Sequence[SlotPart]


@dataclass
class SameItem:
    """For each side, the slots that are this item. No two of one side share a cell."""

    name: ItemStep | None
    parts: list[list[SlotPart]]
    cells: list[int]  # for each side, the cells that have the item
    ranks: set[int] = field(default_factory=set)  # the positions that it has among the items of its name

    def add(self, side: int, part: SlotPart) -> None:
        self.parts[side].append(part)
        self.cells[side] = combined(self.cells[side], part.cells)

    @property
    def example(self) -> Slot:
        return next(part.slot for parts in self.parts for part in parts)


def pair_items(sides: Sequence[ItemList], named_by: Sequence[str]) -> list[SameItem]:
    """Pair the items of one list across layers and cells, or those of two lists across revisions as well."""
    by_name: dict[ItemStep | None, list[list[SlotPart]]] = {}
    for index, side in enumerate(sides):
        for item in side.items:
            for name, cells in names(side.analysis, item, named_by):
                if name not in by_name:
                    by_name[name] = [[] for _ in sides]
                by_name[name][index].append(SlotPart(item.slot, cells))
    return [same for name, parts in by_name.items() for same in _pair_namesakes(name, parts)]


def names(
    analysis: Analysis, item: SlotPart, named_by: Sequence[str], limit: int = MAX_NAMES
) -> list[tuple[ItemStep | None, int]]:
    """Return what an item is called in which cells. None stands for no name, and a secret is never a name."""
    found: list[tuple[ItemStep | None, int]] = []
    for label, write, cells in _naming_writes(item, named_by):
        if write is None or holds_secret(analysis, write):
            found.append((None, cells))
        elif write.template is None:
            found.append((ItemStep(label, key_text(write.value)), cells))
        elif len(texts := list(islice(expansions(analysis, write.template, cells), limit + 1))) > limit:
            found.append((ItemStep(label, write.template), cells))
        else:
            found += [(None if HIDDEN in text else ItemStep(label, text), own) for text, own in texts]
    return found


def literal_name(analysis: Analysis, item: Slot, named_by: Sequence[str]) -> tuple[str, str] | None:
    """Return the field and the text of what `names` gives most items: one plain string, in all of their cells."""
    label, holder = "", item
    if item.children:
        for label in named_by:
            if label in item.children:
                holder = item.children[label]
                break
    if len(item.writes) != 1 or len(holder.writes) != 1:
        return None
    write = holder.writes[0]
    node = write.value
    if write.kind != "scalar" or write.template is not None or not isinstance(node, Scalar) or not node.text:
        return None
    return (label, node.text) if type(node.value) is str and not analysis.secrecy.ranges(node) else None


def naming_write(item: Slot, named_by: Sequence[str], cells: int = -1) -> tuple[str, Write | None]:
    """Return the field that names an item in some of the cells, and its write. The field of a plain value is ""."""
    return _naming_writes(SlotPart(item, cells), named_by)[0][:2]


def _naming_writes(item: SlotPart, named_by: Sequence[str]) -> list[tuple[str, Write | None, int]]:
    """Split an item's cells by the write that names it. Where the item was removed, that is the last that applied."""
    (slot, cells), found = item, []
    for label in ("", *named_by):
        holder = slot.get(label) if label else slot
        for write in reversed(holder.writes if holder else ()):
            if write.kind != "scalar" or not isinstance(write.value, Scalar) or (label and not write.value.label):
                continue
            if len(slot.writes) == 1:  # no other layer has merged into the item, so no mask need be read
                return [(label, write, cells)]
            if own := cells & (write.effective_cells | without(write.cells, slot.cells)):
                found.append((label, write, own))
                cells ^= own
    return [*found, ("", None, cells)] if cells or not found else [*found]


def positions(items: Iterable[SlotPart]) -> Iterator[tuple[int, SlotPart]]:
    """Yield each item's position among the given ones, once for each position that it has in some cell."""
    passed = {0: -1}  # the cells, by how many items they have had so far; -1 has every bit set
    for slot, cells in items:
        for count in sorted(passed, reverse=True):
            here = passed[count] & cells
            if not here:
                continue
            yield count, SlotPart(slot, here)
            passed[count + 1] = passed.get(count + 1, 0) | here
            passed[count] ^= here
            if not passed[count]:
                del passed[count]


def _pair_namesakes(name: ItemStep | None, sides: list[list[SlotPart]]) -> list[SameItem]:
    """Pair the items that have one name, or those that have none."""
    if name is not None and not any(map(_overlap, sides)):
        return [SameItem(name, sides, [reduce(combined, [part.cells for part in parts], 0) for parts in sides])]
    equals: dict[tuple[Hashable, int], SameItem] = {}
    for index, parts in enumerate(sides):
        ranks: dict[Slot, set[int]] = {}
        for rank, part in positions(parts):
            ranks.setdefault(part.slot, set()).add(rank)
        by_content: dict[Hashable, list[SlotPart]] = {}
        for part in parts:
            plain_value = name is not None and not name.field
            written = () if plain_value else tuple(write.value.identity for write in part.slot.writes)
            by_content.setdefault(written, []).append(part)
        for content, twins in by_content.items():
            for repeat, part in positions(twins):
                same = equals.setdefault((content, repeat), _empty(name, len(sides)))
                same.add(index, part)
                same.ranks |= ranks[part.slot]
    return _join_alike(list(equals.values()))


def _empty(name: ItemStep | None, sides: int) -> SameItem:
    return SameItem(name, [[] for _ in range(sides)], [0] * sides)


def _overlap(parts: Sequence[SlotPart]) -> bool:
    if len(parts) < 2:
        return False
    seen = accumulate((part.cells for part in parts), or_)
    return any(part.cells & earlier for part, earlier in zip(parts[1:], seen, strict=False))


def _join_alike(found: list[SameItem]) -> list[SameItem]:
    """Make one of items that differ but never meet in a cell, the most alike first."""
    occupied = [0] * len(found[0].cells)  # for each side, the cells that have any of the items
    for same in found:
        occupied = [ours | theirs for ours, theirs in zip(occupied, same.cells, strict=True)]
    candidates = [index for index, same in enumerate(found) if any(map(without, occupied, same.cells))]
    joined_to = list(range(len(found)))
    for first, second in _likeliest_pairs(found, candidates):
        while joined_to[first] != first:
            first = joined_to[first]
        while joined_to[second] != second:
            second = joined_to[second]
        kept, other = found[min(first, second)], found[max(first, second)]
        if any(ours & theirs for ours, theirs in zip(kept.cells, other.cells, strict=True)):
            continue
        joined_to[max(first, second)] = min(first, second)
        kept.ranks |= other.ranks
        for index, parts in enumerate(other.parts):
            for part in parts:
                kept.add(index, part)
    return [same for index, same in enumerate(found) if joined_to[index] == index]


def _likeliest_pairs(found: list[SameItem], candidates: list[int]) -> list[tuple[int, int]]:
    if len(candidates) > _MAX_CANDIDATES:
        firsts: dict[int, int] = {}
        return [(firsts.setdefault(min(found[index].ranks), index), index) for index in candidates]
    leaves = {index: set(_leaves(found[index].example)) for index in candidates}
    scored = []
    for first, second in combinations(candidates, 2):
        shared = len(leaves[first] & leaves[second])
        likeness = shared / len(leaves[first] | leaves[second]) if shared else 0.0
        same_position = bool(found[first].ranks & found[second].ranks)
        if shared or same_position:
            scored.append((-likeness, not same_position, first, second))
    return [(first, second) for _, _, first, second in sorted(scored)]


def _leaves(slot: Slot, path: tuple[str | None, ...] = ()) -> Iterator[Hashable]:
    """Yield each plain value in an item, with the keys that lead to it."""
    yield from ((path, write.value.identity) for write in slot.writes if write.kind == "scalar")
    for below in slot.below():
        yield from _leaves(below, (*path, below.name))
