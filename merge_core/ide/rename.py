"""Renames a symbol everywhere, together with the files and folders that carry its name."""

import os
from collections.abc import Iterator, Sequence

from merge_core.base.edits import Edit, Intent, Move, Refusal, Replace
from merge_core.base.text import Span
from merge_core.base.words import joined, quoted
from merge_core.editing import strings
from merge_core.editing.splice import Moves
from merge_core.ide.cursor import Site
from merge_core.ide.file_moves import Plan, follow_moves, payload_moves
from merge_core.model.analysis import Analysis, Occurrence, RenameRule, Symbol
from merge_core.syntax.syntax_errors import STOPPING_CODES
from merge_core.workspace.session import Session
from merge_core.workspace.verification import OtherChange, Outcome, tried

_MAX_LISTED = 6


def renamable(session: Session, path: str, offset: int) -> Occurrence | None:
    return next((occurrence for occurrence, _ in _targets_at(session, path, offset)), None)


def _targets_at(session: Session, path: str, offset: int) -> Iterator[tuple[Occurrence, RenameRule]]:
    for analysis in session.readers(path):
        occurrence = Site(analysis, path, offset).occurrence()
        if occurrence and (rule := analysis.rename_rule(occurrence.symbol.kind)):
            yield occurrence, rule


def rename(session: Session, path: str, offset: int, name: str) -> Plan:
    """Return verified edits, with notes on the results that change. Raise Refusal if the rename is unsafe."""
    target = next(_targets_at(session, path, offset), None)
    if target is None:
        raise Refusal("There is no name here that can be renamed.")
    occurrence, rule = target
    symbol = occurrence.symbol
    if name == symbol.name:
        return Plan([], [])
    if not rule.accepts(name):
        raise Refusal(rule.requirement)
    analyses = session.everything(symbol)
    symbols, spans = _linked_symbols(analyses, symbol)
    roots = {found.owner for found in symbols}
    owners = [analysis for analysis in analyses if analysis.root in roots]
    for analysis in owners:
        _check_name(analysis, symbols, name, rule)

    moves = _moves(session, owners, symbols, name)
    paths = follow_moves(session, moves, may_create=False).edits if moves else []
    edits: list[Edit] = [*(_replacement(span, symbol.name, name) for span in spans), *paths, *moves]
    try:
        outcomes = tried(session.workspace, edits, _intent(analyses, symbols, rule, paths))
    except OtherChange as change:
        if symbol.axis:
            why = "A fragment's name decides both its cells and its position in the merge order."
            raise Refusal(f"{change} {why}") from None
        raise
    for outcome in outcomes:
        _check_paths(outcome, Moves(moves))
    # Where the name is itself a value of the result, the user expects the result to change.
    notes = [] if rule.is_in_result else _notes(outcomes, symbol, owners, moves)
    return Plan(edits, notes, rewrites_paths=bool(paths))


def _linked_symbols(analyses: Sequence[Analysis], symbol: Symbol) -> tuple[set[Symbol], list[Span]]:
    """Return all symbols that must be renamed together, and their spans. A shared file can name one in each image."""
    occurrences = [found for analysis in analyses for found in analysis.occurrences if found.symbol.name == symbol.name]
    symbols = {symbol}
    while True:
        spans = dict.fromkeys(found.span for found in occurrences if found.symbol in symbols)
        wider = symbols | {found.symbol for found in occurrences if found.span in spans}
        if wider == symbols:
            return symbols, list(spans)
        symbols = wider


def _check_name(analysis: Analysis, symbols: set[Symbol], name: str, rule: RenameRule) -> None:
    for found in analysis.diagnostics:
        if found.code in STOPPING_CODES:
            label = analysis.label(found.span.path)
            raise Refusal(f"{label} cannot be read, so uses in it would be missed. Fix its errors first.")
    for symbol in symbols:
        if symbol.owner != analysis.root:
            continue
        if reason := analysis.fixed_name(symbol) or analysis.fixed_name(symbol._replace(name=name)):
            raise Refusal(reason)
        for other in analysis.occurrences:
            is_namesake = other.symbol._replace(kind=symbol.kind) == symbol._replace(name=name)
            other_rule = analysis.rename_rule(other.symbol.kind) if is_namesake else None
            if other_rule and other_rule.namespace == rule.namespace:
                use = "declared" if other.defines else "used"
                where = analysis.place(other.span)
                raise Refusal(f"The {other.symbol.kind} {quoted(name)} is already {use} at {where}.")


def _replacement(span: Span, old: str, new: str) -> Replace:
    if span.text != old:
        where = f"Line {span.line} of {os.path.basename(span.path)}"
        raise Refusal(f"{where} spells the name with escapes or builds it from `${{...}}`. Write it plainly first.")
    return Replace(span, new) if _is_in_braces(span) else strings.retyped(span, new)


def _is_in_braces(span: Span) -> bool:
    return span.document.text.endswith("${", 0, span.start)


def _moves(session: Session, owners: Sequence[Analysis], symbols: set[Symbol], name: str) -> list[Move]:
    db = session.workspace.db
    moves: dict[Move, None] = {}
    for analysis in owners:
        for occurrence in analysis.path_occurrences:
            if occurrence.symbol in symbols:
                # The name is part of the file's own name, or of its folder's.
                path = occurrence.layer.path
                end = path.find(os.sep, occurrence.end)
                old = path if end < 0 else path[:end]
                new = old[: occurrence.start] + name + old[occurrence.end :]
                folder = db.real(os.path.dirname(old))
                moves[Move(*(os.path.join(folder, os.path.basename(entry)) for entry in (old, new)))] = None
        for symbol in symbols:
            if symbol.axis and symbol.owner == analysis.root:
                moves |= dict.fromkeys(payload_moves(analysis, symbol, name, db))
    for move in moves:
        if db.entry_kind(move.new):
            raise Refusal(f"{os.path.basename(move.new)} exists already.")
    # The contents of a folder move before the folder does.
    return sorted(moves, key=lambda move: -move.old.count(os.sep))


def _intent(analyses: Sequence[Analysis], symbols: set[Symbol], rule: RenameRule, paths: list[Edit]) -> Intent:
    """Allow changes only to strings that contain the name: its occurrences, file paths and `${axis}` templates."""
    includes = {link.span for analysis in analyses for link in analysis.links if link.target}
    retyped = [edit.span for edit in paths if isinstance(edit, Replace)]
    places = [span for span in retyped if not any(_overlap(span, include) for include in includes)]
    for analysis in analyses:
        for symbol, span, *_ in analysis.occurrences:
            # Another image that selects a cell by this name also has the name in its own result.
            if symbol in symbols and (rule.is_in_result or symbol.owner != analysis.root):
                places.append(span)
    return Intent(places, variables=[symbol.axis for symbol in symbols if symbol.axis])


def _overlap(one: Span, other: Span) -> bool:
    return one.document is other.document and one.start < other.end and other.start < one.end


def _check_paths(outcome: Outcome, moves: Moves) -> None:
    """Refuse to move a payload file that is still needed. A missing one is no error, so verification allows it."""
    linked = {link.path for link in outcome.after.links}
    for link in outcome.before.links:
        path = moves.forward(link.path)
        if link.target is None and path != link.path and path not in linked:
            image = outcome.before
            needed = quoted(image.label(link.path))
            raise Refusal(f"That would move {needed}, which {image.name} needs at {image.place(link.span)}.")


def _notes(outcomes: list[Outcome], symbol: Symbol, owners: Sequence[Analysis], moves: list[Move]) -> list[str]:
    notes = []
    for outcome in outcomes:
        keys = list(dict.fromkeys(quoted(difference.at.key) for difference in outcome.differences))
        if keys:
            notes.append(f"In {outcome.before.name}, this also changes {joined(keys, most=_MAX_LISTED)}.")
    fragments = {layer.path for analysis in owners for layer in analysis.layers}
    payload = [quoted(owners[0].label(move.old)) for move in moves if move.old not in fragments]
    if payload and symbol.axis:
        notes.append(f"It renames {joined(payload, most=_MAX_LISTED)} to match.")
    return notes
