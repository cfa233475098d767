"""The merge of `config`, `base` and `outputs`, for all cells at once. After a fault it keeps the earlier value."""

from collections.abc import Hashable

from merge_core.base import pause
from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import combined, without
from merge_core.base.findings import Finding
from merge_core.dialects.tailor.format import directives
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE, SET, UNSET, is_directive
from merge_core.dialects.tailor.format.fields import MERGED
from merge_core.dialects.tailor.layers.expansion import Hole, items_reached
from merge_core.dialects.tailor.merge.conflicts import Conflicts
from merge_core.dialects.tailor.merge.results import ListEdit, Log, Override, Removal, Repeat
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.tree import Eraser, Layer, Slot, Verb, Write
from merge_core.model.variables import templates_in
from merge_core.syntax.nodes import Entry, Kind, Mapping, Node, Scalar, Sequence, entries_of

# An item that a list has more often than this is said to repeat only the first ones.
_MOST_TWINS = 64


class Merger:
    """Merges layers into a tree, one after the other. `begin` says which one the next writes belong to."""

    def __init__(self, notes: Notes, log: Log, layer: Layer) -> None:
        self.notes = notes
        self.log = log
        self.interpolates = False  # whether strings in the field at hand take `${name}`
        self._index = CellIndex()
        self._conflicts = Conflicts(notes, self._index)
        self._items_by_value: dict[Slot, dict[Hashable, list[Slot]]] = {}  # of the lists that more than one write met
        self._all_cells = layer.cells  # no later layer has more
        self.begin(layer)

    def begin(self, layer: Layer) -> None:
        self.layer = layer
        self._eraser = Eraser(layer.cells, self._index, self.log.displaced)

    def write(
        self, slot: Slot, key: Node | None, node: Node, cells: int, parent: Write | None, verb: Verb = "write"
    ) -> Write:
        writes = self.log.writes
        write = Write(slot, key, node, self.layer, cells, len(writes), verb)
        write.via = parent.via + node.via if parent else node.via
        write.opens = 0 if slot.cells is self._all_cells else without(cells, slot.cells)
        writes.append(write)
        if verb != "remove":  # it names an item, and says nothing of the list's own slot
            slot.writes.append(write)
        if not write.order % pause.STRIDE:
            pause.point()
        return write

    def survivors(self, slot: Slot, cells: int) -> list[Write]:
        return slot.survivors(cells, self._index)

    def erase(self, slot: Slot, culprit: Write, cells: int) -> int:
        """Returns the cells in which there was something to erase."""
        eraser = self._eraser if cells is self._eraser.cells else Eraser(cells, self._index, self.log.displaced)
        return eraser.erase(slot, culprit)

    def refuse(self, write: Write, finding: Finding | None = None) -> None:
        """The write comes to nothing. An include that failed needs no finding, as it has one already."""
        if finding:
            self.notes.report_in(self.layer, finding)
        slot = write.slot
        # Without one of its items, it is the list that is not as it was meant.
        if slot.name is None and slot.parent:
            slot = slot.parent
        self.notes.doubts.lose_value(slot, self.layer.cells)

    def hold_map(self, write: Write) -> None:
        """For a map that is known to meet no conflict."""
        slot = write.slot
        if _only_joins(write, slot, "map"):
            write.kind, write.survives = "map", write.cells
            return
        slot.hold(write, "map", write.cells)
        # `write` knows this very mask, and then reads none.
        if slot.maps == self._all_cells:
            slot.cells = slot.maps = self._all_cells

    def merge_value(self, write: Write, node: Node, cells: int) -> None:
        write.value = node
        # tailor keeps a tagged value as it is, and compares it whole.
        is_tagged = node.marked and node.tag.startswith("!")
        if node.marked and not is_tagged and self._apply_directives(write, node, cells):
            return
        kind: Kind = "scalar" if is_tagged else node.kind
        slot = write.slot
        if not slot.cells:
            slot.hold(write, kind, cells)
        elif _only_joins(write, slot, kind):
            write.kind, write.survives = kind, cells
        else:
            cells = self._conflicts.cells_at_peace(write, kind, cells)
            slot.hold(write, kind, cells)
        if is_tagged:
            return
        if isinstance(node, Mapping):
            self.merge_entries(write, node.entries, cells)
        elif isinstance(node, Sequence):
            self._extend_list(write, [], node.items, cells, "write")
        elif isinstance(node, Scalar) and self.interpolates and "${" in node.text:
            write.template = node.text
            self.log.templates.append(write)

    def merge_entries(self, parent: Write, entries: list[Entry], cells: int) -> None:
        slot = parent.slot
        for entry in entries:
            key, value = entry
            write = self.write(slot.child(key), key, value, cells, parent)
            body = None
            if value.marked and not value.tag.startswith("!"):
                body = directives.unset_body(value)
            if body is None:
                self.merge_value(write, value, cells)
            elif body is value or (isinstance(body, Scalar) and body.value is True):
                write.verb = "unset"
                self.log.removals.append(Removal(write, self.erase(write.slot, write, cells)))
            elif not isinstance(body, Hole):
                self.refuse(write, directives.invalid_unset(entry, body))

    def _apply_directives(self, write: Write, node: Node, cells: int) -> bool:
        """False if the node has none, and is an ordinary value."""
        if isinstance(node, Hole):
            inherited = self.survivors(write.slot, cells)
            self.log.fillings[node.span] = _text_at_peace_with(inherited[0]) if inherited else _empty_text(write.slot)
            self.refuse(write)
            return True
        if isinstance(node, Scalar) and node.value == UNSET:
            self.refuse(write, directives.stray_unset(node))
            return True
        used = [entry for entry in entries_of(node) if is_directive(entry[0])]
        if not used or not isinstance(node, Mapping):
            return False

        key, body = used[0]
        if fault := directives.malformed(node, used):
            self.refuse(write, fault)
        elif key.label == UNSET:
            self.refuse(write, directives.stray_unset(key))
        elif key.label == SET:
            self._override(write, "set", body, cells)
        elif key.label == REPLACE:
            if self._list_under(write, used[0]):
                self._conflicts.warn_of_replaced_non_list(write, key, cells)
                self._override(write, "replace", body, cells)
        else:
            self._edit_list(write, node, cells)
        return True

    def _override(self, write: Write, verb: Verb, body: Node, cells: int) -> None:
        self.erase(write.slot, write, cells)
        # A `$set` right inside another displaces nothing more.
        if verb == "set" and write.verb != "set":
            earlier = self._index.candidates(write.slot.writes, cells)
            displaced = [old for old in earlier if old.fates and old.fates[-1][0] is write]
            self.log.overrides.append(Override(write, displaced))
        write.via += body.via
        write.verb = verb
        self.merge_value(write, body, cells)

    def _list_under(self, write: Write, directive: Entry) -> Sequence | None:
        """The list that a directive holds. If it holds something else, the write is refused."""
        key, body = directive
        if isinstance(body, Sequence) and not body.tag.startswith("!"):
            return body
        if isinstance(body, Hole):
            self.log.fillings[body.span] = "[]"
            self.refuse(write)
        else:
            self.refuse(write, directives.needs_a_list(key, body))
        return None

    def _edit_list(self, write: Write, node: Mapping, cells: int) -> None:
        """`$remove`, `$prepend` and `$append`, in any combination."""
        items: dict[str, list[Node]] = {}
        for entry in node.entries:
            if body := self._list_under(write, entry):
                items[entry[0].label] = items_reached(body)
        if _only_joins(write, write.slot, "list"):
            write.kind, write.survives = "list", cells
        else:
            cells = self._conflicts.cells_without_a_non_list(write, node.entries[0][0], cells)
            write.slot.hold(write, "list", cells)
        write.value = ListEdit(node)
        if REMOVE in items:
            self._remove_items(write, items[REMOVE], cells)
        self._extend_list(write, items.get(PREPEND, []), items.get(APPEND, []), cells, "append")

    def _remove_items(self, parent: Write, nodes: list[Node], cells: int) -> None:
        inherited = self._inherited_items(parent.slot)
        hits: dict[Hashable, int] = {}  # by value: the cells in which the list had such an item
        for node in nodes:
            removal = self.write(parent.slot, None, node, cells, parent, "remove")
            if self.interpolates and templates_in(node):
                self.log.removed_templates.append(removal)
            value = node.identity
            if value not in hits:
                hits[value] = 0
                for item in self._index.candidates(inherited.get(value, ()), cells):
                    hits[value] = combined(hits[value], self.erase(item, removal, cells))
            self.log.removals.append(Removal(removal, hits[value]))

    def _inherited_items(self, slot: Slot) -> dict[Hashable, list[Slot]]:
        """A list's items by value. Most lists are written once, so this is made only when a second write comes."""
        if slot not in self._items_by_value:
            self._items_by_value[slot] = _by_value(slot.items or [])
        return self._items_by_value[slot]

    def _extend_list(self, parent: Write, front: list[Node], back: list[Node], cells: int, verb: Verb) -> None:
        slot = parent.slot
        first = self._new_items(parent, front, cells, "prepend")
        last = self._new_items(parent, back, cells, verb)
        if not slot.items:
            slot.items = first + last
            self._items_by_value.pop(slot, None)
            return
        inherited = self._inherited_items(slot)
        added = _by_value(first + last)
        for value, items in added.items():
            if value in inherited:
                self._note_repeats(items, inherited[value], cells)
                inherited[value] += items
            else:
                inherited[value] = items
        if first:
            slot.items[:0] = first
            self._index.forget(slot.items)
        slot.items += last

    def _note_repeats(self, items: list[Slot], twins: list[Slot], cells: int) -> None:
        for twin in self._index.candidates(twins, cells)[:_MOST_TWINS]:
            if shared := twin.cells & cells:
                self.log.repeats.extend(Repeat(item.writes[0], twin.writes[0], shared) for item in items)

    def _new_items(self, parent: Write, nodes: list[Node], cells: int, verb: Verb) -> list[Slot]:
        holder = parent.slot
        items = []
        for node in nodes:
            item = Slot(holder)
            items.append(item)
            if node.marked:
                self.merge_value(self.write(item, None, node, cells, parent, verb), node, cells)
            else:
                self._add_data(item, None, node, cells, parent, verb)
        return items

    def _add_data(self, slot: Slot, key: Node | None, node: Node, cells: int, parent: Write, verb: Verb) -> None:
        """What `write` and `merge_value` do for a list item without directives, which meets nothing.

        Most of an image is such, so this short way shows in the time of an edit.
        """
        writes = self.log.writes
        write = Write(slot, key, node, self.layer, cells, len(writes), verb)
        writes.append(write)
        slot.writes.append(write)
        write.via = parent.via + node.via
        write.kind = node.kind
        write.survives = slot.cells = cells
        if not write.order % pause.STRIDE:
            pause.point()
        if type(node) is Scalar:
            if "${" in node.text and self.interpolates:
                write.template = node.text
                self.log.templates.append(write)
        elif type(node) is Mapping:
            slot.maps = cells
            slot.children = {}
            for name, value in node.entries:
                child = slot.children[name.identity] = Slot(slot, name, name.label)
                self._add_data(child, name, value, cells, write, "write")
        elif type(node) is Sequence:
            slot.lists = cells
            slot.items = self._new_items(write, node.items, cells, "write")


def _empty_text(slot: Slot) -> str:
    """Of the kind that the place takes. In a list, an empty list adds nothing."""
    shape = MERGED
    for step in slot.lineage():
        shape = shape.under(step.name)
    if slot.name is None or shape.option("list"):
        return "[]"
    return '""' if shape.kind in ("text", "string") else "{}"


def _only_joins(write: Write, slot: Slot, kind: Kind) -> bool:
    """Whether all of the write's cells have such a map or list already, so that it neither conflicts nor adds a cell.

    That is so for most keys of a fragment, and is told here without an operation on a mask.
    """
    if write.opens or write.verb != "write" or kind == "scalar":
        return False
    return slot.holding(kind) is slot.cells


def _text_at_peace_with(inherited: Write) -> str:
    if inherited.kind == "map":
        return "{}"
    if inherited.kind == "list":
        return "[]"
    return inherited.value.span.text


def _by_value(items: list[Slot]) -> dict[Hashable, list[Slot]]:
    by_value: dict[Hashable, list[Slot]] = {}
    for item in items:
        if item.cells:
            by_value.setdefault(_value_of(item), []).append(item)
    return by_value


def _value_of(item: Slot) -> Hashable:
    """A list item's identity, with its directives carried out. No later layer reaches into an item, so it has one."""
    write = item.writes[0]
    if not write.node.marked or write.kind == "scalar":
        return write.value.identity
    if write.kind == "list":
        return (list, *(_value_of(inner) for inner in item.items or ()))
    return frozenset((key, _value_of(child)) for key, child in (item.children or {}).items() if child.cells)
