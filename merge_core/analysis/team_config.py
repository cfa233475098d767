"""Reads `merge-ls.toml`, a team's checked-in policy for the editor and the command line."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from merge_core.base import globs
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Replace
from merge_core.base.findings import Finding, Findings
from merge_core.base.words import listed, nearest, quoted
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.model.schema import BOOLEAN, STRING, Field, Schema, either, list_of, map_of, record
from merge_core.schema.file_validator import FileValidator, FileValue
from merge_core.schema.validation import expected, is_valid_value
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, entries_of, items_of, scalar_at, string_of, type_name
from merge_core.syntax.parse import unread
from merge_core.syntax.toml import parse_toml

FILE_NAME = "merge-ls.toml"

_CODES = {code.value: code for code in Code}
_CODE = Schema("string", choices=tuple(_CODES), expects="a diagnostic code")
_GLOB = Schema("string", expects="a glob in quotes")
_PATHS = list_of(STRING)
_STACK_FIELDS = {
    "files": Field(_PATHS, "The Compose files, in merge order.", required=True),
    "env-files": Field(_PATHS, "The files that set variables, in place of `.env`."),
}
_COMPOSE_FIELDS = {
    "default-stack": Field(BOOLEAN, "Whether the base file is meant to be used alone."),
    "stacks": Field(map_of(either(_PATHS, record(**_STACK_FIELDS))), "The stacks by name."),
}
_FIELDS = {
    "exclude": Field(list_of(_GLOB), "The files and folders that are not searched."),
    "generated": Field(list_of(_GLOB), "The build products, which may be missing."),
    "ignore": Field(list_of(_CODE), "The codes that are not reported."),
    "fail-on": Field(list_of(_CODE), "The codes that fail `check`, whatever their severity."),
    "compose": Field(record(**_COMPOSE_FIELDS), "How the Compose files in and under this folder are used."),
}


class DeclaredStack(NamedTuple):
    """A list of Compose files that are used together."""

    name: Scalar
    files: list[Scalar]
    env_files: list[Scalar] | None  # This is None if the stack uses Compose's default.


@dataclass(frozen=True, eq=False)
class TeamConfig:
    """The valid settings of one file, and its problems. The defaults are those of a folder without such a file."""

    path: str = ""
    root: Mapping | None = None  # This is None if the file cannot be parsed.
    problems: list[Finding] = field(default_factory=list)
    exclude: tuple[str, ...] = ()
    generated: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: tuple[str, ...] = ()
    compose_default_stack: bool = True
    compose_stacks: dict[str, DeclaredStack] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        """Return the folder from which paths and globs start."""
        return os.path.dirname(self.path)

    def is_excluded(self, path: str) -> bool:
        return bool(self.exclude) and globs.is_covered(path, self.exclude, self.folder)

    def is_generated(self, path: str) -> bool:
        return bool(self.generated) and globs.is_covered(path, self.generated, self.folder)


_DEFAULTS = TeamConfig()


def team_config(db: Database, folder: str) -> TeamConfig:
    """Return the settings of the nearest file at or above a folder."""
    return db.query(_nearest_config, folder)


def _nearest_config(db: Database, folder: str) -> TeamConfig:
    if db.entries(folder).get(FILE_NAME) == "file":
        return db.query(_load, os.path.join(folder, FILE_NAME))
    parent = os.path.dirname(folder)
    return _DEFAULTS if parent == folder else team_config(db, parent)


def _load(db: Database, path: str) -> TeamConfig:
    read = db.read(path)
    parsed = unread(db.real(path), read) if isinstance(read, Unreadable) else parse_toml(read)
    root = parsed.root
    if not isinstance(root, Mapping):
        return TeamConfig(path, problems=[parsed.problem] if parsed.problem else [])
    validator = _TeamConfigValidator(Findings())
    validator.walk(FileValue(root, "This file"), record(**_FIELDS))
    exclude, generated, ignore, fail_on = (
        tuple(item.text for item in _strings(at(root, name))) for name in ("exclude", "generated", "ignore", "fail-on")
    )
    for item in _strings(at(root, "fail-on")):
        if item.text in ignore:
            validator.error(item.span, f"{quoted(item.text)} is in both `fail-on` and `ignore`", "Remove one.")
    default_stack = scalar_at(root, "compose", "default-stack")
    return TeamConfig(
        path,
        root,
        validator.findings.listed(),
        exclude,
        generated,
        ignore,
        fail_on,
        compose_default_stack=default_stack is None or default_stack.value is not False,
        compose_stacks={stack.name.text: stack for stack in _declared_stacks(root) if stack.files},
    )


def _declared_stacks(root: Node) -> Iterable[DeclaredStack]:
    for name, stack in entries_of(at(root, "compose", "stacks")):
        assert isinstance(name, Scalar)
        env_files = at(stack, "env-files")
        yield DeclaredStack(name, _strings(at(stack, "files") or stack), _strings(env_files) if env_files else None)


def _strings(node: Node | None) -> list[Scalar]:
    return [item for item in items_of(node) if isinstance(item, Scalar) and string_of(item)]


class _TeamConfigValidator(FileValidator):
    def check_value(self, value: FileValue, schema: Schema, nullable: bool) -> bool:
        node = value.node
        if not is_valid_value(schema, node):
            advice, fixes = _suggestion(node, schema.choices)
            found = quoted(node.label) if string_of(node) and schema.choices else type_name(node)
            self.error(value.span, f"{value.subject} must be {expected(schema)}, but it is {found}", advice, fixes)
            return False
        if schema is _GLOB and any(islice(globs.alternatives(node.label), globs.MAX_ALTERNATIVES, None)):
            cause = f"This glob has more than {globs.MAX_ALTERNATIVES:,} alternatives"
            self.error(node.span, cause, code=Code.LIMIT_EXCEEDED)
        if value.path in ("compose.stacks.*", "compose.stacks.*.files") and node.kind == "list" and not items_of(node):
            self.error(value.span, "A stack needs at least one file")
        return True

    def check_keys(self, record: FileValue, schema: Schema, unknown: list[FileValue]) -> None:
        for key in filter(None, (value.key for value in unknown)):
            advice, fixes = _suggestion(key, schema.fields)
            if key.label in _FIELDS:
                advice, fixes = "Move it above the first table's header.", []
            advice = advice or f"The settings here are {listed(schema.fields, 'and')}."
            self.error(key.span, f"{quoted(key.label)} is not a setting here", advice, fixes, Code.IGNORED_KEY)
        self.check_required_keys(record, schema)


def _suggestion(node: Node, candidates: Iterable[str]) -> tuple[str, list[Fix]]:
    """Return advice and a fix for a misspelt name. The fixes in `editing` do not apply, because they write YAML."""
    meant = nearest(node.label, candidates)
    if meant is None:
        return "", []
    return f"Did you mean {quoted(meant)}?", [Fix(f"Change to {quoted(meant)}", lambda: [Replace(node.content, meant)])]
