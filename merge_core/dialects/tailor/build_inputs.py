"""What reaches a tailor build besides the merged fields: settings, input files and other images."""

import os
from collections.abc import Hashable, Iterator
from functools import partial

from merge_core.base.cells import Axis, lowest, union
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.image import LOCK_FILE, Image
from merge_core.dialects.tailor.manifest import is_skipped
from merge_core.dialects.tailor.names import Need, needs_of
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import BuildInputs, Producer, Setting
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.projection import Projection
from merge_core.query.frames import Renumbering
from merge_core.query.values import identity_of
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, items_of, scalar_at, scalars_of, string_of

_ARTIFACTS_FOLDER = "artifacts"


def read_build_inputs(image: Image, db: Database) -> BuildInputs:
    every = image.space.selected
    is_member = image.manifest is None or image.root in db.query(manifests.member_roots, image.manifest.path)
    inputs = BuildInputs(
        files=list(image.inputs.files),
        skipped=image.skipped if is_member and not is_skipped(image.definition) else every,
        outputs_section="outputs",
        outputs=_outputs(image),
    )
    for path, node in _image_settings(image):
        inputs.settings += _flattened(path, node, every)
    operation = scalar_at(image.definition, "operation")
    if operation is None or operation.value is None:
        inputs.settings.append(Setting(KeyPath(("operation",)), "operation", "customize", every))
    if image.manifest:
        _add_from_manifest(inputs, image, image.manifest, db)
    return inputs


def _outputs(image: Image) -> dict[tuple[str, Hashable], int]:
    found: dict[tuple[str, Hashable], int] = {}
    outputs = image.tree.get("outputs")
    for item in (outputs.items or ()) if outputs else ():
        for _, name, cells in image.strings(item.get("format")):
            if cells and (value := Projection(image, lowest(cells), masked=False).value(item)):
                key = name, identity_of(value)
                found[key] = found.get(key, 0) | cells
    return found


def _image_settings(image: Image) -> Iterator[tuple[KeyPath, Node | None]]:
    definition = image.definition
    yield KeyPath(("toolchain",)), image.toolchain
    yield KeyPath(("toolsDir", "source")), image.entry_named("tools source", at(definition, "toolsDir", "source"))
    yield KeyPath(("operation",)), at(definition, "operation")
    yield KeyPath(("outputArtifacts",)), image.output_artifacts
    yield KeyPath(("signing",)), image.signing_profile
    for item in items_of(at(definition, "inputs")):
        if name := scalar_at(item, "name"):
            yield KeyPath(("inputs", ItemStep("name", name.text))), item
    for key in ("extraDependencies", "dependsOn"):
        for node in scalars_of(at(definition, key)):
            yield KeyPath((key, ItemStep("", node.text))), node


def _flattened(path: KeyPath, node: Node | None, cells: int) -> list[Setting]:
    if isinstance(node, Scalar):
        topic = path.key if path.steps[0] == "baseImages" else str(path)
        affects_artifact = path.key not in ("toolchain.pull", "toolsDir.source.pull", "dependsOn[]")
        setting = Setting(path.beside_value(), topic, node.text, cells, node.span, affects_artifact)
        return [] if node.value is None else [setting]
    found = []
    for name, value in entries_of(node):
        # An entry's name only serves to choose it, so a new name alone changes no build.
        if name.label != "name" or path.steps[-1] == "cell":
            found += _flattened(path.then(name.label), value, cells)
    return found


def _add_from_manifest(inputs: BuildInputs, image: Image, manifest: manifests.Manifest, db: Database) -> None:
    for _, name, cells in image.strings(image.tree.get("base", "ref")):
        entry = manifest.named["base image"].get(name)
        inputs.settings += _flattened(KeyPath(("baseImages", ItemStep("name", name))), entry, cells)
    if manifests.exists(db, os.path.join(manifest.folder, LOCK_FILE)):
        # The lock file pins a container by the name of its entry, so there the name does matter.
        for path, entry in _image_settings(image):
            if path.steps[0] in ("toolchain", "toolsDir"):
                inputs.settings += _flattened(path.then("name"), at(entry, "name"), image.space.selected)
    members = db.query(manifests.members, manifest.path)
    paths = {node: KeyPath(("dependsOn", ItemStep())) for node in items_of(at(image.definition, "dependsOn"))}
    for item in items_of(at(image.definition, "inputs")):
        label = ItemStep("name", string_of(at(item, "name")) or "")
        paths[at(item, "image") or item] = KeyPath(("inputs", label, "image"))
    for need in needs_of(image):
        node, name = need.image
        if name in members:
            consumers = partial(_consumers, image, need)
            where = paths.get(node, KeyPath(("base", "image")))
            inputs.producers.append(Producer(members[name], where, node.span, need.cells, consumers))


def _artifact_readers(image: Image, producer: Analysis) -> int:
    """Return the cells that name one of a producer's artifacts by its path, or the folder of all artifacts."""
    names = ((os.path.basename(file.path), file.cells) for file in image.inputs.files)
    return union(cells for name, cells in names if name == _ARTIFACTS_FOLDER or name.startswith(f"{producer.name}_"))


def _consumers(image: Image, need: Need, producer: Analysis, cells: int, output: str | None) -> int:
    """Return the image's cells that pair with some of the producer's, by pins, then by axes of the same name."""
    if not need.paired or not isinstance(producer, Image):
        return _artifact_readers(image, producer)  # `dependsOn` only orders the builds.
    if need.output:
        if output not in (None, need.output.text):
            return 0
        cells &= union(own for name, own in producer.formats if name == need.output.text)
    for axis, (_, pin) in need.pins.items():
        cells &= producer.cells_with(axis, [pin.text])
    # An axis that is settled otherwise gets a name that the producer doesn't have, and so has no say here.
    settled = {*need.pins, "arch"}
    frame = [Axis(f"\0{name}" if name in settled else name, values) for name, values in image.space.axes]
    renumber = Renumbering(producer.space, frame)
    if "arch" in need.pins:
        return need.cells & renumber(cells)
    found = 0
    for arch, own in image.architectures.items():
        found |= own & renumber(cells & producer.architectures.get(arch, 0))
    return need.cells & found
