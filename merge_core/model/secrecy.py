"""What of an analysis must not be shown.

Any text is searched for credentials when it is about to be shown. A dialect adds the values that only their place
gives away: those under a telling name, after a flag, or in a field that is meant for one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from merge_core.base.text import Document, Span
from merge_core.base.words import HIDDEN
from merge_core.secrets.names import could_be_credential, is_reference, names_credential
from merge_core.secrets.search import masked, ranges_in, ranges_in_arguments, united
from merge_core.secrets.tokens import random_words
from merge_core.secrets.values import Range
from merge_core.syntax.nodes import Mapping, Node, Scalar

_COMMENT = re.compile(r"(?<!\S)#([^\r\n]*)")
# A `value` that stands at most two lines below its name, as in `password: {type: plain-text, value: x}`.
_NAMED_VALUE = r"""\b(\w{1,40}):(?=(?:[^\n]{0,200}\n){0,2}?[^\n]{0,200}?\bvalue:[ \t]*("[^"\n]*|'[^'\n]*|[^,}\n]+))"""


def _place(node: Node) -> Span:
    """Where the text stands, so that an anchored value and its aliases are one."""
    return (node.origin or node).span


def _is_empty(scalar: Scalar) -> bool:
    return scalar.value is None or not scalar.text


def _only_placeholders(scalar: Scalar) -> bool:
    """`${NAME}` stays readable wherever it stands."""
    return scalar.text.endswith("}") and is_reference(scalar.text)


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
    unparsed: set[Document] = field(
        default_factory=set
    )  # files in which nothing can be told apart, as they don't parse
    # A dialect may drop or rewrite parts of a file, such as a repeated key. Its source lines still have them.
    as_written: dict[Document, Node] = field(default_factory=dict)
    marked: list[Scalar] = field(default_factory=list)
    params: list[Scalar] = field(default_factory=list)  # those of the marked that `${name}` puts into other text
    _spared: list[Span] = field(default_factory=list)  # switches and paths under a credential's name
    _hidden: dict[Span, set[Range]] = field(default_factory=dict)  # the secret parts of the scalar at a place

    @property
    def masker(self) -> "Secrecy | None":
        """What masks the values that are shown, or None if the user has asked to see secrets."""
        return None if self.is_shown else self

    def hide(self, node: Node) -> None:
        """Marks every value at and below the node."""
        for scalar in values_in(node):
            self.hide_part(scalar, (0, len(scalar.text)))

    def hide_likely(self, node: Node) -> None:
        """Marks what stands under a name that suggests a credential, except switches and paths."""
        for scalar in values_in(node):
            if not scalar.text or _only_placeholders(scalar) or could_be_credential(scalar.text):
                self.hide(scalar)
            else:
                self._spared.append(_place(scalar))

    def hide_arguments(self, arguments: Sequence[Node]) -> None:
        scalars = [argument for argument in arguments if isinstance(argument, Scalar)]
        for index, part in ranges_in_arguments([scalar.text for scalar in scalars]):
            self.hide_part(scalars[index], part)

    def hide_random_words(self, node: Node) -> None:
        """For where tokens are usual. Elsewhere such a word is more likely a piece of a certificate."""
        for scalar in values_in(node):
            for word in random_words(scalar.text):
                self.hide_part(scalar, word)

    def hide_part(self, scalar: Scalar, part: Range) -> None:
        if not self.is_marked(scalar):
            self.marked.append(scalar)
        self._hidden.setdefault(_place(scalar), set()).add(part)

    def is_marked(self, scalar: Node) -> bool:
        return bool(self._hidden) and _place(scalar) in self._hidden

    def ranges(self, scalar: Scalar) -> Sequence[Range]:
        """The credentials in a scalar's text."""
        if self.is_marked(scalar) and not _is_empty(scalar) and not _only_placeholders(scalar):
            return united([*self._hidden[_place(scalar)], *ranges_in(scalar.text)])
        return ranges_in(scalar.text)

    def text(self, scalar: Scalar) -> str:
        """The scalar's text as it may be shown."""
        ranges = self.ranges(scalar)
        if not ranges:
            return scalar.text
        return HIDDEN if ranges[0] == (0, len(scalar.text)) else masked(scalar.text, ranges)

    def holds_secret(self, node: Node) -> bool:
        """Whether there is a credential at or below the node, so that it must not be offered or copied."""
        if isinstance(node, Scalar):
            return bool(self.ranges(node))
        return any(self.ranges(scalar) for scalar in values_in(node))

    def source_spans(self, root: Node) -> list[Span]:
        """The parts of a file that must not be quoted."""
        document = root.document
        if self.is_shown:
            return []
        if document in self.unparsed:
            return [Span(document, 0, len(document.text))]
        spans, pending = list(_likely_in_source(root)), [self.as_written.get(document, root)]
        while pending:
            node = pending.pop()
            if isinstance(node, Scalar):
                spans += self._spans_of(node)
            elif not node.origin:
                pending += node.children()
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


def _likely_in_source(root: Node) -> Iterator[Span]:
    """The parser stops at a fault, but the line with the fault is the very one that gets quoted."""
    document = root.document
    for found in re.finditer(_NAMED_VALUE, document.text):
        if names_credential(found[1]) and could_be_credential(found[2].strip("\"'")):
            yield Span(document, *found.span(2))
    unread = document.line_at(root.end).start
    for start, end in ranges_in(document.text[unread:]):
        if unread + end > root.end:
            yield Span(document, unread + start, unread + end)


def _secret_comments(document: Document, secrets: list[Span]) -> Iterator[Span]:
    """What follows a credential on its line may be an old value, or one that starts with `#` and lacks its quotes."""
    lines = {document.line_at(span.end).start for span in secrets}
    for comment in _COMMENT.finditer(document.text):
        if document.line_at(comment.start()).start in lines:
            yield Span(document, *comment.span(1))
            continue
        for start, end in ranges_in(comment[1]):
            yield Span(document, comment.start(1) + start, comment.start(1) + end)
