"""Merges one layer into the tree, by a table of strategies."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from merge_core.dialects.heretic.merge.strategies import Path, Table
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, entries_of

CELL = 1  # a profile is a space of one cell

# Given a path, its key and value, and the value that is there already: what is merged. None if nothing is.
Quirks = Callable[[Path, Node, Node, Write | None], Node | None]


def current(slot: Slot | None) -> Write | None:
    """The last write that counts."""
    if slot is None:
        return None
    return next((write for write in reversed(slot.writes) if write.survives), None)


def parent_of(write: Write) -> Node:
    """The map or list that the value is written in."""
    assert write.slot.parent is not None
    return next(parent.value for parent in write.slot.parent.writes if parent.layer is write.layer)


def as_written(path: Path, key: Node, node: Node, old: Write | None) -> Node:
    return node


@dataclass(frozen=True)
class Fold:
    analysis: Analysis
    layer: Layer
    table: Table
    quirks: Quirks = as_written

    def into(self, section: Slot) -> None:
        if isinstance(self.layer.node, Mapping):
            self._merge(self._write(section, None, self.layer.node, self.layer.node), ())

    def _merge(self, write: Write, path: Path) -> None:
        slot, value = write.slot, write.value
        strategy = self.table.strategy(path, value.kind)
        meets_its_kind = bool(slot.holding(value.kind))
        if strategy == "replace" or not meets_its_kind:
            Eraser(CELL).erase(slot, write)
        slot.hold(write, value.kind, CELL)
        if strategy in ("shallow", "deep"):
            self._merge_keys(write, path)
        else:
            self._add_content(write)
        if strategy == "union" and meets_its_kind:
            _drop_repeated_scalars(slot)

    def _merge_keys(self, parent: Write, path: Path) -> None:
        for key, node in entries_of(parent.value):
            inner = (*path, key.label)
            value = self.quirks(inner, key, node, current(parent.slot.get(key.label)))
            if value is not None:
                self._merge(self._write(parent.slot.child(key), key, node, value), inner)

    def _add_content(self, parent: Write) -> None:
        """Writes what a map or list holds just as it is: no strategy reaches in there."""
        slot = parent.slot
        for key, node in entries_of(parent.value):
            self._add(slot.child(key), key, node)
        if isinstance(parent.value, Sequence):
            items = [Slot(slot) for _ in parent.value.items]
            slot.items = [*(slot.items or ()), *items]
            for item, node in zip(items, parent.value.items, strict=True):
                self._add(item, None, node)

    def _add(self, slot: Slot, key: Node | None, node: Node) -> None:
        write = self._write(slot, key, node, node)
        slot.hold(write, node.kind, CELL)
        self._add_content(write)

    def _write(self, slot: Slot, key: Node | None, node: Node, value: Node) -> Write:
        write = self.analysis.write(slot, key, node, self.layer, CELL)
        write.value = value
        return write


def _drop_repeated_scalars(slot: Slot) -> None:
    seen: set[Hashable] = set()
    for item in slot.items or ():
        value = item.writes[0].value
        if item.cells and isinstance(value, Scalar):
            if value.identity in seen:
                Eraser(CELL).erase(item, None)
            seen.add(value.identity)
