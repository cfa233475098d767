"""Finds what an image takes from other images, and where it uses axes, params, inputs and the names of tailor.yaml."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks.variables import template_nodes
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.model.analysis import Occurrence, Symbol
from merge_core.model.suppressions import Name
from merge_core.model.template_syntax import DOLLAR_BRACES
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, at, entries_of, items_of, scalar_at, scalars_of, string_of

_MANIFEST_REFERENCES = {
    "toolchain": ["toolchain"],
    "tools source": ["toolsDir", "source"],
    "signing profile": ["signing"],
}


class Choice(NamedTuple):
    node: Node
    text: str  # after interpolation


@dataclass(frozen=True)
class Need:
    """What some cells of an image take from another."""

    image: Choice
    cells: int
    paired: bool = True  # not for `dependsOn`, which only orders the builds, or for what is malformed
    output: Choice | None = None
    pins: dict[str, tuple[Node, Choice]] = field(default_factory=dict)  # by axis: its key, and the value


def needs_of(image: Image) -> list[Need]:
    every = image.space.selected
    names = scalars_of(at(image.definition, "dependsOn"))
    needs = [Need(Choice(name, name.text), every, paired=False) for name in names]
    for item in items_of(at(image.definition, "inputs")):
        name, output = scalar_at(item, "image"), scalar_at(item, "output")
        if name:
            need = Need(
                image=Choice(name, name.text),
                cells=every,
                paired=image.suppressions.may_report(Name("field", "inputs")),
                output=Choice(output, output.text) if output else None,
                pins={key.label: (key, Choice(value, value.label)) for key, value in entries_of(at(item, "cell"))},
            )
            needs.append(need)
    return needs + _base_needs(image)


def _base_needs(image: Image) -> list[Need]:
    """Return a need for each distinct combination of image, output and pins under `base`."""
    names = image.strings(image.tree.get("base", "image"))
    needs = [Need(Choice(write.value, text), cells) for write, text, cells in names]
    if output := image.tree.get("base", "output"):
        needs = _split(image, needs, output, is_pin=False)
    pins = image.tree.get("base", "cell")
    if pins is None:
        return needs
    malformed = without(pins.cells, pins.maps)  # the cells in which `cell` is no map of strings
    for pin in pins.keyed():
        needs = _split(image, needs, pin, is_pin=True)
        for write in pin.writes:
            if string_of(write.value) is None:
                malformed |= write.effective_cells
    return [replace(need, paired=False) if need.cells & malformed else need for need in needs]


def _split(image: Image, needs: list[Need], slot: Slot, is_pin: bool) -> list[Need]:
    """Split the needs by the text that their cells have at `output`, or at one pin."""
    texts = list(image.strings(slot))
    parts = []
    for need in needs:
        rest = need.cells
        for write, text, cells in texts:
            shared = cells & rest
            if not shared:
                continue
            rest = without(rest, shared)
            choice = Choice(write.value, text)
            if is_pin:
                pins = need.pins | {slot.name or "": (write.key or write.node, choice)}
                parts.append(replace(need, cells=shared, pins=pins))
            else:
                parts.append(replace(need, cells=shared, output=choice))
        if rest:
            parts.append(replace(need, cells=rest))
    return parts


def occurrences_of(image: Image, db: Database) -> Iterator[Occurrence]:
    """Yield the occurrences that loading the layers has not recorded."""
    manifest = image.manifest
    if manifest:
        yield from manifest.occurrences
    if image.layers:
        yield from _variable_occurrences(image)
        if manifest:
            yield from _manifest_occurrences(image, manifest, db)
    elif manifest:
        for node in scalars_of(at(manifest.root, "export", "images")):
            yield Occurrence(manifest.symbol("image", node.text), node.content)


def _variable_occurrences(image: Image) -> Iterator[Occurrence]:
    for item in items_of(at(image.definition, "inputs")):
        if declared := scalar_at(item, "name"):
            yield Occurrence(image.symbol("input", declared.text), declared.content, defines=True)
    for node in template_nodes(image):
        for reference in DOLLAR_BRACES.references(node):
            if not reference.closed:
                continue
            kind, name = "param", reference.name
            if name in image.axes:
                kind = "axis"
            elif name.startswith(INPUTS) and name not in image.variables.params:
                kind, name = "input", name.removeprefix(INPUTS)
            yield Occurrence(image.symbol(kind, name), reference.name_span)


def _manifest_occurrences(image: Image, manifest: Manifest, db: Database) -> Iterator[Occurrence]:
    """Yield the names that tailor.yaml defines. A name that a template gives is not written, and so is left out."""
    for kind, keys in _MANIFEST_REFERENCES.items():
        node = at(image.definition, *keys)
        if node and string_of(node) is not None:
            yield Occurrence(manifest.symbol(kind, node.label), node.content)
    for write, name, _ in image.strings(image.tree.get("base", "ref")):
        if write.value.label == name:
            yield Occurrence(manifest.symbol("base image", name), write.value.content)
    for need in needs_of(image):
        node, name = need.image
        if node.label == name:
            yield Occurrence(manifest.symbol("image", name), node.content)
        if need.pins and (producer := db.query(manifests.members, manifest.path).get(name)):
            for axis, (key, (value, text)) in need.pins.items():
                yield Occurrence(Symbol("axis", axis, producer), key.content)
                if value.label == text:
                    yield Occurrence(Symbol("value", text, producer, axis), value.content)
