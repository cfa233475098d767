"""Handles the requests for definitions, references, document links and symbols."""

from collections.abc import Container, Iterator

from lsprotocol import types

from merge_core.ide import navigation, symbols
from merge_ls.lsp.handlers.requests import resolve_position
from merge_ls.lsp.server import Server, feature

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


@feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(server: Server, params: types.DefinitionParams) -> list[types.Location]:
    if target := server.previews.find(params.text_document.uri):
        origin = server.previews.content(target).row(params.position.line).origin
        return [server.convert.location(origin)] if origin else []
    cursor = resolve_position(server, params.text_document.uri, params.position)
    return [server.convert.location(span) for span in navigation.definition(server.session, *cursor)] if cursor else []


@feature(types.TEXT_DOCUMENT_REFERENCES)
def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    cursor = resolve_position(server, params.text_document.uri, params.position)
    found = navigation.references(server.session, *cursor, params.context.include_declaration) if cursor else []
    return [server.convert.location(span) for span in found]


@feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
def document_links(server: Server, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    path = server.uri_map.path(params.text_document.uri)
    if path is None:
        return []
    # This brings the file's readers up to date. A base config is no document of theirs, but has links all the same.
    server.document(params.text_document.uri)
    links = []
    for link in navigation.document_links(server.session, server.uri_map.real(path)):
        line = f"#L{link.target.line}" if link.target and link.target.line > 1 else ""
        links.append(types.DocumentLink(server.convert.range(link.span), server.uri_map.uri(link.path) + line))
    return links


@feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(
    server: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    convert, document = server.convert, server.document(params.text_document.uri)
    entries = symbols.document_symbols(server.session, document.path) if document else []
    kinds = server.client.capabilities.document_symbol_kinds

    def nested(entry: symbols.OutlineEntry) -> types.DocumentSymbol:
        ranges = convert.range(entry.span), convert.range(entry.name_span)
        return types.DocumentSymbol(
            entry.name, _kind(entry.kind, kinds), *ranges, children=[*map(nested, entry.children)]
        )

    def flat(entries: list[symbols.OutlineEntry], container: str | None) -> Iterator[types.SymbolInformation]:
        for entry in entries:
            location = convert.location(entry.span)
            yield types.SymbolInformation(location, entry.name, _kind(entry.kind, kinds), container_name=container)
            yield from flat(entry.children, entry.name)

    return [*map(nested, entries)] if server.client.capabilities.nested_symbols else list(flat(entries, None))


@feature(types.WORKSPACE_SYMBOL)
def workspace_symbols(server: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(
            server.convert.location(found.span),
            found.name,
            _kind(found.kind, server.client.capabilities.workspace_symbol_kinds),
            container_name=found.container,
        )
        for found in symbols.workspace_symbols(server.session, params.query)
    ]


def _kind(name: str, supported: Container[object]) -> types.SymbolKind:
    kind = _KINDS.get(name, types.SymbolKind.Constant)
    return kind if kind in supported else types.SymbolKind.Field
