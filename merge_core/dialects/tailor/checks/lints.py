"""What tailor accepts but was hardly meant: directives that do nothing, and values that never count."""

from collections.abc import Iterable

from merge_core.base.cells import union
from merge_core.base.codes import Code
from merge_core.base.findings import MAX_RELATED, Related
from merge_core.base.text import Span
from merge_core.dialects.tailor.checks import idle_removals
from merge_core.dialects.tailor.image import Image
from merge_core.model.file_uses import FileUses
from merge_core.model.merge_log import ForcedWrite, RepeatedItem
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Mapping

# Finding out why a removal finds nothing takes a search of the list.
_MAX_EXPLAINED = 20


def lint(image: Image) -> None:
    log = image.log
    removals = _without_effect(image, [(write, hits != 0) for write, hits in log.removals])
    for count, write in enumerate(removals):
        image.findings.take(idle_removals.finding(image.variables, write, explain=count < _MAX_EXPLAINED))
    for write in _without_effect(image, [(override.write, _changes_a_value(override)) for override in log.overrides]):
        span = write.node.entries[0][0].span if isinstance(write.node, Mapping) else write.span
        cause = "`$set` changes nothing here: no earlier layer gives this key another value"
        image.findings.add(Code.REDUNDANT_SET, span, cause)
    _report_repeats(image, log.repeated_items)
    for write in _overridden_everywhere(image):
        _report_overridden(image, write)


def _without_effect(image: Image, writes: Iterable[tuple[Write, bool]]) -> list[Write]:
    """From pairs of a write and whether it has an effect. Text that is included or aliased counts once for all uses."""
    idle: dict[Span, Write] = {}
    useful: set[Span] = set()
    for write, has_effect in writes:
        if has_effect or image.suppressions.reportable(write.cells, write.slot) != write.cells:
            useful.add(write.span)
        elif write.cells:
            idle.setdefault(write.span, write)
    return [write for span, write in idle.items() if span not in useful]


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
        image.findings.add(Code.DUPLICATE_ITEM, item.span, cause, advice, cells=cells, related=related)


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
    image.findings.add(Code.OVERRIDDEN_VALUE, span, cause, related=related)
