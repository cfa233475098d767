"""Holds the merged tree against a shape."""

from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Findings
from merge_core.base.words import quoted
from merge_core.editing.fixes import quoting, suggestion
from merge_core.model.conform import (
    Interpolating,
    conforms,
    expected,
    fitting,
    params_behind,
    subject_of,
    takes_text,
    texts,
)
from merge_core.model.shapes import TEXT, Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node, Scalar, type_name


def complaint(subject: str, shape: Shape, node: Node) -> tuple[str, str, list[Fix]]:
    """The cause, the advice and the fixes for a node that does not conform."""
    option = fitting(shape, node)
    must = f"{subject} must be {expected(shape)}"
    if option is not None and isinstance(node, Scalar) and node.text:
        advice, fixes = suggestion(node, filter(None, option.choices))
        return f"{must}, not {quoted(node.text)}", advice, fixes
    fixes = quoting(node) if shape.option("string") and not shape.choices else []
    return f"{must}, but it is {type_name(node)}", "Put it in quotes." if fixes else "", fixes


class TreeCheck:
    """Checks what survives the merge, in all cells at once, and reports at its source."""

    code = Code.INVALID_FIELD

    def __init__(self, analysis: Interpolating, findings: Findings) -> None:
        self.analysis = analysis
        self.findings = findings

    def check(self, slot: Slot, shape: Shape, nullable: bool = False) -> None:
        if not slot.cells or shape.kind == "any" or (shape is TEXT and not slot.maps and not slot.lists):
            return
        for write in slot.writes:
            value = write.value
            if write.survives and not (nullable and type(value) is Scalar and value.value is None):
                self.value(write, shape)
        if slot.lists and (holder := shape.option("list")) and holder.item:
            for item in slot.items or ():
                self.check(item, holder.item, self.takes_null_items)
        if slot.maps and (holder := shape.option("record", "map")):
            self.keys(slot, holder)

    takes_null_items = False

    def keys(self, slot: Slot, shape: Shape) -> None:
        for child in slot.keyed():
            if known := shape.fields.get(child.name or ""):
                self.check(child, known.shape, known.nullable and not known.required)
            elif shape.item:
                self.check(child, shape.item, self.takes_null_items)
            elif child.cells:
                self.unknown_key(child, shape)

    def value(self, write: Write, shape: Shape) -> None:
        if write.template is not None and (option := fitting(shape, write.value)):
            if option.choices or option.pattern:
                self._interpolated(write, option)
        elif not conforms(shape, write.value):
            self.refuse(write, shape)

    def refuse(self, write: Write, shape: Shape) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        self.findings.add(self.code, write.value_span, cause, advice, cells=write.survives, fixes=fixes)

    def _interpolated(self, write: Write, shape: Shape) -> None:
        for text, cells in texts(self.analysis, write, write.survives):
            # What is left of a `${` is reported as a variable, or is a path that is known only at build time.
            if "${" not in text and not takes_text(shape, text):
                cause = f"{subject_of(write.slot)} must be {expected(shape)}, but this gives {quoted(text)}"
                related = params_behind(self.analysis, write, cells)
                self.findings.add(self.code, write.value_span, cause, cells=cells, related=related)

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        raise NotImplementedError
