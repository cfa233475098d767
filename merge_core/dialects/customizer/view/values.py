"""The view that rules have of a config: in all cells at once, and as Go's YAML library decodes it.

Every answer is a set of cells. A rule combines those, so it costs the same for two cells as for a million.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from merge_core.base.cells import common, union, without
from merge_core.checking.blurring import Blur, has_own_text
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.view.context import Reading
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Scalar


class Text(NamedTuple):
    text: str
    cells: int
    write: Write


class Part:
    """A key or a list item, whether any layer writes it or not."""

    __slots__ = ("name", "parent", "reading", "slot", "within")

    def __init__(
        self, reading: Reading, slot: Slot | None, within: int, parent: Part | None = None, name: str = ""
    ) -> None:
        self.reading = reading
        self.slot = slot
        self.within = within  # the cells that are asked about; every answer lies in them
        self.parent = parent
        self.name = name

    def __getitem__(self, name: str) -> Part:
        slot = self.slot
        child = slot.children.get(name) if slot and slot.children else None
        return Part(self.reading, child, self.within, self, name)

    def only(self, cells: int) -> Part:
        return Part(self.reading, self.slot, common(self.within, cells), self.parent, self.name)

    def items(self) -> list[Part]:
        """Each is asked about in the cells that have it. Null items vanish."""
        if self.slot is None or not self.slot.items:
            return []
        items = []
        for slot in self.slot.items:
            cells = common(slot.cells, self.within)
            if cells and not _is_null(slot.writes[0]):
                items.append(Part(self.reading, slot, cells, self))
        return items

    def items_that_may_have(self, key: str | None, texts: Container[str]) -> list[Part]:
        """Leaves out, at little cost, the items that plainly have none of the texts at a key."""
        items = []
        for slot, text in self.plain_texts(key):
            if text is not None and text not in texts:
                continue
            if not _is_null(slot.writes[0]) and (cells := common(slot.cells, self.within)):
                items.append(Part(self.reading, slot, cells, self))
        return items

    def plain_texts(self, key: str | None) -> list[tuple[Slot, str | None]]:
        """The list's items that have a key, with its text; None if that takes working out. Without a key, their own."""
        return self.slot.derive(_plain_texts, key) if self.slot else []

    def keyed(self) -> list[Part]:
        """The values of a map with free keys, each in the cells that have it."""
        children = self.slot.keyed() if self.slot else []
        return [Part(self.reading, slot, slot.cells & self.within, self, slot.name or "") for slot in children]

    @property
    def first_write(self) -> Write:
        """Of a part that some layer writes. Inside a list item it is the only one."""
        assert self.slot is not None
        return self.slot.writes[0]

    @property
    def maps(self) -> int:
        return common(self.slot.maps, self.within) if self.slot else 0

    @property
    def present(self) -> int:
        """The cells in which it has any value but null."""
        if self.slot is None:
            return 0
        cells = common(self.slot.cells, self.within)
        for write in self.slot.writes:
            if _is_null(write):
                cells = without(cells, write.survives)
        return cells

    @property
    def given(self) -> int:
        """The cells in which it is present, and neither an empty string nor an empty list."""
        if self.slot is None:
            return 0
        cells = without(self.present, self.slot.lists)
        for write in self.slot.writes:
            if write.template is None:
                if type(write.value) is Scalar and not write.value.text:
                    cells = without(cells, write.survives)
            elif write.survives and not has_own_text(write.template):
                cells = without(cells, self.reading.template_texts(write, _empty_or_not).get("", 0))
        if self.slot.items:
            filled = {id(item.cells): item.cells for item in self.slot.items if not _is_null(item.writes[0])}
            cells |= union(filled.values()) & self.within
        return cells

    @property
    def lacking(self) -> int:
        """The cells in which it is not given, and no other fault can be the reason."""
        return self.sure(without(self.within, self.given))

    @property
    def absent(self) -> int:
        """The cells in which it is not present, and no other fault can be the reason."""
        return self.sure(without(self.within, self.present))

    def texts(self, blur: Blur | None = None) -> list[Text]:
        """Its texts, but not those that have been refused or are unknown until the build."""
        if self.slot is None:
            return []
        reading = self.reading
        sound = without(self.within, reading.refused.get(self.slot, 0))
        found = []
        for write in self.slot.writes:
            cells = common(write.survives, sound)
            node = write.value
            if not cells or type(node) is not Scalar or node.value is None:
                continue
            if write.template is None:
                found.append(Text(reading.invocation.text_of(node), cells, write))
                continue
            for text, having in reading.template_texts(write, blur).items():
                if having & cells:
                    found.append(Text(text, having & cells, write))
        return found

    def where(self, test: Callable[[str], object]) -> int:
        """The cells in which it has a text that passes the test."""
        cells = 0
        for found in self.texts():
            if test(found.text):
                cells |= found.cells
        return cells

    def equals(self, *texts: str) -> int:
        return self.where(texts.__contains__)

    @property
    def is_true(self) -> int:
        """The cells in which a boolean field is true."""
        return self.where(lambda text: text.lower() == "true" or boolean_of(text))

    def differs(self, *texts: str) -> int:
        """The cells in which it surely has none of the texts. What is absent has none."""
        return self.never(texts.__contains__)

    def never(self, test: Callable[[str], object]) -> int:
        """The cells in which it surely has no text that passes the test."""
        cells = without(self.within, self.where(test))
        return without(cells, self.unknown) if cells else 0

    @property
    def unknown(self) -> int:
        """The cells in which a scalar's text cannot be told, or whether it has one."""
        known = self.absent
        for found in self.texts():
            known |= found.cells
        return without(self.within, self.sure(known))

    def sure(self, cells: int) -> int:
        """Those of the cells in which no fault, here or above, may have kept something from it."""
        if not cells:
            return 0
        reading = self.reading
        if self.slot is None:
            cells = self.parent.sure(cells) if self.parent else cells
            if reading.unsure and self.parent and self.parent.slot:
                cells = reading.withhold(cells, _key_doubts(reading, self.parent.slot, self.name))
        else:
            cells = reading.reportable(cells, self.slot)
            if reading.refused or reading.unsure:
                cells = reading.withhold(cells, _slot_doubts(reading, self.slot))
        if self.name in reading.misplaced:
            written = self.slot.cells if self.slot else 0
            cells = reading.withhold(cells, without(reading.misplaced[self.name], written))
        return cells

    @property
    def doubt(self) -> int:
        return without(self.within, self.sure(self.within))

    def writes(self, cells: int) -> Iterator[tuple[Write, int]]:
        """For each of the cells, the write that first gives it something. Lists that add no item come last."""
        writes = self.slot.survivors(cells) if self.slot else []
        adding = {item.first_write.layer for item in self.only(cells).items()}
        for write in sorted(writes, key=lambda write: write.layer not in adding):
            if own := write.survives & cells:
                yield write, own
                cells = without(cells, own)


def _plain_texts(holder: Slot, key: str | None) -> list[tuple[Slot, str | None]]:
    found = []
    for item in holder.items or ():
        slot = item if key is None else item.children and item.children.get(key)
        if slot:
            write = slot.writes[0]
            is_plain = write.template is None and type(write.value) is Scalar and type(write.value.value) is str
            found.append((item, write.value.label if is_plain else None))
    return found


def _is_null(write: Write) -> bool:
    return type(write.value) is Scalar and write.value.value is None


def _empty_or_not(text: str) -> str:
    return "x" if text else ""


def _key_doubts(reading: Reading, holder: Slot, name: str | None) -> int:
    return reading.unsure.get((holder, name), 0) | reading.unsure.get((holder, None), 0)


def _slot_doubts(reading: Reading, slot: Slot) -> int:
    cells = 0
    while (parent := slot.parent) is not None:
        cells |= reading.refused.get(slot, 0) | _key_doubts(reading, parent, slot.name)
        slot = parent
    return cells


def slots_at(slot: Slot | None, path: str) -> list[Slot]:
    """The slots at a path such as `disks.[].id`, also those that later layers have taken out of every cell."""
    slots = [slot] if slot else []
    for step in path.split("."):
        if step == "[]":
            slots = [item for holder in slots for item in holder.items or ()]
        else:
            slots = [holder.children[step] for holder in slots if holder.children and step in holder.children]
    return slots


def writes_of_text(slot: Slot | None, path: str, text: str) -> list[Write]:
    """The writes at a path that spell out a text, whether they survive or not."""
    writes = (write for found in slots_at(slot, path) for write in found.writes)
    return [write for write in writes if write.kind == "scalar" and write.value.label == text]
