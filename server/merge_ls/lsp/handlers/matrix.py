"""Handles the command behind the matrix view. `vscode-extension/src/matrixData.ts` declares the same fields."""

from collections.abc import Sequence
from typing import Any

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import printable
from merge_core.ide.matrix import Box, Column, Filter, MatrixRow, matrix, varying_axes
from merge_core.model.analysis import Analysis
from merge_ls.lsp.handlers.requests import Json, analysis_of, request_failed
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server

MATRIX = "merge-ls.matrix"


def matrix_command(server: Server, argument: Any) -> Json:
    analysis = _find_analysis(server, argument)
    found = matrix(analysis, _filter(argument))
    serializer = _Serializer(server, analysis)
    return {
        "name": printable(analysis.name),
        "axes": [{"name": axis, "values": values} for axis, values in varying_axes(analysis).items()],
        "cellCount": analysis.space.selected.bit_count(),
        "shownCount": found.cells.bit_count(),
        "columns": [serializer.column(column) for column in found.columns],
        "rows": [serializer.line(line) for line in found.lines],
        "moreRows": found.more_lines,
        "faults": [serializer.problem(problem) for problem in found.problems],
    }


def _find_analysis(server: Server, argument: Any) -> Analysis:
    """Find the analysis to show. `root` alone is enough, because the view outlives the file that opened it."""
    token = get_nested(argument, "root")
    if token is None:
        return analysis_of(server, argument)
    roots = [root for root in server.session.roots if encode_token(root) == token]
    for analysis in server.session.workspace.analyses(roots):
        return analysis
    raise request_failed("This image no longer exists.")


def _filter(argument: Any) -> Filter:
    axes = {}
    if isinstance(named := get_nested(argument, "axes"), dict):
        axes = {axis: [str(value) for value in values] for axis, values in named.items() if isinstance(values, list)}
    return Filter(axes, str(get_nested(argument, "text") or "").strip(), str(get_nested(argument, "key") or ""))


class _Serializer:
    def __init__(self, server: Server, analysis: Analysis) -> None:
        self._server = server
        self._analysis = analysis

    def column(self, column: Column) -> Json:
        return {"cells": self._cells(column.cells), "cellCount": column.cells.bit_count(), **_marks(column.problems)}

    def line(self, line: MatrixRow) -> Json:
        boxes = [self._box(box) for box in line.boxes]
        return {"section": line.section, "name": line.name, "path": line.path, "values": boxes}

    def problem(self, problem: Diagnostic) -> Json:
        return {"severity": problem.severity, "message": problem.message, "origin": self._origin(problem.span)}

    def _box(self, box: Box) -> Json:
        return {
            "cells": self._cells(box.cells),
            "label": box.label,
            "whole": box.whole,
            "colour": box.colour,
            "origin": self._origin(box.origin) if box.origin else None,
            **_marks(box.problems),
        }

    def _cells(self, cells: int) -> str:
        return self._analysis.space.describe(cells)

    def _origin(self, span: Span) -> Json:
        start = self._server.convert.position(span.document, span.start)
        return {
            "label": printable(self._analysis.place(span)),
            "uri": self._server.uri_map.uri(span.path),
            "line": start.line,
            "character": start.character,
        }


def _marks(problems: Sequence[Diagnostic]) -> Json:
    """Summarize diagnostics, of which the first must be the most severe."""
    return {"severity": problems[0].severity, "messages": [problem.message for problem in problems]} if problems else {}


COMMANDS = {MATRIX: matrix_command}
