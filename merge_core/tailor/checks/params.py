"""Params and `${name}`: what is undefined, circular, too long or unused, found without expanding for each cell."""

import contextlib
import re
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from merge_core.base import limits
from merge_core.base.cells import lowest, without
from merge_core.base.findings import Fix, Related, Replace
from merge_core.base.words import listed, nearest, quoted, shorten
from merge_core.model.tree import Write
from merge_core.model.variables import Binding, Reference, Scope, Variables, names_in, references
from merge_core.syntax.nodes import Scalar, at, entries_of
from merge_core.tailor.image import INPUTS, Image

_MOST_TRIALS = 64
_MOST_SUGGESTIONS = 100


def check_variables(image: Image, inputs: set[str]) -> None:
    variables = image.variables = Variables(image.space, {name for name, values in image.axes.items() if values})
    image.vague_params.update(image.axes.keys() - variables.axes)
    holder = image.tree.get("params")
    params = [write for slot in (holder.keyed() if holder else ()) for write in slot.writes]
    for write in params:
        name = write.slot.name or ""
        image.mention("param", name, (write.key or write.node).content, defines=True)
        if name not in image.axes and write.survives:
            variables.params.setdefault(name, []).append(Binding(write.template or "", write.survives, write))
    ordered = _dependencies_first(variables)
    _check_cycles(image, variables.params.keys() - set(ordered))
    _check_lengths(image, ordered)

    uses = _Uses(image, inputs)
    for write in (*params, *image.templates):
        uses.check(write)
    for node in image.quoted_templates:
        uses.note(node)
    for write in params if not image.findings.unknown and not image.damaged else ():
        name = write.slot.name or ""
        if name in image.axes:
            image.findings.add("unused-param", write.span, f"The axis {quoted(name)} hides this param")
        elif name not in uses.names:
            image.findings.add("unused-param", write.span, f"No `${{...}}` uses the param {quoted(name)}")


class _Uses:
    def __init__(self, image: Image, inputs: set[str]) -> None:
        self.image = image
        self.inputs = inputs
        self.names: set[str] = set()
        self._params_lost = "params" in image.vague_fields and not entries_of(at(image.definition, "params"))
        self._defined: dict[str, int] = {}
        self._reach: dict[str, int] | None = None

    def note(self, node: Scalar) -> list[Reference]:
        image, found = self.image, list(references(node))
        for reference in found:
            name, span = reference.name, reference.name_span
            if not reference.closed:
                continue
            self.names.add(name)
            if name.startswith(INPUTS) and name not in image.variables.params:
                image.mention("input", name.removeprefix(INPUTS), span)
            else:
                image.mention("axis" if name in image.axes else "param", name, span)
        return found

    def check(self, write: Write) -> None:
        image, node = self.image, write.value
        if not isinstance(node, Scalar) or "${" not in node.text:
            return
        field = write.slot.lineage()[0].name
        found = self.note(node)
        # tailor never looks at a param that an axis hides.
        if not write.survives or (field == "params" and write.slot.name in image.axes):
            return
        for reference in found:
            name = reference.name
            if not reference.closed:
                image.findings.add(
                    "unterminated-variable", reference.span, "This `${` has no closing `}`", cells=write.survives
                )
                continue
            if name not in self._defined:
                self._defined[name] = image.variables.defined(name)
            cells = without(write.survives, self._defined[name])
            if cells and name.startswith(INPUTS):
                self._input(
                    reference, cells & self._reaching_config(write) if field == "params" else cells, field != "base"
                )
            elif cells and name not in image.vague_params and not self._params_lost:
                self._undefined(reference, cells)

    def _reaching_config(self, param: Write) -> int:
        if self._reach is None:
            self._reach = {}
            pending = [
                (w.template or "", w.survives) for w in self.image.templates if w.slot.lineage()[0].name == "config"
            ]
            while pending:
                template, cells = pending.pop()
                for name in names_in(template):
                    if new := without(cells, self._reach.get(name, 0)):
                        self._reach[name] = self._reach.get(name, 0) | new
                        pending += [
                            (bound.text, bound.cells & new) for bound in self.image.variables.params.get(name, ())
                        ]
        return self._reach.get(param.slot.name or "", 0)

    def _input(self, reference: Reference, cells: int, in_config: bool) -> None:
        name = reference.name.removeprefix(INPUTS)
        if not cells or (in_config and (name in self.inputs or "inputs" in self.image.vague_fields)):
            return
        if in_config and self.inputs:
            advice, fixes = _suggestion(reference, [INPUTS + known for known in self.inputs])
            advice = advice or f"The inputs are {listed(sorted(self.inputs), 'and')}."
            self.image.findings.add(
                "undefined-variable",
                reference.span,
                f"The image has no input {quoted(name)}",
                advice,
                cells=cells,
                fixes=fixes,
            )
            return
        why = "the image declares no `inputs`" if in_config else "inputs are replaced only under `config`"
        cause = f"This reaches the result as text, because {why}"
        self.image.findings.add("undefined-variable", reference.span, cause, cells=cells, severity="warning")

    def _undefined(self, reference: Reference, cells: int) -> None:
        image, name = self.image, reference.name
        bindings = image.variables.params.get(name, [])
        related = [
            Related(bound.write.span, f"defined for {image.space.describe(bound.cells)} here")
            for bound in bindings[:10]
        ]
        advice, fixes = "Define it under `params` for these cells too.", list[Fix]()
        if not bindings:
            known = [*image.axes, *image.variables.params] if len(image.findings) < _MOST_SUGGESTIONS else []
            advice, fixes = _suggestion(reference, known)
        if not advice and re.match(r"[A-Z_0-9]+($|[:#%/\[])", name):
            advice = f"For a shell variable, write `${{dollar}}{{{shorten(name, 30)}}}` with the param `dollar: $`."
        cause = f"No axis or param is named {quoted(name)}"
        image.findings.add(
            "undefined-variable",
            reference.span,
            cause,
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


def _dependencies_first(variables: Variables) -> list[str]:
    """The params that lead to no cycle, even with the definitions of all cells taken together."""
    params = variables.params
    sorter = TopologicalSorter(
        {
            name: {used for bound in bindings for used in names_in(bound.text) if used in params}
            for name, bindings in params.items()
        }
    )
    with contextlib.suppress(CycleError):
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorter.get_ready():
        ordered += ready
        sorter.done(*ready)
    return ordered


def _check_cycles(image: Image, suspects: set[str]) -> None:
    """Narrows each suspect to the cells where it waits on itself, then reports one cycle after another."""
    params = image.variables.params
    stuck = {name: image.variables.defined(name) for name in params if name in suspects}
    users: dict[str, set[str]] = {name: set() for name in stuck}
    for name in stuck:
        for used in (used for bound in params[name] for used in names_in(bound.text) if used in stuck):
            users[used].add(name)
    pending = set(stuck)
    while stuck:
        while pending:
            name, waiting = pending.pop(), 0
            for bound in params[name]:
                for used in names_in(bound.text):
                    waiting |= bound.cells & stuck.get(used, 0)
            if waiting & stuck[name] != stuck[name]:
                stuck[name] &= waiting
                pending |= users[name]
        start = next((name for name, cells in stuck.items() if cells), None)
        if start is None:
            return
        loop, cells = _follow(image, stuck, start)
        _report_cycle(image, loop, cells)
        for name in loop:
            stuck[name] = without(stuck[name], cells)
            pending |= users[name]


def _follow(image: Image, stuck: dict[str, int], name: str) -> tuple[dict[str, Binding], int]:
    scope = Scope(image.variables, lowest(stuck[name]))
    trail: dict[str, Binding] = {}
    while name not in trail:
        binding = scope.binding(name)
        assert binding is not None
        trail[name] = binding
        name = next(used for used in names_in(binding.text) if scope.has(stuck.get(used, 0)))
    loop = dict(list(trail.items())[list(trail).index(name) :])
    cells = image.space.selected
    for binding in loop.values():
        cells &= binding.cells
    return loop, cells


def _report_cycle(image: Image, loop: dict[str, Binding], cells: int) -> None:
    names = list(loop)
    *others, last = loop.values()
    assert isinstance(last.write.value, Scalar)
    span = next(found.span for found in references(last.write.value) if found.name == names[0])
    chain = " → ".join(map(shorten, [*names[:8], *["…"] * (len(names) > 8), names[0]]))
    related = [Related(bound.write.value_span, "the cycle runs through here") for bound in others]
    image.findings.add(
        "param-cycle", span, f"Params refer to each other in a circle: {chain}", cells=cells, related=related
    )


def _check_lengths(image: Image, ordered: list[str]) -> None:
    """A bound that ignores which values meet clears nearly every string. The rest are tried in real cells."""
    bounds = {name: max(map(len, values), default=0) for name, values in image.axes.items()}
    too_long: set[str] = set()

    def bound_of(write: Write) -> int:
        names = names_in(write.template or "")
        if too_long.intersection(names):
            return -1
        bound = len(write.template or "") + sum(bounds.get(name, 0) for name in names)
        if bound <= limits.STRING_LENGTH:
            return bound
        for _, cells in islice(image.variables.expand(write.template or "", write.survives), _MOST_TRIALS):
            scope = Scope(image.variables, lowest(cells))
            scope.expand(write.template or "")
            if scope.too_long:
                cause = f"Interpolated, this goes past the limit of {limits.STRING_LENGTH >> 20} MiB for a string"
                image.findings.add("limit-exceeded", write.value_span, cause, cells=cells)
                return -1
        return limits.STRING_LENGTH

    for name in ordered:
        found = [bound_of(binding.write) for binding in image.variables.params[name]]
        bounds[name] = max(found)
        if min(found) < 0:
            too_long.add(name)
    for write in image.templates:
        bound_of(write)
