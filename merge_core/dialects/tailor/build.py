"""Loads an image or a tailor.yaml, and completes an image's merged tree as far as it can without other images."""

import os

from merge_core.analysis.dialect import LoadedRoot
from merge_core.analysis.pipeline import load_and_merge
from merge_core.base.cells import without
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks.lints import lint
from merge_core.dialects.tailor.checks.param_cycles import check_param_cycles
from merge_core.dialects.tailor.checks.targets import check_targets
from merge_core.dialects.tailor.checks.variables import check_variables
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import DIRECTIVES
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers import fragment_paths
from merge_core.dialects.tailor.layers.includes import report_include_problems
from merge_core.dialects.tailor.layers.layers import read_head
from merge_core.dialects.tailor.layers.stack import read_stack
from merge_core.dialects.tailor.merge import params, text_length
from merge_core.dialects.tailor.merge.directives import DirectiveInterpreter
from merge_core.dialects.tailor.merge.policy import contributions_of, section_policies
from merge_core.dialects.tailor.merge.results import Merged
from merge_core.dialects.tailor.merge.targets import settle_targets
from merge_core.dialects.tailor.notes import Notes
from merge_core.dialects.tailor.recognition import is_image
from merge_core.model.analysis import Root, SchemaRoot
from merge_core.syntax.nodes import Scalar

_SECTIONS: dict[str, object] = {
    "config": {},
    "base": {},
    "outputs": [],
    "rpmSources": [],
    "extraParams": [],
    "skip": False,
}


def merged_image(db: Database, root: Root) -> Image | None:
    """Return another image as it is before its checks. It is shared, so the caller must not change it."""
    image = db.query(load_and_merge, load_root, root)
    return image if isinstance(image, Image) else None


def load_root(db: Database, root: Root) -> LoadedRoot | None:
    folder, name = os.path.split(root.path)
    if name != fields.MANIFEST_FILE:
        return _load_image(db, root) if is_image(db, folder) else None
    if not manifests.exists(db, root.path):
        return None
    manifest = db.query(manifests.load, root.path)
    if root.name:
        return _load_image(db, root) if int(root.name) < len(manifest.inline) else None
    # tailor.yaml by itself is analysed as an image without cells.
    workspace = Image(root, name, folder, manifest=manifest, schema_roots=[SchemaRoot(manifest.root, fields.MANIFEST)])
    workspace.space.selected = 0
    workspace.read(manifest.root)
    return LoadedRoot(workspace)


def _load_image(db: Database, root: Root) -> LoadedRoot:
    head = db.query_as_part(read_head, root)
    definition, matrix = head.definition, head.matrix
    notes = Notes.of(root)
    notes.take(head.notes)
    layers, includes = read_stack(notes, db, head)
    fragment_paths.report_ignored(notes, db, matrix)
    image = Image(
        root=root,
        name=definition.name,
        folder=notes.folder,
        space=matrix.space,
        layers=[read.layer for read in layers],
        sections=_SECTIONS,
        schema=fields.MERGED,
        directives=DIRECTIVES,
        recorded_occurrences=notes.occurrences,
        path_occurrences=notes.path_occurrences,
        links=notes.links,
        documents=notes.documents,
        findings=notes.findings,
        suppressions=notes.suppressions,
        manifest=definition.manifest,
        axes=matrix.axes,
        features=matrix.features,
        loading_problems=definition.problems,
    )
    if definition.manifest:
        image.read(definition.manifest.root)
    image.schema_roots.append(SchemaRoot(definition.node, fields.IMAGE, image.tree))
    image.schema_roots += [SchemaRoot(layer.node, fields.FRAGMENT, image.tree) for layer in image.layers[1:]]
    directives = DirectiveInterpreter(notes)
    policies = section_policies(notes, directives)

    def resolve() -> None:
        report_include_problems(notes, includes, directives.placeholders)
        definitions = params.definitions_in(image.tree)
        image.variables = params.bind(notes, matrix, definitions)
        image.variables.too_long = text_length.cells_past_a_limit(notes, matrix, image.variables, image.log)
        image.skipped = _skipped_cells(image)
        # These checks come before defaults change the tree, and tell other images whether tailor can render this one.
        merged = Merged(image.tree, image.log, definitions, image.variables, image.skipped)
        check_param_cycles(notes.findings, image.variables)
        check_variables(notes, definition, matrix, merged)
        lint(notes, layers, merged)
        check_targets(notes, definition, matrix, merged)
        image.architectures, image.formats = settle_targets(notes, definition, matrix, merged)

    every = matrix.space.every
    contributions = [
        part for read in layers for part in contributions_of(notes, image.tree, read, includes, policies, every)
    ]
    return LoadedRoot(image, contributions, resolve)


def _skipped_cells(image: Image) -> int:
    """Return the cells that a fragment skips.

    The `skip` of image.yaml is about the whole image, and tailor does not heed that of a feature's fragment.
    """
    slot = image.tree.get("skip")
    if slot is None:
        return 0
    cells = slot.cells
    for write in slot.writes:
        is_heeded = write.layer is not image.layers[0] and fields.FEATURE not in write.layer.condition
        if not (is_heeded and isinstance(write.value, Scalar) and write.value.value is True):
            cells = without(cells, write.effective_cells)
    return cells
