"""The words and the fixes for a value or a key that does not fit its field."""

from merge_core.base.edits import Fix
from merge_core.base.words import quoted
from merge_core.editing import fixes
from merge_core.model.shapes import Shape
from merge_core.schema import messages
from merge_core.syntax.nodes import Node, entry_of, string_of

# What people write for a switch. To js-yaml all of these are strings.
_SWITCHES = {"true": "true", "yes": "true", "y": "true", "on": "true", "1": "true"}
_SWITCHES |= {"false": "false", "no": "false", "n": "false", "off": "false", "0": "false"}


def complaint(subject: str, shape: Shape, node: Node) -> tuple[str, str, list[Fix]]:
    """The cause, the advice and the fixes for a node that does not conform."""
    cause, advice, offered = messages.complaint(subject, shape, node)
    meant = _meant_value(shape, node)
    if meant is None:
        return cause, advice, offered
    return cause, f"Write `{meant}`.", [fixes.replace_scalar(node, meant)]


def _meant_value(shape: Shape, node: Node) -> str | None:
    """The switch or number that was written as something else."""
    if node.kind != "scalar" or node.origin or node.tag:
        return None
    if shape.kind == "boolean":
        return _SWITCHES.get(node.label.lower())
    text = string_of(node) or ""
    if shape.kind in ("integer", "number") and text.isascii() and text.isdigit():
        return text
    return None


def is_aside(key: Node, node: Node) -> bool:
    """An unknown key that is there on purpose, to hold anchors, or a directive, which is reported as one."""
    return key.label.startswith(("$", "x-")) or _holds_anchor(node)


def _holds_anchor(node: Node) -> bool:
    if node.document.text.startswith("&", node.start):
        return True
    return not node.origin and any(map(_holds_anchor, node.children()))


def unknown_key_advice(key: Node, holder: Shape, parent: Node) -> tuple[str, list[Fix]]:
    """Where the key belongs, or what it is a misspelling of. The parent is the map that it is written in."""
    if home := home_of(key.label, holder):
        return f"It belongs under {quoted(home)}.", []
    return fixes.suggestion(key, [name for name in holder.fields if not entry_of(parent, name)])


def home_of(name: str, holder: Shape) -> str | None:
    """The field of the record that has a key of this name, as `extra` has `memory`."""
    return next((field for field, known in holder.fields.items() if name in known.shape.fields), None)
