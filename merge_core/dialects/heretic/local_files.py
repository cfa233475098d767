"""Finds the profiles that a project overrides, and the file for each. Its name decides; `extends` only confirms."""

import os
from collections.abc import Iterator
from dataclasses import replace

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Move
from merge_core.base.findings import Finding
from merge_core.base.text import start_of
from merge_core.base.words import nearest, quoted
from merge_core.db.database import Database
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.reading import LoadedFile, ProfileReader, peek
from merge_core.dialects.heretic.location import COMPOSE_FILE, LEGACY_FILE, SETTINGS_FILE, Location, profiles_in
from merge_core.editing import splice
from merge_core.editing.fixes import change_to
from merge_core.syntax.nodes import Node, Scalar, Sequence, at, narrowest, scalar_at, string_of

LEGACY_RULE = "it must parse and name its profile in `extends`"
EXTENSION_RULE = "it reads only files whose name ends in `.yaml`"
UNUSED_FILES_ROOT = ""  # This root reports a project's files that belong to no profile.


def legacy_target(db: Database, folder: str) -> str | None:
    """Return the profile that agent.yaml overrides. heretic skips the file if it does not parse."""
    root, parses = peek(db, os.path.join(folder, LEGACY_FILE))
    return (string_of(at(root, "extends")) or None) if parses else None


def read_local(reader: ProfileReader, location: Location) -> tuple[LoadedFile | None, list[LoadedFile]]:
    """Return the file that overrides the profile, and those that seem meant to but that heretic skips."""
    if location.project is None:
        return None, []
    listing = reader.db.entries(location.local_folder)
    own_name, short_name = f"{location.name}.yaml", f"{location.name}.yml"
    own, legacy = location.local_file(own_name), location.local_file(LEGACY_FILE)
    used, ignored = None, []
    if own_name in listing:
        used = reader.yaml(own)
        if used.root and used.parses:
            used = used.with_problems(*_check_own_file(used.root, location.name))
    if short_name in listing:
        short = location.local_file(short_name)
        fixes = [] if used else [Fix(f"Rename to {quoted(own_name)}", [Move(short, own)], Intent(files=[short, own]))]
        ignored.append(read_ignored(reader, short, EXTENSION_RULE, *fixes))
    legacy_root, legacy_parses = peek(reader.db, legacy)
    if own != legacy and string_of(at(legacy_root, "extends")) == location.name:
        if not legacy_parses:
            ignored.append(read_ignored(reader, legacy, LEGACY_RULE))
        elif used:
            ignored.append(read_ignored(reader, legacy, f"{quoted(own_name)} is used instead"))
        else:
            used = reader.yaml(legacy)
    return used, ignored


def read_ignored(reader: ProfileReader, path: str, reason: str, *fixes: Fix) -> LoadedFile:
    """Read a file that heretic skips. Its errors become warnings, because they cannot affect the profile."""
    source = reader.yaml(path)
    problems = [replace(problem, severity="warning") for problem in source.problems if problem.is_error]
    cause = f"heretic ignores this file, because {reason}"
    problems.append(Finding(Code.IGNORED_FILE, source.document.line(0), cause, fixes=fixes))
    return source._replace(parses=True, problems=problems)


def _check_own_file(root: Node, name: str) -> Iterator[Finding]:
    extends = at(root, "extends")
    if isinstance(root, Scalar):
        yield _not_a_map(root)
    elif isinstance(root, Sequence):
        cause = "A local override must be a map: this list changes nothing"
        yield Finding(Code.INVALID_FIELD, root.span.first_line(), cause, severity="warning")
    elif extends and not is_falsy(extends) and string_of(extends) != name:
        cause = f"`extends` must be {quoted(name)}, to match this file's name"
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


def project_profile_names(db: Database, folder: str, agents: str) -> list[str]:
    """Return the profiles that the files in a project's `.heretic/cli` folder are meant for."""
    listing, known = db.entries(folder), profiles_in(db, agents)
    names = []
    for file in listing:
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in known:
            names.append(legacy_target(db, folder) or UNUSED_FILES_ROOT)
        elif extension == ".yaml" and (file != COMPOSE_FILE or stem in known):
            names.append(stem)
        elif extension == ".yml" and stem != "compose":
            names.append(stem if stem in known or f"{stem}.yaml" in listing else UNUSED_FILES_ROOT)
    if SETTINGS_FILE in listing and not any(names):
        # The other profiles may never be run here, and their problems are not this project's.
        names += [name for name in known if _uses_claude_settings(db, agents, name)] or [UNUSED_FILES_ROOT]
    return list(dict.fromkeys(names))


def _uses_claude_settings(db: Database, agents: str, name: str) -> bool:
    root, parses = peek(db, os.path.join(agents, f"{name}.yaml"))
    if not parses:
        return True
    return bool(string_of(at(root, "claude_settings"))) and string_of(at(root, "runner")) != "custom"


def missing_profile(db: Database, location: Location, local: LoadedFile | None, folder_label: str) -> Finding:
    extends = scalar_at(local.root, "extends") if local else None
    if extends:
        span = extends.span
    elif local:
        span = local.document.line(0)
    else:
        span = start_of(db.real(location.global_file))
    cause = f"There is no global profile {quoted(location.name)} in {folder_label}"
    meant = nearest(location.name, profiles_in(db, location.agents))
    if meant is None:
        return Finding(Code.PROFILE_NOT_FOUND, span, cause, "A local override cannot stand alone." if local else "")
    file, fixes = f"{meant}.yaml", []
    if local and not extends and file not in db.entries(location.local_folder):
        fixes.append(Fix(f"Rename to {quoted(file)}", [Move(local.path, location.local_file(file))]))
    return Finding(Code.PROFILE_NOT_FOUND, span, cause, f"Did you mean {quoted(meant)}?", fixes=fixes)
