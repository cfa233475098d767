"""Lists the quick fixes for the diagnostics in a range, and the refactorings at its start.

`verified_edits` checks that an edit does only what it says, which costs a merge of each affected image. Refactorings
are offered wherever the cursor is, so they are checked only when one is picked. Quick fixes are checked for the list.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import NO_CHANGE, Edit, Fix, Refusal
from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.editing.edited import Edited
from merge_core.editing.fixes import text_fixes
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis, Caret
from merge_core.workspace.fixing import completed_fix
from merge_core.workspace.session import Session
from merge_core.workspace.verification import tried
from merge_core.workspace.workspace import Workspace, combine

# A file that hundreds of images include would otherwise get the same offers from each.
_MAX_IMAGES = 3
# The list spends this many merges on checking quick fixes. Any further ones are checked when they are picked.
_MAX_MERGES = 16
_DASH = re.compile(r"- +")
_KEY_CODES = (
    Code.UNKNOWN_FIELD,
    Code.UNKNOWN_CONFIG_KEY,
    Code.IGNORED_KEY,
    Code.UNKNOWN_DIRECTIVE,
    Code.UNSET_NO_MATCH,
    Code.INVALID_CONFIG_VALUE,
)


class Action(NamedTuple):
    fix: Fix
    diagnostic: Diagnostic | None = None
    preferred: bool = False
    first_step: Fix | None = None  # The diagnostic's own fix, to which `fix` may add follow-ups.


def actions(session: Session, path: str, start: int, end: int) -> list[Action]:
    readers = session.readers(path)
    offered = list(_quick_fixes(session.workspace, readers, path, start, end))
    # Refactorings move text between a root's own files, and a base config is none of them.
    owners = [reader.as_written for reader in readers if path in reader.as_written.documents]
    for analysis in owners[:_MAX_IMAGES]:
        titles = {action.fix.title for action in offered}
        for fix in _refactorings(session, analysis, path, start):
            if fix.title not in titles and (fix.is_costly or _can_be_written(fix)):
                offered.append(Action(fix))
    return offered


def verified_edits(session: Session, action: Action) -> Sequence[Edit]:
    """Return the action's edits after verifying them. Raise Refusal if verification fails."""
    session.everything()  # this finds all images that read the edited files
    if action.diagnostic and action.first_step:
        return completed_fix(session.workspace, action.first_step, action.diagnostic).edits
    tried(session.workspace, action.fix.edits, action.fix.intent or NO_CHANGE)
    return action.fix.edits


def _can_be_written(fix: Fix) -> bool:
    try:
        return bool(fix.edits)
    except Refusal:
        return False


def _quick_fixes(workspace: Workspace, readers: list[Analysis], path: str, start: int, end: int) -> Iterator[Action]:
    own = [(reader.name, found) for reader in readers for found in reader.diagnostics if found.span.path == path]
    near = [(name, found) for name, found in own if _shares_a_line(found, start, end)]
    if own and not any(found.fixes for _, found in near):
        # A problem with a whole map or list is shown on its key, while the cursor is where the user has just typed.
        keys = _keys_around(readers[0], path, start)
        near += [(name, found) for name, found in own if found.span in keys and found.severity in ("error", "warning")]
    merges = 0
    # The budget goes first to the problem under the cursor.
    for found in sorted(combine(near), key=lambda found: not found.span.holds(start)):
        for index, fix in enumerate(filter(_can_be_written, [*text_fixes(found), *found.fixes])):
            merges += len(workspace.roots_resting_on(Edited(workspace.db.source, fix.edits).touched()))
            with suppress(Refusal):
                offered = completed_fix(workspace, fix, found) if merges <= _MAX_MERGES else fix
                yield Action(offered, found, preferred=index == 0, first_step=fix)


def _keys_around(analysis: Analysis, path: str, offset: int) -> list[Span]:
    """Return the keys above an offset, or above the first word of its line if it is in the indentation."""
    line = analysis.documents[path].document.line_at(offset)
    site = Site(analysis, path, max(offset, line.end - len(line.text.lstrip())))
    return [step.key.span for step in site.steps if step.key is not None]


def _shares_a_line(found: Diagnostic, start: int, end: int) -> bool:
    """Return whether a range touches a diagnostic's lines. The cursor need not be on the underlined text."""
    document = found.span.document
    return document.line_at(found.span.start).start <= end and start <= document.line_at(found.span.end).end


def _refactorings(session: Session, analysis: Analysis, path: str, offset: int) -> list[Fix]:
    if not analysis.layers:  # a file of settings, such as tailor.yaml
        return []
    site = Site(analysis, path, offset)
    dash = _DASH.match(site.steps[0].node.document.text, offset)
    if dash and site.subject is None:
        site = Site(analysis, path, dash.end())
    # The bracket or anchor that opens an item selects that item.
    key, node = site.steps[-1]
    opens_item = key is None and len(site.steps) > 1 and node.start == site.offset
    subject = site.subject or (node if opens_item else None)
    if subject is None or _needs_fixing(analysis, site):
        return []
    write = next(iter(site.writes()), None)
    cell = session.chosen_cell(analysis)
    if cell is None:
        cell = session.cell_for(analysis, write.cells if write else analysis.space.selected)
    return analysis.refactorings(Caret(subject, write, cell, session.workspace.db))


def _needs_fixing(analysis: Analysis, site: Site) -> bool:
    """Return whether the cursor is on a mistake or inside one, which a refactoring would only spread."""
    keys = _keys_around(analysis, site.path, site.offset)
    own = site.steps[-1].node.span
    for found in analysis.diagnostics:
        if found.severity not in ("error", "warning") or found.span.document is not own.document:
            continue
        is_above = found.span in keys and (found.severity == "error" or found.fixes or found.code in _KEY_CODES)
        is_here = found.span.holds(site.offset) or found.span == own
        if is_above or (is_here and (found.fixes or found.severity == "error")):
            return True
    return False
