"""Lists the quick fixes for the diagnostics in a range, and the refactorings at its start.

The list omits actions whose edits cannot be built, where that is cheap to find out. `verified_edits` checks that an
edit does only what it says, which costs a merge of each affected image.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import NO_CHANGE, Edit, Fix, Intent, Move, Refusal
from merge_core.base.findings import Diagnostic
from merge_core.editing.fixes import quote_templates
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis, Caret
from merge_core.workspace.session import Session
from merge_core.workspace.verification import tried
from merge_core.workspace.workspace import combine

# A file that hundreds of images include would otherwise get the same offers from each.
_MAX_IMAGES = 3
_DASH = re.compile(r"- +")
_KEY_CODES = (
    Code.UNKNOWN_FIELD,
    Code.UNKNOWN_CONFIG_KEY,
    Code.IGNORED_KEY,
    Code.UNKNOWN_DIRECTIVE,
    Code.UNSET_NO_MATCH,
)


class Action(NamedTuple):
    fix: Fix
    diagnostic: Diagnostic | None = None
    preferred: bool = False


def actions(session: Session, path: str, start: int, end: int) -> list[Action]:
    readers = session.readers(path)
    offered = list(_quick_fixes(readers, path, start, end))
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
    edits = action.fix.edits
    session.everything()  # this finds all images that read the edited files
    tried(session.workspace, edits, _intent(action), action.diagnostic)
    return edits


def _intent(action: Action) -> Intent:
    if action.fix.intent is not None:
        return action.fix.intent
    if action.diagnostic is None:
        return NO_CHANGE
    edits = action.fix.edits
    if moved := [edit.old for edit in edits if isinstance(edit, Move)]:
        return Intent(files=moved)
    return Intent([action.diagnostic.span], steers=True)


def _can_be_written(fix: Fix) -> bool:
    try:
        return bool(fix.edits)
    except Refusal:
        return False


def _quick_fixes(readers: list[Analysis], path: str, start: int, end: int) -> Iterator[Action]:
    near = [
        (analysis.name, found)
        for analysis in readers
        for found in analysis.diagnostics
        if found.span.path == path and _shares_a_line(found, start, end)
    ]
    for found in combine(near):
        fixes = list(found.fixes)
        if found.code == Code.YAML_SYNTAX and (fix := quote_templates(found.span)):
            fixes.append(fix)
        for index, fix in enumerate(filter(_can_be_written, fixes)):
            yield Action(fix, found, preferred=index == 0)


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
    """Return whether the cursor is in a misspelt key's entry or on an error, where refactorings are no help."""
    keys = {step.key.span for step in site.steps if step.key is not None}
    own = site.steps[-1].node.span
    for found in analysis.diagnostics:
        if found.span in keys and (found.fixes or found.severity == "error") and found.code in _KEY_CODES:
            return True
        if found.severity == "error" and found.span == own:
            return True
    return False
