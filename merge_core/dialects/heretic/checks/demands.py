"""The demands that heretic makes of single merged values. What depends on a `${NAME}` passes."""

import math
from dataclasses import dataclass

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Findings
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.complaints import complaint
from merge_core.dialects.heretic.format.javascript import is_absolute, to_number
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.location import on_windows
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.conform import conforms, subject_of
from merge_core.model.shapes import STRING, Shape
from merge_core.model.tree import Write
from merge_core.syntax.nodes import narrowest, string_of

# Replacing a variable gives a string, so it can never be one of these.
_NEVER_STRINGS = ("record", "list", "integer")
ALWAYS_A_STRING = "`${...}` always gives a string."


@dataclass(frozen=True)
class Demands:
    """Each method reports what it does not accept. A value that is not there passes, unless it is `required`."""

    findings: Findings

    def refuse(self, write: Write, cause: str, advice: str = "", severity: Severity = "error") -> None:
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, severity=severity)

    def conforming(self, write: Write | None, shape: Shape) -> bool:
        """Whether there is a value that is known to conform."""
        if write is None or (has_variable(write.value) and shape.kind not in _NEVER_STRINGS):
            return False
        if conforms(shape, write.value):
            return True
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        if has_variable(write.value):
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes)
        return False

    def in_range(self, write: Write | None, shape: Shape) -> None:
        """JavaScript converts whatever it compares: null is 0, and what is no number is never out of range."""
        value = to_number(write.value) if write else math.nan
        if value < (shape.minimum or 0) or value > (shape.maximum or math.inf):
            self.conforming(write, shape)

    def not_blank(self, write: Write | None) -> bool:
        if write is None or not self.conforming(write, STRING):
            return False
        if write.value.label.strip():
            return True
        self.refuse(write, f"{subject_of(write.slot)} must not be blank")
        return False

    def required(self, record: MergedView, name: str, advice: str = "") -> Write | None:
        """The key's write, if it holds a known string that is not blank."""
        write, owner = record.write(name), record.write()
        if write is None and owner:
            # What is no map at all is reported on its value too, and the two become one.
            span = owner.span if owner.node.kind == "map" else narrowest(owner.key, owner.node)
            self.findings.add(Code.INVALID_FIELD, span, f"{subject_of(record.slot)} needs {quoted(name)}", advice)
        return write if self.not_blank(write) else None

    def absolute(self, write: Write | None) -> None:
        text = string_of(write.value) if write else None
        if write is None or text is None or text.startswith("${") or is_absolute(text, windows=on_windows()):
            return
        cause = f"{subject_of(write.slot)} must be an absolute path"
        # A profile may be checked on another system than it is run on.
        if is_absolute(text, windows=True):
            self.refuse(write, cause, "heretic takes this one only on Windows.", "warning")
        elif text.startswith("~"):
            self.refuse(write, cause, "heretic does not expand `~` here: write `${HOME}`.")
        else:
            self.refuse(write, cause, "Start it with `${CWD}`.")
