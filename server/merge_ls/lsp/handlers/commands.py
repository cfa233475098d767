"""The commands: choosing a cell, the preview and the diff. Each takes one object, which docs/editors.md describes."""

import os
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from merge_core.base.findings import Create, Fix, Replace
from merge_core.base.words import printable
from merge_core.files.revision import open_revision
from merge_core.ide.diff import changes, report
from merge_core.ide.hints import Lens
from merge_core.ide.picker import next_question
from merge_core.model.analysis import Analysis
from merge_core.workspace.selection import CellChoice, UsageError
from merge_core.workspace.session import cells_of_file
from merge_core.workspace.workspace import Workspace
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import View, token_of

CELLS, CHOOSE_CELL, PREVIEW, DIFF, REVEAL = (
    f"merge-ls.{name}" for name in ("cells", "chooseCell", "preview", "diff", "reveal")
)
Json = dict[str, Any]


def failure(reason: str) -> JsonRpcException:
    return JsonRpcException(reason, types.LSPErrorCodes.RequestFailed.value)


def _analyses(server: Server, given: Any) -> list[Analysis]:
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


def _analysis(server: Server, given: Any) -> Analysis:
    found = _analyses(server, given)
    if not found:
        raise failure("This file is not part of a tailor image or a heretic profile.")
    return next((analysis for analysis in found if analysis.root in server.session.chosen), found[0])


def _cell(given: Any) -> dict[str, str] | None:
    cell = dig(given, "cell")
    if cell is not None and not (isinstance(cell, dict) and all(isinstance(value, str) for value in cell.values())):
        raise JsonRpcInvalidParams("`cell` must be an object from axes to values.")
    return cell


def _choose(server: Server, analysis: Analysis, wanted: dict[str, str]) -> None:
    server.session.chosen.pop(analysis.root, None)
    if wanted and analysis.space.axes:
        server.session.chosen[analysis.root] = analysis.space.coordinates(analysis.space.nearest(wanted))
    server.views.changed(analysis.root)
    server.scheduler.refresh_hints()


def _state(server: Server, analysis: Analysis, answers: dict[str, str]) -> Json:
    chosen, question = server.session.chosen_cell(analysis), next_question(analysis, answers)
    values = [{"value": value, "cells": count} for value, count in question.values.items()] if question else []
    return {
        "root": token_of(analysis.root),
        "name": analysis.name,
        "cells": analysis.space.selected.bit_count(),
        "chosen": None if chosen is None else analysis.space.coordinates(chosen),
        "next": {"axis": question.axis, "values": values} if question else None,
    }


def cells(server: Server, given: Any) -> list[Json]:
    return [_state(server, analysis, _cell(given) or {}) for analysis in _analyses(server, given)]


async def choose_cell(server: Server, given: Any) -> Json | None:
    analysis, answers = _analysis(server, given), _cell(given)
    if answers is None:
        answers = {}
        while question := next_question(analysis, answers):
            items = [types.MessageActionItem(value) for value in question.values]
            ask = types.ShowMessageRequestParams(types.MessageType.Info, printable(question.axis), items)
            answer = await server.window_show_message_request_async(ask)
            if answer is None:
                return None
            answers[question.axis] = answer.title
    _choose(server, analysis, answers)
    return _state(server, analysis, {})


def preview(server: Server, given: Any) -> Json:
    session, analysis, wanted = server.session, _analysis(server, given), _cell(given)
    view, title = View(analysis.root), analysis.name
    if wanted and dig(given, "pinned") is True:
        cell = analysis.space.coordinates(analysis.space.nearest(wanted))
        view, title = View(analysis.root, tuple(cell.items())), "_".join([title, *cell.values()])
    elif wanted:
        _choose(server, analysis, wanted)
    elif analysis.root not in session.chosen:
        document = server.document(given["uri"])
        among = cells_of_file(analysis, document.path) if document else 0
        _choose(server, analysis, analysis.space.coordinates(session.cell_for(analysis, among)))
    return {"uri": server.views.open(view, title), "text": server.views.content(view).text}


def diff(server: Server, given: Any) -> Json:
    analyses, against = _analyses(server, given), dig(given, "against") or "HEAD"
    roots = [analysis.root for analysis in analyses]
    folder = analyses[0].folder if analyses else next(iter(server.tracker.folders), None)
    if folder is None:
        raise failure("Open a folder, or a file of an image or a profile.")
    new = server.session.workspace
    try:
        with open_revision(folder, str(against)) as revision:
            old = Workspace(new.settings, revision)
            found = list(
                changes(old, new, roots or [*new.roots_under(folder), *old.roots_under(folder)], CellChoice({}))
            )
    except UsageError as error:
        raise failure(f"Cannot compare: {error}.") from None
    lines = [text for _, text in report(found, os.path.basename)] or [
        f"No merged result differs from {printable(str(against))}."
    ]
    text = "".join(f"{line}\n" for line in lines)
    return {"uri": server.views.open_text("merged.diff", text), "text": text}


def reveal(server: Server, given: Any) -> None:
    uri, line = dig(given, "uri"), dig(given, "line")
    if isinstance(uri, str) and server.addresses.path(uri) and isinstance(line, int) and 0 <= line < 2**31:
        end = types.Position(line, 2**20)  # past a line's end means its end
        server.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(end, end)))


def content(server: Server, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
    view = server.views.find(params.uri)
    if view:
        server.session.workspace.refresh([view.root])
    return types.TextDocumentContentResult(
        server.views.content(view).text if view else "# This is not open in the editor.\n"
    )


def preview_command(server: Server, uri: str, lens: Lens) -> types.Command:
    cell = lens.analysis.space.coordinates(server.session.cell_for(lens.analysis, lens.cells))
    return types.Command(
        lens.title, PREVIEW, arguments=[{"uri": uri, "root": token_of(lens.analysis.root), "cell": cell}]
    )


def reveal_command(server: Server, fix: Fix) -> types.Command | None:
    """Shows what an edit has put into another file."""
    edit = fix.edits[-1]
    # Only for our extension: clients built on lsprotocol lose the edit of an action that also has a command.
    if not server.views.virtual or not isinstance(edit, Create | Replace):
        return None
    path, line = (edit.path, 0) if isinstance(edit, Create) else (edit.span.path, edit.span.line - 1)
    argument = {"uri": server.addresses.uri(path), "line": line + edit.text.rstrip().count("\n")}
    return types.Command("Show it", REVEAL, arguments=[argument])


def menu(server: Server, uri: str) -> list[types.Command]:
    analyses = _analyses(server, {"uri": uri})
    titles = {PREVIEW: "Preview the merged result", DIFF: "Show what changed in the merged results"} if analyses else {}
    if any(analysis.space.selected.bit_count() > 1 for analysis in analyses):
        titles[CHOOSE_CELL] = "Choose the cell for previews and hints"
    return [types.Command(title, command, arguments=[{"uri": uri}]) for command, title in titles.items()]
