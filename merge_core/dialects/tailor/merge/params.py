"""Params: layers add to them, and may not change one."""

from functools import partial

from merge_core.base.codes import Code
from merge_core.base.findings import MAX_RELATED, Related
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.reading import param_text
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.merge.conflicts import files_of
from merge_core.merge.policy import ANY_KEY, Conflict, MergePolicy
from merge_core.model.suppressions import Name
from merge_core.model.template_syntax import DOLLAR_BRACES
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Binding, Variables
from merge_core.syntax.nodes import Mapping, Node, Scalar, as_string, entries_of


def params_policy(image: Image) -> MergePolicy:
    """Return the policy for `params`, under which two definitions of a name must give the same text."""
    definition = MergePolicy(identity=_text_of, report_conflict=partial(_report_param_conflict, image))
    return MergePolicy(fields={ANY_KEY: definition}, normalize=lambda holder, key, node: _valid_params(image, node))


def _valid_params(image: Image, node: Node) -> Mapping:
    """Keep the last definition of each name, if it is a scalar. The field check reports the others."""
    entries: list[tuple[Node, Node]] = []
    for name, (key, value) in {key.label: (key, value) for key, value in entries_of(node)}.items():
        if isinstance(value, Scalar) and value.value is not None:
            entries.append((key if key.identity == name else as_string(key), value))
            continue
        # The keys of a map are most likely params that are indented by mistake.
        for lost in (name, *(inner.label for inner, _ in entries_of(value))):
            image.suppressions.suppress(Name("param", lost))
    if isinstance(node, Mapping) and entries == node.entries:
        return node
    return Mapping(node.document, node.start, node.end, entries)


def _text_of(node: Node) -> str:
    assert isinstance(node, Scalar)
    return param_text(node)


def _report_param_conflict(image: Image, conflict: Conflict) -> None:
    write, rivals, cells, _ = conflict
    ours, theirs = quoted(_text_of(write.value)), quoted(_text_of(rivals[0].value))
    cause = f"The param {quoted(write.slot.name or '')} is {ours} here, but {theirs} in {files_of(image, rivals)}"
    advice = "Params cannot be overridden: define it only in layers that never meet."
    related = [
        Related(old.value_span, f"it is {quoted(_text_of(old.value))} here", old.effective_cells)
        for old in rivals[:MAX_RELATED]
    ]
    image.findings.add(Code.PARAM_CONFLICT, write.value_span, cause, advice, cells=cells, related=related)


def definitions_in(tree: Slot) -> list[Write]:
    holder = tree.get("params")
    return [write for slot in holder.keyed() for write in slot.writes] if holder else []


def bind(image: Image) -> Variables:
    """Work out what `${name}` can stand for. An axis hides a param of its name."""
    params: dict[str, list[Binding]] = {}
    for write in definitions_in(image.tree):
        name = write.slot.name or ""
        write.template = _text_of(write.value)
        image.record("param", name, (write.key or write.node).content, defines=True)
        if name not in image.axes and write.effective_cells:
            params.setdefault(name, []).append(Binding(write.template, write.effective_cells, write))
    axes = set()
    for name, values in image.axes.items():
        if values:
            axes.add(name)
        else:
            image.suppressions.suppress(Name("param", name))
    return Variables(image.space, axes, params, syntax=DOLLAR_BRACES)
