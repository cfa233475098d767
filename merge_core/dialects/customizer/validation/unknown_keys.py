"""Reports the keys that Image Customizer does not have, with what the author may have meant by them."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Finding
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILE
from merge_core.dialects.customizer.schema.storage import FILESYSTEM, STORAGE, VERITY
from merge_core.dialects.customizer.schema.system import DIRECTORY, SCRIPT
from merge_core.dialects.customizer.validation import releases
from merge_core.dialects.customizer.view.context import RuleContext
from merge_core.dialects.customizer.view.values import MISPLACED_KEY
from merge_core.editing import fixes
from merge_core.model.schema import ANY, INTEGER, TEXT, Schema, map_of
from merge_core.model.suppressions import MapKey, Name
from merge_core.model.tree import Slot, Write
from merge_core.schema.validation import fitting
from merge_core.syntax.nodes import is_null

# Fields that Image Customizer fills in itself. Nothing hides them from its YAML library, so it takes them.
_INTERNAL = {
    (ADDITIONAL_FILE, "sha256hash"): TEXT,
    (SCRIPT, "sha256hash"): TEXT,
    (DIRECTORY, "sha256hashmap"): map_of(TEXT),
    (FILESYSTEM, "partitionid"): TEXT,
    (FILESYSTEM, "size"): INTEGER,
    (VERITY, "mount"): map_of(ANY),
    (STORAGE, "veritypartitionstype"): INTEGER,
}

# Keys that could be meant for anything. That some far map has one of them says nothing of what the author meant.
_COMMON_WORDS = {
    *("architecture", "content", "destination", "end", "format", "id", "image", "items", "label", "level", "mode"),
    *("name", "options", "path", "platform", "size", "source", "start", "type", "uri", "value", "variant", "version"),
}


class _Diagnosis(NamedTuple):
    advice: str
    severity: Severity | None  # None if there is nothing to report
    meant: str | None = None  # The key of this map that it is a misspelling of.
    is_misplaced: bool = False
    hides_keys: bool = False  # What it holds was meant to be part of this map.


def report_unknown_key(context: RuleContext, slot: Slot, holder: Schema) -> None:
    name = slot.name or ""
    assert slot.parent is not None
    if context.invocation.reports_key(name):
        # These have warnings of their own. What they hold may be what the map seems to lack.
        context.suppress(MapKey(slot.parent), slot.cells)
        return
    holder_path = context.analysis.key_path(slot.parent).removeprefix("config.")
    cause = f"Image Customizer {releases.DESCRIBED} has no key {quoted(name)} {_where(context, holder_path)}"
    for write in slot.effective_writes(slot.cells):
        diagnosis = _diagnose(context, write, holder, holder_path)
        if diagnosis.severity is None:
            continue
        offers = []
        if diagnosis.meant:
            context.suppress(MapKey(slot.parent, diagnosis.meant), write.effective_cells)
            if write.key and not _has_key(write, diagnosis.meant):
                offers = [fixes.change_to(write.key, diagnosis.meant)]
        if diagnosis.hides_keys:
            context.suppress(MapKey(slot.parent), write.effective_cells)
        if diagnosis.is_misplaced:
            context.suppress(Name(MISPLACED_KEY, name), write.effective_cells)
        context.findings.append(
            Finding(
                Code.UNKNOWN_CONFIG_KEY,
                write.span,
                cause,
                diagnosis.advice,
                write.effective_cells,
                fixes=offers,
                severity=diagnosis.severity,
            )
        )


def _diagnose(context: RuleContext, write: Write, holder: Schema, holder_path: str) -> _Diagnosis:
    name = write.slot.name or ""
    if last := releases.last_with_key(write.slot):
        severity = releases.severity_of_retired(context.invocation, last)
        return _Diagnosis(f"It was there up to version {releases.format_version(last)}.", severity)
    internal = _INTERNAL.get((holder, name))
    if internal and (is_null(write.value) or fitting(internal, write.value)):
        return _Diagnosis("It is taken only because an internal field has that name.", "info")
    if internal:
        return _Diagnosis("", "warning")
    if name == "<<":
        return _Diagnosis("`<<` merges into most maps, but not into this one.", "warning", hides_keys=True)
    if name.startswith("$"):
        return _Diagnosis("Directives do not work in a plain config file.", "warning", hides_keys=True)
    meant = _likely(name, holder)
    if meant and name in _homes() and not fitting(holder.fields[meant].schema, write.value):
        meant = None  # It is spelt correctly, and its value would not fit that other key.
    home = _likely_home(write, holder_path)
    if meant and (not home or meant.casefold() == name.casefold()):
        return _Diagnosis(f"Did you mean {quoted(meant)}?", "warning", meant)
    if home:
        return _Diagnosis(f"It belongs {_where(context, home)}.", "warning", is_misplaced=True)
    if name in _homes():
        return _Diagnosis("", "warning")
    return _Diagnosis("It may be newer than that.", "info")


def _where(context: RuleContext, path: str) -> str:
    is_top_of_file = path == "config" and not context.invocation.generator
    return "at the top level" if is_top_of_file else f"under {quoted(path)}"


def _has_key(write: Write, name: str) -> bool:
    """Say whether the write's own layer has a key of this name beside it."""
    other_write = write.slot.parent.get(name) if write.slot.parent else None
    return other_write is not None and any(other.layer is write.layer for other in other_write.writes)


@lru_cache(maxsize=1024)
def _likely(name: str, holder: Schema) -> str | None:
    return nearest(name, holder.fields)


def _likely_home(write: Write, holder_path: str) -> str | None:
    """Return the map that a key belongs in: one that is a level of indentation away, or the only one that has it."""
    name = write.slot.name or ""
    known = _homes().get(name, {})
    homes = [home for home, schema in known.items() if is_null(write.value) or fitting(schema, write.value)]
    if _parent_path(holder_path) in homes:
        return _parent_path(holder_path)
    holder = write.slot.parent
    for home in homes:
        inner = home.rpartition(".")[2].removesuffix("[]")
        if _parent_path(home) == holder_path and holder and holder.get(inner):
            return home
    if name in _COMMON_WORDS:
        return None
    below = [home for home in homes if _parent_path(home) == holder_path]
    if len(below) == 1:
        return below[0]
    return homes[0] if len(homes) == len(known) == 1 else None


def _parent_path(path: str) -> str:
    return path.rpartition(".")[0] or "config"


@cache
def _homes() -> dict[str, dict[str, Schema]]:
    """Return the paths that each key can stand under, with its schema there."""
    homes: dict[str, dict[str, Schema]] = {}
    for name, path, schema in _keys_under(CONFIG, ""):
        homes.setdefault(name, {})[path or "config"] = schema
    return homes


def _keys_under(schema: Schema, path: str) -> Iterator[tuple[str, str, Schema]]:
    for option in schema.options or (schema,):
        if option.kind == "list" and option.item:
            yield from _keys_under(option.item, f"{path}[]")
        for name, known in option.fields.items():
            yield name, path, known.schema
            yield from _keys_under(known.schema, f"{path}.{name}".removeprefix("."))
