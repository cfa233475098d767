"""`matrix`, `features` and `selectors`: which cells an image has."""

import math

from merge_core.base import limits
from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.codes import Code
from merge_core.base.findings import Related
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.image import Image, first_indexes
from merge_core.dialects.tailor.layers.conditions import conjunction, one_or_many
from merge_core.model.suppressions import Name
from merge_core.schema.messages import complaint
from merge_core.schema.validation import is_valid_value
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, entries_of, entry_of, items_of, string_of

_ALL_AXES = Name("axis")


def read_matrix(image: Image) -> None:
    """Give the image its axes, features and cells."""
    declared = _read_axes(image)
    image.features = _read_values(image, FEATURE, at(image.definition, "features"))
    if image.is_invalid("features"):
        image.suppressions.suppress(Name("axis", FEATURE))

    axes = [Axis(name, values) for name, values in declared.items() if values]
    if math.prod(len(axis.values) for axis in axes) > limits.CELLS:
        entry = entry_of(image.definition, "matrix")
        place = entry[0] if entry else image.definition
        cause = f"The matrix goes past the limit of {limits.CELLS:,} cells"
        image.findings.add(Code.LIMIT_EXCEEDED, place.span.first_line(), cause)
        image.suppressions.suppress(_ALL_AXES)
        declared, axes = {}, []

    space = image.space = CellSpace(axes)
    image.axes = declared
    image.positions = {axis: first_indexes(values) for axis, values in declared.items()}
    space.selected = _select(image)
    if image.definition.kind != "map" or not image.suppressions.may_report(image.definition.document):
        image.suppressions.suppress(_ALL_AXES)
    if not image.suppressions.may_report(_ALL_AXES):
        image.suppressions.suppress_cells(space.every)
    _report_unknown_architectures(image)


def _read_axes(image: Image) -> dict[str, tuple[str, ...]]:
    node = at(image.definition, "matrix")
    if not isinstance(node, Mapping) and image.is_invalid("matrix"):
        image.suppressions.suppress(_ALL_AXES)
    axes = {}
    last_of_each_name = {key.label: (key, values) for key, values in entries_of(node)}
    for name, (key, values) in last_of_each_name.items():
        image.record("axis", name, key.content, defines=True)
        axes[name] = _read_values(image, name, values)
        if not axes[name] or len(axes[name]) < len(items_of(values)):
            image.suppressions.suppress(Name("axis", name))
        if (values.kind == "list" and not items_of(values)) or _is_blank(values):
            cause = f"The axis {quoted(name)} has no values"
            image.findings.add(Code.EMPTY_AXIS, key.span, cause, "Give it a value, or remove it.")
    return axes


def _is_blank(node: Node) -> bool:
    return isinstance(node, Scalar) and node.blank


def _read_values(image: Image, axis: str, node: Node | None) -> tuple[str, ...]:
    values = [item for item in items_of(node) if isinstance(item, Scalar)]
    firsts: dict[str, Scalar] = {}
    for value in values:
        image.record("value", value.text, value.content, axis=axis, defines=True)
        first = firsts.setdefault(value.text, value)
        if first is not value and axis != FEATURE:
            cause = f"{quoted(value.text)} is listed twice, so its cells exist twice"
            related = [Related(first.span, "it is first here")]
            image.findings.add(Code.DUPLICATE_ITEM, value.span, cause, related=related)
    return tuple(value.text for value in values)


def _report_unknown_architectures(image: Image) -> None:
    """tailor reads the architecture of each cell that the selectors leave, and of no other."""
    for value in items_of(at(image.definition, "matrix", "arch")):
        if not isinstance(value, Scalar) or is_valid_value(fields.ARCH, value):
            continue
        if image.suppressions.reportable(image.space.where("arch", value.text) & image.space.selected):
            cause, advice, offered = complaint("A value of the axis `arch`", fields.ARCH, value)
            image.findings.add(Code.INVALID_FIELD, value.span, cause, advice, fixes=offered)


def _select(image: Image) -> int:
    """Return the cells that the selectors leave. Where a problem leaves none, all of them."""
    space = image.space
    key, selectors = entry_of(image.definition, "selectors") or (image.definition, None)
    is_valid = not image.is_invalid("selectors")
    if not is_valid and not _has_only_lists(selectors):
        image.suppressions.suppress_cells(space.every)
    if not isinstance(selectors, Mapping):
        return space.selected

    includes = items_of(at(selectors, "include"))
    included, maybe_included = _cells_of_selectors(image, includes)
    excluded, maybe_excluded = _cells_of_selectors(image, items_of(at(selectors, "exclude")))
    if not includes:
        included = space.every
    # The cells of an invalid selector may be meant to exist, so they are kept, without further errors.
    for cells in maybe_included:
        included |= cells
    for cells in (*maybe_included, *maybe_excluded):
        image.suppressions.suppress_cells(cells)
        is_valid = False

    selected = without(included, excluded) & space.selected
    if is_valid and at(image.definition, "matrix") is None:
        image.findings.add(Code.INVALID_FIELD, key.span, "`selectors` needs a `matrix` to choose from")
    elif is_valid and not selected:
        advice = "Loosen `include` or `exclude`."
        image.findings.add(Code.EMPTY_SELECTION, key.span, "The selectors leave no cell", advice)
        image.suppressions.suppress_cells(space.every)
    return selected or space.selected


def _has_only_lists(selectors: Node | None) -> bool:
    entries = entries_of(selectors)
    return bool(entries) and all(key.label in ("include", "exclude") and value.kind == "list" for key, value in entries)


def _cells_of_selectors(image: Image, selectors: list[Node]) -> tuple[int, list[int]]:
    """Return the cells that the valid selectors match, and those that each invalid one may be meant for."""
    matched = 0
    uncertain = []
    for selector in selectors:
        cells, problems = conjunction(image, selector, with_features=False)
        image.findings.extend(problems)
        possible = _possible_cells(image, selector)
        if possible is None:
            matched |= cells
        else:
            uncertain.append(possible)
    return matched, uncertain


def _possible_cells(image: Image, selector: Node) -> int | None:
    """Return the cells that an invalid selector's valid conditions leave, or None if the selector is valid."""
    cells = image.space.every
    is_invalid = not isinstance(selector, Mapping) and not _is_blank(selector)
    for key, allowed in entries_of(selector):
        axis = key.label
        declared = image.positions.get(axis)
        values = one_or_many(allowed)
        is_known = declared is not None and all(string_of(value) in declared for value in values)
        if is_known and image.suppressions.may_report(Name("axis", axis)):
            cells &= image.space.where(axis, *(value.label for value in values))
        else:
            is_invalid = True
    return cells if is_invalid else None
