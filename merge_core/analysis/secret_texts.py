"""Finds the credentials that show only once several values are put together: in command lines and in templates."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from merge_core.base.cells import lowest, union, without
from merge_core.model.secrecy import Secrecy, template_node, values_in
from merge_core.model.tree import Write
from merge_core.model.variables import Scope, Variables
from merge_core.secrets import search
from merge_core.secrets.values import Range
from merge_core.syntax.nodes import Node, Scalar

_MAX_VARIANTS = 32  # how many ways of putting one text or command line together are searched
Words = list[tuple[Scalar, int]]  # Each scalar comes with the cells that it applies to.


def shown_node(write: Write) -> Node:
    """Return the node whose text is shown for a write, and to which its marks therefore apply."""
    return template_node(write.value, write.template) if isinstance(write.value, Scalar) else write.value


class TextSearch:
    def __init__(self, secrecy: Secrecy, variables: Variables) -> None:
        self.secrecy = secrecy
        self.variables = variables
        # A scope remembers its params' values. Without that, a chain of params would be expanded once for each link.
        self._scope_in = lru_cache(maxsize=_MAX_VARIANTS)(partial(Scope, variables))

    def search_line(self, programs: Words, line: Scalar, cells: int) -> None:
        for program in {scalar.text for scalar, own in programs if own & cells}:
            self.hide_parts(line, partial(search.ranges_after, program))

    def search_command(self, programs: Words, words: Words) -> None:
        if not words:
            return
        unsearched = union(cells for _, cells in words)
        for scope, searched in self.variants([*programs, *words]):
            present = [scalar for scalar, cells in words if cells >> scope.cell & 1]
            arguments = tuple(scope.expand(scalar.text) for scalar in present)
            for program in {scope.expand(scalar.text) for scalar, _ in programs} or {""}:
                for index, part in search.ranges_in_arguments(program, arguments):
                    self._hide_expanded(present[index], part, scope)
            unsearched = without(unsearched, searched)
        if unsearched:
            # There are too many lines to search. Any word may follow any flag, so each is tried after each.
            flags = {scalar.text for scalar, _ in words if scalar.text.startswith("-")}
            program = " ".join(scalar.text for scalar, _ in [*programs, *words] if scalar.text not in flags)[:200]
            if any(search.ranges_in_arguments(program, (flag, "x")) for flag in flags):
                for scalar, _ in words:
                    if scalar.text not in flags:
                        self.secrecy.hide_likely(scalar)

    def search_templates(self, writes: Iterable[Write]) -> None:
        """Hide the parts of templates, and the params in them, that make a credential only when put together."""
        plain = set(self.variables.axes)  # the names whose values are single words, like most templates

        def is_plain(text: str) -> bool:
            return search.is_one_word(text) and plain.issuperset(self.variables.syntax.names_in(text))

        for name in self.variables.in_order:
            if all(is_plain(binding.text) for binding in self.variables.params[name]):
                plain.add(name)
        for write in writes:
            scalar = shown_node(write)
            if not isinstance(scalar, Scalar) or is_plain(scalar.text):
                continue
            if any(name in self.variables.params for name in self.variables.syntax.names_in(scalar.text)):
                for scope, _ in self.variants([(scalar, write.cells)]):
                    for part in search.ranges_in(scope.expand(scalar.text)):
                        self._hide_expanded(scalar, part, scope)

    def variants(self, words: Words) -> Iterator[tuple[Scope, int]]:
        """Yield a cell's scope for each way in which layers and params put the words together, with all such cells."""
        used = {name for scalar, _ in words for name in self.variables.syntax.names_in(scalar.text)}
        names = used & self.variables.params.keys()
        remaining = union(cells for _, cells in words)
        for _ in range(_MAX_VARIANTS):
            if not remaining:
                return
            # The scope that expands is another one, so that the values of axes don't count as differences.
            scope = Scope(self.variables, lowest(remaining))
            for _, cells in words:
                scope.has(cells)
            for name in names:
                scope.binding(name)
            alike = scope.alike(remaining)
            yield self._scope_in(scope.cell), alike
            remaining = without(remaining, alike)

    def hide_parts(self, scalar: Scalar, find: Callable[[str], Iterable[Range]]) -> None:
        for part in find(scalar.text):
            self.secrecy.hide_part(scalar, part)

    def _hide_expanded(self, scalar: Scalar, part: Range, scope: Scope) -> None:
        """Hide the pieces of a template that a part of its expanded text comes from."""
        written = expanded = 0
        for position, literal_or_name in enumerate(self.variables.syntax.split(scalar.text)):
            is_reference = position % 2 == 1
            piece = self.variables.syntax.reference_to(literal_or_name) if is_reference else literal_or_name
            text = scope.expand(piece) if is_reference else piece
            start, end = max(part[0] - expanded, 0), min(part[1] - expanded, len(text))
            if start < end and not is_reference:
                self.secrecy.hide_part(scalar, (written + start, written + end))
            # A param such as a whole URL shows its credential by itself, and the rest of it stays readable.
            elif start < end and not any(low <= start and end <= high for low, high in search.ranges_in(text)):
                self.secrecy.hide_part(scalar, (written, written + len(piece)))
            written, expanded = written + len(piece), expanded + len(text)


def hide_params(secrecy: Secrecy, variables: Variables) -> None:
    """A param that goes into a credential is one too, and so are the params that go into it."""
    pending = [name for text in secrecy.marked_texts() for name in variables.syntax.names_in(text)]
    seen = set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        for slot in {binding.write.slot for binding in variables.params.get(name, ())}:
            # A write that lost a conflict has no binding, and its value is as secret as the winner's.
            for scalar in (scalar for write in slot.writes for scalar in values_in(write.value)):
                if any(map(str.isalnum, scalar.text)):  # a param that only escapes a `$` stays readable
                    secrecy.hide(scalar)
                pending += variables.syntax.names_in(scalar.text)
    values = (binding.write.value for bindings in variables.params.values() for binding in bindings)
    secrecy.params = [value for value in values if isinstance(value, Scalar) and secrecy.is_marked(value)]
