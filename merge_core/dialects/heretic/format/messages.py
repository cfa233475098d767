"""Builds the messages and fixes for a value or a key that does not match its schema."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from merge_core.base.edits import Fix
from merge_core.base.words import nearest, quoted
from merge_core.editing import fixes
from merge_core.model.schema import Schema
from merge_core.schema import messages
from merge_core.syntax.nodes import Node, entry_of, string_of

MAX_TYPOS = 2  # This counts letters that were added or left out. A wrong letter counts as both.
# People write these for a boolean, but js-yaml reads them as strings.
_BOOLEAN_SPELLINGS = dict.fromkeys(("true", "yes", "y", "on", "1"), "true")
_BOOLEAN_SPELLINGS |= dict.fromkeys(("false", "no", "n", "off", "0"), "false")


def complaint(subject: str, schema: Schema, node: Node) -> tuple[str, str, list[Fix]]:
    """Return the cause, the advice and the fixes for an invalid node."""
    cause, advice, offered = messages.complaint(subject, schema, node)
    meant = _intended_value(schema, node)
    if meant is None:
        return cause, advice, offered
    return cause, f"Write `{meant}`.", [fixes.replace_scalar(node, meant)]


def _intended_value(schema: Schema, node: Node) -> str | None:
    """Return the boolean or number that the author probably meant."""
    if node.kind != "scalar" or node.origin or node.tag:
        return None
    if schema.kind == "boolean":
        return _BOOLEAN_SPELLINGS.get(node.label.lower())
    text = string_of(node) or ""
    if schema.kind in ("integer", "number") and text.isascii() and text.isdigit():
        return text
    return None


def is_intentional_key(key: Node, node: Node) -> bool:
    """Return whether an unknown key only holds anchors, or is a directive, which is reported separately."""
    return key.label.startswith(("$", "x-")) or _holds_anchor(node)


def _holds_anchor(node: Node) -> bool:
    if node.document.text.startswith("&", node.start):
        return True
    return not node.origin and any(map(_holds_anchor, node.children()))


def unknown_key_advice(key: Node, holder: Schema, parent: Node | None) -> tuple[str, list[Fix]]:
    """Suggest where the key belongs, or how it is spelled. `parent` is the map that it is written in."""
    if home := next((name for name, field in holder.fields.items() if key.label in field.schema.fields), None):
        return f"It belongs under {quoted(home)}.", []
    return fixes.suggestion(key, [name for name in holder.fields if not entry_of(parent, name)])


def likely_typo_of(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that was misspelled. The test is strict, since a similar name may just be another one."""
    meant = nearest(name, known)
    if meant is None or not name[:1].isalpha():
        return None
    written, wanted = (re.sub(r"[-_ ]", "", word).casefold() for word in (name, meant))
    shared = sum(block.size for block in SequenceMatcher(None, written, wanted).get_matching_blocks())
    return meant if len(written) + len(wanted) - 2 * shared <= MAX_TYPOS else None
