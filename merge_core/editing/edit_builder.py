"""Builds an edit in several steps, each of which sees the text that the previous one produced."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from merge_core.base.edits import Create, Delete, Edit, Refusal, Replace
from merge_core.base.text import Document, Span
from merge_core.editing import removal, splice
from merge_core.editing.members import Member, member_with_value, members_of, parse_as_written
from merge_core.editing.splice import OffsetMap
from merge_core.syntax.nodes import Node


class NodeAddress(NamedTuple):
    """The keys and indexes that lead to a value. Unlike a span, it stays valid when the text around it changes."""

    document: Document  # any version of the file
    steps: tuple[str | int, ...] = ()

    def under(self, *steps: str | int) -> "NodeAddress":
        return NodeAddress(self.document, (*self.steps, *steps))

    @property
    def parent(self) -> "NodeAddress":
        return NodeAddress(self.document, self.steps[:-1])


def step_to(member: Member) -> str | int:
    return member.key.label if member.key else member.index


def address_of(member: Member) -> NodeAddress:
    above = address_of(member.parent) if member.parent else NodeAddress(member.document)
    return above.under(step_to(member))


def address_of_value(node: Node) -> NodeAddress:
    holder = member_with_value(node)
    return address_of(holder) if holder else NodeAddress(node.document)


class EditBuilder:
    def __init__(self) -> None:
        self._original: dict[str, Document] = {}  # the original text of each changed file
        self._latest: dict[str, Document] = {}
        self._newlines: dict[str, str] = {}  # the line break of each new file
        self._deleted: dict[str, Delete] = {}

    def create(self, path: str, newline: str, text: str = "") -> NodeAddress:
        self._newlines[path] = newline
        self._latest[path] = Document(path, text)
        return NodeAddress(self._latest[path])

    def delete(self, path: str) -> None:
        self._deleted[path] = Delete(path)

    def document(self, address: NodeAddress) -> Document:
        return self._latest.get(address.document.path, address.document)

    def members(self, address: NodeAddress) -> list[Member]:
        """Return the entries or items of the value at an address."""
        return self.member(address).members() if address.steps else members_of(parse_as_written(self.document(address)))

    def member(self, address: NodeAddress) -> Member:
        if address.steps:
            for member in reversed(self.members(address.parent)):
                if step_to(member) == address.steps[-1]:
                    return member
        raise Refusal("The value to change is not written as an entry or an item of its own.")

    def node(self, address: NodeAddress) -> Node:
        return self.member(address).value if address.steps else parse_as_written(self.document(address))

    def apply(self, edits: Iterable[Replace]) -> None:
        """Apply one step, whose edits must all refer to the latest text of one file."""
        ordered = OffsetMap(list(edits)).edits
        if not ordered:
            return
        document = ordered[0].span.document
        if document.path not in self._latest:
            self._original[document.path] = document
        assert self._latest.get(document.path, document) is document
        self._latest[document.path] = Document(document.path, splice.applied(document.text, ordered))

    def remove(self, address: NodeAddress) -> None:
        """Remove an entry or an item, and keep its comments."""
        self.apply(removal.remove_members([self.member(address)]))

    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        for path, document in self._latest.items():
            if path in self._newlines:
                edits.append(Create(path, document.text.replace("\n", self._newlines[path])))
            elif path not in self._deleted:
                edits += changed_lines(self._original[path], document)
        return [*edits, *self._deleted.values()]


def _lines(document: Document) -> list[str]:
    return [document.text[start:end] for start, end in pairwise([*document.line_starts, len(document.text)])]


def changed_lines(old: Document, new: Document) -> Iterator[Replace]:
    """Yield edits for the changed lines only. A line that is merely reindented keeps its text.

    The editor then keeps its cursor and folds, and a credential next to the change appears in no message.
    """
    starts = [*old.line_starts, len(old.text)]
    old_lines, new_lines = _lines(old), _lines(new)
    matcher = SequenceMatcher(None, [line.lstrip(" ") for line in old_lines], [line.lstrip(" ") for line in new_lines])
    for verb, first, last, new_first, new_last in matcher.get_opcodes():
        if verb != "equal":
            yield Replace(Span(old, starts[first], starts[last]), "".join(new_lines[new_first:new_last]))
            continue
        for index, new_line in enumerate(new_lines[new_first:new_last], first):
            shift = len(new_line) - len(old_lines[index])
            if shift > 0:
                yield splice.insert(old, starts[index], " " * shift)
            elif shift < 0:
                yield splice.delete(old, starts[index], starts[index] - shift)
