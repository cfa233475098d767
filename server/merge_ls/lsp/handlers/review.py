"""Handles the commands that compare the merged results with a git revision, or two cells with each other."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from merge_core.base.errors import UsageError
from merge_core.base.words import printable
from merge_core.workspace.selection import CellChoice
from merge_ls.lsp.handlers.requests import Json, request_failed, require_analyses
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.server import Server, command

DIFF = "merge-ls.diff"
COMPARE = "merge-ls.compare"


@command(DIFF)
def diff(server: Server, argument: Any) -> Json:
    """Compare the whole workspace with a revision, whichever file the command was run from."""
    from merge_core.ide.diff.review import review_session
    from merge_core.ide.diff.text import nothing_differs, report

    against = str(get_nested(argument, "against") or "HEAD")
    folders = list(server.tracker.index.workspace_folders)
    try:
        reviews, errors = review_session(server.session, folders, against)
    except UsageError as error:
        raise request_failed(f"Cannot compare: {error}.") from None
    lines = [*report(reviews, partial(_shown_folder, folders))] or [nothing_differs(against)]
    return _show(server, "merged.diff", [*lines, *(f"Not compared: {printable(error)}." for error in errors)])


def _shown_folder(workspace_folders: list[str], folder: str) -> str:
    """Return a folder's path in its workspace folder, because its own name can be as common as `base`."""
    path = PurePath(folder)
    for top in map(PurePath, map(os.path.realpath, workspace_folders)):
        if top in path.parents:
            return path.relative_to(top if len(workspace_folders) == 1 else top.parent).as_posix()
    return path.name


@command(COMPARE)
def compare(server: Server, argument: Any) -> Json:
    from merge_core.ide import compare as cells

    analyses = require_analyses(server, argument)
    try:
        left, right = (cells.only_cell(analyses, *_side(get_nested(argument, name))) for name in ("left", "right"))
    except UsageError as error:
        raise request_failed(f"Cannot compare: {error}.") from None
    values = cells.compare(left, right)
    lines = list(cells.comparison_lines(left, right, values))
    if not values.changes:
        lines.append("The two are the same.")
    if left.analysis.failed or right.analysis.failed:
        lines.append("There are errors, so these are the best results so far.")
    return _show(server, "cells.diff", lines)


def _side(argument: Any) -> tuple[CellChoice, str]:
    """Return the selector for one side of a comparison, and its text for use in messages."""
    if isinstance(argument, str):
        return CellChoice.of_one_cell(argument), argument
    if not (isinstance(argument, dict) and all(isinstance(value, str) for value in argument.values())):
        raise JsonRpcInvalidParams("`left` and `right` must each be a string, or an object from axes to values.")
    text = ",".join(f"{axis}={value}" for axis, value in argument.items())
    return CellChoice({axis: [value] for axis, value in argument.items()}), text


def _show(server: Server, name: str, lines: Iterable[str]) -> Json:
    text = "".join(f"{line}\n" for line in lines)
    return {"uri": server.previews.open_text(name, text), "text": text}
