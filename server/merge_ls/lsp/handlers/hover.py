"""Hover."""

import json
from urllib.parse import quote

from lsprotocol import types

from merge_core.ide.hover import hover as hover_at
from merge_core.ide.hover import preview_hover
from merge_core.ide.page import Address
from merge_ls.lsp.handlers.requests import place
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import View


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    uri = params.text_document.uri
    if view := server.views.find(uri):
        return _in_preview(server, view, params.position.line, _matrix(server, uri))
    at = place(server, uri, params.position)
    found = hover_at(server.session, *at, server.addresses.uri, _matrix(server, uri)) if at else None
    if found is None:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, found.markdown), server.convert.range(found.span))


def _in_preview(server: Server, view: View, line: int, matrix: Address | None) -> types.Hover | None:
    subject = server.views.subject(view)
    if subject is None:
        return None
    text = preview_hover(*subject, server.views.content(view).row(line), server.addresses.uri, matrix)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


def _matrix(server: Server, uri: str) -> Address | None:
    """Links to the command that a client names for showing a key in all cells."""
    command = dig(server.protocol.initialization, "initializationOptions.matrixCommand")
    if not isinstance(command, str):
        return None
    # VS Code decodes the arguments twice.
    return lambda at: f"command:{quote(command)}?{quote(quote(json.dumps([uri, at]), safe=''), safe='')}"


FEATURES = {
    types.TEXT_DOCUMENT_HOVER: hover,
}
