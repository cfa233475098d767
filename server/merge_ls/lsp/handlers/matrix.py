"""Handles the command behind the matrix view. `vscode-extension/src/matrixData.ts` declares the same fields."""

from typing import Any

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import printable
from merge_core.model.analysis import Analysis
from merge_ls.lsp.handlers.requests import analysis_of, request_failed
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server, command


@command("merge-ls.matrix")
def matrix_command(server: Server, argument: Any) -> object:
    from merge_core.ide.matrix import Filter, matrix

    analysis = _find_analysis(server, argument)
    text, key = (str(get_nested(argument, name) or "") for name in ("text", "key"))
    return _to_json(server, analysis, matrix(analysis, Filter(_axes(argument), text.strip(), key)))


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


def _axes(argument: Any) -> dict[str, list[str]]:
    named = get_nested(argument, "axes")
    pairs = named.items() if isinstance(named, dict) else ()
    return {axis: [str(value) for value in values] for axis, values in pairs if isinstance(values, list)}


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
        case _ if hasattr(value, "_asdict"):
            fields = value._asdict()
            if problems := fields.pop("problems", None):  # The first is the most severe.
                fields |= {"severity": problems[0].severity, "messages": [problem.message for problem in problems]}
            return {_camel_case(name): _to_json(server, analysis, field) for name, field in fields.items()}
    return value


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))
