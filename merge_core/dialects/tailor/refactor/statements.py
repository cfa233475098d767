"""Looks up each layer's statements, and decides which of their text can change without affecting other uses."""

import os
from functools import cached_property
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, joined, quoted
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.file_uses import FileUses
from merge_core.model.paths import ItemStep
from merge_core.model.projection import literal
from merge_core.model.tree import Layer, Slot, Write
from merge_core.query.items import naming_write
from merge_core.query.keys import naming_fields
from merge_core.syntax.nodes import Node

# These verbs discard the inherited value.
OVERRIDING = ("set", "replace", "unset")
_MOVABLE_FIELDS = ("config", "params", "base", "outputs", "rpmSources", "extraParams")


class Statement(NamedTuple):
    """A key with its value, or some adjacent items of its list. A statement is never inside a list item."""

    write: Write  # the write of the key
    items: tuple[Write, ...] = ()

    @property
    def layer(self) -> Layer:
        return self.write.layer

    @property
    def parts(self) -> tuple[Write, ...]:
        return self.items or (self.write,)


class StatementIndex:
    """An image's writes, indexed by layer on demand."""

    def __init__(self, image: Analysis) -> None:
        self.image = image
        self._folder = os.path.join(image.folder, "")
        self._writes: dict[Slot, dict[Layer, Write]] = {}
        self._items: dict[Slot, dict[Layer, list[Write]]] = {}

    def writes(self, slot: Slot) -> dict[Layer, Write]:
        if slot not in self._writes:
            self._writes[slot] = {write.layer: write for write in slot.writes if write.verb != "default"}
        return self._writes[slot]

    def write_in(self, layer: Layer | None, slot: Slot) -> Write | None:
        return self.writes(slot).get(layer) if layer else None

    def items(self, write: Write) -> list[Write]:
        """Return the items that a write adds to its list, in the list's order."""
        slot = write.slot
        if slot not in self._items:
            by_layer = self._items[slot] = {}
            for item in slot.items or ():
                by_layer.setdefault(item.writes[0].layer, []).append(item.writes[0])
        return self._items[slot].get(write.layer, [])

    def entries(self, write: Write) -> list[Write]:
        """Return the writes of the entries in a write's map, in the order of the text."""
        found = (self.writes(child).get(write.layer) for child in write.slot.keyed())
        return sorted(filter(None, found), key=lambda entry: entry.order)

    def along(self, slot: Slot, layer: Layer | None) -> list[Write]:
        """Return a layer's writes along the path to a slot, as far as it has any."""
        found = []
        for step in slot.lineage():
            write = self.write_in(layer, step)
            if write is None:
                break
            found.append(write)
        return found

    def around(self, write: Write | None) -> Statement | None:
        """Return the statement that is or contains a write. A key inside a list item gives the whole item."""
        if write is None or write.verb in ("remove", "default") or not write.cells:
            return None
        steps = write.slot.lineage()
        if steps[0].name not in _MOVABLE_FIELDS:
            return None
        for step in steps:
            if step.name is None and step.parent:
                return Statement(self.writes(step.parent)[write.layer], (step.writes[0],))
        return Statement(write)

    def name(self, statement: Statement) -> str:
        if not statement.items:
            return quoted(statement.write.slot.name or "")
        first, others = item_title(self.image, statement.items[0]), len(statement.items) - 1
        return f"{first} and {counted(others, 'more item')}" if others else first

    def places(self, statements: list[Statement]) -> str:
        """Name the layer of each statement, or the file that the layer includes it from."""
        labels = []
        for statement in statements:
            document, layer = statement.parts[0].span.document, statement.layer
            labels.append(layer.label if document is layer.node.document else self.image.label(document.path))
        return joined(labels, most=2)

    def can_move(self, statement: Statement) -> bool:
        if not statement.items:
            return self.is_exclusive(statement.write)
        is_in_one_file = len({self.written(item).document for item in statement.items}) == 1
        return is_in_one_file and all(map(self.is_exclusive, statement.items))

    def holds_secret(self, statement: Statement) -> bool:
        """Return whether a statement contains a credential, which must not move to a file that others may read."""
        return any(self.image.secrecy.holds_secret(part.node) for part in statement.parts)

    def written(self, write: Write) -> Node:
        """Return the node that is written after a write's key or dash, which may be an `$include`."""
        node = write.node
        if write.key and node.via:
            return node.via[0]
        is_included_alone = node.via and node.span in self._uses.included_parts(node.document)
        return node.via[-1] if is_included_alone else node

    def is_exclusive(self, write: Write) -> bool:
        """Return whether a write's text has no other use in this image, and is unlikely to have one in another."""
        if all(
            self._uses.is_read_once(node.document) and self.is_in_folder(node.span) for node in (write.node, *write.via)
        ):
            return True
        value = self.written(write)
        text = value.span._replace(start=write.key.start) if write.key else value.span
        if self.holds_needed_anchor(text):
            return False
        includes = [include for include in write.via if include not in write.node.via or not write.key]
        return all(self._is_text_exclusive(span) for span in (text, *(include.span for include in includes)))

    def holds_needed_anchor(self, text: Span) -> bool:
        return any(anchored.is_within(text) and not alias.is_within(text) for anchored, alias in self._aliases)

    def can_add_to(self, write: Write) -> bool:
        """Return whether a write's map or list, wherever it is written, has no other use."""
        nodes = (write.node, write.value, *write.via)
        return not any(node.origin for node in nodes) and all(self._is_text_exclusive(node.span) for node in nodes)

    def is_in_folder(self, span: Span) -> bool:
        return span.path.startswith(self._folder)

    def _is_text_exclusive(self, span: Span) -> bool:
        """Return whether the text lies in the image's folder and is used in one place only."""
        if not self.is_in_folder(span):
            return False
        if self._uses.is_read_once(span.document):
            return True
        return self._uses.direct_uses(span) <= 1 and not any(span.is_within(anchored) for anchored, _ in self._aliases)

    @cached_property
    def _uses(self) -> FileUses:
        return FileUses(self.image.layers, self.image.links)

    @cached_property
    def _aliases(self) -> list[tuple[Span, Span]]:
        """The span of each anchored value, paired with the span of each alias to it."""
        aliased = [write for write in self.image.writes if write.node.origin or write.value.origin]
        return [(node.origin.span, node.span) for write in aliased for node in {write.node, write.value} if node.origin]


def item_title(image: Analysis, item: Write) -> str:
    """Name an item, as `[id=esp]` or by its value. The item must contain no credential."""
    listed = item.slot.parent
    label, write = naming_write(item.slot, naming_fields(image.schema_at(listed)) if listed else ())
    if label and write:
        return quoted(str(ItemStep(label, write.value.label).brief()))
    return quoted(emit.inline(literal(item, item.value)))
