"""Adds values to the tree that have no special syntax and meet no earlier ones, so that there is nothing to merge.

Most of a large configuration is of this kind. The slots and writes are therefore filled in here, field by field,
because the calls of their constructors would show in the time of an edit.
"""

from collections.abc import Hashable, Iterable
from itertools import repeat
from weakref import ref

from merge_core.base import cancellation
from merge_core.merge.policy import MergePolicy
from merge_core.model.merge_log import MergeLog
from merge_core.model.tree import Slot, Verb, Write
from merge_core.syntax.nodes import Mapping, Node, Sequence

_allocate = object.__new__
_NO_KEYS = repeat(None)


def plain_items(
    log: MergeLog, parent: Write, nodes: list[Node], cells: int, policy: MergePolicy, verb: Verb
) -> list[Slot]:
    """Return a slot for each of the items, which the caller must put into the parent's list."""
    return _new_slots(log, parent, zip(_NO_KEYS, nodes, strict=False), cells, policy, verb)


def add_plain_entries(
    log: MergeLog, parent: Write, entries: Iterable[tuple[Node, Node]], cells: int, policy: MergePolicy
) -> None:
    """Add entries to the parent's map, which must have none of their keys yet."""
    holder = parent.slot
    if holder.children is None:
        holder.children = {}
    _new_slots(log, parent, entries, cells, policy, "write", holder.children)


def _new_slots(
    log: MergeLog,
    parent: Write,
    members: Iterable[tuple[Node | None, Node]],
    cells: int,
    policy: MergePolicy,
    verb: Verb,
    by_key: dict[Hashable, Slot] | None = None,
) -> list[Slot]:
    holder, layer, via, writes, marker = parent._slot, parent.layer, parent.via, log.writes, policy.template_marker
    writes_by_path, items = log.writes_by_path, []
    for key, node in members:
        slot, write = _allocate(Slot), _allocate(Write)
        slot._parent = holder
        slot.key = write.key = key
        slot.writes = [write]
        slot.cells = write.cells = write.effective_cells = write.opens = cells
        slot.maps = slot.lists = 0
        slot.children = slot.items = slot.name = slot._derived = write.template = None
        write._slot = ref(slot)
        write.node = write.value = node
        write.layer = layer
        write.order = order = len(writes)
        write.verb = verb
        write.overridden_by = ()
        if node.via:
            write.via = via + node.via
            log.add(write)
        else:  # This is all that `log.add` does for such a write.
            write.via = via
            writes.append(write)
            writes_by_path[node.document.path].append(write)
        if key is None or by_key is None:
            items.append(slot)
        else:
            slot.name = key.label
            by_key[key.identity] = slot
        if not order % cancellation.STRIDE:
            cancellation.checkpoint()
        if not node.height:
            write.kind = "scalar"
            if marker and marker in node.label:
                write.template = node.label
                log.templates.append(write)
        elif isinstance(node, Mapping):
            write.kind, slot.maps, slot.children = "map", cells, {}
            _new_slots(log, write, node.entries, cells, policy, "write", slot.children)
        elif isinstance(node, Sequence):
            write.kind, slot.lists = "list", cells
            slot.items = plain_items(log, write, node.items, cells, policy.for_items, "write")
    return items
