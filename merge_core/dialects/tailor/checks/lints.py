"""What tailor accepts but was hardly meant: directives that do nothing, and values that never count."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.codes import Code
from merge_core.base.edits import NO_CHANGE, Edit, Fix
from merge_core.base.findings import MAX_RELATED, Finding, Related
from merge_core.base.text import Span
from merge_core.base.words import nearest, quoted
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes, reshaping
from merge_core.editing.edit_builder import EditBuilder, address_of
from merge_core.editing.members import entry_of, item_of
from merge_core.model import emit
from merge_core.model.file_uses import FileUses
from merge_core.model.merge_log import ForcedWrite, RepeatedItem
from merge_core.model.projection import literal
from merge_core.model.tree import Layer, Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Mapping, Scalar, type_name

# Finding out why a removal finds nothing takes a search of the list.
_MAX_EXPLAINED = 20
_MAX_SEARCHED = 500
_MAX_TEXTS = 16


def report_idle_removals(image: Image) -> None:
    """Report the removals that find nothing."""
    removals = [(write, hits != 0) for write, hits in image.log.removals]
    if all(has_effect for _, has_effect in removals):
        return
    for count, write in enumerate(_without_effect(image, removals)):
        image.findings.take(_idle_removal(image.variables, write, explain=count < _MAX_EXPLAINED))


def report_needless_writes(image: Image) -> None:
    """Report an item that a list gets twice, a `$set` that changes nothing, and a value that no cell keeps."""
    _report_repeats(image, image.log.repeated_items)
    for write in _without_effect(image, [(forced.write, _changes_a_value(forced)) for forced in image.log.overrides]):
        span = write.node.entries[0][0].span if isinstance(write.node, Mapping) else write.span
        cause = "`$set` changes nothing here: no earlier layer gives this key another value"
        image.findings.add(Code.REDUNDANT_SET, span, cause, fixes=[_without_set(write)])
    for write in _overridden_everywhere(image):
        _report_overridden(image, write)


def _without_effect(image: Image, writes: Iterable[tuple[Write, bool]]) -> list[Write]:
    """Return the writes that have no effect. Text that is included or aliased counts once for all of its uses."""
    idle: dict[Span, Write] = {}
    useful: set[Span] = set()
    for write, has_effect in writes:
        if has_effect or image.suppressions.reportable(write.cells, write.slot) != write.cells:
            useful.add(write.span)
        elif write.cells:
            idle.setdefault(write.span, write)
    return [write for span, write in idle.items() if span not in useful]


def _without_set(write: Write) -> Fix | None:
    key = write.key

    def edits() -> list[Edit]:
        assert key is not None
        builder = EditBuilder()
        reshaping.unwrap(builder, address_of(entry_of(key)))
        return builder.edits()

    return Fix("Remove `$set`", edits, NO_CHANGE) if key and not write.node.via and not write.node.origin else None


def _changes_a_value(override: ForcedWrite) -> bool:
    value = override.write.value
    return any(old.kind != "scalar" or old.value.identity != value.identity for old in override.overridden)


def _report_repeats(image: Image, repeats: list[RepeatedItem]) -> None:
    twins: dict[Write, list[Related]] = {}
    for item, inherited, cells in repeats:
        if both := cells & item.effective_cells & inherited.effective_cells:
            twins.setdefault(item, []).append(Related(inherited.source, "the inherited item", both))
    for item, related in twins.items():
        first = related[0].span
        source = f"{image.label(first.path)}:{first.line}" if len(related) == 1 else "earlier layers"
        cause = f"This item is inherited from {source}, so the list has it twice"
        advice = "Lists append: leave it out, or start the list anew with `$replace`."
        cells = union(twin.cells for twin in related)
        # In its other cells the item is the only one of its kind.
        offered = (
            [fixes.remove_unneeded(None, item.node, fixes.within(item.slot))] if cells == item.effective_cells else []
        )
        image.findings.add(Code.DUPLICATE_ITEM, item.span, cause, advice, cells=cells, related=related, fixes=offered)


def _overridden_everywhere(image: Image) -> list[Write]:
    """Return the writes that no cell keeps. Of a map or list that is overridden whole, only the outermost counts."""
    log = image.log
    places: set[tuple[Slot | None, Layer]] = {(write.slot, write.layer) for write in log.overridden}
    outermost = [write for write in log.overridden if (write.slot.parent, write.layer) not in places]
    spans = {write.span for write in outermost}
    uses = FileUses(image.layers, image.links)
    if all(uses.is_read_once(span.document) for span in spans):
        return _without_effect(image, [(write, False) for write in outermost])
    # The same text may also be written where it does count. Making a span for every write to find that out would
    # take a tenth of the whole analysis, so their starts are compared first.
    starts = {span.start for span in spans}
    near = [write for write in log.writes if write.kind and (write.key or write.node).start in starts]
    return _without_effect(image, [(write, write.effective_cells != 0) for write in near if write.span in spans])


def _report_overridden(image: Image, write: Write) -> None:
    span = write.span
    if write.node.document is span.document and not write.node.via:
        span = span._replace(end=write.node.end)
    related = [Related(overrider.span, "overridden here") for overrider, _ in write.overridden_by[:MAX_RELATED]]
    cause = "Later layers override or remove this in every cell"
    fix = fixes.remove_unneeded(write.key, write.node, NO_CHANGE)
    image.findings.add(Code.OVERRIDDEN_VALUE, span, cause, related=related, fixes=[fix])


class _Reason(NamedTuple):
    advice: str = ""
    item: Write | None = None  # the one that it is about
    can_be_copied: bool = False  # writing that item's text instead would help


def _idle_removal(variables: Variables, write: Write, explain: bool) -> Finding:
    """Say that an `$unset` or an item of `$remove` finds nothing to remove, and why if `explain` is set."""
    if write.verb == "unset":
        cause = f"There is no inherited {quoted(write.slot.name or '')} to unset"
        found = Finding(Code.UNSET_NO_MATCH, write.span, cause, cells=write.cells)
        return _with_why_not_unset(found, write) if explain else found

    advice, item, can_be_copied = _why_not_removed(variables, write) if explain else _Reason()
    offered = []
    if item and can_be_copied and not write.node.origin:
        text = emit.inline(literal(item, item.value), flow=write.node.in_flow)
        offered.append(Fix(f"Change to {quoted(text)}", lambda: reshaping.set_value(item_of(write.node), text)))
    related = [Related(item.source, "the item in question")] if item else []
    cause = "`$remove` finds no inherited item equal to this one"
    return Finding(Code.REMOVE_NO_MATCH, write.span, cause, advice, write.cells, related, offered)


def _with_why_not_unset(found: Finding, write: Write) -> Finding:
    for other in write.slot.writes:
        if other.order > write.order and other.cells & write.cells and other.kind:
            found.advice = f"{other.layer.label} sets it only afterwards."
            found.related = [Related(other.span, "set here, later", other.cells)]
            return found
    if write.key and write.slot.parent:
        names = [slot.name or "" for slot in write.slot.parent.keyed() if _could_be_meant(slot, write)]
        found.advice, found.fixes = fixes.suggestion(write.key, names)
    return found


def _could_be_meant(sibling: Slot, unset: Write) -> bool:
    """Return whether a key is inherited, and the layer of the `$unset` does not write it."""
    if any(write.layer is unset.layer for write in sibling.writes):
        return False
    return any(old.order < unset.order and old.effective_cells & unset.cells for old in sibling.writes)


def _why_not_removed(variables: Variables, removal: Write) -> _Reason:
    node = removal.node
    items = [item.writes[0] for item in removal.slot.items or ()]
    for item in items:
        if item.value.identity != node.identity or item.layer is removal.layer:
            continue
        if not item.cells & removal.cells:
            return _Reason(f"It is in the list only for {variables.space.describe(item.cells)}.", item)
        if item.order > removal.order:
            return _Reason(f"{item.layer.label} adds it only afterwards. Fragments of more axes come later.", item)
        return _Reason("An earlier layer has removed it already.", item)

    inherited = [item for item in items if item.order < removal.order and item.effective_cells & removal.cells]
    if not inherited:
        return _Reason("No earlier layer has items here.")
    if isinstance(node, Mapping):
        return _similar_map(node, inherited[:_MAX_SEARCHED])
    if isinstance(node, Scalar):
        return _similar_scalar(variables, node, removal.cells, inherited[:_MAX_SEARCHED])
    return _Reason()


def _similar_map(node: Mapping, inherited: list[Write]) -> _Reason:
    wanted = {(key.identity, value.identity) for key, value in node.entries}
    for item in inherited:
        other = item.value
        if isinstance(other, Mapping) and any((key.identity, value.identity) in wanted for key, value in other.entries):
            advice = "An item must be repeated whole, with all of its keys."
            return _Reason(advice, item, can_be_copied=not other.special_syntax)
    return _Reason()


def _similar_scalar(variables: Variables, node: Scalar, cells: int, inherited: list[Write]) -> _Reason:
    def texts(template: str) -> set[str]:
        return {text for text, _ in islice(variables.expand(template, cells), _MAX_TEXTS)}

    by_text = {item.value.text: item for item in inherited if isinstance(item.value, Scalar)}
    if twin := by_text.get(node.text):
        advice = f"The inherited one is {type_name(twin.value)}, and this is {type_name(node)}."
        return _Reason(advice, twin, can_be_copied=True)
    ours = texts(node.text)
    for text, item in by_text.items():
        if (item.template or "${" in node.text) and ours & texts(text):
            advice = f"Items are compared before `${{...}}` is replaced: write {quoted(text)}."
            return _Reason(advice, item, can_be_copied=True)
    if meant := nearest(node.text, by_text):
        return _Reason(f"Did you mean {quoted(meant)}?", by_text[meant], can_be_copied=True)
    return _Reason()
