"""The last step of the merge: `base` and `outputs` become what tailor reads of them, defaults included."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.merge.policy import TYPED_FIELD
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Sequence, as_string, at, nothing, scalar_at


class StatedArchitecture(NamedTuple):
    write: Write
    name: str
    cells: int


def settle_targets(image: Image) -> None:
    """Apply tailor's defaults to `base` and `outputs`. This changes the tree, so their checks come first."""
    if base := image.tree.get("base"):
        for child in base.keyed():
            Eraser(without(child.cells, cells_that_read(base, child))).erase(child, None)
        _drop_nulls(base)
    outputs = image.tree.child(_word(image, "outputs"))
    _drop_nulls(outputs)
    bare = without(image.space.selected, union(item.cells for item in outputs.items or ()))
    if bare:
        Eraser(bare).erase(outputs, None)
        defaults = _default_outputs(image)
        layer = Layer("the default", defaults.document.path, defaults, bare)
        merge_contributions(
            image.tree, image.log, [Contribution(layer, "outputs", defaults, TYPED_FIELD, None, "default")]
        )

    for item in outputs.items or ():
        image.formats += [(text, cells) for _, text, cells in image.strings(item.get("format"))]
    image.architectures = _architectures(image)


def kind_that_reads(key: str | None) -> str | None:
    """Return the kind of base that a key belongs to, such as `path` for `arch`."""
    for kind, further_keys in fields.BASE_KINDS.items():
        if key == kind or key in further_keys:
            return kind
    return None


def cells_that_read(base: Slot, child: Slot) -> int:
    """Return the cells whose base is of the kind that this key of it belongs to."""
    kind = kind_that_reads(child.name)
    slot = base.get(kind) if kind else None
    return slot.cells if slot else 0


def stated_architectures(image: Image) -> Iterator[StatedArchitecture]:
    """Yield the architectures that the bases state for themselves."""
    base = image.tree.get("base")
    if base is None:
        return
    if arch := base.get("arch"):
        for write, text, cells in image.strings(arch):
            yield StatedArchitecture(write, text, cells & cells_that_read(base, arch))
    for write, platform, cells in image.strings(base.get("oci", "platform")):
        parts = platform.split("/")
        if len(parts) > 1:
            yield StatedArchitecture(write, parts[1], cells)
    if manifest := image.manifest:
        for write, name, cells in image.strings(base.get("ref")):
            if stated := scalar_at(manifest.named["base image"].get(name), "arch"):
                yield StatedArchitecture(write, stated.text, cells)


def _architectures(image: Image) -> dict[str, int]:
    space = image.space
    if "arch" in image.axes:
        arm = space.where("arch", "arm64") & space.selected
    else:
        stated = stated_architectures(image)
        arm = union(cells for _, name, cells in stated if name == "arm64")
    return {"amd64": without(space.selected, arm), "arm64": arm}


def _drop_nulls(top: Slot) -> None:
    """tailor reads null as a field that is left out."""
    for child in top.below():
        for slot in child.walk():
            for write, node in slot.scalars():
                if node.value is None:
                    Eraser(write.effective_cells).erase(slot, None)


def _default_outputs(image: Image) -> Sequence:
    defaults = at(image.manifest.root, "defaults", "outputs") if image.manifest else None
    if isinstance(defaults, Sequence):
        return defaults
    document = image.definition.document
    cosi = Mapping(document, 0, 0, [(_word(image, "format"), _word(image, "cosi"))])
    return Sequence(document, 0, 0, [cosi])


def _word(image: Image, text: str) -> Node:
    """Return a string node that is written in no file."""
    return as_string(nothing(image.definition.document), text)
