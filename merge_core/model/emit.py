"""The YAML writer: scalars, flow style, and block style line by line, so that each line keeps its origin."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from merge_core.base.text import LINE_BREAK
from merge_core.base.words import printable
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, Primitive, Scalar, Timestamp

# Plain only where every YAML version reads it as this very string.
_PLAIN = re.compile(
    r"(?!---|\.\.\.)(?:[^\s\-?:,\[\]{}#&*!|>'\"%@`<=~]|[-~][^\s,\[\]{}])(?:[^:#]++|:(?=\S)|(?<=\S)#)*+(?<! )"
)
_TYPED = re.compile(
    r"true|false|null|y|n|yes|no|on|off|[-+]?\.(inf|nan)|[-+]?0[xob][\da-f_]+"
    r"|[-+]?(\d[\d_:]*\.?[\d_]*|\.[\d_]+)(e[-+]?\d+)?|\d{4}-\d\d?-\d\d?([t ].*)?",
    re.IGNORECASE,
)
ENDS_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")
_ESCAPES = {'"': '\\"', "\\": "\\\\"}


class Style(NamedTuple):
    """How far a file indents what stands under a key."""

    maps: int = 2
    lists: int = 2


USUAL_STYLE = Style()


class Line(NamedTuple):
    text: str
    write: Write
    leaf: bool = False  # a whole value ends or a block scalar starts here, so its origin can be noted


class Comment(NamedTuple):
    """Adjacent comment lines, each with its `#`, and where they stand relative to the node that they describe."""

    side: Literal["above", "beside", "below"]
    lines: tuple[str, ...]


class BlockNode(NamedTuple):
    """A map entry, a list item or a whole document, ready to be written in block style."""

    prefix: str  # `key:`, `-`, or nothing for a document
    text: str = ""  # a value that is written on one line
    literal: str = ""  # a string that is written as a literal block scalar instead
    children: Sequence["BlockNode"] = ()
    comments: Sequence[Comment] = ()
    follows_blank_line: bool = False
    write: Write | None = None
    folded: Sequence[str] = ()  # the header and the lines of a folded block scalar that is written instead


def double_quoted(text: str) -> str:
    return '"' + "".join(_ESCAPES.get(char) or printable(char) for char in text) + '"'


def scalar(value: Primitive, *, flow: bool = False) -> str:
    if isinstance(value, str):
        return value if _may_be_plain(value, flow) else double_quoted(value)
    if isinstance(value, Timestamp):
        return value.text
    if isinstance(value, float) and math.isnan(value):
        return ".nan"
    if isinstance(value, float) and math.isinf(value):
        return "-.inf" if value < 0 else ".inf"
    return "null" if value is None else str(value).lower()


def _may_be_plain(text: str, flow: bool) -> bool:
    if flow and ENDS_PLAIN_IN_FLOW.search(text):
        return False
    return text.isprintable() and _PLAIN.fullmatch(text) is not None and not _TYPED.fullmatch(text)


def key(node: Node, *, flow: bool = False) -> str:
    return scalar(node.value if isinstance(node, Scalar) else node.label, flow=flow)


def flow_collection(members: Iterable[str], *, is_map: bool) -> str:
    """Join the texts of a map's entries or a list's items in flow style."""
    return f"{{{', '.join(members)}}}" if is_map else f"[{', '.join(members)}]"


def inline(value: Value, *, flow: bool = False) -> str:
    if value.items is not None:
        text = flow_collection((inline(item, flow=True) for item in value.items), is_map=False)
    elif value.entries is not None:
        entries = (f"{key(name, flow=True)}: {inline(inner, flow=True)}" for name, inner in value.entries)
        text = flow_collection(entries, is_map=True)
    else:
        text = scalar(value.scalar, flow=flow)
    return f"{printable(value.tag)} {text}" if value.tag else text


def lines(
    value: Value, prefix: str = "", indent: str = "", style: Style = USUAL_STYLE, *, folds: bool = False
) -> Iterator[Line]:
    """Write a value in block style after a prefix such as `key:` or `-`. Nested lines start at the indent.

    With `folds`, a text that its author wrote as a folded block scalar keeps those lines.
    """
    rows = block_lines(_block_node(prefix, value, folds), indent, style)
    return (Line(text, node.write, is_leaf) for text, node, is_leaf in rows if node.write)


def indentation(depth: int) -> str:
    return "  " * depth


def member_prefix(name: Node | str | None, depth: int = 0) -> str:
    """Return the `key:` that starts a map entry, or the `-` that starts a list item, which has no name."""
    return indentation(depth) + ("-" if name is None else f"{name if isinstance(name, str) else key(name)}:")


def enclose(prefix: str, members: str) -> str:
    """Put a prefix before the lines of a collection's members, which are indented already."""
    # The first member of a list item moves up to its dash.
    return f"{prefix}\n{members}" if prefix.endswith(":") else prefix + members[len(prefix) :]


def _block_node(prefix: str, value: Value, folds: bool) -> BlockNode:
    if not value.tag and (value.items or value.entries):
        children = [_block_node("-", item, folds) for item in value.items or ()]
        children += [_block_node(member_prefix(name), inner, folds) for name, inner in value.entries or ()]
        return BlockNode(prefix, children=children, write=value.write)
    text = value.scalar
    if folds and not value.tag and (folded := folded_lines(value.write.value, text)):
        return BlockNode(prefix, write=value.write, folded=folded)
    # These lines are also spliced into files, where an explicit indent or kept blank lines would change their meaning.
    if isinstance(text, str) and not value.tag and can_be_literal(text) and _literal_header(text) in ("|", "|-"):
        return BlockNode(prefix, literal=text, write=value.write)
    return BlockNode(prefix, inline(value), write=value.write)


def block_lines(root: BlockNode, indent: str = "", style: Style = USUAL_STYLE) -> list[tuple[str, BlockNode, bool]]:
    """Return each line of a node, with the node that it belongs to and whether it starts a leaf value."""
    rows: list[tuple[str, BlockNode, bool]] = []

    def add(node: BlockNode, start: str, indent: str) -> None:
        # The start of the first line is its indentation and the dashes of the items that begin on it.
        head, is_key = start + node.prefix, node.prefix.endswith(":")
        trailing = ""
        if node.comments:
            beside = comment_lines(node.comments, "beside")
            trailing = f" {beside.pop()}" if beside and (is_key or not node.children) else ""
            margin = start.partition("-")[0]
            rows.extend((margin + line, node, False) for line in comment_lines(node.comments, "above") + beside)
        if not node.children:
            literal = (
                [_literal_header(node.literal), *node.literal.removesuffix("\n").split("\n")] if node.literal else []
            )
            text, *body = node.folded or literal or [node.text]
            rows.append((" ".join(filter(None, (head, text))) + trailing, node, True))
            for line in body:
                rows.append((line and (indent or "  ") + line, node, False))
        elif is_key:
            rows.append((head + trailing, node, False))
        for index, child in enumerate(node.children):
            # A second blank line would become part of a `|+` scalar.
            if child.follows_blank_line and index and rows[-1][0]:
                rows.append(("", child, False))
            width = 2 if child.prefix == "-" else style.lists if _is_list(child) else style.maps
            add(child, f"{head} " if not index and node.prefix.endswith("-") else indent, indent + " " * width)
        if node.comments:
            # A comment that ends a list is most often an item that was commented out.
            margin = indent if _is_list(node) else " " * len(start)
            rows.extend((margin + line, node, False) for line in comment_lines(node.comments, "below"))

    add(root, "", indent)
    return rows


def comment_lines(comments: Iterable[Comment], side: str) -> list[str]:
    return [line for comment in comments if comment.side == side for line in comment.lines]


def _is_list(node: BlockNode) -> bool:
    return bool(node.children) and node.children[0].prefix == "-"


def folded_lines(node: Node, text: object) -> list[str]:
    """Return the header and the unindented lines of a folded block scalar that gives this text, or else nothing."""
    source = node.origin or node
    if not isinstance(source, Scalar) or source.style != ">" or source.value != text or source.text.endswith("\n\n"):
        return []
    header, *body = LINE_BREAK.split(source.span.text.rstrip("\r\n"))
    filled = [line for line in body if line.strip()]
    # With an explicit indent or a line of only spaces, the text depends on where the lines stand.
    if not filled or re.search(r">[-+]?\d", header) or any(line.isspace() for line in body):
        return []
    margin = len(filled[0]) - len(filled[0].lstrip(" "))
    return [">" if source.text.endswith("\n") else ">-", *(line[margin:] for line in body)]


def can_be_literal(text: str) -> bool:
    """Return whether a string has several lines, and a literal block scalar can hold them."""
    return "\n" in text and not text.isspace() and text.replace("\n", "").replace("\t", "").isprintable()


def _literal_header(text: str) -> str:
    """Return `|` with the indicators for what YAML cannot tell from the lines: their indent and the text's end."""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    return f"|{'2' if text[0].isspace() else ''}{chomping}"
