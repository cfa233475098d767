"""Formats a string for its position: plain, quoted, in flow style or in a block scalar."""

from merge_core.base.edits import Refusal, Replace
from merge_core.base.text import Span
from merge_core.editing import splice
from merge_core.editing.layout import Token, layout_of
from merge_core.model import emit

QUOTES = ("'", '"')


def format_scalar(text: str, *, flow: bool = False, quote: str = "") -> str:
    """Format a scalar on one line: in the given quotes if they can represent it, or else plain if that is safe."""
    if not quote:
        return emit.scalar(text, flow=flow)
    inner = escape(text, quote)
    return emit.double_quoted(text) if inner is None else quote + inner + quote


def escape(text: str, quote: str) -> str | None:
    """Escape text for use between the given quotes. Return None if they cannot represent it."""
    if quote == '"':
        return emit.double_quoted(text)[1:-1]
    return text.replace("'", "''") if text.isprintable() else None


def retyped(span: Span, text: str) -> Replace:
    """Replace a scalar's content or a part of it, and add quotes if the result needs them."""
    document = span.document
    token = _scalar_holding(span)
    whole = Span(document, token.start, token.end)
    if span.start <= token.start and span.end == token.end:
        quote = token.style if token.style in QUOTES else ""
        return replace_scalar(span, format_scalar(text, flow=token.in_flow, quote=quote))
    if token.is_block_scalar:
        line = document.line_at(span.start).text
        margin = " " * (len(line) - len(line.lstrip(" ")))
        return splice.replace(document, span.start, span.end, text.replace("\n", f"\n{margin}"))
    if token.style and (inner := escape(text, token.style)) is not None:
        return Replace(span, inner)

    result = document.text[token.start : span.start] + text + document.text[span.end : token.end]
    if whole.first_line() != whole or token.style:
        raise Refusal(f"The text on line {span.line} must be put in double quotes first.")
    if format_scalar(result, flow=token.in_flow) == result:
        return Replace(span, text)
    return Replace(whole, emit.double_quoted(result))


def add_quotes(plain: Span) -> list[Replace]:
    """Quote a plain scalar. Where possible the edits do not repeat its text, which may be a secret."""
    for quote in ('"', "'"):
        if escape(plain.text, quote) == plain.text:
            return [splice.insert(plain.document, plain.start, quote), splice.insert(plain.document, plain.end, quote)]
    return [Replace(plain, emit.double_quoted(plain.text))]


def replace_scalar(span: Span, source: str) -> Replace:
    """Replace the whole scalar that contains the span with YAML text. Its anchor and its comment stay."""
    layout = layout_of(span.document)
    token = _scalar_holding(span)
    comments = [comment.text for comment in layout.comments_between(token.start, token.end)]
    return Replace(Span(span.document, token.start, token.end), " ".join([source, *comments]))


def _scalar_holding(span: Span) -> Token:
    token = layout_of(span.document).scalar_at(span.end)
    if token is None:
        raise Refusal(f"Line {span.line} cannot be read.")
    return token
