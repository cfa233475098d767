"""Analyses one image as far as it can be without looking at other images."""

import os
from collections.abc import Sequence

from merge_core.base.cells import Axis
from merge_core.files.queries import Files
from merge_core.model.analysis import Mention, Root
from merge_core.syntax.nodes import nothing, scalar_at
from merge_core.syntax.parse import Parsed
from merge_core.tailor import manifest as manifests
from merge_core.tailor.checks import field_check, references, targets
from merge_core.tailor.checks.lints import lint
from merge_core.tailor.checks.params import check_variables
from merge_core.tailor.format import fields, reading
from merge_core.tailor.format.directives import DIRECTIVES
from merge_core.tailor.image import Image
from merge_core.tailor.layers import fragment_paths
from merge_core.tailor.layers.includes import Includes
from merge_core.tailor.layers.layers import read_layers
from merge_core.tailor.layers.matrix import read_matrix
from merge_core.tailor.merge.fold import fold
from merge_core.tailor.merge.merge import Effects, Merger

_SECTIONS: dict[str, object] = {
    "config": {},
    "base": {},
    "outputs": [],
    "rpmSources": [],
    "extraParams": [],
    "skip": False,
}


def build(files: Files, root: Root, frame: Sequence[Axis] = ()) -> Image:
    folder = os.path.dirname(root.path)
    image = Image(
        root, os.path.basename(folder), folder, sections=_SECTIONS, shape=fields.MERGED, directives=DIRECTIVES
    )
    if manifest_path := manifests.path_above(files, folder):
        image.manifest = files.ask(manifests.load, manifest_path)
    parsed = reading.load(files.real(root.path), files.read(root.path))
    if root.name and image.manifest:
        parsed = Parsed(image.manifest.inline[int(root.name)], parsed.fault)
    definition = parsed.root
    image.read(definition)
    image.findings.extend(reading.file_faults(parsed))
    if parsed.fault:
        image.broken.add(definition.document)
    if parsed.fault and parsed.fault.code == "limit-exceeded":
        definition = nothing(definition.document)
    if name := scalar_at(definition, "name"):
        image.name = name.text
        symbol = image.manifest.symbol("image", name.text) if image.manifest else image.symbol("image", name.text)
        image.mentions.append(Mention(symbol, name.content, defines=True))

    image.vague_fields = field_check.check(image.findings, definition, fields.IMAGE, "An image")
    read_matrix(image, definition, frame)
    if parsed.fault or definition.kind != "map":
        image.findings.unknown, image.vague_axes = image.space.every, None
    effects, includes = Effects(), Includes(image, files)
    for layer, faulty in read_layers(image, files, definition, root.path):
        image.layers.append(layer)
        fold(Merger(image, layer, effects), includes, faulty)
    includes.report()
    fragment_paths.report_ignored(image, files)
    check_variables(image, references.read_inputs(image))
    lint(image, effects)
    targets.check_base(image)
    targets.check_outputs(image)
    targets.check_flags(image)
    return image
