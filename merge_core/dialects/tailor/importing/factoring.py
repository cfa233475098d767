"""Splits the configs into independent subproblems, and assembles their solutions into the drafts of the layers."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from merge_core.base.cells import each, union, without
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE, SET, UNSET
from merge_core.dialects.tailor.importing import drafts
from merge_core.dialects.tailor.importing.drafts import DraftNode
from merge_core.dialects.tailor.importing.operations import (
    ListModel,
    Operation,
    OperationModel,
    State,
    ValueId,
    WholeValueModel,
)
from merge_core.dialects.tailor.importing.search import CandidateLayer, CandidateLayers, Plan, Subproblem, solve
from merge_core.dialects.tailor.importing.values import Kind, SourceValue, ValuesByFile

_PREPEND_COST = 1.5
# A list of names is usually sorted, and readers do not expect its start in a later layer.
_PREPEND_NAMES_COST = 6.0
# Partitions, file systems and verity devices refer to each other, so a disk layout is read as a whole.
_SPLIT_STORAGE_COST = 8.0


@dataclass
class _Key:
    """A key of the image, with its value in each file that has one."""

    parent: "_Key | None"
    identity: Hashable
    source: str  # its YAML text
    values: ValuesByFile

    @property
    def path(self) -> list[Hashable]:
        return [*self.parent.path, self.identity] if self.parent else [self.identity]


@dataclass
class _KeyProblem:
    """The subproblems of a key in the files where it has one kind of value. Only an unordered list has several."""

    key: _Key
    values: ValuesByFile
    subproblems: list[Subproblem]
    is_list: bool = False


class Factoring:
    """Collects the keys of all files, and distributes their values over the layers."""

    def __init__(self, layers: CandidateLayers) -> None:
        self.layers = layers
        self._problems: list[_KeyProblem] = []
        self._value_ids: dict[Hashable, ValueId] = {}
        self._examples: dict[ValueId, SourceValue] = {}
        self._sizes: dict[ValueId, int] = {}

    def add_config(self, configs: ValuesByFile) -> None:
        maps = {file: config for file, config in configs.items() if config.entries}
        self._add_entries(_Key(None, "config", "config", maps), maps)

    def add_field(self, name: str, values: ValuesByFile) -> None:
        """Add a top-level field that is written as a whole and cannot be unset."""
        self._add_whole_values(_Key(None, name, name, values), values, _file_mask(values), WholeValueModel(self._sizes))

    def add_param(self, name: str, values: ValuesByFile) -> None:
        key = _Key(_Key(None, "params", "params", {}), name, name, values)
        self._add_whole_values(key, values, _file_mask(values), WholeValueModel(self._sizes, may_override=False))

    def _add_entries(self, parent: _Key, maps: ValuesByFile) -> None:
        for identity in drafts.merge_orders(value.entries for value in maps.values()):
            values = {file: own.entries[identity] for file, own in maps.items() if identity in own.entries}
            node = next(iter(values.values())).key
            assert node is not None
            self._add_key(_Key(parent, identity, drafts.key_source(node), values), _file_mask(maps))

    def _add_key(self, key: _Key, files: int) -> None:
        """Add a key that only layers within `files` may write, since any other would create its parent elsewhere."""
        by_kind: dict[Kind, ValuesByFile] = {}
        for file, value in key.values.items():
            by_kind.setdefault(value.kind, {})[file] = value
        if len({value.identity for value in key.values.values()}) == 1:
            self._add_whole_values(key, key.values, files, WholeValueModel(self._sizes))
            return
        if leaves := by_kind.get("leaf"):
            lacking = without(files, _file_mask(key.values))
            self._add_whole_values(key, leaves, _file_mask(leaves) | lacking, WholeValueModel(self._sizes))
        if lists := by_kind.get("list"):
            self._add_lists(key, lists)
        if maps := by_kind.get("map"):
            self._add_entries(key, maps)

    def _add_whole_values(self, key: _Key, values: ValuesByFile, files: int, model: OperationModel) -> None:
        targets = {file: self._value_id(values[file]) if file in values else "" for file in each(files)}
        self._problems.append(_KeyProblem(key, values, [_subproblem(model, targets)]))

    def _add_lists(self, key: _Key, lists: ValuesByFile) -> None:
        targets = {file: "".join(map(self._value_id, value.items)) for file, value in lists.items()}
        example = next(iter(lists.values()))
        if example.is_unordered:
            subproblems = self._subproblems_by_item(targets)
        else:
            prepend_cost = _PREPEND_NAMES_COST if example.schema.unordered else _PREPEND_COST
            split_cost = _SPLIT_STORAGE_COST if key.path[:2] == ["config", "storage"] else 0
            model = ListModel(self._sizes, prepend_cost, split_cost, frozenset(targets.values()))
            subproblems = [_subproblem(model, targets)]
        self._problems.append(_KeyProblem(key, lists, subproblems, is_list=True))

    def _subproblems_by_item(self, targets: Mapping[int, State]) -> list[Subproblem]:
        """Split an unordered list into one subproblem for each group of items that the same files have."""
        counts = {file: Counter(target) for file, target in targets.items()}
        by_files: dict[tuple[int, ...], list[ValueId]] = {}
        for value_id in drafts.merge_orders(targets.values()):
            by_files.setdefault(tuple(own[value_id] for own in counts.values()), []).append(value_id)
        model = ListModel(self._sizes, _PREPEND_COST, 0, frozenset(), may_replace=False)
        return [
            _subproblem(model, {file: "".join(value_ids) * times for file, times in zip(targets, pattern, strict=True)})
            for pattern, value_ids in by_files.items()
        ]

    def _value_id(self, value: SourceValue) -> ValueId:
        if value.identity not in self._value_ids:
            self._value_ids[value.identity] = value_id = chr(len(self._examples))
            self._examples[value_id], self._sizes[value_id] = value, value.size
        return self._value_ids[value.identity]

    def drafts(self, configs: ValuesByFile) -> dict[str, DraftNode]:
        """Solve all subproblems, and return the draft of each layer by its path, in merge order."""
        plans = solve([subproblem for problem in self._problems for subproblem in problem.subproblems], self.layers)
        roots = {self.layers.definition: DraftNode()}
        for problem in self._problems:
            operations = self._operations(problem, [plans[subproblem] for subproblem in problem.subproblems])
            sources = self._sources(problem, operations)
            for layer, operation in operations.items():
                parent = _map_at(roots.setdefault(layer, DraftNode()), problem.key.parent, layer)
                added = [
                    self._draft(value_id, own) for value_id, own in zip(operation.added, sources[layer], strict=True)
                ]
                draft = self._list_draft(operation, added) if problem.is_list else _whole_value(operation, added)
                if problem.is_list:
                    draft.sources = _values_in_layer(problem.values, layer)
                draft.key = problem.key.source
                parent.entries[problem.key.identity] = draft
        for layer, root in roots.items():
            _sort_keys(root)
            root.is_layer, root.sources = True, _values_in_layer(configs, layer)
            if config := root.entries.get("config"):
                config.sources = []  # the comments on a whole file go to the top of a layer
        return {layer.label: roots[layer] for layer in sorted(roots, key=lambda layer: layer.rank)}

    def _operations(self, problem: _KeyProblem, plans: Sequence[Plan]) -> dict[CandidateLayer, Operation]:
        """Combine the plans of a key's subproblems into one operation for each layer, in merge order."""
        merged = sorted((write for plan in plans for write in plan), key=lambda write: write[0].rank)
        if not problem.is_list or not next(iter(problem.values.values())).is_unordered:
            return dict(merged)
        order = drafts.merge_orders(map(self._value_id, value.items) for value in problem.values.values())
        position = {value_id: index for index, value_id in enumerate(order)}
        operations: dict[CandidateLayer, Operation] = {}
        for layer, operation in merged:
            known = operations.get(layer, Operation())
            operations[layer] = Operation(
                add="".join(sorted(known.add + operation.added, key=position.__getitem__)),
                remove="".join(sorted(known.remove + operation.remove, key=position.__getitem__)),
            )
        return operations

    def _sources(
        self, problem: _KeyProblem, operations: Mapping[CandidateLayer, Operation]
    ) -> dict[CandidateLayer, list[list[SourceValue]]]:
        """For each value that a layer adds, return the values of the source files that it renders to."""
        sources: dict[CandidateLayer, list[list[SourceValue]]] = {
            layer: [[] for _ in operation.added] for layer, operation in operations.items()
        }
        for file, value in problem.values.items():
            result: list[tuple[ValueId, list[SourceValue]]] = []
            for layer, operation in operations.items():
                if layer.files >> file & 1:
                    new = list(zip(operation.added, sources[layer], strict=True))
                    kept = [] if operation.overrides else [pair for pair in result if pair[0] not in operation.remove]
                    result = new[: len(operation.prepend)] + kept + new[len(operation.prepend) :]
            examples = [self._examples[value_id] for value_id, _ in result]
            actual = drafts.align_items(examples, value.items if problem.is_list else [value])
            for (_, own), source in zip(result, actual, strict=True):
                own.append(source)
        return sources

    def _draft(self, value_id: ValueId, sources: Sequence[SourceValue]) -> DraftNode:
        return drafts.from_value(sources[0] if sources else self._examples[value_id], sources)

    def _list_draft(self, operation: Operation, added: list[DraftNode]) -> DraftNode:
        if operation.overrides:
            return DraftNode().put(REPLACE, DraftNode(items=added))
        if not operation.remove and not operation.prepend:
            return DraftNode(items=added)
        removed = [self._draft(value_id, []) for value_id in operation.remove]
        parts = {REMOVE: removed, PREPEND: added[: len(operation.prepend)], APPEND: added[len(operation.prepend) :]}
        draft = DraftNode()
        for directive, items in parts.items():
            if items:
                draft.put(directive, DraftNode(items=items))
        return draft


def _subproblem(model: OperationModel, targets: Mapping[int, State]) -> Subproblem:
    files: dict[State, int] = {}
    for file, target in targets.items():
        files[target] = files.get(target, 0) | 1 << file
    return Subproblem(model, files)


def _whole_value(operation: Operation, added: Sequence[DraftNode]) -> DraftNode:
    if not added:
        return DraftNode(yaml=UNSET)
    return DraftNode().put(SET, added[0]) if operation.overrides else added[0]


def _map_at(root: DraftNode, key: _Key | None, layer: CandidateLayer) -> DraftNode:
    """Return a layer's map at a key, and create it if it is missing."""
    if key is None:
        return root
    parent = _map_at(root, key.parent, layer)
    if key.identity not in parent.entries:
        parent.entries[key.identity] = DraftNode(key.source, sources=_values_in_layer(key.values, layer))
    return parent.entries[key.identity]


def _sort_keys(draft: DraftNode) -> None:
    """Sort a draft's keys, at any depth, into the order that its source files have."""
    orders = [list(source.entries) for source in draft.sources]
    order = drafts.merge_orders([*orders, list(draft.entries)])
    draft.entries = {key: draft.entries[key] for key in order if key in draft.entries}
    for inner in draft.entries.values():
        _sort_keys(inner)


def _values_in_layer(values: ValuesByFile, layer: CandidateLayer) -> list[SourceValue]:
    return [value for file, value in values.items() if layer.files >> file & 1]


def _file_mask(values: ValuesByFile) -> int:
    return union(1 << file for file in values)
