"""Compares the trees of two analyses whose cells are numbered alike, in all cells at once."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from merge_core.base.cells import lowest, without
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, plain, variants
from merge_core.model.tree import Slot
from merge_core.model.variables import names_in

Kind = Literal["added", "removed", "changed", "reordered"]
# Past so many values for one write, its template and an example stand for them all.
_MOST_VALUES = 16


@dataclass
class Difference:
    kind: Kind
    key: str
    old: Value | None
    new: Value | None
    cells: int
    example: tuple[Value | None, Value | None] | None = None  # if `old` and `new` are templates


@dataclass
class _Item:
    position: int
    slot: Slot
    unmatched: int


def _signature(value: Value | None) -> str:
    return json.dumps(plain(value), sort_keys=True) if value else ""


class Comparison:
    def __init__(self, old: Analysis, new: Analysis, reveal: bool) -> None:
        self.old, self.new, self.reveal = old, new, reveal
        self.found: dict[tuple[str, ...], Difference] = {}
        self._moved_names = self._differing_names()

    def run(self, cells: int) -> list[Difference]:
        for name in self.new.sections:
            self._slots(self.old.tree.get(name) or Slot(), self.new.tree.get(name) or Slot(), cells)
        return list(self.found.values())

    def _differing_names(self) -> dict[str, int]:
        """For each name of `${...}`, the cells where it may stand for something else than before."""
        old, new = self.old.variables, self.new.variables
        differing = dict.fromkeys(set(old.axes) ^ set(new.axes), old.space.every)
        users: dict[str, list[tuple[str, int]]] = {}
        for name in old.params.keys() | new.params.keys():
            cells = old.defined(name) | new.defined(name)
            for after in new.params.get(name, ()):
                for before in old.params.get(name, ()):
                    cells = without(cells, before.cells & after.cells) if before.text == after.text else cells
                for used in names_in(after.text):
                    users.setdefault(used, []).append((name, after.cells))
            differing[name] = differing.get(name, 0) | cells
        pending = [name for name, cells in differing.items() if cells]
        while pending:
            used = pending.pop()
            for name, cells in users.get(used, ()):
                if spread := without(differing[used] & cells, differing[name]):
                    differing[name] |= spread
                    pending.append(name)
        return differing

    def _unsettled(self, slot: Slot, cells: int) -> int:
        """Those of the cells where equal templates may still give other text."""
        unsettled = 0
        for write in (write for below in slot.walk() for write in below.writes if write.template):
            for name in names_in(write.template or ""):
                unsettled |= self._moved_names.get(name, 0) & write.survives
        return unsettled & cells

    def _at(
        self, analysis: Analysis, slot: Slot, cells: int, *, raw: bool = False, reveal: bool = True
    ) -> Value | None:
        return Projection(analysis, lowest(cells), reveal=reveal, interpolate=not raw).value(slot)

    def _note(self, old: Slot, new: Slot, cells: int, *, raw: bool = False, kind: Kind | None = None) -> None:
        """Both sides must be the same throughout the cells; with `raw`, before interpolation."""

        def pair(raw: bool, reveal: bool) -> tuple[Value | None, Value | None]:
            return self._at(self.old, old, cells, raw=raw, reveal=reveal), self._at(
                self.new, new, cells, raw=raw, reveal=reveal
            )

        before, after = pair(raw, self.reveal)
        kind = kind or ("changed" if before and after else "added" if after else "removed")
        key = self.new.key_path(new) if after else self.old.key_path(old)
        identity = (kind, key, *map(_signature, pair(raw, True)))
        # A second equal item in the same cells is a change of its own.
        while identity in self.found and self.found[identity].cells & cells:
            identity += ("again",)
        example = pair(False, self.reveal) if raw else None
        self.found.setdefault(identity, Difference(kind, key, before, after, 0, example)).cells |= cells

    def _slots(self, old: Slot, new: Slot, cells: int) -> None:
        cells &= old.cells | new.cells
        if not cells:
            return
        maps = cells & (old.maps | without(cells, old.cells)) & (new.maps | without(cells, new.cells))
        lists = cells & (old.lists | without(cells, old.cells)) & (new.lists | without(cells, new.cells))
        if maps:
            before, after = old.children or {}, new.children or {}
            for key in {**after, **before}:
                self._slots(before.get(key) or Slot(), after.get(key) or Slot(), maps)
        if lists:
            self._lists(old, new, lists)
        # A map or list that comes or goes is told by its contents, unless it has none.
        bare = without(maps | lists, old.cells & new.cells)
        for below in (*old.below(), *new.below()) if bare else ():
            bare = without(bare, below.cells)
        if rest := without(cells, maps | lists) | bare:
            for part in _by_write(old, rest):
                for piece in _by_write(new, part):
                    self._values(old, new, piece)

    def _values(self, old: Slot, new: Slot, cells: int) -> None:
        flat = not cells & (old.maps | old.lists | new.maps | new.lists)
        if flat and _signature(self._at(self.old, old, cells, raw=True)) == _signature(
            self._at(self.new, new, cells, raw=True)
        ):
            cells = self._unsettled(new, cells)
        parts = list(
            islice(
                (b for a in self._classes(self.old, old, cells) for b in self._classes(self.new, new, a)),
                _MOST_VALUES + 1,
            )
        )
        if len(parts) > _MOST_VALUES:
            self._note(old, new, cells, raw=True)
            return
        for part in parts:
            if _signature(self._at(self.old, old, part)) != _signature(self._at(self.new, new, part)):
                self._note(old, new, part)

    def _classes(self, analysis: Analysis, slot: Slot, cells: int) -> Iterator[int]:
        yield from (alike for _, alike in variants(analysis, slot, cells))
        if absent := without(cells, slot.cells):
            yield absent

    def _lists(self, old: Slot, new: Slot, cells: int) -> None:
        before, after = (
            [_Item(i, s, s.cells & cells) for i, s in enumerate(side.items or ()) if s.cells & cells]
            for side in (old, new)
        )
        pairs: list[tuple[int, int, int]] = []
        for raw in (True, False):
            waiting: dict[str, deque[tuple[_Item, int]]] = {}
            for item in after:
                for signature, part in self._signatures(self.new, item, raw):
                    waiting.setdefault(signature, deque()).append((item, part))
            for item in before:
                for signature, part in self._signatures(self.old, item, raw):
                    pairs += _pair_up(item, part, waiting.get(signature, deque()))
        for analysis, items in ((self.old, before), (self.new, after)):
            for item in (item for item in items if item.unmatched):
                sides = (item.slot, Slot()) if analysis is self.old else (Slot(), item.slot)
                self._values(*sides, item.unmatched)
        if disorder := _disorder(pairs):
            key = self.new.key_path(new)
            self.found.setdefault(("reordered", key), Difference("reordered", key, None, None, 0)).cells |= disorder

    def _signatures(self, analysis: Analysis, item: _Item, raw: bool) -> list[tuple[str, int]]:
        if not item.unmatched:
            return []
        if raw:
            settled = without(item.unmatched, self._unsettled(item.slot, item.unmatched))
            return [(_signature(self._at(analysis, item.slot, item.unmatched, raw=True)), settled)]
        found = islice(variants(analysis, item.slot, item.unmatched, reveal=True), 4 * _MOST_VALUES)
        return [(_signature(value), alike) for value, alike in found]


def _by_write(slot: Slot, cells: int) -> Iterator[int]:
    for write in slot.writes:
        if part := write.survives & cells:
            cells = without(cells, part)
            yield part
    if cells:
        yield cells


def _pair_up(item: _Item, cells: int, candidates: deque[tuple[_Item, int]]) -> Iterator[tuple[int, int, int]]:
    while candidates and not candidates[0][0].unmatched:
        candidates.popleft()
    for other, part in candidates:
        if not item.unmatched & cells:
            return
        if shared := item.unmatched & cells & other.unmatched & part:
            item.unmatched, other.unmatched = item.unmatched ^ shared, other.unmatched ^ shared
            yield item.position, other.position, shared


def _disorder(pairs: list[tuple[int, int, int]]) -> int:
    """The cells in which two items that stayed have changed places."""
    disorder = 0
    furthest: dict[int, int] = {}  # the cells, by the greatest new position that they have seen so far
    for _, position, cells in sorted(pairs, key=lambda pair: pair[:2]):
        for seen, mask in list(furthest.items()):
            if seen > position:
                disorder |= mask & cells
                cells = without(cells, mask)
            elif left := without(mask, cells):
                furthest[seen] = left
            else:
                del furthest[seen]
        furthest[position] = furthest.get(position, 0) | cells
    return disorder
