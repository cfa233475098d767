"""Renames a param, an axis or an axis value everywhere, and keeps paths right when files move."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from merge_core.base.findings import Edit, Move, Replace
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis, Mention, Symbol
from merge_core.syntax.syntax_faults import STOPPING_CODES
from merge_core.workspace.session import Session

_KINDS = ("param", "axis", "value")
# Fit for a file's name, a `${...}` and a selector on the command line.
_NAME = re.compile(r"\w[\w.-]*")


class Refusal(Exception):
    """Its text tells the user why."""


def renamable(session: Session, path: str, offset: int) -> Mention | None:
    for analysis in session.readers(path):
        mention = Site(analysis, path, offset).mention()
        if mention and mention.symbol.kind in _KINDS:
            return mention
    return None


def rename(session: Session, path: str, offset: int, name: str) -> list[Edit]:
    mention = renamable(session, path, offset)
    if mention is None:
        raise Refusal("Only a param, an axis or an axis value can be renamed.")
    if name == mention.symbol.name:
        return []
    if not _NAME.fullmatch(name):
        raise Refusal("A name must start with a letter or a digit, and may hold only those, `_`, `.` and `-`.")
    analyses = session.everything(mention.symbol)
    symbols, spans = _entangled(analyses, mention.symbol)
    owners = [analysis for analysis in analyses if any(symbol.owner == analysis.root for symbol in symbols)]
    for analysis in owners:
        _check_name(analysis, symbols, name)
    changes: list[Edit] = [_replacement(span, mention.symbol.name, name) for span in spans]
    moves = _moves(session, owners, symbols, name)
    changes += [*follow_moves(session, moves), *moves]
    _check_outcome(session, analyses, changes, moves)
    return changes


def _entangled(analyses: Sequence[Analysis], symbol: Symbol) -> tuple[set[Symbol], dict[Span, None]]:
    """A file that two images include names a param of each, so both must be renamed."""
    mentions = [m for analysis in analyses for m in analysis.mentions if m.symbol.name == symbol.name]
    symbols = {symbol}
    while True:
        spans = dict.fromkeys(m.span for m in mentions if m.symbol in symbols)
        wider = symbols | {m.symbol for m in mentions if m.span in spans}
        if wider == symbols:
            return symbols, spans
        symbols = wider


def _check_name(analysis: Analysis, symbols: set[Symbol], name: str) -> None:
    for found in analysis.diagnostics:
        if found.code in STOPPING_CODES:
            raise Refusal(
                f"{analysis.label(found.span.path)} cannot be read, so uses in it would be missed. Mend it first."
            )
    for symbol in (symbol for symbol in symbols if symbol.owner == analysis.root):
        if reason := analysis.fixed_name(symbol) or analysis.fixed_name(symbol._replace(name=name)):
            raise Refusal(reason)
        for other in analysis.mentions:
            # Axes and params share the names of `${...}`.
            rival = (
                other.symbol.name == name and other.symbol.owner == symbol.owner and other.symbol.axis == symbol.axis
            )
            if rival and other.symbol.kind in _KINDS:
                use = "declared" if other.defines else "used"
                raise Refusal(
                    f"The {other.symbol.kind} {quoted(name)} is already {use} at {analysis.place(other.span)}."
                )


def _replacement(span: Span, old: str, new: str) -> Replace:
    if span.text != old:
        raise Refusal(
            f"Line {span.line} of {os.path.basename(span.path)} spells the name with escapes. Write it plainly first."
        )
    return Replace(span, new) if span.document.text.endswith("${", 0, span.start) else edits.retyped(span, new)


def _moves(session: Session, owners: Sequence[Analysis], symbols: set[Symbol], name: str) -> list[Move]:
    moves: dict[Move, None] = {}
    for mention in (m for analysis in owners for m in analysis.path_mentions if m.symbol in symbols):
        path = mention.layer.path
        end = path.find(os.sep, mention.end)
        old = path if end < 0 else path[:end]
        new = old[: mention.start] + name + old[mention.end :]
        if os.path.basename(new) in session.workspace.files.entries(os.path.dirname(new)):
            raise Refusal(f"{os.path.basename(new)} exists already.")
        moves[Move(old, new)] = None
    return list(moves)


def _check_outcome(session: Session, analyses: Sequence[Analysis], changes: list[Edit], moves: list[Move]) -> None:
    """Tries the rename out, because names also decide the order of some layers and pair cells across images."""
    touched = {change.span.path for change in changes if isinstance(change, Replace)}
    trial = session.workspace.with_edits(changes)
    for before in analyses:
        named = any(mention.symbol.kind == "image" and not mention.defines for mention in before.mentions)
        after = trial.analysis(before.root) if named or not touched.isdisjoint(before.documents) else None
        if after is None:
            continue
        known = Counter(found.code for found in before.diagnostics if found.severity == "error")
        for found in (found for found in after.diagnostics if found.severity == "error"):
            known[found.code] -= 1
            if known[found.code] < 0:
                raise Refusal(f"That would cause an error in {after.name}: {found.message}")
        places = {layer.path: index for index, layer in enumerate(after.layers) if layer.path != after.root.path}
        order = [(places.get(_moved(layer.path, moves), -1), layer) for layer in before.layers]
        for position, (index, layer) in enumerate(order):
            for later_index, later in order[position + 1 :]:
                if 0 <= later_index < index and layer.cells & later.cells:
                    raise Refusal(
                        f"That would merge {later.label} before {layer.label}, as such files go by their names."
                    )


def _moved(path: str, moves: Sequence[Move]) -> str:
    for old, new in moves:
        if path == old or path.startswith(os.path.join(old, "")):
            return new + path[len(old) :]
    return path


def follow_moves(session: Session, moves: Sequence[Move]) -> list[Replace]:
    """The edits that keep includes and other paths pointing at files that are about to move."""
    changes: dict[Span, Replace] = {}
    for link in (link for analysis in session.everything() for link in analysis.links if link.base):
        target, base = _moved(link.path, moves), _moved(link.base, moves)
        written = link.span.text
        name = re.split(r"#(?=/|$)", written)[0]
        if "${" in name or name[:1] in "\"'" or (target, base) == (link.path, link.base):
            continue
        if os.path.isabs(name):
            path = target
        elif (path := edits.relative(target, base)) == edits.relative(link.path, link.base):
            continue
        path = f"./{path}" if name.startswith("./") and not path.startswith("..") else path
        changes.setdefault(link.span, edits.retyped(link.span, path + written[len(name) :]))
    return list(changes.values())
