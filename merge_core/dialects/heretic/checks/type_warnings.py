"""Values and keys that do not fit their fields, but that heretic lets through. An error at the same place wins."""

from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.demands import ALWAYS_A_STRING
from merge_core.dialects.heretic.format.complaints import complaint, is_aside, unknown_key_advice
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.merge.view import current, parent_of
from merge_core.model.conform import subject_of
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot, Write
from merge_core.schema.tree_validator import TreeValidator
from merge_core.syntax.nodes import is_null, string_of


class ProfileTypes(TreeValidator):
    def check_write(self, write: Write, schema: Shape) -> None:
        # heretic takes these as not set.
        if not is_null(write.value) and string_of(write.value) != "":
            super().check_write(write, schema)

    def report_invalid(self, write: Write, schema: Shape) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if schema.kind == "boolean" and string_of(write.value):
            advice = "heretic takes any text, even `no`, as true."
        elif has_variable(write.value):
            if schema.kind not in ("integer", "list"):
                return
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def check_required_keys(self, record: Slot, schema: Shape, cells: int) -> None:
        """A missing key is an error, which the checks of the global and of the merged profile report."""

    def report_unknown_key(self, slot: Slot, record_schema: Shape) -> None:
        write = current(slot)
        if write is None or write.key is None or is_aside(write.key, write.node):
            return
        advice, fixes = unknown_key_advice(write.key, record_schema, parent_of(write))
        if write.key.label == "extends":
            advice = "Profiles do not inherit from one another."
        cause = f"heretic does not use {quoted(write.key.label)} here"
        self.findings.add(Code.IGNORED_KEY, write.span, cause, advice, fixes=fixes)
