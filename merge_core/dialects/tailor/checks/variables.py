"""Checks params and uses of `${name}` for what is undefined, unused or cyclic, without expanding them for each cell."""

import re
from collections.abc import Iterator
from functools import cached_property

from merge_core.base import cancellation
from merge_core.base.cells import lowest, without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import MAX_RELATED, Finding, Findings, Related
from merge_core.base.graphs import describe_cycle
from merge_core.base.words import listed, nearest, quoted, shorten
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.merge.params import definitions_in
from merge_core.editing import fixes, insertion, snippets, splice
from merge_core.model.suppressions import Name
from merge_core.model.template_syntax import DOLLAR_BRACES, Reference, TemplateSyntax
from merge_core.model.tree import Write
from merge_core.model.variables import Binding, Variables
from merge_core.syntax.nodes import Scalar, at, entries_of, items_of, scalar_at

# Looking for the name that was meant is slow.
_MAX_SUGGESTIONS = 100
_SHELL_VARIABLE = re.compile(r"[A-Z_0-9]+($|[:#%/\[])")


def check_variables(image: Image) -> None:
    _check_param_cycles(image.findings, image.variables)
    uses = _Uses(image)
    for write in (*definitions_in(image.tree), *image.log.templates):
        uses.check(write)


def report_unused_params(image: Image) -> None:
    nodes = template_nodes(image)
    used = {reference.name for node in nodes for reference in DOLLAR_BRACES.references(node) if reference.closed}

    # Text that was lost to a problem may use any param.
    every = image.space.every
    if image.suppressions.reportable(every, image.tree, deep=True) != every:
        return
    for write in definitions_in(image.tree):
        name = write.slot.name or ""
        if name in image.axes or name not in used:
            cause = (
                f"The axis {quoted(name)} hides this param"
                if name in image.axes
                else f"No `${{...}}` uses the param {quoted(name)}"
            )
            fix = fixes.remove_unneeded(write.key, write.node, Intent([write.span]))
            image.findings.add(Code.UNUSED_PARAM, write.span, cause, fixes=[fix])


def template_nodes(image: Image) -> Iterator[Scalar]:
    """Yield every string that may use a variable: in params, in merged values, and in the items of `$remove`."""
    for write in (*definitions_in(image.tree), *image.log.templates):
        yield from DOLLAR_BRACES.templates_in(write.value)
    for write, _ in image.log.removals:
        if write.verb == "remove" and write.slot.section != "outputs":
            yield from DOLLAR_BRACES.templates_in(write.node)


def _read_inputs(image: Image) -> set[str]:
    names: dict[str, Scalar] = {}
    for item in items_of(at(image.definition, "inputs")):
        if name := scalar_at(item, "name"):
            if name.text in names:
                cause = f"Two inputs are named {quoted(name.text)}, and only this one counts"
                related = [Related(names[name.text].span, "the other one")]
                image.findings.add(Code.DUPLICATE_KEY, name.span, cause, related=related, severity="warning")
            names[name.text] = name
    return set(names)


class _Uses:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.variables = image.variables
        self.inputs = _read_inputs(image)
        # `params` is misspelt or no map, so there is no telling which names it defines.
        self.lacks_params = image.is_invalid("params") and not entries_of(at(image.definition, "params"))

    def check(self, write: Write) -> None:
        node = write.value
        if not isinstance(node, Scalar) or "${" not in node.text:
            return
        cancellation.checkpoint()
        # tailor never looks at a param that an axis hides.
        if not write.effective_cells or (write.slot.name in self.image.axes and write.slot.section == "params"):
            return
        for reference in DOLLAR_BRACES.references(node):
            if not reference.closed:
                cause = "This `${` has no closing `}`"
                offered = self._closing(reference)
                self.image.findings.add(
                    Code.UNTERMINATED_VARIABLE, reference.span, cause, cells=write.effective_cells, fixes=offered
                )
                continue
            undefined = write.effective_cells & self.variables.undefined(reference.name)
            if not undefined:
                continue
            if reference.name.startswith(INPUTS):
                self._check_input(write, reference, undefined)
            elif self.image.suppressions.may_report(Name("param", reference.name)) and not self.lacks_params:
                self._report_undefined(reference, undefined)

    def _closing(self, reference: Reference) -> list[Fix]:
        """Return the fix that closes a reference after the longest name that it starts with."""
        span = reference.span
        names = [
            name
            for name in (*self.image.axes, *self.variables.params)
            if span.document.text.startswith("${" + name, span.start)
        ]
        if not names:
            return []
        opened = "${" + max(names, key=len)
        return [Fix(f"Change to {quoted(opened + '}')}", [splice.insert(span.document, span.start + len(opened), "}")])]

    @cached_property
    def _reaching_config(self) -> dict[str, int]:
        """A map from each name to the cells in which its text ends up somewhere under `config`."""
        reach: dict[str, int] = {}
        templates = [write for write in self.image.log.templates if write.slot.section == "config"]
        pending = [(write.template or "", write.effective_cells) for write in templates]
        while pending:
            template, cells = pending.pop()
            for name in DOLLAR_BRACES.names_in(template):
                if new := without(cells, reach.get(name, 0)):
                    reach[name] = reach.get(name, 0) | new
                    pending += [(bound.text, bound.cells & new) for bound in self.variables.bindings_in(name, new)]
        return reach

    def _check_input(self, write: Write, reference: Reference, cells: int) -> None:
        field = write.slot.section
        if field == "base":
            self._report_left_as_text(reference, cells, "inputs are replaced only under `config`")
            return
        if field == "params":
            cells &= self._reaching_config.get(write.slot.name or "", 0)
        name = reference.name.removeprefix(INPUTS)
        if not cells or name in self.inputs or not self.image.suppressions.may_report(Name("field", "inputs")):
            return
        if not self.inputs:
            self._report_left_as_text(reference, cells, "the image declares no `inputs`")
            return
        advice, offered = _suggestion(reference, [INPUTS + known for known in self.inputs])
        advice = advice or f"The inputs are {listed(sorted(self.inputs), 'and')}."
        cause = f"The image has no input {quoted(name)}"
        problem = Finding(Code.UNDEFINED_VARIABLE, reference.span, cause, advice, cells, fixes=offered)
        self.image.report_when_built(problem)

    def _report_left_as_text(self, reference: Reference, cells: int, reason: str) -> None:
        cause = f"This reaches the result as text, because {reason}"
        self.image.findings.add(Code.UNDEFINED_VARIABLE, reference.span, cause, cells=cells, severity="warning")

    def _report_undefined(self, reference: Reference, cells: int) -> None:
        name = reference.name
        bindings = self.variables.params.get(name, [])
        related = [
            Related(bound.write.span, f"defined for {self.image.space.describe(bound.cells)} here")
            for bound in bindings[:MAX_RELATED]
        ]
        advice = ""
        offered: list[Fix] = []
        if bindings:
            advice = "Define it under `params` for these cells too."
        elif len(self.image.findings) < _MAX_SUGGESTIONS:
            advice, offered = _suggestion(reference, [*self.image.axes, *self.variables.params])
        if not advice and _SHELL_VARIABLE.match(name):
            advice = f"For a shell variable, write `${{dollar}}{{{shorten(name, 30)}}}` with the param `dollar: $`."
            offered = [self._escaping(reference)]
        self.image.findings.add(
            Code.UNDEFINED_VARIABLE,
            reference.span,
            f"No axis or param is named {quoted(name)}",
            advice or "Define it under `params`.",
            cells=cells,
            related=related,
            fixes=offered,
        )

    def _escaping(self, reference: Reference) -> Fix:
        """Return the fix that leaves a reference to the shell, through a param that stands for `$`."""
        params, definition = self.variables.params, self.image.definition
        existing = (name for name in params if params[name][0].text == "$" and not self.variables.undefined(name))
        name = next(existing, "")

        def edits() -> list[Replace]:
            found = [splice.insert(reference.span.document, reference.span.start + 1, f"{{{name or 'dollar'}}}")]
            return (
                found
                if name
                else found + insertion.insert_at(definition, ["params"], [snippets.entry_from_text("dollar", "$")])
            )

        return Fix("Leave it to the shell", edits, Intent([reference.span], keys=[("params", "dollar")]))


def _suggestion(reference: Reference, known: list[str]) -> tuple[str, list[Fix]]:
    meant = nearest(reference.name, known)
    if meant is None or reference.name_span.text != reference.name:
        return "", []
    return f"Did you mean {quoted(meant)}?", [Fix(f"Change to {quoted(meant)}", [Replace(reference.name_span, meant)])]


def _check_param_cycles(findings: Findings, variables: Variables) -> None:
    """Report params that refer to each other. A cycle counts only in the cells that have all of its definitions."""
    if len(variables.in_order) == len(variables.params):
        return
    waiting = _Waiting(variables)
    for name in waiting.cells:
        while waiting.cells[name]:
            cycle, cells = waiting.cycle_from(name)
            _report_cycle(findings, variables.syntax, cycle, cells)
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
        """Let these params stop waiting in these cells, and with them all that waited only for them."""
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
        """Follow what a param waits for in one cell until a name repeats. Return that cycle and its cells."""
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


def _report_cycle(findings: Findings, syntax: TemplateSyntax, cycle: dict[str, Binding], cells: int) -> None:
    names = list(cycle)
    *others, last = cycle.values()
    assert isinstance(last.write.value, Scalar)
    span = next(found.span for found in syntax.references(last.write.value) if found.name == names[0])
    cause = f"Params refer to each other in a cycle: {describe_cycle(names)}"
    related = [Related(binding.write.value_span, "the cycle runs through here") for binding in others]
    findings.add(Code.PARAM_CYCLE, span, cause, cells=cells, related=related)
