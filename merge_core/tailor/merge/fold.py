"""Folds one layer's fields into the tree, each by its own rule."""

from merge_core.base.cells import without
from merge_core.base.findings import Finding, Related
from merge_core.base.words import quoted
from merge_core.model.tree import Slot, Verb, Write
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    Sequence,
    as_string,
    entries_of,
    is_null,
    narrowest,
    string_of,
    type_name,
)
from merge_core.tailor.format.directives import UNSET, is_directive
from merge_core.tailor.format.scalars import param_text
from merge_core.tailor.layers.includes import Hole, Includes
from merge_core.tailor.merge.merge import Merger


def fold(merger: Merger, includes: Includes, faulty: set[str]) -> None:
    image, cells = merger.image, merger.layer.cells
    for key, node in entries_of(merger.layer.node):
        name = key.label
        if name not in image.shape.fields or is_null(node):
            continue
        if name in faulty and name != "params":
            image.vague_fields.add(name)
            continue
        merger.interpolated = name in ("config", "base")
        content = includes.expand(node, merger.layer) if name == "config" else node
        if content is None:
            continue
        write = merger.write(image.tree.child(key), key, content, cells, None)
        if name == "config":
            _config(merger, write, content)
        elif name == "params":
            _params(merger, write, content)
        elif name == "skip":
            merger.erase(write.slot, write, cells)
            write.slot.hold(write, "scalar", cells)
        elif name in ("rpmSources", "extraParams"):
            as_text(merger, write, content, cells)
        else:
            merger.value(write, content, cells)


def _config(merger: Merger, write: Write, node: Node) -> None:
    if isinstance(node, Hole):
        merger.fault(write)
        return
    if not isinstance(node, Mapping) or node.tag.startswith("!"):
        span = node.via[0].span.first_line() if node.via else narrowest(write.key, node)
        advice = "To read it from a file, write `$include: <path>` under it." if string_of(node) else ""
        code = "misplaced-directive" if string_of(node) == UNSET else "invalid-field"
        merger.fault(write, Finding(code, span, f"`config` must be a map, but it is {type_name(node)}", advice))
        return
    for key, _ in node.entries:
        if is_directive(key):
            cause = f"Directly under `config`, {quoted(key.label)} is no directive: it ends up in the result as a key"
            finding = Finding("misplaced-directive", key.span, cause, "Use it on the keys below.", severity="warning")
            merger.image.report(finding, merger.layer)
    write.slot.hold(write, "map", write.cells)
    merger.entries(write, node, write.cells)


def _params(merger: Merger, parent: Write, node: Node) -> None:
    image = merger.image
    parent.slot.hold(parent, "map", parent.cells)
    for name, (key, value) in {entry[0].label: entry for entry in entries_of(node)}.items():
        if not isinstance(value, Scalar) or value.value is None:
            image.vague_params.update([name, *(inner.label for inner, _ in entries_of(value))])
            continue
        slot = parent.slot.child(as_string(key))
        write = merger.write(slot, key, value, parent.cells, parent)
        write.template, cells = param_text(value), parent.cells
        for old in slot.survivors(cells):
            if old.template != write.template:
                where = image.label(old.value.document.path)
                theirs = quoted(old.template or "")
                cause = f"The param {quoted(name)} is {quoted(write.template)} here, but {theirs} in {where}"
                advice = "Params cannot be overridden: define it only in layers that never meet."
                related = [Related(old.value_span, f"it is {theirs} here")]
                image.findings.add(
                    "param-conflict", write.value_span, cause, advice, cells=cells & old.survives, related=related
                )
                cells = without(cells, old.survives)
        slot.hold(write, "scalar", cells)


def as_text(merger: Merger, write: Write, node: Node, cells: int, verb: Verb = "write") -> None:
    """For fields that tailor has read by type: lists are joined, nothing is a directive, and scalars are text."""
    slot = write.slot
    slot.hold(write, node.kind, cells)
    if isinstance(node, Sequence):
        slot.items = slot.items or []
        for item in node.items:
            slot.items.append(Slot(slot))
            as_text(merger, merger.write(slot.items[-1], None, item, cells, write, verb), item, cells, verb)
    elif isinstance(node, Mapping):
        for key, value in node.entries:
            if not is_null(value):
                as_text(merger, merger.write(slot.child(key), key, value, cells, write, verb), value, cells, verb)
    elif slot.name != "cosiCompressionLevel":
        write.value = as_string(node)
