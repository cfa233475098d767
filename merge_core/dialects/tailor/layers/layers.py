"""The layers that one file gives: image.yaml with the fragments in it, or a fragment file.

Each is a question to `Database`, so after an edit only the edited file is read again.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.text import Span
from merge_core.db.database import Database
from merge_core.dialects.tailor.checks import field_check
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.layers import fragment_paths, order
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.layers.definition import Definition, read_definition
from merge_core.dialects.tailor.layers.fragment_paths import FragmentPath
from merge_core.dialects.tailor.layers.match import Match
from merge_core.dialects.tailor.layers.matrix import read_matrix
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.analysis import Root
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Mapping, at, entry_of, is_null, items_of

ALL_FIELDS = frozenset(fields.FRAGMENT.fields)


class ReadLayer(NamedTuple):
    layer: Layer
    invalid_fields: Collection[str]  # they are left out of the merge
    is_misplaced: bool = False  # it is meant for some cells, but a problem in its path or `match` hides which


@dataclass(frozen=True, eq=False)
class Head:
    """What image.yaml says."""

    notes: Notes
    definition: Definition
    matrix: Matrix
    layers: list[ReadLayer]  # its own, then its inline fragments


@dataclass(frozen=True, eq=False)
class Fragment:
    notes: Notes
    read: ReadLayer


def read_head(db: Database, root: Root) -> Head:
    notes = Notes.of(root)
    definition = read_definition(notes, db)
    matrix = read_matrix(notes, definition)
    own = Layer(os.path.basename(root.path), root.path, definition.node, matrix.space.selected, order.DEFINITION_RANK)
    layers = [ReadLayer(own, definition.invalid_fields), *_inline_fragments(notes, matrix, own)]
    return Head(notes, definition, matrix, layers)


def _inline_fragments(notes: Notes, matrix: Matrix, own: Layer) -> list[ReadLayer]:
    if entry := entry_of(own.node, "fragments"):
        cause = "`fragments` in image.yaml is in no release of tailor yet: 1.2 refuses it"
        notes.findings.add(Code.UNRELEASED_SYNTAX, entry[0].span, cause)
    layers = []
    for index, node in enumerate(items_of(at(own.node, "fragments"))):
        layer = Layer(f"{own.label}#/fragments/{index}", own.path, node, own.cells, order.inline_rank(index))
        layers.append(_read_fragment(notes, matrix, layer, node.span.first_line(), has_sound_path=True))
    return layers


def read_fragment_file(db: Database, root: Root, fragment: FragmentPath) -> Fragment:
    head = db.query(read_head, root)
    matrix = head.matrix
    notes = Notes(root, head.notes.folder, suppressions=head.notes.suppressions.copy())
    path = fragment.inside(notes.folder)
    parsed = reading.load(db.real(path), db.read(path))
    document = parsed.root.document
    notes.read(parsed.root)
    notes.findings.extend(reading.file_problems(parsed))

    path_problem = fragment_paths.problem_of(matrix, fragment)
    if path_problem:
        fragment_paths.report_problem(notes, db, matrix, fragment, path_problem, document)
    cells = 0 if path_problem else fragment_paths.cells_of(matrix, fragment)
    if parsed.problem:
        notes.suppressions.suppress_cells(cells)
        notes.suppressions.suppress(document)

    layer = Layer(
        fragment.label, path, parsed.root, cells, fragment_paths.rank_of(matrix, fragment), fragment.condition
    )
    if parsed.problem and parsed.problem.code == Code.LIMIT_EXCEEDED:
        read = ReadLayer(layer, ALL_FIELDS, is_misplaced=path_problem is not None)
    else:
        read = _read_fragment(notes, matrix, layer, document.line(0), has_sound_path=path_problem is None)
    notes.path_occurrences.extend(fragment_paths.occurrences(notes.root, fragment, read.layer))
    return Fragment(notes, read)


def _read_fragment(notes: Notes, matrix: Matrix, layer: Layer, first_line: Span, has_sound_path: bool) -> ReadLayer:
    """Checks the fragment's fields, and narrows its cells by its `match`."""
    checked = field_check.check(layer.node, fields.FRAGMENT, "A fragment")
    notes.findings.extend(checked.findings)
    if checked.invalid_fields and not isinstance(layer.node, Mapping):
        notes.suppressions.suppress_cells(layer.cells)

    # A fragment is called unused only where no other problem can be the reason.
    if layer.cells:
        is_certain = notes.suppressions.reportable(layer.cells) == layer.cells
    else:
        is_certain = False
        if has_sound_path and notes.suppressions.reportable(matrix.space.every):
            cause = "The selectors leave no cell that this fragment applies to"
            notes.findings.add(Code.UNUSED_FRAGMENT, first_line, cause)

    entry = entry_of(layer.node, "match")
    if entry is None or is_null(entry[1]):
        return ReadLayer(layer, checked.invalid_fields, is_misplaced=not has_sound_path)
    match = Match(notes, matrix)
    matched = match.cells(*entry)
    layer = replace(layer, cells=layer.cells & (matched or 0), has_match=True)
    if matched is None:
        return ReadLayer(layer, checked.invalid_fields, is_misplaced=True)
    if is_certain and not layer.cells:
        _report_never_matching(notes, match, entry[0].span)
    else:
        for problem in match.undeclared:
            notes.findings.take(replace(problem, cause=f"{problem.cause}, so this never matches", severity="info"))
    return ReadLayer(layer, checked.invalid_fields, is_misplaced=not has_sound_path)


def _report_never_matching(notes: Notes, match: Match, span: Span) -> None:
    cause = "This `match` holds in none of the fragment's cells, so the fragment is never used"
    reasons = [problem for problem in match.undeclared if problem.fixes] or match.undeclared
    if reasons:
        reason = reasons[0]
        notes.findings.add(Code.UNUSED_FRAGMENT, span, cause, f"{reason.cause}. {reason.advice}", fixes=reason.fixes)
    else:
        notes.findings.add(Code.UNUSED_FRAGMENT, span, cause)
