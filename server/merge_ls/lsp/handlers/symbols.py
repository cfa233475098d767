"""Handles the requests for document symbols and workspace symbols."""

from collections.abc import Iterator

from lsprotocol import types

from merge_core.ide import symbols
from merge_ls.lsp.server import Server

_KINDS = {
    "map": types.SymbolKind.Object,
    "list": types.SymbolKind.Array,
    "scalar": types.SymbolKind.Property,
    "key": types.SymbolKind.Property,
    "text": types.SymbolKind.String,
    "param": types.SymbolKind.Variable,
    "input": types.SymbolKind.Variable,
    "axis": types.SymbolKind.Enum,
    "value": types.SymbolKind.EnumMember,
    "image": types.SymbolKind.Module,
    "profile": types.SymbolKind.Module,
}


def document_symbols(
    server: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    convert, document = server.convert, server.document(params.text_document.uri)
    entries = symbols.document_symbols(server.session, document.path) if document else []

    def nested(entry: symbols.OutlineEntry) -> types.DocumentSymbol:
        ranges = convert.range(entry.span), convert.range(entry.name_span)
        return types.DocumentSymbol(entry.name, _KINDS[entry.kind], *ranges, children=[*map(nested, entry.children)])

    def flat(entries: list[symbols.OutlineEntry], container: str | None) -> Iterator[types.SymbolInformation]:
        for entry in entries:
            location = convert.location(entry.span)
            yield types.SymbolInformation(location, entry.name, _KINDS[entry.kind], container_name=container)
            yield from flat(entry.children, entry.name)

    return [*map(nested, entries)] if server.client.capabilities.nested_symbols else list(flat(entries, None))


def workspace_symbols(server: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(
            server.convert.location(found.span),
            found.name,
            _KINDS.get(found.kind, types.SymbolKind.Constant),
            container_name=found.container,
        )
        for found in symbols.workspace_symbols(server.session, params.query)
    ]


FEATURES = {
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: document_symbols,
    types.WORKSPACE_SYMBOL: workspace_symbols,
}
