"""Checks the model against the schema after each document, so a later file cannot make up for an earlier one."""

import re
from collections.abc import Hashable
from functools import cache

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Related
from merge_core.base.words import listed, quoted
from merge_core.dialects.compose.interpolation import Template, escaped, is_unknown, text_of
from merge_core.dialects.compose.plan import Source
from merge_core.dialects.compose.project import Project, StackValue
from merge_core.dialects.compose.schema import CONVERTED_LAST
from merge_core.editing.fixes import remove_item, suggestion
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.schema.messages import complaint
from merge_core.schema.validation import expected, fitting, in_range, subject_of, takes_text
from merge_core.schema.walker import SchemaWalker
from merge_core.syntax.nodes import Node, Scalar, items_of

_ALIAS = re.compile(r"\*(?<![^\s\[{,:]\*)[^\s\"']")
_RESOURCE_NAME = re.compile(r"[a-zA-Z0-9._-]+")
# Compose refuses a repeated item in these lists. From most others, it drops the repeat.
_UNIQUE_LISTS = {
    *("depends_on", "networks", "models", "security_opt", "group_add", "volumes_from", "external_links"),
    *("device_cgroup_rules", "extra_hosts", "no_cache_filter", "ssh", "capabilities", "device_ids"),
}
_MAX_VALID_DEFINITIONS = 2_000
_valid_definitions: set[Hashable] = set()  # The fingerprints of the services and resources that have passed.


@cache
def _takes_any_string(schema: Schema) -> bool:
    option = schema.option("string", "text", "any")
    return option is not None and not (option.pattern or option.choices)


@cache
def _required_fields(schema: Schema) -> list[str]:
    return [name for name, field in schema.fields.items() if field.required]


class ModelValidator(SchemaWalker[Slot]):
    """Visits only what has been written since the last check."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._cells = self._first_write = 0
        self._unconvertible: list[tuple[Write, Finding]] = []
        self._error_count = 0
        self._fingerprints: dict[Write, Hashable] = {}

    def note_definition(self, write: Write, source: Source) -> None:
        """Note what decides the outcome of merging a definition, so that an edit elsewhere need not check it again."""
        node = write.node
        document, text = node.document, node.span.text
        # The text of an alias does not tell its value.
        if not (node.origin or ("*" in text and _ALIAS.search(text))):
            column = node.start - document.text.rfind("\n", 0, node.start)
            self._fingerprints[write] = (text, column, node.size, source.role, source.environment)

    def validate(self, slot: Slot, schema: Schema, cells: int, first_write: int) -> None:
        self._cells, self._first_write = cells, first_write
        section = slot.parent and slot.parent.name
        if section and not _RESOURCE_NAME.fullmatch(slot.name or ""):
            if section not in ("networks", "models"):
                cause = f"A name under {quoted(section)} may have only letters, digits, `.`, `_` and `-`"
                self._report(slot, Finding(Code.INVALID_FIELD, slot.writes[-1].span, cause))
        elif self._needs_check(slot, schema):
            self._walk_unless_known(slot, schema)

    def _walk_unless_known(self, slot: Slot, schema: Schema) -> None:
        parts = [
            (self._fingerprints.get(one), one.order < self._first_write) for one in slot.effective_writes(self._cells)
        ]
        fingerprint, errors = (schema, slot.name, *parts), self._error_count + len(self._unconvertible)
        if fingerprint in _valid_definitions:
            return
        self.walk(slot, schema)
        if len(_valid_definitions) >= _MAX_VALID_DEFINITIONS:
            _valid_definitions.clear()
        if errors == self._error_count + len(self._unconvertible) and all(own for own, _ in parts):
            _valid_definitions.add(fingerprint)

    def report_late_conversions(self) -> None:
        """Report the strings that Compose cannot convert, in the stacks where no later file has replaced them."""
        cells_by_node: dict[Node, int] = {}
        for write in self._project.writes if self._unconvertible else ():
            cells_by_node[write.value] = cells_by_node.get(write.value, 0) | write.effective_cells
        for write, finding in self._unconvertible:
            if cells := cells_by_node.get(write.value, 0) & write.cells:
                finding.cells = cells
                self._project.findings.take(finding)

    def _needs_check(self, slot: Slot, schema: Schema) -> bool:
        """Most values are strings where any string will do. Passing over them early shows in the time of an edit."""
        write = slot.writes[-1] if slot.cells & self._cells else None
        if write is None or write.order < self._first_write:
            return False
        node = write.value
        return not (isinstance(node, Scalar) and type(node.value) is str and _takes_any_string(schema))

    def walk_items(self, value: Slot, item_schema: Schema) -> None:
        for item in self.items(value):
            if self._needs_check(item, item_schema):
                self.walk(item, item_schema)

    def items(self, value: Slot) -> list[Slot]:
        return value.items or []

    def entries(self, value: Slot, schema: Schema) -> list[tuple[str, Slot]] | None:
        if not value.maps & self._cells:
            return None
        entries = []
        for child in value.keyed():
            name = child.name or ""
            field = schema.fields.get(name)
            # Compose's schema describes only the limits with lower-case names.
            is_described = value.name != "ulimits" or re.fullmatch("[a-z]+", name)
            if is_described and self._needs_check(child, field.schema if field else schema.item or schema):
                entries.append((name, child))
        return entries

    def check_value(self, value: Slot, schema: Schema, nullable: bool) -> bool:
        write = value.writes[-1]
        node = write.value
        option = fitting(schema, node)
        if option is None and isinstance(node, Scalar) and isinstance(node.value, float) and node.value.is_integer():
            option = schema.option("integer")
        if option is None or (isinstance(node, Scalar) and not in_range(option, node)):
            cause, advice, fixes = complaint(subject_of(value), schema, node)
            self._report(value, Finding(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes))
        elif not isinstance(node, Scalar):
            if value.name in _UNIQUE_LISTS or (node.kind == "list" and value.name in ("environment", "labels")):
                self._check_repeats(value)
            return True
        elif (option.pattern or option.choices) and not is_unknown(node) and not takes_text(option, text_of(node)):
            cause = f"{subject_of(value)} must be {expected(schema)}, not {quoted(escaped(text_of(node)))}"
            advice, fixes = ("", []) if isinstance(node, Template) else suggestion(node, option.choices)
            finding = Finding(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes)
            if option in CONVERTED_LAST:
                self._unconvertible.append((write, finding))
            else:
                self._report(value, finding)
        return False

    def _check_repeats(self, slot: Slot) -> None:
        """Only the first list can have a repeat, because merging skips the items that are there already."""
        writes, seen = slot.effective_writes(self._cells), dict[object, Node]()
        for item in items_of(writes[0].node) if len(writes) == 1 or slot.lists else ():
            first = seen.setdefault(item.resolved if isinstance(item, Template) else item.identity, item)
            if first is not item:
                cause, related = f"{subject_of(slot)} must not have an item twice", [Related(first.span, "The first")]
                fixes = [remove_item("Remove the repeat", item)]
                self._report(slot, Finding(Code.INVALID_FIELD, item.span, cause, related=related, fixes=fixes))

    def check_keys(self, record: Slot, schema: Schema, unknown: list[Slot]) -> None:
        unknown = [slot for slot in unknown if not (schema.open or (slot.name or "").startswith("x-"))]
        for slot in unknown:
            key = slot.writes[-1].key or slot.writes[-1].node
            advice, fixes = suggestion(key, schema.fields, "A key of your own must start with `x-`.")
            cause = f"{quoted(key.label)} is not a known field"
            self._report(slot, Finding(Code.UNKNOWN_FIELD, key.span, cause, advice, fixes=fixes))
        # An unknown key may be a misspelling of the missing one.
        missing = [name for name in _required_fields(schema) if not StackValue(record, self._cells).get(name)]
        if missing and not unknown:
            cause = f"{subject_of(record)} needs {listed(missing, 'and')}"
            self._report(record, Finding(Code.INVALID_FIELD, record.writes[-1].span, cause))

    def _report(self, slot: Slot, finding: Finding) -> None:
        finding.cells = self._cells
        self._error_count += 1
        self._project.findings.take(finding)
        self._project.suppressions.suppress(slot, self._cells)
