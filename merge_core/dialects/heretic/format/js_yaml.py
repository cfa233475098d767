"""Reads YAML as js-yaml 4 does: with its scalar types, with keys that are always strings, and with `<<` expanded.

Our parser differs in two ways: it refuses a key of more than 1,024 characters, and it reads an unprintable character
in quotes as U+FFFD.
"""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta

from merge_core.base.codes import Code
from merge_core.base.findings import Findings
from merge_core.dialects.heretic.format.javascript import number, to_string
from merge_core.syntax.merge_keys import expand_merge_keys, is_merge_key
from merge_core.syntax.nodes import (
    Entry,
    Mapping,
    Node,
    Primitive,
    Refused,
    Scalar,
    Sequence,
    Timestamp,
    as_string,
    collection,
    entries_of,
    is_null,
)
from merge_core.syntax.parse import ParserOptions
from merge_core.syntax.scalar_types import KEYWORDS, NOT_FINITE
from merge_core.syntax.syntax_errors import repeated

_RADIX = re.compile(r"[-+]?0(x[0-9a-fA-F_]*[0-9a-fA-F]|o[0-7_]*[0-7]|b[01_]*[01])")
_DECIMAL = re.compile(r"([-+]?[0-9][0-9_]*(\.[0-9_]*)?|\._*[0-9][0-9_]*)([eE][-+]?[0-9]+)?(?<!_)")
_DATE = re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", re.ASCII)
_DATE_TIME = re.compile(
    r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)(?:[Tt]|[ \t]+)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?:\.(?P<fraction>\d*))?"
    r"(?:[ \t]*(?:Z|(?P<sign>[-+])(?P<zone_hours>\d\d?)(?::(?P<zone_minutes>\d\d))?))?",
    re.ASCII,
)
_CORE = "tag:yaml.org,2002:"
_SCALAR_TAGS = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float), "timestamp": (Timestamp,)}
_TAG_KINDS = {f"{_CORE}{name}": "scalar" for name in (*_SCALAR_TAGS, "str", "binary", "merge")}
_TAG_KINDS |= {f"{_CORE}{name}": "list" for name in ("seq", "omap", "pairs")}
_TAG_KINDS |= {f"{_CORE}{name}": "map" for name in ("map", "set")}
# Some tags restrict the spelling as well as the type.
_SPELLINGS = {
    "int": re.compile(r"[-+]?(0x.*|[^.eE]*)"),
    "float": re.compile(r"[^xob]*"),
    "binary": re.compile(r"(([\r\n]*[A-Za-z0-9+/=]){4})*[\r\n]*"),
    "merge": re.compile(r"(<<)?"),
}


def _timestamp(found: re.Match[str]) -> Timestamp:
    parts = found.groupdict(default="")

    def part(name: str) -> int:
        return int(parts.get(name) or 0)

    zone = timedelta(hours=part("zone_hours"), minutes=part("zone_minutes"))
    if parts.get("sign") == "-":
        zone = -zone
    # An impossible date rolls over into the next month or year.
    years, month = divmod(part("month") - 1, 12)
    since_first = timedelta(part("day") - 1, hours=part("hour"), minutes=part("minute"), seconds=part("second"))
    try:
        moment = datetime(part("year") + years, month + 1, 1) + since_first - zone
    except (ValueError, OverflowError):
        return Timestamp(found[0])
    milliseconds = parts.get("fraction", "")[:3].ljust(3, "0")
    return Timestamp(f"{moment.isoformat()}.{milliseconds}Z")


def _plain(text: str) -> Primitive:
    if text in KEYWORDS:
        return KEYWORDS[text]
    if _RADIX.fullmatch(text):
        return number(float(int(text.replace("_", ""), 0))) if len(text) < 200 else math.inf
    if _DECIMAL.fullmatch(text):
        return number(float(text.replace("_", "")))
    if NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    found = _DATE.fullmatch(text) or _DATE_TIME.fullmatch(text)
    return _timestamp(found) if found else text


def _typed(text: str, plain: bool, tag: str) -> Primitive:
    if tag == "?" or (plain and not tag):
        return _plain(text)
    if tag in ("", "!"):
        return None if plain and not text else text
    name = tag.removeprefix(_CORE)
    value = _plain(text) if name in _SCALAR_TAGS else text
    has_right_type = type(value) in _SCALAR_TAGS.get(name, (str,))
    is_spelt_right = name not in _SPELLINGS or _SPELLINGS[name].fullmatch(text)
    return value if has_right_type and is_spelt_right else Refused(f"This is not a valid `!!{name}`")


PARSER_OPTIONS = ParserOptions(_typed, yaml_1_2=True)


def _without_colon(key: Node, value: Node) -> Node:
    """Drop the colon from the key in `{name:}`, which our parser includes and js-yaml does not."""
    if not (isinstance(key, Scalar) and isinstance(value, Scalar)) or key.style or not key.text.endswith(":"):
        return key
    if not (key.in_flow and value.blank and key.document.text.startswith((",", "}"), key.end)):
        return key
    bare = Scalar(key.document, key.start, key.end - 1, key.text[:-1], _plain(key.text[:-1]))
    bare.in_flow = True
    return bare


def _tag_fits(node: Node) -> bool:
    name = node.tag.removeprefix(_CORE)
    if isinstance(node, Mapping) and name == "set":
        return all(is_null(value) for _, value in node.entries)
    if isinstance(node, Sequence) and name in ("omap", "pairs"):
        return all(len(entries_of(item)) == 1 for item in node.items)
    return _TAG_KINDS[node.tag] == node.kind


class JsYamlLoader:
    """Builds the nodes that js-yaml would, and reports what it would refuse."""

    def __init__(self, findings: Findings, display_name: Callable[[Node, str], str]) -> None:
        self.findings = findings
        self.display_name = display_name  # It masks the name of a key that holds a secret.

    def node(self, node: Node) -> Node:
        kind = _TAG_KINDS.get(node.tag, "scalar")
        # A collection's tag with nothing after it is an empty collection.
        if kind != "scalar" and isinstance(node, Scalar) and not (node.text or node.style):
            return collection(kind, node.span, [], flow=False)
        start = node.span._replace(end=node.start + 1)
        if node.tag not in ("", "!", "?", *_TAG_KINDS):
            advice = "Only YAML's standard tags work. If this is text, put it in quotes."
            self.findings.add(Code.YAML_SYNTAX, start, "heretic does not know this tag", advice)
        elif node.tag in _TAG_KINDS and not _tag_fits(node):
            self.findings.add(Code.YAML_SYNTAX, start, f"This is not a valid `!!{node.tag.removeprefix(_CORE)}`")
        result: Node
        if isinstance(node, Mapping):
            result = Mapping(node.document, node.start, node.end, self._entries(node), node.flow)
        elif isinstance(node, Sequence):
            result = Sequence(node.document, node.start, node.end, [self.node(i) for i in node.items], node.flow)
        else:
            if isinstance(node, Scalar) and isinstance(node.value, Refused):
                self.findings.add(Code.YAML_SYNTAX, node.span, node.value.reason)
            return as_string(node) if node.tag.startswith("!") else node
        result.origin, result.in_flow = node.origin, node.in_flow
        return result

    def _entries(self, node: Mapping) -> list[Entry]:
        entries = []
        first_keys: dict[str, Node] = {}
        for key, value in node.written():
            key = _without_colon(self.node(key) if key.tag else key, value)
            if not is_merge_key(key):
                name = to_string(key) if isinstance(key, Scalar) else key.label
                if first_keys.setdefault(name, key) is not key:
                    self.findings.take(repeated(key, first_keys[name], refused=True))
                key = as_string(key, self.display_name(key, name))
            entries.append((key, self.node(value)))
        return expand_merge_keys(entries, self._read_merge_source, allow_aliased_list=True)

    def _read_merge_source(self, key: Node, source: Node) -> list[Entry]:
        cause = "`<<` can merge only maps"
        if isinstance(source, Scalar) and not isinstance(source.value, Timestamp):
            self.findings.add(Code.YAML_SYNTAX, key.span, cause)
        elif not isinstance(source, Mapping):  # JavaScript treats lists and dates as objects too.
            self.findings.add(Code.INVALID_FIELD, key.span, cause, severity="warning")
        return entries_of(source)
