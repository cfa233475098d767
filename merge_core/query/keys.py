"""The same key in all cells. Inside a list that is several slots, since each layer brings items of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, starmap

from merge_core.base.cells import cells_by, combined, lowest, narrowed, union
from merge_core.model.analysis import Analysis
from merge_core.model.paths import ItemStep, KeyPath, Step
from merge_core.model.projection import Value
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.query.items import (
    ItemList,
    SameItem,
    SlotPart,
    literal_name,
    names,
    naming_write,
    pair_items,
    positions,
)
from merge_core.query.summarize import lines_of, script_name
from merge_core.syntax.nodes import Kind, key_text


@dataclass(eq=False)
class MergedKey:
    """A path in the merged result, and the slots that it stands for. No two parts share a cell.

    A part without cells is a slot that was written here and overridden, or that only cells outside the scope have.
    """

    analysis: Analysis
    at: KeyPath
    schema: Schema
    parts: list[SlotPart]
    scope: int  # the cells that were asked about; the key is not set in those that no part has
    parent: MergedKey | None = None

    @cached_property
    def cells(self) -> int:
        """The cells in which the key has a value."""
        return reduce(combined, (part.cells for part in self.parts), 0)

    @cached_property
    def named_by(self) -> tuple[str, ...]:
        return naming_fields(self.schema)

    @property
    def item_step(self) -> ItemStep | None:
        """The last step of the path if this is a list item, and otherwise None."""
        step = self.at.steps[-1] if self.at.steps else None
        return step if isinstance(step, ItemStep) else None

    @property
    def title(self) -> str:
        """The path as people read it."""
        return self.analysis.spelt(self.at).brief()

    def cells_holding(self, kind: Kind) -> int:
        return union(slot.holding(kind) & cells for slot, cells in self.parts)

    def writes(self) -> list[Write]:
        """Return every write to the key in merge order, including the overridden ones."""
        return sorted({write for part in self.parts for write in part.slot.writes}, key=lambda write: write.order)

    def lineage(self) -> list[MergedKey]:
        """Return the keys from just below the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else []

    def within(self, cells: int) -> MergedKey:
        parts = [SlotPart(slot, narrowed(own, cells)) for slot, own in self.parts]
        return replace(self, parts=parts, scope=self.scope & cells)

    def below(self) -> list[MergedKey]:
        """Return the entries and items that some cell has."""
        return list(self.each_below())

    def each_below(self) -> Iterator[MergedKey]:
        """Yield the same as `below`, and put off making the keys of a long list where that is possible."""
        items = self.items() if self.distinct_items is None else starmap(self._distinct_item, self.distinct_items)
        return (key for key in chain(self.children(), items) if key.cells)

    @cached_property
    def distinct_items(self) -> list[tuple[Slot, int, str, str]] | None:
        """Each item with its cells and its naming field and text, if all have distinct names and need no pairing."""
        found = []
        for slot, cells in self.parts:
            is_whole = cells is slot.cells or cells == slot.cells
            for item in slot.items or ():
                if (name := literal_name(self.analysis, item, self.named_by)) is None:
                    return None
                found.append((item, item.cells if is_whole else narrowed(item.cells, cells), *name))
        return found if len({one[2:] for one in found}) == len(found) else None

    def _distinct_item(self, slot: Slot, cells: int, field: str, text: str) -> MergedKey:
        parts = [SlotPart(slot, cells)]
        return self._step(_labelled(ItemStep(field, text), parts), parts)

    @property
    def filled_cells(self) -> int:
        """The cells in which the key has an entry or an item."""
        filled = 0
        for slot, cells in self.parts:
            masks = {id(inner.cells): inner.cells for inner in slot.below()}
            filled |= union(masks.values()) & cells
        return filled

    def children(self) -> list[MergedKey]:
        by_identity: dict[Hashable, MergedKey] = {}
        for slot, cells in self.parts:
            for identity, child in (slot.children or {}).items():
                if identity not in by_identity:
                    by_identity[identity] = self._step(child.name or "", [])
                by_identity[identity].parts.append(SlotPart(child, narrowed(child.cells, cells)))
        return list(by_identity.values())

    def item_parts(self) -> list[SlotPart]:
        """Return the items as they stand in the tree, without pairing them."""
        parts = []
        for slot, cells in self.parts:
            is_whole = cells is slot.cells  # then there is nothing to cut off, and no mask need be read
            for item in slot.items or ():
                parts.append(SlotPart(item, item.cells if is_whole else narrowed(item.cells, cells)))
        return parts

    def items(self, around: Slot | None = None) -> list[MergedKey]:
        """Return the items, paired across layers and cells. With `around`, only those that share a name with it."""
        if self.distinct_items is not None:
            return [self._distinct_item(*one) for one in self.distinct_items if around in (None, one[0])]
        listed, named_by = self.item_parts(), self.named_by
        wanted = {name for part in listed if part.slot is around for name in self._names_of(part)}
        if around and None not in wanted:
            texts = {name.value for name in wanted if name}
            candidates = (part for part in listed if not _is_other_text(part.slot, texts))
            listed = [part for part in candidates if not wanted.isdisjoint(self._names_of(part))]
        present = [part for part in listed if part.cells]
        by_name: dict[ItemStep | None, list[SameItem]] = {}
        for same in pair_items([ItemList(self.analysis, present)], named_by):
            by_name.setdefault(same.name, []).append(same)
        order = {part.slot: index for index, part in enumerate(listed)}
        by_step: dict[ItemStep, list[SlotPart]] = {}
        for name, namesakes in by_name.items():
            by_step |= self._unnamed(namesakes, present) if name is None else _numbered(name, namesakes, order)
        if len(present) < len(listed):
            self._add_absent(by_step, listed)
        steps = sorted(by_step, key=lambda step: min(order[part.slot] for part in by_step[step]))
        return [self._step(_labelled(step, by_step[step]), joined_parts(by_step[step])) for step in steps]

    def _names_of(self, item: SlotPart) -> list[ItemStep | None]:
        """Return an item's names. One that no cell has is named as in the first cell that it was written for."""
        if not item.cells:
            item = SlotPart(item.slot, 1 << lowest(item.slot.writes[0].cells or 1))
        return [name for name, _ in names(self.analysis, item, self.named_by)]

    def _step(self, step: Step, parts: list[SlotPart]) -> MergedKey:
        schema = self.schema.under(step if isinstance(step, str) else None)
        return MergedKey(self.analysis, self.at.then(step), schema, parts, self.scope, self)

    def _unnamed(self, paired: list[SameItem], present: list[SlotPart]) -> dict[ItemStep, list[SlotPart]]:
        """Give each unnamed item a step that leads back to it: its position, or else a field that only it has."""
        slots = {part.slot for same in paired for part in same.parts[0]}
        by_position: dict[ItemStep, list[SlotPart]] = {}
        of_named = set()
        for position, part in positions(present):
            if part.slot in slots:
                by_position.setdefault(ItemStep(position=position), []).append(part)
            else:
                of_named.add(ItemStep(position=position))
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

    def _shared_name(self, same: SameItem, label: str) -> ItemStep | None:
        found = {name for part in same.parts[0] for name, _ in names(self.analysis, part, [label])}
        return found.pop() if len(found) == 1 else None

    def _add_absent(self, by_step: dict[ItemStep, list[SlotPart]], listed: list[SlotPart]) -> None:
        """Put each item that no cell has with those of its name, or of its position in the layer that brought it."""
        counts: Counter[Hashable] = Counter()
        for slot, cells in listed:
            source = (slot.parent, slot.writes[0].layer)
            if not cells:
                name = self._names_of(SlotPart(slot, 0))[0]
                by_step.setdefault(name or ItemStep(position=counts[source]), []).append(SlotPart(slot, 0))
            counts[source] += 1


def naming_fields(schema: Schema) -> tuple[str, ...]:
    listed = schema.option("list")
    return listed.named_by if listed else ()


def joined_parts(parts: list[SlotPart]) -> list[SlotPart]:
    """Make one part of those that have the same slot."""
    if len(parts) == 1:
        return parts
    return [SlotPart(*pair) for pair in cells_by(parts).items()]


def _is_other_text(item: Slot, texts: set[str | None]) -> bool:
    """Return whether an item is plainly none of the texts, which is much quicker to see than its name."""
    return all(
        one.kind == "scalar" and one.template is None and key_text(one.value) not in texts for one in item.writes
    )


def _labelled(step: ItemStep, parts: list[SlotPart]) -> ItemStep:
    """Give an item that only its script tells from the others the short name of that script."""
    if step.value is not None and "\n" in step.value:
        _, write = naming_write(parts[0].slot, [step.field])
        if write and lines_of(script := Value(write, step.value)):
            return step._replace(label=script_name(script))
    return step


def _numbered(name: ItemStep, namesakes: list[SameItem], order: dict[Slot, int]) -> dict[ItemStep, list[SlotPart]]:
    if len(namesakes) == 1:
        return {name: namesakes[0].parts[0]}
    parts = sorted((part for same in namesakes for part in same.parts[0]), key=lambda part: order[part.slot])
    by_step: dict[ItemStep, list[SlotPart]] = {}
    for position, part in positions(parts):
        by_step.setdefault(name._replace(position=position or None), []).append(part)
    return by_step


def root_key(analysis: Analysis, cells: int | None = None) -> MergedKey:
    cells = analysis.space.selected if cells is None else cells
    return MergedKey(analysis, KeyPath(), analysis.schema, [SlotPart(analysis.tree, cells)], cells)


def sections(analysis: Analysis, cells: int | None = None) -> list[MergedKey]:
    """Return the top-level keys that make up a result."""
    by_name = {str(key.at): key for key in root_key(analysis, cells).children()}
    return [by_name[name] for name in analysis.sections if name in by_name]


def keys_of(analysis: Analysis, slot: Slot, cells: int | None = None) -> list[MergedKey]:
    """Return the keys that a slot is part of. There are several if its item's name or position depends on the cell."""
    keys = [root_key(analysis, cells)]
    for step in slot.lineage():
        below = [inner for key in keys for inner in (key.items(step) if step.name is None else key.children())]
        keys = [key for key in below if any(part.slot is step for part in key.parts)]
        # A slot stands without cells under the other names of its item. Those count only if it has cells nowhere.
        keys = [key for key in keys if any(part.slot is step and part.cells for part in key.parts)] or keys
    # The keys that name inherited files are no part of the effective config.
    return keys_of(analysis.as_written, slot, cells) if analysis.inheritance and not keys else keys
