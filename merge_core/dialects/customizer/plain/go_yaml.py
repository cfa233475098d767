"""Reads a file as Image Customizer's YAML library (yaml.v3) does.

Go types a scalar by the field that it goes into: `3.10` is a text for `version`, and `010` is 8 for `uid`.
"""

import re
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.model.schema import ANY, Schema
from merge_core.syntax.merge_keys import expand_merge_keys
from merge_core.syntax.nodes import Entry, Mapping, Node, Primitive, Refused, Scalar, Sequence, as_string, is_null
from merge_core.syntax.parse import ParserOptions, parse, unread
from merge_core.syntax.scalar_types import go_number, typed_value
from merge_core.syntax.syntax_errors import not_utf8, repeated

_PARSER_OPTIONS = ParserOptions(typed_value, reads_one_document=True)
_NEXT_DOCUMENT = re.compile(r"[\r\n](---)(?:\s+(?:#[^\r\n]*)?)++[^\s.]")


class ConfigFile(NamedTuple):
    written: Node  # The root as it stands in the text.
    root: Node  # The root with `<<` merged, and each scalar typed as its field takes it.
    problems: list[Finding]
    is_complete: bool  # The file could be read to its end.

    @property
    def is_empty(self) -> bool:
        """Whether the file has no YAML document at all, which Go refuses."""
        return self.is_complete and self.root.start == self.root.end and "---" not in self.root.document.text


def load(path: str, read: Document | Unreadable, schema: Schema = CONFIG) -> ConfigFile:
    if isinstance(read, Document):
        return read.derive(_load, read, schema)
    parsed = unread(path, read)
    assert parsed.problem is not None
    return ConfigFile(parsed.root, parsed.root, [parsed.problem], is_complete=False)


def _load(document: Document, schema: Schema) -> ConfigFile:
    parsed = parse(document, _PARSER_OPTIONS)
    decoder = _Decoder()
    root = decoder.node(parsed.root, schema)
    stop = not_utf8(document, "merge-ls") if document.undecodable else parsed.problem
    if stop:
        return ConfigFile(parsed.root, root, [stop], is_complete=False)
    if found := _NEXT_DOCUMENT.search(document.text, parsed.root.end if parsed.root.end else len(document.text)):
        cause = "Image Customizer reads only the first YAML document of a file, and ignores what follows"
        decoder.problems.append(Finding(Code.IGNORED_KEY, Span(document, *found.span(1)), cause))
    return ConfigFile(parsed.root, root, decoder.problems, is_complete=True)


class _Decoder:
    """Types each node by its field. It returns the very same node where nothing changes."""

    def __init__(self) -> None:
        self.problems: list[Finding] = []

    def node(self, node: Node, schema: Schema) -> Node:
        decoded: Node
        if isinstance(node, Scalar):
            return _scalar(node, schema)
        if isinstance(node, Sequence):
            items = [self.node(item, schema.under(None)) for item in node.items]
            if items == node.items and not node.tag:
                return node
            decoded = Sequence(node.document, node.start, node.end, items, node.flow)
        else:
            assert isinstance(node, Mapping)
            entries = [(key, self.node(value, schema.under(key.label))) for key, value in self._entries(node, schema)]
            if entries == node.entries and not node.tag:
                return node
            decoded = Mapping(node.document, node.start, node.end, entries, node.flow)
        # A tag is left behind, as Go ignores it.
        decoded.origin, decoded.in_flow = node.origin, node.in_flow
        return decoded

    def _entries(self, node: Mapping, schema: Schema) -> list[Entry]:
        """Return the entries that Go reads: the first of each key, with `<<` expanded and null keys left out."""
        own: dict[str, Entry] = {}
        for key, value in node.written():
            if key.label in own:
                self.problems.append(repeated(key, own[key.label][0], refused=True))
            else:
                own[key.label] = (key, value)
        entries = [(_as_text(key) if isinstance(key, Scalar) else key, value) for key, value in own.values()]
        # A map that may also be a scalar is decoded by code of its own, which takes `<<` for an unknown key.
        if schema.kind == "either":
            return entries
        kept = [entry for entry, (key, _) in zip(entries, own.values(), strict=True) if not is_null(key)]
        return expand_merge_keys(kept, self._read_merge_source, allow_aliased_list=False)

    def _read_merge_source(self, key: Node, source: Node) -> list[Entry]:
        if isinstance(source, Mapping):
            return self._entries(source, ANY)
        self.problems.append(Finding(Code.YAML_SYNTAX, source.span.first_line(), "`<<` takes a map, or a list of maps"))
        return []


def _scalar(node: Scalar, schema: Schema) -> Node:
    if node.value is None and not node.tag.startswith("!"):
        return node
    if schema.kind == "boolean" and isinstance(node.value, str) and (truth := boolean_of(node.text)) is not None:
        return _with_value(node, truth)
    if schema.kind == "integer" and not node.style and not node.tag and (number := go_number(node.text)) is not None:
        return node if number == node.value else _with_value(node, number)
    if schema.option("text") or isinstance(node.value, Refused) or node.tag.startswith("!"):
        return _as_text(node)
    return node


def _as_text(node: Scalar) -> Scalar:
    """Turn a scalar into a string, unless it is a number or a boolean that prints as it is written."""
    if node.tag.startswith("!") or isinstance(node.value, Refused):
        return as_string(node)
    return node if isinstance(node.value, str) or str(node.value).lower() == node.text else as_string(node)


def _with_value(node: Scalar, value: Primitive) -> Scalar:
    typed = Scalar(node.document, node.start, node.end, node.text, value, node.style)
    typed.origin, typed.in_flow = node.origin, node.in_flow
    return typed
