"""The checks that Image Customizer makes while it decodes a config: known keys, types and allowed values."""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.invocation import Invocation, Version
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import describe_actual
from merge_core.dialects.customizer.schema import CONFIG, PREVIEW_FEATURE, VERSION
from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILE
from merge_core.dialects.customizer.schema.storage import FILESYSTEM, STORAGE, VERITY
from merge_core.dialects.customizer.schema.system import DIRECTORY, SCRIPT
from merge_core.dialects.customizer.view.values import MISPLACED_KEY, ConfigValue, RuleContext
from merge_core.editing.fixes import change_to, merge_with_sibling, replace_scalar, suggestion, within
from merge_core.model.schema import ANY, INTEGER, TEXT, Schema, map_of
from merge_core.model.suppressions import MapKey, Name
from merge_core.model.tree import Slot, Write
from merge_core.schema.validation import expected, fitting, subject_of, takes_text
from merge_core.syntax.nodes import Scalar, is_null, type_name

_DESCRIBED_RELEASE = VERSION.partition("+")[0]

# Each of these maps a holder's name and a key or an item to the last release that had it.
_RETIRED_KEYS = {("uki", "kernels"): (1, 1)}
_RETIRED_ITEMS = {
    ("items", "systemd-boot"): (1, 2),
    ("items", "uki-addons"): (1, 3),
    ("previewFeatures", "fedora-42"): (1, 4),
    ("previewFeatures", "ubuntu-22.04"): (1, 4),
    ("previewFeatures", "ubuntu-24.04"): (1, 4),
    ("previewFeatures", "azure-container-linux-3"): (1, 4),
}

# The keys from before version 1.0, by the path of their map, each with what took its place.
_REPLACED_KEYS = {
    ("os", "packagesInstall"): "os.packages.install",
    ("os", "packagesRemove"): "os.packages.remove",
    ("os", "packagesUpdate"): "os.packages.update",
    ("os", "packageListsInstall"): "os.packages.installLists",
    ("os", "packageListsRemove"): "os.packages.removeLists",
    ("os", "packageListsUpdate"): "os.packages.updateLists",
    ("os", "updateBaseImagePackages"): "os.packages.updateExistingPackages",
    ("os", "resetBootLoaderType"): "os.bootloader.resetType",
    ("os", "partitionSettings"): "storage.filesystems",
    ("os", "postInstallScripts"): "scripts.postCustomization",
    ("os", "finalizeImageScripts"): "scripts.finalizeCustomization",
    ("os.additionalDirs[]", "sourcePath"): "source",
    ("os.additionalDirs[]", "destinationPath"): "destination",
    ("pxe", "isoImageBaseUrl"): "bootstrapBaseUrl",
    ("pxe", "isoImageFileUrl"): "bootstrapFileUrl",
}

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


def decode(context: RuleContext, slot: Slot, schema: Schema) -> None:
    """Check a slot's own values, but not what they contain."""
    has_texts, container = False, "map" if schema.kind == "record" else schema.kind
    for write in slot.writes:
        node = write.value
        is_plain_container = write.kind == container and not node.tag
        if is_plain_container or not write.effective_cells or is_null(node):
            continue
        if node.tag.startswith("!"):
            # Go ignores tags that it doesn't know, and no layer merges into a tagged value, so nothing is certain.
            context.suppress(slot, write.effective_cells)
        elif type(node) is Scalar and schema.kind in ("boolean", "integer"):
            if cells := _undecodable_cells(context, write, node, schema):
                _report_invalid_scalar(context, write, node, schema, cells)
        elif fitting(schema, node) is None:
            cause = f"{_requirement(write, schema)}, but it is {type_name(node)}"
            _report_invalid(context, write, write.effective_cells, cause)
        elif type(node) is Scalar:
            has_texts = True
    option = schema.option("text") if has_texts else None
    if option and (option.choices or option.pattern):
        _check_texts(ConfigValue(context, slot, slot.cells), option)


def _requirement(write: Write, schema: Schema) -> str:
    return f"{subject_of(write.slot)} must be {expected(schema)}"


def _report_invalid(
    context: RuleContext,
    write: Write,
    cells: int,
    cause: str,
    advice: str = "",
    fixes: list[Fix] | None = None,
    severity: Severity = "warning",
) -> None:
    related = context.analysis.variables.params_behind(write, cells)
    context.findings.append(
        Finding(Code.INVALID_CONFIG_VALUE, write.value_span, cause, advice, cells, related, fixes or [], severity)
    )
    if severity == "warning":
        context.reported.append((write.slot, cells))
        context.suppress(write.slot, cells)


def _report_invalid_scalar(context: RuleContext, write: Write, node: Scalar, schema: Schema, cells: int) -> None:
    actual, advice = f"not {quoted(node.text)}", ""
    if write.template is not None:
        actual, advice = "but it is a string", context.invocation.template_advice
    elif isinstance(node.value, str):
        actual = f"but it is the string {quoted(node.text)}"
        advice = "Leave out the quotes." if node.style in ("'", '"') and node.text else ""
    offered = [replace_scalar(node, node.text)] if advice and write.template is None and node.text.isalnum() else []
    _report_invalid(context, write, cells, f"{_requirement(write, schema)}, {actual}", advice, offered)


def _undecodable_cells(context: RuleContext, write: Write, node: Scalar, schema: Schema) -> int:
    """Return the cells in which a boolean or an integer field does not take a scalar."""
    if schema.kind == "boolean":
        value = ConfigValue(context, write.slot, write.effective_cells)
        return 0 if isinstance(node.value, bool) else value.where(lambda text: boolean_of(text) is None)
    if write.template is not None and context.invocation.is_expanded_later(write.template):
        return 0
    number = context.invocation.value_of(node)
    if isinstance(number, bool) or not isinstance(number, int | float) or not math.isfinite(number):
        return write.effective_cells
    assert schema.minimum is not None and schema.maximum is not None
    # Go cuts off a fraction.
    return 0 if schema.minimum <= int(number) <= schema.maximum else write.effective_cells


def _check_texts(value: ConfigValue, schema: Schema) -> None:
    """Check a scalar against its field's choices or pattern."""
    context = value.context
    wrong: dict[Write, int] = {}
    for text, cells, write in value.texts():
        if takes_text(schema, text):
            continue
        if last := _RETIRED_ITEMS.get((_holder_name(write.slot), text)):
            if severity := _severity_of_retired(context.invocation, last):
                cause = f"Image Customizer takes {quoted(text)} only up to version {last[0]}.{last[1]}"
                _report_invalid(context, write, cells, cause, severity=severity)
        elif schema is PREVIEW_FEATURE and text and not nearest(text, schema.choices):
            cause = f"Image Customizer {_DESCRIBED_RELEASE} has no such preview feature"
            _report_invalid(context, write, cells, cause, "It may be newer.", severity="info")
        else:
            wrong[write] = wrong.get(write, 0) | cells
    for write, cells in wrong.items():
        advice = ""
        fixes: list[Fix] = []
        if write.template is None:
            advice, fixes = suggestion(write.value, filter(None, schema.choices))
            # Sizes are often written as in other tools, such as `512MiB` or `4 gb`.
            size = re.sub(r"^(\d+) ?([KMGT])I?B?$", r"\1\2", write.value.label.upper())
            if schema.pattern and size[:1].isdigit() and takes_text(schema, size):
                advice, fixes = f"Did you mean {quoted(size)}?", [change_to(write.value, size)]
        # Before 1.2 nothing looked at the names of preview features.
        is_unchecked = schema is PREVIEW_FEATURE and context.invocation.is_before((1, 2))
        cause = _requirement(write, schema) + describe_actual(value, write, cells)
        if schema is PREVIEW_FEATURE and advice:
            cause = f"Image Customizer has no preview feature {quoted(write.value.label)}"
        _report_invalid(context, write, cells, cause, advice, fixes, "info" if is_unchecked else "warning")


class _Diagnosis(NamedTuple):
    advice: str
    severity: Severity | None  # None if there is nothing to report
    meant: str | None = None  # The key of this map that it is a misspelling of.
    home: str | None = None  # The path of the map that it belongs in.
    hides_keys: bool = False  # What it holds was meant to be part of this map.


def report_unknown_key(context: RuleContext, slot: Slot, holder: Schema) -> None:
    name = slot.name or ""
    assert slot.parent is not None
    if context.invocation.reports_key(name):
        # These have warnings of their own. What they hold may be what the map seems to lack.
        context.suppress(MapKey(slot.parent), slot.cells)
        return
    holder_path = context.analysis.key_path(slot.parent).removeprefix("config.")
    cause = f"Image Customizer {_DESCRIBED_RELEASE} has no key {quoted(name)} {_where(context, holder_path)}"
    for write in slot.effective_writes(slot.cells):
        diagnosis = _diagnose(context, write, holder, holder_path)
        if diagnosis.severity is None:
            continue
        offered_fixes = []
        if diagnosis.meant:
            context.suppress(MapKey(slot.parent, diagnosis.meant), write.effective_cells)
            if write.key and not _has_key(write, diagnosis.meant):
                offered_fixes = [change_to(write.key, diagnosis.meant)]
            elif write.key:
                offered_fixes = [merge_with_sibling(write.key, diagnosis.meant, within(slot.parent))]
        if diagnosis.hides_keys:
            context.suppress(MapKey(slot.parent), write.effective_cells)
        if diagnosis.home:
            offered_fixes = [_move_fix(context, write, holder, holder_path, diagnosis.home)]
            context.suppress(Name(MISPLACED_KEY, name), write.effective_cells)
        context.findings.append(
            Finding(
                Code.UNKNOWN_CONFIG_KEY,
                write.span,
                cause,
                diagnosis.advice,
                write.effective_cells,
                fixes=offered_fixes,
                severity=diagnosis.severity,
            )
        )


def _move_fix(context: RuleContext, write: Write, holder: Schema, holder_path: str, home: str) -> Fix:
    """Return the fix that moves a key to its home, together with the keys beside it that belong there too."""
    siblings = write.slot.parent.keyed() if write.slot.parent else []
    strays = [
        other
        for slot in siblings
        if slot.name in _homes() and slot.name not in holder.fields
        for other in slot.writes
        if other.layer is write.layer and _diagnose(context, other, holder, holder_path).home == home
    ]
    strays.sort(key=lambda other: other.order)
    names = listed([other.slot.name or "" for other in strays], "and")
    return quick_fixes.move_keys(strays, home, f"Move {names} {_where(context, home, 'to')}")


def _diagnose(context: RuleContext, write: Write, holder: Schema, holder_path: str) -> _Diagnosis:
    name = write.slot.name or ""
    if last := _RETIRED_KEYS.get((_holder_name(write.slot), name)):
        severity = _severity_of_retired(context.invocation, last)
        return _Diagnosis(f"It was there up to version {last[0]}.{last[1]}.", severity)
    if successor := _REPLACED_KEYS.get((holder_path, name)):
        advice = f"It is from before version 1.0, and {quoted(successor)} has replaced it."
        # Under its new name the key may be misplaced, and then the fix for that comes along.
        return _Diagnosis(advice, "warning", successor.rpartition(".")[2])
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
        return _Diagnosis(f"It belongs {_where(context, home)}.", "warning", home=home)
    if name in _homes():
        return _Diagnosis("", "warning")
    return _Diagnosis("It may be newer than that.", "info")


def _holder_name(slot: Slot) -> str:
    return (slot.parent.name or "") if slot.parent else ""


def _severity_of_retired(invocation: Invocation, last: Version) -> Severity | None:
    """Return how grave a retired key or value is, or None if the pinned release still has it."""
    if invocation.version is None:
        return "info"
    return "warning" if invocation.version > last else None


def _where(context: RuleContext, path: str, preposition: str = "at") -> str:
    is_top_of_file = path == "config" and not context.invocation.generator
    return f"{preposition} the top level" if is_top_of_file else f"under {quoted(path)}"


def _has_key(write: Write, name: str) -> bool:
    """Say whether the write's own layer has a key of this name beside it."""
    sibling = write.slot.parent.get(name) if write.slot.parent else None
    return sibling is not None and any(other.layer is write.layer for other in sibling.writes)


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
    below = [home for home in homes if _parent_path(home) == holder_path]
    if written := [home for home in below if holder and holder.get(_last_key(home))]:
        return max(written, key=lambda home: _closeness(write, home))
    if name in _COMMON_WORDS:
        return None
    if len(below) == 1:
        return below[0]
    return homes[0] if len(homes) == len(known) == 1 else None


def _closeness(write: Write, home: str) -> tuple[bool, int, bool]:
    """Rank a map beside a key as its home: by other keys that can only belong there, and then by standing above it."""
    siblings = write.slot.parent.keyed() if write.slot.parent else []
    own = {slot.name: other.order for slot in siblings for other in slot.writes if other.layer is write.layer}
    has_company = any(list(_homes().get(name or "", ())) == [home] for name in own)
    position = own.get(_last_key(home), write.order)
    return has_company, position if position < write.order else -1, home == "os"


def _last_key(path: str) -> str:
    return path.rpartition(".")[2].removesuffix("[]")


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
