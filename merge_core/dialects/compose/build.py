"""Puts a project together: which stacks it has, their merged tree, and its diagnostics."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from merge_core.analysis.missing_files import check_missing_files
from merge_core.analysis.secret_finder import find_secrets
from merge_core.analysis.team_config import team_config
from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import Document
from merge_core.base.words import listed, quoted
from merge_core.db.database import Database
from merge_core.dialects.compose import fixes
from merge_core.dialects.compose.consistency import check_consistency
from merge_core.dialects.compose.documents import OVERRIDE, RESET, parse_documents
from merge_core.dialects.compose.interpolation import SYNTAX, Template, variables_behind
from merge_core.dialects.compose.merge_rules import rule_at
from merge_core.dialects.compose.merge_traps import check_merge_traps
from merge_core.dialects.compose.merging import merge_stacks
from merge_core.dialects.compose.names import find_occurrences
from merge_core.dialects.compose.project import Project, Stack
from merge_core.dialects.compose.recognition import (
    BASE_NAMES,
    OVERRIDE_NAMES,
    declares_stacks,
    files_among,
    first_file,
    may_be_project,
    variants_in,
)
from merge_core.dialects.compose.resolving import read_into, resolve
from merge_core.dialects.compose.schema import PROJECT, VARIABLES
from merge_core.dialects.compose.stacks import PROJECT_NAME, StackFinder
from merge_core.dialects.compose.traps import check_traps
from merge_core.model.analysis import Directive, Link, Occurrence, Root, SchemaRoot, Symbol
from merge_core.model.schema import Field, record
from merge_core.model.secrecy import Secrecy
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import as_string

_SCHEMA = record(config=Field(PROJECT, "The merged Compose model."), variables=Field(VARIABLES, "What env files set."))
_DIRECTIVES = (
    Directive(RESET, "Removes what earlier layers set here. The value after it is ignored."),
    Directive(OVERRIDE, "Takes the place of what earlier layers set here, instead of merging with it.", overrides=True),
)


@dataclass(eq=False)
class DescribedProject(Project):
    """A project with the answers that only the editor's features ask for."""

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return find_occurrences(self, self.sources)

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        if kind != "base service":
            return super().symbols(kind, db)
        defined = (found.symbol for found in self.occurrences if found.defines)
        return [symbol for symbol in dict.fromkeys(defined) if symbol.kind.startswith("service")]

    def cell_note(self, cell: int) -> str:
        return "guessed" if self.stacks[cell].is_guessed else ""

    def strategy(self, slot: Slot) -> str:
        return rule_at(slot).description if slot.section == "config" else ""


def is_project(db: Database, folder: str) -> bool:
    """Return whether a folder has stacks of its own. Files that an enclosing project reads are part of that one."""
    base, claimed = first_file(db, folder, BASE_NAMES), _read_by_enclosing_projects(db, folder)
    if declares_stacks(db, folder):
        return True
    if base and db.real(os.path.join(folder, base)) in claimed:
        return False
    return bool((base and StackFinder(db, folder).has_default_stack) or _find_stacks(db, folder))


def _read_by_enclosing_projects(db: Database, folder: str) -> set[str]:
    enclosing = (str(parent) for parent in PurePath(folder).parents if may_be_project(db, str(parent)))
    return {path for parent in enclosing for path in db.query(_paths_read_by, parent)}


def _paths_read_by(db: Database, folder: str) -> frozenset[str]:
    return frozenset(path for stack in _find_stacks(db, folder) for path in stack.paths)


def _find_stacks(db: Database, folder: str) -> list[Stack]:
    finder, suggested_names = StackFinder(db, folder), variants_in(db, folder)
    stacks, base = finder.known_stacks(), first_file(db, folder, BASE_NAMES)
    read = {path for stack in stacks for path in stack.paths}
    variants = {name: os.path.join(folder, name) for name in suggested_names}
    variants = {name: path for name, path in variants.items() if db.real(path) not in read}
    guesses: dict[str, Stack] = {}
    read |= _read_by_enclosing_projects(db, folder) if variants else set()
    for name, path in variants.items():
        is_alone = db.real(path) not in read and db.query(_is_valid_alone, path)
        if is_alone or (base and db.real(path) not in read):
            paths = [path] if is_alone or not base else [os.path.join(folder, base), path]
            guesses[name] = finder.stack(suggested_names[name], [(one, None) for one in paths])
    for name, stack in guesses.items():
        real = db.real(variants[name])
        # A file that another guess includes or extends is a part of that one, unless each reads the other.
        if not any(
            real in other.paths and db.real(other.files[-1].path) not in stack.paths for other in guesses.values()
        ):
            stack.is_guessed = True
            stack.name = name if stack.name in ("default", *(other.name for other in stacks)) else stack.name
            stacks.append(stack)
    return stacks


def _is_valid_alone(db: Database, path: str) -> bool:
    folder = os.path.dirname(path)
    stack = StackFinder(db, folder).stack("alone", [(path, None)])
    project = _merged(db, Root("compose", folder), [stack], Secrecy())
    check_consistency(project)
    return not project.findings.has_errors and any(model.members("services") for _, model in project.models())


def load_project(db: Database, root: Root) -> Project | None:
    stacks = _find_stacks(db, root.path) if may_be_project(db, root.path) else []
    if not stacks:
        return None
    project, config = _merged_without_leaks(db, root, stacks), team_config(db, root.path)
    if config.root and config.folder == root.path:
        db.read(config.path)  # The editor finds a file's readers among those that read it directly.
        project.read(config.root)
        project.other_formats.add(config.root.document.path)
    for path in _unread_overrides(project, db):
        if isinstance(document := db.read(path), Document):
            project.read(parse_documents(document).root)
    return project


def _merged_without_leaks(db: Database, root: Root, stacks: list[Stack]) -> Project:
    """Merge the stacks, and do so again if the value of a secret variable has gone where masking cannot follow it.

    That is a key, or the project's name. Only the merged tree tells which variables are secret.
    """
    project = _merged(db, root, stacks, Secrecy())
    named = [(stack, variables) for stack in stacks if (variables := variables_behind(stack.written_name))]
    if not (project.values_in_keys or named):
        return project
    secrecy = find_secrets(project, show_secrets=False)
    for stack, variables in named:
        if any(secrecy.ranges(variable.value) for variable in variables):
            name = stack.environment.variables[PROJECT_NAME].value
            secrecy.hide(name)
            project.secrecy.hide(name)
    return _merged(db, root, stacks, secrecy) if any(map(secrecy.ranges, project.values_in_keys)) else project


def _merged(db: Database, root: Root, stacks: list[Stack], secrecy: Secrecy) -> Project:
    space = CellSpace([Axis("stack", tuple(stack.name for stack in stacks))])
    project = DescribedProject(
        root,
        os.path.basename(root.path),
        root.path,
        space,
        variables=Variables(space, syntax=SYNTAX, kind="variable"),
        sections={"config": {}},
        schema=_SCHEMA,
        directives=_DIRECTIVES,
        has_other_tooling=True,
        cells_fail_alone=True,
        secrecy=secrecy,
        stacks=stacks,
    )
    for position, stack in enumerate(stacks):
        _record_files(project, stack, 1 << position)
    merge_stacks(project)
    resolve(project, db)
    return project


def _record_files(project: Project, stack: Stack, cell: int) -> None:
    sources = [source for file in stack.files for source in file.sources]
    for environment in dict.fromkeys([stack.environment, *(source.environment for source in sources)]):
        for env_file in environment.files:
            read_into(project, env_file, cell)
    for source in sources:
        parsed = source.file.parsed
        if source.document.path in project.documents:
            continue
        project.read(parsed.root, is_complete=source.file.is_complete)
        config = project.tree.child(as_string(parsed.root, "config"))
        project.schema_roots += [SchemaRoot(root, PROJECT, config) for root in parsed.documents or [parsed.root]]
        for node, text in source.file.paths:
            if not isinstance(node, Template) and "\0" not in text:
                project.links.append(Link(node.content, os.path.normpath(os.path.join(source.folder, text))))
    problems = [*stack.problems, *(problem for file in stack.files for problem in file.problems)]
    project.findings.extend(replace(problem, cells=cell) for problem in problems)
    links = [*project.links, *stack.links, *(link for file in stack.files for link in file.links)]
    project.links = list(dict.fromkeys(links))


def _unread_overrides(project: Project, db: Database) -> list[str]:
    """Return the override files that nothing reads. Without a default stack, none is expected to be read."""
    if project.stacks[0].name != "default" or "default" in team_config(db, project.folder).compose_stacks:
        return []
    if any(stack.is_broken or stack.is_partial for stack in project.stacks):
        return []
    read = {path for stack in project.stacks for path in stack.paths}
    paths = (db.real(os.path.join(project.folder, name)) for name in files_among(db, project.folder, OVERRIDE_NAMES))
    return [path for path in paths if path not in read]


def check_project(project: Project, db: Database) -> None:
    check_consistency(project)
    check_merge_traps(project)
    check_traps(project, db)
    check_missing_files(project, db)
    for root in filter(None, map(project.documents.get, _unread_overrides(project, db))):
        default = project.stacks[0]
        reason = f"it reads {quoted(project.label(default.files[-1].path))} instead"
        if "COMPOSE_FILE" in default.environment.variables:
            reason = "`COMPOSE_FILE` does not list it"
        project.findings.add(Code.IGNORED_FILE, root.document.line(0), f"Compose never reads this file, as {reason}")
    guessed = [stack for stack in project.stacks if stack.is_guessed]
    for stack in guessed:
        for source in stack.files[-1].sources[:1]:
            files = listed([project.label(file.path) for file in stack.files], "and")
            cause = f"The stack {quoted(stack.name)} is guessed to be {files}{' alone' * (len(stack.files) == 1)}"
            advice = "Its problems are only infos until you declare it in `merge-ls.toml`."
            fix = fixes.declare_stack(project, stack, team_config(db, project.folder))
            span = source.document.line(0)
            project.findings.add(Code.GUESSED_STACK, span, cause, advice, cells=project.cells_of([stack]), fixes=[fix])
    findings, project.findings, guessed_cells = project.findings.listed(), Findings(), project.cells_of(guessed)
    project.findings.extend(_as_reported(finding, project.space.every, guessed_cells) for finding in findings)


def _as_reported(finding: Finding, every: int, guessed: int) -> Finding:
    """Make an info of what holds only in guessed stacks, and name no stacks for what holds in all."""
    if finding.cells and not without(finding.cells, guessed) and (finding.severity or finding.code.severity) != "hint":
        finding = replace(finding, severity="info")
    return replace(finding, cells=None) if finding.cells == every else finding
