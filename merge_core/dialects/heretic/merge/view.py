"""The merged values of a profile's one cell, as checks read them."""

from __future__ import annotations

from dataclasses import dataclass

from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node


def current(slot: Slot | None) -> Write | None:
    """Return the last write that is in effect at a slot."""
    return next((write for write in reversed(slot.writes) if write.survives), None) if slot else None


def parent_of(write: Write) -> Node:
    """Return the map or list that the value is written in."""
    assert write.slot.parent is not None
    return next(parent.value for parent in write.slot.parent.writes if parent.layer is write.layer)


@dataclass(frozen=True)
class MergedView:
    """A place in the merged tree. Each method takes the keys that lead on from here."""

    slot: Slot

    def write(self, *keys: str) -> Write | None:
        return current(self.slot.get(*keys))

    def text(self, *keys: str) -> str | None:
        """None for a value that heretic takes as not set."""
        write = self.write(*keys)
        return write.value.label if write and not is_falsy(write.value) else None

    def map(self, *keys: str) -> MergedView | None:
        slot = self.slot.get(*keys)
        return MergedView(slot) if slot and slot.maps else None

    def values(self, *keys: str) -> list[Write]:
        """Those of a map."""
        slot = self.slot.get(*keys)
        return _current_of(slot.keyed()) if slot else []

    def items(self, *keys: str) -> list[Write]:
        """Those of a list."""
        slot = self.slot.get(*keys)
        return _current_of(slot.items or []) if slot else []

    def records(self, *keys: str) -> list[MergedView]:
        """The items of a list, to look into."""
        return [MergedView(item.slot) for item in self.items(*keys)]


def _current_of(slots: list[Slot]) -> list[Write]:
    return [write for write in map(current, slots) if write is not None]
