"""Typing inside a list item, which is the commonest edit, seldom changes how the list merges.

An item's value matters to the merge only where `$remove` names it, or where another item has it too.
"""

from collections import Counter
from typing import NamedTuple

from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REPLACE
from merge_core.dialects.tailor.merge.node_pairs import Successors, say_the_same, succeeds
from merge_core.dialects.tailor.merge.results import Log
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Mapping, Node, Sequence


class Rewording(NamedTuple):
    """Two versions of an item that differ only in the text of their values."""

    old: Node
    new: Node


def rewordings_in(old: Node, new: Node, successors: Successors) -> list[Rewording] | None:
    """Compares two versions of a list, or of the directives that edit one. None if they differ in another way."""
    if not succeeds(old, new, successors) or old.tag.startswith("!"):
        return None
    if not isinstance(old, Mapping) or not isinstance(new, Mapping):
        return _in_items(old, new, successors)
    if len(old.entries) != len(new.entries):
        return None
    found = []
    for (old_key, old_body), (new_key, new_body) in zip(old.entries, new.entries, strict=True):
        if not say_the_same(old_key, new_key, successors):
            return None
        if say_the_same(old_body, new_body, successors):
            continue
        if old_key.label not in (APPEND, PREPEND, REPLACE) or not succeeds(old_body, new_body, successors):
            return None
        inner = _in_items(old_body, new_body, successors)
        if inner is None:
            return None
        found += inner
    return found


def _in_items(old: Node, new: Node, successors: Successors) -> list[Rewording] | None:
    # The merge may hold copies of an included list's items, and those have no successors.
    if not isinstance(old, Sequence) or not isinstance(new, Sequence) or old.via or len(old.items) != len(new.items):
        return None
    found = []
    for before, after in zip(old.items, new.items, strict=True):
        if say_the_same(before, after, successors):
            continue
        if before.marked or after.marked or not say_the_same(before, after, successors, any_text=True):
            return None
        found.append(Rewording(before, after))
    return found


def merges_as_before(slot: Slot, rewordings: list[Rewording], log: Log) -> bool:
    """Whether each reworded item is, in both versions, the only one of its value in the list and its removals."""
    writes = [item.writes[0] for item in slot.items or ()]
    # With directives in it, an item's value is not the one that is written.
    if any(write.node.marked and write.kind != "scalar" for write in writes):
        return False
    counts = Counter(write.value.identity for write in writes)
    counts.update(write.node.identity for write, _ in log.removals if write.slot is slot)
    counts.update(new.identity for old, new in rewordings if new.identity != old.identity)
    return all(counts[old.identity] == counts[new.identity] == 1 for old, new in rewordings)


def forget_old_wording(slot: Slot, rewordings: list[Rewording]) -> None:
    """Drops what checks have worked out from the list and from those items."""
    slot.forget_derived()
    reworded = {old for old, _ in rewordings}
    for item in slot.items or ():
        if item.writes[0].node in reworded:
            for inner in item.walk():
                inner.forget_derived()
