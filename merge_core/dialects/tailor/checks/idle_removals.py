"""Says why an `$unset` or an item of `$remove` finds nothing to remove."""

from itertools import islice
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding, Related
from merge_core.base.words import nearest, quoted
from merge_core.editing import fixes, reshaping
from merge_core.editing.members import item_of
from merge_core.model import emit
from merge_core.model.projection import literal
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Mapping, Scalar, type_name

_MAX_SEARCHED = 500
_MAX_TEXTS = 16


class _Reason(NamedTuple):
    advice: str = ""
    item: Write | None = None  # the one that it is about
    can_be_copied: bool = False  # writing that item's text instead would help


def finding(variables: Variables, write: Write, explain: bool) -> Finding:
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
    """It is inherited, and the layer says nothing else of it."""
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
            return _Reason(advice, item, can_be_copied=not other.has_special_syntax)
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
