"""Requests that only read: each converts its place, makes one call and converts the answer."""

from collections.abc import Iterator

from lsprotocol import types

from merge_core.ide import hints, navigation, symbols
from merge_core.ide.hover import hover as hover_at
from merge_ls.lsp.handlers import commands
from merge_ls.lsp.server import Server

_KINDS = {
    "map": types.SymbolKind.Object,
    "list": types.SymbolKind.Array,
    "scalar": types.SymbolKind.Property,
    "key": types.SymbolKind.Property,
    "param": types.SymbolKind.Variable,
    "input": types.SymbolKind.Variable,
    "axis": types.SymbolKind.Enum,
    "value": types.SymbolKind.EnumMember,
    "image": types.SymbolKind.Module,
    "profile": types.SymbolKind.Module,
}


def place(server: Server, uri: str, position: types.Position) -> tuple[str, int] | None:
    document = server.document(uri)
    return (document.path, server.convert.offset(document, position)) if document else None


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    at = place(server, params.text_document.uri, params.position)
    found = at and hover_at(server.session, *at, server.addresses.uri)
    if not found:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, found.markdown), server.convert.range(found.span))


def definition(server: Server, params: types.DefinitionParams) -> list[types.Location]:
    if view := server.views.find(params.text_document.uri):
        line = params.position.line
        return [server.convert.location(span) for span in server.views.content(view).origins[line : line + 1] if span]
    at = place(server, params.text_document.uri, params.position)
    return [server.convert.location(span) for span in navigation.definition(server.session, *at)] if at else []


def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    at = place(server, params.text_document.uri, params.position)
    found = navigation.references(server.session, *at, params.context.include_declaration) if at else []
    return [server.convert.location(span) for span in found]


def document_links(server: Server, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    document = server.document(params.text_document.uri)
    links = []
    for link in navigation.document_links(server.session, document.path) if document else ():
        line = f"#L{link.target.line}" if link.target and "#/" in link.span.text else ""
        links.append(types.DocumentLink(server.convert.range(link.span), server.addresses.uri(link.path) + line))
    return links


def inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    convert, document = server.convert, server.document(params.text_document.uri)
    if document is None:
        return []
    start, end = convert.offset(document, params.range.start), convert.offset(document, params.range.end)
    return [
        types.InlayHint(convert.position(document, hint.offset), hint.label, padding_left=True)
        for hint in hints.inlay_hints(server.session, document.path, start, end)
    ]


def code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    document = server.document(uri)
    return [
        types.CodeLens(server.convert.range(lens.span), commands.preview_command(server, uri, lens))
        for lens in (hints.code_lenses(server.session, document.path) if document else ())
    ]


def document_symbols(
    server: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    convert, document = server.convert, server.document(params.text_document.uri)
    entries = symbols.document_symbols(server.session, document.path) if document else []

    def nested(entry: symbols.Entry) -> types.DocumentSymbol:
        ranges = convert.range(entry.span), convert.range(entry.name_span)
        return types.DocumentSymbol(entry.name, _KINDS[entry.kind], *ranges, children=[*map(nested, entry.children)])

    def flat(entries: list[symbols.Entry], container: str | None) -> Iterator[types.SymbolInformation]:
        for entry in entries:
            location = convert.location(entry.span)
            yield types.SymbolInformation(location, entry.name, _KINDS[entry.kind], container_name=container)
            yield from flat(entry.children, entry.name)

    return [*map(nested, entries)] if server.abilities.nested_symbols else list(flat(entries, None))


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
