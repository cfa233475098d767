"""Offers the commands as code actions, for editors that have no buttons for them."""

from typing import Any

from lsprotocol import types

from merge_core.ide.picker import lists_all, name_of, nearby
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import cells_of_file
from merge_ls.lsp.handlers.cells import CHOOSE_CELL, PREVIEW, ask_for_cell
from merge_ls.lsp.handlers.requests import Json, analyses_of, analysis_of, cell_of
from merge_ls.lsp.handlers.review import COMPARE, DIFF, compare
from merge_ls.lsp.preview_documents import encode_token
from merge_ls.lsp.server import Server, command

MARK_CELL = "merge-ls.markCell"
ASK_AND_COMPARE = "merge-ls.askAndCompare"
_Entry = tuple[str, str, Json]  # A title, a command, and the extra fields of its argument.


def menu(server: Server, uri: str, is_beside_edits: bool) -> list[types.Command]:
    """List the commands for a file. Beside fixes and refactorings, an entry for each cell would crowd those out."""
    if not analyses_of(server, {"uri": uri}):
        return []
    entries: list[_Entry] = [
        ("Preview the merged result", PREVIEW, {}),
        ("Show what changed in the merged results", DIFF, {}),
    ]
    analysis = analysis_of(server, {"uri": uri})
    if analysis.space.selected.bit_count() > 1:
        if server.client.capabilities.shows_prompts:
            entries.append(("Choose the cell for previews and hints", CHOOSE_CELL, {}))
            entries.append(("Compare two cells", ASK_AND_COMPARE, {}))
        elif not is_beside_edits:
            current = _current_cell(server, analysis, uri)
            entries += _choices(server, analysis, current)
            entries += _comparisons(server, analysis, current)
        if analysis.root in server.session.chosen:
            entries.append(("Choose no cell", CHOOSE_CELL, {"cell": {}}))
    target = {"uri": uri, "root": encode_token(analysis.root)}
    return [types.Command(title, command, arguments=[{**target, **more}]) for title, command, more in entries]


def _current_cell(server: Server, analysis: Analysis, uri: str) -> int:
    """Return the chosen cell, or else a cell that uses the file."""
    chosen, document = server.session.chosen_cell(analysis), server.document(uri)
    if chosen is not None:
        return chosen
    return server.session.cell_for(analysis, cells_of_file(analysis, document.path) if document else 0)


def _choices(server: Server, analysis: Analysis, current: int) -> list[_Entry]:
    """List an entry for each nearby cell, because Helix cannot prompt the user."""
    chosen = server.session.chosen_cell(analysis)
    return [
        (f"Choose {name}", CHOOSE_CELL, {"cell": analysis.space.coordinates(cell)})
        for cell, name in nearby(analysis, current).items()
        if cell != chosen
    ]


def _comparisons(server: Server, analysis: Analysis, current: int) -> list[_Entry]:
    """Offer a comparison with each other cell if there are few. Otherwise the user marks one and chooses another."""
    space = analysis.space
    entries: list[_Entry] = []
    if lists_all(analysis):
        others = list(nearby(analysis, current))
    else:
        title = f"Mark {name_of(analysis, current)} to compare it later"
        entries.append((title, MARK_CELL, {"cell": space.coordinates(current)}))
        marked = server.session.marked.get(analysis.root)
        others = [space.nearest(marked)] if marked else []
    for other in others:
        if other != current:
            title = f"Compare {name_of(analysis, current)} with {name_of(analysis, other)}"
            entries.append((title, COMPARE, {"left": space.coordinates(current), "right": space.coordinates(other)}))
    return entries


@command(MARK_CELL)
def mark_cell(server: Server, argument: Any) -> None:
    analysis = analysis_of(server, argument)
    server.session.marked[analysis.root] = cell_of(argument) or {}


@command(ASK_AND_COMPARE)
async def ask_and_compare(server: Server, argument: Any) -> Json | None:
    analysis = analysis_of(server, argument)
    left = await ask_for_cell(server, analysis, "First cell: ")
    right = left and await ask_for_cell(server, analysis, "Second cell: ")
    if not right:
        return None
    return compare(server, {**argument, "root": encode_token(analysis.root), "left": left, "right": right})
