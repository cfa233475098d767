"""Parses the strings that Compose gives a structure: ports, mounts, sizes and command lines."""

import ipaddress
import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from merge_core.dialects.compose.interpolation import is_unknown, text_of
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, string_of

ANY_ADDRESS = "0.0.0.0"
DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
SIZE = rf"([-+]\d+|\+?{DECIMAL}) ?(?i:b|([kmgtp])(?:i?b)?)?"
_PORT_RANGE = re.compile(r"0*([0-9]{1,5})(?:-0*([0-9]{1,5}))?")
# A part of a mount may start with a drive letter, and a colon inside `${...}` separates nothing.
_MOUNT_PART = re.compile(r"(?:[^\W\d_]:)?(?:\$\{[^}]*\}|[^:])*")
_HOST_PATH = re.compile(r"[./~]|\\\\|[^\W\d_]:")


class Port(NamedTuple):
    """A port or a range of them. The fields are text, because they may hold a variable that no env file sets."""

    host_ip: str
    published: str
    target: str
    protocol: str
    problem: str = ""

    def singles(self) -> list["Port"]:
        """Return one port for each in the range of targets."""
        targets, hosts = port_range(self.target), port_range(self.published)
        if self.problem or len(targets) < 2 or (self.published and len(hosts) != len(targets)):
            return [self]
        published = map(str, hosts) if hosts else [""] * len(targets)
        return [self._replace(published=host, target=str(one)) for host, one in zip(published, targets, strict=True)]

    def __str__(self) -> str:
        address = f"[{self.host_ip}]" if ":" in self.host_ip else self.host_ip
        protocol = "" if self.protocol == "tcp" else f"/{self.protocol}"
        return f"{address}:{self.published}:{self.target}".lstrip(":") + protocol


class Mount(NamedTuple):
    type: str
    source: str
    target: str
    problem: str = ""


def port_of(item: Node) -> Port:
    """Read an item of `ports`, in either syntax."""
    if not isinstance(item, Mapping):
        return _short_port(text_of(item))
    host_ip, published, target, protocol = (text_of(at(item, name)) for name in Port._fields[:4])
    return Port(host_ip, published, target, protocol or "tcp", "" if item.entry("target") else "it has no `target`")


@lru_cache(maxsize=1024)
def _short_port(text: str) -> Port:
    rest, _, container = text.rpartition(":")
    host_ip, _, published = rest.rpartition(":")
    target, _, protocol = container.partition("/")
    port = Port(host_ip.removeprefix("[").removesuffix("]"), published, target, protocol.lower() or "tcp")
    targets, hosts = port_range(target), port_range(published)
    if port.host_ip and not is_ip_address(port.host_ip):
        return port._replace(problem="the host's address must be an IP address")
    if not targets or 0 in targets or (published and not hosts):
        return port._replace(problem="a port must be a number from 1 to 65535, or a rising range")
    if hosts and len(targets) not in (1, len(hosts)):
        return port._replace(problem="the two ranges differ in length")
    if port.protocol not in ("tcp", "udp", "sctp"):
        return port._replace(problem="the protocol must be `tcp`, `udp` or `sctp`")
    return port


def port_range(text: str) -> range:
    """Return the ports that a number or a range stands for, which is none if it is invalid."""
    found = _PORT_RANGE.fullmatch(text)
    last = int(found[2] or found[1]) if found else 0
    return range(int(found[1]), last + 1) if found and last < 1 << 16 else range(0)


def is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return "%" not in text


def mount_of(item: Node) -> Mount:
    """Read an item of a service's `volumes`, in either syntax."""
    if not isinstance(item, Mapping):
        return _short_mount(text_of(item))
    kind, source, target = (text_of(at(item, name)) for name in Mount._fields[:3])
    return Mount(kind, source, target, "it has no `target`" if string_of(at(item, "target")) is None else "")


@lru_cache(maxsize=1024)
def _short_mount(text: str) -> Mount:
    parts, position = [], 0
    while position <= len(text) and (found := _MOUNT_PART.match(text, position)):
        parts.append(found[0])
        position = found.end() + 1
    if 0 < len(text) < 3:
        parts = [text]
    source, target = parts[:2] if len(parts) > 1 else ("", parts[0])
    problem = "one of its parts is empty" if "" in parts else "it has too many colons" if len(parts) > 3 else ""
    return Mount("bind" if _HOST_PATH.match(source) else "volume", source, target, problem)


def clean_path(path: str) -> str:
    return posixpath.normpath(re.sub("^/+", "/", path))


def size_in_bytes(node: Node | None) -> float | None:
    """Return the size that a value gives. Compose ignores an unquoted fraction."""
    found = None if isinstance(node, Scalar) and isinstance(node.value, float) else re.fullmatch(SIZE, text_of(node))
    return float(found[1]) * 1024 ** " kmgtp".index((found[2] or " ").lower()) // 1 if found else None


def number_in(node: Node | None) -> float | None:
    return float(text_of(node)) if re.fullmatch(f"[-+]?{DECIMAL}", text_of(node)) else None


def flag_in(node: Node | None) -> bool | None:
    """Return the truth of a boolean field, or None if it is missing, invalid or known only to the shell."""
    word = "" if is_unknown(node) else text_of(node).lower()
    return True if word in ("true", "y", "yes", "on") else False if word in ("false", "n", "no", "off") else None


def command_line_problem(text: str) -> str:
    """Return why Compose cannot split a string into words. It reads only up to the first shell operator."""
    closing = ""
    for found in re.finditer(r"\\.?|\$\(|['\"`();&|<>]", text, re.DOTALL):
        token = found[0][-1] if closing == "'" else found[0]
        if token == closing:
            closing = ""
        elif token == "\\" and closing != "'":
            return "it ends in a backslash"
        elif closing or token[0] == "\\":
            continue
        elif token in ";&|<>":
            break
        elif token in "()":
            return "it has a parenthesis outside quotes"
        else:
            closing = ")" if token == "$(" else token
    return {"": "", ")": "a `$(` is never closed"}.get(closing, "a quote is never closed")
