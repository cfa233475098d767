"""Reads a file as Image Customizer's YAML library (yaml.v3) does.

Go types a scalar by the field that it goes into: `3.10` is a text for `version`, and `010` is 8 for `uid`.
"""

import re
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.go_scalars import boolean_of, number_of
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.model.shapes import ANY, Shape
from merge_core.syntax.nodes import Entry, Mapping, Node, Primitive, Refused, Scalar, Sequence, as_string, is_null
from merge_core.syntax.parse import Flavour, parse, unread
from merge_core.syntax.scalar_types import typed_value
from merge_core.syntax.syntax_faults import not_utf8, repeated

_FLAVOUR = Flavour(typed_value, reads_one_document=True)
_NEXT_DOCUMENT = re.compile(r"[\r\n](---)(?:\s+(?:#[^\r\n]*)?)++[^\s.]")


class ConfigFile(NamedTuple):
    written: Node  # The root as it stands in the text.
    root: Node  # The root with `<<` merged, and each scalar typed as its field takes it.
    faults: list[Finding]
    is_complete: bool  # The file could be read to its end.


def load(path: str, read: Document | Unreadable) -> ConfigFile:
    if isinstance(read, Document):
        return read.derive(_load, read)
    parsed = unread(path, read)
    assert parsed.fault is not None
    return ConfigFile(parsed.root, parsed.root, [parsed.fault], is_complete=False)


def _load(document: Document) -> ConfigFile:
    parsed = parse(document, _FLAVOUR)
    decoder = _Decoder()
    root = decoder.node(parsed.root, CONFIG)
    stop = not_utf8(document, "merge-ls") if document.undecodable else parsed.fault
    if stop:
        return ConfigFile(parsed.root, root, [stop], is_complete=False)
    if found := _NEXT_DOCUMENT.search(document.text, parsed.root.end if parsed.root.end else len(document.text)):
        cause = "Image Customizer reads only the first YAML document of a file, and ignores what follows"
        decoder.faults.append(Finding(Code.IGNORED_KEY, Span(document, *found.span(1)), cause))
    return ConfigFile(parsed.root, root, decoder.faults, is_complete=True)


class _Decoder:
    """Types each node by its field. It returns the very same node where nothing changes."""

    def __init__(self) -> None:
        self.faults: list[Finding] = []

    def node(self, node: Node, shape: Shape) -> Node:
        decoded: Node
        if isinstance(node, Scalar):
            return _scalar(node, shape)
        if isinstance(node, Sequence):
            items = [self.node(item, shape.under(None)) for item in node.items]
            if items == node.items and not node.tag:
                return node
            decoded = Sequence(node.document, node.start, node.end, items, node.flow)
        else:
            assert isinstance(node, Mapping)
            entries = [(key, self.node(value, shape.under(key.label))) for key, value in self._entries(node, shape)]
            if entries == node.entries and not node.tag:
                return node
            decoded = Mapping(node.document, node.start, node.end, entries, node.flow)
        # A tag is left behind, as Go ignores it.
        decoded.origin, decoded.in_flow = node.origin, node.in_flow
        return decoded

    def _entries(self, node: Mapping, shape: Shape) -> list[Entry]:
        """Expand `<<`. A map's own keys win over merged ones, and of those the first wins."""
        own: dict[str, Entry] = {}
        for key, value in node.written():
            if key.label in own:
                self.faults.append(repeated(key, own[key.label][0], refused=True))
            else:
                own[key.label] = (key, value)
        entries: dict[str, Entry] = {}
        for name, (key, value) in own.items():
            # A map that may also be a scalar is decoded by code of its own, which takes `<<` for an unknown key.
            if _is_merge_key(key) and shape.kind != "either":
                for entry in self._merged(value):
                    if entry[0].label not in own:
                        entries.setdefault(entry[0].label, entry)
            elif not is_null(key) or shape.kind == "either":
                entries[name] = (_as_text(key) if isinstance(key, Scalar) else key, value)
        return list(entries.values())

    def _merged(self, value: Node) -> list[Entry]:
        sources = value.items if isinstance(value, Sequence) and not value.origin else [value]
        entries = []
        for source in sources:
            if isinstance(source, Mapping):
                entries += self._entries(source, ANY)
            else:
                cause = "`<<` takes a map, or a list of maps"
                self.faults.append(Finding(Code.YAML_SYNTAX, source.span.first_line(), cause))
        return entries


def _is_merge_key(key: Node) -> bool:
    return isinstance(key, Scalar) and key.text == "<<" and not key.style


def _scalar(node: Scalar, shape: Shape) -> Node:
    if node.value is None and not node.tag.startswith("!"):
        return node
    if shape.kind == "boolean" and isinstance(node.value, str) and (truth := boolean_of(node.text)) is not None:
        return _with_value(node, truth)
    if shape.kind == "integer" and not node.style and not node.tag and (number := number_of(node.text)) is not None:
        return node if number == node.value else _with_value(node, number)
    if shape.option("text") or isinstance(node.value, Refused) or node.tag.startswith("!"):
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
