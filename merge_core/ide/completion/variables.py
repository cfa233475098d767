"""The names that `${name}` takes."""

import re
from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.words import printable, shorten
from merge_core.ide.completion.offers import Offer, Text
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.completion.repair import MARKER
from merge_core.model.projection import holds_secret
from merge_core.secrets.search import mentions_credential

_MAX_SHOWN = 20


def variables(place: CompletionTarget) -> Iterator[Offer]:
    """Inside `${`, the names; after a lone `$`, each with its braces."""
    word, context = place.word, place.context
    is_path = context.directive is not None and context.directive.includes
    if not context.variables or is_path or not place.may_be_value:
        return
    syntax = place.analysis.variables.syntax
    if word.variable is not None:
        rest = re.match(r"[\w.-]*" + re.escape(syntax.closing), word.after)
        for name, detail in _names(place):
            text = Text(name + syntax.closing, word.variable, rest[0] if rest else "", unfinished=True)
            yield Offer(printable(name), "variable", text, detail)
    elif word.before.endswith(syntax.opening[0]) and not word.after and context.schema.option("text", "string", "any"):
        for name, detail in _names(place):
            text = Text(syntax.reference_to(name), syntax.opening[0], "", unfinished=True)
            yield Offer(printable(text.text), "variable", text, detail)


def _names(place: CompletionTarget) -> Iterator[tuple[str, str]]:
    """Each name that has a value in this layer's cells, with what it is."""
    analysis = place.analysis
    # A param is a secret if a secret uses it, and the marker has taken the place of this use.
    in_secret = place.own is not None and analysis.secrecy.is_marked(place.own.value)
    in_secret = in_secret or place.context.schema.secret or mentions_credential(place.word.before)
    for axis in analysis.space.axes:
        yield axis.name, f"axis: {shorten(', '.join(axis.values[:_MAX_SHOWN]))}"
    for name, bindings in analysis.variables.params.items():
        here = [binding for binding in bindings if binding.cells & place.cells]
        if not here or any(MARKER in binding.text for binding in here):
            continue
        if lacking := without(place.cells, analysis.variables.defined(name)):
            yield name, f"param, not defined in {analysis.space.describe(lacking)}"
        elif in_secret or any(holds_secret(analysis, binding.write) for binding in here):
            yield name, "param"
        else:
            yield name, f"param: {shorten(', '.join(binding.text for binding in here[:_MAX_SHOWN]))}"
    section = place.own.slot.lineage()[:1] if place.own else []
    for slot in section:
        yield from analysis.other_variables(slot.name or "").items()
