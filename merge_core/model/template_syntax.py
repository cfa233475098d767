"""How a string refers to a variable. A dialect gives its syntax to `Variables`, and all other code asks there."""

import re
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.syntax.nodes import Mapping, Node, Scalar

# Literal text and names in turn. It starts and ends with literal text, which may be empty.
Pieces = tuple[str, ...]


class Reference(NamedTuple):
    """One use of a variable in a file."""

    name: str
    span: Span  # The whole reference, with its delimiters.
    name_span: Span  # The name alone, if it is written letter for letter.
    closed: bool


class TemplateSyntax:
    """A name between an opening delimiter and a closing character. A reference that is never closed is literal text."""

    def __init__(self, opening: str, closing: str) -> None:
        self.opening = opening
        self.closing = closing
        start, end = re.escape(opening), re.escape(closing)
        self._closed = re.compile(f"{start}([^{end}]*){end}")
        self._closed_or_not = re.compile(f"{start}([^{end}]*)({end}?)")
        self._being_typed = re.compile(rf"{start}([^\s{re.escape(opening[-1])}{end}]*)$")

    def reference_to(self, name: str) -> str:
        return f"{self.opening}{name}{self.closing}"

    def is_name(self, name: str) -> bool:
        """Say whether a user can write a reference to this name."""
        return self.closing not in name

    def is_template(self, text: str) -> bool:
        """Say whether a text contains a reference, closed or not."""
        return self.opening in text

    def split(self, template: str) -> Pieces:
        return tuple(self._closed.split(template))

    def names_in(self, template: str) -> list[str]:
        return self._closed.findall(template)

    def literal_text(self, template: str) -> str:
        """Return the text that is left of a template without its references."""
        return self._closed.sub("", template)

    def name_being_typed(self, before_cursor: str) -> str | None:
        """Return the start of a name if the text ends inside a reference, and None otherwise."""
        found = self._being_typed.search(before_cursor)
        return found[1] if found else None

    def templates_in(self, node: Node) -> list[Scalar]:
        """Return the values at and below a node that are templates."""
        if isinstance(node, Scalar):
            return [node] if self.is_template(node.text) else []
        values = [value for _, value in node.entries] if isinstance(node, Mapping) else node.children()
        return [found for value in values for found in self.templates_in(value)]

    def references(self, node: Scalar) -> list[Reference]:
        """Return a scalar's references with their positions in its file."""
        source = (node.origin or node).span
        return source.document.derive(self._locate_references, source, node.text, node.style)

    def _locate_references(self, source: Span, text: str, style: str) -> list[Reference]:
        result = []
        # The first line of a block scalar holds only its indicator and a comment.
        position = source.first_line().end if style in ("|", ">") else source.start
        for found in self._closed_or_not.finditer(text):
            name, closed = found[1], bool(found[2])
            written = found[0] if closed else found[0].split()[0]
            start = source.document.text.find(written, position, source.end)
            if start < 0:  # It is written with escapes, or folded over lines.
                result.append(Reference(name, source.first_line(), source.first_line(), closed))
                continue
            position = start + len(written)
            span = Span(source.document, start, position)
            name_span = Span(source.document, start + len(self.opening), position - 1) if closed else span
            result.append(Reference(name, span, name_span, closed))
        return result


DOLLAR_BRACES = TemplateSyntax("${", "}")
