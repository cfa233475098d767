"""`matrix`, `features` and `selectors`: which cells an image has."""

import math

from merge_core.base import limits
from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.codes import Code
from merge_core.base.findings import Related
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.layers.axes import Matrix, conjunction, one_or_many
from merge_core.dialects.tailor.layers.definition import Definition
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.suppressions import Name
from merge_core.schema.messages import complaint
from merge_core.schema.validation import is_valid_value
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, entries_of, entry_of, items_of, string_of

_ALL_AXES = Name("axis")


def read_matrix(notes: Notes, definition: Definition) -> Matrix:
    declared = _read_axes(notes, definition)
    features = _read_values(notes, FEATURE, at(definition.node, "features"))
    if "features" in definition.invalid_fields:
        notes.suppressions.suppress(Name("axis", FEATURE))

    axes = [Axis(name, values) for name, values in declared.items() if values]
    if math.prod(len(axis.values) for axis in axes) > limits.CELLS:
        entry = entry_of(definition.node, "matrix")
        place = entry[0] if entry else definition.node
        cause = f"The matrix goes past the limit of {limits.CELLS:,} cells"
        notes.findings.add(Code.LIMIT_EXCEEDED, place.span.first_line(), cause)
        notes.suppressions.suppress(_ALL_AXES)
        declared, axes = {}, []

    space = CellSpace(axes)
    matrix = Matrix(declared, features, space)
    space.selected = _select(notes, definition, matrix)
    if not definition.is_whole:
        notes.suppressions.suppress(_ALL_AXES)
    if not notes.suppressions.may_report(_ALL_AXES):
        notes.suppressions.suppress_cells(space.every)
    _report_unknown_architectures(notes, definition, space)
    return matrix


def _read_axes(notes: Notes, definition: Definition) -> dict[str, tuple[str, ...]]:
    node = at(definition.node, "matrix")
    if not isinstance(node, Mapping) and "matrix" in definition.invalid_fields:
        notes.suppressions.suppress(_ALL_AXES)
    axes = {}
    last_of_each_name = {key.label: (key, values) for key, values in entries_of(node)}
    for name, (key, values) in last_of_each_name.items():
        notes.occurrence("axis", name, key.content, defines=True)
        axes[name] = _read_values(notes, name, values)
        if not axes[name] or len(axes[name]) < len(items_of(values)):
            notes.suppressions.suppress(Name("axis", name))
        if (values.kind == "list" and not items_of(values)) or _is_blank(values):
            cause = f"The axis {quoted(name)} has no values"
            notes.findings.add(Code.EMPTY_AXIS, key.span, cause, "Give it a value, or remove it.")
    return axes


def _is_blank(node: Node) -> bool:
    return isinstance(node, Scalar) and node.blank


def _read_values(notes: Notes, axis: str, node: Node | None) -> tuple[str, ...]:
    values = [item for item in items_of(node) if isinstance(item, Scalar)]
    firsts: dict[str, Scalar] = {}
    for value in values:
        notes.occurrence("value", value.text, value.content, axis=axis, defines=True)
        first = firsts.setdefault(value.text, value)
        if first is not value and axis != FEATURE:
            cause = f"{quoted(value.text)} is listed twice, so its cells exist twice"
            related = [Related(first.span, "it is first here")]
            notes.findings.add(Code.DUPLICATE_ITEM, value.span, cause, related=related)
    return tuple(value.text for value in values)


def _report_unknown_architectures(notes: Notes, definition: Definition, space: CellSpace) -> None:
    """tailor reads the architecture of each cell that the selectors leave, and of no other."""
    for value in items_of(at(definition.node, "matrix", "arch")):
        if not isinstance(value, Scalar) or is_valid_value(fields.ARCH, value):
            continue
        if notes.suppressions.reportable(space.where("arch", value.text) & space.selected):
            cause, advice, _ = complaint("A value of the axis `arch`", fields.ARCH, value)
            notes.findings.add(Code.INVALID_FIELD, value.span, cause, advice)


def _select(notes: Notes, definition: Definition, matrix: Matrix) -> int:
    """The cells that the selectors leave. Where a problem leaves none, all of them."""
    space = matrix.space
    key, selectors = entry_of(definition.node, "selectors") or (definition.node, None)
    is_sound = "selectors" not in definition.invalid_fields
    if not is_sound and not _has_only_lists(selectors):
        notes.suppressions.suppress_cells(space.every)
    if not isinstance(selectors, Mapping):
        return space.selected

    includes = items_of(at(selectors, "include"))
    included, maybe_included = _cells_of_selectors(notes, matrix, includes)
    excluded, maybe_excluded = _cells_of_selectors(notes, matrix, items_of(at(selectors, "exclude")))
    if not includes:
        included = space.every
    # There is no telling whether the cells of a faulty selector are meant to exist. They are kept, and in doubt.
    for cells in maybe_included:
        included |= cells
    for cells in (*maybe_included, *maybe_excluded):
        notes.suppressions.suppress_cells(cells)
        is_sound = False

    selected = without(included, excluded) & space.selected
    if is_sound and at(definition.node, "matrix") is None:
        notes.findings.add(Code.INVALID_FIELD, key.span, "`selectors` needs a `matrix` to choose from")
    elif is_sound and not selected:
        advice = "Loosen `include` or `exclude`."
        notes.findings.add(Code.EMPTY_SELECTION, key.span, "The selectors leave no cell", advice)
        notes.suppressions.suppress_cells(space.every)
    return selected or space.selected


def _has_only_lists(selectors: Node | None) -> bool:
    entries = entries_of(selectors)
    return bool(entries) and all(key.label in ("include", "exclude") and value.kind == "list" for key, value in entries)


def _cells_of_selectors(notes: Notes, matrix: Matrix, selectors: list[Node]) -> tuple[int, list[int]]:
    """The cells that the sound ones match, and for each faulty one the cells that it may be meant for."""
    matched = 0
    uncertain = []
    for selector in selectors:
        cells, problems = conjunction(notes, matrix, selector, with_features=False)
        notes.findings.extend(problems)
        possible = _possible_cells(notes, matrix, selector)
        if possible is None:
            matched |= cells
        else:
            uncertain.append(possible)
    return matched, uncertain


def _possible_cells(notes: Notes, matrix: Matrix, selector: Node) -> int | None:
    """For a faulty selector, the cells that its sound conditions leave. None if it has no problem."""
    cells = matrix.space.every
    is_invalid = not isinstance(selector, Mapping) and not _is_blank(selector)
    for key, allowed in entries_of(selector):
        axis = key.label
        declared = matrix.positions.get(axis)
        values = one_or_many(allowed)
        is_known = declared is not None and all(string_of(value) in declared for value in values)
        if is_known and notes.suppressions.may_report(Name("axis", axis)):
            cells &= matrix.space.where(axis, *(value.label for value in values))
        else:
            is_invalid = True
    return cells if is_invalid else None
