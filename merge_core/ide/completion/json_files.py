"""Completes keys and values in JSON files, with the quotes, commas and empty values that keep the text valid.

Half-typed JSON needs no repair, because the brackets and keys before the cursor tell where it stands.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from merge_core.base.edits import Replace
from merge_core.base.text import Document, Span
from merge_core.ide.completion.offers import CompletionItem, Insertion, Key, Offer, RawYaml, has_offers
from merge_core.ide.hover.keys import field_help
from merge_core.model.schema import Schema

_TOKEN = re.compile(r'"(?P<key>(?:[^"\\\r\n]|\\.)*+)"(?=\s*:)|"(?:[^"\\\r\n]|\\.)*+(?P<end>"?)|[][{}:,]|[^][{}:,"\s]+')
# A quote that a word follows opens the next string, and so does not close the one at the cursor.
_REST_OF_STRING = re.compile(r'(?:[^"\\\r\n]|\\.)*+"(?![\w$])')
_REST_OF_WORD = re.compile(r"[\w$.-]*")
_PUNCTUATION = "{}[]:,"
# The text before and after the cursor in an empty value of each kind.
_EMPTY = {"record": ("{", "}"), "map": ("{", "}"), "list": ("[", "]"), "boolean": ("", "false"), "number": ("", "0")}


@dataclass
class _Container:
    """An object or an array that is open at some offset, or the file itself."""

    schema: Schema
    bracket: str = ""
    keys: list[str] = field(default_factory=list)

    @property
    def value_schema(self) -> Schema:
        """The schema of an item, or of the value of the latest key."""
        if not self.bracket:
            return self.schema
        return self.schema.under(None if self.bracket == "[" else "".join(self.keys[-1:]))


def complete_json(document: Document, cursor: int, schema: Schema) -> list[CompletionItem]:
    word = _word_at(document, cursor)
    if word is None:
        return []
    before, after = list(_TOKEN.finditer(document.text, 0, word.start)), list(_TOKEN.finditer(document.text, word.end))
    previous, following = before[-1][0] if before else "", after[0][0] if after else ""
    container = _Container(schema)
    container = (_follow(before, [container]) or [container])[-1]
    value_schema = container.value_schema
    _follow(after, [container])

    is_key = container.bracket == "{" and previous != ":"
    lacks_comma_before = previous not in ("", "{", "[", ":", ",")
    lacks_comma_after = following not in ("", "}", "]", ":", ",")
    if lacks_comma_before and before[-1].end() == word.start:
        return []
    # The file holds one value and so does a key, and only a key that is being typed can come before a colon.
    if not container.bracket and (before or after):
        return []
    if (previous == ":" and lacks_comma_after and after[0]["key"] is None) or (
        following == ":" and not (is_key and word.text)
    ):
        return []

    comma = [Replace(Span(document, before[-1].end(), before[-1].end()), ",")] if lacks_comma_before else []
    quote = '"' if word.text.startswith('"') else ""
    return [
        CompletionItem(
            offer, Insertion(word, head, tail + ("," if lacks_comma_after else ""), quote + offer.label), comma
        )
        for offer, head, tail in (_keys(container, following == ":") if is_key else _values(value_schema))
    ]


def _word_at(document: Document, cursor: int) -> Span | None:
    """Return the string or the bare word at the cursor, or None where replacing it would lose other text."""
    text = document.text
    last = next(reversed(list(_TOKEN.finditer(text, document.line_at(cursor).start, cursor))), None)
    rest = _REST_OF_WORD.match(text, cursor)
    assert rest is not None
    if last is None or last.end() < cursor or last[0] in _PUNCTUATION or last["end"]:
        return Span(document, cursor, rest.end())
    closed = _REST_OF_STRING.match(text, cursor) if last[0].startswith('"') else None
    if closed and closed.end() > rest.end() + 1:
        return None
    return Span(document, last.start(), (closed or rest).end())


def _follow(tokens: list[re.Match[str]], containers: list[_Container]) -> list[_Container]:
    """Record the keys of the open containers, and return those that are still open after the tokens."""
    for token in tokens:
        if not containers:
            break
        if token[0] in ("{", "["):
            containers.append(_Container(containers[-1].value_schema, token[0]))
        elif token[0] in ("}", "]"):
            containers.pop()
        elif token["key"] is not None:
            containers[-1].keys.append(token["key"])
    return containers


def _keys(container: _Container, has_value: bool) -> Iterator[tuple[Offer, str, str]]:
    """Yield each key that the object lacks, with its text before and after the cursor."""
    for name, known in container.schema.fields.items():
        if name in container.keys:
            continue
        goes_on = not has_value and has_offers(known.schema)
        offer = Offer(name, "key", Key(name, "value"), help=field_help(known), goes_on=goes_on)
        opening, closing = ("{", "}") if known.schema.kind == "any" else _EMPTY.get(known.schema.kind, ('"', '"'))
        yield (offer, json.dumps(name), "") if has_value else (offer, f"{json.dumps(name)}: {opening}", closing)


def _values(schema: Schema) -> Iterator[tuple[Offer, str, str]]:
    """Yield each value that the schema suggests, with its text before and after the cursor."""
    for choice in schema.choices:
        yield Offer(choice, "value", RawYaml(json.dumps(choice))), json.dumps(choice), ""
    for literal in ("true", "false") if schema.kind == "boolean" else ():
        yield Offer(literal, "value", RawYaml(literal)), literal, ""
    if schema.kind in ("record", "map", "list"):
        opening, closing = _EMPTY[schema.kind]
        yield Offer(opening + closing, "value", RawYaml(opening + closing), goes_on=True), opening, closing
