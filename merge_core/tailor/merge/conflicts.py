"""Where a write meets an inherited value that it cannot be merged with."""

from merge_core.base.cells import without
from merge_core.base.findings import Fix, Related
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.model import emit
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Kind, Node, Scalar, type_name
from merge_core.tailor.format.directives import SET, UNSET
from merge_core.tailor.image import Image


def unopposed(image: Image, write: Write, kind: Kind, cells: int) -> int:
    """Reports the conflicts of a plain write, and returns the cells in which it has none."""
    slot = write.slot
    if kind != "scalar" and slot.holding(kind) == slot.cells:
        return cells
    if clash := without(slot.cells & cells, slot.holding(kind)):
        _type_conflict(image, write, slot.survivors(clash), clash)
        cells = without(cells, clash)
    if kind == "scalar" and cells & slot.cells:
        identity = write.value.identity
        rivals = [old for old in slot.survivors(cells) if old.value.identity != identity]
        if rivals:
            clash = 0
            for rival in rivals:
                clash |= rival.survives & cells
            _scalar_conflict(image, write, rivals, clash)
            cells = without(cells, clash)
    return cells


def _shown(write: Write) -> str:
    node = write.value
    if isinstance(node, Scalar) and not node.blank and not node.tag.startswith("!"):
        return quoted(node.text if not node.style else emit.scalar(node.value))
    return type_name(node)


def _related(rivals: list[Write]) -> list[Related]:
    return [
        Related(old.value_span, f"{'`$set` makes it' if old.verb == 'set' else 'it is'} {_shown(old)} here")
        for old in rivals
    ]


def _subject(image: Image, write: Write) -> str:
    return quoted(image.key_path(write.slot).removeprefix("config."))


def _set_fix(write: Write) -> Fix | None:
    wrapping = edits.wrapped(write.key, write.node, SET) if write.key else []
    return Fix("Override with `$set`", wrapping) if wrapping else None


def _scalar_conflict(image: Image, write: Write, rivals: list[Write], cells: int) -> None:
    old = rivals[0]
    ours, theirs = _shown(write), _shown(old)
    if write.value.label == old.value.label:
        ours, theirs = f"{ours}, {type_name(write.value)},", f"{theirs}, {type_name(old.value)},"
    cause = f"{_subject(image, write)} is {ours} here, but {theirs} in {image.label(old.value.document.path)}"
    advice = "Use `$set` to override it" + (", as an earlier `$set` does not carry over." if old.verb == "set" else ".")
    image.findings.add(
        "scalar-conflict",
        write.value_span,
        cause,
        advice,
        cells=cells,
        related=_related(rivals),
        fixes=[_set_fix(write)],
    )


def _type_conflict(image: Image, write: Write, rivals: list[Write], cells: int) -> None:
    old, node = rivals[0], write.node
    cause = f"{_subject(image, write)} is {type_name(write.value)} here, but {type_name(old.value)} in "
    advice, fixes = "Use `$set` to replace it.", [_set_fix(write)]
    if isinstance(node, Scalar) and node.blank and not node.via and write.key and write.key.end < node.start:
        advice = "A key with nothing under it is null: fill it in, or remove it."
        fixes = [
            Fix(
                "Keep the inherited value",
                [edits.insert(node.document, node.end, " {}" if old.kind == "map" else " []")],
            ),
            Fix("Remove the inherited value with `$unset`", [edits.insert(node.document, node.end, f" {UNSET}")]),
        ]
    cause += image.label(old.value.document.path)
    image.damage(write.slot, cells)
    span = write.span if node.via and node.kind != "scalar" else write.value_span
    image.findings.add("type-conflict", span, cause, advice, cells=cells, related=_related(rivals), fixes=fixes)


def without_non_lists(image: Image, write: Write, directive: Node, cells: int) -> int:
    clash = without(write.slot.cells, write.slot.lists) & cells
    if not clash:
        return cells
    rivals = write.slot.survivors(clash)
    cause = f"{quoted(directive.label)} needs a list, but {_subject(image, write)} is {type_name(rivals[0].value)}"
    image.damage(write.slot, clash)
    advice = "Use `$set` to replace it."
    image.findings.add("misplaced-directive", directive.span, cause, advice, cells=clash, related=_related(rivals))
    return without(cells, clash)


def replaced_non_list(image: Image, write: Write, directive: Node, cells: int) -> None:
    if clash := without(write.slot.cells, write.slot.lists) & cells:
        rivals = write.slot.survivors(clash)
        cause = f"`$replace` turns {_subject(image, write)} from {type_name(rivals[0].value)} into a list"
        fix = edits.change_to(directive, SET)
        image.findings.add(
            "misplaced-directive",
            directive.span,
            cause,
            "If that is meant, say so with `$set`.",
            cells=clash,
            related=_related(rivals),
            fixes=[fix],
            severity="warning",
        )
