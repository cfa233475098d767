"""Loads and checks a profile as heretic does: the global file, the local one, and the files that their result names."""

import os
from dataclasses import replace

from merge_core.analysis.dialect import LoadedRoot
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.heretic import local_files, policy
from merge_core.dialects.heretic.checks import named_files
from merge_core.dialects.heretic.checks.claude_settings import check_settings
from merge_core.dialects.heretic.checks.global_profile import check_global
from merge_core.dialects.heretic.checks.likely_mistakes import check_likely_mistakes
from merge_core.dialects.heretic.checks.merged import check_merged
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS
from merge_core.dialects.heretic.format.reading import LoadedFile, ProfileReader
from merge_core.dialects.heretic.location import LEGACY_FILE, SETTINGS_FILE, Location, exists, profiles_in
from merge_core.dialects.heretic.merged_view import MergedView
from merge_core.dialects.heretic.profile import CONFIG, SETTINGS, Profile
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Link, Occurrence, Root, Symbol
from merge_core.model.schema import Schema
from merge_core.model.secrecy import Secrecy
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Mapping, is_null, scalar_at, string_of


def load_profile(db: Database, root: Root, location: Location, show_secrets: bool) -> LoadedRoot:
    reader = ProfileReader(db, Secrecy(show_secrets))
    if root.name == local_files.UNUSED_FILES_ROOT:
        return LoadedRoot(_load_unused_files(reader, root, location))
    inherited = reader.yaml(location.global_file) if location.name in profiles_in(db, location.agents) else None
    local, ignored = local_files.read_local(reader, location)
    profile = _new_profile(root, location, reader, local)
    layers = [source for source in (inherited, local) if source is not None]
    profile.add_files([*layers, *ignored])
    all_parse = all(source.parses for source in layers)
    profile.has_all_layers = all_parse and inherited is not None and isinstance(inherited.root, Mapping)

    contributions = []
    local_root = local.root if local else None
    quirks = policy.LocalQuirks(local_root, profile.findings, profile.suppressions, profile.secrecy)
    if inherited is None:
        profile.findings.take(local_files.missing_profile(db, location, local, profile.label(location.agents)))
    elif inherited.root:
        check_global(profile.findings, inherited.root)
        _record_profile_name(profile, inherited, local)
        contributions += _add_layer(
            profile, CONFIG, inherited, fields.GLOBAL, policy.profile_policy(quirks.normalize_global)
        )
    if local and local_root:
        contributions += _add_layer(profile, CONFIG, local, fields.LOCAL, policy.profile_policy(quirks.normalize_local))
    return LoadedRoot(profile, contributions, lambda: _load_named_files(profile, reader, all_parse))


def _load_named_files(profile: Profile, reader: ProfileReader, all_parse: bool) -> None:
    """Read the MCP file and merge Claude's settings, whose paths are known only from the merged profile."""
    config = MergedView(profile.tree.get(CONFIG) or Slot())
    if profile.has_all_layers:
        profile.add_files(
            named_files.read_mcp_file(profile.findings, reader, profile.location, config), fields.MCP_FILE
        )
    for source in _read_settings(profile, reader, config, all_parse):
        contributions = _add_layer(profile, SETTINGS, source, CLAUDE_SETTINGS, policy.CLAUDE_SETTINGS)
        merge_contributions(profile.tree, profile.log, contributions)


def _load_unused_files(reader: ProfileReader, root: Root, location: Location) -> Profile:
    """Return an analysis without cells that reports the project's files which belong to no profile."""
    db = reader.db
    profile = _new_profile(root, location, reader, None)
    profile.space.selected, profile.sections = 0, {}
    names = local_files.project_profile_names(db, location.local_folder, location.agents)
    for file in db.entries(location.local_folder):
        path = location.local_file(file)
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in names and not local_files.legacy_target(db, location.local_folder):
            source = local_files.read_ignored(reader, path, local_files.LEGACY_RULE)
            profile.add_files([source], fields.LOCAL)
        elif extension == ".yml" and stem not in (*names, "compose"):
            profile.add_files([local_files.read_ignored(reader, path, local_files.EXTENSION_RULE)])
        elif file == SETTINGS_FILE and not any(names):
            why = "none has `claude_settings` to merge it over"
            if not profiles_in(db, location.agents):
                why = f"there is no global profile in {profile.label(location.agents)}"
            _add_unused_settings(
                profile, [_read_settings_file(reader, path)], f"No profile uses this file, because {why}"
            )
    return profile


def _new_profile(root: Root, location: Location, reader: ProfileReader, local: LoadedFile | None) -> Profile:
    return Profile(
        root,
        location.name,
        location.project or location.agents,
        sections={CONFIG: {}, SETTINGS: None},
        schema=fields.TREE,
        secrecy=reader.secrecy,
        location=location,
        local=local,
    )


def _record_profile_name(profile: Profile, inherited: LoadedFile, local: LoadedFile | None) -> None:
    """Record that the global file defines the profile's name, and that `extends` refers to it."""
    symbol = Symbol("profile", profile.name)
    profile.recorded_occurrences.append(Occurrence(symbol, inherited.document.line(0)._replace(end=0), defines=True))
    extends = scalar_at(local.root, "extends") if local else None
    if extends and extends.text == profile.name:
        profile.recorded_occurrences.append(Occurrence(symbol, extends.content))
        profile.links.append(Link(extends.content, inherited.document.path))


def _add_layer(
    profile: Profile, section: str, source: LoadedFile, schema: Schema, rules: MergePolicy
) -> list[Contribution]:
    """Add a file as a layer. heretic merges it only if it holds a map."""
    assert source.root is not None
    label = profile.location.in_project(source.path) or os.path.normpath(source.path)
    layer = profile.add_layer(label, source.path, source.root, profile.space.every, section, schema)
    return [Contribution(layer, section, source.root, rules)] if isinstance(source.root, Mapping) else []


def _read_settings(profile: Profile, reader: ProfileReader, config: MergedView, all_parse: bool) -> list[LoadedFile]:
    """Add the settings files to the profile, and return those that heretic merges, in order."""
    location, local = profile.location, []
    if location.project and exists(reader.db, location.local_file(SETTINGS_FILE)):
        local.append(_read_settings_file(reader, location.local_file(SETTINGS_FILE)))
    write = config.write("claude_settings")
    named = string_of(write.value) if write else None
    if write is None or not named or config.text("runner") == "custom":
        why = "its runner is `custom`" if named else "it has no `claude_settings` to merge this over"
        if location.name not in profiles_in(reader.db, location.agents):
            why = f"it has no global profile in {profile.label(location.agents)}"
        cause = f"The profile {quoted(location.name)} does not use this file, because {why}"
        _add_unused_settings(profile, local, cause if all_parse else "")
        return []
    path = location.resolve(named)
    if path and not exists(reader.db, path):
        _add_unused_settings(profile, local)
        cause = f"{quoted(named)} does not exist, so heretic writes no Claude settings"
        advice = f"The project's {SETTINGS_FILE} is not used either." if _objects(local) else ""
        profile.findings.add(Code.SETTINGS_NOT_FOUND, write.value_span, cause, advice)
        return []
    sources = [_read_settings_file(reader, path), *local] if path else local
    profile.add_files(sources, CLAUDE_SETTINGS)
    # heretic fails on a local `null`, and continues without any settings.
    return [] if any(source.parses and is_null(source.root) for source in local) else _objects(sources)


def _add_unused_settings(profile: Profile, sources: list[LoadedFile], cause: str = "") -> None:
    """Add settings that heretic does not read, so that their errors cannot stop it."""
    for source in sources:
        problems = [replace(problem, severity="warning") for problem in source.problems]
        profile.add_files([source._replace(problems=problems)], CLAUDE_SETTINGS)
        if cause:
            profile.findings.add(Code.IGNORED_FILE, source.document.line(0), cause)


def _read_settings_file(reader: ProfileReader, path: str) -> LoadedFile:
    source = reader.json(path)
    # heretic continues without settings that it cannot read.
    problems = [
        replace(problem, severity="warning") if problem.code == Code.UNREADABLE_FILE else problem
        for problem in source.problems
    ]
    if source.root and source.parses and not isinstance(source.root, Mapping):
        cause = "Claude settings must be a JSON object"
        problems.append(Finding(Code.INVALID_FIELD, source.root.span.first_line(), cause, severity="warning"))
    return source._replace(problems=problems)


def _objects(sources: list[LoadedFile]) -> list[LoadedFile]:
    return [source for source in sources if isinstance(source.root, Mapping)]


def check_profile(profile: Profile, db: Database) -> None:
    # With a layer missing, the merged result is not what the author intends.
    if profile.has_all_layers and (section := profile.tree.get(CONFIG)):
        config = MergedView(section)
        check_merged(profile, config, db)
        check_likely_mistakes(profile, config)
        named_files.check_secret_scripts(profile.findings, db, profile.location, config)
    if section := profile.tree.get(SETTINGS):
        check_settings(profile, MergedView(section))
