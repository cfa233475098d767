"""YAML as js-yaml 4 reads it: its scalar types, keys that are always strings, and `<<`."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta

from merge_core.base.findings import Findings
from merge_core.base.words import quoted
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
    entries_of,
    is_null,
    key_text,
)
from merge_core.syntax.parse import Flavour
from merge_core.syntax.syntax_faults import repeated

_WORDS: dict[str, Primitive] = {"": None, "~": None, "null": None, "Null": None, "NULL": None}
_WORDS |= {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_RADIX = re.compile(r"[-+]?0(x[0-9a-fA-F_]*[0-9a-fA-F]|o[0-7_]*[0-7]|b[01_]*[01])")
_DECIMAL = re.compile(r"([-+]?[0-9][0-9_]*(\.[0-9_]*)?|\._*[0-9][0-9_]*)([eE][-+]?[0-9]+)?(?<!_)")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_DATE_TIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?"
    r"(?:[ \t]*(?:Z|([-+])(\d\d?)(?::(\d\d))?))?",
    re.ASCII,
)
_CORE = "tag:yaml.org,2002:"
_SCALAR_TAGS = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float), "timestamp": (Timestamp,)}
_TAG_KINDS = {f"{_CORE}{name}": "scalar" for name in (*_SCALAR_TAGS, "str", "binary", "merge")}
_TAG_KINDS |= {f"{_CORE}{name}": "list" for name in ("seq", "omap", "pairs")}
_TAG_KINDS |= {f"{_CORE}{name}": "map" for name in ("map", "set")}
# What a tag demands of the text, beyond the type of its value.
_SPELLINGS = {
    "int": re.compile(r"[-+]?(0x.*|[^.eE]*)"),
    "float": re.compile(r"[^xob]*"),
    "binary": re.compile(r"(([\r\n]*[A-Za-z0-9+/=]){4})*[\r\n]*"),
    "merge": re.compile(r"(<<)?"),
}
_NUMERIC_TEXT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_RADIX_TEXT = re.compile(r"0(x[0-9a-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.IGNORECASE)


def number(value: float) -> int | float:
    """JavaScript has one type of number, and prints a whole one without a point."""
    return int(value) if math.isfinite(value) and value.is_integer() and abs(value) < 1e21 else value


def to_number(node: Node) -> float:
    """As JavaScript's `Number()` converts it: NaN if it is no number."""
    if isinstance(node, Sequence) and len(node.items) < 2:
        return to_number(node.items[0]) if node.items else 0.0
    if not isinstance(node, Scalar) or not isinstance(node.value, str | int | float | None):
        return math.nan
    if not isinstance(node.value, str):
        return float(node.value or 0)
    text = node.value.strip() or "0"
    if _RADIX_TEXT.fullmatch(text):
        return float(int(text, 0))
    return float(text) if _NUMERIC_TEXT.fullmatch(text) else math.nan


def _timestamp(found: re.Match[str]) -> Timestamp:
    parts = [*found.groups(default=""), *[""] * 7]
    year, month, day, hour, minute, second, _, _, zone_hours, zone_minutes = (
        int(part) if part.isdigit() and len(part) < 5 else 0 for part in parts[:10]
    )
    zone = timedelta(hours=zone_hours, minutes=zone_minutes) * (-1 if parts[7] == "-" else 1)
    try:
        # An impossible date rolls over into the next month or year.
        start = datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
        moment = start + timedelta(day - 1, hours=hour, minutes=minute, seconds=second) - zone
    except (ValueError, OverflowError):
        return Timestamp(found[0])
    return Timestamp(f"{moment.isoformat()}.{parts[6][:3]:0<3}Z")


def _plain(text: str) -> Primitive:
    if text in _WORDS:
        return _WORDS[text]
    if _RADIX.fullmatch(text):
        return number(float(int(text.replace("_", ""), 0))) if len(text) < 200 else math.inf
    if _DECIMAL.fullmatch(text):
        return number(float(text.replace("_", "")))
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    found = _DATE.fullmatch(text) or _DATE_TIME.fullmatch(text)
    return _timestamp(found) if found else text


def _typed(text: str, plain: bool, tag: str) -> Primitive:
    if not tag or tag == "?":
        return _plain(text) if plain or tag else text
    if tag == "!":
        return None if plain and not text else text
    name = tag.removeprefix(_CORE)
    value = _plain(text) if name in _SCALAR_TAGS else text
    fits = type(value) in _SCALAR_TAGS.get(name, (str,)) and (
        name not in _SPELLINGS or _SPELLINGS[name].fullmatch(text)
    )
    return value if fits else Refused(f"This is not a valid `!!{name}`")


FLAVOUR = Flavour(_typed, yaml_1_2=True)


def _key_text(key: Node) -> str:
    text = key_text(key)
    is_number = isinstance(key, Scalar) and isinstance(key.value, float)
    return {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}.get(text, text) if is_number else text


def _without_colon(key: Node, value: Node) -> Node:
    """In `{name:}` the parser takes the colon as part of the key, and js-yaml does not."""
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


class Normaliser:
    """Gives the nodes that js-yaml would build, and reports what it would refuse."""

    def __init__(self, findings: Findings, shown: Callable[[Node, str], str] = lambda key, name: name) -> None:
        self.findings = findings
        self.shown = shown  # the name that a key goes by

    def node(self, node: Node) -> Node:
        kind = _TAG_KINDS.get(node.tag, "scalar")
        if kind != "scalar" and isinstance(node, Scalar) and not (node.text or node.style):
            return (Mapping if kind == "map" else Sequence)(node.document, node.start, node.end, [])
        start = node.span._replace(end=node.start + 1)
        if node.tag not in ("", "!", "?", *_TAG_KINDS):
            advice = "Only YAML's standard tags work. If this is text, put it in quotes."
            self.findings.add("yaml-syntax", start, "heretic does not know this tag", advice)
        elif node.tag in _TAG_KINDS and not _tag_fits(node):
            self.findings.add("yaml-syntax", start, f"This is not a valid `!!{node.tag.removeprefix(_CORE)}`")
        result: Node
        if isinstance(node, Mapping):
            result = Mapping(node.document, node.start, node.end, self._entries(node), node.flow)
        elif isinstance(node, Sequence):
            result = Sequence(node.document, node.start, node.end, [self.node(i) for i in node.items], node.flow)
        else:
            if isinstance(node, Scalar) and isinstance(node.value, Refused):
                self.findings.add("yaml-syntax", node.span, node.value.reason)
            return as_string(node) if node.tag.startswith("!") else node
        result.origin, result.in_flow = node.origin, node.in_flow
        return result

    def _refuse_merging(self, key: Node, source: Node) -> None:
        cause = f"{quoted('<<')} can merge only maps"
        if isinstance(source, Scalar) and not isinstance(source.value, Timestamp):
            self.findings.add("yaml-syntax", key.span, cause)
        else:  # to JavaScript, lists and dates are objects too
            self.findings.add("invalid-field", key.span, cause, severity="warning")

    def _entries(self, node: Mapping) -> list[Entry]:
        entries: dict[str, Entry] = {}
        written: dict[str, Node] = {}
        for key, value in node.written():
            key, content = _without_colon(self.node(key) if key.tag else key, value), self.node(value)
            if isinstance(key, Scalar) and key.text == "<<" and not key.style:
                for source in content.items if isinstance(content, Sequence) else [content]:
                    if not isinstance(source, Mapping):
                        self._refuse_merging(key, source)
                        break
                    for entry in source.entries:
                        entries.setdefault(entry[0].label, entry)
                continue
            name = _key_text(key)
            if (first := written.setdefault(name, key)) is not key:
                self.findings.take(repeated(key, first, refused=True))
            entries[name] = (as_string(key, self.shown(key, name)), content)
        return list(entries.values())
