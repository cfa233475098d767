"""Loads an image or a tailor.yaml, and completes an image's merged tree as far as it can without other images."""

import os

from merge_core.analysis.dialect import LoadedRoot
from merge_core.analysis.pipeline import load_and_merge
from merge_core.base.cells import without
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks.lints import report_idle_removals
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
from merge_core.dialects.tailor.merge.targets import settle_targets
from merge_core.dialects.tailor.recognition import is_image, is_manifest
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
    if not is_manifest(db, root.path):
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
    image = head.image.with_same_matrix()
    image.manifest, image.loading_problems = head.image.manifest, head.image.loading_problems
    image.sections, image.schema, image.directives = _SECTIONS, fields.MERGED, DIRECTIVES
    image.take(head.image)
    layers, includes = read_stack(image, db, head)
    image.layers = [read.layer for read in layers]
    fragment_paths.report_ignored(image, db)
    if image.manifest:
        image.read(image.manifest.root)
    image.schema_roots.append(SchemaRoot(image.definition, fields.IMAGE, image.tree))
    image.schema_roots += [SchemaRoot(layer.node, fields.FRAGMENT, image.tree) for layer in image.layers[1:]]
    directives = DirectiveInterpreter(image)
    policies = section_policies(image, directives)

    def resolve() -> None:
        report_include_problems(image, includes, directives.placeholders)
        image.variables = params.bind(image)
        image.variables.too_long = text_length.cells_past_a_limit(image)
        image.skipped = _skipped_cells(image)
        # These checks come before defaults change the tree, and tell other images whether tailor can render this one.
        check_variables(image)
        report_idle_removals(image)
        check_targets(image)
        settle_targets(image)

    contributions = [part for read in layers for part in contributions_of(image, read, includes, policies)]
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
