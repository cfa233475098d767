"""What the edits since a git revision change in the merged results, and what differs between two cells."""

import os
from collections.abc import Iterable
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from merge_core.base.errors import UsageError
from merge_core.base.words import printable
from merge_core.workspace.selection import CellChoice
from merge_ls.lsp.handlers.requests import Json, analyses_of, failure
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server

DIFF = "merge-ls.diff"
COMPARE = "merge-ls.compare"


def diff(server: Server, given: Any) -> Json:
    """Of the whole workspace, whichever file is in hand."""
    from merge_core.ide.diff.repositories import review_session
    from merge_core.ide.diff.text import nothing_differs, report

    against = str(dig(given, "against") or "HEAD")
    try:
        reviews, faults = review_session(server.session, list(server.tracker.folders), against)
    except UsageError as error:
        raise failure(f"Cannot compare: {error}.") from None
    lines = [*report(reviews, os.path.basename)] or [nothing_differs(against)]
    return _show(server, "merged.diff", [*lines, *(f"Not compared: {printable(fault)}." for fault in faults)])


def compare(server: Server, given: Any) -> Json:
    from merge_core.ide import compare as cells

    analyses = analyses_of(server, given)
    if not analyses:
        raise failure("This file is not part of a tailor image or a heretic profile.")
    try:
        left, right = (cells.only_cell(analyses, *_side(dig(given, name))) for name in ("left", "right"))
    except UsageError as error:
        raise failure(f"Cannot compare: {error}.") from None
    values = cells.compare(left, right)
    lines = list(cells.comparison_lines(left, right, values))
    if not values.changes:
        lines.append("The two are the same.")
    if left.analysis.failed or right.analysis.failed:
        lines.append("There are errors, so these are the best results so far.")
    return _show(server, "cells.diff", lines)


def _side(given: Any) -> tuple[CellChoice, str]:
    """The choice, and how a user would spell it."""
    if isinstance(given, str):
        return CellChoice.of_one_cell(given), given
    if not (isinstance(given, dict) and all(isinstance(value, str) for value in given.values())):
        raise JsonRpcInvalidParams("`left` and `right` must each be a string, or an object from axes to values.")
    spelling = ",".join(f"{axis}={value}" for axis, value in given.items())
    return CellChoice({axis: [value] for axis, value in given.items()}), spelling


def _show(server: Server, name: str, lines: Iterable[str]) -> Json:
    text = "".join(f"{line}\n" for line in lines)
    return {"uri": server.views.open_text(name, text), "text": text}


COMMANDS = {DIFF: diff, COMPARE: compare}
