"""Gives the features what the schema cannot say about a `config`, whether it is an image's or a plain file's."""

from dataclasses import dataclass
from functools import cached_property

from merge_core.db.queries import Files
from merge_core.dialects.customizer.disk_table import disk_table
from merge_core.dialects.customizer.names import device_mentions, partition_symbols
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import PARTITION_ONLY
from merge_core.model.analysis import Analysis, Mention, RenameRule, Symbol
from merge_core.model.build_inputs import NamedConfig
from merge_core.model.tables import Table
from merge_core.model.tree import Write


@dataclass(eq=False)
class ConfigAnalysis(Analysis):
    @cached_property
    def mentions(self) -> list[Mention]:
        return [*self.recorded_mentions, *device_mentions(self)]

    def read_named_config(self, path: str, files: Files) -> NamedConfig:
        base = go_yaml.load(files.real(path), files.read(path))
        return NamedConfig(base.root, CONFIG, base.is_complete and not any(fault.is_error for fault in base.faults))

    def table(self, write: Write, cell: int) -> Table | None:
        return disk_table(self, write, cell)

    def rename_rule(self, kind: str) -> RenameRule | None:
        requirement = "An id must be one line of text, and may neither start with `$` nor contain `${`."
        return RenameRule(kind, _is_valid_id, requirement, is_in_result=True) if kind == "device" else None

    def symbols(self, kind: str, files: Files) -> list[Symbol]:
        return partition_symbols(self) if kind == PARTITION_ONLY else super().symbols(kind, files)


def _is_valid_id(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and "${" not in name and not name.startswith("$")
