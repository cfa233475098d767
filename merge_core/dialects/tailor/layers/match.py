"""A fragment's `match`: the cells that it holds for."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import is_directive
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers.axes import conjunction, one_or_many
from merge_core.schema.messages import complaint
from merge_core.syntax.nodes import Mapping, Node, Sequence, at, entries_of, narrowest, string_of
from merge_core.syntax.syntax_errors import repeated

_OPERATORS = ("all", "any", "not")
_PLAIN = "plain"  # a map from axis to values


class Match:
    """tailor tries `all`, `any`, `not` and a plain map in turn, and takes the first form that fits."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.undeclared: list[Finding] = []  # names that never match; how much that matters depends on the rest
        self._forms: dict[Node, str | None] = {}

    def cells(self, key: Node | None, node: Node) -> int | None:
        """None, with the problem reported, if the condition is malformed."""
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
    """None if the node has no such operator, or not with the right kind of value."""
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
