"""Values and keys that do not fit their fields, but that heretic lets through. An error at the same place wins."""

from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.checking.tree_check import TreeCheck
from merge_core.dialects.heretic.checks.demands import ALWAYS_A_STRING
from merge_core.dialects.heretic.format.complaints import complaint, is_aside, unknown_key_advice
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.merge.view import current, parent_of
from merge_core.model.conform import subject_of
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import is_null, string_of


class ProfileTypes(TreeCheck):
    def value(self, write: Write, shape: Shape) -> None:
        # heretic takes these as not set.
        if not is_null(write.value) and string_of(write.value) != "":
            super().value(write, shape)

    def refuse(self, write: Write, shape: Shape) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        if shape.kind == "boolean" and string_of(write.value):
            advice = "heretic takes any text, even `no`, as true."
        elif has_variable(write.value):
            if shape.kind not in ("integer", "list"):
                return
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        write = current(slot)
        if write is None or write.key is None or is_aside(write.key, write.node):
            return
        advice, fixes = unknown_key_advice(write.key, holder, parent_of(write))
        if write.key.label == "extends":
            advice = "Profiles do not inherit from one another."
        cause = f"heretic does not use {quoted(write.key.label)} here"
        self.findings.add(Code.IGNORED_KEY, write.span, cause, advice, fixes=fixes)
