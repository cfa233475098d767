"""Folds the layers into one tree, each field by its own rule."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import UNSET, is_directive
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.layers.expansion import Hole
from merge_core.dialects.tailor.layers.includes import Includes
from merge_core.dialects.tailor.layers.layers import ReadLayer
from merge_core.dialects.tailor.merge import params, text_length
from merge_core.dialects.tailor.merge.merger import Merger
from merge_core.dialects.tailor.merge.results import Log, Merged
from merge_core.dialects.tailor.merge.reuse import Reuse, plan_reuse
from merge_core.dialects.tailor.merge.spares import Source, Spares
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.doubts import Name
from merge_core.model.tree import Slot, Verb, Write
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    Sequence,
    as_string,
    at,
    entries_of,
    is_null,
    narrowest,
    string_of,
    type_name,
)


def fold(notes: Notes, matrix: Matrix, layers: list[ReadLayer], includes: Includes, spares: Spares) -> Merged:
    sources = [Source(read.layer, _config_of(read, includes)) for read in layers]
    spare = spares.take(notes.root)
    reuse = plan_reuse(spare, sources) if spare else None

    tree, log, own_notes = Slot(), Log(), Notes(notes.root, notes.folder)
    merger = Merger(own_notes, log, layers[0].layer)
    for read, source in zip(layers, sources, strict=True):
        merger.begin(read.layer)
        start = len(log.writes)
        if read.is_misplaced:
            _lose_all_that_it_writes(own_notes, tree, read.layer.node, matrix.space.every)
        _fold_layer(merger, tree, read, source.config, reuse)
        log.runs[read.layer] = slice(start, len(log.writes))
    if reuse:
        reuse.complete(log)
    log.sort()
    notes.take(own_notes)
    # A branch that is taken over reports nothing, so a merge that met a fault is of no use to a later one.
    if not own_notes.findings and not own_notes.doubts.has_lost_values:
        spares.keep(notes.root, tree, sources, log)

    definitions = params.definitions_in(tree)
    variables = params.bind(notes, matrix, definitions)
    variables.too_long = text_length.cells_past_a_limit(notes, matrix, variables, log)
    return Merged(tree, log, definitions, variables, _skipped_cells(tree, layers[0]))


def _config_of(read: ReadLayer, includes: Includes) -> Node | None:
    return None if "config" in read.faulty_fields else includes.config_of(read.layer)


def _lose_all_that_it_writes(notes: Notes, tree: Slot, node: Node, cells: int) -> None:
    for key, value in entries_of(node):
        if key.label in fields.MERGED.fields and not is_null(value):
            notes.doubts.lose_value(tree.child(key), cells)
    for key, _ in entries_of(at(node, "params")):
        notes.doubts.lose(Name("param", key.label))


def _fold_layer(merger: Merger, tree: Slot, read: ReadLayer, config: Node | None, reuse: Reuse | None) -> None:
    cells = read.layer.cells
    for key, node in entries_of(read.layer.node):
        name = key.label
        if name not in fields.MERGED.fields or is_null(node):
            continue
        # Beside a faulty param, the others still count.
        if name in read.faulty_fields and name != "params":
            merger.notes.doubts.lose(Name("field", name))
            continue
        merger.interpolates = name in ("config", "base")
        if name == "config":
            if config:
                _merge_config(merger, merger.write(tree.child(key), key, config, cells, None), reuse)
            continue
        write = merger.write(tree.child(key), key, node, cells, None)
        if name == "params":
            params.unite(merger, write)
        elif name == "skip":
            merger.erase(write.slot, write, cells)
            write.slot.hold(write, "scalar", cells)
        elif name in ("rpmSources", "extraParams"):
            add_as_text(merger, write)
        else:
            merger.merge_value(write, node, cells)


def _merge_config(merger: Merger, write: Write, reuse: Reuse | None) -> None:
    node = write.node
    if isinstance(node, Hole):
        merger.refuse(write)
        return
    if not isinstance(node, Mapping) or node.tag.startswith("!"):
        span = node.via[0].span.first_line() if node.via else narrowest(write.key, node)
        advice = "To read it from a file, write `$include: <path>` under it." if string_of(node) else ""
        code = Code.MISPLACED_DIRECTIVE if string_of(node) == UNSET else Code.INVALID_FIELD
        merger.refuse(write, Finding(code, span, f"`config` must be a map, but it is {type_name(node)}", advice))
        return
    for key, _ in node.entries:
        if is_directive(key):
            cause = f"Directly under `config`, {quoted(key.label)} is no directive: it ends up in the result as a key"
            advice = "Use it on the keys below."
            finding = Finding(Code.MISPLACED_DIRECTIVE, key.span, cause, advice, severity="warning")
            merger.notes.report_in(merger.layer, finding)
    merger.hold_map(write)
    if reuse:
        reuse.merge_config(merger, write)
    else:
        merger.merge_entries(write, node.entries, write.cells)


def add_as_text(merger: Merger, write: Write) -> None:
    """For fields that tailor has read by type: lists are joined, nothing is a directive, and scalars are text."""
    slot, node, cells = write.slot, write.node, write.cells
    verb: Verb = write.verb
    slot.hold(write, node.kind, cells)
    if isinstance(node, Sequence):
        slot.items = slot.items or []
        for item in node.items:
            slot.items.append(Slot(slot))
            add_as_text(merger, merger.write(slot.items[-1], None, item, cells, write, verb))
    elif isinstance(node, Mapping):
        for key, value in node.entries:
            if not is_null(value):
                add_as_text(merger, merger.write(slot.child(key), key, value, cells, write, verb))
    elif slot.name != "cosiCompressionLevel":
        write.value = as_string(node)


def _skipped_cells(tree: Slot, definition: ReadLayer) -> int:
    """image.yaml's own `skip` is about the whole image, and tailor does not heed that of a feature's fragment."""
    slot = tree.get("skip")
    if slot is None:
        return 0
    cells = slot.cells
    for write in slot.writes:
        is_heeded = write.layer is not definition.layer and fields.FEATURE not in write.layer.condition
        if not (is_heeded and isinstance(write.value, Scalar) and write.value.value is True):
            cells = without(cells, write.survives)
    return cells
