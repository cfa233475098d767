"""Handles the requests that annotate a file or a preview: hover, inlay hints and code lenses."""

import json
from collections.abc import Callable
from urllib.parse import quote

from lsprotocol import types

from merge_core.ide import lenses
from merge_ls.lsp.handlers.cells import PREVIEW
from merge_ls.lsp.handlers.requests import resolve_position
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import PreviewTarget, encode_token
from merge_ls.lsp.server import Server, feature


@feature(types.TEXT_DOCUMENT_HOVER)
def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    from merge_core.ide.hover import hover as hover_at

    uri = params.text_document.uri
    if target := server.previews.find(uri):
        return _in_preview(server, target, params.position.line, _matrix_link(server, uri))
    cursor = resolve_position(server, uri, params.position)
    found = hover_at(server.session, *cursor, server.uri_map.uri, _matrix_link(server, uri)) if cursor else None
    return types.Hover(server.convert.markup(found.markdown), server.convert.range(found.span)) if found else None


def _in_preview(
    server: Server, target: PreviewTarget, line: int, matrix: Callable[[str], str] | None
) -> types.Hover | None:
    from merge_core.ide.hover import preview_hover

    subject = server.previews.subject(target)
    if subject is None:
        return None
    text = preview_hover(*subject, server.previews.content(target).row(line), server.uri_map.uri, matrix)
    return types.Hover(server.convert.markup(text)) if text else None


def _matrix_link(server: Server, uri: str) -> Callable[[str], str] | None:
    """Return a function that links a key to the client's matrix view, if the client has named a command for it."""
    command = get_nested(server.protocol.initialize_params, "initializationOptions.matrixCommand")
    if not isinstance(command, str):
        return None
    # VS Code decodes the arguments twice.
    return lambda key: f"command:{quote(command)}?{quote(quote(json.dumps([uri, key]), safe=''), safe='')}"


@feature(types.TEXT_DOCUMENT_INLAY_HINT)
def inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    from merge_core.ide import hints

    convert, document = server.convert, server.document(params.text_document.uri)
    if document is None:
        return []
    start, end = convert.offset(document, params.range.start), convert.offset(document, params.range.end)
    return [
        types.InlayHint(
            convert.position(document, hint.offset),
            hint.label,
            tooltip=convert.markup(hint.tooltip),
            padding_left=True,
        )
        for hint in hints.inlay_hints(server.session, document.path, start, end, server.uri_map.uri)
    ]


@feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    document = server.document(uri)
    if document is None:
        return []
    return [_code_lens(server, uri, lens) for lens in lenses.code_lenses(server.session, document.path)]


def _code_lens(server: Server, uri: str, lens: lenses.Lens) -> types.CodeLens:
    range_ = server.convert.range(lens.span)
    position = {"line": range_.start.line, "character": range_.start.character}
    argument = {"uri": uri, "root": encode_token(lens.analysis.root), "position": position}
    return types.CodeLens(range_, types.Command(lens.title, PREVIEW, arguments=[argument]))
