"""`${name}` in strings. Strings stay templates, and are expanded only where a value is asked for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from merge_core.base import limits
from merge_core.base.cells import CellSpace, lowest, without
from merge_core.base.text import Span
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Scalar

# The second group is empty when the brace is never closed.
_REFERENCE = re.compile(r"\$\{([^}]*)(\}?)")


class Reference(NamedTuple):
    name: str
    span: Span  # all of `${name}`
    closed: bool

    @property
    def name_span(self) -> Span:
        exact = self.span.text == f"${{{self.name}}}"
        return self.span._replace(start=self.span.start + 2, end=self.span.end - 1) if exact else self.span


def names_in(template: str) -> list[str]:
    return [name for name, closed in _REFERENCE.findall(template) if closed]


def references(node: Scalar) -> Iterator[Reference]:
    source = (node.origin or node).span
    # The first line of a block scalar holds only its indicator and a comment.
    position = source.first_line().end if node.style in ("|", ">") else source.start
    for found in _REFERENCE.finditer(node.text):
        written = found[0] if found[2] else found[0].split()[0]
        start = source.document.text.find(written, position, source.end)
        if start < 0:  # written with escapes, or folded over lines
            yield Reference(found[1], source.first_line(), bool(found[2]))
            continue
        position = start + len(written)
        yield Reference(found[1], Span(source.document, start, position), bool(found[2]))


class Binding(NamedTuple):
    text: str
    cells: int
    write: Write


@dataclass
class Variables:
    space: CellSpace
    axes: Collection[str] = ()
    params: dict[str, list[Binding]] = field(default_factory=dict)  # those that no axis hides

    def defined(self, name: str) -> int:
        if name in self.axes:
            return self.space.every
        cells = 0
        for binding in self.params.get(name, ()):
            cells |= binding.cells
        return cells

    def expand(self, template: str, cells: int, first: int | None = None) -> Iterator[tuple[str, int]]:
        """Each text with the cells that get it, lazily. A text can come again, for other cells."""
        while cells:
            scope = Scope(self, first if first is not None and cells >> first & 1 else lowest(cells))
            text = scope.expand(template)
            alike = scope.alike(cells)
            yield text, alike
            cells = without(cells, alike)


class Scope:
    """One cell's view. It notes every mask that it consults, and so knows which cells would have seen the same."""

    def __init__(self, variables: Variables, cell: int) -> None:
        self.variables = variables
        self.cell = cell
        self.too_long = False
        self._tested: dict[int, tuple[int, bool]] = {}
        self._values: dict[str, str] = {}

    def has(self, mask: int) -> bool:
        known = self._tested.get(id(mask))
        if known is None:
            known = self._tested[id(mask)] = (mask, bool(mask >> self.cell & 1))
        return known[1]

    def alike(self, cells: int) -> int:
        for mask, inside in self._tested.values():
            cells = cells & mask if inside else without(cells, mask)
        for name, value in self._values.items():
            if name in self.variables.axes:
                cells &= self.variables.space.where(name, value)
        return cells

    def binding(self, name: str) -> Binding | None:
        return next((binding for binding in self.variables.params.get(name, ()) if self.has(binding.cells)), None)

    def expand(self, template: str) -> str:
        """What is undefined, circular or too long stays as it is written."""
        # A stack of our own, because a chain of params can be longer than Python's.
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
        length = len(template) + sum(len(self._values[name]) - len(name) - 3 for name in names_in(template))
        if length > limits.STRING_LENGTH:
            self.too_long = True
            return template
        return _REFERENCE.sub(lambda found: self._values[found[1]] if found[2] else found[0], template)
