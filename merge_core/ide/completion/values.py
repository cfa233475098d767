"""Values: choices, declared names, what other layers say, and the inherited items that can be removed."""

from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.ide.completion.offers import Offer, RawYaml, Text
from merge_core.ide.completion.paths import paths
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.completion.repair import MARKER
from merge_core.ide.cursor import Context
from merge_core.model import emit
from merge_core.model.projection import holds_secret, written
from merge_core.model.schema import Schema
from merge_core.model.tree import Write
from merge_core.syntax.nodes import items_of, string_of

_LONGEST_LABEL = 100


def values(place: CompletionTarget, context: Context) -> Iterator[Offer]:
    if context.directive and context.directive.includes:
        yield from paths(place, is_include=True)
        return
    if context.schema.names == "file":
        yield from paths(place, is_include=False)
        return
    listed = _listed_already(place)
    for schema in context.schema.options or (context.schema,):
        yield from (offer for offer in _of_schema(place, schema) if offer.label not in listed)
    if context.schema.secret:
        return
    for write in place.writes_of_others(context.slot):
        if write.kind != "scalar" or not write.value.label or holds_secret(place.analysis, write):
            continue
        if _is_defined(place, write):
            yield _as_written(place, write, f"in {printable(place.analysis.label(write.span.path))}")


def inherited_items(place: CompletionTarget, list_context: Context) -> Iterator[Offer]:
    if list_context.slot is None:
        return
    seen = {item.identity for item in items_of(place.site.steps[place.depth - 1].node)} if place.is_item else set()
    for slot in list_context.slot.items or ():
        for item in place.inherited(slot):
            if item.value.identity in seen:
                continue
            seen.add(item.value.identity)
            if not holds_secret(place.analysis, item):
                yield _as_written(place, item, f"from {printable(place.analysis.place(item.span))}")


def _listed_already(place: CompletionTarget) -> set[str]:
    if not place.is_item:
        return set()
    return {item.label for item in items_of(place.site.steps[place.depth - 1].node) if item.kind == "scalar"}


def _of_schema(place: CompletionTarget, schema: Schema) -> Iterator[Offer]:
    for choice in schema.choices:
        if choice:
            yield _string(place, choice)
    if schema.kind == "boolean":
        yield Offer("true", "value", RawYaml("true"))
        yield Offer("false", "value", RawYaml("false"))
    if schema.names and schema.kind in ("text", "string"):
        yield from _declared_names(place, schema.names)


def _declared_names(place: CompletionTarget, kind: str) -> Iterator[Offer]:
    # The values of an axis stand under its name.
    keys_above = [step.key.label for step in place.site.steps[: place.depth + 1] if step.key]
    symbols = place.analysis.symbols(kind, place.db)
    # The kind that is asked for may be a part of a wider one.
    out_of_reach = _declared_elsewhere(place, symbols[0].kind) if symbols else set()
    for symbol in symbols:
        if not symbol.name or MARKER in symbol.name or symbol.name in out_of_reach:
            continue
        if not symbol.axis or symbol.axis in keys_above[-1:]:
            yield _string(place, symbol.name, symbol.kind)


def _declared_elsewhere(place: CompletionTarget, kind: str) -> set[str]:
    """The names that only merged values of other cells declare, such as the partitions of another disk layout."""
    cells_at: dict[Span, int] = {}
    for write in place.analysis.writes:
        if write.kind == "scalar":
            for span in (write.value.span, write.value.content):
                cells_at[span] = cells_at.get(span, 0) | write.effective_cells
    elsewhere, here = set(), set()
    for occurrence in place.analysis.occurrences:
        if not occurrence.defines or occurrence.symbol.kind != kind:
            continue
        if cells_at.get(occurrence.span, place.cells) & place.cells:
            here.add(occurrence.symbol.name)
        else:
            elsewhere.add(occurrence.symbol.name)
    return elsewhere - here


def _string(place: CompletionTarget, text: str, detail: str = "") -> Offer:
    return Offer(shorten(text, _LONGEST_LABEL), "value", Text(text, place.word.before, place.word.after), detail)


def _as_written(place: CompletionTarget, write: Write, detail: str) -> Offer:
    text = string_of(write.value)
    if text and not write.value.tag:
        return _string(place, text, detail)
    yaml = emit.inline(written(place.analysis, write), flow=True)
    return Offer(shorten(yaml, _LONGEST_LABEL), "value", RawYaml(yaml), detail)


def _is_defined(place: CompletionTarget, write: Write) -> bool:
    """Another layer's text may use a param that these cells lack."""
    variables = place.analysis.variables
    params = [name for name in variables.syntax.names_in(write.template or "") if name in variables.params]
    return not any(without(place.cells, variables.defined(name)) for name in params)
