"""The same key in all cells. Inside a list that is several slots, since each layer brings items of its own."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from merge_core.base.cells import lowest, without
from merge_core.model.analysis import Analysis
from merge_core.model.paths import At, Item, Step
from merge_core.model.projection import holds_secret
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot, Write
from merge_core.query.items import Part, SameItem, Side, names, naming_write, pair_items, positions
from merge_core.syntax.nodes import key_text

_POSITION = re.compile(r"\[([0-9]{1,9})\]")
# A name in a key is looked for among so many values of a template.
_MOST_SEARCHED = 10_000


@dataclass(eq=False)
class MergedKey:
    """A path, and the slots that it stands for. No two parts share a cell.

    A part without cells is a slot that was written here and displaced, or that only other cells have.
    """

    analysis: Analysis
    at: At
    shape: Shape
    parts: list[Part]
    scope: int  # the cells that were asked about; it is not set in those that no part has

    @cached_property
    def cells(self) -> int:
        """Where it has a value."""
        cells = 0
        for part in self.parts:
            cells = cells | part.cells if cells else part.cells
        return cells

    @property
    def named_by(self) -> tuple[str, ...]:
        return naming_fields(self.shape)

    def writes(self) -> list[Write]:
        """Every write to it, in the order of the merge, displaced ones too."""
        return sorted({write for part in self.parts for write in part.slot.writes}, key=lambda write: write.order)

    def slot_in(self, cell: int) -> Slot | None:
        return next((part.slot for part in self.parts if part.cells >> cell & 1), None)

    def within(self, cells: int) -> MergedKey:
        parts = [Part(slot, _shared(own, cells)) for slot, own in self.parts]
        return MergedKey(self.analysis, self.at, self.shape, parts, self.scope & cells)

    def children(self) -> list[MergedKey]:
        by_key: dict[Hashable, MergedKey] = {}
        for slot, cells in self.parts:
            for identity, child in (slot.children or {}).items():
                if identity not in by_key:
                    by_key[identity] = self._step(child.name or "", [])
                by_key[identity].parts.append(Part(child, _shared(child.cells, cells)))
        return list(by_key.values())

    def items(self) -> list[MergedKey]:
        return self._paired(self.item_parts())

    def items_around(self, item: Slot) -> list[MergedKey]:
        """Those that hold the item, and perhaps others. With a plain name, it is paired only with what may share it."""
        named_by = self.named_by
        _, own = naming_write(item, named_by)
        if own is None or own.template is not None or holds_secret(self.analysis, own):
            return self.items()
        name, rivals = key_text(own.value), []
        for part in self.item_parts():
            _, write = naming_write(part.slot, named_by)
            if write and (write.template is not None or key_text(write.value) == name):
                rivals.append(part)
        return self._paired(rivals)

    def _paired(self, listed: list[Part]) -> list[MergedKey]:
        present = [part for part in listed if part.cells]
        by_name: dict[Item | None, list[SameItem]] = {}
        for same in pair_items([Side(self.analysis, present)], self.named_by):
            by_name.setdefault(same.name, []).append(same)
        order = {part.slot: index for index, part in enumerate(listed)}
        by_step: dict[Item, list[Part]] = {}
        for name, namesakes in by_name.items():
            if name is None:
                by_step |= self._unnamed(namesakes, present)
            else:
                by_step |= _numbered(name, namesakes, order)
        self._add_absent(by_step, listed)
        places = [self._step(step, _joined(parts)) for step, parts in by_step.items()]
        return sorted(places, key=lambda place: min(order[part.slot] for part in place.parts))

    def below(self) -> list[MergedKey]:
        """Its keys and items that some cell has."""
        has_items = any(part.slot.items for part in self.parts)
        places = self.children() + self.items() if has_items else self.children()
        return [place for place in places if place.cells]

    def item_parts(self) -> list[Part]:
        """The items as they stand, not paired."""
        parts = []
        for slot, cells in self.parts:
            is_whole = cells is slot.cells  # then there is nothing to cut off, and no mask need be read
            parts += [Part(item, item.cells if is_whole else _shared(item.cells, cells)) for item in slot.items or ()]
        return parts

    def _step(self, step: Step, parts: list[Part]) -> MergedKey:
        shape = self.shape.under(step if isinstance(step, str) else None)
        return MergedKey(self.analysis, self.at.then(step), shape, parts, self.scope)

    def _unnamed(self, paired: list[SameItem], present: list[Part]) -> dict[Item, list[Part]]:
        """A path must lead back to the item. Where its position does not, a field that only it has does that."""
        slots = {part.slot for same in paired for part in same.parts[0]}
        by_position: dict[Item, list[Part]] = {}
        of_named = set()
        for position, part in positions(present):
            if part.slot in slots:
                by_position.setdefault(Item(position=position), []).append(part)
            else:
                of_named.add(Item(position=position))
        stay_put = len(by_position) == len(paired) and all(len(same.ranks) == 1 for same in paired)
        if stay_put and of_named.isdisjoint(by_position):
            return by_position
        named = [part for part in present if part.slot not in slots]
        for label in [child.name or "" for child in paired[0].example.keyed()]:
            by_field = {self._shared_name(same, label): same.parts[0] for same in paired}
            taken = {name for part in named for name, _ in names(self.analysis, part, [label])}
            if len(by_field) == len(paired) and by_field.keys().isdisjoint({None, *taken}):
                return {step: parts for step, parts in by_field.items() if step}
        return by_position

    def _shared_name(self, same: SameItem, label: str) -> Item | None:
        found = {name for part in same.parts[0] for name, _ in names(self.analysis, part, [label])}
        return found.pop() if len(found) == 1 else None

    def _add_absent(self, by_step: dict[Item, list[Part]], listed: list[Part]) -> None:
        """An item that no cell has belongs with those of its name, or of its position in its own layer."""
        counts: dict[tuple[Slot | None, int], int] = {}
        for slot, cells in listed:
            write = slot.writes[0]
            origin = (slot.parent, id(write.layer))
            position = counts[origin] = counts.get(origin, -1) + 1
            if cells:
                continue
            first_cell = 1 << lowest(write.cells) if write.cells else 1
            name, _ = names(self.analysis, Part(slot, first_cell), self.named_by)[0]
            by_step.setdefault(name or Item(position=position), []).append(Part(slot, 0))


def naming_fields(shape: Shape) -> tuple[str, ...]:
    listed = shape.option("list")
    return listed.named_by if listed else ()


def _shared(own: int, cells: int) -> int:
    """`own & cells`, and the same object where that is all of it, as a mask can be 125 kB."""
    both = own & cells
    return own if both == own else both


def _joined(parts: Sequence[Part]) -> list[Part]:
    by_slot: dict[Slot, int] = {}
    for slot, cells in parts:
        by_slot[slot] = by_slot[slot] | cells if slot in by_slot else cells
    return [Part(*pair) for pair in by_slot.items()]


def _numbered(name: Item, namesakes: list[SameItem], order: dict[Slot, int]) -> dict[Item, list[Part]]:
    if len(namesakes) == 1:
        return {name: namesakes[0].parts[0]}
    parts = sorted((part for same in namesakes for part in same.parts[0]), key=lambda part: order[part.slot])
    by_step: dict[Item, list[Part]] = {}
    for position, part in positions(parts):
        by_step.setdefault(name._replace(position=position or None), []).append(part)
    return by_step


def sections(analysis: Analysis, cells: int | None = None) -> list[MergedKey]:
    """The places that make up a result."""
    by_name = {str(place.at): place for place in top(analysis, cells).children()}
    return [by_name[name] for name in analysis.sections if name in by_name]


def top(analysis: Analysis, cells: int | None = None) -> MergedKey:
    cells = analysis.space.selected if cells is None else cells
    return MergedKey(analysis, At(), analysis.shape, [Part(analysis.tree, cells)], cells)


def places_of(analysis: Analysis, slot: Slot, cells: int | None = None) -> list[MergedKey]:
    """The places that a slot is part of. There are several where its item's name or position depends on the cell."""
    places = [top(analysis, cells)]
    for step in slot.lineage():
        below = []
        for place in places:
            below += place.items_around(step) if step.name is None else place.children()
        places = [place for place in below if any(part.slot is step for part in place.parts)]
        # A slot stands without cells under the other names of its item. Those count only if it has cells nowhere.
        holding = [place for place in places if any(part.slot is step and part.cells for part in place.parts)]
        places = holding or places
    return places


def find_places(analysis: Analysis, key: str, cells: int | None = None) -> list[MergedKey]:
    """What a `KEY` names. Keys may hold dots and names may hold brackets, and the section is optional."""
    start = top(analysis, cells)
    for place in (start, *start.children()):
        if found := _follow(place, f".{key}"):
            return found
    return []


def _follow(place: MergedKey, rest: str) -> list[MergedKey]:
    if not rest:
        return [place]
    found = []
    for inner, left in _first_steps(place, rest):
        found += _follow(inner, left)
    return found


def _first_steps(place: MergedKey, rest: str) -> Iterator[tuple[MergedKey, str]]:
    """Each place just below that the text starts with, and what is left of the text."""
    if rest.startswith("."):
        for child in place.children():
            spelt = f".{child.at.steps[-1]}"
            if rest.startswith(spelt):
                yield child, rest.removeprefix(spelt)
    elif rest.startswith("[]"):
        yield from ((item, rest[2:]) for item in place.items())
    elif position := _POSITION.match(rest):
        yield from ((item, rest[position.end() :]) for item in _at_position(place, int(position[1])))
    elif rest.startswith("["):
        for closing in re.finditer(r"\]", rest):
            label, equals, value = rest[1 : closing.start()].partition("=")
            if equals:
                yield from _by_field(place, Item(label, value), rest[closing.end() :])


def _at_position(place: MergedKey, wanted: int) -> Iterator[MergedKey]:
    """Each item that stands at a position in some cell, in just those cells."""
    present = [part for part in place.item_parts() if part.cells]
    cells_by_slot = {part.slot: part.cells for position, part in positions(present) if position == wanted}
    for item in place.items():
        cells = 0
        for part in item.parts:
            cells |= part.cells & cells_by_slot.get(part.slot, 0)
        if cells:
            yield _picked(item, cells)


def _picked(item: MergedKey, cells: int) -> MergedKey:
    """Leaves out of the question the cells in which the item is there, but is not the one that a key picks."""
    return item.within(without(item.scope, without(item.cells, cells)))


def _by_field(place: MergedKey, wanted: Item, rest: str) -> Iterator[tuple[MergedKey, str]]:
    repeat = _POSITION.match(rest)
    for item in place.items():
        step = item.at.steps[-1]
        assert isinstance(step, Item)
        if step._replace(position=None) == wanted:
            if repeat is None:
                yield item, rest
            elif int(repeat[1]) == (step.position or 0):
                yield item, rest[repeat.end() :]
        elif cells := _cells_with(item, wanted):
            yield _picked(item, cells), rest


def _cells_with(item: MergedKey, wanted: Item) -> int:
    """The cells in which an item's field has the value, be that its naming field or another."""
    found = 0
    for part in item.parts:
        label, write = naming_write(part.slot, [wanted.field])
        if write is None or label != wanted.field or not part.cells:
            continue
        for name, cells in names(item.analysis, part, [wanted.field], _MOST_SEARCHED):
            if name == wanted:
                found |= cells
    return found
