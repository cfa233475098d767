"""Handles hover requests, in source files and in previews."""

import json
from urllib.parse import quote

from lsprotocol import types

from merge_core.ide.hover import hover as hover_at
from merge_core.ide.hover import preview_hover
from merge_core.ide.page import Address
from merge_ls.lsp.convert import markdown
from merge_ls.lsp.handlers.requests import resolve_position
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import PreviewTarget
from merge_ls.lsp.server import Server


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    uri = params.text_document.uri
    if target := server.previews.find(uri):
        return _in_preview(server, target, params.position.line, _matrix_link(server, uri))
    cursor = resolve_position(server, uri, params.position)
    found = hover_at(server.session, *cursor, server.uri_map.uri, _matrix_link(server, uri)) if cursor else None
    return types.Hover(markdown(found.markdown), server.convert.range(found.span)) if found else None


def _in_preview(server: Server, target: PreviewTarget, line: int, matrix: Address | None) -> types.Hover | None:
    subject = server.previews.subject(target)
    if subject is None:
        return None
    text = preview_hover(*subject, server.previews.content(target).row(line), server.uri_map.uri, matrix)
    return types.Hover(markdown(text)) if text else None


def _matrix_link(server: Server, uri: str) -> Address | None:
    """Return a function that links a key to the client's matrix view, if the client has named a command for it."""
    command = get_nested(server.protocol.initialize_params, "initializationOptions.matrixCommand")
    if not isinstance(command, str):
        return None
    # VS Code decodes the arguments twice.
    return lambda key: f"command:{quote(command)}?{quote(quote(json.dumps([uri, key]), safe=''), safe='')}"


FEATURES = {types.TEXT_DOCUMENT_HOVER: hover}
