"""Handles the requests that open a preview and fetch its text."""

from typing import Any

from lsprotocol import types

from merge_core.model.analysis import Analysis
from merge_core.workspace.session import cells_at
from merge_ls.lsp.handlers.cells import choose
from merge_ls.lsp.handlers.requests import Json, analysis_of, cell_of
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import PreviewTarget
from merge_ls.lsp.server import Server

PREVIEW = "merge-ls.preview"


def preview(server: Server, argument: Any) -> Json:
    analysis, wanted = analysis_of(server, argument), cell_of(argument)
    target = PreviewTarget(analysis.root)
    if wanted and get_nested(argument, "pinned") is True:
        cell = analysis.space.coordinates(analysis.space.nearest(wanted))
        target = PreviewTarget(analysis.root, tuple(cell.items()))
    elif wanted:
        choose(server, analysis, wanted)
    else:
        _follow(server, analysis, argument)
    if get_nested(argument, "follow") is True:  # The client sends this after each edit, and needs only the URI.
        return {"uri": server.previews.open(target)}
    return {"uri": server.previews.open(target), "text": server.previews.content(target).text}


def _follow(server: Server, analysis: Analysis, argument: Any) -> None:
    """Move the preview to a cell that uses the file, or the layer at a position in it."""
    document = None if server.previews.find(argument["uri"]) else server.document(argument["uri"])
    if document is None:
        return
    server.previews.edited = ""
    line, character = get_nested(argument, "position.line"), get_nested(argument, "position.character")
    offset = 0
    if isinstance(line, int) and isinstance(character, int) and min(line, character) >= 0:
        offset = server.convert.offset(document, types.Position(line, character))
    if server.session.follow(analysis, cells_at(analysis, document.path, offset)):
        server.previews.refresh(analysis.root)


def content(server: Server, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
    target = server.previews.find(params.uri)
    if target is None:
        return types.TextDocumentContentResult("# This is not open in the editor.\n")
    server.session.workspace.refresh([target.root])
    return types.TextDocumentContentResult(server.previews.content(target).text)


FEATURES = {types.WORKSPACE_TEXT_DOCUMENT_CONTENT: content}
COMMANDS = {PREVIEW: preview}
