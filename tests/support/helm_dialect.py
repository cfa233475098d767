"""A toy dialect for Helm-style values files: `values.yaml`, with a `values-ENV.yaml` on top for each environment."""

import os
import re

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.base.cells import Axis, CellSpace
from merge_core.merge.merger import Contribution
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Analysis, Root
from merge_core.model.schema import ANY, INTEGER, Field, open_record, record
from merge_core.syntax.parse import ParserOptions, parse_file
from merge_core.syntax.scalar_types import typed_value

POLICY = MergePolicy(maps="deep", lists="replace", nulls="delete")
VALUES = open_record(
    replicas=Field(INTEGER, "How many pods run."),
    image=Field(ANY, "The container image."),
    hosts=Field(ANY, "The names that the service answers to."),
    debug=Field(ANY, "The debugger's settings."),
    database=Field(ANY, "How to reach the database."),
)
PARSER_OPTIONS = ParserOptions(typed_value)


class HelmDialect(Dialect):
    name = "helm"

    def roots_in(self, files, folder):
        return [Root(self.name, folder)] if "values.yaml" in files.entries(folder) else []

    def load(self, files, root):
        if not self.roots_in(files, root.path):
            return None
        matches = (re.fullmatch(r"values-(.+)\.yaml", name) for name in sorted(files.entries(root.path)))
        overrides = {match[1]: match[0] for match in matches if match}
        space = CellSpace([Axis("env", tuple(overrides))] if overrides else [])
        schema = record(config=Field(VALUES, "The chart's values."))
        analysis = Analysis(root, os.path.basename(root.path), root.path, space, sections={"config": {}}, schema=schema)

        contributions = []
        cells_by_file = {"values.yaml": space.every} | {
            name: space.where("env", env) for env, name in overrides.items()
        }
        for name, cells in cells_by_file.items():
            path = os.path.join(root.path, name)
            parsed = parse_file(files, path, PARSER_OPTIONS)
            analysis.read(parsed.root, [parsed.problem] if parsed.problem else [], is_complete=not parsed.problem)
            layer = analysis.add_layer(name, path, parsed.root, cells, "config", VALUES)
            contributions.append(Contribution(layer, "config", parsed.root, POLICY))
        return LoadedRoot(analysis, contributions)
