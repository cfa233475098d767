"""Follows every `$include` of an image, measures the result, and only then puts each file's content in its place."""

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from merge_core.base import cancellation, limits
from merge_core.base.codes import Code
from merge_core.base.edits import Create, Fix
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Span
from merge_core.base.words import quoted, shorten
from merge_core.db.database import Database
from merge_core.dialects.tailor.format import reading
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers.include_targets import Address, Target, TargetFinder
from merge_core.dialects.tailor.layers.layers import ReadLayer
from merge_core.model.analysis import Analysis, Root
from merge_core.model.tree import Layer
from merge_core.syntax import syntax_errors
from merge_core.syntax.nodes import (
    INCLUDE_KEY,
    IRREGULAR,
    Entry,
    Mapping,
    Node,
    Scalar,
    Sequence,
    at,
    entries_of,
    entry_of,
    items_of,
)

# The includes that lead to a node, the outermost first.
Via = tuple[Mapping, ...]
# Problems by their id. The same one is met on many ways, and a Finding cannot be hashed.
_Problems = dict[int, Finding]


class Hole(Scalar):
    """Stands where an include failed, so that the merge can go on around it."""

    __slots__ = ()

    def __init__(self, include: Node) -> None:
        super().__init__(include.document, include.start, include.end, "", None)
        self.special_syntax = IRREGULAR


def may_hold_includes(node: Node) -> bool:
    return node.special_syntax & INCLUDE_KEY != 0 and node.kind != "scalar" and not node.tag.startswith("!")


def _is_plain_list(node: Node) -> bool:
    return isinstance(node, Sequence) and not node.tag.startswith("!")


def items_reached(node: Sequence) -> list[Node]:
    """Return a list's items, each with the includes that lead to the list."""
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
        """Return the node with its includes expanded, which is the node itself if it has none."""
        if not self.contents or not may_hold_includes(node):
            return node
        cancellation.checkpoint()
        rebuilt: Node
        if isinstance(node, Mapping):
            if node in self.contents:
                return self._included(node)
            entries = [(key, self.expand(value) if value.special_syntax else value) for key, value in node.entries]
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


@dataclass(eq=False)
class Includes:
    image: Analysis  # It holds only what was recorded while the includes were followed.
    expander: Expander
    growth: dict[Layer, int] = field(default_factory=dict)  # how many nodes its includes add to each layer
    too_deep: set[Layer] = field(default_factory=set)
    too_large_at: Span | None = None  # where they alone go past the limit on nodes
    problems: list[tuple[Layer, Finding]] = field(default_factory=list)
    missing_files: dict[int, tuple[Span, str]] = field(default_factory=dict)  # by a problem's id: the include, the path

    def config_of(self, layer: Layer) -> Node | None:
        """Return a layer's `config` with its includes expanded. The image must be within the limit on nodes."""
        config = at(layer.node, "config")
        if config is None or layer in self.too_deep:
            return None
        return self.expander.expand_once(config) if layer in self.growth else config


def has_includes(read: ReadLayer) -> bool:
    root = read.layer.node
    if not root.special_syntax & INCLUDE_KEY or "config" in read.invalid_fields:
        return False
    return root.document.derive(_config_holds_an_include, root)


def _config_holds_an_include(root: Node) -> bool:
    config = at(root, "config")
    pending = [config] if config else []
    seen = set()  # an anchored node is looked at once, however many aliases it has
    while pending:
        node = pending.pop()
        node = node.origin or node
        if may_hold_includes(node) and node not in seen:
            seen.add(node)
            if entry_of(node, INCLUDE):
                return True
            pending += [child for child in node.children() if child.special_syntax & INCLUDE_KEY]
    return False


def follow_includes(db: Database, root: Root, layers: list[Layer]) -> Includes:
    image = Analysis(root, "", os.path.dirname(root.path))
    walk = _Walk(image, db)
    includes = Includes(image, Expander(walk.contents, walk.uses), missing_files=walk.missing_files)
    added = 0
    for layer in layers:
        config = at(layer.node, "config")
        assert config is not None
        try:
            size, problems = walk.measure_config(config)
        except _TooManyNodes as stop:
            includes.too_large_at = stop.span
            break
        except _TooDeep as stop:
            image.findings.take(syntax_errors.too_deep(stop.span))
            image.suppressions.suppress_cells(layer.cells)
            includes.too_deep.add(layer)
            continue
        includes.growth[layer] = size - config.size
        added += size - config.size
        if added > limits.NODES:
            includes.too_large_at = config.span.first_line()
            break
        includes.problems += [(layer, problem) for problem in problems]
        if not all(image.suppressions.may_report(problem.span.document) for problem in problems):
            image.suppressions.suppress_cells(layer.cells)
    return includes


def report_include_problems(image: Image, includes: Includes, fillings: dict[Span, str]) -> None:
    """Report the includes that failed. Only the merge knows what a new file must hold to fit in at each."""
    for layer, problem in includes.problems:
        if id(problem) in includes.missing_files:
            include, path = includes.missing_files[id(problem)]
            create = Create(path, fillings.get(include, "{}") + "\n")
            problem = replace(problem, fixes=[*problem.fixes, Fix(f"Create {quoted(image.label(path))}", [create])])
        image.report_in(layer, problem)


class _PastALimit(Exception):
    def __init__(self, span: Span) -> None:
        self.span = span


class _TooManyNodes(_PastALimit):
    pass


class _TooDeep(_PastALimit):
    pass


class _Extent(NamedTuple):
    """What a node comes to with its includes expanded."""

    size: int
    height: int
    is_list: bool = False  # it can be spliced into another


class _Walk:
    """Each target is measured once, however often it is included, so a bomb costs no more than its text."""

    def __init__(self, image: Analysis, db: Database) -> None:
        self.image = image
        self.contents: dict[Node, Node] = {}  # for each include, what it names, or a Hole
        self.uses: Counter[Node] = Counter()  # how many includes name each of those
        self.missing_files: dict[int, tuple[Span, str]] = {}
        self._finder = TargetFinder(image, db)
        self._targets: dict[Node, Target] = {}  # by include
        self._measured: dict[Address, tuple[_Extent, _Problems]] = {}
        self._open: dict[Address, Node] = {}  # the targets that are being measured, each with the path that names it

    def measure_config(self, config: Node) -> tuple[int, list[Finding]]:
        self._open.clear()
        problems: _Problems = {}
        size = self._measure(config, 1, problems).size
        return size, list(problems.values())

    def _measure(self, node: Node, depth: int, problems: _Problems) -> _Extent:
        if not may_hold_includes(node):
            return _Extent(node.size, node.height, isinstance(node, Sequence) and not node.tag.startswith("!"))
        if depth > limits.NESTING:
            raise _TooDeep(node.span.first_line())
        if isinstance(node, Mapping) and (entry := node.entry(INCLUDE)):
            return self._measure_include(node, entry, depth, problems)

        cancellation.checkpoint()
        is_list = isinstance(node, Sequence)
        size, height = node.size, 1
        children = items_of(node) if is_list else [value for _, value in entries_of(node)]
        for child in children:
            if not child.special_syntax & INCLUDE_KEY:
                height = max(height, child.height + 1)
                continue
            inner = self._measure(child, depth + 1, problems)
            if is_list and inner.is_list and child in self.contents:
                # Its items are spliced in, and the list around them is left out.
                inner = _Extent(inner.size - 1, inner.height - 1)
            size += inner.size - child.size
            height = max(height, inner.height + 1)
            if size > limits.NODES:
                raise _TooManyNodes((child if is_list else node).span.first_line())
        return _Extent(size, height, is_list)

    def _measure_include(self, include: Mapping, entry: Entry, depth: int, problems: _Problems) -> _Extent:
        body = entry[1]
        target = self._target_of(include, entry)
        problems.update((id(problem), problem) for problem in target.problems)
        if target.address is None or target.node is None:
            return self._fail(include)
        if target.address in self._open:
            cycle = self._cycle(body, target.address)
            problems[id(cycle)] = cycle
            return self._fail(include)

        self.contents.setdefault(include, target.node)
        self.uses[target.node] += 1
        if target.address not in self._measured:
            if len(self._open) >= limits.NESTING:
                raise _TooDeep(body.span)
            # tailor reads the whole file, but only this part of it can do something unmeant.
            inner_problems = {
                id(problem): problem for problem in reading.value_problems(target.node) if not problem.is_error
            }
            self._open[target.address] = body
            self._measured[target.address] = (self._measure(target.node, depth, inner_problems), inner_problems)
            del self._open[target.address]
        extent, inner_problems = self._measured[target.address]
        problems.update(inner_problems)
        if depth + extent.height > limits.NESTING:
            raise _TooDeep(body.span)
        return extent

    def _target_of(self, include: Mapping, entry: Entry) -> Target:
        if include not in self._targets:
            target = self._targets[include] = self._finder.find(include, entry)
            if target.can_be_created and target.address:
                self.missing_files[id(target.problems[-1])] = (include.span, target.address.path)
        return self._targets[include]

    def _fail(self, include: Mapping) -> _Extent:
        self.contents[include] = Hole(include)
        return _Extent(size=1, height=0)

    def _cycle(self, body: Node, address: Address) -> Finding:
        addresses = list(self._open)
        loop = addresses[addresses.index(address) :]
        chain = " → ".join(shorten(self._name(step)) for step in [*loop, address])
        related = [Related(self._open[step].span, "the cycle runs through this include") for step in loop]
        return Finding(Code.INCLUDE_CYCLE, body.span, f"This include closes a cycle: {chain}", related=related)

    def _name(self, address: Address) -> str:
        label = self.image.label(address.path)
        return f"{label}#{address.pointer}" if address.pointer else label
