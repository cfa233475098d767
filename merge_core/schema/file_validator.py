"""Validates one file as it is written, before any merge."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.model.schema import Schema
from merge_core.schema.walker import SchemaWalker
from merge_core.syntax.nodes import Entry, Mapping, Node, entries_of, items_of, narrowest


class FileValue(NamedTuple):
    """A node, with its position in the file's structure."""

    node: Node
    subject: str  # How a message names it at the start of a sentence.
    key: Node | None = None
    path: str = ""  # Such as `mcp[].env.*`, where `[]` is an item of a list and `*` a value of a map with free keys.

    @property
    def span(self) -> Span:
        return narrowest(self.key, self.node)


class FileValidator(SchemaWalker[FileValue]):
    """Walks the nodes of a file. Tools differ too much in how they load one for the checks to have a default."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.error_count = 0

    def items(self, value: FileValue) -> list[FileValue]:
        subject, path = f"An item of {value.subject}", f"{value.path}[]"
        return [FileValue(item, subject, None, path) for item in items_of(value.node)]

    def entries(self, value: FileValue, schema: Schema) -> list[tuple[str, FileValue]] | None:
        if not isinstance(value.node, Mapping):
            return None
        entries = []
        for key, node in self.loaded_entries(value.node, schema):
            path = f"{value.path}.{'*' if schema.item else key.label}".removeprefix(".")
            entries.append((key.label, FileValue(node, quoted(key.label), key, path)))
        return entries

    def loaded_entries(self, node: Mapping, schema: Schema) -> list[Entry]:
        """Return the entries of a map that the tool reads."""
        return node.entries

    def check_required_keys(
        self, record: FileValue, schema: Schema, also_required: Iterable[str] = (), advice: str = ""
    ) -> None:
        required = [*(name for name, field in schema.fields.items() if field.required), *also_required]
        present = {key.label for key, _ in entries_of(record.node)}
        if missing := [name for name in required if name not in present]:
            span = record.key.span if record.key else record.node.span.first_line()
            self.error(span, f"{record.subject} needs {listed(missing, 'and')}", advice)

    def error(
        self, span: Span, cause: str, advice: str = "", fixes: Iterable[Fix] = (), code: Code = Code.INVALID_FIELD
    ) -> None:
        self.report(Finding(code, span, cause, advice, fixes=list(fixes)))

    def report(self, finding: Finding) -> None:
        self.error_count += finding.is_error
        self.findings.take(finding)
