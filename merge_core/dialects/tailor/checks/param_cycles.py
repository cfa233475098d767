"""Params that refer to each other in a cycle. A cycle counts only in the cells that have all of its definitions."""

from merge_core.base import cancellation
from merge_core.base.cells import lowest, without
from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.graphs import describe_cycle
from merge_core.model.template_syntax import TemplateSyntax
from merge_core.model.variables import Binding, Variables
from merge_core.syntax.nodes import Scalar


def check_param_cycles(findings: Findings, variables: Variables) -> None:
    if len(variables.in_order) == len(variables.params):
        return
    waiting = _Waiting(variables)
    for name in waiting.cells:
        while waiting.cells[name]:
            cycle, cells = waiting.cycle_from(name)
            _report(findings, variables.syntax, cycle, cells)
            waiting.release(list(cycle), cells)


class _Waiting:
    """For each param, the cells in which it never gets a value, because it waits for a param that never does."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        free = set(variables.in_order)
        self.cells = {name: variables.defined(name) for name in variables.params if name not in free}
        self._users: dict[str, set[str]] = {name: set() for name in self.cells}
        for name in self.cells:
            for binding in variables.params[name]:
                for used in variables.syntax.names_in(binding.text):
                    if used in self.cells:
                        self._users[used].add(name)
        self._narrow(set(self.cells))

    def release(self, names: list[str], cells: int) -> None:
        """Lets these params stop waiting in these cells, and with them all that waited only for them."""
        for name in names:
            self.cells[name] = without(self.cells[name], cells)
        self._narrow({user for name in names for user in self._users[name]})

    def _narrow(self, pending: set[str]) -> None:
        while pending:
            cancellation.checkpoint()
            name = pending.pop()
            still = 0  # the cells in which it uses a param that waits
            for binding in self.variables.params[name]:
                for used in self.variables.syntax.names_in(binding.text):
                    still |= binding.cells & self.cells.get(used, 0)
            if without(self.cells[name], still):
                self.cells[name] &= still
                pending |= self._users[name]

    def cycle_from(self, name: str) -> tuple[dict[str, Binding], int]:
        """Follows what the param waits for, in one cell, until a name comes again. Returns the cycle and its cells."""
        cell = lowest(self.cells[name])
        trail: dict[str, Binding] = {}
        while name not in trail:
            binding = self.variables.binding_in(name, cell)
            assert binding is not None
            trail[name] = binding
            name = next(
                used for used in self.variables.syntax.names_in(binding.text) if self.cells.get(used, 0) >> cell & 1
            )
        start = list(trail).index(name)
        cycle = dict(list(trail.items())[start:])
        cells = self.variables.space.selected
        for binding in cycle.values():
            cells &= binding.cells
        return cycle, cells


def _report(findings: Findings, syntax: TemplateSyntax, cycle: dict[str, Binding], cells: int) -> None:
    names = list(cycle)
    *others, last = cycle.values()
    assert isinstance(last.write.value, Scalar)
    span = next(found.span for found in syntax.references(last.write.value) if found.name == names[0])
    cause = f"Params refer to each other in a cycle: {describe_cycle(names)}"
    related = [Related(binding.write.value_span, "the cycle runs through here") for binding in others]
    findings.add(Code.PARAM_CYCLE, span, cause, cells=cells, related=related)
