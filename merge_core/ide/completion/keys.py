"""Keys: the known fields, the names that a map takes, and what other layers have here."""

from collections.abc import Iterator

from merge_core.base.words import nearest, printable
from merge_core.ide.completion.offers import Key, Offer, Opening, has_offers
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.completion.repair import MARKER
from merge_core.ide.cursor import Context
from merge_core.ide.hover.keys import field_help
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
        if name in place.other_keys or MARKER in name:
            continue
        inner = context.under(name, slots.get(name))
        may_override = inner.directives and bool(place.inherited(inner.slot))
        opens = _opening(inner, may_override)
        goes_on = (
            may_override or opens == "map" or has_offers(inner.schema.under(None) if opens == "list" else inner.schema)
        )
        yield Offer(printable(name), "key", Key(name, opens), details.get(name, ""), field_help(inner.field), goes_on)


def _slots_of_others(place: CompletionTarget, context: Context, holder: Schema | None) -> dict[str, Slot]:
    """The keys that other layers have here, but for those that look like a misspelt field or hold a secret."""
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
