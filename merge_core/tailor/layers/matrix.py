"""`matrix`, `selectors` and `match`: which cells there are, and which of them a condition holds for."""

import math
from collections.abc import Sequence

from merge_core.base import limits
from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.findings import Finding, Related
from merge_core.base.words import listed, quoted
from merge_core.editing import edits
from merge_core.model.conform import complaint, conforms
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    at,
    entries_of,
    entry_of,
    items_of,
    narrowest,
    scalars_of,
    string_of,
)
from merge_core.syntax.nodes import Sequence as ListNode
from merge_core.syntax.syntax_faults import repeated
from merge_core.tailor.format import fields
from merge_core.tailor.format.fields import FEATURE
from merge_core.tailor.image import Image

_SIDES = ("include", "exclude")


def read_matrix(image: Image, definition: Node, frame: Sequence[Axis]) -> None:
    matrix = at(definition, "matrix")
    vague = set()
    for name, (key, node) in {entry[0].label: entry for entry in entries_of(matrix)}.items():
        values = [item for item in items_of(node) if isinstance(item, Scalar)]
        image.axes[name] = tuple(value.text for value in values)
        image.mention("axis", name, key.content, defines=True)
        _declare(image, name, values)
        if not values or len(values) < len(items_of(node)):
            vague.add(name)
        if (isinstance(node, ListNode) and not node.items) or (isinstance(node, Scalar) and node.blank):
            advice = "Give it a value, or remove it."
            image.findings.add("empty-axis", key.span, f"The axis {quoted(name)} has no values", advice)
        for value in values if name == "arch" else ():
            if not conforms(fields.ARCH, value):
                cause, advice, _ = complaint("A value of the axis `arch`", fields.ARCH, value)
                image.findings.add("invalid-field", value.span, cause, advice)
    if "features" in image.vague_fields:
        vague.add(FEATURE)
    image.vague_axes = vague if isinstance(matrix, Mapping) or "matrix" not in image.vague_fields else None
    features = [item for item in items_of(at(definition, "features")) if isinstance(item, Scalar)]
    image.features = [feature.text for feature in features]
    _declare(image, FEATURE, features)

    axes = frame or [Axis(name, values) for name, values in image.axes.items() if values]
    if math.prod(len(axis.values) for axis in axes) > limits.CELLS:
        entry = entry_of(definition, "matrix")
        cause = f"The matrix goes past the limit of {limits.CELLS:,} cells"
        image.findings.add("limit-exceeded", (entry[0] if entry else definition).span.first_line(), cause)
        image.axes, image.vague_axes, axes = {}, None, []
    image.space = CellSpace(axes)
    for name, declared in image.axes.items() if frame else ():
        image.space.selected &= image.space.where(name, *declared)
    if image.vague_axes is None:
        image.findings.unknown = image.space.every
    _select(image, definition, matrix is not None)


def _declare(image: Image, axis: str, values: list[Scalar]) -> None:
    firsts: dict[str, Scalar] = {}
    for value in values:
        image.mention("value", value.text, value.content, axis=axis, defines=True)
        if (first := firsts.setdefault(value.text, value)) is not value and axis != FEATURE:
            cause = f"{quoted(value.text)} is listed twice, so its cells exist twice"
            image.findings.add("duplicate-item", value.span, cause, related=[Related(first.span, "it is first here")])


def is_vague(image: Image, axis: str) -> bool:
    return image.vague_axes is None or axis in image.vague_axes


def declared_values(image: Image, axis: str) -> Sequence[str] | None:
    return image.features if axis == FEATURE else image.axes.get(axis)


def _select(image: Image, definition: Node, has_matrix: bool) -> None:
    space = image.space
    entry = entry_of(definition, "selectors")
    key, selectors = entry or (definition, None)
    sound = "selectors" not in image.vague_fields
    if not sound and not _has_only_lists(selectors):
        image.findings.unknown = space.every
    if not isinstance(selectors, Mapping):
        return
    chosen = {"include": 0 if items_of(at(selectors, "include")) else space.every, "exclude": 0}
    for side in _SIDES:
        for selector in items_of(at(selectors, side)):
            cells, faults = _conjunction(image, selector, with_features=False)
            image.findings.extend(faults)
            possible = _possible(image, selector)
            if possible is not None:
                # There is no telling whether these cells are meant to exist.
                image.findings.unknown |= possible
                cells, sound = possible if side == "include" else 0, False
            chosen[side] |= cells
    selected = without(chosen["include"], chosen["exclude"]) & space.selected
    if not has_matrix and sound:
        image.findings.add("invalid-field", key.span, "`selectors` needs a `matrix` to choose from")
    elif not selected and sound:
        image.findings.add("empty-selection", key.span, "The selectors leave no cell", "Loosen `include` or `exclude`.")
        image.findings.unknown = space.every
    space.selected = selected or space.selected


def _has_only_lists(selectors: Node | None) -> bool:
    entries = entries_of(selectors)
    return bool(entries) and all(key.label in _SIDES and value.kind == "list" for key, value in entries)


def _possible(image: Image, selector: Node) -> int | None:
    """For a faulty selector, the cells that its sound conditions leave. None if it has no fault."""
    cells = image.space.every
    faulty = not isinstance(selector, Mapping) and not (isinstance(selector, Scalar) and selector.blank)
    for key, allowed in entries_of(selector):
        values = [string_of(value) for value in (allowed.items if isinstance(allowed, ListNode) else [allowed])]
        if key.label in image.axes and not is_vague(image, key.label) and {*values} <= {*image.axes[key.label]}:
            cells &= image.space.where(key.label, *(value or "" for value in values))
        else:
            faulty = True
    return cells if faulty else None


def _conjunction(image: Image, node: Node, with_features: bool) -> tuple[int, list[Finding]]:
    """The cells that a map from axis to values matches, and its names that are not declared."""
    cells, faults = image.space.every, []
    for key, allowed in entries_of(node):
        axis, values = key.label, [value for value in scalars_of(allowed) if isinstance(value.value, str)]
        is_feature = with_features and axis == FEATURE
        declared = image.features if is_feature else image.axes.get(axis)
        if not is_feature:
            image.mention("axis", axis, key.content)
        for value in values:
            image.mention("value", value.text, value.content, axis=axis)
        if declared is None and not is_vague(image, axis):
            advice, fixes = edits.suggestion(key, image.axes, declared_words("axes", list(image.axes)))
            faults.append(
                Finding("unknown-axis", key.span, f"The matrix has no axis {quoted(axis)}", advice, fixes=fixes)
            )
        known = set(declared or ())
        for value in values if declared is not None and not is_vague(image, axis) else ():
            if value.text not in known:
                advice, fixes = edits.suggestion(value, declared or (), declared_words("values", declared or ()))
                cause = undeclared_value(axis, value.text)
                faults.append(Finding("unknown-axis-value", value.span, cause, advice, fixes=fixes))
        names = [value.text for value in values if value.text in known]
        cells = (cells if names else 0) if is_feature else cells & image.space.where(axis, *names)
    return cells, faults


def undeclared_value(axis: str, value: str) -> str:
    holder = "`features` has" if axis == FEATURE else f"The axis {quoted(axis)} has"
    return f"{holder} no value {quoted(value)}"


def declared_words(noun: str, names: Sequence[str]) -> str:
    return f"The {noun} are {listed(names, 'and')}." if names else f"image.yaml declares no {noun} for it."


def _is_leaf(node: Node) -> bool:
    return isinstance(node, Mapping) and all(
        string_of(value) is not None
        for key, allowed in node.entries
        for value in (key, *(allowed.items if isinstance(allowed, ListNode) else [allowed]))
    )


class Match:
    """A fragment's `match`. tailor tries `all`, `any`, `not` and a plain map in turn, and takes the first that fits."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.undeclared: list[Finding] = []
        self._forms: dict[int, str | None] = {}

    def cells(self, key: Node | None, node: Node) -> int | None:
        """None, with the fault reported, if the condition is malformed."""
        if self._form(node) is None:
            self._refuse(key, node)
            return None
        return self._evaluate(node)

    def _operands(self, node: Node, form: str) -> list[Node] | None:
        operand = at(node, form)
        if form == "not":
            return [operand] if operand else None
        return operand.items if isinstance(operand, ListNode) else None

    def _form(self, node: Node) -> str | None:
        if id(node) not in self._forms:
            self._forms[id(node)] = "leaf" if _is_leaf(node) else None
            for form in ("all", "any", "not"):
                operands = self._operands(node, form)
                if operands is not None and all(self._form(operand) for operand in operands):
                    self._forms[id(node)] = form
                    break
        return self._forms[id(node)]

    def _evaluate(self, node: Node) -> int:
        assert isinstance(node, Mapping)
        form, every = self._form(node) or "", self.image.space.every
        for key, _ in node.shadowed:
            last = node.entry(key.label)
            self.image.findings.take(repeated(last[0] if last else key, key, refused=key.label == form != "leaf"))
        if form == "leaf":
            cells, faults = _conjunction(self.image, node, with_features=True)
            self.undeclared += faults
            return cells
        for key, _ in node.entries:
            if key.label != form:
                cause = f"tailor ignores {quoted(key.label)} beside `{form}`"
                self.image.findings.add("ignored-key", key.span, cause, "List both conditions under `all`.")
        cells = 0 if form == "any" else every
        for operand in self._operands(node, form) or ():
            inner = self._evaluate(operand)
            cells = cells | inner if form == "any" else cells & (inner if form == "all" else every ^ inner)
        return cells

    def _refuse(self, key: Node | None, node: Node) -> None:
        findings = self.image.findings
        if not isinstance(node, Mapping):
            cause, _, _ = complaint("A condition", fields.MATCH, node)
            findings.add("invalid-field", narrowest(key, node), cause, "Write it as `axis: value`.")
            return
        for name, value in node.entries:
            operands = self._operands(node, name.label) if name.label in ("all", "any", "not") else None
            if operands is not None:
                for operand in operands:
                    if self._form(operand) is None:
                        self._refuse(None, operand)
                continue
            shape = fields.MATCH.under(name.label)
            for part in (name, *(value.items if isinstance(value, ListNode) else [value])):
                if string_of(part) is None:
                    cause, advice, fixes = complaint(quoted(name.label), shape, part)
                    code = (
                        "misplaced-directive"
                        if any(k.label[:1] == "$" for k, _ in entries_of(part))
                        else "invalid-field"
                    )
                    findings.add(code, narrowest(name, part), cause, advice, fixes=fixes)
