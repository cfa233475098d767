"""Checks that Go's YAML library can decode a value into its field, and that the field takes that value."""

import math

from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.rules.reporting import describe_actual
from merge_core.dialects.customizer.schema import PREVIEW_FEATURE
from merge_core.dialects.customizer.validation import releases
from merge_core.dialects.customizer.view.context import RuleContext
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.editing.fixes import suggestion
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.schema.validation import expected, fitting, subject_of, takes_text
from merge_core.syntax.nodes import Primitive, Scalar, type_name


def decode(context: RuleContext, slot: Slot, schema: Schema) -> None:
    """Check a slot's own values, but not what they contain."""
    has_texts = False
    for write in slot.writes:
        node = write.value
        if not write.effective_cells or (type(node) is Scalar and node.value is None):
            continue
        if node.tag.startswith("!"):
            # Go ignores tags that it doesn't know, and no layer merges into a tagged value, so nothing is certain.
            context.suppress(slot, write.effective_cells)
        elif type(node) is Scalar and schema.kind == "boolean":
            _decode_boolean(context, write, node, schema)
        elif type(node) is Scalar and schema.kind == "integer":
            _decode_integer(context, write, node, schema)
        elif fitting(schema, node) is None:
            _report_invalid(
                context, write, write.effective_cells, f"{_requirement(write, schema)}, but it is {type_name(node)}"
            )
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
    if write.template is not None:
        advice = context.invocation.template_advice
        _report_invalid(context, write, cells, f"{_requirement(write, schema)}, but it is a string", advice)
    elif isinstance(node.value, str):
        advice = "Leave out the quotes." if node.style in ("'", '"') and node.text else ""
        _report_invalid(
            context, write, cells, f"{_requirement(write, schema)}, but it is the string {quoted(node.text)}", advice
        )
    else:
        _report_invalid(context, write, cells, f"{_requirement(write, schema)}, not {quoted(node.text)}")


def _decode_boolean(context: RuleContext, write: Write, node: Scalar, schema: Schema) -> None:
    if isinstance(node.value, bool):
        return
    wrong = ConfigValue(context, write.slot, write.effective_cells).where(lambda text: boolean_of(text) is None)
    if wrong:
        _report_invalid_scalar(context, write, node, schema, wrong)


def _decode_integer(context: RuleContext, write: Write, node: Scalar, schema: Schema) -> None:
    assert schema.minimum is not None and schema.maximum is not None
    if write.template is not None and context.invocation.is_expanded_later(write.template):
        return
    number = _whole_number(context.invocation.value_of(node))
    if number is None or not schema.minimum <= number <= schema.maximum:
        _report_invalid_scalar(context, write, node, schema, write.effective_cells)


def _whole_number(value: Primitive) -> int | None:
    """Return what an integer field gets. Go cuts off a fraction."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        return None
    return int(value)


def _check_texts(value: ConfigValue, schema: Schema) -> None:
    """Check a scalar against its field's choices or pattern."""
    context = value.context
    wrong: dict[Write, int] = {}
    for text, cells, write in value.texts():
        if takes_text(schema, text):
            continue
        if last := releases.last_with_value(write.slot, text):
            if severity := releases.severity_of_retired(context.invocation, last):
                cause = f"Image Customizer takes {quoted(text)} only up to version {releases.format_version(last)}"
                _report_invalid(context, write, cells, cause, severity=severity)
        elif schema is PREVIEW_FEATURE and text and not nearest(text, schema.choices):
            cause = f"Image Customizer {releases.DESCRIBED} has no such preview feature"
            _report_invalid(context, write, cells, cause, "It may be newer.", severity="info")
        else:
            wrong[write] = wrong.get(write, 0) | cells
    for write, cells in wrong.items():
        advice = ""
        fixes: list[Fix] = []
        if write.template is None:
            advice, fixes = suggestion(write.value, filter(None, schema.choices))
        # Before 1.2 nothing looked at the names of preview features.
        is_unchecked = schema is PREVIEW_FEATURE and context.invocation.is_before((1, 2))
        cause = _requirement(write, schema) + describe_actual(value, write, cells)
        if schema is PREVIEW_FEATURE and advice:
            cause = f"Image Customizer has no preview feature {quoted(write.value.label)}"
        _report_invalid(context, write, cells, cause, advice, fixes, "info" if is_unchecked else "warning")
