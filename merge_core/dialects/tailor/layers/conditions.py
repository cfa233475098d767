"""Conditions on axes, as selectors and a fragment's `match` write them."""

from collections.abc import Collection

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import is_directive
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes
from merge_core.model.suppressions import Name
from merge_core.schema.messages import complaint
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, at, entries_of, narrowest, scalars_of, string_of
from merge_core.syntax.syntax_errors import repeated

_OPERATORS = ("all", "any", "not")
_PLAIN = "plain"  # a map from axis to values


def one_or_many(node: Node) -> list[Node]:
    """Return what a condition allows for an axis: the items of a list, or the single value."""
    return node.items if isinstance(node, Sequence) else [node]


def conjunction(image: Image, node: Node, with_features: bool) -> tuple[int, list[Finding]]:
    """Return the cells that a map from axis to values matches, and the problems of its names that are not declared."""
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


class Match:
    """tailor tries `all`, `any`, `not` and a plain map in turn, and takes the first form that fits."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.undeclared: list[Finding] = []  # names that never match; how much that matters depends on the rest
        self._forms: dict[Node, str | None] = {}

    def cells(self, key: Node | None, node: Node) -> int | None:
        """Return the cells that a condition holds for. If it is malformed, report that and return None."""
        if self._form(node) is None:
            self._refuse(key, node)
            return None
        return self._evaluate(node)

    def _form(self, node: Node) -> str | None:
        if node not in self._forms:
            self._forms[node] = self._first_form_that_fits(node)
        return self._forms[node]

    def _first_form_that_fits(self, node: Node) -> str | None:
        for operator in _OPERATORS:
            operands = _operands(node, operator)
            if operands is not None and all(self._form(operand) for operand in operands):
                return operator
        return _PLAIN if _is_plain(node) else None

    def _evaluate(self, node: Node) -> int:
        form = self._form(node)
        assert isinstance(node, Mapping) and form is not None
        for key, _ in node.shadowed:
            last = node.entry(key.label)
            is_refused = form != _PLAIN and key.label == form
            self.image.findings.take(repeated(last[0] if last else key, key, is_refused))
        if form == _PLAIN:
            cells, problems = conjunction(self.image, node, with_features=True)
            self.undeclared += problems
            return cells

        for key, _ in node.entries:
            if key.label != form:
                cause = f"tailor ignores {quoted(key.label)} beside `{form}`"
                self.image.findings.add(Code.IGNORED_KEY, key.span, cause, "List both conditions under `all`.")
        cells = 0 if form == "any" else self.image.space.every
        for operand in _operands(node, form) or ():
            holding = self._evaluate(operand)
            if form == "any":
                cells |= holding
            elif form == "all":
                cells &= holding
            else:
                cells = without(cells, holding)
        return cells

    def _refuse(self, key: Node | None, node: Node) -> None:
        if not isinstance(node, Mapping):
            cause, _, _ = complaint("A condition", fields.MATCH, node)
            self.image.findings.add(Code.INVALID_FIELD, narrowest(key, node), cause, "Write it as `axis: value`.")
            return
        for name, value in node.entries:
            operands = _operands(node, name.label)
            if operands is None:
                self._refuse_non_strings(name, value)
                continue
            for operand in operands:
                if self._form(operand) is None:
                    self._refuse(None, operand)

    def _refuse_non_strings(self, name: Node, value: Node) -> None:
        schema = fields.MATCH.under(name.label)
        for part in (name, *one_or_many(value)):
            if string_of(part) is None:
                cause, advice, fixes = complaint(quoted(name.label), schema, part)
                has_directive = any(is_directive(key) for key, _ in entries_of(part))
                code = Code.MISPLACED_DIRECTIVE if has_directive else Code.INVALID_FIELD
                self.image.findings.add(code, narrowest(name, part), cause, advice, fixes=fixes)


def _operands(node: Node, operator: str) -> list[Node] | None:
    """Return an operator's operands, or None if the node lacks it or gives it the wrong kind of value."""
    operand = at(node, operator)
    if operand is None or operator not in _OPERATORS:
        return None
    if operator == "not":
        return [operand]
    return operand.items if isinstance(operand, Sequence) else None


def _is_plain(node: Node) -> bool:
    if not isinstance(node, Mapping):
        return False
    return all(string_of(part) is not None for key, allowed in node.entries for part in (key, *one_or_many(allowed)))
