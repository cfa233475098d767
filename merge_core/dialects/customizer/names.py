"""The names of partitions and verity devices in a config."""

from functools import cache
from itertools import islice

from merge_core.dialects.customizer.schema.storage import DEVICE, PARTITION_ONLY, STORAGE
from merge_core.dialects.customizer.view.values import slots_at
from merge_core.model.analysis import Analysis, Occurrence, Symbol
from merge_core.model.schema import Schema
from merge_core.syntax.nodes import Node, Scalar, at, items_of

PARTITION_IDS = "disks.[].partitions.[].id"
VERITY_IDS = "verity.[].id"
_MAX_TEXTS = 16


def device_occurrences(analysis: Analysis) -> list[Occurrence]:
    """Return every occurrence of a device's id. Overridden and removed items count, as a rename must change them."""
    storage = analysis.tree.get("config", "storage")
    if storage is None:
        return []
    lists = {slot: slot.name for slot in storage.keyed()}
    removals = [write for write in analysis.item_removals if write.slot in lists]
    occurrences: list[Occurrence] = []
    for path in (PARTITION_IDS, VERITY_IDS, *_paths_naming(STORAGE, DEVICE), *_paths_naming(STORAGE, PARTITION_ONLY)):
        defines = path in (PARTITION_IDS, VERITY_IDS)
        for slot in slots_at(storage, path):
            for write in slot.writes:
                occurrences += _occurrences(analysis, write.value, write.template, write.cells, defines)
        list_name, _, *steps = path.split(".")
        for removal in removals:
            if lists[removal.slot] == list_name:
                for node in _nodes_at(removal.node, steps):
                    occurrences += _occurrences(analysis, node, None, removal.cells, False)
    return occurrences


def partition_symbols(analysis: Analysis) -> list[Symbol]:
    occurrences = []
    for slot in slots_at(analysis.tree.get("config", "storage"), PARTITION_IDS):
        for write in slot.writes:
            occurrences += _occurrences(analysis, write.value, write.template, write.cells, True)
    return list(dict.fromkeys(occurrence.symbol for occurrence in occurrences))


def _occurrences(analysis: Analysis, node: Node, template: str | None, cells: int, defines: bool) -> list[Occurrence]:
    if type(node) is not Scalar or node.value is None or not node.text:
        return []
    names = [node.text]
    if template is not None:
        names = list(dict(islice(analysis.variables.expand(template, cells), _MAX_TEXTS)))
    known = (name for name in names if not analysis.variables.syntax.is_template(name))
    return [Occurrence(Symbol(DEVICE, name, analysis.root), node.content, defines) for name in known]


def _nodes_at(node: Node, steps: list[str]) -> list[Node]:
    nodes = [node]
    for step in steps:
        if step == "[]":
            nodes = [item for holder in nodes for item in items_of(holder)]
        else:
            nodes = [found for holder in nodes if (found := at(holder, step))]
    return nodes


@cache
def _paths_naming(schema: Schema, kind: str) -> tuple[str, ...]:
    """Return the paths below a record at which a value names something of a kind."""
    paths = []
    for name, known in schema.fields.items():
        inner, path = known.schema, name
        if inner.kind == "list" and inner.item:
            inner, path = inner.item, f"{name}.[]"
        if inner.names == kind:
            paths.append(path)
        paths += [f"{path}.{below}" for below in _paths_naming(inner, kind)]
    return tuple(paths)
