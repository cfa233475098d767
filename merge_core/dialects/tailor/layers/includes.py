"""Follows every `$include` of an image and measures the result, before any of it is built."""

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
from merge_core.dialects.tailor.layers.expansion import Expander, Hole, may_hold_includes
from merge_core.dialects.tailor.layers.include_targets import Address, Target, TargetFinder
from merge_core.dialects.tailor.layers.layers import ReadLayer
from merge_core.model.analysis import Analysis, Root
from merge_core.model.tree import Layer
from merge_core.syntax import syntax_errors
from merge_core.syntax.nodes import Entry, Mapping, Node, Sequence, at, entries_of, entry_of, items_of

# Problems by their id. The same one is met on many ways, and a Finding cannot be hashed.
_Problems = dict[int, Finding]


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
        """With its includes expanded. Ask only once the image is known to be within the limit on nodes."""
        config = at(layer.node, "config")
        if config is None or layer in self.too_deep:
            return None
        return self.expander.expand_once(config) if layer in self.growth else config


def has_includes(read: ReadLayer) -> bool:
    root = read.layer.node
    return "config" not in read.invalid_fields and root.document.derive(_config_holds_an_include, root)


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
            pending += node.children()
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
    """After the merge, which knows for each failed include what a new file must hold to fit in there."""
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
