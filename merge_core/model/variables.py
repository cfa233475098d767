"""The variables that templates use. Strings stay templates, and are expanded only where a value is asked for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, TypeVar

from merge_core.base import limits
from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import CellSpace, lowest, split_among, union, without
from merge_core.base.findings import Related
from merge_core.base.graphs import needed_first
from merge_core.base.words import quoted
from merge_core.model.template_syntax import DOLLAR_BRACES, Pieces, TemplateSyntax
from merge_core.model.tree import Write

Result = TypeVar("Result")
AnyScope = TypeVar("AnyScope", bound="Scope")
_MAX_TEXTS_PER_WRITE = 256


class Binding(NamedTuple):
    """A param's value in some cells. Bindings of one name that share a cell have the same text."""

    text: str
    cells: int
    write: Write


@dataclass
class Variables:
    """The axes and params that a template can name, in all cells."""

    space: CellSpace
    axes: Collection[str] = ()
    params: dict[str, list[Binding]] = field(default_factory=dict)  # Only those that no axis hides.
    too_long: int = 0  # The cells whose text goes past a limit. Nothing is expanded in them.
    syntax: TemplateSyntax = DOLLAR_BRACES
    kind: str = "param"  # What the tool calls a param. It is also the kind of their symbols.
    _defined: dict[str, int] = field(default_factory=dict, init=False)
    _undefined: dict[str, int] = field(default_factory=dict, init=False)
    _index: CellIndex = field(default_factory=CellIndex, init=False)

    def defined(self, name: str) -> int:
        """Return the cells in which the name has a value."""
        if name in self.axes:
            return self.space.every
        if name not in self._defined:
            self._defined[name] = union(binding.cells for binding in self.params.get(name, ()))
        return self._defined[name]

    def undefined(self, name: str) -> int:
        """Return the selected cells in which the name has no value. Mostly that is none, which is quick to test."""
        if name not in self._undefined:
            self._undefined[name] = without(self.space.selected, self.defined(name))
        return self._undefined[name]

    @cached_property
    def in_order(self) -> list[str]:
        """The params, each after those that it uses. Those that lead to a cycle in any cell are left out."""
        uses = {
            name: [used for bound in bindings for used in self.syntax.names_in(bound.text) if used in self.params]
            for name, bindings in self.params.items()
        }
        return needed_first(uses)

    def bindings_in(self, name: str, cells: int) -> list[Binding]:
        return [bound for bound in self._index.candidates(self.params.get(name, ()), cells) if bound.cells & cells]

    def binding_in(self, name: str, cell: int) -> Binding | None:
        bindings = self.bindings_in(name, 1 << cell)
        return bindings[0] if bindings else None

    def values_of(self, name: str, cells: int) -> Iterator[tuple[Pieces, int]]:
        """Yield each value of a name with those of the cells that have it. An undefined name stays as it is written."""
        values: list[tuple[Pieces, int]]
        if name in self.axes and name in dict(self.space.axes):
            values = [((value,), self.space.where(name, value)) for value in self.space.values_in(name, cells)]
        else:
            values = [(self.syntax.split(binding.text), binding.cells) for binding in self.bindings_in(name, cells)]
        for pieces, own in split_among(values, cells):
            yield pieces or (self.syntax.reference_to(name),), own

    def expand(self, template: str, cells: int) -> Iterator[tuple[str, int]]:
        """Yield each text of a template with the cells that get it. A text can come again, for other cells."""
        return evaluate_by_group(partial(Scope, self), lambda scope: scope.expand(template), cells)

    def texts_of(self, write: Write, cells: int) -> Iterator[tuple[str, int]]:
        """Yield a scalar write's texts with their cells. A template can have one for each cell, so this stops early."""
        if write.template is None:
            return iter([(write.value.label, cells)])
        return islice(self.expand(write.template, cells), _MAX_TEXTS_PER_WRITE)

    def params_behind(self, write: Write, cells: int) -> list[Related]:
        """Return the definitions of the params that a write uses in some cells, for a diagnostic to point at."""
        return [
            Related(binding.write.value_span, f"{quoted(name)} is {quoted(binding.text)} here", binding.cells)
            for name in self.syntax.names_in(write.template or "")
            for binding in self.bindings_in(name, cells)
        ]


def evaluate_by_group(
    scope_in: Callable[[int], AnyScope], evaluate: Callable[[AnyScope], Result], cells: int
) -> Iterator[tuple[Result, int]]:
    """Evaluate in one cell at a time, and yield each result with all the cells that it holds for."""
    while cells:
        scope = scope_in(lowest(cells))
        result = evaluate(scope)
        alike = scope.alike(cells)
        yield result, alike
        cells = without(cells, alike)


class Scope:
    """Evaluates in one cell. It notes every mask that it consults, and so knows which cells would get the same."""

    def __init__(self, variables: Variables, cell: int) -> None:
        self.variables = variables
        self.cell = cell
        self._bit = 1 << cell
        # By the id of each mask that was consulted: the mask, and whether the cell is in it.
        self._tested: dict[int, tuple[int, bool]] = {}
        self._values: dict[str, str] = {}  # The values of the names that were looked up.

    def has(self, mask: int) -> bool:
        known = self._tested.get(id(mask))
        if known is None:
            known = self._tested[id(mask)] = (mask, bool(mask & self._bit))
        return known[1]

    def alike(self, cells: int) -> int:
        """Return those of the cells that would have got the same answer to everything that was asked so far."""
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
        """Return a template's text in this cell. What is undefined, cyclic or too long stays as it is written."""
        if self.variables.too_long and self.has(self.variables.too_long):
            return template
        syntax = self.variables.syntax
        # A stack of our own, because a chain of params can be longer than Python's. A param is put on it twice:
        # by name, and then with its binding, to be filled in once the names in its text have their values.
        pending: list[tuple[str, Binding | None]] = [(name, None) for name in syntax.names_in(template)]
        while pending:
            name, binding = pending.pop()
            if binding is not None:
                self._values[name] = self._fill(binding.text)
            elif name in self.variables.axes:
                self._values[name] = self.variables.space.value(name, self.cell)
            elif name not in self._values:
                self._values[name] = syntax.reference_to(name)
                if binding := self.binding(name):
                    pending.append((name, binding))
                    pending += [(inner, None) for inner in syntax.names_in(binding.text)]
        return self._fill(template)

    def _fill(self, template: str) -> str:
        pieces = list(self.variables.syntax.split(template))
        pieces[1::2] = [self._values[name] for name in pieces[1::2]]
        # Params that take part in a cycle have no length that could be measured beforehand.
        if sum(map(len, pieces)) > limits.STRING_LENGTH:
            return template
        return "".join(pieces)
