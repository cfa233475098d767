"""An entry or an item that stands nowhere yet: lifted out of a file with its comments, or written from a value."""

from dataclasses import dataclass, replace

from merge_core.base.edits import Replace
from merge_core.base.text import LINE_BREAK, Span
from merge_core.editing import splice, strings
from merge_core.editing.anchors import properties
from merge_core.editing.layout import Layout, Token, layout_of
from merge_core.editing.members import Member
from merge_core.model import emit
from merge_core.model.emit import Style
from merge_core.model.projection import Value
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence


@dataclass(frozen=True)
class Piece:
    """It has two forms, as the place where it is set down decides which is needed."""

    is_item: bool
    block: tuple[str, ...]  # its lines from column 0, with the dash of an item and all comments
    flow: str  # on one line, without comments
    comments: tuple[str, ...] = ()
    anchors: tuple[Span, ...] = ()  # that its block form declares
    keeps_blank_lines: bool = False  # it ends in a `|+` scalar, which takes in empty lines that follow


def grouped(name: str, pieces: list[Piece], style: Style) -> Piece:
    """The entry whose value holds the pieces, which are all entries or all items."""
    width = style.lists if pieces[0].is_item else style.maps
    block = [f"{strings.spelt(name)}:", *splice.shifted(block_lines(pieces), width)]
    return Piece(
        is_item=False,
        block=tuple(block),
        flow=f"{strings.spelt(name, flow=True)}: {bracketed(pieces)}",
        comments=tuple(comment for piece in pieces for comment in piece.comments),
        anchors=tuple(anchor for piece in pieces for anchor in piece.anchors),
        keeps_blank_lines=pieces[-1].keeps_blank_lines,
    )


def as_item(entry: Piece) -> Piece:
    """The item whose value is a map of the one entry."""
    first, *rest = entry.block
    return replace(entry, is_item=True, block=(f"- {first}", *splice.shifted(rest, 2)), flow=bracketed([entry]))


def block_lines(pieces: list[Piece]) -> list[str]:
    return [line for piece in pieces for line in piece.block]


def bracketed(pieces: list[Piece]) -> str:
    inner = ", ".join(piece.flow for piece in pieces)
    return f"[{inner}]" if pieces[0].is_item else f"{{{inner}}}"


def file_text(pieces: list[Piece]) -> str:
    """A new file that holds the pieces."""
    return "\n".join(block_lines(pieces)) + "\n"


def entry(name: str, value: Value, style: Style) -> Piece:
    width = style.lists if value.items else style.maps
    lines = emit.lines(value, f"{strings.spelt(name)}:", " " * width, style)
    flow = f"{strings.spelt(name, flow=True)}: {emit.inline(value, flow=True)}"
    return Piece(False, tuple(line.text for line in lines), flow)


def item(value: Value, style: Style) -> Piece:
    lines = emit.lines(value, "-", "  ", style)
    return Piece(True, tuple(line.text for line in lines), emit.inline(value, flow=True))


def spelt_item(text: str) -> Piece:
    """An item from text that is valid both inside and outside brackets."""
    return Piece(True, (f"- {text}",), text)


def spelt_entry(name: str, text: str) -> Piece:
    """An entry whose value is such text."""
    return Piece(False, (f"{strings.spelt(name)}: {text}",), f"{strings.spelt(name, flow=True)}: {text}")


def lifted(member: Member) -> Piece:
    """A copy of the member with its comments. An alias whose anchor stays behind is written out."""
    return lifted_together([member], member.comments)


def lifted_together(members: list[Member], comments: list[Span]) -> Piece:
    """Neighbours as one piece, with the empty lines between them. The comments are all in and around them."""
    first, last = members[0], members[-1]
    layout = first.layout
    flow = ", ".join(_flow_member(member) for member in members)
    piece = Piece(first.key is None, (), flow, tuple(comment.text for comment in comments))
    if first.flow:
        return replace(piece, block=_out_of_brackets(members, comments))
    before = [comment.text for comment in comments if comment.start < first.start]
    after = [comment.text for comment in comments if comment.start >= last.bottom]
    tokens = layout.between(first.start, last.end)
    return replace(
        piece,
        block=(*before, *_block_lines(members), *after),
        anchors=tuple(Span(first.document, token.start, token.end) for token in tokens if token.kind == "anchor"),
        keeps_blank_lines=layout.keeps_blank_lines(last.last_token) and not last.below and not after,
    )


def _flow_member(member: Member) -> str:
    value = flow_text(member.value)
    return value if member.key is None else f"{flow_text(member.key)}: {value}"


def _out_of_brackets(members: list[Member], comments: list[Span]) -> tuple[str, ...]:
    """A line for each member, after the comments that come before its end."""
    lines: list[str] = []
    position = 0
    for member in members:
        lines += [found.text for found in comments if position <= found.start < member.end]
        line = _flow_member(member) if member.key else f"- {_flow_member(member)}"
        lines.append(f"{line} {member.beside.text}" if member.beside else line)
        position = member.bottom
    return (*lines, *(found.text for found in comments if found.start >= position))


def _block_lines(members: list[Member]) -> list[str]:
    first, last = members[0], members[-1]
    edits = [*_aliases_written_out(members), *closed_off(last.layout, last.last_token)]
    rest = len(first.document.text) - last.bottom
    text = splice.applied(first.document.text, edits)
    opening, *others = LINE_BREAK.split(text[first.start : len(text) - rest])
    return [opening, *splice.shifted(others, -first.column)]


def _aliases_written_out(members: list[Member]) -> list[Replace]:
    edits = []
    pending = [node for member in members for node in (member.key, member.value) if node]
    while pending:
        node = pending.pop()
        if node.origin is None:
            pending += node.children()
        elif node.origin.start < members[0].start:
            edits.append(Replace(node.span, flow_text(node)))
    return edits


def closed_off(layout: Layout, token: Token | None) -> list[Replace]:
    """A block scalar that ends a file with no line break would gain one from any text after it. `-` strips that."""
    if token is None or not token.is_block_scalar or token.end < len(layout.document.text):
        return []
    header = layout.header(token)
    if "-" in header:
        return []
    return [Replace(Span(layout.document, token.start, token.start + len(header)), header.replace("+", "") + "-")]


def flow_text(node: Node) -> str:
    """A node of `written_root` on one line, fit to stand inside brackets, without anchors and comments."""
    node = node.origin or node
    layout = layout_of(node.document)
    words = [layout.text(token) for token in properties(node) if token.kind == "tag"]
    if isinstance(node, Mapping):
        words.append("{" + ", ".join(f"{flow_text(key)}: {flow_text(value)}" for key, value in node.written()) + "}")
    elif isinstance(node, Sequence):
        words.append("[" + ", ".join(flow_text(inner) for inner in node.items) + "]")
    elif isinstance(node, Scalar):
        words.append(_flow_scalar(node))
    return " ".join(words)


def _flow_scalar(node: Scalar) -> str:
    if node.blank:
        return "null"
    if node.style:
        return strings.spelt(node.text, quote="'" if node.style == "'" else '"')
    # Plain text stays plain, and so keeps its type, unless brackets would cut it short.
    if node.text.isprintable() and not emit.ENDS_PLAIN_IN_FLOW.search(node.text):
        return node.text
    return emit.double_quoted(node.text)
