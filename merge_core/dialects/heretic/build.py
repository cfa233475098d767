"""Loads a profile as heretic does: the global file, the local one, and the files that their merged result names."""

import os

from merge_core.analysis.dialect import LoadedRoot
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.db.database import Database
from merge_core.dialects.heretic.checks import named_files
from merge_core.dialects.heretic.checks.claude_settings import check_settings
from merge_core.dialects.heretic.checks.global_profile import check_global, missing_profile
from merge_core.dialects.heretic.checks.likely_mistakes import (
    check_likely_mistakes,
)
from merge_core.dialects.heretic.checks.merged import check_merged
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS
from merge_core.dialects.heretic.format.reading import LoadedFile, ProfileReader
from merge_core.dialects.heretic.layers.local_files import (
    EXTENSION_RULE,
    LEGACY_RULE,
    UNUSED_FILES_ROOT,
    legacy_target,
    project_profile_names,
    read_ignored,
    read_local,
)
from merge_core.dialects.heretic.layers.settings_files import read_settings, read_settings_file
from merge_core.dialects.heretic.location import COMPOSE_FILE, LEGACY_FILE, SETTINGS_FILE, Location, profiles_in
from merge_core.dialects.heretic.merge import policy
from merge_core.dialects.heretic.merge.quirks import LocalQuirks
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.dialects.heretic.profile import CONFIG, SETTINGS, Profile
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Link, Occurrence, Root, SchemaRoot, Symbol
from merge_core.model.schema import Schema
from merge_core.model.secrecy import Secrecy
from merge_core.syntax.nodes import Mapping, nothing, scalar_at

_SECTIONS: dict[str, object] = {CONFIG: {}, SETTINGS: None}


def load_profile(db: Database, root: Root, location: Location, show_secrets: bool) -> LoadedRoot:
    reader = ProfileReader(db, Secrecy(show_secrets))
    if root.name == UNUSED_FILES_ROOT:
        return LoadedRoot(_load_unused_files(reader, root, location))
    inherited = reader.yaml(location.global_file) if location.name in profiles_in(db, location.agents) else None
    local, ignored = read_local(reader, location)
    profile = _new_profile(root, location, reader, local)
    layers = [source for source in (inherited, local) if source is not None]
    profile.add_files([*layers, *ignored])
    all_parse = all(source.parses for source in layers)
    profile.has_all_layers = all_parse and inherited is not None and isinstance(inherited.root, Mapping)

    contributions = []
    if inherited is None:
        profile.findings.take(missing_profile(db, location, local, profile.label(location.agents)))
    elif inherited.root:
        check_global(profile.findings, inherited.root)
        _record_profile_name(profile, inherited, local)
        contributions += _add_layer(profile, CONFIG, inherited, fields.GLOBAL, policy.PROFILE)
    if local and local.root:
        quirks = LocalQuirks(local.root, profile.findings, profile.suppressions)
        contributions += _add_layer(profile, CONFIG, local, fields.LOCAL, policy.profile_policy(quirks))
    return LoadedRoot(profile, contributions, lambda: _load_named_files(profile, reader, all_parse))


def _load_named_files(profile: Profile, reader: ProfileReader, all_parse: bool) -> None:
    """Read the MCP file and merge Claude's settings, whose paths are known only from the merged profile."""
    section = profile.tree.get(CONFIG)
    if section is None:
        return
    config = MergedView(section)
    if profile.has_all_layers:
        profile.add_files(named_files.read_mcp_file(profile.findings, reader, profile.location, config))
    for source in read_settings(profile, reader, config, all_parse):
        contributions = _add_layer(profile, SETTINGS, source, CLAUDE_SETTINGS, policy.CLAUDE_SETTINGS)
        merge_contributions(profile.tree, profile.log, contributions)


def _load_unused_files(reader: ProfileReader, root: Root, location: Location) -> Profile:
    """Return an analysis without cells that reports the project's files which belong to no profile."""
    db = reader.db
    profile = _new_profile(root, location, reader, None)
    profile.space.selected, profile.sections = 0, {}
    names = project_profile_names(db, location.local_folder, location.agents)
    for file in db.entries(location.local_folder):
        path = location.local_file(file)
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in names and not legacy_target(db, location.local_folder):
            source = read_ignored(reader, path, LEGACY_RULE)
            profile.schema_roots.append(SchemaRoot(source.root or nothing(source.document), fields.LOCAL))
        elif extension == ".yml" and stem not in (*names, "compose"):
            source = read_ignored(reader, path, EXTENSION_RULE)
        elif file == SETTINGS_FILE:
            source = read_settings_file(reader, path)
            if source.root and not any(names) and profiles_in(db, location.agents):
                cause = "No profile uses this file, because none has `claude_settings` to merge it over"
                source = source.with_problems(Finding(Code.IGNORED_FILE, source.document.line(0), cause))
        else:
            continue
        profile.add_files([source])
    return profile


def _new_profile(root: Root, location: Location, reader: ProfileReader, local: LoadedFile | None) -> Profile:
    return Profile(
        root,
        location.name,
        location.project or location.agents,
        sections=_SECTIONS,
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


def check_profile(profile: Profile, db: Database) -> None:
    # With a layer missing, the merged result is not what the author intends.
    if profile.has_all_layers and (section := profile.tree.get(CONFIG)):
        config, location = MergedView(section), profile.location
        has_compose_file = COMPOSE_FILE in db.entries(location.local_folder) if location.project else None
        check_merged(profile.findings, profile.suppressions, config, has_compose_file)
        check_likely_mistakes(profile, config)
        named_files.check_secret_scripts(profile.findings, db, location, config)
    if section := profile.tree.get(SETTINGS):
        check_settings(profile, MergedView(section))
