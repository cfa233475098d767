"""Checks single merged values. A value that depends on a `${NAME}` is accepted."""

import math
from dataclasses import dataclass

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Findings
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.javascript import is_absolute, to_number
from merge_core.dialects.heretic.format.messages import complaint
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.location import on_windows
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.schema import STRING, Schema
from merge_core.model.tree import Write
from merge_core.schema.validation import is_valid_value, subject_of
from merge_core.syntax.nodes import narrowest, string_of

# A variable expands to a string, so it can never be one of these.
_NEVER_STRINGS = ("record", "list", "integer")
ALWAYS_A_STRING = "`${...}` always gives a string."


@dataclass(frozen=True)
class ValueChecker:
    """Reports the values that heretic refuses. Only `require_string` reports a missing one."""

    findings: Findings

    def refuse(self, write: Write, cause: str, advice: str = "", severity: Severity = "error") -> None:
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, severity=severity)

    def check_schema(self, write: Write | None, schema: Schema) -> bool:
        """Report an invalid value, and return whether there is a value that is known to be valid."""
        if write is None or (has_variable(write.value) and schema.kind not in _NEVER_STRINGS):
            return False
        if is_valid_value(schema, write.value):
            return True
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if has_variable(write.value):
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes)
        return False

    def check_range(self, write: Write | None, schema: Schema) -> None:
        """Check bounds as JavaScript compares: null is 0, and a value that is not numeric is never out of range."""
        value = to_number(write.value) if write else math.nan
        if value < (schema.minimum or 0) or value > (schema.maximum or math.inf):
            self.check_schema(write, schema)

    def check_not_blank(self, write: Write | None) -> bool:
        if write is None or not self.check_schema(write, STRING):
            return False
        if write.value.label.strip():
            return True
        self.refuse(write, f"{subject_of(write.slot)} must not be blank")
        return False

    def require_string(self, record: MergedView, name: str, advice: str = "") -> Write | None:
        """Return the key's write if it holds a known string that is not blank, and report it if it cannot."""
        write, owner = record.write(name), record.write()
        if write is None and owner:
            # A record that is not a map is reported at its value too, and the two findings are combined.
            span = owner.span if owner.node.kind == "map" else narrowest(owner.key, owner.node)
            self.findings.add(Code.INVALID_FIELD, span, f"{subject_of(record.slot)} needs {quoted(name)}", advice)
        return write if self.check_not_blank(write) else None

    def check_absolute_path(self, write: Write | None) -> None:
        text = string_of(write.value) if write else None
        if write is None or text is None or text.startswith("${") or is_absolute(text, windows=on_windows()):
            return
        cause = f"{subject_of(write.slot)} must be an absolute path"
        # A profile may be checked on another system than it is run on.
        if is_absolute(text, windows=True):
            self.refuse(write, cause, "heretic accepts this path only on Windows.", "warning")
        elif text.startswith("~"):
            self.refuse(write, cause, "heretic does not expand `~` here: write `${HOME}`.")
        else:
            self.refuse(write, cause, "Start it with `${CWD}`.")
