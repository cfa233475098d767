"""Where an image names inputs outside its merged fields: in the rest of image.yaml, and in tailor.yaml."""

import os
from collections.abc import Iterator

from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.manifest import Manifest, default_of
from merge_core.dialects.tailor.merge.targets import strings
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import NamedFile, UnmergedFields
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.schema import Schema, record
from merge_core.syntax.nodes import Node, scalar_at

LOCK_FILE = "tailor.lock"


def _without_fields(schema: Schema, *names: str) -> Schema:
    return record(**{name: field for name, field in schema.fields.items() if name not in names})


_IMAGE_SETTINGS = _without_fields(fields.IMAGE, *fields.MERGED.fields, "fragments")
_WORKSPACE_SETTINGS = _without_fields(fields.MANIFEST, "images")
_BASE_IMAGE = fields.MANIFEST.under("baseImages").under(None)
_SIGNING_PROFILE = fields.MANIFEST.under("signing").under("profiles").under("")


def unmerged_inputs(image: Analysis, manifest: Manifest | None) -> Iterator[UnmergedFields | NamedFile]:
    if not image.layers:
        if manifest:  # This is the analysis of tailor.yaml itself, which has links but no cells.
            yield UnmergedFields(manifest.root, _WORKSPACE_SETTINGS, KeyPath(), manifest.path, 0)
        return
    definition, every = image.layers[0].node, image.space.selected
    yield UnmergedFields(definition, _IMAGE_SETTINGS, KeyPath(), image.root.path, every)
    # The lock file pins the containers and the base images that a tag would leave open.
    yield NamedFile(
        os.path.join(manifest.folder if manifest else image.folder, LOCK_FILE), KeyPath(("toolchain",)), every
    )
    if manifest is None:
        return
    for _, name, cells in strings(image.variables, image.tree.get("base", "ref")):
        if entry := manifest.named["base image"].get(name):
            yield UnmergedFields(
                entry, _BASE_IMAGE, KeyPath(("baseImages", ItemStep("name", name))), manifest.path, cells
            )
    if profile := signing_profile(definition, manifest):
        yield UnmergedFields(profile, _SIGNING_PROFILE, KeyPath(("signing",)), manifest.path, every)


def signing_profile(definition: Node, manifest: Manifest | None) -> Node | None:
    """Return the profile that an image is signed with, or just its name if tailor.yaml has no such profile."""
    chosen = scalar_at(definition, "signing")
    if chosen is None or chosen.value is False:
        return None
    if chosen.value is True:
        chosen = default_of(manifest, "signing profile") if manifest else None
    return manifest.named["signing profile"].get(chosen.text, chosen) if manifest and chosen else chosen
