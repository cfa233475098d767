"""What stands at an offset in a file, and what may stand there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from merge_core.model.analysis import Analysis, Directive, Link, Mention
from merge_core.model.shapes import ANY, Field, Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Sequence


class Step(NamedTuple):
    key: Node | None  # None for the root and for list items
    node: Node


@dataclass(frozen=True)
class Context:
    """What is known about the value at one step."""

    shape: Shape = ANY
    slot: Slot | None = None
    field: Field | None = None  # if the step's key is a known field
    directive: Directive | None = None  # if the step's key is one
    directives: bool = False
    includes: bool = False
    variables: bool = False

    def under(self, name: str | None, slot: Slot | None) -> Context:
        holder = self.shape.option("record")
        field = holder.fields.get(name) if holder and name is not None else None
        return Context(
            self.shape.under(name),
            slot,
            field,
            None,
            self.directives or bool(field and field.directives),
            self.includes or bool(field and field.includes),
            self.variables or bool(field and field.variables),
        )


def context_of(analysis: Analysis, slot: Slot) -> Context:
    context = Context(analysis.shape, analysis.tree)
    for step in slot.lineage():
        context = context.under(step.name, step)
    return context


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

    def mention(self) -> Mention | None:
        return next((m for m in self.analysis.mentions if m.span.path == self.path and m.span.holds(self.offset)), None)

    def links(self) -> list[Link]:
        """Also from a quote or from the key `$include` before the path."""
        node = self.steps[-1].node
        on_path = self.subject is node or (
            self.on_key and bool((found := self.contexts[-1].directive) and found.includes)
        )
        span = (node.origin or node).span
        inside = (link for link in self.analysis.links if link.span.path == self.path)
        return [link for link in inside if on_path and span.start <= link.span.start and link.span.end <= span.end]

    def writes_at(self, step: Step) -> list[Write]:
        """There are several where a file is included, or an anchor used, in several places."""
        candidates = self.analysis.writes_by_path.get(self.path, [])
        if step.key is not None:
            span = step.key.span
            if found := [write for write in candidates if write.key and write.key.span == span]:
                return found
        span = step.node.span
        same = (w for w in candidates if w.node.span == span and w.node.kind == step.node.kind)
        return list(same) or [w for w in candidates if w.value.via and w.value.span == span]

    def writes(self) -> list[Write]:
        """Of the innermost key or item. A directive counts as the key that it stands under."""
        for step, context in zip(reversed(self.steps), reversed(self.contexts), strict=True):
            if not context.directive and (found := self.writes_at(step)):
                return found
            if step.key is not None and not context.directive:
                break
        return []

    @cached_property
    def contexts(self) -> list[Context]:
        """One for each step."""
        outlines = {id(outline.node): outline for outline in self.analysis.outlines}
        directives = {directive.name: directive for directive in self.analysis.directives}
        contexts: list[Context] = []
        context, anchored = Context(), False
        for step in self.steps:
            if outline := outlines.get(id(step.node)):
                context, anchored = Context(outline.shape, outline.slot), True
            elif step.key is not None and step.key.label in directives and (context.directives or not anchored):
                context = replace(context, field=None, directive=directives[step.key.label])
            elif not anchored and (writes := self.writes_at(step)):
                # An included file learns where it stands from what it wrote.
                context, anchored = context_of(self.analysis, writes[0].slot), True
                context = context.under(None, None) if writes[0].verb == "remove" else context
            elif contexts:
                children = context.slot.children if context.slot else None
                slot = children.get(step.key.identity) if children and step.key is not None else None
                context = context.under(None if step.key is None else step.key.label, slot)
            contexts.append(context)
        return contexts
