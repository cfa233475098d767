"""Handles the commands that list, choose and preview cells."""

import os
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound

from merge_core.base.words import printable
from merge_core.ide.picker import next_question, telling_values
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import cells_at
from merge_ls.lsp.handlers.requests import Json, analyses_of, analysis_of, cell_of, request_failed
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.preview_documents import GONE, PreviewTarget, encode_token
from merge_ls.lsp.server import Server, command, feature

CHOOSE_CELL = "merge-ls.chooseCell"
PREVIEW = "merge-ls.preview"


def choose(server: Server, analysis: Analysis, wanted: dict[str, str]) -> None:
    server.session.choose(analysis, wanted)
    server.previews.choice_changed(analysis.root)
    server.previews.refresh(analysis.root)
    server.scheduler.refresh_hints()


def _picker_state(server: Server, analysis: Analysis, answers: dict[str, str]) -> Json:
    chosen, question = server.session.chosen_cell(analysis), next_question(analysis, answers)
    values = [{"value": value, "cells": count} for value, count in question.values.items()] if question else []
    return {
        "root": encode_token(analysis.root),
        "name": analysis.name,
        "uri": server.uri_map.uri(_main_file(analysis)),
        "cells": analysis.space.selected.bit_count(),
        "chosen": None if chosen is None else analysis.space.coordinates(chosen),
        "chosenInShort": None if chosen is None else telling_values(analysis, chosen),
        "next": {"axis": question.axis, "values": values} if question else None,
    }


def _main_file(analysis: Analysis) -> str:
    """Return the file of the first layer that lies in the root's own folder, and not in a shared place."""
    own = (layer.path for layer in analysis.layers if os.path.dirname(layer.path) == analysis.folder)
    return next(own, next(iter(analysis.documents), analysis.root.path))


@command("merge-ls.roots")
def roots(server: Server, argument: Any) -> list[Json]:
    return [_picker_state(server, analysis, {}) for analysis in server.session.everything() if analysis.sections]


@command("merge-ls.cells")
def cells(server: Server, argument: Any) -> list[Json]:
    return [_picker_state(server, analysis, cell_of(argument) or {}) for analysis in analyses_of(server, argument)]


async def ask_for_cell(server: Server, analysis: Analysis, prefix: str = "") -> dict[str, str] | None:
    """Prompt for the value of each axis in turn. Return None if the user dismisses a prompt."""
    answers: dict[str, str] = {}
    while question := next_question(analysis, answers):
        items = [types.MessageActionItem(value) for value in question.values]
        ask = types.ShowMessageRequestParams(types.MessageType.Info, prefix + printable(question.axis), items)
        try:
            answer = await server.window_show_message_request_async(ask)
        except JsonRpcMethodNotFound:
            raise request_failed("This editor cannot ask for a cell. Pick one among the code actions.") from None
        if answer is None:
            return None
        answers[question.axis] = answer.title
    return answers


@command(CHOOSE_CELL)
async def choose_cell(server: Server, argument: Any) -> Json | None:
    analysis, answers = analysis_of(server, argument), cell_of(argument)
    if answers is None:
        answers = await ask_for_cell(server, analysis)
    if answers is None:
        return None
    choose(server, analysis, answers)
    return _picker_state(server, analysis, {})


@command(PREVIEW)
def preview(server: Server, argument: Any) -> Json:
    analysis, wanted = analysis_of(server, argument), cell_of(argument)
    target = PreviewTarget(analysis.root)
    if wanted and get_nested(argument, "pinned") is True:
        cell = analysis.space.coordinates(analysis.space.nearest(wanted))
        target = PreviewTarget(analysis.root, tuple(cell.items()))
    elif wanted:
        choose(server, analysis, wanted)
    else:
        _follow(server, analysis, argument)
    if get_nested(argument, "follow") is True:  # The client sends this after each edit, and needs only the URI.
        return {"uri": server.previews.open(target)}
    return {"uri": server.previews.open(target), "text": server.previews.content(target).text}


def _follow(server: Server, analysis: Analysis, argument: Any) -> None:
    """Move the preview to a cell that uses the file, or the layer at a position in it."""
    document = None if server.previews.find(argument["uri"]) else server.document(argument["uri"])
    if document is None:
        return
    server.previews.edited = ""
    line, character = get_nested(argument, "position.line"), get_nested(argument, "position.character")
    offset = 0
    if isinstance(line, int) and isinstance(character, int) and min(line, character) >= 0:
        offset = server.convert.offset(document, types.Position(line, character))
    if server.session.follow(analysis, cells_at(analysis, document.path, offset)):
        server.previews.refresh(analysis.root)


@feature(types.WORKSPACE_TEXT_DOCUMENT_CONTENT)
def content(server: Server, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
    target = server.previews.find(params.uri)
    if target is None:
        server.dispatcher.require_index()  # An editor restores its previews as soon as the server has started.
        return types.TextDocumentContentResult(f"{GONE}\n")
    server.session.workspace.refresh([target.root])
    return types.TextDocumentContentResult(server.previews.content(target).text)


@command("merge-ls.locate")
def locate(server: Server, argument: Any) -> int | None:
    """Return the line of a preview that shows what a line of a file is about."""
    uri, line = get_nested(argument, "uri"), get_nested(argument, "line")
    target = server.previews.find(str(get_nested(argument, "preview")))
    document = server.document(uri) if target and isinstance(uri, str) else None
    subject = target and server.previews.subject(target)
    if not (target and document and subject and isinstance(line, int)):
        return None
    return server.previews.content(target).line_for(subject[0], document.path, line)
