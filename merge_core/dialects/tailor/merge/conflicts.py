"""Reports the writes that meet an inherited value which they cannot be merged with."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import MAX_RELATED, Related
from merge_core.base.words import joined, quoted
from merge_core.dialects.tailor.format.directives import SET, UNSET
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes, reshaping
from merge_core.editing.members import entry_of
from merge_core.merge.policy import Conflict
from merge_core.model import emit
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node, Scalar, is_null, type_name


def report_conflict(image: Image, conflict: Conflict) -> None:
    write, rivals, cells, differs_in_kind = conflict
    old, node = rivals[0], write.node
    span, offered = write.value_span, [set_fix(write, is_follow_up=not differs_in_kind)]
    if differs_in_kind:
        code, advice = Code.TYPE_CONFLICT, "Use `$set` to replace it."
        ours, theirs = type_name(write.value), type_name(old.value)
        if node.via and (node.kind != "scalar" or is_null(node)):
            span = write.span
        if isinstance(node, Scalar) and node.blank and not node.via and write.key and write.key.end < node.start:
            advice = "A key with nothing under it is null: fill it in, or remove it."
            offered = [
                fixes.set_value("Keep the inherited value", write.key, "{}" if old.kind == "map" else "[]"),
                fixes.set_value("Remove the inherited value with `$unset`", write.key, UNSET),
            ]
    else:
        code, advice = Code.SCALAR_CONFLICT, "Use `$set` to override it."
        ours, theirs = _shown(write), _shown(old)
        if write.value.label == old.value.label:
            ours, theirs = f"{ours}, {type_name(write.value)},", f"{theirs}, {type_name(old.value)},"
        if old.verb == "set":
            advice = "Use `$set` to override it, as an earlier `$set` does not carry over."
    cause = f"{_subject(write)} is {ours} here, but {theirs} in {files_of(image, rivals)}"
    image.findings.add(code, span, cause, advice, cells=cells, related=_related(rivals, cells), fixes=offered)
    image.suppressions.suppress(write.slot, cells)


def report_edits_of_non_lists(image: Image, write: Write, directive: Node) -> int:
    """Report where a directive that edits a list meets something else, and return the write's other cells."""
    clash = _cells_with_a_non_list(write)
    if not clash:
        return write.cells
    rivals = write.slot.effective_writes(clash)
    cause = f"{quoted(directive.label)} needs a list, but {_subject(write)} is {type_name(rivals[0].value)}"
    advice, related = "Use `$set` to replace it.", _related(rivals, clash)
    image.findings.add(Code.MISPLACED_DIRECTIVE, directive.span, cause, advice, cells=clash, related=related)
    image.suppressions.suppress(write.slot, clash)
    return without(write.cells, clash)


def warn_of_replaced_non_list(image: Image, write: Write, directive: Node) -> None:
    if clash := _cells_with_a_non_list(write):
        rivals = write.slot.effective_writes(clash)
        image.findings.add(
            Code.MISPLACED_DIRECTIVE,
            directive.span,
            f"`$replace` turns {_subject(write)} from {type_name(rivals[0].value)} into a list",
            "If that is meant, say so with `$set`.",
            cells=clash,
            related=_related(rivals, clash),
            fixes=[fixes.change_to(directive, SET)],
            severity="warning",
        )


def files_of(image: Image, rivals: list[Write]) -> str:
    """Name the first rival's file. A message gives the cells of all rivals, so this says if there are others."""
    first = image.label(rivals[0].value.document.path)
    if any(without(other.effective_cells, rivals[0].effective_cells) for other in rivals[1:]):
        return f"{first}, and it differs in other layers too"
    return first


def _cells_with_a_non_list(write: Write) -> int:
    slot = write.slot
    return 0 if slot.cells is slot.lists else without(slot.cells, slot.lists) & write.cells


def _shown(write: Write) -> str:
    node = write.value
    if isinstance(node, Scalar) and not node.blank and not node.tag.startswith("!"):
        return quoted(emit.scalar(node.value) if node.style else node.text)
    return type_name(node)


def _related(rivals: list[Write], cells: int) -> list[Related]:
    related = []
    for old in rivals[:MAX_RELATED]:
        verb = "`$set` makes it" if old.verb == "set" else "it is"
        related.append(Related(old.value_span, f"{verb} {_shown(old)} here", old.effective_cells & cells))
    return related


def _subject(write: Write) -> str:
    return quoted(write.slot.key_path().removeprefix("config."))


def set_fix(write: Write, is_follow_up: bool = False) -> Fix | None:
    """Return the fix that puts a conflicting value under `$set`.

    A still later layer that repeats the first value would then conflict with the second, so it gets `$set` too.
    """
    key, slot = write.key, write.slot
    if key is None:
        return None

    def title() -> str:
        labels = list(dict.fromkeys(later.layer.label for later in _later_conflicts(slot, write)))
        if not labels:
            return "Override with `$set`"
        return f"Override with `$set`, here and in {joined(labels, most=2)}, which would conflict next"

    def edits() -> list[Replace]:
        keys: list[Node] = [key, *(later.key for later in _later_conflicts(slot, write) if later.key)]
        distinct = {name.span: name for name in keys}.values()
        return [edit for name in distinct for edit in reshaping.wrap_in_map(entry_of(name), SET)]

    return Fix(title, edits, Intent([key.span]), is_follow_up=is_follow_up)


def _later_conflicts(slot: Slot, write: Write) -> list[Write]:
    """Return the later scalars that avoid a conflict only because the merge kept the earlier value."""
    found = []
    cells = write.cells  # where the write's value would still be in effect
    for later in slot.writes:
        if later.order <= write.order or not later.cells & cells:
            continue
        is_plain = later.verb == "write"
        if is_plain and later.value.identity == write.value.identity:
            continue
        without_conflict = later.effective_cells
        for _, overridden in later.overridden_by:
            without_conflict |= overridden
        if is_plain and later.kind == "scalar" and without_conflict & cells:
            found.append(later)
        elif is_plain:
            continue
        cells &= ~later.cells
    return found
