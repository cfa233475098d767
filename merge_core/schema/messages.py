"""The wording and the fixes for a value that does not match its schema."""

from merge_core.base.edits import Fix
from merge_core.base.words import quoted
from merge_core.editing.fixes import quoting, suggestion
from merge_core.model.schema import Schema
from merge_core.schema.validation import expected, fitting
from merge_core.syntax.nodes import Node, Scalar, type_name


def complaint(subject: str, schema: Schema, node: Node) -> tuple[str, str, list[Fix]]:
    """Return the cause, the advice and the fixes for a node that is not valid."""
    option = fitting(schema, node)
    must = f"{subject} must be {expected(schema)}"
    if option is not None and isinstance(node, Scalar) and node.text:
        advice, fixes = suggestion(node, filter(None, option.choices))
        return f"{must}, not {quoted(node.text)}", advice, fixes
    fixes = quoting(node) if schema.option("string") and not schema.choices else []
    return f"{must}, but it is {type_name(node)}", "Put it in quotes." if fixes else "", fixes
