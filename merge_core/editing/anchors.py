"""Prevents an edit from changing other values through an anchor."""

from collections.abc import Sequence

from merge_core.base.edits import Refusal
from merge_core.base.text import Document, Span
from merge_core.base.words import quoted
from merge_core.editing.layout import Token, layout_of
from merge_core.editing.members import Member
from merge_core.syntax.nodes import Mapping, Node


def properties(node: Node) -> list[Token]:
    """Return the anchor and tag tokens that precede a node's content."""
    end = node.end
    if isinstance(node, Mapping) and node.entries and not node.origin:
        end = node.written()[0][0].start  # later properties belong to the first key
    found = []
    for token in layout_of(node.document).between(node.start, end)[:2]:
        if token.kind not in ("anchor", "tag"):
            break
        found.append(token)
    return found


def require_unshared(member: Member | None) -> None:
    """Refuse if a change inside the member's value would also be visible through an alias."""
    while member is not None:
        layout = member.layout
        if member.value.origin:
            raise Refusal(f"The value on line {member.value.span.line} is an alias, so other values share it.")
        for token in properties(member.value):
            if layout.aliases.get(token):
                raise Refusal(f"Other values share this one through {quoted(layout.text(token))}, and would change.")
        member = member.parent


def require_no_outside_alias(member: Member, start: int = 0) -> None:
    """Refuse if the member, from an offset on, declares an anchor that the rest of the file uses."""
    layout = member.layout
    for token in layout.between(max(start, member.start), member.end):
        if any(alias.start >= member.end for alias in layout.aliases.get(token, ())):
            raise Refusal(f"Other values need the anchor {quoted(layout.text(token))}.")


def require_no_anchor_clash(document: Document, anchors: Sequence[Span]) -> None:
    """Refuse anchors from another file whose names would capture this file's aliases."""
    layout = layout_of(document)
    taken = {layout.text(token) for token in layout.aliases}
    for anchor in anchors:
        if anchor.document is not document and anchor.text in taken:
            raise Refusal(f"Both files have an anchor {quoted(anchor.text)}.")
