"""Locates map entries and list items in the text, with the comments and anchors that belong to each."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from merge_core.base.edits import Refusal
from merge_core.base.text import Document, Span
from merge_core.base.words import quoted
from merge_core.editing.layout import Layout, Token, layout_of
from merge_core.syntax.nodes import Mapping, Node, Primitive, Sequence
from merge_core.syntax.parse import ParserOptions, parse

Collection = Mapping | Sequence
_COMMENTED_OUT_ENTRY = re.compile(r"#\s*[a-z$][\w$.-]*:(\s|$)")


def _untyped(text: str, plain: bool, tag: str) -> Primitive:
    return None if plain and not text else text


# Editing needs positions but no types, so one parse serves every dialect.
_AS_WRITTEN = ParserOptions(_untyped, yaml_1_2=True)


def parse_as_written(document: Document) -> Node:
    """Return the root node of a file, with no include expanded. Refuse a file with a syntax error."""
    parsed = parse(document, _AS_WRITTEN)
    if parsed.problem or not layout_of(document).complete:
        raise Refusal("The file cannot be parsed. Fix the syntax error first.")
    return parsed.root


@dataclass(frozen=True, eq=False)
class Member:
    collection: Collection
    index: int
    key: Node | None  # None for an item
    value: Node
    parent: Member | None  # the member whose value is the collection

    @property
    def document(self) -> Document:
        return self.collection.document

    @property
    def layout(self) -> Layout:
        return layout_of(self.document)

    @property
    def flow(self) -> bool:
        return self.collection.flow

    @cached_property
    def start(self) -> int:
        """The offset of the member's dash or `?` if it has one, or else of its first node."""
        start = (self.key or self.value).start
        lead = self.layout.before(start)
        if lead and lead.kind == ("?" if self.key else "-") and lead.start >= self.collection.start:
            return lead.start
        return start

    @cached_property
    def colon(self) -> Token | None:
        token = self.layout.after(self.key.end) if self.key else None
        return token if token and token.kind == ":" else None

    def require_colon(self) -> Token:
        if self.colon is None:
            raise Refusal(f"The key on line {self.value.span.line} has no `:`.")
        return self.colon

    @cached_property
    def last_token(self) -> Token:
        end = max(self.value.end, self.key.end if self.key else 0, self.colon.end if self.colon else 0)
        token = self.layout.before(end)
        assert token is not None
        return token

    @property
    def end(self) -> int:
        return self.last_token.end

    @property
    def column(self) -> int:
        return self.layout.column(self.start)

    @property
    def comma(self) -> Token | None:
        token = self.layout.after(self.end)
        return token if self.flow and token and token.kind == "," else None

    def sibling(self, distance: int) -> Member | None:
        pairs = _pairs(self.collection)
        index = self.index + distance
        return Member(self.collection, index, *pairs[index], self.parent) if 0 <= index < len(pairs) else None

    def members(self) -> list[Member]:
        """Return the entries or items of the member's value."""
        return members_of(self.value, self)

    @cached_property
    def above(self) -> list[Span]:
        """The comment lines directly above the member. Comments that open the file belong to the file instead."""
        layout = self.layout
        token = layout.before(self.start)
        if token is None or not layout.starts_line(self.start):
            return []
        previous = self.sibling(-1)
        found: list[Span] = []
        for comment in reversed(layout.comments_between(previous.bottom if previous else token.end, self.start)):
            adjacent = layout.line(comment.start) == layout.line(self.start) - len(found) - 1
            if not adjacent or not layout.starts_line(comment.start) or _is_commented_out_item(comment):
                break
            found.append(comment)
        return found[::-1]

    @cached_property
    def beside(self) -> Span | None:
        """The trailing comment on the member's last line."""
        end = self.comma.end if self.comma else self.end
        line_end = self.document.line_at(end).end
        if self.layout.between(end, line_end):
            return None
        return next(iter(self.layout.comments_between(end, line_end)), None)

    @cached_property
    def below(self) -> list[Span]:
        """The comment lines that belong below the member: indented ones, commented-out items and closing remarks."""
        if self.flow:
            return []
        layout = self.layout
        following = layout.after(self.end)
        stop = following.start if following else len(self.document.text)
        comments = layout.comments_between(self.document.line_at(self.end).end, stop)
        found: list[Span] = []
        in_commented_out_item = False
        for index, comment in enumerate(comments):
            column = layout.column(comment.start)
            adjacent = layout.line(comment.start) == layout.line(found[-1].start if found else self.end) + 1
            in_commented_out_item = _is_commented_out_item(comment) or (
                in_commented_out_item and comment.text.startswith("#  ")
            )
            leads_on = following is not None and layout.line(stop) == layout.line(comment.start) + len(comments) - index
            if (
                leads_on
                and following
                and following.kind == "-"
                and not any(map(_is_commented_out_yaml, comments[index:]))
            ):
                own = False  # a comment on the next item is often indented like its keys
            elif column > self.column:
                own = True
            elif in_commented_out_item:
                own = adjacent and self._ends_in_a_list()
            else:
                own = adjacent and column == self.column and not (leads_on and layout.column(stop) == column)
            if not own:
                break
            found.append(comment)
        return found

    def _ends_in_a_list(self) -> bool:
        node = self.value
        while isinstance(node, Mapping) and not node.flow and not node.origin:
            node = node.written()[-1][1]
        return self.key is not None and isinstance(node, Sequence) and not node.flow

    @property
    def top(self) -> int:
        """The offset at which the member starts, including its comments."""
        return self.above[0].start if self.above else self.start

    @property
    def bottom(self) -> int:
        """The offset at which the member ends, including its comments."""
        if self.below:
            return self.below[-1].end
        return self.beside.end if self.beside else self.end

    @property
    def comments(self) -> list[Span]:
        """All comments that belong to the member or to its parts."""
        return self.layout.comments_between(self.top, self.bottom)


def _is_commented_out_yaml(comment: Span) -> bool:
    return _is_commented_out_item(comment) or _COMMENTED_OUT_ENTRY.match(comment.text) is not None


def _is_commented_out_item(comment: Span) -> bool:
    return comment.text.lstrip("# \t").startswith("- ")


def _pairs(node: Node) -> list[tuple[Node | None, Node]]:
    if node.origin:
        return []
    if isinstance(node, Mapping):
        return list(node.written())
    if isinstance(node, Sequence):
        return [(None, item) for item in node.items]
    return []


def members_of(node: Node, parent: Member | None = None) -> list[Member]:
    """Return the entries or items of a node from `parse_as_written`. An alias has none."""
    if not isinstance(node, Collection):
        return []
    return [Member(node, index, key, value, parent) for index, (key, value) in enumerate(_pairs(node))]


def entry_of(key: Node) -> Member:
    """Return the entry of a key from any parse of its file."""
    for member in members_around(key.span):
        if member.key and member.key.start == key.start:
            return member
    raise Refusal(f"Line {key.span.line} is not written as an entry of its own.")


def item_of(node: Node) -> Member:
    """Return the list item of a node from any parse of its file."""
    for member in members_around(node.span):
        if member.key is None and member.value.span == node.span:
            return member
    raise Refusal(f"Line {node.span.line} is not written as an item of its own.")


def member_with_value(node: Node) -> Member | None:
    """Return the entry or item whose value is the node, or None for a file's root."""
    for member in members_around(node.span):
        if member.value.span == node.span and member.value.kind == node.kind:
            return member
    if parse_as_written(node.document).span != node.span:
        raise Refusal(f"Line {node.span.line} is not written as a value of its own.")
    return None


def members_around(span: Span) -> list[Member]:
    """Return the members that contain the start of a span, outermost first."""
    path: list[Member] = []
    holder = parse_as_written(span.document)
    while isinstance(holder, Collection):
        pairs = _pairs(holder)
        index = bisect_right(pairs, span.start, key=lambda pair: (pair[0] or pair[1]).start) - 1
        if index < 0:
            break
        path.append(Member(holder, index, *pairs[index], path[-1] if path else None))
        holder = path[-1].value
    return path


def file_comments(document: Document) -> list[Span]:
    """Return the comments before a file's first token."""
    layout = layout_of(document)
    return layout.comments_between(0, layout.tokens[0].start if layout.tokens else len(document.text))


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


def require_no_anchor_clash(document: Document, anchors: Iterable[Span]) -> None:
    """Refuse anchors from another file whose names would capture this file's aliases."""
    layout = layout_of(document)
    taken = {layout.text(token) for token in layout.aliases}
    for anchor in anchors:
        if anchor.document is not document and anchor.text in taken:
            raise Refusal(f"Both files have an anchor {quoted(anchor.text)}.")
