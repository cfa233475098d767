"""YAML as js-yaml 4 reads it: its scalar types, keys that are always strings, and `<<`."""

import math
import re
from datetime import datetime, timedelta

from merge_core.findings import Findings
from merge_core.nodes import Entry, Mapping, Node, Primitive, Refused, Scalar, Sequence, Timestamp, as_string
from merge_core.parse import Flavour
from merge_core.syntax_faults import repeated
from merge_core.words import quoted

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
_TAGS = {
    "scalar": {*_SCALAR_TAGS, "str", "binary", "merge"},
    "list": {"seq", "omap", "pairs"},
    "map": {"map", "set"},
}


def number(value: float) -> int | float:
    """JavaScript has one type of number, and prints a whole one without a point."""
    return int(value) if math.isfinite(value) and value.is_integer() and abs(value) < 1e21 else value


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
        return int(text.replace("_", ""), 0) if len(text) < 200 else math.inf
    if _DECIMAL.fullmatch(text):
        return number(float(text.replace("_", "")))
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    found = _DATE.fullmatch(text) or _DATE_TIME.fullmatch(text)
    return _timestamp(found) if found else text


def _typed(text: str, plain: bool, tag: str) -> Primitive:
    if not tag:
        return _plain(text) if plain else text
    name = tag.removeprefix(_CORE)
    if name not in _SCALAR_TAGS:
        return text
    value = _plain(text)
    return value if type(value) in _SCALAR_TAGS[name] else Refused(f"This is not a valid `!!{name}`")


FLAVOUR = Flavour(_typed, yaml_1_2=True)


def _key_text(key: Node) -> str:
    if not isinstance(key, Scalar) or not isinstance(key.value, int | float | None):
        return key.label
    return "null" if key.value is None else str(key.value).lower()


class Normaliser:
    """Gives the nodes that js-yaml would build, and reports what it would refuse."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    def node(self, node: Node) -> Node:
        if node.tag not in ("", "!") and node.tag.removeprefix(_CORE) not in _TAGS[node.kind]:
            self.findings.add("yaml-syntax", node.span._replace(end=node.start + 1), "heretic does not know this tag")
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

    def _entries(self, node: Mapping) -> list[Entry]:
        entries: dict[str, Entry] = {}
        written: dict[str, Node] = {}
        for key, value in node.written():
            content = self.node(value)
            if isinstance(key, Scalar) and key.text == "<<" and not key.style:
                for source in content.items if isinstance(content, Sequence) else [content]:
                    if not isinstance(source, Mapping):
                        self.findings.add("yaml-syntax", key.span, f"{quoted('<<')} can merge only maps")
                        break
                    for entry in source.entries:
                        entries.setdefault(entry[0].label, entry)
                continue
            name = _key_text(key)
            if (first := written.setdefault(name, key)) is not key:
                self.findings.take(repeated(key, first, refused=True))
            entries[name] = (as_string(key, name), content)
        return list(entries.values())
