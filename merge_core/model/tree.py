"""The merged result of all cells at once: a slot for each key path, holding every write to it.

Links that point upwards (`Slot.parent`, `Write.slot`) are weak. The tree thus has no cycles, and the analysis that an
edit leaves behind is freed at once, with no work for the garbage collector.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar, TypeVarTuple, cast
from weakref import ref

from merge_core.base import cancellation
from merge_core.base.cell_index import CellIndex, T
from merge_core.base.cells import combined, without
from merge_core.base.text import Span
from merge_core.syntax.nodes import Kind, Mapping, Node, Scalar, narrowest

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Verb = Literal["write", "set", "replace", "prepend", "append", "remove", "unset", "default"]

_DROPPED = "This part of the tree has outlived its analysis"

# For each axis that a layer's path names, the values that it allows.
Condition = dict[str, tuple[str, ...]]


class Rank(NamedTuple):
    """A layer's place in the merge order. A layer of a higher rank is merged later."""

    stage: int = 0
    axis_count: int = 0
    positions: tuple[int, ...] = ()  # of its axes in the matrix
    narrowness: int = 0  # minus the number of its values
    values: tuple[str, ...] = ()


@dataclass(eq=False)
class Layer:
    label: str  # as `order` lists it
    path: str  # as its folder lists it, which may be a link to the node's document
    node: Node
    cells: int  # where it applies
    rank: Rank = field(default_factory=Rank)
    condition: Condition = field(default_factory=dict)
    has_match: bool = False  # its own text narrows the condition


class Write:
    """One assignment to a key by one layer."""

    __slots__ = (
        "_slot",
        "cells",
        "effective_cells",
        "key",
        "kind",
        "layer",
        "node",
        "opens",
        "order",
        "overridden_by",
        "template",
        "value",
        "verb",
        "via",
    )

    def __init__(
        self,
        slot: Slot,
        key: Node | None,
        node: Node,
        layer: Layer,
        cells: int,
        order: int,
        verb: Verb = "write",
        kind: Kind | None = None,
        via: tuple[Mapping, ...] = (),
    ) -> None:
        self._slot = ref(slot)
        self.key = key  # This is None for a list item.
        self.node = node  # The value as it is written, with any directive around it.
        self.value = node  # The value inside the directive.
        self.layer = layer
        self.cells = cells  # The cells that it applies to.
        self.order = order
        self.verb = verb
        self.kind = kind  # This is None if it gives the slot no value.
        self.effective_cells = cells if kind else 0  # The cells in which it is part of the result.
        self.opens = cells  # The cells in which the key is new, so that this write fixes its position.
        self.overridden_by: tuple[tuple[Write, int], ...] = ()  # The writes that override it, with their cells.
        self.via = via  # The includes that lead to it.
        self.template: str | None = None  # Its text, if that has variables.

    def copied_to(self, slot: Slot) -> Write:
        """Return an equal write for a slot of another tree. It is not added to that slot."""
        twin = Write(slot, self.key, self.node, self.layer, self.cells, self.order, self.verb)
        twin.value, twin.kind, twin.via, twin.template = self.value, self.kind, self.via, self.template
        twin.effective_cells, twin.opens, twin.overridden_by = self.effective_cells, self.opens, self.overridden_by
        return twin

    @property
    def slot(self) -> Slot:
        slot = self._slot()
        if slot is None:
            raise ReferenceError(_DROPPED)
        return slot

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
    __slots__ = (
        "__weakref__",
        "_derived",
        "_parent",
        "cells",
        "children",
        "items",
        "key",
        "lists",
        "maps",
        "name",
        "writes",
    )

    def __init__(self, parent: Slot | None = None, key: Node | None = None, name: str | None = None) -> None:
        self._parent = None if parent is None else ref(parent)
        self.key = key
        self.name = name  # None for the root and for list items
        self.writes: list[Write] = []
        self.cells = 0  # where it has any value
        self.maps = 0  # where that is a map
        self.lists = 0  # where that is a list
        self.children: dict[Hashable, Slot] | None = None
        self.items: list[Slot] | None = None  # one order serves all cells, because layers have one order
        self._derived: dict[object, object] | None = None

    def derive(self, function: Callable[[Slot, *Arguments], Result], *arguments: *Arguments) -> Result:
        """Return the result of a function of this finished branch, which is computed only once."""
        if self._derived is None:
            self._derived = {}
        key = (function, *arguments)
        if key not in self._derived:
            self._derived[key] = function(self, *arguments)
        return cast(Result, self._derived[key])

    @property
    def parent(self) -> Slot | None:
        if self._parent is None:
            return None
        parent = self._parent()
        if parent is None:
            raise ReferenceError(_DROPPED)
        return parent

    def get(self, *names: str) -> Slot | None:
        slot = self
        for name in names:
            if not slot.children or name not in slot.children:
                return None
            slot = slot.children[name]
        return slot

    def child(self, key: Node) -> Slot:
        if self.children is None:
            self.children = {}
        slot = self.children.get(key.identity)
        if slot is None:
            slot = self.children[key.identity] = Slot(self, key, key.label)
        return slot

    def keyed(self) -> list[Slot]:
        return list(self.children.values()) if self.children else []

    def below(self) -> list[Slot]:
        return [*(self.children.values() if self.children else ()), *(self.items or ())]

    def walk(self) -> Iterator[Slot]:
        pending = [self]
        while pending:
            slot = pending.pop()
            yield slot
            if slot.children or slot.items:
                pending += reversed(slot.below())

    def lineage(self) -> list[Slot]:
        """The slots from just below the root down to this one."""
        parent = self.parent
        return [] if parent is None else [*parent.lineage(), self]

    @property
    def section(self) -> str | None:
        """The name of the top-level key that the slot is, or lies under."""
        return self.lineage()[0].name

    def key_path(self) -> str:
        """Such as `config.os.users[].name`."""
        steps = ("[]" if step.name is None else f".{step.name}" for step in self.lineage())
        return "".join(steps).removeprefix(".")

    def holding(self, kind: Kind) -> int:
        if kind == "scalar":
            return without(self.cells, self.maps | self.lists)
        return self.maps if kind == "map" else self.lists

    def effective_writes(self, cells: int, index: CellIndex | None = None) -> list[Write]:
        """The writes that give it its value in some of the cells."""
        if not self.cells & cells:
            return []
        writes = index.candidates(self.writes, cells) if index else self.writes
        return [write for write in writes if write.effective_cells & cells]

    def scalars(self) -> list[tuple[Write, Scalar]]:
        """The scalar writes that survive somewhere."""
        return [(w, w.value) for w in self.writes if w.effective_cells and isinstance(w.value, Scalar)]

    def hold(self, write: Write, kind: Kind, cells: int) -> None:
        """Lets the write give the slot its value in these cells."""
        write.kind, write.effective_cells = kind, cells
        before = self.cells
        self.cells = combined(before, cells)
        # A slot nearly always has one kind, and then one mask serves for both.
        if kind == "map":
            self.maps = self.cells if self.maps is before else combined(self.maps, cells)
        elif kind == "list":
            self.lists = self.cells if self.lists is before else combined(self.lists, cells)


class Eraser:
    """Takes values out of some cells. Masks that were one object stay one, as each can be 125 kB."""

    def __init__(self, cells: int, index: CellIndex | None = None, overridden: list[Write] | None = None) -> None:
        self.cells = cells
        self._index = index
        self._overridden = [] if overridden is None else overridden  # It gets the writes that are left no cell.
        # By the id of a mask: its two parts, and the mask itself, held so that its id is not used again.
        self._splits: dict[int, tuple[int, int, int]] = {}

    def split(self, mask: int) -> tuple[int, int]:
        """The part of a mask that is erased, and the part that stays."""
        known = self._splits.get(id(mask))
        if known is None:
            lost = mask & self.cells
            kept = mask ^ lost if lost else mask
            known = self._splits[id(mask)] = (lost, kept, mask)
        return known[0], known[1]

    def erase(self, slot: Slot, overrider: Write | None) -> int:
        """Return the cells in which there was something to erase."""
        erased, kept = self.split(slot.cells)
        if erased:
            self._erase_split(slot, overrider, erased, kept)
        return erased

    def _erase_split(self, slot: Slot, overrider: Write | None, erased: int, kept: int) -> None:
        """Erase from a slot whose own mask has been split. Nearly all that it holds has that very mask."""
        mask, slot.cells = slot.cells, kept
        if slot.maps:
            slot.maps = kept if slot.maps is mask else self.split(slot.maps)[1]
        if slot.lists:
            slot.lists = kept if slot.lists is mask else self.split(slot.lists)[1]
        for write in slot.writes if len(slot.writes) == 1 else self._candidates(slot.writes):
            if own := write.effective_cells:
                lost, write.effective_cells = (erased, kept) if own is mask else self.split(own)
                if lost and overrider:
                    write.overridden_by += ((overrider, lost),)
                    if not write.effective_cells:
                        self._overridden.append(write)
        if slot.children or slot.items:
            cancellation.checkpoint()
            for below in (*(slot.children or {}).values(), *(self._candidates(slot.items) if slot.items else ())):
                if below.cells is mask:
                    self._erase_split(below, overrider, erased, kept)
                elif below.cells:
                    self.erase(below, overrider)

    def _candidates(self, things: Sequence[T]) -> Sequence[T]:
        return self._index.candidates(things, self.cells) if self._index else things
