"""Gives the features what the schema cannot say about a `config`, whether it is an image's or a plain file's."""

from dataclasses import dataclass
from functools import cached_property

from merge_core.db.database import Database
from merge_core.dialects.customizer.disk_table import disk_table
from merge_core.dialects.customizer.names import device_occurrences, partition_symbols
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import PARTITION_ONLY
from merge_core.model.analysis import Analysis, Occurrence, RenameRule, Symbol
from merge_core.model.build_inputs import NamedConfig
from merge_core.model.tables import Table
from merge_core.model.tree import Write


@dataclass(eq=False)
class ConfigAnalysis(Analysis):
    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return [*self.recorded_occurrences, *device_occurrences(self)]

    def read_named_config(self, path: str, db: Database) -> NamedConfig:
        base = go_yaml.load(db.real(path), db.read(path))
        return NamedConfig(
            base.root, CONFIG, base.is_complete and not any(problem.is_error for problem in base.problems)
        )

    def table(self, write: Write, cell: int) -> Table | None:
        return disk_table(self, write, cell)

    def rename_rule(self, kind: str) -> RenameRule | None:
        requirement = "An id must be one line of text, and may neither start with `$` nor contain `${`."
        return RenameRule(kind, _is_valid_id, requirement, is_in_result=True) if kind == "device" else None

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        return partition_symbols(self) if kind == PARTITION_ONLY else super().symbols(kind, db)


def _is_valid_id(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and "${" not in name and not name.startswith("$")
