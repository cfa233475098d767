"""What one layer says at one place, and which of that text can be changed without touching anything else."""

import os
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from merge_core.base.text import Document, Span
from merge_core.base.words import counted, quoted
from merge_core.dialects.tailor.refactor.titles import item_title
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Node

# The verbs that do away with what is inherited.
OVERRIDING = ("set", "replace", "unset")
_MOVABLE_FIELDS = ("config", "params", "base", "outputs", "rpmSources", "extraParams")


class Statement(NamedTuple):
    """A key with its value, or some neighbouring items of its list. It lies in no list item."""

    write: Write  # of the key
    items: tuple[Write, ...] = ()

    @property
    def layer(self) -> Layer:
        return self.write.layer

    @property
    def parts(self) -> tuple[Write, ...]:
        return self.items or (self.write,)


class Statements:
    """An image's writes by their layer. Nothing is worked out before it is asked for."""

    def __init__(self, image: Analysis) -> None:
        self.image = image
        self._folder = os.path.join(image.folder, "")
        self._writes: dict[Slot, dict[Layer, Write]] = {}
        self._items: dict[Slot, dict[Layer, list[Write]]] = {}

    def writes(self, slot: Slot) -> dict[Layer, Write]:
        if slot not in self._writes:
            self._writes[slot] = {write.layer: write for write in slot.writes if write.verb != "default"}
        return self._writes[slot]

    def items(self, write: Write) -> list[Write]:
        """Those that the write adds to its list, in the list's order."""
        slot = write.slot
        if slot not in self._items:
            by_layer = self._items[slot] = {}
            for item in slot.items or ():
                by_layer.setdefault(item.writes[0].layer, []).append(item.writes[0])
        return self._items[slot].get(write.layer, [])

    def entries(self, write: Write) -> list[Write]:
        """Those of the write's map, in the order of the text."""
        found = (self.writes(child).get(write.layer) for child in write.slot.keyed())
        return sorted(filter(None, found), key=lambda entry: entry.order)

    def along(self, slot: Slot, layer: Layer | None) -> list[Write]:
        """A layer's writes from the top down to the slot, as far as it has any."""
        found = []
        for step in slot.lineage():
            write = self.writes(step).get(layer) if layer else None
            if write is None:
                break
            found.append(write)
        return found

    def around(self, write: Write | None) -> Statement | None:
        """The statement that a write is, or lies in: no layer can reach into a list item."""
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
        named = [self._place(statement) for statement in statements[:2]]
        return f"{', '.join(named)} and {len(statements) - 2:,} more" if len(statements) > 2 else " and ".join(named)

    def _place(self, statement: Statement) -> str:
        """The layer, or the file that it includes the statement from."""
        document = statement.parts[0].span.document
        if document is statement.layer.node.document:
            return statement.layer.label
        return document.path.removeprefix(self._folder).replace(os.sep, "/")

    def can_move(self, statement: Statement) -> bool:
        if not statement.items:
            return self.is_own(statement.write)
        is_in_one_file = len({self.written(item).document for item in statement.items}) == 1
        return is_in_one_file and all(map(self.is_own, statement.items))

    def holds_secret(self, statement: Statement) -> bool:
        """A credential is not taken to another file, which other people may get to read."""
        return any(self.image.secrecy.holds_secret(part.node) for part in statement.parts)

    def written(self, write: Write) -> Node:
        """The value as it stands after its key or dash, which may be an `$include`."""
        node = write.node
        if write.key and node.via:
            return node.via[0]
        is_included_alone = node.via and node.span in self._included.get(node.document, ())
        return node.via[-1] if is_included_alone else node

    def is_own(self, write: Write) -> bool:
        """Whether its text serves nothing else: no other place in the image, and likely no other image."""
        if self._is_simple(write.node.document) and all(self._is_simple(node.document) for node in write.via):
            return True
        value = self.written(write)
        text = value.span._replace(start=write.key.start) if write.key else value.span
        if self.holds_needed_anchor(text):
            return False
        includes = [include for include in write.via if include not in write.node.via or not write.key]
        return all(self._is_read_once(span) for span in (text, *(include.span for include in includes)))

    def holds_needed_anchor(self, text: Span) -> bool:
        return any(_within(anchored, text) and not _within(alias, text) for anchored, alias in self._aliases)

    def can_add_to(self, write: Write) -> bool:
        """Whether its map or list, wherever that is written, serves nothing else."""
        nodes = (write.node, write.value, *write.via)
        return not any(node.origin for node in nodes) and all(self._is_read_once(node.span) for node in nodes)

    def is_in_folder(self, span: Span) -> bool:
        return span.path.startswith(self._folder)

    def _is_simple(self, document: Document) -> bool:
        """As most files are: in the image's folder, read once, and without an alias."""
        uses = self._fragments[document] + len(self._included.get(document, ()))
        return uses <= 1 and document.path.startswith(self._folder) and "*" not in document.text

    def _is_read_once(self, span: Span) -> bool:
        if self._is_simple(span.document):
            return True
        if not self.is_in_folder(span) or any(_within(span, anchored) for anchored, _ in self._aliases):
            return False
        includes = sum(_within(span, part) for part in self._included.get(span.document, ()))
        return self._fragments[span.document] + includes <= 1

    @cached_property
    def _aliases(self) -> list[tuple[Span, Span]]:
        """Each anchored text with an alias of it."""
        aliased = [write for write in self.image.writes if write.node.origin or write.value.origin]
        return [(node.origin.span, node.span) for write in aliased for node in {write.node, write.value} if node.origin]

    @cached_property
    def _fragments(self) -> Counter[Document]:
        """How many fragments each file is. Through links it can be several."""
        return Counter([layer.node.document for layer in self.image.layers if layer.condition])

    @cached_property
    def _included(self) -> dict[Document, list[Span]]:
        """For each file, the part that each of its includes names."""
        found: dict[Document, list[Span]] = {}
        for link in self.image.links:
            if link.target:
                found.setdefault(link.target.document, []).append(link.target)
        return found


def _within(inner: Span, outer: Span) -> bool:
    return inner.document is outer.document and outer.start <= inner.start and inner.end <= outer.end
