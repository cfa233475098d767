"""The layers that one file gives: image.yaml with the fragments in it, or a fragment file.

Each file is read by a query of its own, so after an edit only the edited file is read again.
"""

import os
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.text import Span
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks import field_check
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers import fragment_paths, order
from merge_core.dialects.tailor.layers.conditions import Match
from merge_core.dialects.tailor.layers.fragment_paths import FragmentPath
from merge_core.dialects.tailor.layers.matrix import read_matrix
from merge_core.model.analysis import Occurrence, Root
from merge_core.model.suppressions import Name
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Mapping, at, entry_of, is_null, items_of, nothing, scalar_at
from merge_core.syntax.parse import ParsedFile

ALL_FIELDS = frozenset(fields.FRAGMENT.fields)


class ReadLayer(NamedTuple):
    layer: Layer
    invalid_fields: Collection[str]  # they are left out of the merge
    is_misplaced: bool = False  # it is meant for some cells, but a problem in its path or `match` hides which


class LoadedFile(NamedTuple):
    image: Image  # It holds only what was recorded while this file was read.
    layers: list[ReadLayer]


def read_head(db: Database, root: Root) -> LoadedFile:
    """Read image.yaml, whose own layer comes before its inline fragments."""
    image, invalid_fields = _read_definition(db, root)
    read_matrix(image)
    own = image.layers[0]
    own.cells = image.space.selected
    return LoadedFile(image, [ReadLayer(own, invalid_fields), *_inline_fragments(image, own)])


def _inline_fragments(image: Image, own: Layer) -> list[ReadLayer]:
    if entry := entry_of(own.node, "fragments"):
        cause = "`fragments` in image.yaml is in no release of tailor yet: 1.2 refuses it"
        image.findings.add(Code.UNRELEASED_SYNTAX, entry[0].span, cause)
    layers = []
    for index, node in enumerate(items_of(at(own.node, "fragments"))):
        layer = Layer(f"{own.label}#/fragments/{index}", own.path, node, own.cells, order.inline_rank(index))
        layers.append(_read_fragment(image, layer, node.span.first_line(), has_valid_path=True))
    return layers


def read_fragment_file(db: Database, root: Root, fragment: FragmentPath) -> LoadedFile:
    head = db.query(read_head, root).image
    image = head.with_same_matrix()
    image.suppressions.take(head.suppressions)
    path = fragment.inside(image.folder)
    parsed = reading.load(db.real(path), db.read(path))
    document = parsed.root.document
    image.read(parsed.root, reading.file_problems(parsed), is_complete=parsed.problem is None)

    path_problem = fragment_paths.problem_of(image, fragment)
    if path_problem:
        fragment_paths.report_problem(image, db, fragment, path_problem, document)
    cells = 0 if path_problem else fragment_paths.cells_of(image, fragment.condition)
    if parsed.problem:
        image.suppressions.suppress_cells(cells)

    layer = Layer(fragment.label, path, parsed.root, cells, fragment_paths.rank_of(image, fragment), fragment.condition)
    if parsed.problem and parsed.problem.code == Code.LIMIT_EXCEEDED:
        read = ReadLayer(layer, ALL_FIELDS, is_misplaced=path_problem is not None)
    else:
        read = _read_fragment(image, layer, document.line(0), has_valid_path=path_problem is None)
    image.path_occurrences.extend(fragment_paths.occurrences(image.root, fragment, read.layer))
    return LoadedFile(image, [read])


def _read_fragment(image: Image, layer: Layer, first_line: Span, has_valid_path: bool) -> ReadLayer:
    """Check a fragment's fields, and narrow its cells by its `match`."""
    checked = field_check.check(layer.node, fields.FRAGMENT, "A fragment")
    image.findings.extend(checked.findings)
    if checked.invalid_fields and not isinstance(layer.node, Mapping):
        image.suppressions.suppress_cells(layer.cells)

    # A fragment is called unused only where no other problem can be the reason.
    if layer.cells:
        is_certain = image.suppressions.reportable(layer.cells) == layer.cells
    else:
        is_certain = False
        if has_valid_path and image.suppressions.reportable(image.space.every):
            cause = "The selectors leave no cell that this fragment applies to"
            image.findings.add(Code.UNUSED_FRAGMENT, first_line, cause)

    entry = entry_of(layer.node, "match")
    if entry is None or is_null(entry[1]):
        return ReadLayer(layer, checked.invalid_fields, is_misplaced=not has_valid_path)
    match = Match(image)
    matched = match.cells(*entry)
    layer = replace(layer, cells=layer.cells & (matched or 0), has_match=True)
    if matched is None:
        return ReadLayer(layer, checked.invalid_fields, is_misplaced=True)
    if is_certain and not layer.cells:
        _report_never_matching(image, match, entry[0].span)
    else:
        for problem in match.undeclared:
            image.findings.take(replace(problem, cause=f"{problem.cause}, so this never matches", severity="info"))
    return ReadLayer(layer, checked.invalid_fields, is_misplaced=not has_valid_path)


def _report_never_matching(image: Image, match: Match, span: Span) -> None:
    cause = "This `match` holds in none of the fragment's cells, so the fragment is never used"
    reasons = [problem for problem in match.undeclared if problem.fixes] or match.undeclared
    if reasons:
        reason = reasons[0]
        image.findings.add(Code.UNUSED_FRAGMENT, span, cause, f"{reason.cause}. {reason.advice}", fixes=reason.fixes)
    else:
        image.findings.add(Code.UNUSED_FRAGMENT, span, cause)


def _read_definition(db: Database, root: Root) -> tuple[Image, frozenset[str]]:
    """Start an image from its image.yaml or its entry in tailor.yaml. Also return the fields that are invalid."""
    folder = os.path.dirname(root.path)
    manifest_path = manifests.path_above(db, folder)
    manifest = db.query(manifests.load, manifest_path) if manifest_path else None
    parsed = reading.load(db.real(root.path), db.read(root.path))
    if root.name and manifest:
        parsed = ParsedFile(manifest.inline[int(root.name)], parsed.problem)
    node = parsed.root
    if parsed.problem and parsed.problem.code == Code.LIMIT_EXCEEDED:
        node = nothing(node.document)
    name = scalar_at(node, "name")
    checked = field_check.check(node, fields.IMAGE, "An image")

    image = Image(root, name.text if name else os.path.basename(folder), folder, manifest=manifest)
    image.layers = [Layer(os.path.basename(root.path), root.path, node, 0, order.DEFINITION_RANK)]
    image.loading_problems = [*reading.file_problems(parsed), *checked.findings]
    image.read(parsed.root, image.loading_problems, is_complete=parsed.problem is None)
    for field in checked.invalid_fields:
        image.suppressions.suppress(Name("field", field))
    if name:
        symbol = (manifest or image).symbol("image", name.text)
        image.recorded_occurrences.append(Occurrence(symbol, name.content, defines=True))
    return image, checked.invalid_fields
