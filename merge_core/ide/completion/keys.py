"""Offers keys: the known fields, the names that a map takes, what other layers have there, and directives."""

from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.words import CURSOR_MARKER, nearest, printable
from merge_core.ide.completion.offers import Key, Offer, Opening, RawYaml, Text, has_offers
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.cursor import Context
from merge_core.ide.hover.keys import field_help
from merge_core.model.analysis import Directive
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot


def keys(place: CompletionTarget, context: Context) -> Iterator[Offer]:
    directives = {directive.name for directive in place.analysis.directives}
    if place.other_keys & directives:
        return
    if context.directive and (context.directive.on_lists or context.directive.includes):
        return
    holder = context.schema.option("record", "map")
    slots = _slots_of_others(place, context, holder)
    details = {}
    for name, slot in slots.items():
        latest = place.writes_of_others(slot)[-1]
        details[name] = f"in {printable(place.analysis.label(latest.span.path))}"
    if holder and holder.names:
        for symbol in place.analysis.symbols(holder.names, place.db):
            details[symbol.name] = symbol.kind

    for name in dict.fromkeys([*details, *(holder.fields if holder else ())]):
        if name in place.other_keys or CURSOR_MARKER in name:
            continue
        inner = context.under(name, slots.get(name))
        may_override = inner.directives and bool(place.inherited(inner.slot))
        opens = _opening(inner, may_override)
        goes_on = (
            may_override or opens == "map" or has_offers(inner.schema.under(None) if opens == "list" else inner.schema)
        )
        yield Offer(printable(name), "key", Key(name, opens), details.get(name, ""), field_help(inner.field), goes_on)


def _slots_of_others(place: CompletionTarget, context: Context, holder: Schema | None) -> dict[str, Slot]:
    """Return the keys that other layers have here, but for those that look like a misspelt field or hold a secret."""
    if context.slot is None:
        return {}
    fields = holder.fields if holder else {}
    slots = {}
    for slot in context.slot.keyed():
        if slot.name is None or slot.key is None or not place.writes_of_others(slot):
            continue
        is_suspect = slot.name not in fields and nearest(slot.name, fields) is not None
        if not is_suspect and not place.analysis.secrecy.holds_secret(slot.key):
            slots[slot.name] = slot
    return slots


def _opening(context: Context, may_override: bool) -> Opening:
    kind, slot = context.schema.kind, context.slot
    unknown = slot if kind == "any" else None
    if kind in ("record", "map") or (unknown and unknown.maps):
        return "map"
    if kind == "list" or (unknown and unknown.lists):
        # A dash would rule out `$remove` and its like.
        return "block" if may_override else "list"
    return "value"


def directives(place: CompletionTarget) -> Iterator[Offer]:
    context = place.context
    if not context.directives or (context.directive and context.directive.includes):
        return
    for directive in place.analysis.directives:
        if not _may_join(place, directive) or not _works_here(place, directive):
            continue
        if directive.as_value and place.may_be_value:
            yield Offer(directive.name, "directive", RawYaml(directive.name), "directive", directive.help)
        elif not directive.as_value and place.may_be_key:
            key = Key(directive.name, "list" if directive.on_lists else "value")
            yield Offer(directive.name, "directive", key, "directive", directive.help, _goes_on(place, directive))


def overriding(place: CompletionTarget, offer: Offer) -> Offer:
    """Add the overriding directive to a value that would conflict with an inherited one."""
    context = place.context
    winner = next((directive for directive in place.analysis.directives if directive.overrides), None)
    if winner is None or not context.directives or place.is_in_item or context.directive:
        return offer
    if not isinstance(offer.content, Text | RawYaml) or offer.kind not in ("value", "file"):
        return offer
    text = offer.content.text if isinstance(offer.content, Text) else offer.content.yaml
    cells = place.cells  # those for which the latest inherited value is still to be found
    for write in reversed(place.inherited(context.slot)):
        if write.cells & cells and (write.kind != "scalar" or write.value.label != text):
            return offer._replace(directive=winner.name, detail=f"{offer.detail} with {winner.name}".strip())
        cells = without(cells, write.cells)
    return offer


def _may_join(place: CompletionTarget, directive: Directive) -> bool:
    """Return whether a directive may stand beside the keys that the map has already."""
    if not place.other_keys:
        return True
    combining = {other.name for other in place.analysis.directives if other.combines}
    return directive.combines and directive.name not in place.other_keys and place.other_keys <= combining


def _works_here(place: CompletionTarget, directive: Directive) -> bool:
    context = place.context
    if directive.includes:
        return context.includes
    # An item has nothing to inherit, and a directive's value has been told what to do.
    if place.is_in_item or place.is_under_remove or context.directive:
        return False
    # The field in which includes start to work is a fixed map, and no field in which directives do can be unset.
    if context.field and (context.field.includes or (directive.as_value and context.field.directives)):
        return False
    return _is_list(place) or not directive.on_lists


def _is_list(place: CompletionTarget) -> bool:
    kinds = {write.kind for write in place.writes_of_others(place.context.slot) if write.cells & place.cells}
    if kinds:
        return kinds == {"list"}
    return place.context.schema.option("list", "any") is not None


def _goes_on(place: CompletionTarget, directive: Directive) -> bool:
    if directive.includes or directive.names_inherited:
        return True
    schema = place.context.schema
    return has_offers(schema.under(None) if directive.on_lists else schema)
