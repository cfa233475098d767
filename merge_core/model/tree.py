"""The merged result of all cells at once: a slot for each key path, holding every write to it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

from merge_core.base.cells import without
from merge_core.base.text import Span
from merge_core.syntax.nodes import Kind, Mapping, Node, Scalar, narrowest

Verb = Literal["write", "set", "replace", "prepend", "append", "remove", "unset", "default"]


@dataclass(eq=False)
class Layer:
    label: str  # as `order` lists it
    path: str  # as its folder lists it, which may be a link to the node's document
    node: Node
    cells: int


class Write:
    """One layer's word on one slot."""

    __slots__ = (
        "cells",
        "fates",
        "key",
        "kind",
        "layer",
        "node",
        "opens",
        "order",
        "secret",
        "slot",
        "survives",
        "template",
        "value",
        "verb",
        "via",
    )

    def __init__(
        self, slot: Slot, key: Node | None, node: Node, layer: Layer, cells: int, order: int, verb: Verb = "write"
    ) -> None:
        self.slot = slot
        self.key = key  # None for a list item
        self.node = node  # as written, with any directive around it
        self.value = node  # what the directive holds
        self.layer = layer
        self.cells = cells  # where it applies
        self.order = order
        self.verb = verb
        self.kind: Kind | None = None  # None if it gives the slot no value
        self.survives = 0
        self.opens = without(cells, slot.cells) if slot.cells else cells  # where it fixes the key's position
        self.fates: tuple[tuple[Write, int], ...] = ()  # the writes that displaced it, and where
        self.via: tuple[Mapping, ...] = ()  # the includes that lead to it
        self.secret = False
        self.template: str | None = None  # its text, if `${name}` in there is replaced

    @property
    def span(self) -> Span:
        return self.key.span if self.key else self.node.span.first_line()

    @property
    def value_span(self) -> Span:
        return narrowest(self.key, self.value)

    @property
    def source(self) -> Span:
        """Where the value comes from: in an included file, that file."""
        return self.span if not self.key or self.key.document is self.value.document else self.value_span


class Slot:
    __slots__ = ("cells", "children", "items", "key", "lists", "maps", "name", "parent", "writes")

    def __init__(self, parent: Slot | None = None, key: Node | None = None, name: str | None = None) -> None:
        self.parent = parent
        self.key = key
        self.name = name  # None for the root and for list items
        self.writes: list[Write] = []
        self.cells = self.maps = self.lists = 0  # where it has any value, a map, a list
        self.children: dict[Hashable, Slot] | None = None
        self.items: list[Slot] | None = None  # one order serves all cells, because layers have one order

    def get(self, *names: str) -> Slot | None:
        slot: Slot | None = self
        for name in names:
            slot = slot.children.get(name) if slot and slot.children else None
        return slot

    def child(self, key: Node) -> Slot:
        if self.children is None:
            self.children = {}
        identity = key.identity
        slot = self.children.get(identity)
        if slot is None:
            slot = self.children[identity] = Slot(self, key, key.label)
        return slot

    def keyed(self) -> list[Slot]:
        return list(self.children.values()) if self.children else []

    def below(self) -> list[Slot]:
        return [*self.keyed(), *(self.items or ())]

    def walk(self) -> Iterator[Slot]:
        pending = [self]
        while pending:
            slot = pending.pop()
            yield slot
            if slot.children or slot.items:
                pending += reversed(slot.below())

    def lineage(self) -> list[Slot]:
        """The slots from just below the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else []

    def holding(self, kind: Kind) -> int:
        if kind == "scalar":
            return without(self.cells, self.maps | self.lists)
        return self.maps if kind == "map" else self.lists

    def survivors(self, cells: int) -> list[Write]:
        return [write for write in self.writes if write.survives & cells]

    def scalars(self) -> list[tuple[Write, Scalar]]:
        """The scalar writes that survive somewhere."""
        return [(w, w.value) for w in self.writes if w.survives and isinstance(w.value, Scalar)]

    def hold(self, write: Write, kind: Kind, cells: int) -> None:
        write.kind, write.survives = kind, cells
        self.cells = self.cells | cells if self.cells else cells
        if kind == "map":
            self.maps = self.maps | cells if self.maps else cells
        elif kind == "list":
            self.lists = self.lists | cells if self.lists else cells


class Eraser:
    """Takes values out of some cells. Masks that were one object stay one, as each can be 125 kB."""

    def __init__(self, cells: int) -> None:
        self.cells = cells
        self._splits: dict[int, tuple[int, int, int]] = {}

    def split(self, mask: int) -> tuple[int, int]:
        """The part of a mask that is erased, and the part that stays."""
        known = self._splits.get(id(mask))
        if known is None:
            lost = mask & self.cells
            # Holding the mask keeps its id from being used again.
            known = self._splits[id(mask)] = (lost, mask ^ lost if lost else mask, mask)
        return known[0], known[1]

    def erase(self, slot: Slot, culprit: Write | None) -> int:
        """Returns the cells in which there was something to erase."""
        erased, slot.cells = self.split(slot.cells)
        if not erased:
            return 0
        slot.maps, slot.lists = self.split(slot.maps)[1], self.split(slot.lists)[1]
        for write in slot.writes:
            lost, write.survives = self.split(write.survives)
            if lost and culprit:
                write.fates += ((culprit, lost),)
        for below in slot.below():
            self.erase(below, culprit)
        return erased
