"""Handles the requests for inlay hints and code lenses."""

from lsprotocol import types

from merge_core.ide import hints, lenses
from merge_ls.lsp.convert import markdown
from merge_ls.lsp.handlers.previews import PREVIEW
from merge_ls.lsp.preview_documents import encode_token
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
            tooltip=markdown(hint.tooltip),
            padding_left=True,
        )
        for hint in hints.inlay_hints(server.session, document.path, start, end, server.uri_map.uri)
    ]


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


FEATURES = {
    types.TEXT_DOCUMENT_INLAY_HINT: inlay_hints,
    types.TEXT_DOCUMENT_CODE_LENS: code_lenses,
}
