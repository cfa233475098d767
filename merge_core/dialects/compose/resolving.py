"""Completes the merged tree with what env files say, and tells the core which variable each `${NAME}` stands for."""

import os
from dataclasses import replace
from functools import partial

from merge_core.analysis.missing_files import absence_in_words
from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.compose.documents import mapping_at, sequence_at
from merge_core.dialects.compose.env_files import EnvFile, assignments_in, is_too_long, read_env_file, value_of_bare_key
from merge_core.dialects.compose.interpolation import (
    Template,
    Variable,
    escaped,
    is_unknown,
    string_at,
    substitutions,
    text_of,
)
from merge_core.dialects.compose.merge_rules import rule_at
from merge_core.dialects.compose.merge_state import ListKey
from merge_core.dialects.compose.project import Project, Stack, StackValue
from merge_core.dialects.compose.recognition import kind_at
from merge_core.dialects.compose.schema import VARIABLES
from merge_core.dialects.compose.short_syntax import flag_in
from merge_core.merge.merger import Contribution, Merger
from merge_core.merge.policy import REPLACE, Conflict, MergePolicy
from merge_core.model.analysis import SchemaRoot
from merge_core.model.build_inputs import NamedFile
from merge_core.model.paths import KeyPath
from merge_core.model.schema import FileField
from merge_core.model.tree import Eraser, Layer, Slot, Verb, Write
from merge_core.model.variables import Binding
from merge_core.syntax.nodes import IRREGULAR, Mapping, Node, Scalar, as_string, at, is_null


def _note_defeat(conflict: Conflict) -> None:
    conflict.write.overridden_by += ((conflict.rivals[-1], conflict.cells),)


_EARLIER_WINS = MergePolicy(identity=id, report_conflict=_note_defeat)
_EARLIER_STAYS = MergePolicy(identity=id, report_conflict=lambda conflict: None)


def resolve(project: Project, db: Database) -> None:
    resolver = _Resolver(project, db)
    resolver.merge_variables()
    for stack, model in project.models():
        resolver.complete(stack, model)
    resolver.bind_templates()


def read_into(project: Project, file: EnvFile, cells: int) -> None:
    """Record an env file that some stacks read."""
    if file.root.document.path not in project.documents:
        project.read(file.root, is_complete=not file.is_refused)
        project.schema_roots.append(SchemaRoot(file.root, VARIABLES))
        project.other_formats.add(file.root.document.path)
    if problem := file.problem:
        project.findings.take(replace(problem, cells=cells))


def _path_in_checkout(stack: Stack, node: Node | None) -> str | None:
    """Return the file that a value names, unless that depends on the user's shell or home folder."""
    text = text_of(node)
    if not text or is_unknown(node) or text.startswith(("~", "/dev/")) or "\0" in text:
        return None
    return os.path.normpath(os.path.join(stack.folder, text))


def _binding_text(write: Write) -> str:
    """Return a variable's value as a template. A `$` at its end is escaped, as a name may follow it in a use."""
    if not isinstance(write.value, Template):
        return text_of(write.value)
    text = write.value.text if write.template is None else write.template
    return text + "$" * ((len(text) - len(text.rstrip("$"))) % 2)


def _has_key_for_a_list(slot: Slot, cell: int) -> bool:
    """Return whether a map has a key that Compose would read in another way than the list item that gave it."""
    for child in slot.keyed():
        key, name = child.key, child.name
        if (not name or name[:2] == "x-" or (type(key) is ListKey and key.is_symbolic)) and child.cells & cell:
            return True
    return False


def _as_item(key: Node, value: Node) -> Node:
    """Return an entry as the `K=V` item that means the same."""
    if isinstance(key, ListKey) and ("=" in key.item.text or not isinstance(value, Template)):
        return key.item
    text = value.text if isinstance(value, Template) else escaped(text_of(value))
    variables = value.variables if isinstance(value, Template) else {}
    place = Span(key.document, key.start, min(key.end + 1, len(key.document.text)))
    item = string_at(place, escaped(key.label) + ("" if is_null(value) else f"={text}"), variables.get)
    item.special_syntax = IRREGULAR  # No file has this text, so it must be searched for secrets by itself.
    return item


class _Resolver:
    def __init__(self, project: Project, db: Database) -> None:
        self.project = project
        self.db = db
        self._merger = Merger(project.log)
        self._layers: dict[tuple[str, int], Layer] = {}
        # For each name that the core knows, the cells in which it stands for each variable. None stands for no value.
        self._meanings: dict[str, dict[Variable | None, int]] = {}
        self._aliases: dict[Variable | None, int] = {}

    def _merge(
        self, holder: Slot, key: Node, node: Node, cells: int, policy: MergePolicy, verb: Verb = "write"
    ) -> Slot:
        path = key.document.path
        if (path, cells) not in self._layers:
            root = self.project.documents.get(path, node)
            self._layers[path, cells] = Layer(self.project.label(path), path, root, cells)
        self._merger.merge_contribution(holder, Contribution(self._layers[path, cells], "", node, policy, key, verb))
        return holder.child(key)

    def _map_under(self, holder: Slot, key: Node, cells: int) -> Slot:
        """Return the slot of a key, and give it an empty map in the cells where it has no value."""
        if lacking := without(cells, holder.child(key).cells):
            self._merge(holder, key, mapping_at(key, []), lacking, MergePolicy())
        return holder.child(key)

    def _add_variable(self, variable: Variable, cells: int, policy: MergePolicy) -> Write:
        key, value = variable
        section = self._map_under(self.project.tree, Scalar(key.document, 0, 0, "variables", "variables"), cells)
        return self._merge(section, key, value, cells, policy, "write" if key.end else "default").writes[-1]

    def merge_variables(self) -> None:
        """Give each line of the stacks' env files a write, in a section of the tree that is no part of the result."""
        groups: dict[int, list[Stack]] = {}
        for stack in self.project.stacks:
            groups.setdefault(id(stack.environment.assignments), []).append(stack)
            for name, variable in stack.environment.variables.items():
                self._name_of(name, variable, self.project.cells_of([stack]))
        for stacks in groups.values():
            for variable in stacks[0].environment.assignments:
                self._add_variable(variable, self.project.cells_of(stacks), REPLACE)

    def complete(self, stack: Stack, model: StackValue) -> None:
        variables = stack.environment.variables
        name = variables.get("COMPOSE_PROJECT_NAME")
        if name and name.key.end:
            self._merge(model.slot, as_string(name.key, "name"), name.value, model.cell, REPLACE)
        for service in model.members("services"):
            entries = [*service.entries("environment"), *service.entries("build", "args")]
            for entry in service.among([slot for slot in entries if slot.name in variables]):
                if is_null(entry.node):
                    entry.write.value = value_of_bare_key(entry.write.key or entry.node, variables[entry.name])
            self._fold_env_files(stack, service)
            for item in service.members("label_file"):
                self._read_named(stack, item, item.node, is_required=True)
            fields = [*service.entries(), *service.entries("build"), *service.entries("deploy")]
            for field in service.among(
                [slot for slot in fields if slot.children and _has_key_for_a_list(slot, model.cell)]
            ):
                self._keep_list_spelling(field)
        for resource in [*model.members("secrets"), *model.members("configs")]:
            if file := resource.get("file"):
                self._add_input(stack, file, file.node)

    def _add_input(self, stack: Stack, value: StackValue, node: Node, report_missing: bool = True) -> None:
        if isinstance(node, Scalar) and (path := _path_in_checkout(stack, node)):
            key_path = KeyPath(tuple(step.name for step in value.slot.lineage() if step.name))
            field = FileField(report_missing=report_missing and not text_of(node).startswith("/"), follows_moves=False)
            shown = "" if isinstance(node, Template) else node.text
            self.project.named_files.append(NamedFile(path, key_path, value.cell, field, node, shown))

    def _read_named(self, stack: Stack, item: StackValue, node: Node | None, is_required: bool) -> EnvFile | None:
        is_env_file = item.slot.parent is not None and item.slot.parent.name == "env_file"
        path = _path_in_checkout(stack, node)
        if path is None or node is None:
            return None
        kind = kind_at(self.db, path)
        # The values of an env file are in the result, where they are compared.
        if not (is_env_file and kind):
            self._add_input(stack, item, node, report_missing=is_required and is_env_file)
        if kind == "file":
            file = read_env_file(self.db, path, is_raw=item.text("format") == "raw")
            read_into(self.project, file, item.cell)
            return file
        if kind or not is_env_file:
            cause = f"{quoted(text_of(node))} {'is a folder' if kind else absence_in_words(self.db, path)}"
            self.project.findings.add(Code.INCLUDE_NOT_FOUND, node.span, cause, cells=item.cell)
        return None

    def _fold_env_files(self, stack: Stack, service: StackValue) -> None:
        """Put the variables of a service's env files beneath its `environment`, as Compose does."""
        env_file, environment = service.get("env_file"), service.get("environment")
        if env_file is None or (environment and environment.write.kind != "map"):
            return
        own = {
            entry.name: Variable(entry.write.key, entry.node)
            for entry in service.members("environment")
            if isinstance(entry.write.key, Scalar) and isinstance(entry.node, Scalar) and not is_null(entry.node)
        }
        latest: dict[str, Variable] = {}
        assignments: list[Variable] = []
        for item in env_file.members():
            path = at(item.node, "path") or item.node
            file = self._read_named(stack, item, path, flag_in(at(item.node, "required")) is not False)
            if file is None:
                continue
            count = len(assignments)
            for variable in assignments_in(
                file, lambda name: stack.environment.variables.get(name) or own.get(name) or latest.get(name)
            ):
                latest[variable.key.text] = variable
                assignments.append(variable)
            templates = [value for _, value in assignments[count:] if isinstance(value, Template)]
            self.project.findings.extend(replace(one.problem, cells=service.cell) for one in templates if one.problem)
            if any(map(is_too_long, assignments[count:])):
                return
            # The result has the file's values. It must not name a file that only loads beside the project's `.env`.
            if any(
                "?" in use.operator and one.variables[use.name] for one in templates for use in substitutions(one.text)
            ):
                Eraser(service.cell).erase(item.slot, None)
        if assignments:
            slot = self._map_under(
                service.slot, as_string(env_file.write.key or env_file.node, "environment"), service.cell
            )
            for key, value in reversed(assignments):
                self._merge(slot, key, value, service.cell, _EARLIER_WINS)

    def _keep_list_spelling(self, field: StackValue) -> None:
        """Compose interpolates no key of a map, and moves those that start with `x-`. Such a list must stay a list."""
        write = field.write
        if not (field.slot.parent and write.key):
            return
        entries = [(entry.write.key or entry.node, entry) for entry in field.members()]
        is_plain_map = len(field.writes) == 1 and type(write.node) is Mapping and write.node.size > 1
        has_pairs = rule_at(field.slot).merges_as == "pairs" and all(
            entry.write.kind == "scalar" for _, entry in entries
        )
        has_names = all(isinstance(key, ListKey) and len(entry.writes) == 1 for key, entry in entries)
        if (has_pairs or has_names) and not is_plain_map:
            items = [_as_item(key, entry.node) for key, entry in entries]
            Eraser(field.cell).erase(field.slot, None)
            self._merge(field.slot.parent, write.key, sequence_at(write.node, items), field.cell, REPLACE)

    def _name_of(self, name: str, variable: Variable | None, cells: int) -> str:
        """Return the name under which the core knows a variable in some cells.

        That is its own name, unless the stack has two meanings for it: in an include's `.env`, or on two lines of one.
        """
        meanings = self._meanings.setdefault(name, {})
        if meanings.get(variable, 0) & cells == cells:
            return name
        if any(own & cells for other, own in meanings.items() if other != variable):
            name = f"{name}@{self._aliases.setdefault(variable, len(self._aliases))}"
            meanings = self._meanings.setdefault(name, {})
        meanings[variable] = meanings.get(variable, 0) | cells
        return name

    def bind_templates(self) -> None:
        """Give each template the text that the core expands, and each name in those texts its value."""
        writes_by_value: dict[Node, list[Write]] = {}
        unbound = self.project.writes
        while True:
            for write in unbound:
                if type(node := write.value) is Template and write.kind == "scalar" and not node.problem:
                    self._bind(write, node)
            meanings = [(one, cells) for own in self._meanings.values() for one, cells in own.items() if one]
            if values := {variable.value for variable, _ in meanings} - writes_by_value.keys():
                writes_by_value |= {value: [] for value in values}
                for write in [write for write in self.project.writes if write.value in values]:
                    writes_by_value[write.value] += [write] if write.kind == "scalar" else []
            # The variables of an include, and the project's name, get their writes when they are first used.
            lacking: dict[Variable, int] = {}
            for variable, cells in meanings:
                if own := without(cells, union(write.cells for write in writes_by_value[variable.value])):
                    lacking[variable] = lacking.get(variable, 0) | own
            if not lacking:
                break
            unbound = [self._add_variable(variable, cells, _EARLIER_STAYS) for variable, cells in lacking.items()]
            for write in unbound:
                writes_by_value[write.value].append(write)
        params = self.project.variables.params
        for name, cells_by_variable in self._meanings.items():
            for meaning, cells in cells_by_variable.items():
                for write in writes_by_value[meaning.value] if meaning else ():
                    text = _binding_text(write)
                    params.setdefault(name, []).append(Binding(text, write.cells & cells, write))
                    cells = without(cells, write.cells)
                    if "@" in name:  # Whatever makes the name a secret makes this value one.
                        params.setdefault(name.partition("@")[0], []).append(Binding(text, 0, write))

    def _bind(self, write: Write, template: Template) -> None:
        for name, variable in template.variables.items():
            if variable or self._name_of(name, None, write.cells) != name:
                write.template = template.simplified(partial(self._name_of, cells=write.cells))
                return
