"""Finds the key that stands at the wrong depth behind a finding, from the schemas of the maps around it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent
from merge_core.base.findings import Finding
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format.directives import UNSET, is_directive
from merge_core.editing import reshaping
from merge_core.model.analysis import Analysis
from merge_core.model.schema import ANY, Schema
from merge_core.schema.validation import fitting, is_valid_value
from merge_core.syntax.nodes import Entry, Mapping, Node, entries_of, items_of, string_of

# These may stand on a map that lacks a key, or on the directive beside a key, instead of on that key.
_INDIRECT_CODES = (Code.INVALID_FIELD, Code.MISSING_BASE, Code.DIRECTIVE_NOT_SOLE)


class _Level(NamedTuple):
    node: Mapping
    schema: Schema
    name: str  # The last key above it that is no directive, or "" at the top.


class _Home(NamedTuple):
    level: _Level
    key: str = ""  # The entry belongs under this key of that level, which need not be written yet.


def misplaced_key_fix(image: Analysis, finding: Finding) -> tuple[str, Fix] | None:
    """Return advice and a fix if a finding comes from a key that is indented too much or too little."""
    offset = finding.span.start
    levels = list(_levels_around(image, finding))
    is_indirect = finding.code in _INDIRECT_CODES and not finding.fixes
    for depth, level in enumerate(levels):
        for key, value in level.node.entries:
            is_suspect = key.start <= offset <= max(key.end, value.end) or (is_indirect and depth >= len(levels) - 2)
            if is_suspect and (home := _home_of((key, value), levels[: depth + 1])):
                keys = [entry[0] for entry in level.node.entries if _home_of(entry, levels[: depth + 1]) == home]
                return _remedy(keys, home)
    return None


def param_outside_params(image: Analysis, finding: Finding) -> tuple[str, Fix] | None:
    """Return advice and a fix if a finding is on a key at the top of a layer that some `${...}` misses as a param."""
    missed = {other.span.text for other in image.findings.listed() if other.code == Code.UNDEFINED_VARIABLE}
    for level in islice(_levels_around(image, finding), 1):
        keys = [
            key
            for key, _ in level.node.entries
            if f"${{{key.label}}}" in missed and key.label not in level.schema.fields
        ]
        if finding.span in (key.span for key in keys):
            return _remedy(keys, _Home(level, "params"))
    return None


def _remedy(keys: list[Node], home: _Home) -> tuple[str, Fix]:
    names, above = listed([key.label for key in keys], "and"), home.key or home.level.name
    path = [home.key] if home.key else []
    fix = Fix(
        f"Move {names} {f'under {quoted(above)}' if above else 'to the top level'}",
        lambda: reshaping.move_entries(keys, home.level.node, path),
        Intent(files=[keys[0].document.path]),
    )
    return f"Put {names} {f'under {quoted(above)}' if above else 'at the top level'}.", fix


def _levels_around(image: Analysis, finding: Finding) -> Iterator[_Level]:
    """Yield the maps of a layer that hold a finding, outermost first. A finding on a key is also in its value."""
    span = finding.span
    node, schema, name = _outermost(image, span)
    while node is not None and not node.origin:
        if not isinstance(node, Mapping):
            node, schema = (
                next((item for item in items_of(node) if item.span.holds(span.start)), None),
                schema.under(None),
            )
            continue
        yield _Level(node, schema, name)
        key, node = next(
            ((key, value) for key, value in node.entries if key.start <= span.start < value.end), (None, None)
        )
        if key and not is_directive(key):
            schema, name = schema.under(key.label), key.label


def _outermost(image: Analysis, span: Span) -> tuple[Node | None, Schema, str]:
    """Return the layer, or the content of an included file, that holds a span, with its schema and its key."""
    for root in reversed(image.schema_roots):
        if span.is_within(root.node.span):
            return root.node, root.schema, ""
    for write in image.writes_in(span.path):
        if write.value.via and span.is_within(write.value.span):
            return write.value, image.schema_at(write.slot), write.slot.name or ""
    return None, ANY, ""


def _home_of(entry: Entry, levels: list[_Level]) -> _Home | None:
    """Return where an entry belongs, if it does not belong in the innermost level and one other map knows its key."""
    (key, value), level = entry, levels[-1]
    holder = level.schema.option("record", "map")
    if is_directive(key) or _fits(entry, level.schema) or level.schema.kind == "any":
        return None
    if holder and (key.label in holder.fields or (holder.item and fitting(holder.item, value))):
        return None
    if holder is None and not any(is_directive(other) for other, _ in level.node.entries):
        return None
    for outer in reversed(levels[:-1]):
        is_free = value.kind != "scalar" or not outer.node.entry(key.label)
        if is_free and _fits(entry, outer.schema):
            return _Home(outer)
    below = [name for name, field in (holder.fields if holder else {}).items() if _fits(entry, field.schema)]
    valid = [name for name in below if is_valid_value(level.schema.under(name).under(key.label), value)] or below
    likely = [name for name in valid if level.node.entry(name)] or valid
    return _Home(level, likely[0]) if len(likely) == 1 else None


def _fits(entry: Entry, holder: Schema) -> bool:
    key, value = entry
    record = holder.option("record")
    if record is None or key.label not in record.fields:
        return False
    has_directive = string_of(value) == UNSET or any(is_directive(inner) for inner, _ in entries_of(value))
    return has_directive or fitting(record.fields[key.label].schema, value) is not None
