"""Follows a file's `include` and `extends`, and lists the steps by which each service or resource is merged.

Nothing is merged here, so a cycle or a runaway expansion is refused before it costs any time.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from merge_core.base import cancellation
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.graphs import describe_cycle
from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.compose.documents import (
    MAX_NODES,
    ComposeDocument,
    Tag,
    mapping_at,
    read_compose_file,
    sequence_at,
    too_large,
)
from merge_core.dialects.compose.env_files import Environment, existing_dotenv, existing_env_file, read_environment
from merge_core.dialects.compose.interpolation import is_unknown, text_of
from merge_core.dialects.compose.plan import (
    Checkpoint,
    Definition,
    DocumentPlan,
    FilePlan,
    Overlay,
    Resource,
    Resources,
    Source,
    Step,
)
from merge_core.dialects.compose.schema import SECTIONS
from merge_core.editing.fixes import suggestion
from merge_core.model.analysis import Link, relative_label
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    as_string,
    at,
    entries_of,
    entry_of,
    is_null,
    items_of,
    narrowest,
    scalars_of,
    string_of,
)

_REMOTE = re.compile(r"(oci|git|ssh|https?)://|git@|github\.com/")
_MAX_DEPTH = 64
_NODES_PER_FILE = 100  # Reading even an empty file costs as much as merging this many nodes.


class _LimitExceeded(Exception):
    """Planning is given up. The argument is the finding."""


def plan_file(db: Database, path: str, folder: str, environment: Environment) -> FilePlan:
    """Plan one file of a stack whose project directory is the folder."""
    loader = _Loader(db, FilePlan(path), folder)
    try:
        if source := loader.read(path, "layer", folder, environment):
            loader.plan.documents = loader.plan_documents(source)
    except _LimitExceeded as error:
        return FilePlan(path, sources=loader.plan.sources[:1], problems=list(error.args), is_broken=True)
    return loader.plan


def _require_depth(depth: int, node: Node, what: str) -> None:
    if depth > _MAX_DEPTH:
        cause = f"This goes past the limit of {_MAX_DEPTH} {what}"
        raise _LimitExceeded(Finding(Code.LIMIT_EXCEEDED, node.span.first_line(), cause))


def _tags_inside(tags: list[Tag], name: tuple[str, str]) -> list[Tag]:
    """Return the tags on the fields of a service or resource. One on the whole of it reaches only earlier layers."""
    return [tag._replace(path=tag.path[2:]) for tag in tags if tag.path[:2] == name and len(tag.path) > 2]


class _Loader:
    def __init__(self, db: Database, plan: FilePlan, project_folder: str) -> None:
        self.db = db
        self.plan = plan
        self.project_folder = project_folder
        self._size = 0
        self._including: list[str] = []
        self._extending: list[tuple[Source, str]] = []
        self._libraries: dict[tuple[str, Environment], _Services | None] = {}

    def read(
        self,
        path: str,
        role: Literal["layer", "include", "library"],
        folder: str,
        environment: Environment,
        named_by: Node | None = None,
    ) -> Source | None:
        read = self.db.read(path)
        if named_by:
            self.plan.links.append(Link(named_by.content, self.db.real(path)))
        if isinstance(read, Unreadable):
            self.plan.is_broken = True
            if named_by:
                self.plan.problems.append(unreadable(self.db, path, named_by, read))
            return None
        prefix = "" if folder == self.project_folder else relative_label(folder, self.project_folder)
        source = Source(
            path, self.db.query(read_compose_file, read.path, environment, prefix), role, folder, environment
        )
        self.plan.sources.append(source)
        self.plan.problems += source.file.problems
        self.plan.is_broken |= not source.file.is_complete
        self._count(_NODES_PER_FILE + source.file.parsed.root.size)
        return source

    def plan_documents(self, source: Source) -> list[DocumentPlan]:
        self._including.append(self.db.real(source.path))
        documents = [self._plan_document(source, document) for document in source.file.documents]
        self._including.pop()
        if source.role == "layer":
            for library in filter(None, self._libraries.values()):
                unused = (own for name, own in library.resources.items() if name[1] not in library.extended)
                self.plan.unused += [("services", resource) for resource in unused]
        return documents

    def _plan_document(self, source: Source, document: ComposeDocument) -> DocumentPlan:
        services = _Services(source, document.tags)
        for section in SECTIONS:
            services.add_definitions(section, document)
        header = {key.label: (key, value) for key, value in document.root.entries}
        if include := header.pop("include", None):
            if unread := self._include_all(services, *include):
                header["include"] = (include[0], unread)
            for section in dict.fromkeys(section for section, _ in services.resources):
                header.setdefault(section, (as_string(include[0], section), mapping_at(include[1], [])))
        for section in SECTIONS.keys() & header.keys():
            key, value = header[section]
            is_needed = section == "services" or any(own == section for own, _ in services.resources)
            if isinstance(value, Mapping) or is_needed:
                header[section] = (key, mapping_at(value, []))
                if not isinstance(value, Mapping):
                    self._refuse(
                        Code.INVALID_FIELD, key, f"{quoted(section)} must be a map", "Remove it, or write `{}`."
                    )
        resources = {
            name: self._extended(services, name[1]) if name[0] == "services" else resource
            for name, resource in services.resources.items()
        }
        return DocumentPlan(mapping_at(document.root, list(header.values())), document.tags, resources)

    def _include_all(self, into: _Services, key: Node, node: Node) -> Node | None:
        """Put the included projects beneath a document. Return the list of those that cannot be read here, if any."""
        if node.kind != "list" and not is_null(node):
            self._refuse(Code.INVALID_FIELD, key, "`include` must be a list")
        unread, first_included = [], dict[tuple[str, str], list[Step]]()
        counts: Counter[tuple[str, str]] = Counter()
        for item in items_of(node):
            paths = scalars_of(at(item, "path") if isinstance(item, Mapping) else item)
            if not all(map(string_of, paths)) or item.kind == "list":
                self._refuse(Code.INVALID_FIELD, item, "An item of `include` must be a path, or a map with `path`")
            elif not all(self._is_local(path) for path in [*paths, *scalars_of(at(item, "project_directory"))]):
                unread.append(item)
            elif paths:
                for name, lower in self._include(into.source, item, paths).items():
                    if first_included.setdefault(name, lower.steps) is not lower.steps:
                        self.plan.clashes.append((name, first_included[name], lower.steps))
                    counts[name] += 1
                    _require_depth(counts[name], item, f"includes that define {quoted(name[1])}")
                    upper = into.resources.get(name)
                    into.resources[name] = into.overlaid(name, lower, upper) if upper else lower
        return sequence_at(node, unread) if unread else None

    def _include(self, outer: Source, item: Node, paths: list[Scalar]) -> Resources:
        files = [path_from(outer.folder, text_of(path)) for path in paths]
        directory = at(item, "project_directory")
        folder = path_from(outer.folder, text_of(directory)) if text_of(directory) else os.path.dirname(files[0])
        environment = self._environment_of_include(outer, item, folder)
        resources: Resources = {}
        sources = []
        for path, node in zip(files, paths, strict=True):
            source = (
                None if self._is_include_cycle(path, node) else self.read(path, "include", folder, environment, node)
            )
            if source is None:
                continue
            sources.append(source)
            for header, tags, own in self.plan_documents(source):
                key = as_string(header, "config")
                self.plan.unused.append(("", Resource(key, [Definition(key, header, source), Checkpoint()], 0)))
                for name in dict.fromkeys([*(resources if tags else ()), *own]):
                    resources[name] = _after_document(resources.get(name), own.get(name), name, tags, source)
        return {name: one._replace(steps=[*one.steps, Checkpoint(sources[0])]) for name, one in resources.items()}

    def _environment_of_include(self, outer: Source, item: Node, folder: str) -> Environment:
        named = scalars_of(at(item, "env_file"))
        paths = [] if named else existing_dotenv(self.db, folder)
        for node in named:
            path = path_from(outer.folder, text_of(node))
            if not is_unknown(node) and text_of(node) != "/dev/null":
                self.plan.links.append(Link(node.content, self.db.real(path)))
                paths += existing_env_file(self.db, path, node, self.plan.problems)
        if not paths:
            return outer.environment
        environment = self.db.query_as_part(read_environment, tuple(paths), outer.environment)
        self.plan.problems += environment.problems
        return environment

    def _is_include_cycle(self, path: str, node: Node) -> bool:
        real = self.db.real(path)
        if real in self._including:
            names = [relative_label(one, self.project_folder) for one in self._including[self._including.index(real) :]]
            self._refuse(Code.INCLUDE_CYCLE, node, f"These files include each other: {describe_cycle(names)}")
        _require_depth(len(self._including), node, "levels of `include`")
        return real in self._including

    def _extended(self, services: _Services, name: str) -> Resource:
        """Return a service's steps with those of its base in front."""
        if name not in services.extended:
            own = services.resources["services", name]
            self._extending.append((services.source, name))
            base = self._base(services, *services.extends[name]) if name in services.extends else None
            self._extending.pop()
            if base:
                self._count(base.size)
                own = services.overlaid(("services", name), base, own)._replace(bases=(*base.bases, base.key))
            services.extended[name] = own
        return services.extended[name]

    def _base(self, services: _Services, key: Node, node: Node) -> Resource | None:
        service, file = at(node, "service") if isinstance(node, Mapping) else node, at(node, "file")
        if service is None or string_of(service) is None or (file and string_of(file) is None):
            self._refuse(Code.INVALID_FIELD, key, "`extends` must be a service's name, or a map with `service`")
            return None
        if not all(map(self._is_local, filter(None, (file, service)))):
            return None
        holder = self._library(services.source, file) if file else services
        if holder is None:
            return None
        name = text_of(service)
        _require_depth(len(self._extending), service, "levels of `extends`")
        if (holder.source, name) in self._extending:
            names = [one for _, one in self._extending[self._extending.index((holder.source, name)) :]]
            self._refuse(Code.DEPENDENCY_CYCLE, service, f"These services extend each other: {describe_cycle(names)}")
        elif ("services", name) in holder.resources:
            return self._extended(holder, name)
        elif holder.source.file.is_complete and (file or not (self.plan.is_broken or self.plan.is_partial)):
            otherwise = "" if file else "To extend a service of another file, even of an earlier layer, add `file`."
            advice, fixes = suggestion(
                service, (one for kind, one in holder.resources if kind == "services"), otherwise
            )
            cause = f"{quoted(text_of(file)) if file else 'This file'} has no service {quoted(name)}"
            self.plan.problems.append(Finding(Code.UNKNOWN_REFERENCE, service.span, cause, advice, fixes=fixes))
            self.plan.is_broken = True
        return None

    def _library(self, outer: Source, node: Node) -> _Services | None:
        path = path_from(outer.folder, text_of(node))
        if library := self._libraries.get((path, outer.environment)):
            self.plan.links.append(Link(node.content, self.db.real(path)))
        elif source := self.read(path, "library", os.path.dirname(path), outer.environment, node):
            library = self._libraries[path, outer.environment] = _Services(source, [])
            for document in source.file.documents:
                library.tags = document.tags
                library.add_definitions("services", document)
        return library

    def _is_local(self, node: Node) -> bool:
        """Return whether a path can be followed. If not, say so, and keep later checks from relying on its absence."""
        if is_unknown(node):
            cause = "This is not read, because it depends on a variable that no env file sets"
        elif _REMOTE.match(text_of(node)):
            cause = "This is not read, because merge-ls does not use the network"
        else:
            return True
        self.plan.problems.append(Finding(Code.NOT_READ, node.span, cause, "What it defines is missing from results."))
        self.plan.is_partial = True
        return False

    def _refuse(self, code: Code, node: Node, cause: str, advice: str = "") -> None:
        self.plan.problems.append(Finding(code, narrowest(None, node), cause, advice))
        self.plan.is_broken = True

    def _count(self, size: int) -> None:
        cancellation.checkpoint()
        self._size += size
        if self._size > MAX_NODES:
            raise _LimitExceeded(too_large(self.plan.sources[0].document))


@dataclass(eq=False)
class _Services:
    """The services that an `extends` can name, with the other resources of their document."""

    source: Source
    tags: list[Tag]
    resources: Resources = field(default_factory=dict)
    extends: dict[str, tuple[Node, Node]] = field(default_factory=dict)  # The `extends` entry of each that has one.
    extended: dict[str, Resource] = field(default_factory=dict)

    def add_definitions(self, section: str, document: ComposeDocument) -> None:
        for key, node in entries_of(at(document.root, section)):
            name = (section, key.label)
            if section == "services" and (extends := entry_of(node, "extends")):
                self.extends[key.label] = extends
                parts = (extends[1], *extends[1].children())
                # What cannot be followed stays in the result, which would otherwise seem complete.
                if not any(_REMOTE.match(text_of(part)) or is_unknown(part) for part in parts):
                    node = mapping_at(node, [entry for entry in entries_of(node) if entry is not extends])
            own = Resource(key, [Definition(key, node, self.source)], node.size)
            self.resources[name] = self.overlaid(name, self.resources[name], own) if name in self.resources else own

    def overlaid(self, name: tuple[str, str], lower: Resource, upper: Resource) -> Resource:
        overlay = Overlay(_tags_inside(self.tags, name), upper.steps, self.source)
        return Resource(upper.key, [*lower.steps, overlay], lower.size + upper.size)


def _after_document(
    earlier: Resource | None, own: Resource | None, name: tuple[str, str], tags: list[Tag], source: Source
) -> Resource:
    """Add one document of an included project to a resource's steps."""
    if earlier is None:
        assert own is not None
        return own._replace(steps=[*own.steps, Checkpoint()])
    reaching = [tag._replace(path=tag.path[2:]) for tag in tags if tag.path and tag.path[:2] in (name, name[:1])]
    overlay = Overlay(reaching, own.steps if own else [], source)
    return Resource(
        (own or earlier).key, [*earlier.steps, overlay, Checkpoint()], earlier.size + (own.size if own else 0)
    )


def path_from(folder: str, text: str) -> str:
    return os.path.normpath(os.path.join(folder, text.replace("\0", "")))


def unreadable(db: Database, path: str, named_by: Node, read: Unreadable) -> Finding:
    """Return the error for a Compose file that cannot be read."""
    code = Code.INCLUDE_NOT_FOUND if read.missing else read.code
    finding = Finding(code, named_by.span, f"{quoted(os.path.basename(path))} {read.reason}")
    own_folder = os.path.dirname(named_by.document.path)
    if isinstance(db.read(path_from(own_folder, text_of(named_by))), Document):
        finding.advice = "The path starts at the project directory, which is the folder of the stack's first file."
    return finding
