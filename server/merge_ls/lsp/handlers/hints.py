"""Inlay hints and code lenses."""

from lsprotocol import types

from merge_core.ide import hints, lenses
from merge_ls.lsp.handlers.previews import preview_command
from merge_ls.lsp.server import Server


def inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    convert, document = server.convert, server.document(params.text_document.uri)
    if document is None:
        return []
    start, end = convert.offset(document, params.range.start), convert.offset(document, params.range.end)
    return [
        types.InlayHint(
            convert.position(document, hint.offset),
            hint.label,
            tooltip=types.MarkupContent(types.MarkupKind.Markdown, hint.tooltip),
            padding_left=True,
        )
        for hint in hints.inlay_hints(server.session, document.path, start, end, server.addresses.uri)
    ]


def code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    document = server.document(uri)
    if document is None:
        return []
    return [
        types.CodeLens(server.convert.range(lens.span), preview_command(server, uri, lens))
        for lens in lenses.code_lenses(server.session, document.path)
    ]


FEATURES = {
    types.TEXT_DOCUMENT_INLAY_HINT: inlay_hints,
    types.TEXT_DOCUMENT_CODE_LENS: code_lenses,
}
