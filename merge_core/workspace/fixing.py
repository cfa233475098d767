"""Completes a quick fix with the further changes that it needs, and verifies each of them."""

from collections.abc import Sequence

from merge_core.base.edits import Create, Edit, Fix, Intent, Move, Refusal, Replace
from merge_core.base.findings import Diagnostic
from merge_core.base.text import Document
from merge_core.base.words import joined
from merge_core.editing.edit_builder import changed_lines
from merge_core.editing.edited import Edited
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.verification import Outcome, new_problems, refusal_for_error, tried
from merge_core.workspace.workspace import Workspace

_MAX_FOLLOW_UPS = 12


def completed_fix(workspace: Workspace, fix: Fix, diagnostic: Diagnostic) -> Fix:
    """Return the fix together with the follow-ups for the problems that it causes. Raise Refusal if an error remains.

    A corrected key may conflict with an inherited value, for example, and then needs the directive that overrides it.
    """
    source = workspace.db.source
    titles, edits = [fix.title], fix.edits
    outcomes = _verify_step(workspace, fix, diagnostic)
    originals: dict[Root, Analysis] = {}
    results: dict[Root, Analysis] = {}
    while True:
        for outcome in outcomes:
            originals.setdefault(outcome.before.root, outcome.before)
            results[outcome.before.root] = outcome.after
        edited = Edited(source, edits)
        caused = [
            (after, found)
            for root, after in results.items()
            for found in new_problems(originals[root], after, edited, diagnostic)
        ]
        follow_ups = ((found.fixes[0], found) for _, found in caused if found.fixes and found.fixes[0].is_follow_up)
        step = next(follow_ups, None)
        if step is None or len(titles) > _MAX_FOLLOW_UPS:
            break
        try:
            current = workspace.with_edits(edits)
            current.analyses({*results, *workspace.roots_resting_on(Edited(edited, step[0].edits).touched())})
            outcomes = _verify_step(current, *step)
        except Refusal:
            break
        titles.append(step[0].title[0].lower() + step[0].title[1:])
        edits = _followed_by(edited, edits, step[0].edits)
    for after, found in caused:
        if found.severity == "error":
            raise refusal_for_error(after, found)
    return Fix(joined(list(dict.fromkeys(titles)), most=3), edits)


def _verify_step(workspace: Workspace, fix: Fix, diagnostic: Diagnostic) -> list[Outcome]:
    moved = [edit.old for edit in fix.edits if isinstance(edit, Move)]
    intent = fix.intent or (Intent(files=moved) if moved else Intent([diagnostic.span], steers=True))
    return tried(workspace, fix.edits, intent, may_add_errors=True)


def _followed_by(edited: Edited, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Combine the edits that give `edited` with replacements in their result, into edits of the original files."""
    final = Edited(edited, second)
    edits = list(first)
    for path in final.replaced:
        origin = edited.moves.backward(path) or path
        old, new = edited.base.read(origin), final.read(path)
        assert isinstance(new, Document)
        edits = [edit for edit in edits if _written_path(edit) != origin]
        edits[:0] = changed_lines(old, new) if isinstance(old, Document) else [Create(origin, new.text)]
    return edits


def _written_path(edit: Edit) -> str | None:
    if isinstance(edit, Replace):
        return edit.span.path
    return edit.path if isinstance(edit, Create) else None
