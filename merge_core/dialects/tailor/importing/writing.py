"""A draft as text, in block style."""

from merge_core.dialects.tailor.importing.drafts import DraftNode
from merge_core.editing.splice import shifted

_INDENT = 2


def file_text(top: DraftNode) -> str:
    header = [line for comment in top.comments if comment.side != "below" for line in (*comment.lines, "")]
    lines = header + _body(top, spaces_all=top.is_layer)
    if footer := _comment_lines(top, "below"):
        lines += ["", *footer] if lines and lines[-1] else footer
    return "\n".join(lines) + "\n"


def _body(draft: DraftNode, spaces_all: bool = False) -> list[str]:
    lines: list[str] = []
    for part in draft.children:
        is_spaced = spaces_all or any(source.follows_blank_line for source in part.sources[:1])
        # A second empty line would become part of a `|+` text.
        if is_spaced and lines and lines[-1]:
            lines.append("")
        lines += _member(part, is_item=bool(draft.items))
    return lines


def _member(draft: DraftNode, is_item: bool) -> list[str]:
    above, beside = _comment_lines(draft, "above"), _comment_lines(draft, "beside")
    # What closes a list is most often an item that is commented out.
    below = shifted(_comment_lines(draft, "below"), _INDENT if draft.items else 0)
    if is_item and draft.children:
        body = _body(draft)
        first = next(index for index, line in enumerate(body) if not line.startswith("#"))
        return [*above, *beside, *body[:first], f"- {body[first]}", *shifted(body[first + 1 :], _INDENT), *below]

    head, body = "-" if is_item else f"{draft.key}:", _body(draft)
    if draft.block_text:
        head, body = f"{head} |{_indicators(draft.block_text)}", draft.block_text.removesuffix("\n").split("\n")
    elif draft.yaml:
        head = f"{head} {draft.yaml}"
    if beside:
        head = f"{head} {beside.pop()}"
    return [*above, *beside, head, *shifted(body, _INDENT), *below]


def _comment_lines(draft: DraftNode, side: str) -> list[str]:
    return [line for comment in draft.comments if comment.side == side for line in comment.lines]


def _indicators(text: str) -> str:
    """What YAML cannot tell from the lines: how far they are indented, and how the text ends."""
    indent = str(_INDENT) if text[0].isspace() else ""
    if text.endswith("\n\n"):
        return f"{indent}+"
    return indent if text.endswith("\n") else f"{indent}-"
