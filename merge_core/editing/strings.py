"""A string, spelt for the place where it lands: plain, in quotes, inside brackets or in a block scalar."""

from merge_core.base.edits import Refusal, Replace
from merge_core.base.text import Span
from merge_core.editing import splice
from merge_core.editing.layout import Token, layout_of
from merge_core.model import emit

QUOTES = ("'", '"')


def format_scalar(text: str, *, flow: bool = False, quote: str = "") -> str:
    """A whole scalar on one line: in the given quotes if they can hold it, else plain if that is safe."""
    if not quote:
        return emit.scalar(text, flow=flow)
    inner = escape(text, quote)
    return emit.double_quoted(text) if inner is None else quote + inner + quote


def escape(text: str, quote: str) -> str | None:
    """The text as it must stand between the quotes. None if they cannot hold it."""
    if quote == '"':
        return emit.double_quoted(text)[1:-1]
    return text.replace("'", "''") if text.isprintable() else None


def retyped(span: Span, text: str) -> Replace:
    """Puts text in place of a scalar's content or a part of it. The scalar gets quotes if it then needs them."""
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
    """Puts quotes around plain text. The edits don't repeat the text where they need not, as it may be a secret."""
    for quote in ('"', "'"):
        if escape(plain.text, quote) == plain.text:
            return [splice.insert(plain.document, plain.start, quote), splice.insert(plain.document, plain.end, quote)]
    return [Replace(plain, emit.double_quoted(plain.text))]


def replace_scalar(span: Span, source: str) -> Replace:
    """Puts YAML text in place of the whole scalar that holds the span. Its anchor and its comment stay."""
    layout = layout_of(span.document)
    token = _scalar_holding(span)
    comments = [comment.text for comment in layout.comments_between(token.start, token.end)]
    return Replace(Span(span.document, token.start, token.end), " ".join([source, *comments]))


def _scalar_holding(span: Span) -> Token:
    token = layout_of(span.document).scalar_at(span.end)
    if token is None:
        raise Refusal(f"Line {span.line} cannot be read.")
    return token
