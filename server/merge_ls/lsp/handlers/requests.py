"""What all handlers need: the place or the analyses that a request names, and a way to refuse it."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from merge_core.model.analysis import Analysis
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import token_of

Json = dict[str, Any]


def failure(reason: str) -> JsonRpcException:
    return JsonRpcException(reason, types.LSPErrorCodes.RequestFailed.value)


def place(server: Server, uri: str, position: types.Position) -> tuple[str, int] | None:
    document = server.document(uri)
    return (document.path, server.convert.offset(document, position)) if document else None


def analyses_of(server: Server, given: Any) -> list[Analysis]:
    """Those that a file or a preview belongs to."""
    uri = dig(given, "uri")
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams("The argument must be an object with a `uri`.")
    if view := server.views.find(uri):
        found = server.session.workspace.analyses([view.root])
    else:
        document = server.document(uri)
        found = server.session.readers(document.path) if document else []
    return [a for a in found if a.sections and dig(given, "root") in (None, token_of(a.root))]


def analysis_of(server: Server, given: Any) -> Analysis:
    found = analyses_of(server, given)
    if not found:
        raise failure("This file is not part of a tailor image or a heretic profile.")
    return next((analysis for analysis in found if analysis.root in server.session.chosen), found[0])


def cell_of(given: Any) -> dict[str, str] | None:
    cell = dig(given, "cell")
    if cell is not None and not (isinstance(cell, dict) and all(isinstance(value, str) for value in cell.values())):
        raise JsonRpcInvalidParams("`cell` must be an object from axes to values.")
    return cell
