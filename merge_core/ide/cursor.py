"""What stands at an offset in a file, and what may stand there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from merge_core.model.analysis import Analysis, Directive, Link, Occurrence
from merge_core.model.schema import ANY, Field, Schema
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Sequence


class Step(NamedTuple):
    key: Node | None  # None for the root and for list items
    node: Node


@dataclass(frozen=True)
class Context:
    """What is known about the value at one step."""

    schema: Schema = ANY
    slot: Slot | None = None
    field: Field | None = None  # if the step's key is a known field
    directive: Directive | None = None  # if the step's key is one
    directives: bool = False
    includes: bool = False
    variables: bool = False

    def under(self, name: str | None, slot: Slot | None) -> Context:
        holder = self.schema.option("record")
        field = holder.fields.get(name) if holder and name is not None else None
        return Context(
            self.schema.under(name),
            slot,
            field,
            None,
            self.directives or bool(field and field.directives),
            self.includes or bool(field and field.includes),
            self.variables or bool(field and field.variables),
        )


def context_of(analysis: Analysis, slot: Slot) -> Context:
    context = Context(analysis.schema, analysis.tree)
    for step in slot.lineage():
        context = context.under(step.name, step)
    return context


def _is_at(node: Node, other: Node) -> bool:
    return node.start == other.start and node.end == other.end and node.document is other.document


class Site:
    """The nodes that hold an offset, from the file's root inwards."""

    def __init__(self, analysis: Analysis, path: str, offset: int) -> None:
        self.analysis = analysis
        self.path = path
        self.offset = offset
        self.steps = [Step(None, analysis.documents[path])]
        self.on_key = False
        while not self.on_key and (step := self._inwards(self.steps[-1].node)):
            self.steps.append(step)

    def _inwards(self, node: Node) -> Step | None:
        if isinstance(node, Mapping) and not node.origin:
            for key, value in node.written():
                self.on_key = key.start <= self.offset <= key.end
                if self.on_key or value.start <= self.offset <= value.end:
                    return Step(key, value)
        elif isinstance(node, Sequence) and not node.origin:
            return next((Step(None, item) for item in node.items if item.start <= self.offset <= item.end), None)
        return None

    @property
    def subject(self) -> Node | None:
        """The key or scalar that the offset is on, as opposed to space or a comment between them."""
        key, node = self.steps[-1]
        if self.on_key:
            return key
        return node if (node.kind == "scalar" or node.origin) and node.span.holds(self.offset) else None

    def occurrence(self) -> Occurrence | None:
        """Return the name at the offset. The opening delimiter before a variable's name counts as part of it."""
        document, opening = self.steps[0].node.document, self.analysis.variables.syntax.opening
        for occurrence in self.analysis.occurrences_in(self.path):
            span = occurrence.span
            start = span.start - len(opening) if document.text.endswith(opening, 0, span.start) else span.start
            if start <= self.offset <= span.end:
                return occurrence
        return None

    def links(self) -> list[Link]:
        """Return the links at the offset, which may also be on a quote or on the include directive before a path."""
        node = self.steps[-1].node
        directive = self.contexts[-1].directive if self.on_key else None
        if self.subject is not node and not (directive and directive.includes):
            return []
        span = (node.origin or node).span
        inside = (link for link in self.analysis.links if link.span.document is span.document)
        return [link for link in inside if span.start <= link.span.start and link.span.end <= span.end]

    def writes_at(self, step: Step) -> list[Write]:
        """Return a step's writes. There are several where a file is included, or an anchor used, several times."""
        candidates = self.analysis.writes_in(self.path)
        key, node = step
        if key is not None and (found := [write for write in candidates if write.key and _is_at(write.key, key)]):
            return found
        same = [write for write in candidates if _is_at(write.node, node) and write.node.kind == node.kind]
        if key is None and node.kind == "scalar":
            # A dialect may read an item such as `KEY=value` as an entry.
            entries = [write for write in candidates if write.key and write.key.span.is_within(node.span)]
            outermost = [write for write in entries if write.slot.name == entries[0].slot.name]
            same = [write for write in same if write.key is None] or outermost or same
        return same or [write for write in candidates if write.value.via and _is_at(write.value, node)]

    def writes(self) -> list[Write]:
        """Return the writes of the innermost key or item. A directive counts as the key that it stands under."""
        for step, context in zip(reversed(self.steps), reversed(self.contexts), strict=True):
            if not context.directive and (found := self.writes_at(step)):
                return found
            if step.key is not None and not context.directive:
                break
        return []

    @cached_property
    def contexts(self) -> list[Context]:
        """The context of each step."""
        schema_roots = {id(root.node): root for root in self.analysis.schema_roots}
        directives = {directive.name: directive for directive in self.analysis.directives}
        contexts: list[Context] = []
        context, anchored = Context(), False
        for step in self.steps:
            if root := schema_roots.get(id(step.node)):
                context, anchored = Context(root.schema, root.slot), True
            elif step.key is not None and step.key.label in directives and (context.directives or not anchored):
                context = replace(context, field=None, directive=directives[step.key.label])
            elif not anchored and (writes := self.writes_at(step)):
                # An included file learns where it stands from what it wrote.
                context, anchored = context_of(self.analysis, writes[0].slot), True
                if writes[0].verb == "remove":
                    context = context.under(None, None)
            elif step.key is not None:
                children = context.slot.children if context.slot else None
                context = context.under(step.key.label, children.get(step.key.identity) if children else None)
            elif contexts:
                context = context.under(None, None)
            contexts.append(context)
        return contexts
