"""Where a write meets an inherited value that it cannot be merged with."""

from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import MOST_RELATED, Related
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.directives import SET, UNSET
from merge_core.dialects.tailor.notes import Notes
from merge_core.dialects.tailor.refactor.set_fix import set_fix
from merge_core.editing import fixes
from merge_core.model import emit
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Kind, Node, Scalar, type_name


class Conflicts:
    def __init__(self, notes: Notes, index: CellIndex) -> None:
        self.notes = notes
        self.index = index

    def cells_at_peace(self, write: Write, kind: Kind, cells: int) -> int:
        """Reports the conflicts of a plain write, and returns those of the cells in which it has none."""
        slot = write.slot
        same_kind = slot.holding(kind)
        if same_kind != slot.cells:
            other_kind = without(slot.cells & cells, same_kind)
            if other_kind:
                self._report_other_type(write, other_kind)
                cells = without(cells, other_kind)
        if kind == "scalar" and cells & slot.cells:
            value = write.value.identity
            rivals = [old for old in slot.survivors(cells, self.index) if old.value.identity != value]
            if rivals:
                other_value = union(rival.survives for rival in rivals) & cells
                self._report_other_value(write, rivals, other_value)
                cells = without(cells, other_value)
        return cells

    def cells_without_a_non_list(self, write: Write, directive: Node, cells: int) -> int:
        """Reports where a directive that edits a list meets something else, and returns the other cells."""
        clash = _holding_no_list(write, cells)
        if not clash:
            return cells
        rivals = write.slot.survivors(clash, self.index)
        cause = f"{quoted(directive.label)} needs a list, but {_subject(write)} is {type_name(rivals[0].value)}"
        advice = "Use `$set` to replace it."
        related = _related(rivals, clash)
        self.notes.findings.add(Code.MISPLACED_DIRECTIVE, directive.span, cause, advice, cells=clash, related=related)
        self.notes.doubts.lose_value(write.slot, clash)
        return without(cells, clash)

    def warn_of_replaced_non_list(self, write: Write, directive: Node, cells: int) -> None:
        clash = _holding_no_list(write, cells)
        if not clash:
            return
        rivals = write.slot.survivors(clash, self.index)
        self.notes.findings.add(
            Code.MISPLACED_DIRECTIVE,
            directive.span,
            f"`$replace` turns {_subject(write)} from {type_name(rivals[0].value)} into a list",
            "If that is meant, say so with `$set`.",
            cells=clash,
            related=_related(rivals, clash),
            fixes=[fixes.change_to(directive, SET)],
            severity="warning",
        )

    def _report_other_value(self, write: Write, rivals: list[Write], cells: int) -> None:
        old = rivals[0]
        ours, theirs = _shown(write), _shown(old)
        if write.value.label == old.value.label:
            ours, theirs = f"{ours}, {type_name(write.value)},", f"{theirs}, {type_name(old.value)},"
        advice = "Use `$set` to override it."
        if old.verb == "set":
            advice = "Use `$set` to override it, as an earlier `$set` does not carry over."
        self.notes.findings.add(
            Code.SCALAR_CONFLICT,
            write.value_span,
            f"{_subject(write)} is {ours} here, but {theirs} in {files_of(self.notes, rivals)}",
            advice,
            cells=cells,
            related=_related(rivals, cells),
            fixes=[set_fix(write)],
        )
        self.notes.doubts.lose_value(write.slot, cells)

    def _report_other_type(self, write: Write, cells: int) -> None:
        rivals = write.slot.survivors(cells, self.index)
        old, node = rivals[0], write.node
        advice, offered = "Use `$set` to replace it.", [set_fix(write)]
        if isinstance(node, Scalar) and node.blank and not node.via and write.key and write.key.end < node.start:
            advice = "A key with nothing under it is null: fill it in, or remove it."
            offered = [*_fixes_for_a_blank(write.key, old)]
        ours, theirs = type_name(write.value), type_name(old.value)
        self.notes.findings.add(
            Code.TYPE_CONFLICT,
            write.span if node.via and node.kind != "scalar" else write.value_span,
            f"{_subject(write)} is {ours} here, but {theirs} in {files_of(self.notes, rivals)}",
            advice,
            cells=cells,
            related=_related(rivals, cells),
            fixes=offered,
        )
        self.notes.doubts.lose_value(write.slot, cells)


def files_of(notes: Notes, rivals: list[Write]) -> str:
    """The first rival's file. The message names the cells of all rivals, so it must not seem to be the only one."""
    first = notes.label(rivals[0].value.document.path)
    if any(without(other.survives, rivals[0].survives) for other in rivals[1:]):
        return f"{first}, and it differs in other layers too"
    return first


def _holding_no_list(write: Write, cells: int) -> int:
    """Those of the cells in which the write's slot has a map or a scalar."""
    return without(write.slot.cells, write.slot.lists) & cells


def _fixes_for_a_blank(key: Node, inherited: Write) -> list[Fix]:
    return [
        fixes.set_value("Keep the inherited value", key, "{}" if inherited.kind == "map" else "[]"),
        fixes.set_value("Remove the inherited value with `$unset`", key, UNSET),
    ]


def _shown(write: Write) -> str:
    node = write.value
    if isinstance(node, Scalar) and not node.blank and not node.tag.startswith("!"):
        return quoted(emit.scalar(node.value) if node.style else node.text)
    return type_name(node)


def _related(rivals: list[Write], cells: int) -> list[Related]:
    related = []
    for old in rivals[:MOST_RELATED]:
        verb = "`$set` makes it" if old.verb == "set" else "it is"
        related.append(Related(old.value_span, f"{verb} {_shown(old)} here", old.survives & cells))
    return related


def _subject(write: Write) -> str:
    return quoted(write.slot.key_path().removeprefix("config."))
