"""Port specs: `C`, `H:C`, `IP:H:C` and `[IPv6]:H:C`, with ranges and a protocol."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from merge_core.base.words import listed, quoted
from merge_core.heretic.format.fields import PORT_PRESETS
from merge_core.heretic.format.js_yaml import to_number
from merge_core.heretic.profile import is_variable
from merge_core.syntax.nodes import Node, string_of

HIGHEST = 65535
_SPEC = re.compile(
    r"(?:(?:\[[^\]]*\]:|[^:\[][^:]*:)?(?P<host>[^:]*):)?(?P<container>[^:/]*)(?:/(?P<protocol>.*))?",
)
_RANGE = re.compile(r"0*([0-9]{1,9})(?:-0*([0-9]{1,9}))?")
# Each preset's lowest and highest port, which is all that an offset can push out of range.
_PRESET_BOUNDS = {
    "dev": (1313, 35729),
    "all": (1025, 54330),
    "web": (1313, 35729),
    "debug": (2345, 9239),
    "db": (3306, 27017),
    "supabase": (54320, 54330),
    "mail": (1025, 8025),
}


class Ports(NamedTuple):
    fault: str = ""
    shifted: Sequence[int] = ()  # what `ports_offset` moves: only ports for which no host port is written


def _range(text: str) -> range | None:
    found = _RANGE.fullmatch(text)
    first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    return range(first, last + 1) if 1 <= first <= last <= HIGHEST else None


def read_spec(text: str) -> Ports:
    found = _SPEC.fullmatch(text.strip())
    if found is None or not found["container"]:
        return Ports("A port is written `C`, `H:C`, `IP:H:C` or `[IPv6]:H:C`")
    if found["protocol"] is not None and found["protocol"].lower() not in ("tcp", "udp", "sctp"):
        return Ports("The protocol must be `tcp`, `udp` or `sctp`")
    for part in (found["container"], *filter(None, [found["host"]])):
        if _range(part) is None:
            return Ports(f"{quoted(part)} is not a port from 1 to {HIGHEST}, or a rising range of them")
    container = _range(found["container"]) or range(0)
    if found["host"] == "":
        return Ports("A range of container ports needs host ports" if len(container) > 1 else "")
    if found["host"] is None:
        return Ports("", container)
    return Ports("" if len(_range(found["host"]) or ()) == len(container) else "The two port ranges differ in length")


def spec_fault(node: Node) -> str:
    text = string_of(node)
    return "" if text is None or is_variable(node) else read_spec(text).fault


def read_presets(text: str) -> Ports:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if unknown := [name for name in names if name not in PORT_PRESETS]:
        return Ports(f"{quoted(unknown[0])} is not one of the presets {listed(PORT_PRESETS, 'and')}")
    return Ports("", sorted(port for name in names for port in _PRESET_BOUNDS[name]))


def preset_fault(node: Node) -> str:
    return "" if is_variable(node) else read_presets(string_of(node) or "").fault


def offset_of(node: Node) -> int | None:
    """The whole number that JavaScript would make of it, if any."""
    value = to_number(node)
    return int(value) if value.is_integer() else None
