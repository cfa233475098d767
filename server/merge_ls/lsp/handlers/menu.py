"""The commands as code actions, for editors that have no buttons for them."""

from typing import Any

from lsprotocol import types

from merge_core.ide.nearby_cells import lists_all, name_of, nearby
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import cells_of_file
from merge_ls.lsp.handlers.cells import CHOOSE_CELL, ask_for_cell
from merge_ls.lsp.handlers.previews import PREVIEW
from merge_ls.lsp.handlers.requests import Json, analyses_of, analysis_of, cell_of
from merge_ls.lsp.handlers.review import COMPARE, DIFF, compare
from merge_ls.lsp.server import Server
from merge_ls.lsp.views import token_of

MARK_CELL = "merge-ls.markCell"
ASK_AND_COMPARE = "merge-ls.askAndCompare"
_Entry = tuple[str, str, Json]  # a title, a command, and its argument's further fields


def menu(server: Server, uri: str) -> list[types.Command]:
    if not analyses_of(server, {"uri": uri}):
        return []
    entries: list[_Entry] = [
        ("Preview the merged result", PREVIEW, {}),
        ("Show what changed in the merged results", DIFF, {}),
    ]
    analysis = analysis_of(server, {"uri": uri})
    if analysis.space.selected.bit_count() > 1:
        if server.abilities.asks:
            entries.append(("Choose the cell for previews and hints", CHOOSE_CELL, {}))
            entries.append(("Compare two cells", ASK_AND_COMPARE, {}))
        else:
            here = _cell_in_hand(server, analysis, uri)
            entries += _choices(server, analysis, here)
            entries += _comparisons(server, analysis, here)
        if analysis.root in server.session.chosen:
            entries.append(("Choose no cell", CHOOSE_CELL, {"cell": {}}))
    target = {"uri": uri, "root": token_of(analysis.root)}
    return [types.Command(title, command, arguments=[{**target, **more}]) for title, command, more in entries]


def _cell_in_hand(server: Server, analysis: Analysis, uri: str) -> int:
    """The chosen one, or else one that uses the file."""
    chosen, document = server.session.chosen_cell(analysis), server.document(uri)
    if chosen is not None:
        return chosen
    return server.session.cell_for(analysis, cells_of_file(analysis, document.path) if document else 0)


def _choices(server: Server, analysis: Analysis, here: int) -> list[_Entry]:
    """Helix cannot ask the user anything, so each answer is an entry of its own."""
    chosen = server.session.chosen_cell(analysis)
    return [
        (f"Choose {stop.name}", CHOOSE_CELL, {"cell": analysis.space.coordinates(stop.cell)})
        for stop in nearby(analysis, here)
        if stop.cell != chosen
    ]


def _comparisons(server: Server, analysis: Analysis, here: int) -> list[_Entry]:
    """With each other cell if they are few. Else the user marks one cell, and chooses the other."""
    space = analysis.space
    entries: list[_Entry] = []
    if lists_all(analysis):
        others = [stop.cell for stop in nearby(analysis, here)]
    else:
        title = f"Mark {name_of(analysis, here)} to compare it later"
        entries.append((title, MARK_CELL, {"cell": space.coordinates(here)}))
        marked = server.session.marked.get(analysis.root)
        others = [space.nearest(marked)] if marked else []
    for other in others:
        if other != here:
            title = f"Compare {name_of(analysis, here)} with {name_of(analysis, other)}"
            entries.append((title, COMPARE, {"left": space.coordinates(here), "right": space.coordinates(other)}))
    return entries


def mark_cell(server: Server, given: Any) -> None:
    analysis = analysis_of(server, given)
    server.session.marked[analysis.root] = cell_of(given) or {}


async def ask_and_compare(server: Server, given: Any) -> Json | None:
    analysis = analysis_of(server, given)
    left = await ask_for_cell(server, analysis, "First cell: ")
    right = left and await ask_for_cell(server, analysis, "Second cell: ")
    if not right:
        return None
    return compare(server, {**given, "root": token_of(analysis.root), "left": left, "right": right})


COMMANDS = {MARK_CELL: mark_cell, ASK_AND_COMPARE: ask_and_compare}
