"""Gives the features what the schema cannot say about a `config`, such as the names of its devices."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from merge_core.analysis.dialect import LoadedRoot
from merge_core.base.codes import Code
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.disk_table import disk_table
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import (
    DEVICE,
    DEVICE_REFERENCES,
    PARTITION_IDS,
    PARTITION_ONLY,
    VERITY_IDS,
)
from merge_core.dialects.customizer.view.values import slots_at
from merge_core.merge.merger import Contribution
from merge_core.merge.policy import REPLACE
from merge_core.model.analysis import Analysis, Occurrence, RenameRule, Root, Symbol
from merge_core.model.build_inputs import NamedConfig
from merge_core.model.schema import Field, record
from merge_core.model.tables import Table
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node, Scalar, at, items_of

if TYPE_CHECKING:
    from merge_core.dialects.customizer.chain import Chain

PLAIN = "plain"  # The name of the dialect of plain config files.
# A file's content lies under `config`, where an image has it, so that keys have the same paths in both.
_PLAIN_SCHEMA = record(config=Field(CONFIG, "An Image Customizer configuration."))
_MAX_NAMES_PER_TEMPLATE = 16
_FROM_ONE_FILE = "Of the base configs and this one, the last that has this key gives all of it."
_TAKEN_BACK = "A later file of the chain takes an item back by naming it under `{}`."
_CHAIN_STRATEGIES = {
    "config.storage": "Only one file of the chain may have this key.",
    "config.input.image": _FROM_ONE_FILE,
    "config.os.uki": _FROM_ONE_FILE,
    "config.os.packages.install": _TAKEN_BACK.format("remove"),
    "config.os.packages.remove": _TAKEN_BACK.format("install"),
    "config.os.services.enable": _TAKEN_BACK.format("disable"),
    "config.os.services.disable": _TAKEN_BACK.format("enable"),
    "config.os.packages.updateExistingPackages": "Packages are updated if any file of the chain asks for it.",
    "config.os.packages.snapshotTime": "Each file's time holds only for the packages that this file names.",
}


@dataclass(eq=False)
class ConfigAnalysis(Analysis):
    chain: "Chain | None" = None  # The files that the effective config is merged from, if it builds on any.

    def strategy(self, slot: Slot) -> str:
        has_bases = self.chain is not None and len(self.chain.configs) > 1
        return _CHAIN_STRATEGIES.get(slot.key_path(), "") if has_bases else ""

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return [*self.recorded_occurrences, *self._device_occurrences()]

    def occurrences_in(self, path: str) -> list[Occurrence]:
        # Finding the ids takes a walk through all storage, and most files have none.
        storage = self.tree.get("config", "storage")
        if storage and any(write.slot.lineage()[1:2] == [storage] for write in self.writes_in(path)):
            return super().occurrences_in(path)
        return [occurrence for occurrence in self.recorded_occurrences if occurrence.span.path == path]

    def read_named_config(self, path: str, db: Database) -> NamedConfig:
        base = go_yaml.load(db.real(path), db.read(path))
        return NamedConfig(
            base.root, CONFIG, base.is_complete and not any(problem.is_error for problem in base.problems)
        )

    def table(self, write: Write, cell: int) -> Table | None:
        return disk_table(self, write, cell)

    def rename_rule(self, kind: str) -> RenameRule | None:
        requirement = "An id must be one line of text, and may neither start with `$` nor contain `${`."
        return RenameRule(kind, _is_valid_id, requirement, is_in_result=True) if kind == DEVICE else None

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        if kind != PARTITION_ONLY:
            return super().symbols(kind, db)
        return list(dict.fromkeys(occurrence.symbol for occurrence in self._written_ids(PARTITION_IDS)))

    def _device_occurrences(self) -> Iterator[Occurrence]:
        """Overridden and removed items count too, as a rename must change them."""
        storage = self.tree.get("config", "storage")
        removals = [write for write in self.item_removals if storage and write.slot.parent is storage]
        for path in (PARTITION_IDS, VERITY_IDS, *DEVICE_REFERENCES):
            yield from self._written_ids(path)
            list_name, _, *steps = path.split(".")
            for removal in removals:
                for node in _nodes_at(removal.node, steps) if removal.slot.name == list_name else ():
                    yield from self._ids_in(node, None, removal.cells, defines=False)

    def _written_ids(self, path: str) -> Iterator[Occurrence]:
        for slot in slots_at(self.tree.get("config", "storage"), path):
            for write in slot.writes:
                yield from self._ids_in(write.value, write.template, write.cells, defines=path not in DEVICE_REFERENCES)

    def _ids_in(self, node: Node, template: str | None, cells: int, *, defines: bool) -> list[Occurrence]:
        if type(node) is not Scalar or node.value is None or not node.text:
            return []
        names = [node.text]
        if template is not None:
            names = list(dict(islice(self.variables.expand(template, cells), _MAX_NAMES_PER_TEMPLATE)))
        known = (name for name in names if not self.variables.syntax.is_template(name))
        return [Occurrence(Symbol(DEVICE, name, self.root), node.content, defines) for name in known]


def load_plain_file(db: Database, root: Root) -> LoadedRoot | None:
    """Load a config file by itself. It is one query for the file as a root and for all that have it as a base."""
    read = db.read(root.path)
    if isinstance(read, Unreadable) and read.missing:
        return None
    file = go_yaml.load(root.path, read)
    folder, name = os.path.split(root.path)
    config = ConfigAnalysis(root, os.path.splitext(name)[0], folder, sections={"config": {}}, schema=_PLAIN_SCHEMA)
    config.read(file.written, file.problems, file.is_complete)
    if file.is_empty:
        config.findings.add(Code.INVALID_CONFIG, file.root.document.line(0), "Image Customizer refuses an empty file")
    layer = config.add_layer(name, root.path, file.written, config.space.every, "config", CONFIG)
    return LoadedRoot(config, [Contribution(layer, "config", file.root, REPLACE)])


def _is_valid_id(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and "${" not in name and not name.startswith("$")


def _nodes_at(node: Node, steps: list[str]) -> list[Node]:
    nodes = [node]
    for step in steps:
        if step == "[]":
            nodes = [item for holder in nodes for item in items_of(holder)]
        else:
            nodes = [found for holder in nodes if (found := at(holder, step))]
    return nodes
