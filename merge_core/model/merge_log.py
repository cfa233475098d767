"""The record of a merge, from which checks and features learn what each write did."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from merge_core.model.tree import Write


class Removal(NamedTuple):
    """A write that deletes a key, or that names an item to take out of its list."""

    write: Write
    hits: int  # The cells in which there was something to remove.


class ForcedWrite(NamedTuple):
    """A write whose directive sets a value regardless of the earlier ones."""

    write: Write
    overridden: list[Write]


class RepeatedItem(NamedTuple):
    """An item that is appended to a list which has an equal one from an earlier layer."""

    item: Write
    inherited: Write
    cells: int  # The cells in which the list has both.


@dataclass(frozen=True)
class MergeLog:
    """Every list here grows while the layers are merged, and is only read after that."""

    writes: list[Write] = field(default_factory=list)  # These are in merge order, as `Write.order` numbers them.
    # For each file, the writes whose key or value stands in it. A hover would otherwise have to look at all writes.
    writes_by_path: defaultdict[str, list[Write]] = field(default_factory=lambda: defaultdict(list))
    templates: list[Write] = field(default_factory=list)  # The writes whose string is a template.
    overridden: list[Write] = field(default_factory=list)  # The writes that are left in effect in no cell.
    removals: list[Removal] = field(default_factory=list)
    overrides: list[ForcedWrite] = field(default_factory=list)
    repeated_items: list[RepeatedItem] = field(default_factory=list)

    def add(self, write: Write) -> None:
        node, key = write.node, write.key
        self.writes.append(write)
        if write.verb != "default" or node.start != node.end:
            self.writes_by_path[node.document.path].append(write)
            if node.via and key and key.document is not node.document:
                self.writes_by_path[key.document.path].append(write)
