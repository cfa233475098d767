"""The axes and features that an image declares, and the conditions that name them."""

from collections.abc import Collection

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes
from merge_core.model.suppressions import Name
from merge_core.syntax.nodes import Node, Scalar, Sequence, entries_of, scalars_of


def one_or_many(node: Node) -> list[Node]:
    """What a condition allows for an axis: the items of a list, or the single value."""
    return node.items if isinstance(node, Sequence) else [node]


def conjunction(image: Image, node: Node, with_features: bool) -> tuple[int, list[Finding]]:
    """The cells that a map from axis to values matches, and the problems of its names that are not declared."""
    cells = image.space.every
    problems: list[Finding] = []
    for key, allowed in entries_of(node):
        axis = key.label
        values = [value for value in scalars_of(allowed) if isinstance(value.value, str)]
        is_feature = with_features and axis == FEATURE
        declared = image.declared(FEATURE) if is_feature else image.positions.get(axis)
        if not is_feature:
            image.record("axis", axis, key.content)
        for value in values:
            image.record("value", value.text, value.content, axis=axis)

        if image.suppressions.may_report(Name("axis", axis)):
            if declared is None:
                problems.append(_unknown_axis(image, key))
            else:
                problems += [_unknown_value(axis, value, declared) for value in values if value.text not in declared]

        known = [value.text for value in values if declared and value.text in declared]
        if not is_feature:
            cells &= image.space.where(axis, *known)
        elif not known:
            cells = 0
    return cells, problems


def _unknown_axis(image: Image, key: Node) -> Finding:
    advice, offered = fixes.suggestion(key, image.axes, declared_words("axes", image.axes))
    return Finding(Code.UNKNOWN_AXIS, key.span, f"The matrix has no axis {quoted(key.label)}", advice, fixes=offered)


def _unknown_value(axis: str, value: Scalar, declared: Collection[str]) -> Finding:
    advice, offered = fixes.suggestion(value, declared, declared_words("values", declared))
    return Finding(Code.UNKNOWN_AXIS_VALUE, value.span, undeclared_value(axis, value.text), advice, fixes=offered)


def undeclared_value(axis: str, value: str) -> str:
    holder = "`features`" if axis == FEATURE else f"The axis {quoted(axis)}"
    return f"{holder} has no value {quoted(value)}"


def declared_words(noun: str, names: Collection[str]) -> str:
    return f"The {noun} are {listed(names, 'and')}." if names else f"image.yaml declares no {noun} for it."
