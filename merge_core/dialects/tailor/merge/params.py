"""Params: layers add to them, and may not change one."""

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.findings import MOST_RELATED, Related
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.scalars import param_text
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.merge.conflicts import files_of
from merge_core.dialects.tailor.merge.merger import Merger
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.doubts import Name
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Binding, Variables
from merge_core.syntax.nodes import Scalar, as_string, entries_of


def unite(merger: Merger, parent: Write) -> None:
    """Adds one layer's `params` to those of the layers before it."""
    merger.hold_map(parent)
    last_of_each_name = {key.label: (key, value) for key, value in entries_of(parent.node)}
    for name, (key, value) in last_of_each_name.items():
        if not isinstance(value, Scalar) or value.value is None:
            merger.notes.doubts.lose(Name("param", name))
            # Those of a map are most likely indented by mistake.
            for inner, _ in entries_of(value):
                merger.notes.doubts.lose(Name("param", inner.label))
            continue
        slot = parent.slot.child(as_string(key))
        write = merger.write(slot, key, value, parent.cells, parent)
        write.template = param_text(value)
        earlier = [] if write.opens is write.cells else merger.survivors(slot, write.cells)
        rivals = [old for old in earlier if old.template != write.template]
        clash = union(old.survives for old in rivals) & write.cells
        if clash:
            _report_conflict(merger.notes, write, rivals, clash)
        slot.hold(write, "scalar", without(write.cells, clash))


def _report_conflict(notes: Notes, write: Write, rivals: list[Write], cells: int) -> None:
    ours, theirs = quoted(write.template or ""), quoted(rivals[0].template or "")
    cause = f"The param {quoted(write.slot.name or '')} is {ours} here, but {theirs} in {files_of(notes, rivals)}"
    advice = "Params cannot be overridden: define it only in layers that never meet."
    related = [
        Related(old.value_span, f"it is {quoted(old.template or '')} here", old.survives)
        for old in rivals[:MOST_RELATED]
    ]
    notes.findings.add(Code.PARAM_CONFLICT, write.value_span, cause, advice, cells=cells, related=related)


def definitions_in(tree: Slot) -> list[Write]:
    holder = tree.get("params")
    if holder is None:
        return []
    return [write for slot in holder.keyed() for write in slot.writes]


def bind(notes: Notes, matrix: Matrix, definitions: list[Write]) -> Variables:
    """What `${name}` can stand for. An axis hides a param of its name."""
    params: dict[str, list[Binding]] = {}
    for write in definitions:
        name = write.slot.name or ""
        notes.mention("param", name, (write.key or write.node).content, defines=True)
        if name not in matrix.axes and write.survives:
            params.setdefault(name, []).append(Binding(write.template or "", write.survives, write))
    axes = set()
    for name, values in matrix.axes.items():
        if values:
            axes.add(name)
        else:
            notes.doubts.lose(Name("param", name))
    return Variables(matrix.space, axes, params)
