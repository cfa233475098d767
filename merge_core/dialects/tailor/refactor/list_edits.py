"""Adds items and removals to one layer's list, taking account of the directives that it already has."""

from collections.abc import Sequence

from merge_core.base.edits import Refusal, Replace
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.directives import APPEND, COMBINABLE, REMOVE, REPLACE, SET, is_directive
from merge_core.editing import insertion, reshaping, snippets
from merge_core.editing.members import Member, require_unshared
from merge_core.editing.snippets import Snippet
from merge_core.syntax.nodes import Node, entries_of


def append_item(layer: Node, keys: Sequence[str], item: Snippet) -> list[Replace]:
    used = _directives(entry_at(layer, keys))
    if not used:
        return insertion.insert_at(layer, keys, [item])
    if used[0] in (SET, REPLACE):
        return insertion.insert_at(layer, [*keys, used[0]], [item])
    _require_combinable(used)
    return insertion.insert_at(layer, [*keys, APPEND], [item])


def add_removal(layer: Node, keys: Sequence[str], item: Snippet) -> list[Replace]:
    """List an inherited item under `$remove`."""
    entry = entry_at(layer, keys)
    if entry is not None and entry.value.kind == "list":
        require_unshared(entry.parent)
        return reshaping.wrap_in_map(entry, APPEND, before=[snippets.nest(REMOVE, [item], entry.layout.style)])
    _require_combinable(_directives(entry))
    return insertion.insert_at(layer, [*keys, REMOVE], [item])


def entry_at(layer: Node, keys: Sequence[str]) -> Member | None:
    """Return the layer's entry at a path of keys, if it has one. Refuse if a directive is above it."""
    member, missing = insertion.follow_keys(layer, keys)
    on_the_way = member if missing or member is None else member.parent
    while on_the_way is not None:
        if used := _directives(on_the_way):
            raise Refusal(f"The fragment has {quoted(used[0])} above this key.")
        on_the_way = on_the_way.parent
    return None if missing else member


def _directives(member: Member | None) -> list[str]:
    return [key.label for key, _ in entries_of(member.value) if is_directive(key)] if member else []


def _require_combinable(used: list[str]) -> None:
    for name in used:
        if name not in COMBINABLE:
            raise Refusal(f"The fragment has {quoted(name)} at this key.")
