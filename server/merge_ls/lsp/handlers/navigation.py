"""Handles the requests for definitions, references and document links."""

from lsprotocol import types

from merge_core.ide import navigation
from merge_ls.lsp.handlers.requests import resolve_position
from merge_ls.lsp.server import Server


def definition(server: Server, params: types.DefinitionParams) -> list[types.Location]:
    if target := server.previews.find(params.text_document.uri):
        origin = server.previews.content(target).row(params.position.line).origin
        return [server.convert.location(origin)] if origin else []
    cursor = resolve_position(server, params.text_document.uri, params.position)
    return [server.convert.location(span) for span in navigation.definition(server.session, *cursor)] if cursor else []


def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    cursor = resolve_position(server, params.text_document.uri, params.position)
    found = navigation.references(server.session, *cursor, params.context.include_declaration) if cursor else []
    return [server.convert.location(span) for span in found]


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


FEATURES = {
    types.TEXT_DOCUMENT_DEFINITION: definition,
    types.TEXT_DOCUMENT_REFERENCES: references,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: document_links,
}
