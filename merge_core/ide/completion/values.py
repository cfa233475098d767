"""Offers values: choices, declared names, paths, variables, what other layers say, and inherited items."""

import os
import re
from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.text import Span
from merge_core.base.words import CURSOR_MARKER, printable, shorten
from merge_core.ide.completion.offers import Offer, RawYaml, Text
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.cursor import Context
from merge_core.model import emit
from merge_core.model.projection import holds_secret, written
from merge_core.model.schema import Schema
from merge_core.model.tree import Write
from merge_core.secrets.search import mentions_credential
from merge_core.syntax.nodes import items_of, string_of

_LONGEST_LABEL = 100
_INCLUDABLE = (".yaml", ".yml", ".json")
_MAX_SHOWN = 20


def values(place: CompletionTarget, context: Context) -> Iterator[Offer]:
    if context.directive and context.directive.includes:
        yield from paths(place, is_include=True)
        return
    if any(option.names == "file" for option in context.schema.options or (context.schema,)):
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
        if not symbol.name or CURSOR_MARKER in symbol.name or symbol.name in out_of_reach:
            continue
        if not symbol.axis or symbol.axis in keys_above[-1:]:
            yield _string(place, symbol.name, symbol.kind)


def _declared_elsewhere(place: CompletionTarget, kind: str) -> set[str]:
    """Return the names that only other cells declare, such as the partitions of another disk layout."""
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


def paths(place: CompletionTarget, is_include: bool) -> Iterator[Offer]:
    word, db = place.word, place.db
    parent, slash, typed = word.before.rpartition("/")
    steps = place.analysis.include_steps(word.before, db) if is_include else None
    if steps is not None:
        for step in steps:
            yield Offer(printable(step), "key", Text(step, typed, word.after))
        return

    folder = os.path.join(place.analysis.folder, os.path.expanduser(parent + slash))
    rest_of_name, next_slash, _ = word.after.partition("/")
    for name, kind in db.entries(folder).items():
        if name.startswith(".") and not typed.startswith("."):
            continue
        if kind != "file":
            text = Text(f"{name}/", typed, rest_of_name + next_slash, unfinished=True)
            yield Offer(printable(text.text), "folder", text, goes_on=True)
        elif not is_include or _may_include(place, os.path.join(folder, name)):
            yield Offer(printable(name), "file", Text(name, typed, word.after))


def _may_include(place: CompletionTarget, path: str) -> bool:
    return path.endswith(_INCLUDABLE) and place.db.real(path) != place.site.path


def variables(place: CompletionTarget) -> Iterator[Offer]:
    """Offer the names of variables inside `${`, and each with its braces after a lone `$`."""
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
    """Yield each name that has a value in this layer's cells, with a description."""
    analysis = place.analysis
    # A param is a secret if a secret uses it, and the marker has taken the place of this use.
    in_secret = place.own is not None and analysis.secrecy.is_marked(place.own.value)
    in_secret = in_secret or place.context.schema.secret or mentions_credential(place.word.before)
    kind, syntax = analysis.variables.kind, analysis.variables.syntax
    for axis in (axis for axis in analysis.space.axes if axis.name in analysis.variables.axes):
        yield axis.name, f"axis: {shorten(', '.join(axis.values[:_MAX_SHOWN]))}"
    for name, bindings in analysis.variables.params.items():
        here = [binding for binding in bindings if binding.cells & place.cells and syntax.is_name(name)]
        if not here or any(CURSOR_MARKER in binding.text for binding in here):
            continue
        if lacking := without(place.cells, analysis.variables.defined(name)):
            yield name, f"{kind}, not defined in {analysis.space.describe(lacking)}"
        elif in_secret or any(holds_secret(analysis, binding.write) for binding in here):
            yield name, kind
        else:
            yield name, f"{kind}: {shorten(', '.join(binding.text for binding in here[:_MAX_SHOWN]))}"
    section = place.own.slot.lineage()[:1] if place.own else []
    for slot in section:
        yield from analysis.other_variables(slot.name or "").items()
