"""Opening a preview, and giving its text."""

from typing import Any

from lsprotocol import types

from merge_core.ide.lenses import Lens
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import cells_at
from merge_ls.lsp.handlers.cells import choose
from merge_ls.lsp.handlers.requests import Json, analysis_of, cell_of
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import View, token_of

PREVIEW = "merge-ls.preview"


def preview(server: Server, given: Any) -> Json:
    analysis, wanted = analysis_of(server, given), cell_of(given)
    view = View(analysis.root)
    if wanted and dig(given, "pinned") is True:
        cell = analysis.space.coordinates(analysis.space.nearest(wanted))
        view = View(analysis.root, tuple(cell.items()))
    elif wanted:
        choose(server, analysis, wanted)
    else:
        _follow(server, analysis, given)
    if dig(given, "follow") is True:  # this comes with every edit, and only to learn the address
        return {"uri": server.views.open(view)}
    return {"uri": server.views.open(view), "text": server.views.content(view).text}


def _follow(server: Server, analysis: Analysis, given: Any) -> None:
    """Shows a cell that uses the file, or the layer at a position in it."""
    document = None if server.views.find(given["uri"]) else server.document(given["uri"])
    if document is None:
        return
    server.views.edited = ""
    line, character = dig(given, "position.line"), dig(given, "position.character")
    offset = 0
    if isinstance(line, int) and isinstance(character, int) and min(line, character) >= 0:
        offset = server.convert.offset(document, types.Position(line, character))
    if server.session.follow(analysis, cells_at(analysis, document.path, offset)):
        server.views.changed(analysis.root)


def content(server: Server, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
    view = server.views.find(params.uri)
    if view is None:
        return types.TextDocumentContentResult("# This is not open in the editor.\n")
    server.session.workspace.refresh([view.root])
    return types.TextDocumentContentResult(server.views.content(view).text)


def preview_command(server: Server, uri: str, lens: Lens) -> types.Command:
    start = server.convert.range(lens.span).start
    position = {"line": start.line, "character": start.character}
    target = {"uri": uri, "root": token_of(lens.analysis.root), "position": position}
    return types.Command(lens.title, PREVIEW, arguments=[target])


FEATURES = {
    types.WORKSPACE_TEXT_DOCUMENT_CONTENT: content,
}
COMMANDS = {PREVIEW: preview}
