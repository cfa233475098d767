"""A file's outline, and the search for names and keys across the workspace."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.syntax.nodes import Node, entries_of, items_of
from merge_core.workspace.session import Session

_MOST_IN_A_FILE = 5000
_MOST_FOUND = 300


class Entry(NamedTuple):
    name: str
    kind: str  # of the node
    span: Span
    name_span: Span
    children: list["Entry"]


class Found(NamedTuple):
    name: str
    kind: str  # of the symbol, or "key"
    container: str
    span: Span


def document_symbols(session: Session, path: str) -> list[Entry]:
    budget = iter(range(_MOST_IN_A_FILE))

    def outline(node: Node) -> list[Entry]:
        named = [(key.label, key, value) for key, value in entries_of(node) if node.start <= key.start <= node.end]
        named += [(str(index), item, item) for index, item in enumerate(items_of(node)) if item.kind == "map"]
        return [
            Entry(
                shorten(name).strip() or '""',
                value.kind,
                Span(head.document, head.start, max(head.end, value.end)),
                head.span.first_line(),
                [] if value.origin else outline(value),
            )
            for (name, head, value), _ in zip(named, budget, strict=False)
        ]

    return [entry for analysis in session.readers(path)[:1] for entry in outline(analysis.documents[path])]


def workspace_symbols(session: Session, query: str) -> list[Found]:
    return list({found.span: found for found in islice(_search(session, query.casefold()), _MOST_FOUND)}.values())


def _search(session: Session, query: str) -> Iterator[Found]:
    analyses = session.everything()
    for analysis in analyses:
        for symbol, span, defines in analysis.mentions:
            name = f"{symbol.axis}={symbol.name}" if symbol.axis else symbol.name
            if defines and name.strip() and query in name.casefold():
                yield Found(shorten(name), symbol.kind, printable(analysis.name), span)
    last = query.rpartition(".")[2]
    for analysis in analyses if query else ():
        for write in analysis.writes:
            if write.key and write.verb != "default" and last in write.key.label.casefold():
                key = analysis.key_path(write.slot)
                if query in key.casefold():
                    yield Found(shorten(key, 120), "key", printable(analysis.name), write.span)
