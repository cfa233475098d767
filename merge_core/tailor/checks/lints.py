"""What tailor accepts but was hardly meant: directives that do nothing, and values that never count."""

from collections.abc import Iterable
from itertools import islice

from merge_core.base.findings import Fix, Related, Replace
from merge_core.base.text import Span
from merge_core.base.words import nearest, quoted
from merge_core.editing import edits
from merge_core.model import emit
from merge_core.model.projection import literal
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping, Scalar, type_name
from merge_core.tailor.image import Image
from merge_core.tailor.merge.merge import Effects

# Finding out why takes a search of the list.
_MOST_EXPLAINED = 20
_MOST_SEARCHED = 500


def lint(image: Image, effects: Effects) -> None:
    def certain(writes: Iterable[tuple[Write, object]]) -> list[Write]:
        """Those with no effect. Text that is included or aliased in several places counts as one."""
        idle: dict[Span, Write] = {}
        busy = set()
        for write, effect in writes:
            if effect or write.cells & image.doubtful(write.slot):
                busy.add(write.span)
            elif write.cells:
                idle.setdefault(write.span, write)
        return [write for span, write in idle.items() if span not in busy]

    for count, write in enumerate(certain(effects.removals)):
        (_unset_nothing if write.verb == "unset" else _removed_nothing)(image, write, count < _MOST_EXPLAINED)
    for write in certain((write, _changes(write, displaced)) for write, displaced in effects.sets):
        cause = "`$set` changes nothing here: no earlier layer gives this key another value"
        image.findings.add("redundant-set", _directive(write), cause)
    for write, twin, cells in effects.repeats:
        if cells := cells & write.survives & twin.survives:
            cause = f"This item is inherited from {image.place(twin.source)}, so the list has it twice"
            advice = "Lists append: leave it out, or start the list anew with `$replace`."
            related = [Related(twin.source, "the inherited item")]
            image.findings.add("duplicate-item", write.span, cause, advice, cells=cells, related=related)
    lost = {write.span for write in image.writes if write.fates and not write.survives and _is_outermost(write)}
    if starts := {span.start for span in lost}:
        # Making a span for every write would take a tenth of the whole analysis.
        near = (write for write in image.writes if write.kind and (write.key or write.node).start in starts)
        for write in certain((write, write.survives) for write in near if write.span in lost):
            related = [Related(culprit.span, "displaced here") for culprit, _ in write.fates]
            end = (
                write.node.end if write.node.document is write.span.document and not write.node.via else write.span.end
            )
            cause = "Later layers override or remove this in every cell"
            image.findings.add("overridden-value", write.span._replace(end=end), cause, related=related)


def _changes(write: Write, displaced: list[tuple[Write, int]]) -> bool:
    return any(old.kind != "scalar" or old.value.identity != write.value.identity for old, _ in displaced)


def _directive(write: Write) -> Span:
    return write.node.entries[0][0].span if isinstance(write.node, Mapping) else write.span


def _is_outermost(write: Write) -> bool:
    parent = write.slot.parent
    return parent is None or not any(w.layer is write.layer and w.fates and not w.survives for w in parent.writes)


def _unset_nothing(image: Image, write: Write, explain: bool) -> None:
    later = next(
        (
            other
            for other in write.slot.writes
            if other.order > write.order and other.cells & write.cells and other.kind
        ),
        None,
    )
    advice, fixes, related = "", list[Fix](), []
    if later:
        advice, related = f"{later.layer.label} sets it only afterwards.", [Related(later.span, "set here, later")]
    elif explain and write.key and write.slot.parent:
        siblings = [slot for slot in write.slot.parent.keyed() if all(w.layer is not write.layer for w in slot.writes)]
        advice, fixes = edits.suggestion(write.key, (slot.name or "" for slot in siblings if _inherited(slot, write)))
    cause = f"There is no inherited {quoted(write.slot.name or '')} to unset"
    image.findings.add("unset-no-match", write.span, cause, advice, cells=write.cells, related=related, fixes=fixes)


def _inherited(slot: Slot, write: Write) -> bool:
    return any(old.order < write.order and old.survives & write.cells for old in slot.writes)


def _removed_nothing(image: Image, write: Write, explain: bool) -> None:
    advice, other, fixable = _why_not_removed(image, write) if explain else ("", None, False)
    fixes = []
    if other and fixable and not write.node.origin and "#" not in write.node.span.text:
        text = emit.inline(literal(other, other.value), flow=write.node.in_flow)
        fixes = [Fix(f"Change to {quoted(text)}", [Replace(write.node.span, text)])]
    related = [Related(other.source, "the item in question")] if other else []
    cause = "`$remove` finds no inherited item equal to this one"
    image.findings.add("remove-no-match", write.span, cause, advice, cells=write.cells, related=related, fixes=fixes)


def _why_not_removed(image: Image, write: Write) -> tuple[str, Write | None, bool]:
    """A reason, the item that it is about, and whether copying that item would help."""
    node = write.node
    items = [item.writes[0] for item in write.slot.items or ()]
    for item in items:
        if item.value.identity == node.identity and item.layer is not write.layer:
            if not item.cells & write.cells:
                return f"It is in the list only for {image.space.describe(item.cells)}.", item, False
            if item.order > write.order:
                return f"{item.layer.label} adds it only afterwards. Fragments of more axes come later.", item, False
            return "An earlier layer has removed it already.", item, False
    inherited = [item for item in items if item.order < write.order and item.survives & write.cells][:_MOST_SEARCHED]
    if not inherited:
        return "No earlier layer has items here.", None, False
    if isinstance(node, Mapping):
        wanted = {(key.identity, value.identity) for key, value in node.entries}
        for item in inherited:
            if isinstance(item.value, Mapping) and wanted & {(k.identity, v.identity) for k, v in item.value.entries}:
                return "An item must be repeated whole, with all of its keys.", item, not item.value.marked
    if not isinstance(node, Scalar):
        return "", None, False

    def texts(template: str) -> set[str]:
        return {text for text, _ in islice(image.variables.expand(template, write.cells), 16)}

    scalars = {item.value.text: item for item in inherited if isinstance(item.value, Scalar)}
    if twin := scalars.get(node.text):
        return f"The inherited one is {type_name(twin.value)}, and this is {type_name(node)}.", twin, True
    ours = texts(node.text)
    for text, item in scalars.items():
        if (item.template or "${" in node.text) and ours & texts(text):
            return f"Items are compared before `${{...}}` is replaced: write {quoted(text)}.", item, True
    meant = nearest(node.text, scalars)
    return (f"Did you mean {quoted(meant)}?", scalars[meant], True) if meant else ("", None, False)
