"""Whether a value has its shape."""

import re

from merge_core.base.words import joined, listed, quoted
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, Scalar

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


def subject_of(slot: Slot) -> str:
    if slot.name is not None:
        return quoted(slot.name)
    return f"An item of {subject_of(slot.parent)}" if slot.parent and slot.parent.name else "This item"
