"""Finds a folder's default stack and its declared ones, and settles each stack's variables and name."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from merge_core.analysis.team_config import team_config
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, start_of
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.compose.documents import parse_documents
from merge_core.dialects.compose.env_files import Environment, existing_dotenv, existing_env_file, read_environment
from merge_core.dialects.compose.interpolation import Variable, is_unknown, string_at, text_of
from merge_core.dialects.compose.loader import path_from, plan_file, unreadable
from merge_core.dialects.compose.plan import FilePlan
from merge_core.dialects.compose.project import Stack
from merge_core.dialects.compose.recognition import BASE_NAMES, OVERRIDE_NAMES, first_file
from merge_core.model.analysis import Link
from merge_core.syntax.nodes import Node, Scalar, scalar_at
from merge_core.syntax.parse import unread

PROJECT_NAME = "COMPOSE_PROJECT_NAME"


class StackFinder:
    """Plans the stacks of one folder. Those with the same variables share the plan of a file."""

    def __init__(self, db: Database, folder: str) -> None:
        self.db = db
        self.folder = folder
        self._plans: dict[tuple[str, str, Environment], FilePlan] = {}

    def known_stacks(self) -> list[Stack]:
        """Return the stacks that need no guess, starting with `default`."""
        config = team_config(self.db, self.folder)
        stacks = []
        for name, files, env_files in config.compose_stacks.values() if config.folder == self.folder else ():
            problems: list[Finding] = []
            named = [(path_from(self.folder, node.text), node) for node in env_files or ()]
            paths = [path for one, node in named for path in existing_env_file(self.db, one, node, problems)]
            environment = None if env_files is None else self._environment(paths)
            stacks.append(
                self.stack(name.text, [(path_from(self.folder, node.text), node) for node in files], environment)
            )
            stacks[-1].problems += problems
            stacks[-1].links += [Link(node.content, self.db.real(path)) for path, node in named]
        is_declared = any(stack.name == "default" for stack in stacks)
        if not is_declared and self.has_default_stack and (default := self._default()):
            stacks.insert(0, default)
        return stacks

    @property
    def has_default_stack(self) -> bool:
        """`default-stack = false` is about the base beside `merge-ls.toml`, and about those that its stacks name."""
        config = team_config(self.db, self.folder)
        declared = (os.path.join(config.folder, one.files[0].text) for one in config.compose_stacks.values())
        folders = {config.folder, *(os.path.dirname(os.path.normpath(path)) for path in declared)}
        return config.compose_default_stack or self.folder not in folders

    def _default(self) -> Stack | None:
        environment = self._environment(existing_dotenv(self.db, self.folder))
        listed, separator = map(environment.variables.get, ("COMPOSE_FILE", "COMPOSE_PATH_SEPARATOR"))
        if listed and not is_unknown(listed.value):
            names = text_of(listed.value).split((separator and text_of(separator.value)) or os.pathsep)
            files = [(path_from(self.folder, name), _part_of(listed.value, name)) for name in names]
            folder = os.path.dirname(files[0][0])
            if folder != self.folder:
                environment = self._environment(existing_dotenv(self.db, folder), environment)
            return self.stack("default", files, environment)
        base, override = (first_file(self.db, self.folder, names) for names in (BASE_NAMES, OVERRIDE_NAMES))
        return (
            self.stack("default", [(path_from(self.folder, name), None) for name in (base, override) if name])
            if base
            else None
        )

    def stack(
        self, name: str, files: Sequence[tuple[str, Node | None]], environment: Environment | None = None
    ) -> Stack:
        """Plan a stack, given each file's path and the text that names it."""
        folder = os.path.dirname(files[0][0])
        environment = environment or self._environment(existing_dotenv(self.db, folder))
        stack = Stack(name, folder, environment, [], environment.problems)
        documents = []
        for path, node in files:
            read = self.db.read(path)
            if node:
                stack.links.append(Link(node.content, self.db.real(path)))
            if isinstance(read, Unreadable):
                stack.problems += filter(
                    None, [unreadable(self.db, path, node, read) if node else unread(path, read).problem]
                )
            else:
                documents.append(read)
        self._settle_name(stack, documents)
        for path, _ in files:
            key = (path, folder, stack.environment)
            if key not in self._plans:
                self._plans[key] = plan_file(self.db, *key)
            stack.files.append(self._plans[key])
        return stack

    def _settle_name(self, stack: Stack, documents: list[Document]) -> None:
        """Check the project's name, and let `${COMPOSE_PROJECT_NAME}` give it."""
        given = stack.environment.variables.get(PROJECT_NAME)
        if given and text_of(given.value):
            if not is_unknown(given.value) and not re.fullmatch("[a-z0-9][a-z0-9_-]*", text_of(given.value)):
                cause = "A project's name is a lower-case letter or a digit, followed by more of them, `-` or `_`"
                stack.problems.append(Finding(Code.INVALID_FIELD, given.value.span, cause))
            return
        roots = (root for document in documents for root in parse_documents(document).documents)
        written = [node for root in roots if (node := scalar_at(root, "name")) and node.text]
        node = string_at(written[-1].span, written[-1].text, stack.environment.variables.get) if written else None
        if is_unknown(node) or not documents:
            return
        if name := re.sub("[^a-z0-9_-]", "", (text_of(node) or os.path.basename(stack.folder)).lower()).lstrip("_-"):
            stack.written_name = node
            stack.environment = self.db.query(_with_project_name, stack.environment, name)
        else:
            cause = "The project's name, which is `name` or else the folder's, needs a letter or a digit"
            stack.problems.append(Finding(Code.INVALID_FIELD, node.span if node else documents[0].line(0), cause))

    def _environment(self, paths: list[str], outer: Environment | None = None) -> Environment:
        return self.db.query_as_part(read_environment, tuple(paths), outer)


def _with_project_name(db: Database, environment: Environment, name: str) -> Environment:
    """This is a query so that the result keeps its identity, under which the files that see it are cached."""
    nowhere = start_of("")
    variable = Variable(Scalar(*nowhere, PROJECT_NAME, PROJECT_NAME), Scalar(*nowhere, name, name))
    return replace(environment, variables=environment.variables | {PROJECT_NAME: variable})


def _part_of(value: Scalar, name: str) -> Node:
    start = value.document.text.find(name, value.start, value.end)
    return Scalar(value.document, start, start + len(name), name, name) if start >= 0 and name else value
