"""The last step of the merge: `base` and `outputs` become what tailor reads of them, defaults included."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.layers.definition import Definition
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.dialects.tailor.merge.policy import TYPED_FIELD
from merge_core.dialects.tailor.merge.results import Merged
from merge_core.dialects.tailor.notes import Notes
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Mapping, Node, Sequence, as_string, at, nothing, scalar_at


class Targets(NamedTuple):
    architectures: dict[str, int]  # each with its cells
    formats: list[tuple[str, int]]  # one for each output, with its cells


class StatedArchitecture(NamedTuple):
    write: Write
    name: str
    cells: int


def settle_targets(notes: Notes, definition: Definition, matrix: Matrix, merged: Merged) -> Targets:
    """Changes the tree, so the checks of what authors wrote in these two fields come before it."""
    if base := merged.tree.get("base"):
        for child in base.keyed():
            Eraser(without(child.cells, cells_that_read(base, child))).erase(child, None)
        _drop_nulls(base)
    outputs = merged.tree.child(_word(definition, "outputs"))
    _drop_nulls(outputs)
    bare = without(matrix.space.selected, union(item.cells for item in outputs.items or ()))
    if bare:
        Eraser(bare).erase(outputs, None)
        defaults = _default_outputs(definition)
        layer = Layer("the default", defaults.document.path, defaults, bare)
        merge_contributions(
            merged.tree, merged.log, [Contribution(layer, "outputs", defaults, TYPED_FIELD, None, "default")]
        )

    formats = []
    for item in outputs.items or ():
        formats += [(text, cells) for _, text, cells in strings(merged.variables, item.get("format"))]
    return Targets(_architectures(definition, matrix, merged), formats)


def strings(variables: Variables, slot: Slot | None) -> Iterator[tuple[Write, str, int]]:
    """Each text that a slot ends up with, its write and its cells."""
    if slot is None:
        return
    for write, node in slot.scalars():
        if isinstance(node.value, str):
            for text, cells in variables.texts_of(write, write.effective_cells):
                if "${" not in text:
                    yield write, text, cells


def kind_that_reads(key: str | None) -> str | None:
    """The kind of base that a key belongs to, such as `path` for `arch`."""
    for kind, further_keys in fields.BASE_KINDS.items():
        if key == kind or key in further_keys:
            return kind
    return None


def cells_that_read(base: Slot, child: Slot) -> int:
    """The cells whose base is of the kind that this key of it belongs to."""
    kind = kind_that_reads(child.name)
    slot = base.get(kind) if kind else None
    return slot.cells if slot else 0


def stated_architectures(manifest: Manifest | None, merged: Merged) -> Iterator[StatedArchitecture]:
    """What the bases say of themselves."""
    base = merged.tree.get("base")
    if base is None:
        return
    if arch := base.get("arch"):
        for write, text, cells in strings(merged.variables, arch):
            yield StatedArchitecture(write, text, cells & cells_that_read(base, arch))
    for write, platform, cells in strings(merged.variables, base.get("oci", "platform")):
        parts = platform.split("/")
        if len(parts) > 1:
            yield StatedArchitecture(write, parts[1], cells)
    if manifest:
        for write, name, cells in strings(merged.variables, base.get("ref")):
            if stated := scalar_at(manifest.named["base image"].get(name), "arch"):
                yield StatedArchitecture(write, stated.text, cells)


def _architectures(definition: Definition, matrix: Matrix, merged: Merged) -> dict[str, int]:
    space = matrix.space
    if "arch" in matrix.axes:
        arm = space.where("arch", "arm64") & space.selected
    else:
        stated = stated_architectures(definition.manifest, merged)
        arm = union(cells for _, name, cells in stated if name == "arm64")
    return {"amd64": without(space.selected, arm), "arm64": arm}


def _drop_nulls(top: Slot) -> None:
    """tailor reads null as a field that is left out."""
    for child in top.below():
        for slot in child.walk():
            for write, node in slot.scalars():
                if node.value is None:
                    Eraser(write.effective_cells).erase(slot, None)


def _default_outputs(definition: Definition) -> Sequence:
    defaults = at(definition.manifest.root, "defaults", "outputs") if definition.manifest else None
    if isinstance(defaults, Sequence):
        return defaults
    document = definition.node.document
    cosi = Mapping(document, 0, 0, [(_word(definition, "format"), _word(definition, "cosi"))])
    return Sequence(document, 0, 0, [cosi])


def _word(definition: Definition, text: str) -> Node:
    """A string that is written nowhere."""
    return as_string(nothing(definition.node.document), text)
