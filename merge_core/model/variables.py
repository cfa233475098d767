"""`${name}` in strings. Strings stay templates, and are expanded only where a value is asked for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from merge_core.base import limits
from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import CellSpace, lowest, union, without
from merge_core.base.graphs import needed_first
from merge_core.base.text import Span
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Mapping, Node, Scalar

# The second group is empty when the brace is never closed.
_REFERENCE = re.compile(r"\$\{([^}]*)(\}?)")


class Reference(NamedTuple):
    name: str
    span: Span  # all of `${name}`
    name_span: Span  # the name alone, where it is written letter for letter
    closed: bool


def names_in(template: str) -> list[str]:
    return [name for name, closed in _REFERENCE.findall(template) if closed]


def split_template(template: str) -> Iterator[tuple[str, bool]]:
    """Yield the pieces that make up a template, each with whether it is a `${name}`."""
    position = 0
    for found in _REFERENCE.finditer(template):
        yield template[position : found.start()], False
        yield found[0], bool(found[2])
        position = found.end()
    yield template[position:], False


def templates_in(node: Node) -> list[Scalar]:
    if isinstance(node, Scalar):
        return [node] if "${" in node.text else []
    values = [value for _, value in node.entries] if isinstance(node, Mapping) else node.children()
    return [found for value in values for found in templates_in(value)]


def references(node: Scalar) -> list[Reference]:
    source = (node.origin or node).span
    return source.document.derive(_references, source, node.text, node.style)


def _references(source: Span, text: str, style: str) -> list[Reference]:
    result = []
    # The first line of a block scalar holds only its indicator and a comment.
    position = source.first_line().end if style in ("|", ">") else source.start
    for found in _REFERENCE.finditer(text):
        name, closed = found[1], bool(found[2])
        written = found[0] if closed else found[0].split()[0]
        start = source.document.text.find(written, position, source.end)
        if start < 0:  # written with escapes, or folded over lines
            result.append(Reference(name, source.first_line(), source.first_line(), closed))
            continue
        position = start + len(written)
        span = Span(source.document, start, position)
        name_span = Span(source.document, start + 2, position - 1) if closed else span
        result.append(Reference(name, span, name_span, closed))
    return result


class Binding(NamedTuple):
    """A param's value in some cells. Bindings of one name that share a cell have the same text."""

    text: str
    cells: int
    write: Write


@dataclass
class Variables:
    space: CellSpace
    axes: Collection[str] = ()
    params: dict[str, list[Binding]] = field(default_factory=dict)  # those that no axis hides
    too_long: int = 0  # the cells whose text goes past a limit; nothing is expanded in them
    _defined: dict[str, int] = field(default_factory=dict, init=False)
    _undefined: dict[str, int] = field(default_factory=dict, init=False)
    _index: CellIndex = field(default_factory=CellIndex, init=False)

    def defined(self, name: str) -> int:
        """The cells in which the name has a value."""
        if name in self.axes:
            return self.space.every
        if name not in self._defined:
            self._defined[name] = union(binding.cells for binding in self.params.get(name, ()))
        return self._defined[name]

    def undefined(self, name: str) -> int:
        """The selected cells in which the name has no value. Mostly that is none, which is quick to compare with."""
        if name not in self._undefined:
            self._undefined[name] = without(self.space.selected, self.defined(name))
        return self._undefined[name]

    @cached_property
    def in_order(self) -> list[str]:
        """Each param after those that it uses. Those that lead to a circle, in whichever cells, are left out."""
        uses = {
            name: [used for binding in bindings for used in names_in(binding.text) if used in self.params]
            for name, bindings in self.params.items()
        }
        return needed_first(uses)

    def bindings_in(self, name: str, cells: int) -> list[Binding]:
        return [bound for bound in self._index.candidates(self.params.get(name, ()), cells) if bound.cells & cells]

    def binding_in(self, name: str, cell: int) -> Binding | None:
        bindings = self.bindings_in(name, 1 << cell)
        return bindings[0] if bindings else None

    def expand(self, template: str, cells: int, first: int | None = None) -> Iterator[tuple[str, int]]:
        """Each text with the cells that get it, lazily. A text can come again, for other cells."""
        while cells:
            cell = first if first is not None and cells >> first & 1 else lowest(cells)
            scope = Scope(self, cell)
            text = scope.expand(template)
            alike = scope.alike(cells)
            yield text, alike
            cells = without(cells, alike)


class Scope:
    """One cell's view. It notes every mask that it consults, and so knows which cells would have seen the same."""

    def __init__(self, variables: Variables, cell: int) -> None:
        self.variables = variables
        self.cell = cell
        self._bit = 1 << cell
        # By the id of each mask that was consulted: the mask, and whether the cell is in it.
        self._tested: dict[int, tuple[int, bool]] = {}
        self._values: dict[str, str] = {}  # of the names that were looked up

    def has(self, mask: int) -> bool:
        known = self._tested.get(id(mask))
        if known is None:
            known = self._tested[id(mask)] = (mask, bool(mask & self._bit))
        return known[1]

    def alike(self, cells: int) -> int:
        """Those of the cells that would have got the same answer to everything that was asked so far."""
        for mask, inside in self._tested.values():
            cells = cells & mask if inside else without(cells, mask)
        for name, value in self._values.items():
            if name in self.variables.axes:
                cells &= self.variables.space.where(name, value)
        return cells

    def binding(self, name: str) -> Binding | None:
        found = self.variables.binding_in(name, self.cell)
        # One mask tells which cells agree: those of this binding, or those that have none.
        self.has(found.cells if found else self.variables.defined(name))
        return found

    def expand(self, template: str) -> str:
        """What is undefined, circular or too long stays as it is written."""
        if self.variables.too_long and self.has(self.variables.too_long):
            return template
        # A stack of our own, because a chain of params can be longer than Python's. A param is put on it twice:
        # by name, and then with its binding, to be filled in once the names in its text have their values.
        pending: list[tuple[str, Binding | None]] = [(name, None) for name in names_in(template)]
        while pending:
            name, binding = pending.pop()
            if binding is not None:
                self._values[name] = self._fill(binding.text)
            elif name in self.variables.axes:
                self._values[name] = self.variables.space.value(name, self.cell)
            elif name not in self._values:
                self._values[name] = f"${{{name}}}"
                if binding := self.binding(name):
                    pending.append((name, binding))
                    pending += [(inner, None) for inner in names_in(binding.text)]
        return self._fill(template)

    def _fill(self, template: str) -> str:
        pieces = _REFERENCE.split(template)  # in turn a text, a name and its closing brace
        for index in range(1, len(pieces), 3):
            name, closed = pieces[index : index + 2]
            pieces[index : index + 2] = self._values[name] if closed else f"${{{name}", ""
        # Params that take part in a circle have no length that could be measured beforehand.
        if sum(map(len, pieces)) > limits.STRING_LENGTH:
            return template
        return "".join(pieces)
