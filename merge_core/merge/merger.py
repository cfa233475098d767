"""Merges the values of layers into the tree, for all cells at once."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import NamedTuple

from merge_core.base import cancellation
from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import combined, union, without
from merge_core.merge.plain_data import add_plain_entries, plain_items
from merge_core.merge.policy import ANY_KEY, REPLACE, Conflict, MergePolicy
from merge_core.model.merge_log import ForcedWrite, MergeLog, Removal, RepeatedItem
from merge_core.model.tree import Eraser, Layer, Slot, Verb, Write
from merge_core.syntax.nodes import Kind, Mapping, Node, Scalar, Sequence, as_string, is_null

# An item that a list already has more often than this is logged as repeating only the first ones.
_MAX_LOGGED_REPEATS = 64
_special_syntax_of = attrgetter("special_syntax")


class Contribution(NamedTuple):
    """The value that one layer gives to one top-level section of the tree, such as `config`."""

    layer: Layer
    section: str
    node: Node
    policy: MergePolicy
    key: Node | None = None  # The section's key in the layer's text, unless the whole file is the section.
    verb: Verb = "write"


def merge_contributions(tree: Slot, log: MergeLog, contributions: Iterable[Contribution]) -> None:
    """Merge the contributions, in their order, over what the tree already holds."""
    merger = Merger(log)
    for contribution in contributions:
        merger.merge_contribution(tree, contribution)


class Merger:
    """Carries out policies. Its public methods are also the operations from which directives are built."""

    def __init__(self, log: MergeLog) -> None:
        self.log = log
        self._index = CellIndex()
        # Most lists are written once, so a list's items are indexed only when a second write reaches it.
        self._items_by_identity: dict[Slot, dict[Hashable, list[Slot]]] = {}
        # The first layer nearly always has every cell. Slots share its mask, so `is` can tell that a key is not new.
        self._first_cells = 0
        self._is_within_first = True
        self._eraser = Eraser(0)

    def merge_contribution(self, tree: Slot, contribution: Contribution) -> None:
        layer, section, node, policy, key, verb = contribution
        self._layer = layer
        if layer.cells is not self._eraser.cells:
            self._eraser = Eraser(layer.cells, self._index, self.log.overridden)
            self._first_cells = self._first_cells or layer.cells
            self._is_within_first = layer.cells & self._first_cells == layer.cells
        if value := _normalized(tree, key, node, policy):
            slot = tree.child(key or as_string(node, section))
            self._merge_value(self._record(slot, key, node, layer.cells, None, verb), value, policy)

    def merge_tree(
        self, holder: Slot, source: Slot, policy: MergePolicy, cells: int, copy: Callable[[Write, Slot, int], Write]
    ) -> None:
        """Merge a branch of a finished tree into a map or a list, as if all its writes came from one layer.

        `copy` makes a write's counterpart for a slot, effective at most in the cells that it is given. Lists can only
        be appended or replaced, and `normalize` can only leave a branch out.
        """
        first = source.writes[0]
        if not _normalized(holder, first.key, first.value, policy):
            return
        slot = holder.child(source.key) if source.key else Slot(holder)
        if source.key is None:
            holder.items = holder.items or []
            holder.items.append(slot)
        cancellation.checkpoint()
        writes = [copy(write, slot, cells) for write in source.writes]
        # The writes have been merged with each other, so they override only what was there before any of them.
        for write in writes if slot.cells else ():
            write.opens = without(write.opens, slot.cells)
            if write.kind:
                kept = slot.holding(write.kind) if _is_combined(write.kind, policy) else 0
                self.erase(slot, write, without(write.effective_cells, kept))
        slot.writes += writes
        held = 0
        for write in writes:
            if write.kind:
                slot.hold(write, write.kind, write.effective_cells)
                held = combined(held, write.effective_cells)
        for inner in source.below():
            if inner.writes:
                inner_policy = policy.for_items if inner.name is None else policy.for_key(inner.name)
                self.merge_tree(slot, inner, inner_policy, held, copy)

    def delete(self, write: Write) -> None:
        """Remove the write's key, with all that it holds."""
        write.verb = "unset"
        self.log.removals.append(Removal(write, self.erase(write.slot, write, write.cells)))

    def override(self, write: Write, verb: Verb, value: Node, policy: MergePolicy) -> None:
        """Drop whatever the write's slot holds, and merge the value onto nothing."""
        self.erase(write.slot, write, write.cells)
        # One such directive right inside another overrides nothing more.
        if verb == "set" and write.verb != "set":
            earlier = self._index.candidates(write.slot.writes, write.cells)
            overridden = [old for old in earlier if old.overridden_by and old.overridden_by[-1][0] is write]
            self.log.overrides.append(ForcedWrite(write, overridden))
        write.via += value.via
        write.verb = verb
        self._merge_value(write, value, policy)

    def assign(self, write: Write, kind: Kind, cells: int, policy: MergePolicy) -> int:
        """Give the slot a value of this kind, without its content. Return those of the cells that have no conflict."""
        slot = write.slot
        if slot.cells:
            is_combined = _is_combined(kind, policy)
            if is_combined and not write.opens and write.verb == "write" and slot.holding(kind) is slot.cells:
                # Most keys of a fragment only join a map or a list that is there, which needs no operation on a mask.
                write.kind, write.effective_cells = kind, cells
                return cells
            if policy.report_conflict and (is_combined or kind == "scalar"):
                for conflict in self._conflicts(write, kind, cells, policy):
                    policy.report_conflict(conflict)
                    cells = without(cells, conflict.cells)
            else:
                self.erase(slot, write, without(cells, slot.holding(kind)) if is_combined else cells)
        slot.hold(write, kind, cells)
        return cells

    def remove_items(self, parent: Write, nodes: list[Node], cells: int, policy: MergePolicy) -> None:
        """Take every item that equals one of the nodes out of the list."""
        inherited = self._indexed_items(parent.slot, policy)
        hits: dict[Hashable, int] = {}
        for node in nodes:
            removal = self._record(parent.slot, None, node, cells, parent, "remove")
            identity = policy.identity(node)
            if identity not in hits:
                hits[identity] = 0
                for item in self._index.candidates(inherited.get(identity, ()), cells):
                    hits[identity] = combined(hits[identity], self.erase(item, removal, cells))
            self.log.removals.append(Removal(removal, hits[identity]))

    def add_items(
        self, parent: Write, front: list[Node], back: list[Node], cells: int, policy: MergePolicy, verb: Verb = "write"
    ) -> None:
        """Add items at both ends of the list. Those at the back get the verb."""
        slot = parent.slot
        first = self._new_items(parent, front, cells, policy.for_items, "prepend") if front else []
        last = self._new_items(parent, back, cells, policy.for_items, verb) if back else []
        if not slot.items:
            slot.items = first + last
            self._items_by_identity.pop(slot, None)
            return
        # A list that has just been replaced has no item left to repeat, and need not be indexed for that.
        if policy.lists != "replace" and (parent.verb not in ("set", "replace") or slot in self._items_by_identity):
            inherited = self._indexed_items(slot, policy)
            for identity, items in _grouped_by_identity(first + last, policy).items():
                if identity not in inherited:
                    inherited[identity] = items
                    continue
                if policy.lists == "append":
                    self._log_repeats(items, inherited[identity], cells)
                inherited[identity] += items
        if first:
            slot.items[:0] = first
            self._index.forget(slot.items)
        slot.items += last

    def erase(self, slot: Slot, overrider: Write | None, cells: int) -> int:
        """Take a slot's value out of some cells, and return those in which it had one."""
        eraser = self._eraser if cells is self._eraser.cells else Eraser(cells, self._index, self.log.overridden)
        return eraser.erase(slot, overrider)

    def effective_writes(self, slot: Slot, cells: int) -> list[Write]:
        """Return the writes that give the slot its value, so far, in some of the cells."""
        return slot.effective_writes(cells, self._index)

    def _record(self, slot: Slot, key: Node | None, node: Node, cells: int, parent: Write | None, verb: Verb) -> Write:
        via = parent.via + node.via if parent else node.via
        write = Write(slot, key, node, self._layer, cells, len(self.log.writes), verb, None, via)
        is_old_key = slot.cells is self._first_cells and self._is_within_first
        write.opens = 0 if is_old_key else without(cells, slot.cells)
        self.log.add(write)
        if verb != "remove":  # Such a write names an item, and gives the list no value.
            slot.writes.append(write)
        if not write.order % cancellation.STRIDE:
            cancellation.checkpoint()
        return write

    def _merge_value(self, write: Write, value: Node, policy: MergePolicy) -> None:
        write.value = value
        if value.special_syntax and policy.apply_directives and policy.apply_directives(self, write, policy):
            return
        earlier_lists = write.slot.lists if policy.lists == "union" else 0
        cells = self.assign(write, value.kind, write.cells, policy)
        verb: Verb = "default" if write.verb == "default" else "write"
        if isinstance(value, Scalar):
            self._note_template(write, value, policy)
        elif isinstance(value, Mapping):
            self._merge_entries(write, value, cells, policy, verb)
        elif isinstance(value, Sequence) and policy.lists in ("merge-by-key", "replace-by-key"):
            self._merge_items_by_key(write, value.items, cells, policy)
        elif isinstance(value, Sequence):
            self.add_items(write, [], value.items, cells, policy, verb)
            if policy.lists == "union":
                self._drop_repeats(write.slot, cells & earlier_lists, policy)

    def _merge_entries(self, parent: Write, value: Mapping, cells: int, policy: MergePolicy, verb: Verb) -> None:
        holder = parent.slot
        may_be_plain = verb == "write"
        if may_be_plain and not (holder.children or value.special_syntax) and policy.keeps_plain_entries:
            add_plain_entries(self.log, parent, value.entries, cells, policy.for_key(ANY_KEY))
            return
        common = None if policy.fields else policy.for_key(ANY_KEY)
        for entry in value.entries:
            key, node = entry
            inner = common or policy.for_key(key.label)
            slot = holder.children.get(key.identity) if holder.children else None
            if slot is None and may_be_plain and not node.special_syntax and inner.keeps_plain_data:
                add_plain_entries(self.log, parent, (entry,), cells, inner)
            elif normal := inner.normalize(holder, key, node) if inner.normalize else node:
                write = self._record(slot or holder.child(key), key, node, cells, parent, verb)
                if inner.nulls == "value" or not is_null(normal):
                    self._merge_value(write, normal, inner)
                elif inner.nulls == "delete":
                    self.delete(write)

    def _note_template(self, write: Write, value: Scalar, policy: MergePolicy) -> None:
        if policy.template_marker and policy.template_marker in value.text:
            write.template = value.text
            self.log.templates.append(write)

    def _conflicts(self, write: Write, kind: Kind, cells: int, policy: MergePolicy) -> list[Conflict]:
        slot, conflicts = write.slot, []
        same_kind = slot.holding(kind)
        if same_kind != slot.cells and (other_kind := without(slot.cells & cells, same_kind)):
            conflicts.append(Conflict(write, self.effective_writes(slot, other_kind), other_kind, True))
        if kind == "scalar" and (shared := cells & same_kind):
            identity = policy.identity(write.value)
            rivals = [old for old in self.effective_writes(slot, shared) if policy.identity(old.value) != identity]
            if rivals:
                conflicts.append(Conflict(write, rivals, union(old.effective_cells for old in rivals) & shared, False))
        return conflicts

    def _indexed_items(self, slot: Slot, policy: MergePolicy) -> dict[Hashable, list[Slot]]:
        if slot not in self._items_by_identity:
            self._items_by_identity[slot] = _grouped_by_identity(slot.items or [], policy)
        return self._items_by_identity[slot]

    def _log_repeats(self, items: list[Slot], inherited: list[Slot], cells: int) -> None:
        for old in self._index.candidates(inherited, cells)[:_MAX_LOGGED_REPEATS]:
            if shared := old.cells & cells:
                self.log.repeated_items.extend(RepeatedItem(item.writes[0], old.writes[0], shared) for item in items)

    def _drop_repeats(self, slot: Slot, cells: int, policy: MergePolicy) -> None:
        for equal_items in self._indexed_items(slot, policy).values():
            seen = 0
            for item in equal_items:
                self.erase(item, None, seen & cells)
                seen |= item.cells

    def _merge_items_by_key(self, parent: Write, nodes: list[Node], cells: int, policy: MergePolicy) -> None:
        slot = parent.slot
        if not slot.items and cells and len(set(map(policy.identity, nodes))) == len(nodes):
            slot.items = self._new_items(parent, nodes, cells, policy.for_items, "write")
            self._items_by_identity.pop(slot, None)
            return
        indexed = self._indexed_items(slot, policy)
        item_policy = policy.for_items if policy.lists == "merge-by-key" else REPLACE
        slot.items = slot.items or []
        for node in nodes:
            identity, unmatched = policy.identity(node), cells
            for item in indexed.get(identity, ()):
                if matched := item.cells & unmatched:
                    self._merge_value(self._record(item, None, node, matched, parent, "write"), node, item_policy)
                    unmatched = without(unmatched, matched)
            if unmatched:
                added = self._new_items(parent, [node], unmatched, policy.for_items, "write")
                slot.items += added
                if identity is not None:
                    indexed.setdefault(identity, []).extend(added)

    def _new_items(self, parent: Write, nodes: list[Node], cells: int, policy: MergePolicy, verb: Verb) -> list[Slot]:
        holder = parent.slot
        is_plain = policy.keeps_plain_data and verb != "default"
        if is_plain and not any(map(_special_syntax_of, nodes)):
            return plain_items(self.log, parent, nodes, cells, policy, verb)
        items = []
        for node in nodes:
            if is_plain and not node.special_syntax:
                items += plain_items(self.log, parent, [node], cells, policy, verb)
            elif value := _normalized(holder, None, node, policy):
                items.append(Slot(holder))
                self._merge_value(self._record(items[-1], None, node, cells, parent, verb), value, policy)
        return items


def _is_combined(kind: Kind, policy: MergePolicy) -> bool:
    """Say whether a value joins an earlier one of its kind, instead of replacing it."""
    return kind != "scalar" and (policy.maps if kind == "map" else policy.lists) != "replace"


def _normalized(holder: Slot, key: Node | None, node: Node, policy: MergePolicy) -> Node | None:
    return policy.normalize(holder, key, node) if policy.normalize else node


def _grouped_by_identity(items: list[Slot], policy: MergePolicy) -> dict[Hashable, list[Slot]]:
    groups: dict[Hashable, list[Slot]] = {}
    identity_of = policy.identity
    for item in items:
        if item.cells:
            write = item.writes[0]
            has_directives = write.node.special_syntax and policy.lists == "append"
            identity = _merged_identity(item) if has_directives else identity_of(write.value)
            if identity is not None:
                groups.setdefault(identity, []).append(item)
    return groups


def _merged_identity(slot: Slot) -> Hashable:
    """Return the identity that a new item's node would have if its directives were carried out in the text."""
    write = slot.writes[0]
    if not write.node.special_syntax or write.kind == "scalar":
        return write.value.identity
    if write.kind == "list":
        return (list, *(_merged_identity(item) for item in slot.items or ()))
    return frozenset((key, _merged_identity(child)) for key, child in (slot.children or {}).items() if child.cells)
