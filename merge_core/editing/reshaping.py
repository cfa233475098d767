"""Restructures members: replaces a value, nests it one level deeper, or moves it."""

from collections.abc import Sequence
from itertools import takewhile

from merge_core.base.edits import Edit, Refusal, Replace
from merge_core.editing import comments, contents, insertion, removal, splice, strings
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of, address_of_value
from merge_core.editing.members import Member, entry_of, properties
from merge_core.editing.snippets import Snippet, as_item, block_lines, copy_member, copy_members, flow_text, nest
from merge_core.syntax.nodes import Node, Scalar


def set_value(member: Member, text: str) -> list[Replace]:
    """Give the member another value, as text on one line. Its anchor and its comments stay."""
    return contents.replace_value(member, contents.ValueSnippet(text, lines=(text,)))


def wrap_in_list(member: Member) -> list[Replace]:
    """Turn a scalar or a map into a list that contains it."""
    value = member.value
    if entries := member.members() if value.kind == "map" else None:
        item = as_item(copy_members(entries, contents.inner_comments(member)))
        return contents.replace_value(member, contents.collection_of(item), with_comments=True)
    if not isinstance(value, Scalar) or value.blank:
        raise Refusal(f"The value on line {value.span.line} is not a scalar.")
    if value.origin:
        return [splice.insert(value.document, value.start, "["), splice.insert(value.document, value.end, "]")]
    anchors = [member.layout.text(token) for token in properties(value) if token.kind == "anchor"]
    if anchors:
        # The anchor goes inside, so that its aliases stay scalars.
        return [Replace(value.span, f"[{anchors[0]} {flow_text(value)}]")]
    return set_value(member, f"[{flow_text(value)}]")


def wrap_in_map(member: Member, name: str, before: Sequence[Snippet] = ()) -> list[Replace]:
    """Turn `key: value` into `key: {name: value}` in its own style, with the entries of `before` first."""
    document, layout, value = member.document, member.layout, member.value
    colon = member.require_colon()
    key = strings.format_scalar(name, flow=member.flow)
    opening = "{" + "".join(f"{snippet.flow}, " for snippet in before) + f"{key}: "
    if member.flow and value.start == value.end:
        return [splice.insert(document, colon.end, f" {opening}null}}")]
    if member.flow:
        return [splice.insert(document, value.start, opening), splice.insert(document, value.end, "}")]
    # Whatever follows the colon moves to the new key's line, comment included.
    width = layout.style.maps
    lines = splice.indent_lines([*block_lines(list(before)), f"{key}:"], member.column + width)
    new_lines = splice.insert(document, colon.end, "".join(f"\n{line}" for line in lines))
    deeper = [comment.end for comment in member.below if layout.column(comment.start) > member.column]
    last = layout.line(max([member.end, *deeper]))
    return [new_lines, *splice.indent_range(document, layout.line(colon.start) + 1, last, width)]


def unwrap(builder: EditBuilder, address: NodeAddress) -> None:
    """Turn `key: {name: value}` into `key: value`, and keep all comments."""
    member = builder.member(address)
    [inner] = member.members()
    own = [comment for comment in member.comments if comment not in contents.inner_comments(inner)]
    builder.apply(contents.replace_value(member, contents.copy_value(inner.value), with_comments=True))
    comments.copy_comments(builder, member, address, own)


def group_under_key(members: Sequence[Member], name: str) -> list[Replace]:
    """Put entries of one map under a new key, which takes the position of the first."""
    document, layout = members[0].document, members[0].layout
    count = 1
    while count < len(members) and members[count].index == members[0].index + count:
        count += 1
    first, last, distant = members[0], members[count - 1], members[count:]
    if not distant and first.flow:
        opening = f"{strings.format_scalar(name, flow=True)}: {{"
        return [splice.insert(document, first.start, opening), splice.insert(document, last.end, "}")]
    if first.flow:
        snippets = insertion.nest_under([name], [copy_member(member) for member in members], layout.style)
        kept = last.sibling(1)
        assert kept is not None
        return [*removal.remove_members(members, with_comments=True), *insertion.insert_before(kept, snippets)]

    width = layout.style.maps
    key = f"{strings.format_scalar(name)}:\n"
    if layout.starts_line(first.start):
        top = layout.line(first.top)
        edits = [splice.insert(document, document.line(top).start, " " * first.column + key)]
    else:
        top = layout.line(first.start) + 1
        edits = [splice.insert(document, first.start, key + " " * (first.column + width))]
    edits += splice.indent_range(document, top, layout.line(last.bottom), width)
    if distant:
        snippets = [copy_member(member) for member in distant]
        edits += insertion.insert_lines_after(document, last.bottom, snippets, first.column + width)
        edits += removal.remove_members(distant, with_comments=True)
    return edits


def move_entries(keys: Sequence[Node], start: Node, path: Sequence[str | None]) -> list[Edit]:
    """Move entries of one map, with their comments, to a path from a map. None stands for a new item of a list.

    An entry whose key is there already is merged with that one.
    """
    builder, sources = EditBuilder(), [entry_of(key) for key in keys]
    for key, source in zip(keys, sources, strict=True):
        _merge_entry(builder, source, address_of_value(start), [*path, key.label])
    return _without(builder, sources)


def merge_with_sibling(key: Node, name: str) -> list[Edit]:
    """Merge an entry into the one of another name in the same map."""
    builder, source = EditBuilder(), entry_of(key)
    _merge_entry(builder, source, address_of(source).parent, [name])
    return _without(builder, [source])


def _without(builder: EditBuilder, moved: list[Member]) -> list[Edit]:
    current = [builder.member(address_of(member)) for member in moved]
    builder.apply(removal.remove_members(removal.with_emptied_parents(current), with_comments=True))
    return builder.edits()


def _merge_entry(builder: EditBuilder, source: Member, start: NodeAddress, path: Sequence[str | None]) -> None:
    keys = [name or "" for name in takewhile(lambda name: name is not None, path)]
    present, missing = insertion.follow_keys(builder.node(start), keys)
    if present is None or missing or None in path:
        snippet, above = copy_member(source), keys if None in path else keys[:-1]
        for name in reversed(path[len(above) : -1]):
            snippet = as_item(snippet) if name is None else nest(name, [snippet], source.layout.style)
        builder.apply(insertion.insert_at(builder.node(start), above, [snippet]))
        return
    inner = source.members()
    if inner and inner[0].key is None:
        builder.apply(insertion.append_to(present, [copy_member(item) for item in inner]))
    elif inner:
        for entry in inner:
            _merge_entry(builder, entry, start, [*keys, entry.key.label if entry.key else None])
    elif present.value.identity != source.value.identity:
        raise Refusal(f"Line {present.value.span.line} has another value for this key.")
    comments.copy_comments(builder, source, address_of(present))
