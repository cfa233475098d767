"""Listing the cells, and choosing one."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound

from merge_core.base.words import printable
from merge_core.ide.picker import next_question, telling_values
from merge_core.model.analysis import Analysis
from merge_ls.lsp.handlers.requests import Json, analyses_of, analysis_of, cell_of, failure
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import token_of

CELLS = "merge-ls.cells"
CHOOSE_CELL = "merge-ls.chooseCell"


def choose(server: Server, analysis: Analysis, wanted: dict[str, str]) -> None:
    server.session.choose(analysis, wanted)
    server.views.choice_changed(analysis.root)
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
        "chosenInShort": None if chosen is None else telling_values(analysis, chosen),
        "next": {"axis": question.axis, "values": values} if question else None,
    }


def cells(server: Server, given: Any) -> list[Json]:
    return [_state(server, analysis, cell_of(given) or {}) for analysis in analyses_of(server, given)]


async def ask_for_cell(server: Server, analysis: Analysis, lead: str = "") -> dict[str, str] | None:
    """Axis by axis. None if the user gives up."""
    answers: dict[str, str] = {}
    while question := next_question(analysis, answers):
        items = [types.MessageActionItem(value) for value in question.values]
        ask = types.ShowMessageRequestParams(types.MessageType.Info, lead + printable(question.axis), items)
        try:
            answer = await server.window_show_message_request_async(ask)
        except JsonRpcMethodNotFound:
            raise failure("This editor cannot ask for a cell. Pick one among the code actions.") from None
        if answer is None:
            return None
        answers[question.axis] = answer.title
    return answers


async def choose_cell(server: Server, given: Any) -> Json | None:
    analysis, answers = analysis_of(server, given), cell_of(given)
    if answers is None:
        answers = await ask_for_cell(server, analysis)
    if answers is None:
        return None
    choose(server, analysis, answers)
    return _state(server, analysis, {})


COMMANDS = {CELLS: cells, CHOOSE_CELL: choose_cell}
