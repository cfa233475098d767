"""Handles the commands that list cells and choose one."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound

from merge_core.base.words import printable
from merge_core.ide.picker import next_question, telling_values
from merge_core.model.analysis import Analysis
from merge_ls.lsp.handlers.requests import Json, analyses_of, analysis_of, cell_of, request_failed
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server

CELLS = "merge-ls.cells"
CHOOSE_CELL = "merge-ls.chooseCell"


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
        "cells": analysis.space.selected.bit_count(),
        "chosen": None if chosen is None else analysis.space.coordinates(chosen),
        "chosenInShort": None if chosen is None else telling_values(analysis, chosen),
        "next": {"axis": question.axis, "values": values} if question else None,
    }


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


async def choose_cell(server: Server, argument: Any) -> Json | None:
    analysis, answers = analysis_of(server, argument), cell_of(argument)
    if answers is None:
        answers = await ask_for_cell(server, analysis)
    if answers is None:
        return None
    choose(server, analysis, answers)
    return _picker_state(server, analysis, {})


COMMANDS = {CELLS: cells, CHOOSE_CELL: choose_cell}
