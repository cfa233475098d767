"""Gives checks access to the merged values of a profile's single cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node


def effective_write(slot: Slot | None) -> Write | None:
    """Return the last write that is in effect at a slot."""
    return next((write for write in reversed(slot.writes) if write.effective_cells), None) if slot else None


def parent_of(write: Write) -> Node:
    """Return the map or list that the value is written in."""
    assert write.slot.parent is not None
    return next(parent.value for parent in write.slot.parent.writes if parent.layer is write.layer)


@dataclass(frozen=True)
class MergedView:
    """A position in the merged tree. Each method takes a path of keys that starts there."""

    slot: Slot

    def write(self, *keys: str) -> Write | None:
        return effective_write(self.slot.get(*keys))

    def text(self, *keys: str) -> str | None:
        """Return a value's text, or None if heretic treats the value as not set."""
        write = self.write(*keys)
        return write.value.label if write and not is_falsy(write.value) else None

    def map(self, *keys: str) -> MergedView | None:
        slot = self.slot.get(*keys)
        return MergedView(slot) if slot and slot.maps else None

    def values(self, *keys: str) -> list[Write]:
        """Return the effective write of each entry of a map."""
        slot = self.slot.get(*keys)
        return _effective_writes(slot.keyed()) if slot else []

    def items(self, *keys: str) -> list[Write]:
        """Return the effective write of each item of a list."""
        slot = self.slot.get(*keys)
        return _effective_writes(slot.items or []) if slot else []

    def records(self, *keys: str) -> list[MergedView]:
        """Return a view of each item of a list."""
        return [MergedView(item.slot) for item in self.items(*keys)]


def _effective_writes(slots: list[Slot]) -> list[Write]:
    return [write for write in map(effective_write, slots) if write is not None]


def duplicates(named: Iterable[tuple[str, Write]]) -> Iterator[tuple[Write, Write]]:
    """Yield each write whose name has occurred before, paired with the first write of that name."""
    seen: dict[str, Write] = {}
    for name, write in named:
        first = seen.setdefault(name, write)
        if first is not write:
            yield first, write
