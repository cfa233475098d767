"""Compose's `$NAME` and `${NAME:-default}`, evaluated with the env files alone and never with the shell."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from merge_core.base import limits
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.model.template_syntax import Pieces, Reference, TemplateSyntax
from merge_core.syntax.nodes import Node, Scalar

NAME = "[A-Za-z_][A-Za-z0-9_]*"
_OPENING = re.compile(rf"\$(?:\$|({NAME})|(\{{)(?:({NAME})(?:\}}|(:?[-+?])))?)")
# Compose skips the character after each `{` when it looks for the closing brace.
_BRACE = re.compile(r"\{.?|\}")
_ANY_NAME = re.compile(rf"\$(?:\$|\{{?({NAME}(?:@\d+(?=\}}))?))")
_PLAIN_REFERENCE = re.compile(rf"\$(?:\$|\{{({NAME}(?:@\d+)?)\}})")
# Linux passes no longer value to a process, and variables that repeat each other could otherwise fill the memory.
_MAX_GROWTH = 128 * 1024


class Variable(NamedTuple):
    """One assignment of a value to a name."""

    key: Scalar
    value: Scalar


Lookup = Callable[[str], Variable | None]
Place = tuple[Document, int, int]  # A span will do, and a plain tuple is quicker to make for each line of a long list.


class Value(NamedTuple):
    """The text of a variable or a template."""

    text: str
    is_unknown: bool  # Only the user's shell can complete it. The text has `${NAME}` for each missing part.

    @staticmethod
    def of(variable: Variable | None) -> "Value | None":
        return Value(text_of(variable.value), is_unknown(variable.value)) if variable else None

    @property
    def is_blank(self) -> bool:
        return not (SYNTAX.literal_text(self.text) if self.is_unknown else self.text)


class _Invalid(Exception):
    """A template cannot be evaluated. The arguments are the code, the cause and the advice."""


class Substitution(NamedTuple):
    """One use of a variable in a text."""

    start: int
    end: int
    name: str  # This is empty if the syntax is invalid.
    operator: str = ""
    operand: str = ""

    def takes_operand(self, value: Value | None) -> bool:
        is_set = value is not None and not (self.operator.startswith(":") and value.is_blank)
        return self.operator.endswith("+" if is_set else "-")


class Evaluation(NamedTuple):
    """What a text amounts to, wherever it stands."""

    variables: dict[str, Variable | None]
    resolved: str
    is_unknown: bool
    error: tuple[Code, str, str] | None = None  # These are the code, the cause and the advice.


_NOTHING = Evaluation({}, "", False)


def evaluation_of(text: str, lookup: Lookup) -> Evaluation:
    variables = {name: lookup(name) for name in SYNTAX.names_in(text)}
    values = tuple((name, Value.of(variable)) for name, variable in variables.items())
    try:
        return Evaluation(variables, *_evaluate(text, values))
    except _Invalid as error:
        code, cause, advice = error.args
        return Evaluation(variables, "", True, (code, cause, advice))


class Template(Scalar):
    """A string with a `$` in it. Its `text` and `value` stay as written, so that showing it reveals no variable."""

    __slots__ = ("is_unknown", "problem", "resolved", "variables")

    def __init__(self, place: Place, text: str, style: str, evaluation: Evaluation) -> None:
        document, start, end = place
        Scalar.__init__(self, document, start, end, text, text, style)
        self.variables, self.resolved, self.is_unknown, error = evaluation
        self.problem = Finding(error[0], self.span.first_line(), *error[1:]) if error else None

    def simplified(self, name_of: Callable[[str, Variable | None], str], text: str | None = None) -> str:
        """Rewrite the text with a plain `${NAME}` for each value that it takes, which is what the core can expand.

        What the shell may still set stays as written. `name_of` gives the name under which the core knows a variable.
        """
        text = self.text if text is None else text
        pieces = []
        for literal, use in _pieces(text):
            pieces.append(literal)
            if use is None:
                break
            variable = self.variables.get(use.name)
            if not use.name or (variable and use.operator.endswith("+") and not use.takes_operand(Value.of(variable))):
                continue
            if variable is None:
                pieces.append(self._left_to_shell(text, use, name_of))
            elif use.takes_operand(Value.of(variable)):
                pieces.append(self.simplified(name_of, use.operand))
            else:
                pieces.append(f"${{{name_of(use.name, variable)}}}")
        return "".join(pieces)

    def _left_to_shell(self, text: str, use: Substitution, name_of: Callable[[str, Variable | None], str]) -> str:
        if use.operator:
            operand = self.simplified(name_of, use.operand) if use.takes_operand(None) else use.operand
            inner = filter(None, map(self.variables.get, SYNTAX.names_in(use.operand)))
            if any(re.search(r"[{}\n]", text_of(variable.value)) for variable in inner):
                return operand if use.takes_operand(None) else f"${{{use.name}{use.operator}}}"
            return f"${{{use.name}{use.operator}{operand}}}"
        if name_of(use.name, None) != use.name:
            # The name has a value elsewhere in the stack. This spelling means the same, and the core leaves it alone.
            return f"${{{use.name}-}}"
        return f"${{{use.name}}}" if text.startswith("$", use.end) else text[use.start : use.end]


@lru_cache(maxsize=4096)
def _evaluate(text: str, values: tuple[tuple[str, Value | None], ...], depth: int = 0) -> Value:
    if depth > limits.NESTING:
        raise _Invalid(Code.LIMIT_EXCEEDED, f"These variables are nested more than {limits.NESTING} deep", "")
    result, is_open, by_name = "", False, dict(values)
    for literal, use in _pieces(text):
        result += literal.replace("$$", "$")
        if use is None:
            break
        if not use.name:
            advice = "Write `${NAME}` or `${NAME:-default}`, or `$$` for a literal `$`."
            raise _Invalid(Code.INVALID_INTERPOLATION, "Compose cannot interpolate this `${`", advice)
        value = part = by_name.get(use.name)
        if use.takes_operand(value):
            part = _evaluate(use.operand, values, depth + 1)
        elif use.operator.endswith("+"):
            part = Value("", False)
        elif part is None or (use.operator == ":?" and part.is_blank):
            part = Value(f"${{{use.name}}}", True)
        result += part.text
        is_open = is_open or part.is_unknown or (value is not None and value.is_unknown)
        if len(result) > len(text) + _MAX_GROWTH:
            raise _Invalid(Code.LIMIT_EXCEEDED, f"This text grows by more than {_MAX_GROWTH >> 10} KiB", "")
    return Value(result, is_open)


@lru_cache(maxsize=4096)
def substitutions(text: str) -> tuple[Substitution, ...]:
    """Return the outermost uses of variables in a text."""
    found, position = [], 0
    while opening := _OPENING.search(text, position):
        bare_name, brace, name, operator = opening.groups("")
        start, position = opening.span()
        if operator and (closing := _closing_brace(text, start)) >= 0:
            found.append(Substitution(start, closing + 1, name, operator, text[position:closing]))
            position = closing + 1
        elif bare_name or brace:
            found.append(Substitution(start, position, "" if operator else bare_name or name))
    return tuple(found)


def _closing_brace(text: str, start: int) -> int:
    """Return the offset of the brace that balances a `${`, or else that of the last one on the line, or else -1."""
    line_end = text.find("\n", start)
    last = text.rfind("}", start, len(text) if line_end < 0 else line_end)
    depth = 0
    for brace in _BRACE.finditer(text, start, last + 1):
        depth += -1 if brace[0] == "}" else 1
        if not depth:
            return brace.start()
    return last


def _pieces(text: str) -> Iterator[tuple[str, Substitution | None]]:
    position = 0
    for use in substitutions(text):
        yield text[position : use.start], use
        position = use.end
    yield text[position:], None


def string_at(place: Span, text: str, lookup: Lookup, style: str = "") -> Scalar:
    """Return the node of a string that Compose interpolates."""
    if "$" not in text:
        return Scalar(*place, text, text, style)
    return Template(place, text, style, evaluation_of(text, lookup))


def rewritten(node: Scalar, text: str, place: Span | None = None) -> Scalar:
    """Return a string that is made from a node's text, and that sees the same variables."""
    variables = node.variables if isinstance(node, Template) else {}
    return string_at(place or (node.origin or node).span, text, variables.get, node.style)


def remainder(node: Scalar, offset: int, place: Place) -> Scalar:
    """Return what follows a start that has no `$`. It needs no evaluation of its own."""
    text = node.text[offset:]
    if not isinstance(node, Template):
        return Scalar(*place, text, text, node.style)
    if node.problem:
        return rewritten(node, text, Span(*place))
    template = Template(place, text, node.style, _NOTHING)
    template.variables, template.resolved, template.is_unknown = node.variables, node.resolved[offset:], node.is_unknown
    return template


def escaped(text: str) -> str:
    return text.replace("$", "$$")


def text_of(node: Node | None) -> str:
    """Return the text that Compose makes of a scalar. That of null, a list or a map is empty."""
    if isinstance(node, Template):
        return node.resolved
    if not isinstance(node, Scalar) or node.value is None:
        return ""
    return node.value if isinstance(node.value, str) else str(node.value).lower()


def is_unknown(node: Node | None) -> bool:
    return isinstance(node, Template) and node.is_unknown


def depends_on_shell(node: Node) -> bool:
    """Return whether a value uses a variable that no env file sets, even one with a default."""
    if isinstance(node, Template):
        return node.is_unknown or None in node.variables.values()
    return any(map(depends_on_shell, node.children()))


def variables_behind(node: Node | None) -> set[Variable]:
    """Return the variables that go into a string, directly or through other variables."""
    found: set[Variable] = set()
    pending = [node]
    while pending:
        if isinstance(template := pending.pop(), Template):
            new = set(filter(None, template.variables.values())) - found
            found |= new
            pending += [variable.value for variable in new]
    return found


class _ComposeSyntax(TemplateSyntax):
    """It finds the names in every form, but splits a text only at the plain `${NAME}` of `Template.simplified`."""

    def is_name(self, name: str) -> bool:
        return re.fullmatch(NAME, name) is not None

    def is_template(self, text: str) -> bool:
        return "$" in text and bool(self.names_in(text))

    def names_in(self, template: str) -> list[str]:
        return [name for name in _ANY_NAME.findall(template) if name]

    def split(self, template: str) -> Pieces:
        pieces, position = [], 0
        for found in _PLAIN_REFERENCE.finditer(template):
            if found[1]:
                pieces += [template[position : found.start()], found[1]]
                position = found.end()
        return (*pieces, template[position:])

    def literal_text(self, template: str) -> str:
        return "".join(self.split(template)[::2])

    def _locate_references(self, source: Span, text: str, style: str) -> list[Reference]:
        start = source.first_line().end if style in ("|", ">") else source.start
        return list(self._references_between(source, start, source.end, 0))

    def _references_between(self, source: Span, start: int, end: int, depth: int) -> Iterator[Reference]:
        document = source.document
        for use in substitutions(document.text[start:end]):
            if use.name and depth < limits.NESTING:
                whole = Span(document, start + use.start, start + use.end)
                name_start = document.text.index(use.name, whole.start)
                yield Reference(use.name, whole, Span(document, name_start, name_start + len(use.name)), True)
                yield from self._references_between(source, whole.end - 1 - len(use.operand), whole.end - 1, depth + 1)


SYNTAX = _ComposeSyntax("${", "}")
