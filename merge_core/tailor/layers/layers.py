"""An image's layers in merge order: its definition, the fragments in it, then the fragment files."""

import os
from collections.abc import Iterator
from dataclasses import replace

from merge_core.base import limits
from merge_core.base.findings import Findings
from merge_core.base.text import Span
from merge_core.files.queries import Files
from merge_core.model.analysis import Outline
from merge_core.model.tree import Layer
from merge_core.syntax import syntax_faults
from merge_core.syntax.nodes import Mapping, Node, at, entries_of, entry_of, is_null, items_of
from merge_core.tailor.checks import field_check
from merge_core.tailor.format import fields, reading
from merge_core.tailor.image import Image
from merge_core.tailor.layers import fragment_paths
from merge_core.tailor.layers.matrix import Match


def read_layers(image: Image, files: Files, definition: Node, path: str) -> Iterator[tuple[Layer, set[str]]]:
    """Each layer with those of its fields that are at fault."""
    label = os.path.basename(path)
    image.outlines.append(Outline(definition, fields.IMAGE, image.tree))
    yield Layer(label, path, definition, image.space.selected), set(image.vague_fields)

    for key, _ in entries_of(definition):
        if key.label == "fragments":
            cause = "`fragments` in image.yaml is in no release of tailor yet: 1.2 refuses it"
            image.findings.add("unreleased-syntax", key.span, cause)
    for index, node in enumerate(items_of(at(definition, "fragments"))):
        layer = Layer(f"{label}#/fragments/{index}", path, node, image.space.selected)
        yield layer, _read_fragment(image, layer, node.span.first_line(), sound=True)

    nodes = definition.size
    for fragment in fragment_paths.discover(image, files):
        full = os.path.join(image.folder, *fragment)
        parsed = reading.load(files.real(full), files.read(full))
        document = parsed.root.document
        image.read(parsed.root)
        image.findings.extend(reading.file_faults(parsed))
        fault = fragment_paths.fault_of(image, fragment)
        layer = Layer(fragment.label, full, parsed.root, 0 if fault else fragment_paths.cells_of(image, fragment))
        image.path_mentions += fragment_paths.mentions(image, fragment, layer)
        nodes += 0 if parsed.fault else parsed.root.size
        if nodes > limits.NODES:
            image.findings.take(syntax_faults.too_many_nodes(document.line(0)))
            image.findings.unknown = image.space.every
            return
        if fault:
            fragment_paths.report_fault(image, files, fragment, fault, document)
            _lose(image, layer)
        if parsed.fault:
            image.findings.unknown |= layer.cells
            image.broken.add(document)
        if parsed.fault and parsed.fault.code == "limit-exceeded":
            yield layer, set(fields.FRAGMENT.fields)
        else:
            yield layer, _read_fragment(image, layer, document.line(0), sound=not fault)


def _read_fragment(image: Image, layer: Layer, first_line: Span, sound: bool) -> set[str]:
    findings: Findings = image.findings
    image.outlines.append(Outline(layer.node, fields.FRAGMENT, image.tree))
    faulty = field_check.check(findings, layer.node, fields.FRAGMENT, "A fragment")
    if not isinstance(layer.node, Mapping) and faulty:
        findings.unknown |= layer.cells
    sound = sound and not findings.unknown & layer.cells and findings.unknown != image.space.every
    if sound and not layer.cells:
        findings.add("unused-fragment", first_line, "The selectors leave no cell that this fragment applies to")
        sound = False
    entry = entry_of(layer.node, "match")
    if entry is None or is_null(entry[1]):
        return faulty
    match = Match(image)
    cells = match.cells(*entry)
    layer.cells &= cells or 0
    if cells is None:
        _lose(image, layer)
    elif sound and not layer.cells:
        typo = next((fault for fault in match.undeclared if fault.fixes), next(iter(match.undeclared), None))
        advice, fixes = (f"{typo.cause}. {typo.advice}", typo.fixes) if typo else ("", ())
        cause = "This `match` holds in none of the fragment's cells, so the fragment is never used"
        findings.add("unused-fragment", entry[0].span, cause, advice, fixes=fixes)
    else:
        for fault in match.undeclared:
            findings.take(replace(fault, cause=f"{fault.cause}, so this never matches", severity="info"))
    return faulty


def _lose(image: Image, layer: Layer) -> None:
    """The layer was meant for some cells, but there is no telling which."""
    image.damage(image.tree, image.space.every)
    image.vague_params.update(key.label for key, _ in entries_of(at(layer.node, "params")))
    if at(layer.node, "base"):
        image.vague_fields.add("base")
