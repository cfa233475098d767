"""Whether Go's YAML library can decode a value into its field, and whether the field takes that value."""

import math

from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.rules.reporting import instead
from merge_core.dialects.customizer.schema import PREVIEW_FEATURE
from merge_core.dialects.customizer.validation import releases
from merge_core.dialects.customizer.view.context import Reading
from merge_core.dialects.customizer.view.values import Part
from merge_core.editing.fixes import suggestion
from merge_core.model.conform import expected, fitting, params_behind, subject_of, takes_text
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Primitive, Scalar, type_name


def decode(reading: Reading, slot: Slot, shape: Shape) -> None:
    """Judges the slot's own values, not what they hold."""
    has_texts = False
    for write in slot.writes:
        node = write.value
        if not write.survives or (type(node) is Scalar and node.value is None):
            continue
        if node.tag.startswith("!"):
            # Go ignores tags that it doesn't know, and no layer merges into a tagged value, so nothing is certain.
            reading.refuse(slot, write.survives)
        elif type(node) is Scalar and shape.kind == "boolean":
            _decode_boolean(reading, write, node, shape)
        elif type(node) is Scalar and shape.kind == "integer":
            _decode_integer(reading, write, node, shape)
        elif fitting(shape, node) is None:
            _refuse(reading, write, write.survives, f"{_must(write, shape)}, but it is {type_name(node)}")
        elif type(node) is Scalar:
            has_texts = True
    option = shape.option("text") if has_texts else None
    if option and (option.choices or option.pattern):
        _check_texts(Part(reading, slot, slot.cells), option)


def _must(write: Write, shape: Shape) -> str:
    return f"{subject_of(write.slot)} must be {expected(shape)}"


def _refuse(
    reading: Reading,
    write: Write,
    cells: int,
    cause: str,
    advice: str = "",
    fixes: list[Fix] | None = None,
    severity: Severity = "warning",
) -> None:
    related = params_behind(reading.analysis, write, cells)
    reading.findings.append(
        Finding(Code.INVALID_CONFIG_VALUE, write.value_span, cause, advice, cells, related, fixes or [], severity)
    )
    if severity == "warning":
        reading.reported.append((write.slot, cells))
        reading.refuse(write.slot, cells)


def _refuse_scalar(reading: Reading, write: Write, node: Scalar, shape: Shape, cells: int) -> None:
    if write.template is not None:
        advice = reading.invocation.template_advice
        _refuse(reading, write, cells, f"{_must(write, shape)}, but it is a string", advice)
    elif isinstance(node.value, str):
        advice = "Leave out the quotes." if node.style in ("'", '"') and node.text else ""
        _refuse(reading, write, cells, f"{_must(write, shape)}, but it is the string {quoted(node.text)}", advice)
    else:
        _refuse(reading, write, cells, f"{_must(write, shape)}, not {quoted(node.text)}")


def _decode_boolean(reading: Reading, write: Write, node: Scalar, shape: Shape) -> None:
    if isinstance(node.value, bool):
        return
    wrong = Part(reading, write.slot, write.survives).where(lambda text: boolean_of(text) is None)
    if wrong:
        _refuse_scalar(reading, write, node, shape, wrong)


def _decode_integer(reading: Reading, write: Write, node: Scalar, shape: Shape) -> None:
    assert shape.minimum is not None and shape.maximum is not None
    if write.template is not None and reading.invocation.is_expanded_later(write.template):
        return
    number = _whole_number(reading.invocation.value_of(node))
    if number is None or not shape.minimum <= number <= shape.maximum:
        _refuse_scalar(reading, write, node, shape, write.survives)


def _whole_number(value: Primitive) -> int | None:
    """What an integer field gets. Go cuts off a fraction."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        return None
    return int(value)


def _check_texts(part: Part, shape: Shape) -> None:
    """Holds a scalar to its field's choices or pattern."""
    reading = part.reading
    wrong: dict[Write, int] = {}
    for text, cells, write in part.texts():
        if takes_text(shape, text):
            continue
        if last := releases.last_with_value(write.slot, text):
            if severity := releases.severity_of_retired(reading.invocation, last):
                cause = f"Image Customizer takes {quoted(text)} only up to version {releases.spelt(last)}"
                _refuse(reading, write, cells, cause, severity=severity)
        elif shape is PREVIEW_FEATURE and text and not nearest(text, shape.choices):
            cause = f"Image Customizer {releases.DESCRIBED} has no such preview feature"
            _refuse(reading, write, cells, cause, "It may be newer.", severity="info")
        else:
            wrong[write] = wrong.get(write, 0) | cells
    for write, cells in wrong.items():
        advice = ""
        fixes: list[Fix] = []
        if write.template is None:
            advice, fixes = suggestion(write.value, filter(None, shape.choices))
        # Before 1.2 nothing looked at the names of preview features.
        is_unchecked = shape is PREVIEW_FEATURE and reading.invocation.is_before((1, 2))
        cause = _must(write, shape) + instead(part, write, cells)
        if shape is PREVIEW_FEATURE and advice:
            cause = f"Image Customizer has no preview feature {quoted(write.value.label)}"
        _refuse(reading, write, cells, cause, advice, fixes, "info" if is_unchecked else "warning")
