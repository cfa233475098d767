"""Describes what completion offers, and writes it out with the quotes, lines or brackets that its place needs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from merge_core.base.edits import Replace
from merge_core.base.text import Span
from merge_core.editing import strings
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.completion.word import Word
from merge_core.model.schema import Schema

Kind = Literal["directive", "key", "value", "variable", "file", "folder"]
# What the cursor is led to after a key. "block" is an indented line that may become a map or a list.
Opening = Literal["value", "map", "list", "block"]
_FLOW_OPENINGS = {"value": ("", ""), "block": ("", ""), "map": ("{", "}"), "list": ("[", "]")}


class Key(NamedTuple):
    name: str
    opens: Opening


class Text(NamedTuple):
    """A string, or a part of one such as a variable's name or the last step of a path."""

    text: str
    typed: str  # what it replaces before the cursor
    rest: str  # and after it
    unfinished: bool = False  # the cursor stays inside the quotes


class RawYaml(NamedTuple):
    """YAML that is written as it is: a value that is no string, or none at all."""

    yaml: str


class Offer(NamedTuple):
    label: str
    kind: Kind
    content: Key | Text | RawYaml
    detail: str = ""
    help: str = ""  # Markdown
    goes_on: bool = False  # there is more to offer once it is accepted
    starts_list: bool = False  # it brings the dash or the brackets of a list's first item
    directive: str = ""  # it brings this, as it would conflict without


def has_offers(schema: Schema) -> bool:
    """Return whether a value of this schema is more than free text."""
    if schema.options:
        return any(map(has_offers, schema.options))
    return bool(schema.choices or schema.names) or schema.kind in ("record", "map", "list", "boolean")


class Insertion(NamedTuple):
    span: Span  # on the cursor's line, and around the cursor
    head: str  # up to where the cursor goes; lines are parted by `\n`, and carry their whole indentation
    tail: str
    match: str  # what the text from the span's start to the cursor is compared with, to narrow the list


class CompletionItem(NamedTuple):
    offer: Offer
    insertion: Insertion
    other_edits: Sequence[Replace] = ()  # These lie before the insertion, such as a comma that it needs.


def insertion(place: CompletionTarget, offer: Offer) -> Insertion:
    word, content = place.word, offer.content
    if isinstance(content, Text) and not offer.starts_list and not offer.directive:
        return _in_string(word, content)
    has_key = isinstance(content, Key) or bool(offer.directive)
    needs_map = has_key and (offer.starts_list or not place.on_key)
    if word.in_flow:
        return _in_flow(word, offer, needs_map)
    return _in_block(place, offer, needs_map)


def _in_flow(word: Word, offer: Offer, needs_map: bool) -> Insertion:
    head, tail = _spelt(word, offer), ""
    if isinstance(offer.content, Key) and not word.has_colon:
        opening, tail = _FLOW_OPENINGS[offer.content.opens]
        head = f"{head}: {opening}"
    if needs_map:
        head, tail = "{" + head, tail + "}"
    if offer.starts_list:
        head, tail = "[" + head, tail + "]"
    return Insertion(word.span, head, tail, word.style + offer.label)


def _in_block(place: CompletionTarget, offer: Offer, needs_map: bool) -> Insertion:
    word, span, lead = place.word, place.word.span, ""
    column = _column(span)
    if place.key is not None and not place.on_key and (needs_map or offer.starts_list):
        # A block cannot start on its key's line.
        column = _column(place.key.span) + word.indent
        lead = "\n" + " " * column
        span = span._replace(start=len(span.document.text[: span.start].rstrip(" \t")))
    if offer.starts_list:
        lead, column = lead + "- ", column + 2
    head = lead + _spelt(word, offer)
    if isinstance(offer.content, Key) and not word.has_colon:
        head += ":" if word.has_value else _after_key(offer.content, column + word.indent)
    spaces = span._replace(end=word.span.start).text
    return Insertion(span, head, "", spaces + word.style + offer.label)


def _column(span: Span) -> int:
    return span.document.position(span.start)[1]


def _after_key(key: Key, inner_column: int) -> str:
    if key.opens == "value":
        return ": "
    return ":\n" + " " * inner_column + ("- " if key.opens == "list" else "")


def _spelt(word: Word, offer: Offer) -> str:
    content = offer.content
    lead = f"{offer.directive}: " if offer.directive else ""
    if isinstance(content, RawYaml):
        return lead + content.yaml
    return lead + _whole_string(word, content.name if isinstance(content, Key) else _with(word, content))


def _with(word: Word, text: Text) -> str:
    return word.before.removesuffix(text.typed) + text.text + word.after.removeprefix(text.rest)


def _whole_string(word: Word, text: str) -> str:
    return strings.format_scalar(text, flow=word.in_flow, quote=word.style)


def _escaped(text: str, style: str) -> str:
    """Text that these quotes cannot hold stays as it is, and then gets the whole string other quotes."""
    if style not in strings.QUOTES:
        return text
    return strings.escape(text, style) or text


def _in_string(word: Word, text: Text) -> Insertion:
    """Change only the part that is completed, unless the string needs other quotes for it."""
    source, cursor = word.span.document.text, word.cursor
    typed, new, rest = (_escaped(part, word.style) for part in (text.typed, text.text, text.rest))
    part = word.span._replace(start=cursor - len(typed), end=cursor + len(rest))
    closer = word.style if word.lacks_closing_quote else ""
    if not word.is_one_line:
        return Insertion(part, new, "", new)
    whole = _whole_string(word, _with(word, text))
    if whole == source[word.span.start : part.start] + new + source[part.end : word.span.end] + closer:
        if text.unfinished:
            return Insertion(part, new, closer, new)
        return Insertion(part, new + closer, "", new)

    match = source[word.span.start : part.start] + new
    if not text.unfinished:
        return Insertion(word.span, whole, "", match)
    quote = whole[0] if whole[0] in "'\"" else ""
    tail = _escaped(word.after.removeprefix(text.rest), quote) + quote
    return Insertion(word.span, whole.removesuffix(tail), tail, match)
