"""Whether a value has its shape, for nodes as they are written and for the merged tree."""

import re
from collections.abc import Iterator
from itertools import islice

from merge_core.base.findings import Findings, Fix, Related
from merge_core.base.words import joined, listed, quoted
from merge_core.editing import edits
from merge_core.model.analysis import Analysis
from merge_core.model.shapes import TEXT, Shape
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import names_in
from merge_core.syntax.nodes import Node, Scalar, type_name

_KINDS = {
    "text": "a single value",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "list": "a list",
    "map": "a map",
    "record": "a map",
}
_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}
# A template can have a text for every cell. This many are checked.
_MOST_TEXTS = 256


def expected(shape: Shape) -> str:
    if shape.options:
        return joined([expected(option) for option in shape.options], "or")
    if shape.expects:
        return shape.expects
    if shape.choices:
        return listed(choice for choice in shape.choices if choice)
    if shape.minimum is not None and shape.maximum is not None:
        exact = shape.minimum == shape.maximum
        return str(shape.minimum) if exact else f"{_KINDS[shape.kind]} from {shape.minimum} to {shape.maximum}"
    if shape.minimum is not None:
        return f"{_KINDS[shape.kind]} of at least {shape.minimum}"
    return _KINDS.get(shape.kind, "any value")


def takes_type(shape: Shape, node: Node) -> bool:
    if shape.kind == "any":
        return True
    if not isinstance(node, Scalar):
        return shape.kind == node.kind or (shape.kind == "record" and node.kind == "map")
    return shape.kind == "text" or type(node.value) in _TYPES.get(shape.kind, ())


def takes_text(shape: Shape, text: str) -> bool:
    if shape.pattern:
        return re.fullmatch(shape.pattern, text) is not None
    return not shape.choices or text in shape.choices


def fitting(shape: Shape, node: Node) -> Shape | None:
    """The shape, or that alternative of it, which takes this type of node."""
    for option in shape.options or (shape,):
        if takes_type(option, node):
            return option
    return None


def in_range(shape: Shape, node: Scalar) -> bool:
    value = node.value
    if not isinstance(value, int | float):
        return True
    return (shape.minimum is None or value >= shape.minimum) and (shape.maximum is None or value <= shape.maximum)


def conforms(shape: Shape, node: Node) -> bool:
    """Judges the node itself, not what it holds."""
    option = fitting(shape, node)
    if option is None or not isinstance(node, Scalar):
        return option is not None
    return takes_text(option, node.text) and in_range(option, node)


def complaint(subject: str, shape: Shape, node: Node) -> tuple[str, str, list[Fix]]:
    """The cause, the advice and the fixes for a node that does not conform."""
    option = fitting(shape, node)
    must = f"{subject} must be {expected(shape)}"
    if option is not None and isinstance(node, Scalar) and node.text:
        advice, fixes = edits.suggestion(node, filter(None, option.choices))
        return f"{must}, not {quoted(node.text)}", advice, fixes
    fixes = edits.quoting(node) if shape.option("string") and not shape.choices else []
    return f"{must}, but it is {type_name(node)}", "Put it in quotes." if fixes else "", fixes


def subject_of(slot: Slot) -> str:
    if slot.name is not None:
        return quoted(slot.name)
    return f"An item of {subject_of(slot.parent)}" if slot.parent and slot.parent.name else "This item"


def texts(analysis: Analysis, write: Write, cells: int) -> Iterator[tuple[str, int]]:
    """A scalar write's texts after interpolation, with their cells."""
    if write.template is not None:
        return islice(analysis.variables.expand(write.template, cells), _MOST_TEXTS)
    return iter([(write.value.label, cells)])


def params_behind(analysis: Analysis, write: Write, cells: int) -> list[Related]:
    return [
        Related(binding.write.value_span, f"{quoted(name)} is {quoted(binding.text)} here")
        for name in names_in(write.template or "")
        for binding in analysis.variables.params.get(name, ())
        if binding.cells & cells
    ]


class TreeCheck:
    """Checks what survives the merge, in all cells at once, and reports at its source."""

    code = "invalid-field"

    def __init__(self, analysis: Analysis, findings: Findings) -> None:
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
