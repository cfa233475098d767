"""Reads one Compose file as its YAML library does, and prepares each of its documents for merging."""

import math
import posixpath
import re
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from merge_core.base import cancellation
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document
from merge_core.base.words import nearest, quoted
from merge_core.db.database import Database
from merge_core.dialects.compose.env_files import Environment
from merge_core.dialects.compose.interpolation import (
    Evaluation,
    Template,
    escaped,
    evaluation_of,
    is_unknown,
    rewritten,
    text_of,
)
from merge_core.dialects.compose.schema import COUNT, FLAG, QUANTITY
from merge_core.dialects.compose.short_syntax import mount_of
from merge_core.editing.fixes import quoting
from merge_core.model.schema import Schema
from merge_core.schema.validation import takes_text
from merge_core.syntax.merge_keys import expand_merge_keys, is_merge_key
from merge_core.syntax.nodes import (
    IRREGULAR,
    Entry,
    Mapping,
    Node,
    Primitive,
    Refused,
    Scalar,
    Sequence,
    Timestamp,
    as_string,
    at,
    items_of,
    scalars_of,
    string_of,
    type_name,
)
from merge_core.syntax.parse import ParsedFile, ParserOptions, parse, unread
from merge_core.syntax.scalar_types import go_number, typed_value
from merge_core.syntax.syntax_errors import not_utf8, repeated

RESET, OVERRIDE = "!reset", "!override"
MAX_NODES = 100_000  # This counts one stack's files, with aliases, `include` and `extends` expanded.
_TIMESTAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(\.\d+)?(Z|[-+]\d\d:\d\d)?)?")
_NOT_RELATIVE = re.compile(r"[/~\\]|[A-Za-z]:[\\/]|.*://|service:|git@|github\.com/|\$\{")

# Why Compose does not obey a tag: it is on a list item, comes through `<<: [*a]`, is misspelt, or is in `!override`.
Obstacle = Literal["", "item", "merge list", "spelling", "nested"]

# These tables have the shape of a document, where "*" is any key and a list's items share its entry.
# A leaf is the schema to which a string is converted at once, or says that the value is a path on the host.
_PATH, _MOUNT, _VOLUME = "path", "mount", "volume"
_ROLLOUT = {"parallelism": COUNT, "max_failure_ratio": QUANTITY}
_SERVICE_FIELDS = {
    **dict.fromkeys(("cpu_count", "cpu_period", "cpu_quota", "cpu_rt_period", "cpu_rt_runtime", "cpu_shares"), COUNT),
    **dict.fromkeys(("oom_score_adj", "pids_limit", "scale"), COUNT),
    **dict.fromkeys(("cpu_percent", "cpus"), QUANTITY),
    **dict.fromkeys(("init", "oom_kill_disable", "privileged", "read_only", "stdin_open", "tty"), FLAG),
    "build": {
        "": _PATH,
        "context": _PATH,
        "additional_contexts": {"=": _PATH, "*": _PATH},
        "ssh": {"=": _PATH, "*": _PATH},
    },
    "depends_on": {"*": {"required": FLAG, "restart": FLAG}},
    "deploy": {
        "replicas": COUNT,
        "update_config": _ROLLOUT,
        "rollback_config": _ROLLOUT,
        "restart_policy": {"max_attempts": COUNT},
        "placement": {"max_replicas_per_node": COUNT},
    },
    "develop": {"watch": {"path": _PATH}},
    "env_file": {"": _PATH, "path": _PATH},
    "healthcheck": {"retries": COUNT, "disable": FLAG},
    "label_file": _PATH,
    "ports": {"target": COUNT},
    "ulimits": {"*": {"": COUNT, "soft": COUNT, "hard": COUNT}},
    "volumes": {"": _MOUNT, "read_only": FLAG, "volume": {"nocopy": FLAG}},
}
_FIELDS = {
    "services": {"*": _SERVICE_FIELDS},
    "networks": {"*": dict.fromkeys(("external", "internal", "attachable", "enable_ipv4", "enable_ipv6"), FLAG)},
    "volumes": {"*": {"": _VOLUME, "external": FLAG}},
    "secrets": {"*": {"external": FLAG, "file": _PATH}},
    "configs": {"*": {"external": FLAG, "file": _PATH}},
}


class Tag(NamedTuple):
    """A `!reset` or an `!override`, which deletes its path from the model before the document is merged."""

    path: tuple[str, ...]  # For a list item, this is the path of its list.
    key: Node  # For a list item, this is the key of its list.
    node: Node
    obstacle: Obstacle


class HostPath(NamedTuple):
    """A relative path on the host, as it is written."""

    node: Scalar
    text: str


class ComposeDocument(NamedTuple):
    root: Mapping  # It has no tags and no `<<`, and its paths start from the project directory.
    tags: list[Tag]


@dataclass(eq=False)
class ComposeFile:
    parsed: ParsedFile
    documents: list[ComposeDocument] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    templates: list[Template] = field(default_factory=list)
    paths: list[HostPath] = field(default_factory=list)
    is_complete: bool = True  # All of it could be read.


@lru_cache(maxsize=8192)
def _typed(text: str, plain: bool, tag: str) -> Primitive:
    if tag.startswith("!"):
        return text
    if plain and not tag and text[:1] in tuple("0123456789+-."):
        number = go_number(text)
        if number is not None:
            return number
        if found := _TIMESTAMP.fullmatch(text):
            return _timestamp(found)
    value = typed_value(text, plain, tag)
    return Refused("A number must be finite") if isinstance(value, float) and not math.isfinite(value) else value


def _timestamp(found: re.Match[str]) -> Primitive:
    """Return a date with the text that Go prints for it, which is what reaches a container's environment."""
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return found[0]
    if found[4] and (" " in found[0]) == bool(found[8]):  # A time has a zone after `T`, and none after a space.
        return found[0]
    zone = (found[8] or "Z").replace(":", "").replace("Z", "+0000")
    return Timestamp(f"{moment}{(found[7] or '').rstrip('0').rstrip('.')} {zone} {'UTC' if zone == '+0000' else zone}")


_PARSER_OPTIONS = ParserOptions(_typed, reads_all_documents=True)


def parse_documents(document: Document) -> ParsedFile:
    return parse(document, _PARSER_OPTIONS)


def read_compose_file(db: Database, path: str, environment: Environment, prefix: str) -> ComposeFile:
    """Prepare a file whose paths start at `prefix` from the project directory. As a query, this runs once per edit."""
    document = db.read(path)
    if not isinstance(document, Document):  # The file has gone since its reader asked, which is about to run again.
        return ComposeFile(unread(path, document), is_complete=False)
    file = ComposeFile(parse_documents(document))
    problem = not_utf8(document, "merge-ls") if document.undecodable else file.parsed.problem
    if file.parsed.root.size > MAX_NODES:
        file.parsed, problem = ParsedFile(Scalar(document, 0, 0, "", None)), too_large(document)
    for written in file.parsed.documents:
        decoder = _Decoder(file, environment, prefix)
        root = decoder.value(written, written, (), _FIELDS, "")
        if isinstance(root, Mapping):
            file.documents.append(ComposeDocument(root, decoder.tags))
        else:
            cause = f"A Compose document must be a map, but this one is {type_name(written)}"
            advice = "Remove its `---`." if written.start == written.end else ""
            place = document.line_at(len(document.text[: written.start].rstrip())) if advice else written.span
            file.problems.append(Finding(Code.INVALID_FIELD, place.first_line(), cause, advice))
    if problem:
        file.problems, file.is_complete = [problem], False
    return file


def too_large(document: Document) -> Finding:
    cause = f"With aliases, `include` and `extends` expanded, this goes past the limit of {MAX_NODES:,} values"
    return Finding(Code.LIMIT_EXCEEDED, document.line(0), cause)


def mapping_at(node: Node, entries: list[Entry]) -> Mapping:
    """Return a map that stands in a node's position."""
    mapping = Mapping(node.document, node.start, node.end, entries, getattr(node, "flow", False))
    mapping.origin, mapping.in_flow = node.origin, node.in_flow
    return mapping


def sequence_at(node: Node, items: list[Node]) -> Sequence:
    """Return a list that stands in a node's position."""
    sequence = Sequence(node.document, node.start, node.end, items, getattr(node, "flow", False))
    sequence.origin, sequence.in_flow = node.origin, node.in_flow
    return sequence


@lru_cache(maxsize=4096)
def _evaluation(text: str, environment: Environment) -> Evaluation:
    return evaluation_of(text, environment.variables.get)


class _Decoder:
    """Rewrites a document in one pass. It returns the very same node where nothing changes."""

    def __init__(self, file: ComposeFile, environment: Environment, prefix: str) -> None:
        self.file = file
        self.environment = environment
        self.prefix = prefix
        self.tags: list[Tag] = []

    def value(self, key: Node, node: Node, path: tuple[str, ...], fields: Any, obstacle: Obstacle) -> Node | None:
        """Return what Compose merges for a node, or None if `!reset` drops it."""
        if isinstance(node, Scalar) and not node.tag:
            is_plain = fields is None and type(node.value) is str and "$" not in node.text
            return node if is_plain else self._scalar(key, node, fields)
        if node.tag.startswith("!"):
            is_known = node.tag in (RESET, OVERRIDE)
            if is_known or nearest(node.tag, (RESET, OVERRIDE)):
                self.tags.append(Tag(path, key, node, obstacle if is_known else "spelling"))
            if node.tag == RESET and obstacle != "nested":
                return None
            obstacle = "nested" if node.tag == OVERRIDE else obstacle
        if isinstance(node, Scalar):
            return self._scalar(key, node, fields)
        if isinstance(node, Sequence):
            items: list[Node]
            inner: Obstacle = "nested" if obstacle == "nested" else "item"
            if fields is None and node.height == 1 and not node.special_syntax & IRREGULAR:
                items = [self._scalar(key, item, None) if "$" in item.text else item for item in scalars_of(node)]
            else:
                items = [value for item in node.items if (value := self.value(key, item, path, fields, inner))]
            return node if items == node.items and not node.tag else sequence_at(node, items)
        assert isinstance(node, Mapping)
        entries = self._entries(key, node, path, _with_conditional_paths(node, fields), obstacle)
        return node if entries == node.entries and not (node.tag or node.shadowed) else mapping_at(node, entries)

    def _entries(
        self, owner: Node, node: Mapping, path: tuple[str, ...], fields: Any, obstacle: Obstacle
    ) -> list[Entry]:
        cancellation.checkpoint()
        for first, _ in node.shadowed:
            last = next(key for key, _ in node.entries if key.identity == first.identity)
            self.file.problems.append(repeated(last, first, refused=True))
        entries, has_merge_key = [], False
        for key, written in node.entries:
            name = key.label
            if name == "<<" and is_merge_key(key):
                has_merge_key = True
                entries.append((key, written))
                continue
            if not (isinstance(key, Scalar) and type(key.value) is str):
                cause, fixes = f"A key must be a string, but this is {type_name(key)}", quoting(key)
                self.file.problems.append(Finding(Code.INVALID_FIELD, key.span, cause, fixes=fixes))
                key = as_string(key)
            inner = fields.get(name) or fields.get("*") if type(fields) is dict else None
            if inner is None and not (written.height or written.special_syntax or "$" in written.label):
                entries.append((key, written))
            elif value := self.value(key, written, (*path, name), inner, obstacle):
                entries.append((key, value))
        if not has_merge_key:
            return entries

        def read_source(key: Node, source: Node) -> list[Entry]:
            is_listed = source in items_of(dict(node.entries)[key])
            merged = self.value(owner, source, path, fields, obstacle or ("merge list" if is_listed else ""))
            if merged and not isinstance(merged, Mapping):
                cause = "`<<` takes a map, or a list of maps"
                self.file.problems.append(Finding(Code.YAML_SYNTAX, source.span.first_line(), cause))
            return merged.entries if isinstance(merged, Mapping) else []

        return expand_merge_keys(entries, read_source, allow_aliased_list=True)

    def _scalar(self, key: Node, node: Scalar, fields: Any) -> Scalar:
        if isinstance(node.value, Refused):
            self.file.problems.append(Finding(Code.INVALID_FIELD, node.span, node.value.reason, fixes=quoting(node)))
            return as_string(node)
        if not isinstance(node.value, str):
            return node
        if node.tag:
            node = copy(node)
            node.set_tag("")
        if "$" in node.text:
            source, evaluation = node.origin or node, _evaluation(node.text, self.environment)
            template = Template((source.document, source.start, source.end), node.text, node.style, evaluation)
            template.start, template.end, template.origin = node.start, node.end, node.origin
            self.file.templates.append(template)
            if template.problem:
                self.file.problems.append(template.problem)
            node = template
        if fields is None:
            return node
        if type(fields) is dict and "=" in fields:
            return self._rebased(node, text_of(node).partition("=")[2], node.text.find("=") + 1)
        role = fields.get("") if type(fields) is dict else fields
        if isinstance(role, Schema) and not is_unknown(node) and not takes_text(role.options[-1], text_of(node)):
            cause = f"{quoted(key.label)} must be {role.expects}, not {quoted(escaped(text_of(node)))}"
            self.file.problems.append(Finding(Code.INVALID_FIELD, node.span.first_line(), cause))
        elif role is _PATH:
            return self._rebased(node, text_of(node))
        elif role is _MOUNT and (mount := mount_of(node)).type == "bind":
            return self._rebased(node, mount.source)
        return node

    def _rebased(self, node: Scalar, path: str, start: int = 0) -> Scalar:
        """Make the path that begins at an offset in a string start from the project directory."""
        if not path or _NOT_RELATIVE.match(path):
            return node
        self.file.paths.append(HostPath(node, path))
        if not self.prefix:
            return node
        written = path if node.text.startswith(path, start) and "$" not in path else ""
        joined = posixpath.normpath(f"{self.prefix}/{written}") + ("" if written else "/")
        joined = joined if re.match(r"\.\.?(/|$)|/|[A-Za-z]:/", joined) else f"./{joined}"
        return rewritten(node, node.text[:start] + escaped(joined) + node.text[start + len(written) :])


def _with_conditional_paths(node: Mapping, fields: Any) -> Any:
    """Add the fields that are paths only because of the fields beside them."""
    role = fields.get("") if type(fields) is dict else None
    if role is _MOUNT and string_of(at(node, "type")) == "bind":
        return fields | {"source": _PATH}
    is_local = role is _VOLUME and string_of(at(node, "driver")) == "local"
    if is_local and string_of(at(node, "driver_opts", "o")) == "bind":
        return fields | {"driver_opts": {"device": _PATH}}
    return fields
