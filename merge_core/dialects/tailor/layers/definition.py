"""Reads an image's own definition: its image.yaml, or its entry in tailor.yaml."""

import os
from dataclasses import dataclass

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks import field_check
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.analysis import Occurrence, Symbol
from merge_core.model.suppressions import Name
from merge_core.syntax.nodes import Node, nothing, scalar_at
from merge_core.syntax.parse import ParsedFile


@dataclass(frozen=True)
class Definition:
    name: str
    node: Node
    manifest: Manifest | None  # the nearest one above it
    is_whole: bool  # it parses, and is a map
    invalid_fields: frozenset[str]  # misspelt, or of the wrong type
    problems: list[Finding]  # those that tailor meets when it loads the workspace, before any merge


def is_skipped(definition: Node | None) -> bool:
    skip = scalar_at(definition, "skip")
    return skip is not None and skip.value is True


def read_definition(notes: Notes, db: Database) -> Definition:
    root = notes.root
    manifest_path = manifests.path_above(db, notes.folder)
    manifest = db.query(manifests.load, manifest_path) if manifest_path else None
    parsed = reading.load(db.real(root.path), db.read(root.path))
    if root.name and manifest:
        parsed = ParsedFile(manifest.inline[int(root.name)], parsed.problem)
    node = parsed.root
    notes.read(node)
    if parsed.problem:
        notes.suppressions.suppress(node.document)
        if parsed.problem.code == Code.LIMIT_EXCEEDED:
            node = nothing(node.document)

    checked = field_check.check(node, fields.IMAGE, "An image")
    problems = [*reading.file_problems(parsed), *checked.findings]
    notes.findings.extend(problems)
    for field in checked.invalid_fields:
        notes.suppressions.suppress(Name("field", field))

    name = scalar_at(node, "name")
    if name:
        symbol = manifest.symbol("image", name.text) if manifest else Symbol("image", name.text, root)
        notes.occurrences.append(Occurrence(symbol, name.content, defines=True))
    return Definition(
        name=name.text if name else os.path.basename(notes.folder),
        node=node,
        manifest=manifest,
        is_whole=parsed.problem is None and node.kind == "map",
        invalid_fields=checked.invalid_fields,
        problems=problems,
    )
