"""What the merge rules work with: their own description, the state of the merge, and the nodes that they make.

The tree holds one spelling of a field, so that stacks can be compared: `environment`, `depends_on` and `networks` are
maps in it. Compose's own model may hold a list there, which decides whether a tag finds its key.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Related
from merge_core.base.text import Span
from merge_core.dialects.compose.interpolation import Place, Template, variables_behind
from merge_core.dialects.compose.project import Project, SourceLayer
from merge_core.dialects.compose.short_syntax import Port, port_of
from merge_core.merge.policy import ANY_KEY
from merge_core.model.tree import Eraser, Slot, Verb, Write
from merge_core.secrets.search import ranges_in
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, entries_of, items_of


class ListKey(Scalar):
    """The key of an entry that is written as a list item."""

    __slots__ = ("is_symbolic", "item")

    def __init__(self, place: Place, text: str, item: Scalar, is_symbolic: bool = False) -> None:
        document, start, end = place
        Scalar.__init__(self, document, start, end, text, text)
        self.item = item
        self.is_symbolic = is_symbolic  # The text still has its `$`.


class Implied(Scalar):
    """A value that a short spelling stands for."""

    __slots__ = ()


class HeldAsList(Mapping):
    """A merged map that is a list in Compose's own model."""

    __slots__ = ()


class Incoming(NamedTuple):
    """A value that is about to be merged."""

    key: Node
    node: Node
    earlier: Slot | None  # This is None unless the model has a value here.
    rule: Rule


class ListedItem(NamedTuple):
    """An item of a list in Compose's own model, or the value of a `K=V` item."""

    node: Node
    is_expanded: bool  # Compose has already turned its short syntax into the long one.


@dataclass(eq=False)
class MergeState:
    """What the rules need to know about the merge in progress. All of the layer's cells have the same model."""

    project: Project
    layer: SourceLayer
    checkpoint: int = 0  # The number of writes at the end of the last document.
    is_scratch: bool = False  # The result will be merged again, over values that are out of sight now.

    def refuse(self, code: Code, span: Span, cause: str, advice: str = "", related: Iterable[Related] = ()) -> None:
        self.project.findings.add(code, span, cause, advice, cells=self.layer.cells, related=related)

    def key_of_item(self, place: Span, name: Scalar, item: Scalar) -> ListKey:
        """Return an item's key. It keeps its `$` if only the shell knows its value, or if that may be a secret."""
        if not isinstance(name, Template):
            return ListKey(place, name.text, item)
        values = [variable.value for variable in variables_behind(name)]
        is_secret = any(map(self.project.secrecy.ranges, values)) or ranges_in(name.resolved)
        if is_secret or name.is_unknown or "=" in name.resolved:
            return ListKey(place, name.text, item, is_symbolic=True)
        self.project.values_in_keys += values
        return ListKey(place, name.resolved, item)

    def is_expanded(self, write: Write | None = None) -> bool:
        """Return whether Compose has expanded the short syntax of a write, or else that of the incoming value."""
        return write.order < self.checkpoint or is_from_library(write) if write else self.layer.source.role == "library"

    def holds_map(self, slot: Slot, rule: Rule) -> bool:
        """Return whether Compose's own model has a map here."""
        if not slot.maps & self.layer.cells:
            return False
        writes = slot.effective_writes(self.layer.cells)
        if rule.expands_to_map and self.is_expanded(writes[-1]):
            return True
        if len(writes) > 1:
            return rule.merges_as == "map"
        return type(writes[0].node) is Mapping or not (rule.expands_to_map or rule.merges_as == "pairs")

    def listed_items(self, slot: Slot | None) -> list[ListedItem]:
        """Return the values that Compose's list has for one key. It drops the replaced ones only at a checkpoint."""
        cells = self.layer.cells
        if slot is None or not slot.cells & cells:
            return []

        def is_listed(write: Write) -> bool:
            replacements = (by for by, lost in write.overridden_by if lost & cells and by.verb == "write")
            return bool(write.effective_cells & cells) or any(by.order >= self.checkpoint for by in replacements)

        return [ListedItem(write.value, self.is_expanded(write)) for write in slot.writes if is_listed(write)]

    def erase(self, slot: Slot, key: Node, node: Node, verb: Verb = "replace") -> None:
        """Take a value out of the model on behalf of an entry that is still to be merged."""
        cause = Write(slot, key, node, self.layer, self.layer.cells, len(self.project.writes), verb)
        Eraser(self.layer.cells).erase(slot, cause)

    @cached_property
    def ports(self) -> set[Port]:
        """The ports of all services in all files."""
        roots = (document.root for source in self.project.sources for document in source.file.documents)
        services = (service for root in roots for _, service in entries_of(at(root, "services")))
        return {port_of(item) for service in services for item in items_of(at(service, "ports"))}


def effective_leaves(slot: Slot, cells: int) -> list[Write]:
    """Return the writes of the scalars at and below a slot."""
    return [write for inner in slot.walk() for write in inner.effective_writes(cells) if write.kind == "scalar"]


def is_from_library(write: Write) -> bool:
    return isinstance(write.layer, SourceLayer) and write.layer.source.role == "library"


def content_of(node: Node) -> Hashable:
    """Return a value that is equal for nodes that are equal after interpolation."""
    if isinstance(node, Scalar):
        return node.resolved if isinstance(node, Template) else node.identity
    if isinstance(node, Mapping):
        return frozenset((key.label, content_of(value)) for key, value in node.entries)
    return tuple(map(content_of, node.children()))


@dataclass(frozen=True, eq=False)
class Rule:
    """How one field merges."""

    description: str = ""  # Hover shows this.
    normalize: Callable[[MergeState, Incoming], Node | None] | None = None  # None stands for `by_default`.
    fields: dict[str, Rule] = field(default_factory=dict)
    is_replaced: bool = False
    kinds: tuple[str, ...] = ("list",)  # What `as_list` converts even where there is no earlier value.
    merges_as: Literal["map", "pairs"] = "map"  # Once Compose has merged pairs, it holds them in a list.
    expands_to_map: bool = False
    item_key: Callable[[Node], Hashable] | None = None
    written_key: Callable[[ListedItem], Hashable] = lambda item: None  # An item's key before short syntax is expanded.
    content: Callable[[ListedItem], Hashable] = lambda item: content_of(item.node)

    def under(self, name: str | None) -> Rule:
        return self.fields.get(name or "") or self.fields.get(ANY_KEY) or DEFAULT


DEFAULT = Rule()
