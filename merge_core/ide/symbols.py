"""A file's outline, and the search for names, keys and values across the workspace."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.model.analysis import Analysis
from merge_core.model.template_texts import Query
from merge_core.query.search import excerpt, find
from merge_core.syntax.nodes import Node, entries_of, items_of
from merge_core.workspace.session import Session

_MAX_IN_A_FILE = 5000
_MAX_FOUND = 300
_MAX_VALUES = 8  # of one template


class OutlineEntry(NamedTuple):
    name: str
    kind: str  # of the node
    span: Span
    name_span: Span
    children: list["OutlineEntry"]


class WorkspaceSymbol(NamedTuple):
    name: str
    kind: str  # of the symbol, or "key", or "text" for a merged value
    container: str
    span: Span


def document_symbols(session: Session, path: str) -> list[OutlineEntry]:
    budget = iter(range(_MAX_IN_A_FILE))

    def outline(node: Node) -> list[OutlineEntry]:
        named = [(key.label, key, value) for key, value in entries_of(node) if node.start <= key.start <= node.end]
        named += [(str(index), item, item) for index, item in enumerate(items_of(node)) if item.kind == "map"]
        return [
            OutlineEntry(
                shorten(name).strip() or '""',
                value.kind,
                Span(head.document, head.start, max(head.end, value.end)),
                head.span.first_line(),
                [] if value.origin else outline(value),
            )
            for (name, head, value), _ in zip(named, budget, strict=False)
        ]

    readers = session.readers(path, preliminary=True)
    return outline(readers[0].documents[path]) if readers else []


def workspace_symbols(session: Session, query: str) -> list[WorkspaceSymbol]:
    """Return the names that hold the query, then the keys, and then the merged values."""
    analyses = session.everything()
    found = _names(analyses, query.casefold())
    if query.strip():
        found = chain(found, _keys(analyses, query.casefold()), _values(analyses, query))
    return list({(symbol.span, symbol.name): symbol for symbol in islice(found, _MAX_FOUND)}.values())


def _names(analyses: list[Analysis], query: str) -> Iterator[WorkspaceSymbol]:
    for analysis in analyses:
        for symbol, span, defines in analysis.occurrences:
            name = f"{symbol.axis}={symbol.name}" if symbol.axis else symbol.name
            if defines and name.strip() and query in name.casefold():
                yield WorkspaceSymbol(shorten(name), symbol.kind, printable(analysis.name), span)


def _keys(analyses: list[Analysis], query: str) -> Iterator[WorkspaceSymbol]:
    last = query.rpartition(".")[2]
    for analysis in analyses:
        for write in analysis.writes:
            if write.key and write.verb != "default" and last in write.key.label.casefold():
                key = analysis.key_path(write.slot)
                if query in key.casefold():
                    yield WorkspaceSymbol(shorten(key, 120), "key", printable(analysis.name), write.span)


def _values(analyses: list[Analysis], text: str) -> Iterator[WorkspaceSymbol]:
    query = Query(text, ignore_case=True)
    for analysis in analyses:
        for hit in find(analysis, query, analysis.space.selected, _MAX_VALUES, keys=False):
            if hit.source:
                cells = analysis.space.describe(hit.cells) if analysis.space.selected.bit_count() > 1 else ""
                where = f"{printable(analysis.name)}: {analysis.spelt(hit.at).brief()}"
                yield WorkspaceSymbol(
                    excerpt(hit, query), "text", f"{where}, in {cells}" if cells else where, hit.source
                )
