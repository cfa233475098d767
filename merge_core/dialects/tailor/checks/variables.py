"""Uses of `${name}` and the params for them: what is undefined or unused, found without expanding for each cell."""

import re
from collections.abc import Iterator
from functools import cached_property

from merge_core.base import cancellation
from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Replace
from merge_core.base.findings import MAX_RELATED, Finding, Related
from merge_core.base.words import listed, nearest, quoted, shorten
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.layers.definition import Definition
from merge_core.dialects.tailor.merge.params import definitions_in
from merge_core.dialects.tailor.merge.results import Merged
from merge_core.dialects.tailor.notes import Notes
from merge_core.dialects.tailor.skipping import softened_in_skipped_cells
from merge_core.model.merge_log import MergeLog
from merge_core.model.suppressions import Name
from merge_core.model.template_syntax import DOLLAR_BRACES, Reference
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, items_of, scalar_at

# Looking for the name that was meant is slow.
_MAX_SUGGESTIONS = 100
_SHELL_VARIABLE = re.compile(r"[A-Z_0-9]+($|[:#%/\[])")


def check_variables(notes: Notes, definition: Definition, matrix: Matrix, merged: Merged) -> None:
    uses = _Uses(notes, definition, matrix, merged)
    for write in (*merged.params, *merged.log.templates):
        uses.check(write)
    nodes = template_nodes(merged.tree, merged.log)
    used = {reference.name for node in nodes for reference in DOLLAR_BRACES.references(node) if reference.closed}

    # Text that was lost to a problem may use any param.
    every = matrix.space.every
    if notes.suppressions.reportable(every, merged.tree, deep=True) != every:
        return
    for write in merged.params:
        name = write.slot.name or ""
        if name in matrix.axes:
            notes.findings.add(Code.UNUSED_PARAM, write.span, f"The axis {quoted(name)} hides this param")
        elif name not in used:
            notes.findings.add(Code.UNUSED_PARAM, write.span, f"No `${{...}}` uses the param {quoted(name)}")


def template_nodes(tree: Slot, log: MergeLog) -> Iterator[Scalar]:
    """Yield every string that may use a variable: in params, in merged values, and in the items of `$remove`."""
    for write in (*definitions_in(tree), *log.templates):
        yield from DOLLAR_BRACES.templates_in(write.value)
    for write, _ in log.removals:
        if write.verb == "remove" and _field_of(write) != "outputs":
            yield from DOLLAR_BRACES.templates_in(write.node)


def _read_inputs(notes: Notes, definition: Node) -> set[str]:
    names: dict[str, Scalar] = {}
    for item in items_of(at(definition, "inputs")):
        if name := scalar_at(item, "name"):
            if name.text in names:
                cause = f"Two inputs are named {quoted(name.text)}, and only this one counts"
                related = [Related(names[name.text].span, "the other one")]
                notes.findings.add(Code.DUPLICATE_KEY, name.span, cause, related=related, severity="warning")
            names[name.text] = name
    return set(names)


def _field_of(write: Write) -> str | None:
    """The top-level key that it stands under."""
    return write.slot.lineage()[0].name


class _Uses:
    def __init__(self, notes: Notes, definition: Definition, matrix: Matrix, merged: Merged) -> None:
        self.notes = notes
        self.matrix = matrix
        self.merged = merged
        self.variables = merged.variables
        self.inputs = _read_inputs(notes, definition.node)
        # `params` is misspelt or no map, so there is no telling which names it defines.
        self.lacks_params = "params" in definition.invalid_fields and not entries_of(at(definition.node, "params"))

    def check(self, write: Write) -> None:
        node = write.value
        if not isinstance(node, Scalar) or "${" not in node.text:
            return
        cancellation.checkpoint()
        # tailor never looks at a param that an axis hides.
        if not write.effective_cells or (write.slot.name in self.matrix.axes and _field_of(write) == "params"):
            return
        for reference in DOLLAR_BRACES.references(node):
            if not reference.closed:
                cause = "This `${` has no closing `}`"
                self.notes.findings.add(Code.UNTERMINATED_VARIABLE, reference.span, cause, cells=write.effective_cells)
                continue
            undefined = write.effective_cells & self.variables.undefined(reference.name)
            if not undefined:
                continue
            if reference.name.startswith(INPUTS):
                self._check_input(write, reference, undefined)
            elif self.notes.suppressions.may_report(Name("param", reference.name)) and not self.lacks_params:
                self._report_undefined(reference, undefined)

    @cached_property
    def _reaching_config(self) -> dict[str, int]:
        """For each name, the cells in which its text ends up somewhere under `config`."""
        reach: dict[str, int] = {}
        templates = [write for write in self.merged.log.templates if _field_of(write) == "config"]
        pending = [(write.template or "", write.effective_cells) for write in templates]
        while pending:
            template, cells = pending.pop()
            for name in DOLLAR_BRACES.names_in(template):
                if new := without(cells, reach.get(name, 0)):
                    reach[name] = reach.get(name, 0) | new
                    pending += [(bound.text, bound.cells & new) for bound in self.variables.bindings_in(name, new)]
        return reach

    def _check_input(self, write: Write, reference: Reference, cells: int) -> None:
        field = _field_of(write)
        if field == "base":
            self._report_left_as_text(reference, cells, "inputs are replaced only under `config`")
            return
        if field == "params":
            cells &= self._reaching_config.get(write.slot.name or "", 0)
        name = reference.name.removeprefix(INPUTS)
        if not cells or name in self.inputs or not self.notes.suppressions.may_report(Name("field", "inputs")):
            return
        if not self.inputs:
            self._report_left_as_text(reference, cells, "the image declares no `inputs`")
            return
        advice, fixes = _suggestion(reference, [INPUTS + known for known in self.inputs])
        advice = advice or f"The inputs are {listed(sorted(self.inputs), 'and')}."
        cause = f"The image has no input {quoted(name)}"
        problem = Finding(Code.UNDEFINED_VARIABLE, reference.span, cause, advice, cells, fixes=fixes)
        self.notes.findings.take(softened_in_skipped_cells(problem, self.merged.skipped))

    def _report_left_as_text(self, reference: Reference, cells: int, reason: str) -> None:
        cause = f"This reaches the result as text, because {reason}"
        self.notes.findings.add(Code.UNDEFINED_VARIABLE, reference.span, cause, cells=cells, severity="warning")

    def _report_undefined(self, reference: Reference, cells: int) -> None:
        name = reference.name
        bindings = self.variables.params.get(name, [])
        related = [
            Related(bound.write.span, f"defined for {self.matrix.space.describe(bound.cells)} here")
            for bound in bindings[:MAX_RELATED]
        ]
        advice = ""
        fixes: list[Fix] = []
        if bindings:
            advice = "Define it under `params` for these cells too."
        elif len(self.notes.findings) < _MAX_SUGGESTIONS:
            advice, fixes = _suggestion(reference, [*self.matrix.axes, *self.variables.params])
        if not advice and _SHELL_VARIABLE.match(name):
            advice = f"For a shell variable, write `${{dollar}}{{{shorten(name, 30)}}}` with the param `dollar: $`."
        self.notes.findings.add(
            Code.UNDEFINED_VARIABLE,
            reference.span,
            f"No axis or param is named {quoted(name)}",
            advice or "Define it under `params`.",
            cells=cells,
            related=related,
            fixes=fixes,
        )


def _suggestion(reference: Reference, known: list[str]) -> tuple[str, list[Fix]]:
    meant = nearest(reference.name, known)
    if meant is None or reference.name_span.text != reference.name:
        return "", []
    return f"Did you mean {quoted(meant)}?", [Fix(f"Change to {quoted(meant)}", [Replace(reference.name_span, meant)])]
