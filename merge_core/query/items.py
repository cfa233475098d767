"""Which list items of different layers, cells or revisions are the same item.

Items with one name are the same, and a plain value is its own name. The others pair with an equal item, else with the
most alike, else by position. This is how results are shown and compared. It never changes the merge.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.words import HIDDEN
from merge_core.model.analysis import Analysis
from merge_core.model.paths import Item
from merge_core.model.projection import expansions, holds_secret
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Scalar, key_text

# A name that is a template with more values than this stands for them all, as it is written.
MOST_NAMES = 64
# Likeness is a question about each pair, so among more candidates than this only position counts.
_MOST_CANDIDATES = 150


class Part(NamedTuple):
    """A slot, in some of the cells where it has a value."""

    slot: Slot
    cells: int


class Side(NamedTuple):
    """The items of one analysis's list, in their order."""

    analysis: Analysis
    items: Sequence[Part]


@dataclass
class SameItem:
    """For each side, the slots that are this item. No two of one side share a cell."""

    name: Item | None
    parts: list[list[Part]]
    cells: list[int]  # for each side, the cells that have the item
    ranks: set[int] = field(default_factory=set)  # the positions that it has among the items of its name

    def add(self, side: int, part: Part) -> None:
        self.parts[side].append(part)
        self.cells[side] = self.cells[side] | part.cells if self.cells[side] else part.cells

    @property
    def example(self) -> Slot:
        return next(part.slot for parts in self.parts for part in parts)


def pair_items(sides: Sequence[Side], named_by: Sequence[str]) -> list[SameItem]:
    """With one side, this pairs items across layers and cells; with two, across revisions as well."""
    by_name: dict[Item | None, list[list[Part]]] = {}
    for index, side in enumerate(sides):
        for item in side.items:
            for name, cells in names(side.analysis, item, named_by):
                if name not in by_name:
                    by_name[name] = [[] for _ in sides]
                by_name[name][index].append(Part(item.slot, cells))
    return [same for name, parts in by_name.items() for same in _pair_namesakes(name, parts)]


def names(
    analysis: Analysis, item: Part, named_by: Sequence[str], most: int = MOST_NAMES
) -> list[tuple[Item | None, int]]:
    """What an item is called in which cells. A secret is never a name."""
    label, write = naming_write(item.slot, named_by)
    if write is None or holds_secret(analysis, write):
        return [(None, item.cells)]
    if write.template is None:
        return [(Item(label, key_text(write.value)), item.cells)]
    texts = list(islice(expansions(analysis, write.template, item.cells), most + 1))
    if len(texts) > most:
        return [(Item(label, write.template), item.cells)]
    return [(None if HIDDEN in text else Item(label, text), cells) for text, cells in texts]


def naming_write(item: Slot, named_by: Sequence[str]) -> tuple[str, Write | None]:
    """The field that names an item, with the write of its value. The field of a plain value is ""."""
    if own := _scalar_write(item):
        return "", own
    for label in named_by:
        child = item.get(label)
        write = _scalar_write(child) if child else None
        if write and write.value.label:
            return label, write
    return "", None


def _scalar_write(slot: Slot) -> Write | None:
    # No later layer reaches into an item, so what was written there holds in all of its cells.
    write = slot.writes[-1] if slot.writes else None
    if write and write.kind == "scalar" and isinstance(write.value, Scalar):
        return write
    return None


def positions(items: Iterable[Part]) -> Iterator[tuple[int, Part]]:
    """Each item's position among the given ones. It comes once for each position that it has in some cell."""
    passed = {0: -1}  # the cells, by how many items they have had so far; -1 has every bit set
    for slot, cells in items:
        for count in sorted(passed, reverse=True):
            here = passed[count] & cells
            if not here:
                continue
            yield count, Part(slot, here)
            passed[count + 1] = passed.get(count + 1, 0) | here
            passed[count] ^= here
            if not passed[count]:
                del passed[count]


def _pair_namesakes(name: Item | None, sides: list[list[Part]]) -> list[SameItem]:
    """Pairs the items that have one name, or those that have none."""
    if name is not None and not any(_overlap(parts) for parts in sides):
        only = _empty(name, len(sides))
        for index, parts in enumerate(sides):
            for part in parts:
                only.add(index, part)
        return [only]
    equals: dict[tuple[Hashable, int], SameItem] = {}
    for index, parts in enumerate(sides):
        ranks: dict[Slot, set[int]] = {}
        for rank, part in positions(parts):
            ranks.setdefault(part.slot, set()).add(rank)
        by_content: dict[Hashable, list[Part]] = {}
        for part in parts:
            plain_value = name is not None and not name.field
            content = None if plain_value else part.slot.writes[-1].value.identity
            by_content.setdefault(content, []).append(part)
        for content, twins in by_content.items():
            for repeat, part in positions(twins):
                same = equals.setdefault((content, repeat), _empty(name, len(sides)))
                same.add(index, part)
                same.ranks |= ranks[part.slot]
    return _join_alike(list(equals.values()))


def _empty(name: Item | None, sides: int) -> SameItem:
    return SameItem(name, [[] for _ in range(sides)], [0] * sides)


def _overlap(parts: Sequence[Part]) -> bool:
    seen = 0
    for part in parts:
        if seen & part.cells:
            return True
        seen |= part.cells
    return False


def _join_alike(found: list[SameItem]) -> list[SameItem]:
    """Makes one of items that differ but never meet in a cell, the most alike first."""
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
    if len(candidates) > _MOST_CANDIDATES:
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
    """Each plain value in an item, with the keys that lead to it."""
    if write := _scalar_write(slot):
        yield path, write.value.identity
    for below in slot.below():
        yield from _leaves(below, (*path, below.name))
