"""Reads a file as tailor does, and finds what its YAML library would refuse."""

from collections.abc import Iterator

from merge_core.base.findings import Finding
from merge_core.base.text import Document
from merge_core.editing import edits
from merge_core.files.sources import Unreadable
from merge_core.syntax.nodes import Mapping, Node, Refused, Scalar
from merge_core.syntax.parse import Parsed, parse, unread
from merge_core.syntax.syntax_faults import not_utf8, repeated
from merge_core.tailor.format.scalars import FLAVOUR

_JUMPS = 100


def load(path: str, read: Document | Unreadable) -> Parsed:
    if isinstance(read, Unreadable):
        return unread(path, read)
    parsed = parse(read, FLAVOUR)
    return Parsed(parsed.root, not_utf8(read, "tailor")) if read.undecodable else parsed


def file_faults(parsed: Parsed) -> Iterator[Finding]:
    if parsed.fault:
        yield parsed.fault
    elif alias := parsed.root.document.derive(_runaway_alias, parsed.root):
        cause = f"Aliases here are followed more than {_JUMPS} times for each part of the file, which is tailor's limit"
        yield Finding("limit-exceeded", alias.span, cause)
    elif parsed.root.document.marked:
        cause = "The file starts with a byte-order mark, which makes tailor refuse most files"
        yield Finding("byte-order-mark", parsed.root.document.line(0), cause, "Save it as UTF-8 without one.")


def _runaway_alias(root: Node) -> Node | None:
    """The worst alias, if tailor's YAML library gives up on the file. It counts a collection's end as a part."""
    if root.size < _JUMPS * 10 or "*" not in root.document.text:
        return None
    parts, jumps = 0, dict[Node, int]()

    def count(node: Node) -> int:
        nonlocal parts
        parts += 1 if node.origin or isinstance(node, Scalar) else 2
        jumps[node] = 1 + jumps.get(node.origin, 0) if node.origin else sum(map(count, node.children()))
        return jumps[node]

    if count(root) <= _JUMPS * parts:
        return None
    return max((node for node in jumps if node.origin), key=jumps.__getitem__)


def value_faults(root: Node) -> Iterator[Finding]:
    """Faults in a part that tailor takes as free-form YAML."""
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        node = node.origin or node
        if not node.marked or id(node) in seen:
            continue
        seen.add(id(node))
        pending += node.children()
        if isinstance(node, Scalar) and isinstance(node.value, Refused):
            yield Finding("yaml-syntax", node.span, node.value.reason, fixes=edits.quoting(node))
        elif isinstance(node, Mapping):
            yield from _key_faults(node)


def _key_faults(node: Mapping) -> Iterator[Finding]:
    firsts: dict[object, Node] = {}
    for key, value in node.written():
        if (first := firsts.setdefault(key.identity, key)) is not key:
            yield repeated(key, first, refused=True)
        if isinstance(key, Scalar) and key.text == "<<" and not key.style and value.kind != "scalar":
            cause = "tailor does not expand `<<`, so it ends up in the result as a key"
            yield Finding("merge-key", key.span, cause, "Write the keys out, or share them through a fragment.")
