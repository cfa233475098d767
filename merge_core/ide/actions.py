"""Quick fixes for the diagnostics in a range, and the actions that override a key or remove an item."""

from typing import NamedTuple

from merge_core.base.findings import Diagnostic, Fix
from merge_core.ide.cursor import Site
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import combine


class Action(NamedTuple):
    fix: Fix
    diagnostic: Diagnostic | None = None
    preferred: bool = False


def actions(session: Session, path: str, start: int, end: int) -> list[Action]:
    readers = session.readers(path)
    touched = [
        (analysis.name, found)
        for analysis in readers
        for found in analysis.diagnostics
        # Anywhere on the line will do, as editors ask with the cursor wherever it is.
        if found.fixes
        and found.span.path == path
        and found.span.document.line_at(found.span.start).start <= end
        and start <= found.span.document.line_at(found.span.end).end
    ]
    offered = [Action(fix, found, index == 0) for found in combine(touched) for index, fix in enumerate(found.fixes)]
    for analysis in readers[:3]:
        site = Site(analysis, path, start)
        for write in site.writes()[:1] if site.subject else ():
            chosen = session.chosen_cell(analysis)
            cell = session.cell_for(analysis, write.cells) if chosen is None else chosen
            if fix := analysis.override(write.slot, cell, session.workspace.files):
                offered.append(Action(fix))
            offered += map(Action, analysis.removals(write, cell, session.workspace.files))
    return offered
