"""Converts diagnostics and merged results to the JSON forms that the command line and the Python API promise."""

import os
from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import Any

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Projection, plain
from merge_core.workspace.selection import CellChoice
from merge_core.workspace.workspace import combine

Json = dict[str, Any]


def shown_path(path: str) -> str:
    """Return a path for display: relative to the working directory if it lies below that, and otherwise absolute."""
    here = os.path.realpath(os.getcwd())
    inside = path == here or path.startswith(os.path.join(here, ""))
    return os.path.relpath(path, here).replace(os.sep, "/") if inside else path


def ambiguous_names(analyses: Iterable[Analysis]) -> set[str]:
    """Return the names that roots in several folders have, so that only the folder tells those apart."""
    counts = Counter(name for name, _ in {(analysis.name, analysis.folder) for analysis in analyses})
    return {name for name, count in counts.items() if count > 1}


def diagnostics_of(analyses: Iterable[Analysis], choice: CellChoice | None = None) -> list[Diagnostic]:
    found = []
    for analysis in analyses:
        cells = choice.cells(analysis) if choice else -1
        found += [(analysis.name, d) for d in analysis.diagnostics if not d.mask or d.mask & cells]
    return combine(found)


def subject_json(analysis: Analysis) -> Json:
    return {"name": analysis.name, "path": shown_path(analysis.folder)}


def key_json(analysis: Analysis, at: KeyPath) -> Json:
    at = analysis.spelt(at)
    return {"key": at.key, "at": str(at)}


def cells_json(analysis: Analysis, cells: int) -> Json:
    return {"cells": analysis.space.describe(cells), "cellCount": cells.bit_count()}


def place_json(span: Span) -> Json:
    line, column = span.document.position(span.start)
    return {"file": shown_path(span.path), "line": line + 1, "column": column + 1}


def diagnostic_json(diagnostic: Diagnostic) -> Json:
    line, column = diagnostic.span.document.position(diagnostic.span.end)
    return {
        **place_json(diagnostic.span),
        "endLine": line + 1,
        "endColumn": column + 1,
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "cells": diagnostic.cells,
        "related": [{**place_json(other.span), "message": other.message} for other in diagnostic.related],
    }


def cell_heading(analysis: Analysis, cell: int, path: str) -> Json:
    """Return the fields that identify a cell. `path` is the analysis's folder, as it is displayed."""
    return {
        "name": analysis.name,
        "path": path,
        "axes": analysis.space.coordinates(cell),
        "slugs": analysis.slugs(cell),
        "order": [layer.label for layer in analysis.layers if layer.cells >> cell & 1],
        **({"note": note} if (note := analysis.cell_note(cell)) else {}),
    }


def cell_json(analysis: Analysis, cell: int) -> Json:
    projection = Projection(analysis, cell)
    result = cell_heading(analysis, cell, shown_path(analysis.folder))
    for name, slot in analysis.rendered_sections().items():
        if value := projection.value(slot):
            result[name] = plain(value)
        elif name in analysis.sections:
            result[name] = copy(analysis.sections[name])
    return result
