"""Map entries and list items to insert: copied from a file with their comments, or built from a value."""

from dataclasses import dataclass, replace

from merge_core.base.edits import Replace
from merge_core.base.text import LINE_BREAK, Span
from merge_core.editing import splice, strings
from merge_core.editing.layout import Layout, Token, layout_of
from merge_core.editing.members import Member, properties
from merge_core.model import emit
from merge_core.model.emit import Style
from merge_core.model.projection import Value
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence


@dataclass(frozen=True)
class Snippet:
    """An entry or item in both block and flow style, because the insertion point decides which is needed."""

    is_item: bool
    block: tuple[str, ...]  # its lines from column 0, with the dash of an item and all comments
    flow: str  # on one line, without comments
    comments: tuple[str, ...] = ()
    anchors: tuple[Span, ...] = ()  # the anchors that the block form declares
    keeps_blank_lines: bool = False  # it ends in a `|+` scalar, which absorbs blank lines after it


def nest(name: str, snippets: list[Snippet], style: Style) -> Snippet:
    """Return the entry whose value consists of the snippets, which must be all entries or all items."""
    width = style.lists if snippets[0].is_item else style.maps
    block = [f"{strings.format_scalar(name)}:", *splice.indent_lines(block_lines(snippets), width)]
    return Snippet(
        is_item=False,
        block=tuple(block),
        flow=f"{strings.format_scalar(name, flow=True)}: {flow_collection(snippets)}",
        comments=tuple(comment for snippet in snippets for comment in snippet.comments),
        anchors=tuple(anchor for snippet in snippets for anchor in snippet.anchors),
        keeps_blank_lines=snippets[-1].keeps_blank_lines,
    )


def as_item(entry: Snippet) -> Snippet:
    """Return the list item whose value is a map with this one entry."""
    first, *rest = entry.block
    return replace(
        entry, is_item=True, block=(f"- {first}", *splice.indent_lines(rest, 2)), flow=flow_collection([entry])
    )


def block_lines(snippets: list[Snippet]) -> list[str]:
    return [line for snippet in snippets for line in snippet.block]


def flow_collection(snippets: list[Snippet]) -> str:
    inner = ", ".join(snippet.flow for snippet in snippets)
    return f"[{inner}]" if snippets[0].is_item else f"{{{inner}}}"


def file_text(snippets: list[Snippet]) -> str:
    """Return the text of a new file that consists of the snippets."""
    return "\n".join(block_lines(snippets)) + "\n"


def entry(name: str, value: Value, style: Style) -> Snippet:
    width = style.lists if value.items else style.maps
    lines = emit.lines(value, f"{strings.format_scalar(name)}:", " " * width, style, folds=True)
    flow = f"{strings.format_scalar(name, flow=True)}: {emit.inline(value, flow=True)}"
    return Snippet(False, tuple(line.text for line in lines), flow)


def item(value: Value, style: Style) -> Snippet:
    lines = emit.lines(value, "-", "  ", style, folds=True)
    return Snippet(True, tuple(line.text for line in lines), emit.inline(value, flow=True))


def item_from_text(text: str) -> Snippet:
    """Build an item from text that is valid in both block and flow style."""
    return Snippet(True, (f"- {text}",), text)


def entry_from_text(name: str, text: str) -> Snippet:
    """Build an entry from a value's text that is valid in both block and flow style."""
    return Snippet(
        False, (f"{strings.format_scalar(name)}: {text}",), f"{strings.format_scalar(name, flow=True)}: {text}"
    )


def copy_member(member: Member) -> Snippet:
    """Copy a member with its comments. An alias is expanded if its anchor is outside the copy."""
    return copy_members([member], member.comments)


def copy_members(members: list[Member], comments: list[Span]) -> Snippet:
    """Copy adjacent members as one snippet, with the blank lines between them and the given comments."""
    first, last = members[0], members[-1]
    layout = first.layout
    flow = ", ".join(_flow_member(member) for member in members)
    snippet = Snippet(first.key is None, (), flow, tuple(comment.text for comment in comments))
    if first.flow:
        return replace(snippet, block=_flow_to_block(members, comments))
    before = [comment.text for comment in comments if comment.start < first.start]
    after = [comment.text for comment in comments if comment.start >= last.bottom]
    tokens = layout.between(first.start, last.end)
    return replace(
        snippet,
        block=(*before, *_block_lines(members), *after),
        anchors=tuple(Span(first.document, token.start, token.end) for token in tokens if token.kind == "anchor"),
        keeps_blank_lines=layout.keeps_blank_lines(last.last_token) and not last.below and not after,
    )


def _flow_member(member: Member) -> str:
    value = flow_text(member.value)
    return value if member.key is None else f"{flow_text(member.key)}: {value}"


def _flow_to_block(members: list[Member], comments: list[Span]) -> tuple[str, ...]:
    """Return one block line for each flow member, after the comments that precede its end."""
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
    edits = [*_expand_outside_aliases(members), *strip_final_block_scalar(last.layout, last.last_token)]
    rest = len(first.document.text) - last.bottom
    text = splice.applied(first.document.text, edits)
    opening, *others = LINE_BREAK.split(text[first.start : len(text) - rest])
    return [opening, *splice.indent_lines(others, -first.column)]


def _expand_outside_aliases(members: list[Member]) -> list[Replace]:
    edits = []
    pending = [node for member in members for node in (member.key, member.value) if node]
    while pending:
        node = pending.pop()
        if node.origin is None:
            pending += node.children()
        elif node.origin.start < members[0].start:
            edits.append(Replace(node.span, flow_text(node)))
    return edits


def strip_final_block_scalar(layout: Layout, token: Token | None) -> list[Replace]:
    """Add `-` to a block scalar that ends a file without a line break, since appended text would give it one."""
    if token is None or not token.is_block_scalar or token.end < len(layout.document.text):
        return []
    header = layout.header(token)
    if "-" in header:
        return []
    return [Replace(Span(layout.document, token.start, token.start + len(header)), header.replace("+", "") + "-")]


def flow_text(node: Node) -> str:
    """Format a node from `parse_as_written` on one line in flow style, without anchors or comments."""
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
        return strings.format_scalar(node.text, quote="'" if node.style == "'" else '"')
    # A plain scalar stays plain, and so keeps its type, unless flow style would end it early.
    if node.text.isprintable() and not emit.ENDS_PLAIN_IN_FLOW.search(node.text):
        return node.text
    return emit.double_quoted(node.text)
