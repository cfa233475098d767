"""The merge, for all cells at once. After a fault it keeps the earlier value and goes on."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from merge_core.base.findings import Finding
from merge_core.model.tree import Eraser, Layer, Slot, Verb, Write
from merge_core.syntax.nodes import Entry, Kind, Mapping, Node, Scalar, Sequence
from merge_core.tailor.format import directives
from merge_core.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE, SET, UNSET, is_directive
from merge_core.tailor.image import Image
from merge_core.tailor.layers.includes import Hole, spliced
from merge_core.tailor.merge import conflicts

_MOST_TWINS = 64


@dataclass
class Effects:
    """What the directives did, for the warnings that can be given only when all layers are in."""

    removals: list[tuple[Write, int]] = field(default_factory=list)  # `$remove` items and `$unset`s, with their hits
    sets: list[tuple[Write, list[tuple[Write, int]]]] = field(default_factory=list)  # with what they displaced
    repeats: list[tuple[Write, Write, int]] = field(default_factory=list)  # an item, its inherited twin, the cells
    items: dict[Slot, dict[Hashable, list[Slot]]] = field(default_factory=dict)  # each list's items by value


class Merger:
    """Merges one layer into the image's tree."""

    def __init__(self, image: Image, layer: Layer, effects: Effects) -> None:
        self.image = image
        self.layer = layer
        self.effects = effects
        self.interpolated = False  # whether strings in the field at hand take `${name}`
        self._eraser = Eraser(layer.cells)

    def write(
        self, slot: Slot, key: Node | None, node: Node, cells: int, parent: Write | None, verb: Verb = "write"
    ) -> Write:
        write = self.image.write(slot, key, node, self.layer, cells, verb)
        write.via = parent.via + node.via if parent else node.via
        return write

    def erase(self, slot: Slot, write: Write, cells: int) -> int:
        return (self._eraser if cells is self._eraser.cells else Eraser(cells)).erase(slot, write)

    def fault(self, write: Write, finding: Finding | None = None) -> None:
        """The write comes to nothing. A failed include has been reported already."""
        if finding:
            self.image.report(finding, self.layer)
        slot = write.slot
        self.image.damage(slot.parent if slot.name is None and slot.parent else slot, self.layer.cells)

    def value(self, write: Write, node: Node, cells: int) -> None:
        write.value = node
        tagged = node.marked and node.tag.startswith("!")
        if node.marked and not tagged and self._directed(write, node, cells):
            return
        kind: Kind = "scalar" if tagged else node.kind
        slot = write.slot
        if slot.cells:
            cells = conflicts.unopposed(self.image, write, kind, cells)
        slot.hold(write, kind, cells)
        if kind == "scalar":
            if self.interpolated and type(node) is Scalar and "${" in node.text and not tagged:
                write.template = node.text
                self.image.templates.append(write)
        elif isinstance(node, Mapping):
            self.entries(write, node, cells)
        elif isinstance(node, Sequence):
            self._extend(write, [], node.items, cells, "write")

    def entries(self, parent: Write, node: Mapping, cells: int) -> None:
        for entry in node.entries:
            key, value = entry
            write = self.write(parent.slot.child(key), key, value, cells, parent)
            body = directives.unset_body(value) if value.marked and not value.tag.startswith("!") else None
            if body is None:
                self.value(write, value, cells)
            elif body is value or (isinstance(body, Scalar) and body.value is True):
                write.verb = "unset"
                self.effects.removals.append((write, self.erase(write.slot, write, cells)))
            elif not isinstance(body, Hole):
                self.fault(write, directives.invalid_unset(node, entry, body))

    def _directed(self, write: Write, node: Node, cells: int) -> bool:
        """Carries out the node's directives, if it has any."""
        if isinstance(node, Hole):
            self._fill(node, write.slot, cells)
            self.fault(write)
            return True
        if isinstance(node, Scalar) and node.value == UNSET:
            self.fault(write, directives.stray_unset(node))
            return True
        used = [entry for entry in node.entries if is_directive(entry[0])] if isinstance(node, Mapping) else []
        if not isinstance(node, Mapping) or not used:
            return False
        name, body = used[0][0].label, used[0][1]
        if fault := directives.malformed(node, used):
            self.fault(write, fault)
        elif name == UNSET:
            self.fault(write, directives.stray_unset(used[0][0]))
        elif name == SET:
            write.via += body.via
            self._override(write, "set", body, cells)
        elif name != REPLACE:
            self._edit_list(write, node, cells)
        elif self._is_list(write, used[0]):
            conflicts.replaced_non_list(self.image, write, used[0][0], cells)
            write.via += body.via
            self._override(write, "replace", body, cells)
        return True

    def _fill(self, hole: Hole, slot: Slot, cells: int) -> None:
        for inherited in slot.survivors(cells)[:1]:
            hole.filling[0] = {"map": "{}", "list": "[]"}.get(inherited.kind or "") or inherited.value.span.text

    def _override(self, write: Write, verb: Verb, body: Node, cells: int) -> None:
        if verb == "set" and write.verb != "set":
            displaced = [
                (old, shared) for old in write.slot.writes if (shared := old.survives and old.survives & cells)
            ]
            self.effects.sets.append((write, displaced))
        write.verb = verb
        self.erase(write.slot, write, cells)
        self.value(write, body, cells)

    def _is_list(self, write: Write, entry: Entry) -> bool:
        key, body = entry
        if isinstance(body, Hole):
            body.filling[0] = "[]"
            self.fault(write)
        elif not isinstance(body, Sequence) or body.tag.startswith("!"):
            self.fault(write, directives.needs_a_list(key, body))
            return False
        return isinstance(body, Sequence)

    def _edit_list(self, write: Write, node: Mapping, cells: int) -> None:
        bodies = {key.label: body for key, body in node.entries if self._is_list(write, (key, body))}
        cells = conflicts.without_non_lists(self.image, write, node.entries[0][0], cells)
        write.slot.hold(write, "list", cells)
        write.value = Sequence(node.document, node.start, node.end, [])
        parts = {name: _reached(body) for name, body in bodies.items() if isinstance(body, Sequence)}
        index = self.effects.items.setdefault(write.slot, {})
        hits: dict[Hashable, int] = {}
        for item in parts.get(REMOVE, ()):
            removal = self.write(write.slot, None, item, cells, write, "remove")
            if self.interpolated:
                self.image.quoted_templates += _templates(item)
            if item.identity not in hits:
                hits[item.identity] = 0
                for inherited in index.get(item.identity, ()):
                    erased = self.erase(inherited, removal, cells)
                    hits[item.identity] = hits[item.identity] | erased if hits[item.identity] else erased
            self.effects.removals.append((removal, hits[item.identity]))
        self._extend(write, parts.get(PREPEND, []), parts.get(APPEND, []), cells, "append")

    def _extend(self, parent: Write, front: list[Node], back: list[Node], cells: int, verb: Verb) -> None:
        slot = parent.slot
        index = self.effects.items.setdefault(slot, {})
        added = self._items(parent, front, cells, "prepend") + self._items(parent, back, cells, verb)
        if slot.items is None:
            slot.items = added
        else:
            slot.items[:0] = added[: len(front)]
            slot.items += added[len(front) :]
        if not cells:
            return
        identities = [_identity(item) for item in added]
        for item, identity in zip(added, identities, strict=True) if index else ():
            for twin in index.get(identity, ())[:_MOST_TWINS]:
                if shared := twin.cells & cells:
                    self.effects.repeats.append((item.writes[0], twin.writes[0], shared))
        for item, identity in zip(added, identities, strict=True):
            index.setdefault(identity, []).append(item)

    def _items(self, parent: Write, nodes: list[Node], cells: int, verb: Verb) -> list[Slot]:
        items = [Slot(parent.slot) for _ in nodes]
        for item, node in zip(items, nodes, strict=True):
            if node.marked:
                self.value(self.write(item, None, node, cells, parent, verb), node, cells)
            else:
                self._data(item, None, node, cells, parent, verb)
        return items

    def _data(self, slot: Slot, key: Node | None, node: Node, cells: int, parent: Write, verb: Verb) -> None:
        """What `value` does for a list item without directives, which meets nothing. Most of an image is such."""
        writes = self.image.writes
        write = Write(slot, key, node, self.layer, cells, len(writes), verb)
        writes.append(write)
        slot.writes.append(write)
        write.via, write.kind = parent.via + node.via, node.kind
        write.survives = slot.cells = cells
        if type(node) is Scalar:
            if "${" in node.text and self.interpolated:
                write.template = node.text
                self.image.templates.append(write)
        elif type(node) is Mapping:
            slot.maps = cells
            for name, value in node.entries:
                self._data(slot.child(name), name, value, cells, write, "write")
        elif type(node) is Sequence:
            slot.lists, slot.items = cells, self._items(write, node.items, cells, "write")


def _reached(body: Sequence) -> list[Node]:
    return spliced(body) if body.via else body.items


def _identity(slot: Slot) -> Hashable:
    """A list item's value with its directives carried out. No later layer reaches into an item, so it has one."""
    write = slot.writes[0]
    if not write.node.marked or write.kind == "scalar":
        return write.value.identity
    if write.kind == "list":
        return (list, *(_identity(item) for item in slot.items or ()))
    return frozenset((key, _identity(child)) for key, child in (slot.children or {}).items() if child.cells)


def _templates(node: Node) -> list[Scalar]:
    if isinstance(node, Scalar):
        return [node] if "${" in node.text else []
    values = [value for _, value in node.entries] if isinstance(node, Mapping) else node.children()
    return [found for value in values for found in _templates(value)]
