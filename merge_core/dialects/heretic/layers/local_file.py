"""Which local file, if any, overrides a profile. The file's name decides; `extends` only confirms it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Move
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.db.queries import Files
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.reading import Reader, Source, peek
from merge_core.dialects.heretic.location import LEGACY_FILE, Location
from merge_core.editing import splice
from merge_core.editing.fixes import change_to
from merge_core.syntax.nodes import Node, Scalar, Sequence, at, narrowest, string_of

LEGACY_RULE = "it must parse and name its profile in `extends`"
EXTENSION_RULE = "it reads only files whose name ends in `.yaml`"


class LocalFiles(NamedTuple):
    used: Source | None
    ignored: list[Source]  # those that seem meant for the profile, but that heretic skips


def legacy_target(files: Files, folder: str) -> str | None:
    """The profile that agent.yaml overrides. heretic skips the file if it doesn't parse."""
    root, parses = peek(files, os.path.join(folder, LEGACY_FILE))
    if not parses:
        return None
    return string_of(at(root, "extends")) or None


def read_local(reader: Reader, location: Location) -> LocalFiles:
    if location.project is None:
        return LocalFiles(None, [])
    listing = reader.files.entries(location.local_folder)
    own_name, short_name = f"{location.name}.yaml", f"{location.name}.yml"
    own, legacy = location.local_file(own_name), location.local_file(LEGACY_FILE)
    used, ignored = None, []
    if own_name in listing:
        used = reader.yaml(own)
        if used.root and used.parses:
            used = used.with_faults(*_faults_of_own(used.root, location.name))
    if short_name in listing:
        short = location.local_file(short_name)
        fixes = [] if used else [Fix(f"Rename to {quoted(own_name)}", [Move(short, own)], Intent(files=[short, own]))]
        ignored.append(read_ignored(reader, short, EXTENSION_RULE, *fixes))
    legacy_root, legacy_parses = peek(reader.files, legacy)
    if own != legacy and string_of(at(legacy_root, "extends")) == location.name:
        if not legacy_parses:
            ignored.append(read_ignored(reader, legacy, LEGACY_RULE))
        elif used:
            ignored.append(read_ignored(reader, legacy, f"{quoted(own_name)} takes its place"))
        else:
            used = reader.yaml(legacy)
    return LocalFiles(used, ignored)


def read_ignored(reader: Reader, path: str, reason: str, *fixes: Fix) -> Source:
    """Nothing in a file that heretic skips makes it fail, or leaves anything about the profile unknown."""
    source = reader.yaml(path)
    faults = [replace(fault, severity="warning") for fault in source.faults if fault.is_error]
    cause = f"heretic ignores this file, because {reason}"
    faults.append(Finding(Code.IGNORED_FILE, source.document.line(0), cause, fixes=fixes))
    return source._replace(parses=True, faults=faults)


def _faults_of_own(root: Node, name: str) -> Iterator[Finding]:
    extends = at(root, "extends")
    if isinstance(root, Scalar):
        yield _not_a_map(root)
    elif isinstance(root, Sequence):
        cause = "A local override must be a map: this list changes nothing"
        yield Finding(Code.INVALID_FIELD, root.span.first_line(), cause, severity="warning")
    elif extends and not is_falsy(extends) and string_of(extends) != name:
        cause = f"`extends` must be {quoted(name)}, as this file's name"
        advice = "The file's name chooses the profile; `extends` only confirms it."
        fixes = [change_to(extends, name)] if isinstance(extends, Scalar) else []
        yield Finding(Code.EXTENDS_MISMATCH, narrowest(None, extends), cause, advice, fixes=fixes)


def _not_a_map(root: Scalar) -> Finding:
    document = root.document
    cause, fixes = "A local override must be a map", []
    if root.value is None:
        cause = "heretic refuses a local override that is empty or holds only comments"
    if root.blank and root.start == 0:
        fixes.append(Fix("Add `{}`", [splice.insert(document, 0, "{}\n")]))
    return Finding(Code.INVALID_FIELD, document.line_at(root.start), cause, "Set a field, or write `{}`.", fixes=fixes)
