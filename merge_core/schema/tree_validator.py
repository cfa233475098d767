"""Validates the merged tree in all cells at once, and reports each problem at the write that causes it."""

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.findings import Findings
from merge_core.base.words import listed, quoted
from merge_core.editing.fixes import suggestion
from merge_core.model.analysis import Analysis
from merge_core.model.schema import TEXT, Schema
from merge_core.model.suppressions import Suppressions
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Variables
from merge_core.schema.messages import complaint
from merge_core.schema.validation import (
    expected,
    fitting,
    is_valid_value,
    subject_of,
    takes_text,
)
from merge_core.schema.walker import SchemaWalker
from merge_core.syntax.nodes import is_null


def validate_tree(analysis: Analysis) -> None:
    """Report the wrong types, wrong values, unknown keys and missing keys in each section of an analysis's tree."""
    validator = TreeValidator(analysis.variables, analysis.findings, analysis.suppressions)
    for name, field in analysis.schema.fields.items():
        if section := analysis.tree.get(name):
            validator.walk(section, field.schema, field)


class TreeValidator(SchemaWalker[Slot]):
    """Checks the effective writes only, since an overridden value never reaches the tool."""

    def __init__(self, variables: Variables, findings: Findings, suppressions: Suppressions) -> None:
        self.variables = variables
        self.findings = findings
        self.suppressions = suppressions

    def items(self, value: Slot) -> list[Slot]:
        return value.items if value.lists and value.items else []

    def entries(self, value: Slot, schema: Schema) -> list[tuple[str, Slot]] | None:
        return [(child.name or "", child) for child in value.keyed() if child.cells] if value.maps else None

    def check_value(self, value: Slot, schema: Schema, nullable: bool) -> bool:
        if not value.cells or schema.kind == "any" or (schema is TEXT and not value.maps and not value.lists):
            return False
        for write in value.writes:
            if write.effective_cells and not (nullable and is_null(write.value)):
                self.check_write(write, schema)
        return True

    def check_write(self, write: Write, schema: Schema) -> None:
        if write.template is not None and (option := fitting(schema, write.value)):
            if option.choices or option.pattern:
                self._check_template(write, option)
        elif not is_valid_value(schema, write.value):
            self.report_invalid(write, schema)

    def report_invalid(self, write: Write, schema: Schema) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, cells=write.effective_cells, fixes=fixes)

    def _check_template(self, write: Write, schema: Schema) -> None:
        for text, cells in self.variables.texts_of(write, write.effective_cells):
            # A reference that is left over is reported as undefined, or is known only at build time.
            if "${" not in text and not takes_text(schema, text):
                cause = f"{subject_of(write.slot)} must be {expected(schema)}, but this gives {quoted(text)}"
                related = self.variables.params_behind(write, cells)
                self.findings.add(Code.INVALID_FIELD, write.value_span, cause, cells=cells, related=related)

    def check_keys(self, record: Slot, schema: Schema, unknown: list[Slot]) -> None:
        for slot in unknown:
            self.report_unknown_key(slot, schema)
        # An unknown key may be a misspelling of the missing one.
        self.check_required_keys(record, schema, without(record.maps, union(slot.cells for slot in unknown)))

    def report_unknown_key(self, slot: Slot, record_schema: Schema) -> None:
        code = Code.IGNORED_KEY if record_schema.open else Code.UNKNOWN_FIELD
        cause = f"{quoted(slot.name or '')} is not a known field"
        otherwise = f"The fields are {listed(record_schema.fields, 'and')}."
        for write in slot.effective_writes(slot.cells):
            advice, fixes = suggestion(write.key or write.node, record_schema.fields, otherwise)
            self.findings.add(code, write.span, cause, advice, cells=write.effective_cells, fixes=fixes)

    def check_required_keys(self, record: Slot, schema: Schema, cells: int) -> None:
        for name in (name for name, field in schema.fields.items() if field.required):
            given = record.get(name)
            if missing := self.suppressions.reportable(without(cells, given.cells if given else 0), given or record):
                cause = f"{subject_of(record)} needs {quoted(name)}"
                self.findings.add(Code.INVALID_FIELD, record.effective_writes(missing)[-1].span, cause, cells=missing)
