"""The masker: which parts of an analysis's values and source lines must not be shown.

Any text is searched for credentials when it is about to be shown. `find_secrets` marks the values that
only their place gives away.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from merge_core.base.text import Document, Span
from merge_core.base.words import HIDDEN
from merge_core.model.schema import Schema
from merge_core.secrets.names import could_be_credential, is_reference
from merge_core.secrets.search import generated_words_in, masked, mentions_credential, ranges_in, recognised_in, united
from merge_core.secrets.values import Range
from merge_core.syntax.nodes import Mapping, Node, Scalar

_COMMENT = re.compile(r"(?<!\S)#([^\r\n]*)")
# A line's indentation, and what follows the dashes and the key that it starts with.
LINE = re.compile(r"""(?m)^([ \t]*+)(?:- ++)*+(?:["']?[\w$.-]++["']?:(?!\S)[ \t]*+)?([^\r\n]*)""")
_NEARBY_LINES = 5


def _place(node: Node) -> Span:
    """Where the text stands, so that an anchored value and its aliases are one."""
    return (node.origin or node).span


def _is_empty(scalar: Scalar) -> bool:
    return scalar.value is None or not scalar.text


def _only_placeholders(scalar: Scalar) -> bool:
    """`${NAME}` stays readable wherever it stands."""
    return scalar.text.endswith("}") and is_reference(scalar.text)


def template_node(node: Scalar, template: str | None) -> Scalar:
    """Return the node whose marks apply to a template. One that a dialect has rewritten gets a place of its own."""
    if template is None or template == node.text:
        return node
    return node.document.derive(_detached, _place(node), template)


def _detached(place: Span, text: str) -> Scalar:
    return Scalar(Document(place.path, text), 0, len(text), text, text)


def values_in(node: Node) -> Iterator[Scalar]:
    """The scalars at and below a node, but not its keys."""
    pending = [node]
    while pending:
        inner = pending.pop()
        if isinstance(inner, Scalar):
            yield inner
        elif isinstance(inner, Mapping):
            pending += (value for _, value in inner.written())
        else:
            pending += inner.children()


@dataclass
class Secrecy:
    is_shown: bool = False  # the user has asked to see secrets. They are still never offered or copied.
    # A dialect may drop or rewrite parts of a file, such as a repeated key. It then gives the original and its schema.
    as_written: dict[Document, tuple[Node, Schema]] = field(default_factory=dict)
    unparsed: set[Document] = field(default_factory=set)  # the files that have a syntax error
    marked: list[Scalar] = field(default_factory=list)
    params: list[Scalar] = field(default_factory=list)  # those of the marked that `${name}` puts into other text
    mark_count: int = 0  # This grows whenever anything is hidden or spared.
    _spared: list[Span] = field(default_factory=list)  # switches and paths under a credential's name
    _hidden: dict[Span, set[Range]] = field(default_factory=dict)  # the secret parts of the scalar at a place

    @property
    def masker(self) -> "Secrecy | None":
        """What masks the values that are shown, or None if the user has asked to see secrets."""
        return None if self.is_shown else self

    def hide(self, scalar: Scalar) -> None:
        self.hide_part(scalar, (0, len(scalar.text)))

    def hide_likely(self, scalar: Scalar) -> None:
        """Mark a value whose name suggests a credential, unless it is a switch or a path."""
        if not scalar.text or _only_placeholders(scalar) or could_be_credential(scalar.text):
            self.hide(scalar)
        else:
            self.mark_count += 1
            self._spared.append(_place(scalar))

    def hide_part(self, scalar: Scalar, part: Range) -> None:
        self.mark_count += 1
        if not self.is_marked(scalar):
            self.marked.append(scalar)
        self._hidden.setdefault(_place(scalar), set()).add(part)

    def update(self, other: "Secrecy") -> None:
        """Mark all that is marked there."""
        for scalar in other.marked:
            for part in other._hidden[_place(scalar)]:
                self.hide_part(scalar, part)
        self._spared += other._spared

    def is_marked(self, scalar: Node) -> bool:
        return bool(self._hidden) and _place(scalar) in self._hidden

    def places_of_credentials(self) -> list[Span]:
        """Return where a credential stands, or a variable or a path that stands for one."""
        return [*self._hidden, *self._spared]

    def marked_texts(self) -> Iterator[str]:
        """Yield the marked parts of all values, as they are written."""
        return (scalar.text[start:end] for scalar in self.marked for start, end in united(self._hidden[_place(scalar)]))

    def ranges(self, scalar: Scalar) -> Sequence[Range]:
        """Return where the credentials are in a scalar's text."""
        found = recognised_in(scalar.text)
        if self._hidden and self.is_marked(scalar) and not _is_empty(scalar) and not _only_placeholders(scalar):
            return united([*found, *self._hidden[_place(scalar)]])
        return found

    def text(self, scalar: Scalar) -> str:
        """Return the scalar's text as it may be shown."""
        return _masked(scalar.text, self.ranges(scalar))

    def template(self, node: Node, text: str) -> str:
        """Return a node's template with its credentials masked, and with the variables that would give one."""
        if not isinstance(node, Scalar):
            return HIDDEN if self.is_marked(node) else text
        if node.text != text and (0, len(node.text)) in self._hidden.get(_place(node), ()):
            return HIDDEN
        parts = self._hidden.get(_place(template_node(node, text)), ())
        return _masked(text, united([*parts, *generated_words_in(text)]))

    def holds_secret(self, node: Node) -> bool:
        """Whether there is a credential at or below the node, so that it must not be offered or copied."""
        if isinstance(node, Scalar):
            return bool(self.ranges(node))
        return any(self.ranges(scalar) for scalar in values_in(node))

    def source_spans(self, root: Node) -> list[Span]:
        """Return the parts of a file that must not be quoted."""
        document = root.document
        if self.is_shown:
            return []
        spans: list[Span] = []
        pending = [self.as_written[document][0] if document in self.as_written else root]
        while pending:
            node = pending.pop()
            if isinstance(node, Scalar):
                spans += self._spans_of(node)
            elif not node.origin:
                pending += node.children()
        if document in self.unparsed or root.end == root.start:
            spans += _lines_near_credentials(document, spans)
        spared = [span for span in self._spared if span.document is document]
        return [*spans, *_secret_comments(document, [*spans, *spared])]

    def _spans_of(self, scalar: Scalar) -> list[Span]:
        place = _place(scalar)
        if (0, len(scalar.text)) in self._hidden.get(place, ()) and not _only_placeholders(scalar):
            return [place]
        spans, position = [], place.start
        for start, end in self.ranges(scalar):
            if scalar.content.text == scalar.text:
                spans.append(Span(place.document, scalar.content.start + start, scalar.content.start + end))
                continue
            # With escapes or over several lines, the text is not written letter for letter.
            secret = scalar.text[start:end]
            if place.document.text.count(secret, position, place.end) != 1:
                return [place]
            position = place.document.text.find(secret, position) + len(secret)
            spans.append(Span(place.document, position - len(secret), position))
        return spans


class DeferredSecrecy(Secrecy):
    """Stands for the result of a search that is run only when the first of its fields is read."""

    def __init__(self, is_shown: bool, search: Callable[[], Secrecy]) -> None:
        self.is_shown = is_shown
        self._search = search

    def __getattr__(self, name: str) -> Any:
        self.__dict__ = vars(self._search())
        self.__class__ = Secrecy  # type: ignore[assignment]
        return getattr(self, name)


def _masked(text: str, ranges: Sequence[Range]) -> str:
    return HIDDEN if text and (0, len(text)) in ranges else masked(text, ranges)


def _lines_near_credentials(document: Document, known: list[Span]) -> list[Span]:
    """Return the values on the lines that are near or under any sign of a credential.

    This is for a file that does not parse: its structure is unknown, and the broken line is the one that gets quoted.
    """
    lines = list(LINE.finditer(document.text))
    known_starts = {document.line_at(span.start).start for span in known}
    signs = [line.start() in known_starts or mentions_credential(line[0]) for line in lines]
    spans, depth_of_sign = [], None
    for number, line in enumerate(lines):
        if depth_of_sign is not None and line[0].strip() and len(line[1]) <= depth_of_sign:
            depth_of_sign = None
        if depth_of_sign is not None or any(signs[max(number - _NEARBY_LINES, 0) : number + _NEARBY_LINES + 1]):
            spans.append(Span(document, *line.span(2)))
        if depth_of_sign is None and signs[number]:
            depth_of_sign = len(line[1])
    return spans


def _secret_comments(document: Document, secrets: list[Span]) -> Iterator[Span]:
    """What follows a credential on its line may be an old value, or one that starts with `#` and lacks its quotes."""
    lines = {document.line_at(span.end).start for span in secrets}
    for comment in _COMMENT.finditer(document.text):
        if document.line_at(comment.start()).start in lines:
            yield Span(document, *comment.span(1))
            continue
        for start, end in ranges_in(comment[1]):
            yield Span(document, comment.start(1) + start, comment.start(1) + end)
