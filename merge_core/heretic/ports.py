"""Port specs: `C`, `H:C`, `IP:H:C` and `[IPv6]:H:C`, with ranges and a protocol."""

import re
from typing import NamedTuple

from merge_core.heretic.fields import PORT_PRESETS
from merge_core.heretic.profile import is_variable
from merge_core.nodes import Node, Scalar, string_of
from merge_core.words import listed, quoted

HIGHEST = 65535
_SPEC = re.compile(r"(?:(?:(?:\[[^\]]*\]|[^:]*):)?(?P<host>[^:]*):)?(?P<container>[^:/]*)(?:/(?P<protocol>.*))?")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


class Ports(NamedTuple):
    fault: str = ""
    on_host: range = range(0)


def _range(text: str) -> range | None:
    found = _RANGE.fullmatch(text)
    first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    return range(first, last + 1) if 1 <= first <= last <= HIGHEST else None


def read_spec(text: str) -> Ports:
    found = _SPEC.fullmatch(text.strip())
    if found is None:
        return Ports("A port is written `C`, `H:C` or `IP:H:C`")
    if found["protocol"] is not None and found["protocol"].lower() not in ("tcp", "udp", "sctp"):
        return Ports("The protocol must be `tcp`, `udp` or `sctp`")
    for part in (found["container"], *filter(None, [found["host"]])):
        if _range(part) is None:
            return Ports(f"{quoted(part)} is not a port from 1 to {HIGHEST}, or a rising range of them")
    container = _range(found["container"]) or range(0)
    if found["host"] == "":
        return Ports("A range of container ports needs host ports" if len(container) > 1 else "")
    host = _range(found["host"] or found["container"]) or range(0)
    return Ports("", host) if len(host) == len(container) else Ports("The two port ranges differ in length")


def spec_fault(node: Node) -> str:
    text = string_of(node)
    return "" if text is None or is_variable(node) else read_spec(text).fault


def preset_fault(node: Node) -> str:
    names = [] if is_variable(node) else (string_of(node) or "").split(",")
    unknown = [name for name in names if name.strip() and name.strip().lower() not in PORT_PRESETS]
    return f"{quoted(unknown[0].strip())} is not one of the presets {listed(PORT_PRESETS, 'and')}" if unknown else ""


def offset_of(node: Node) -> int | None:
    """The whole number that JavaScript would make of it, if any."""
    if not isinstance(node, Scalar):
        return None
    try:
        value = float((node.text.strip() or 0) if isinstance(node.value, str) else node.value or 0)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return None
    return int(value) if value.is_integer() else None
