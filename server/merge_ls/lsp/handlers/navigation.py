"""Definitions, references and links."""

from lsprotocol import types

from merge_core.ide import navigation
from merge_ls.lsp.handlers.requests import place
from merge_ls.lsp.server import Server


def definition(server: Server, params: types.DefinitionParams) -> list[types.Location]:
    if view := server.views.find(params.text_document.uri):
        origin = server.views.content(view).row(params.position.line).origin
        return [server.convert.location(origin)] if origin else []
    at = place(server, params.text_document.uri, params.position)
    return [server.convert.location(span) for span in navigation.definition(server.session, *at)] if at else []


def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    at = place(server, params.text_document.uri, params.position)
    found = navigation.references(server.session, *at, params.context.include_declaration) if at else []
    return [server.convert.location(span) for span in found]


def document_links(server: Server, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    document = server.document(params.text_document.uri)
    if document is None:
        return []
    links = []
    for link in navigation.document_links(server.session, document.path):
        line = f"#L{link.target.line}" if link.target and link.target.line > 1 else ""
        links.append(types.DocumentLink(server.convert.range(link.span), server.addresses.uri(link.path) + line))
    return links


FEATURES = {
    types.TEXT_DOCUMENT_DEFINITION: definition,
    types.TEXT_DOCUMENT_REFERENCES: references,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: document_links,
}
