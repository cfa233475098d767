"""What reaches a tailor build besides the merged fields: settings, payload files and other images."""

import os
from collections.abc import Iterator
from functools import cache, partial

from merge_core.base.cells import Axis, union
from merge_core.db.queries import Files
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.merge.targets import strings
from merge_core.dialects.tailor.needs import Need, needs_of
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import BuildInputs, NamedFile, Producer, Setting
from merge_core.model.frames import Renumbering
from merge_core.model.paths import At, Item
from merge_core.model.places import Place, sections
from merge_core.model.shapes import Shape
from merge_core.model.template_texts import few_texts
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, items_of, scalar_at, scalars_of, string_of

# Past so many values of one templated path, the folder that they all lie in stands for them.
_MOST_PATHS = 2_000
_BASE_PATH = At(("base", "path"))
_DEPENDENCIES = At(("extraDependencies", Item()))
_LOCK_FILE = "tailor.lock"


def read_build_inputs(image: Image, files: Files) -> BuildInputs:
    every, skip = image.space.selected, scalar_at(image.definition, "skip")
    inputs = BuildInputs(skipped=every if skip and skip.value is True else image.skipped)
    for path, node in _image_settings(image):
        inputs.settings += _flattened(path, node, every)
    operation = scalar_at(image.definition, "operation")
    if operation is None or operation.value is None:
        inputs.settings.append(Setting(At(("operation",)), "operation", "customize", every))
    for place in sections(image):
        inputs.files += _payload(place)
    for node in scalars_of(at(image.definition, "extraDependencies")):
        path_named = _joined(image.folder, node.text)
        inputs.files.append(NamedFile(path_named, _DEPENDENCIES, every, only_forces_rebuild=True))
    # It pins the containers and the base images that a tag would leave open.
    lock = os.path.join(image.manifest.folder if image.manifest else image.folder, _LOCK_FILE)
    inputs.files.append(NamedFile(lock, At(("toolchain",)), every))
    if image.manifest:
        _add_from_manifest(inputs, image, image.manifest, files)
    return inputs


def _image_settings(image: Image) -> Iterator[tuple[At, Node | None]]:
    definition = image.definition
    defaults = at(image.manifest.root, "defaults") if image.manifest else None
    yield At(("toolchain",)), _entry(image, "toolchain", at(definition, "toolchain") or _default(image, "toolchain"))
    yield At(("toolsDir", "source")), _entry(image, "tools source", at(definition, "toolsDir", "source"))
    yield At(("operation",)), at(definition, "operation")
    yield At(("outputArtifacts",)), at(definition, "outputArtifacts") or at(defaults, "outputArtifacts")
    yield At(("signing",)), _signing_profile(image)
    for item in items_of(at(definition, "inputs")):
        if name := scalar_at(item, "name"):
            yield At(("inputs", Item("name", name.text))), item
    for key in ("extraDependencies", "dependsOn"):
        for node in scalars_of(at(definition, key)):
            yield At((key, Item("", node.text))), node


def _default(image: Image, kind: str) -> Node | None:
    return manifests.default_of(image.manifest, kind) if image.manifest else None


def _entry(image: Image, kind: str, chosen: Node | None) -> Node | None:
    """The entry of tailor.yaml that a name stands for. What is no such name stands for itself."""
    if image.manifest and isinstance(chosen, Scalar):
        return image.manifest.named[kind].get(chosen.text, chosen)
    return None if kind == "toolchain" and string_of(chosen) == "ic" else chosen


def _signing_profile(image: Image) -> Node | None:
    chosen = scalar_at(image.definition, "signing")
    if chosen is None or chosen.value is False:
        return None
    return _entry(image, "signing profile", _default(image, "signing profile") if chosen.value is True else chosen)


def _flattened(path: At, node: Node | None, cells: int) -> list[Setting]:
    if isinstance(node, Scalar):
        topic = path.key if path.steps[0] == "baseImages" else str(path)
        return [] if node.value is None else [Setting(path.beside_value(), topic, node.text, cells, node.span)]
    found = []
    for name, value in entries_of(node):
        # An entry's name only serves to choose it, so a new name alone changes no build.
        if name.label != "name" or path.steps[-1] == "cell":
            found += _flattened(path.then(name.label), value, cells)
    return found


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def _payload(place: Place) -> Iterator[NamedFile]:
    shape, image = place.shape, place.analysis
    if place.at == _BASE_PATH or any(option.names == "file" for option in shape.options or (shape,)):
        for slot, cells in place.parts:
            for write, node in slot.scalars():
                paths = _paths(image, write, write.survives & cells) if node.value is not None else {}
                for path, own in paths.items():
                    # Another image's artifact is no file of ours, and is followed through that image.
                    if path and own and f"${{{INPUTS}" not in path:
                        yield NamedFile(_joined(image.folder, path), place.at.beside_value(), own)
    if place.at == _BASE_PATH.parent or _has_files(shape):
        for below in place.below():
            yield from _payload(below)


def _paths(image: Analysis, write: Write, cells: int) -> dict[str, int]:
    if write.template is None:
        return {write.value.label: cells}
    paths = few_texts(image.variables, write.template, cells, _MOST_PATHS)
    return {os.path.dirname(write.template.partition("${")[0]) or ".": cells} if paths is None else paths


@cache
def _has_files(shape: Shape) -> bool:
    """Whether a value of this shape can name a file, at any depth."""
    inner = [*shape.options, *(field.shape for field in shape.fields.values())]
    if shape.item:
        inner.append(shape.item)
    return shape.names == "file" or any(map(_has_files, inner))


def _add_from_manifest(inputs: BuildInputs, image: Image, manifest: manifests.Manifest, files: Files) -> None:
    for _, name, cells in strings(image, image.tree.get("base", "ref")):
        entry = manifest.named["base image"].get(name)
        inputs.settings += _flattened(At(("baseImages", Item("name", name))), entry, cells)
        if path := scalar_at(entry, "path"):
            where = At(("baseImages", Item("name", name), "path"))
            inputs.files.append(NamedFile(_joined(manifest.folder, path.text), where, cells))
    for key in ("key", "cert"):
        if path := scalar_at(_signing_profile(image), key):
            inputs.files.append(
                NamedFile(_joined(manifest.folder, path.text), At(("signing", key)), image.space.selected)
            )
    members = files.ask(manifests.members, manifest.path)
    paths = {node: At(("dependsOn", Item())) for node in items_of(at(image.definition, "dependsOn"))}
    for item in items_of(at(image.definition, "inputs")):
        label = Item("name", string_of(at(item, "name")) or "")
        paths[at(item, "image") or item] = At(("inputs", label, "image"))
    for need in needs_of(image):
        node, name = need.image
        if name in members:
            consumers = partial(_consumers, image, need)
            where = paths.get(node, At(("base", "image")))
            inputs.producers.append(Producer(members[name], where, node.span, consumers))


def _consumers(image: Image, need: Need, producer: Analysis, cells: int) -> int:
    """The image's cells that pair with some of the producer's, by pins, then by axes of the same name."""
    if not need.paired or not isinstance(producer, Image):
        return need.cells if cells else 0
    if need.output:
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
