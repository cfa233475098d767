"""Resolves the position, analysis or cell that a request names."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from merge_core.model.analysis import Analysis
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server

Json = dict[str, Any]


def request_failed(reason: str) -> JsonRpcException:
    return JsonRpcException(reason, types.LSPErrorCodes.RequestFailed.value)


def resolve_position(server: Server, uri: str, position: types.Position) -> tuple[str, int] | None:
    document = server.document(uri)
    return (document.path, server.convert.offset(document, position)) if document else None


def analyses_of(server: Server, argument: Any) -> list[Analysis]:
    """Return the analyses behind the file or preview that a command's argument names."""
    uri = get_nested(argument, "uri")
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams("The argument must be an object with a `uri`.")
    if target := server.previews.find(uri):
        found = server.session.workspace.analyses([target.root])
    else:
        document = server.document(uri)
        found = server.session.readers(document.path) if document else []
    return [a for a in found if a.sections and get_nested(argument, "root") in (None, encode_token(a.root))]


def require_analyses(server: Server, argument: Any) -> list[Analysis]:
    found = analyses_of(server, argument)
    if not found:
        raise request_failed("This file is not part of an image, a config, a profile or a Compose project.")
    return found


def analysis_of(server: Server, argument: Any) -> Analysis:
    """Return the analysis that a command applies to, preferring one that has a chosen cell."""
    found = require_analyses(server, argument)
    return next((analysis for analysis in found if analysis.root in server.session.chosen), found[0])


def cell_of(argument: Any) -> dict[str, str] | None:
    cell = get_nested(argument, "cell")
    if cell is not None and not (isinstance(cell, dict) and all(isinstance(value, str) for value in cell.values())):
        raise JsonRpcInvalidParams("`cell` must be an object from axes to values.")
    return cell
