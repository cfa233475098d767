"""Reads a file as tailor does, and finds what its YAML library would refuse."""

import math
from collections.abc import Iterator

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document
from merge_core.db.sources import Unreadable
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.editing import fixes
from merge_core.syntax.merge_keys import is_merge_key
from merge_core.syntax.nodes import IRREGULAR, Mapping, Node, Refused, Scalar
from merge_core.syntax.parse import ParsedFile, ParserOptions, parse, unread
from merge_core.syntax.scalar_types import typed_value
from merge_core.syntax.syntax_errors import not_utf8, repeated

_JUMPS = 100
PARSER_OPTIONS = ParserOptions(typed_value, include_key=INCLUDE)


def load(path: str, read: Document | Unreadable) -> ParsedFile:
    if isinstance(read, Unreadable):
        return unread(path, read)
    return read.derive(_load, read)


def _load(document: Document) -> ParsedFile:
    parsed = parse(document, PARSER_OPTIONS)
    if document.undecodable:
        return ParsedFile(parsed.root, not_utf8(document, "tailor"))
    if parsed.problem is None and (alias := _runaway_alias(parsed.root)):
        cause = f"Aliases here are followed more than {_JUMPS} times for each part of the file, which is tailor's limit"
        return ParsedFile(parsed.root, Finding(Code.LIMIT_EXCEEDED, alias.span, cause))
    return parsed


def file_problems(parsed: ParsedFile) -> Iterator[Finding]:
    if parsed.problem:
        yield parsed.problem
    elif parsed.root.document.has_byte_order_mark:
        cause = "The file starts with a byte-order mark, which makes tailor refuse most files"
        yield Finding(Code.BYTE_ORDER_MARK, parsed.root.document.line(0), cause, "Save it as UTF-8 without one.")


def _runaway_alias(root: Node) -> Node | None:
    """Return the worst alias if tailor's YAML library gives up on the file. A collection's end counts as a part."""
    if root.size < _JUMPS * 10 or "*" not in root.document.text:
        return None
    parts = 0
    jumps: dict[Node, int] = {}  # for each node, how many aliases are followed to read all of it

    def count(node: Node) -> int:
        nonlocal parts
        if node.origin:
            parts += 1
            jumps[node] = 1 + jumps.get(node.origin, 0)
        else:
            parts += 1 if isinstance(node, Scalar) else 2
            jumps[node] = sum(count(child) for child in node.children())
        return jumps[node]

    if count(root) <= _JUMPS * parts:
        return None
    return max((node for node in jumps if node.origin), key=jumps.__getitem__)


def value_problems(root: Node) -> Iterator[Finding]:
    """Yield the problems in a part that tailor takes as free-form YAML."""
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        node = node.origin or node
        if not node.special_syntax & IRREGULAR or id(node) in seen:
            continue
        seen.add(id(node))
        pending += node.children()
        if isinstance(node, Scalar) and isinstance(node.value, Refused):
            yield Finding(Code.YAML_SYNTAX, node.span, node.value.reason, fixes=fixes.quoting(node))
        elif isinstance(node, Mapping):
            yield from _key_problems(node)


def _key_problems(node: Mapping) -> Iterator[Finding]:
    firsts: dict[object, Node] = {}
    for key, value in node.written():
        first = firsts.setdefault(key.identity, key)
        if first is not key:
            yield repeated(key, first, refused=True)
        if is_merge_key(key) and value.kind != "scalar":
            cause = "tailor does not expand `<<`, so it ends up in the result as a key"
            yield Finding(Code.MERGE_KEY, key.span, cause, "Write the keys out, or share them through a fragment.")


def param_text(node: Scalar) -> str:
    """Return a param's value as Rust prints it."""
    value = node.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value < 2**63:
        return str(value)
    if not isinstance(value, int | float):
        return node.text
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value)
    from decimal import Decimal  # Few images have such a param, and the module takes a megabyte.

    return f"{Decimal(repr(float(value))):f}".removesuffix(".0")
