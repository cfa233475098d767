"""Renames a param, an axis, an axis value or a device's id everywhere, with the files that carry the name."""

import os
import re
from collections.abc import Sequence

from merge_core.base.edits import Edit, Intent, Move, Refusal, Replace
from merge_core.base.text import Span
from merge_core.base.words import joined, quoted
from merge_core.editing import strings
from merge_core.editing.tracking import Moves
from merge_core.ide.cursor import Site
from merge_core.ide.file_moves import Plan, follow_moves
from merge_core.ide.payload_moves import payload_moves
from merge_core.model.analysis import Analysis, Mention, Symbol
from merge_core.syntax.syntax_faults import STOPPING_CODES
from merge_core.workspace.session import Session
from merge_core.workspace.trial import OtherChange, Outcome, tried

# Names of one group must differ: axes and params share those of `${...}`.
_GROUPS = {"param": "variable", "axis": "variable", "value": "value", "device": "device"}
# Fit for a file's name, a `${...}` and a selector on the command line.
_NAME = re.compile(r"\w[\w.-]*")
_MAX_LISTED = 6


def renamable(session: Session, path: str, offset: int) -> Mention | None:
    for analysis in session.readers(path):
        mention = Site(analysis, path, offset).mention()
        if mention and mention.symbol.kind in _GROUPS:
            return mention
    return None


def rename(session: Session, path: str, offset: int, name: str) -> Plan:
    """The edits have been tried. The notes say which results change. Raises Refusal."""
    mention = renamable(session, path, offset)
    if mention is None:
        raise Refusal("Only a param, an axis, an axis value or a device's id can be renamed.")
    symbol = mention.symbol
    if name == symbol.name:
        return Plan([], [])
    _check_spelling(symbol, name)
    analyses = session.everything(symbol)
    symbols, spans = _linked_symbols(analyses, symbol)
    roots = {found.owner for found in symbols}
    owners = [analysis for analysis in analyses if analysis.root in roots]
    for analysis in owners:
        _check_name(analysis, symbols, name)

    moves = _moves(session, owners, symbols, name)
    paths = follow_moves(session, moves, may_create=False).edits if moves else []
    edits: list[Edit] = [*(_replacement(span, symbol.name, name) for span in spans), *paths, *moves]
    try:
        outcomes = tried(session.workspace, edits, _intent(analyses, symbols, spans, paths))
    except OtherChange as change:
        if symbol.kind == "value":
            why = "Fragments go by their names, both in which cells they serve and in their order."
            raise Refusal(f"{change} {why}") from None
        raise
    for outcome in outcomes:
        _check_paths(outcome, Moves(moves))
    return Plan(edits, _notes(outcomes, symbol, owners, moves), rewrites_paths=bool(paths))


def _check_spelling(symbol: Symbol, name: str) -> None:
    if symbol.kind != "device":
        if not _NAME.fullmatch(name):
            raise Refusal("A name must start with a letter or a digit, and may hold only those, `_`, `.` and `-`.")
    elif not name.strip() or not name.isprintable() or "${" in name or name.startswith("$"):
        raise Refusal("An id must be one line of text, and may neither start with `$` nor hold `${`.")


def _linked_symbols(analyses: Sequence[Analysis], symbol: Symbol) -> tuple[set[Symbol], list[Span]]:
    """A file that two images include names a param of each, so both must be renamed."""
    mentions = [found for analysis in analyses for found in analysis.mentions if found.symbol.name == symbol.name]
    symbols = {symbol}
    while True:
        spans = dict.fromkeys(found.span for found in mentions if found.symbol in symbols)
        wider = symbols | {found.symbol for found in mentions if found.span in spans}
        if wider == symbols:
            return symbols, list(spans)
        symbols = wider


def _check_name(analysis: Analysis, symbols: set[Symbol], name: str) -> None:
    for found in analysis.diagnostics:
        if found.code in STOPPING_CODES:
            label = analysis.label(found.span.path)
            raise Refusal(f"{label} cannot be read, so uses in it would be missed. Mend it first.")
    for symbol in symbols:
        if symbol.owner != analysis.root:
            continue
        if reason := analysis.fixed_name(symbol) or analysis.fixed_name(symbol._replace(name=name)):
            raise Refusal(reason)
        for other in analysis.mentions:
            same_group = _GROUPS.get(other.symbol.kind) == _GROUPS.get(symbol.kind)
            if same_group and other.symbol._replace(kind=symbol.kind) == symbol._replace(name=name):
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
    files = session.workspace.files
    moves: dict[Move, None] = {}
    for analysis in owners:
        for mention in analysis.path_mentions:
            if mention.symbol in symbols:
                # The name is part of the file's own name, or of its folder's.
                path = mention.layer.path
                end = path.find(os.sep, mention.end)
                old = path if end < 0 else path[:end]
                new = old[: mention.start] + name + old[mention.end :]
                folder = files.real(os.path.dirname(old))
                moves[Move(*(os.path.join(folder, os.path.basename(entry)) for entry in (old, new)))] = None
        for symbol in symbols:
            if symbol.kind == "value" and symbol.owner == analysis.root:
                moves |= dict.fromkeys(payload_moves(analysis, symbol, name, files))
    for move in moves:
        if os.path.basename(move.new) in files.entries(os.path.dirname(move.new)):
            raise Refusal(f"{os.path.basename(move.new)} exists already.")
    # What lies in a folder moves before the folder does.
    return sorted(moves, key=lambda move: -move.old.count(os.sep))


def _intent(analyses: Sequence[Analysis], symbols: set[Symbol], spans: list[Span], paths: list[Edit]) -> Intent:
    """Only strings that spell the name may change: ids, paths to payload files, and those built from `${axis}`."""
    includes = {link.span for analysis in analyses for link in analysis.links if link.target}
    retyped = [edit.span for edit in paths if isinstance(edit, Replace)]
    places = [span for span in retyped if not any(_overlap(span, include) for include in includes)]
    if any(symbol.kind == "device" for symbol in symbols):
        places += spans
    for analysis in analyses:
        # Another image that selects a cell by this name has the name in its own result.
        places += [m.span for m in analysis.mentions if m.symbol in symbols and m.symbol.owner != analysis.root]
    return Intent(places, variables=[symbol.axis for symbol in symbols if symbol.kind == "value"])


def _overlap(one: Span, other: Span) -> bool:
    return one.document is other.document and one.start < other.end and other.start < one.end


def _check_paths(outcome: Outcome, moves: Moves) -> None:
    """A payload file that is missing is no error, so the trial would let it pass."""
    linked = {link.path for link in outcome.after.links}
    for link in outcome.before.links:
        path = moves.forward(link.path)
        if link.target is None and path != link.path and path not in linked:
            image = outcome.before
            needed = quoted(image.label(link.path))
            raise Refusal(f"That would move {needed}, which {image.name} needs at {image.place(link.span)}.")


def _notes(outcomes: list[Outcome], symbol: Symbol, owners: Sequence[Analysis], moves: list[Move]) -> list[str]:
    if symbol.kind == "device":
        return []  # its ids are all that changes, as the user expects
    notes = []
    for outcome in outcomes:
        keys = list(dict.fromkeys(quoted(difference.at.key) for difference in outcome.differences))
        if keys:
            notes.append(f"In {outcome.before.name}, this also changes {joined(keys, most=_MAX_LISTED)}.")
    fragments = {layer.path for analysis in owners for layer in analysis.layers}
    payload = [quoted(owners[0].label(move.old)) for move in moves if move.old not in fragments]
    if payload and symbol.kind == "value":
        notes.append(f"It renames {joined(payload, most=_MAX_LISTED)} to match.")
    return notes
