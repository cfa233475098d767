"""Parses port specs: `C`, `H:C`, `IP:H:C` and `[IPv6]:H:C`, with ranges and a protocol."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from merge_core.base.words import listed, quoted
from merge_core.dialects.heretic.format.javascript import to_number
from merge_core.syntax.nodes import Node

MAX_PORT = 65535
_SPEC = re.compile(
    r"(?:(?P<address>\[[^\]]*\]:|[^:\[][^:]*:)?(?P<host>[^:]*):)?(?P<container>[^:/]*)(?:/(?P<protocol>.*))?",
)
_RANGE = re.compile(r"0*([0-9]{1,9})(?:-0*([0-9]{1,9}))?")
# Each preset's lowest and highest port, which is all that an offset can push out of range.
PRESET_BOUNDS = {
    "dev": (1313, 35729),
    "all": (1025, 54330),
    "web": (1313, 35729),
    "debug": (2345, 9239),
    "db": (3306, 27017),
    "supabase": (54320, 54330),
    "mail": (1025, 8025),
}


class PortSpec(NamedTuple):
    """A parsed item of `ports` or `port_presets`, or the reason why it is invalid."""

    error: str = ""
    shifted: Sequence[int] = ()  # `ports_offset` moves only these, for which no host port is written.
    published: str = ""  # The container's side, in a normalized spelling.
    bound: str = ""  # The host's side in a normalized spelling, if it is written out.

    def can_shift_by(self, offset: int) -> bool:
        return not self.shifted or (self.shifted[0] + offset >= 1 and self.shifted[-1] + offset <= MAX_PORT)


def _range(text: str) -> range:
    """Parse a port or an ascending range of ports. The result is empty if the text is neither."""
    found = _RANGE.fullmatch(text)
    if found is None:
        return range(0)
    first, last = int(found[1]), int(found[2] or found[1])
    return range(first, last + 1) if 1 <= first <= last <= MAX_PORT else range(0)


def read_spec(text: str) -> PortSpec:
    found = _SPEC.fullmatch(text.strip())
    if found is None or not found["container"]:
        return PortSpec("A port is written `C`, `H:C`, `IP:H:C` or `[IPv6]:H:C`")
    protocol = "tcp" if found["protocol"] is None else found["protocol"].lower()
    if protocol not in ("tcp", "udp", "sctp"):
        return PortSpec("The protocol must be `tcp`, `udp` or `sctp`")
    for part in (found["container"], found["host"]):
        if part and not _range(part):
            # Other text that was put here by mistake may be part of a password.
            subject = quoted(part) if re.fullmatch(r"[\d -]+", part) else "This"
            return PortSpec(f"{subject} is not a port from 1 to {MAX_PORT}, or a rising range of them")
    container, host = _range(found["container"]), found["host"]
    if host == "" and len(container) > 1:
        return PortSpec("A range of container ports needs host ports")
    if host and len(_range(host)) != len(container):
        return PortSpec("The two port ranges differ in length")
    published = f"{container}/{protocol}"
    if host is None:
        return PortSpec(shifted=container, published=published)
    return PortSpec(published=published, bound=f"{found['address'] or ''}{_range(host)}/{protocol}" if host else "")


def read_presets(text: str) -> PortSpec:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if unknown := [name for name in names if name not in PRESET_BOUNDS]:
        return PortSpec(f"{quoted(unknown[0])} is not one of the presets {listed(PRESET_BOUNDS, 'and')}")
    return PortSpec("", sorted(port for name in names for port in PRESET_BOUNDS[name]))


def offset_of(node: Node) -> int | None:
    """Return the integer that JavaScript would convert the value to, if there is one."""
    value = to_number(node)
    return int(value) if value.is_integer() else None
