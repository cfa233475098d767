"""Puts what each `$include` names in its place. The includes have been followed and measured before."""

from collections import Counter

from merge_core.base import cancellation
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence

# The includes that lead to a node, the outermost first.
Via = tuple[Mapping, ...]


class Hole(Scalar):
    """Stands where an include failed, so that the merge can go on around it."""

    __slots__ = ()

    def __init__(self, include: Node) -> None:
        super().__init__(include.document, include.start, include.end, "", None)
        self.has_special_syntax = True


def may_hold_includes(node: Node) -> bool:
    return node.has_special_syntax and node.kind != "scalar" and not node.tag.startswith("!")


def _is_plain_list(node: Node) -> bool:
    return isinstance(node, Sequence) and not node.tag.startswith("!")


def items_reached(node: Sequence) -> list[Node]:
    """A list's items, each knowing the includes that lead to the list."""
    if not node.via:
        return node.items
    return [item.reached_through(node.via) for item in node.items]


class Expander:
    def __init__(self, contents: dict[Node, Node], uses: Counter[Node]) -> None:
        self.contents = contents  # for each include, what it names, or a Hole
        self.uses = uses  # how many includes name each of those
        self._expanded: dict[Node, Node] = {}

    def expand_once(self, node: Node) -> Node:
        if node not in self._expanded:
            self._expanded[node] = self.expand(node)
        return self._expanded[node]

    def expand(self, node: Node) -> Node:
        """The node itself if it holds no include."""
        if not self.contents or not may_hold_includes(node):
            return node
        cancellation.checkpoint()
        rebuilt: Node
        if isinstance(node, Mapping):
            if node in self.contents:
                return self._included(node)
            entries = [(key, self.expand(value)) for key, value in node.entries]
            if entries == node.entries:
                return node
            rebuilt = Mapping(node.document, node.start, node.end, entries, node.flow)
        else:
            assert isinstance(node, Sequence)
            items: list[Node] = []
            for item in node.items:
                self._add_item(items, item, ())
            if items == node.items:
                return node
            rebuilt = Sequence(node.document, node.start, node.end, items, node.flow)
        rebuilt.origin = node.origin
        return rebuilt

    def _included(self, include: Mapping) -> Node:
        content = self.contents[include]
        if isinstance(content, Hole):
            return content
        return self.expand_once(content).reached_through((include,))

    def _add_item(self, items: list[Node], item: Node, via: Via) -> None:
        content = self.contents.get(item)
        if content is None or not isinstance(item, Mapping):
            items.append(self.expand(item).reached_through(via))
            return
        # What is included only once goes straight into the outermost list. Built on its own, a long list would be
        # copied at every include that hands it up.
        if self.uses[content] == 1 and content in self.contents:
            self._add_item(items, content, (*via, item))
        elif self.uses[content] == 1 and isinstance(content, Sequence) and _is_plain_list(content):
            via = (*via, item)
            for inner in content.items:
                self._add_item(items, inner, via)
        else:
            self._splice(items, self._included(item).reached_through(via))

    def _splice(self, items: list[Node], included: Node) -> None:
        if not isinstance(included, Sequence) or not _is_plain_list(included):
            items.append(included)
            return
        for start in range(0, len(included.items), cancellation.STRIDE):
            cancellation.checkpoint()
            items += [
                item.reached_through(included.via) for item in included.items[start : start + cancellation.STRIDE]
            ]
