"""Finds where an image uses axes, params, inputs, other images, and the entries of tailor.yaml."""

from collections.abc import Iterator

from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.checks.variables import template_nodes
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.dialects.tailor.needs import needs_of
from merge_core.model.analysis import Occurrence, Symbol
from merge_core.model.template_syntax import DOLLAR_BRACES
from merge_core.syntax.nodes import at, items_of, scalar_at, scalars_of, string_of

_MANIFEST_REFERENCES = {
    "toolchain": ["toolchain"],
    "tools source": ["toolsDir", "source"],
    "signing profile": ["signing"],
}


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
