"""Decides whether a value matches its schema."""

import re

from merge_core.base.words import joined, listed, quoted
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, Scalar

_KINDS = {
    "text": "a single value",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "null": "empty",
    "list": "a list",
    "map": "a map",
    "record": "a map",
}
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}


def expected(schema: Schema) -> str:
    if schema.expects:
        return schema.expects
    if schema.options:
        return joined(list(dict.fromkeys(expected(option) for option in schema.options)), "or")
    if schema.choices:
        return listed(choice for choice in schema.choices if choice)
    if schema.minimum is not None and schema.maximum is not None:
        exact = schema.minimum == schema.maximum
        return str(schema.minimum) if exact else f"{_KINDS[schema.kind]} from {schema.minimum} to {schema.maximum}"
    if schema.minimum is not None:
        return f"{_KINDS[schema.kind]} of at least {schema.minimum}"
    return _KINDS.get(schema.kind, "any value")


def takes_type(schema: Schema, node: Node) -> bool:
    if schema.kind == "any":
        return True
    if not isinstance(node, Scalar):
        return schema.kind == node.kind or (schema.kind == "record" and node.kind == "map")
    return schema.kind == "text" or type(node.value) in _TYPES.get(schema.kind, ())


def takes_text(schema: Schema, text: str) -> bool:
    if schema.pattern:
        return re.fullmatch(schema.pattern, text) is not None
    return not schema.choices or text in schema.choices


def fitting(schema: Schema, node: Node) -> Schema | None:
    """The schema, or that alternative of it, which takes this type of node."""
    for option in schema.options or (schema,):
        if takes_type(option, node):
            return option
    return None


def in_range(schema: Schema, node: Scalar) -> bool:
    value = node.value
    if not isinstance(value, int | float):
        return True
    return (schema.minimum is None or value >= schema.minimum) and (schema.maximum is None or value <= schema.maximum)


def is_valid_value(schema: Schema, node: Node) -> bool:
    """Judges the node itself, not what it holds."""
    option = fitting(schema, node)
    if option is None or not isinstance(node, Scalar):
        return option is not None
    return takes_text(option, node.text) and in_range(option, node)


def subject_of(slot: Slot) -> str:
    if slot.name is not None:
        return quoted(slot.name)
    return f"An item of {subject_of(slot.parent)}" if slot.parent and slot.parent.name else "This item"
