"""The directives that are valid at a place."""

from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.ide.completion.offers import Key, Offer, RawYaml, Text, has_offers
from merge_core.ide.completion.place import CompletionTarget
from merge_core.model.analysis import Directive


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
    """A value that would conflict with an inherited one comes with the directive that makes it win."""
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
    """Whether it may stand beside the keys that the map has already."""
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
