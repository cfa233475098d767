"""Handles the command behind the matrix view. `vscode-extension/src/matrixData.ts` declares the same fields."""

from typing import Any

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import printable
from merge_core.ide.matrix import Box, Column, Filter, MatrixRow, MatrixView, matrix
from merge_core.model.analysis import Analysis
from merge_ls.lsp.handlers.requests import analysis_of, request_failed
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server, command


@command("merge-ls.matrix")
def matrix_command(server: Server, argument: Any) -> object:
    analysis = _find_analysis(server, argument)
    return _to_json(server, analysis, matrix(analysis, _filter(argument)))


def _find_analysis(server: Server, argument: Any) -> Analysis:
    """Find the analysis to show. `root` alone is enough, because the view outlives the file that opened it."""
    token = get_nested(argument, "root")
    if token is None:
        return analysis_of(server, argument)
    roots = [root for root in server.session.roots if encode_token(root) == token]
    for analysis in server.session.workspace.analyses(roots):
        return analysis
    server.dispatcher.require_index()  # An editor restores its views as soon as the server has started.
    raise request_failed("There is no merged result here any more.")


def _filter(argument: Any) -> Filter:
    axes = {}
    if isinstance(named := get_nested(argument, "axes"), dict):
        axes = {axis: [str(value) for value in values] for axis, values in named.items() if isinstance(values, list)}
    return Filter(axes, str(get_nested(argument, "text") or "").strip(), str(get_nested(argument, "key") or ""))


def _to_json(server: Server, analysis: Analysis, value: Any) -> object:
    match value:
        case Span():
            start = server.convert.position(value.document, value.start)
            label, uri = printable(analysis.place(value)), server.uri_map.uri(value.path)
            return {"label": label, "uri": uri, "line": start.line, "character": start.character}
        case Diagnostic(severity=severity, message=message, span=span):
            return {"severity": severity, "message": message, "origin": _to_json(server, analysis, span)}
        case list():
            return [_to_json(server, analysis, item) for item in value]
        case Box() | Column() | MatrixRow() | MatrixView():
            fields = value._asdict()
            if problems := fields.pop("problems", None):  # The first is the most severe.
                fields |= {"severity": problems[0].severity, "messages": [problem.message for problem in problems]}
            return {_camel_case(name): _to_json(server, analysis, field) for name, field in fields.items()}
    return value


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))
