"""Loads a profile as heretic does: the global file, the local one, and the files that their merged result names."""

import os
from collections.abc import Iterable

from merge_core.analysis.dialect import LoadedRoot
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.db.queries import Files
from merge_core.dialects.heretic.checks import named_files
from merge_core.dialects.heretic.checks.claude_settings import check_settings
from merge_core.dialects.heretic.checks.contradictions import check_contradictions
from merge_core.dialects.heretic.checks.global_profile import check_global, missing_profile
from merge_core.dialects.heretic.checks.merged import check_merged
from merge_core.dialects.heretic.checks.placeholders import check_placeholders
from merge_core.dialects.heretic.checks.type_warnings import ProfileTypes
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS
from merge_core.dialects.heretic.format.reading import Reader, Source
from merge_core.dialects.heretic.layers.local_file import (
    EXTENSION_RULE,
    LEGACY_RULE,
    legacy_target,
    read_ignored,
    read_local,
)
from merge_core.dialects.heretic.layers.served import STRAYS, names_served
from merge_core.dialects.heretic.layers.settings_files import read_settings, read_settings_file
from merge_core.dialects.heretic.location import COMPOSE_FILE, LEGACY_FILE, SETTINGS_FILE, Location, profiles_in
from merge_core.dialects.heretic.merge import policy
from merge_core.dialects.heretic.merge.quirks import LocalQuirks
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.dialects.heretic.profile import CONFIG, SETTINGS, Profile
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Link, Mention, Outline, Root, Symbol
from merge_core.model.secrecy import Secrecy
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Mapping, nothing, scalar_at

_SECTIONS: dict[str, object] = {CONFIG: {}, SETTINGS: None}


def load_profile(files: Files, root: Root, location: Location, show_secrets: bool) -> LoadedRoot:
    reader = Reader(files, Secrecy(show_secrets))
    if root.name == STRAYS:
        return LoadedRoot(_load_strays(reader, root, location))
    inherited = reader.yaml(location.global_file) if location.name in profiles_in(files, location.agents) else None
    local, ignored = read_local(reader, location)
    profile = _new_profile(root, location, reader, local)
    layers = [source for source in (inherited, local) if source is not None]
    _note_sources(profile, [*layers, *ignored])
    all_parse = all(source.parses for source in layers)
    profile.has_all_layers = all_parse and inherited is not None and isinstance(inherited.root, Mapping)

    contributions = []
    if inherited is None:
        profile.findings.take(missing_profile(files, location, local, profile.label(location.agents)))
    elif inherited.root:
        check_global(profile.findings, inherited.root)
        _note_name(profile, inherited, local)
        contributions += _add_layer(profile, CONFIG, inherited, fields.GLOBAL, policy.PROFILE)
    if local and local.root:
        quirks = LocalQuirks(local.root, profile.findings, profile.doubts)
        contributions += _add_layer(profile, CONFIG, local, fields.LOCAL, policy.profile_policy(quirks))
    return LoadedRoot(profile, contributions, lambda: _load_named_files(profile, reader, all_parse))


def _load_named_files(profile: Profile, reader: Reader, all_parse: bool) -> None:
    """Read the MCP file and merge Claude's settings, whose paths are known only from the merged profile."""
    section = profile.tree.get(CONFIG)
    if section is None:
        return
    config = MergedView(section)
    if profile.has_all_layers:
        _note_sources(profile, named_files.read_mcp_file(profile.findings, reader, profile.location, config))
    settings = read_settings(reader, profile.location, config, config_is_whole=all_parse)
    _note_sources(profile, settings.read)
    profile.findings.extend(settings.faults)
    for source in settings.layers:
        contributions = _add_layer(profile, SETTINGS, source, CLAUDE_SETTINGS, policy.CLAUDE_SETTINGS)
        merge_contributions(profile.tree, profile.log, contributions)


def _load_strays(reader: Reader, root: Root, location: Location) -> Profile:
    """An analysis without a cell, for the project's files that belong to none of the profiles that it serves."""
    files = reader.files
    profile = _new_profile(root, location, reader, None)
    profile.space.selected, profile.sections = 0, {}
    served = names_served(files, location.local_folder, location.agents)
    for file in files.entries(location.local_folder):
        path = location.local_file(file)
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in served and not legacy_target(files, location.local_folder):
            source = read_ignored(reader, path, LEGACY_RULE)
            profile.outlines.append(Outline(source.root or nothing(source.document), fields.LOCAL))
        elif extension == ".yml" and stem not in (*served, "compose"):
            source = read_ignored(reader, path, EXTENSION_RULE)
        elif file == SETTINGS_FILE:
            source = read_settings_file(reader, path)
            if source.root and not any(served) and profiles_in(files, location.agents):
                cause = "No profile uses this file, because none has `claude_settings` to merge it over"
                source = source.with_faults(Finding(Code.IGNORED_FILE, source.document.line(0), cause))
        else:
            continue
        _note_sources(profile, [source])
    return profile


def _new_profile(root: Root, location: Location, reader: Reader, local: Source | None) -> Profile:
    return Profile(
        root,
        location.name,
        location.project or location.agents,
        sections=_SECTIONS,
        shape=fields.TREE,
        secrecy=reader.secrecy,
        location=location,
        local=local,
    )


def _note_sources(profile: Profile, sources: Iterable[Source]) -> None:
    for source in sources:
        profile.read(source.root or nothing(source.document), source.faults, source.parses)


def _note_name(profile: Profile, inherited: Source, local: Source | None) -> None:
    """The global file defines the profile's name, and `extends` mentions it."""
    symbol = Symbol("profile", profile.name)
    profile.recorded_mentions.append(Mention(symbol, inherited.document.line(0)._replace(end=0), defines=True))
    extends = scalar_at(local.root, "extends") if local else None
    if extends and extends.text == profile.name:
        profile.recorded_mentions.append(Mention(symbol, extends.content))
        profile.links.append(Link(extends.content, inherited.document.path))


def _add_layer(profile: Profile, section: str, source: Source, shape: Shape, rules: MergePolicy) -> list[Contribution]:
    """Add a file as a layer. heretic merges it only if it holds a map."""
    assert source.root is not None
    label = profile.location.in_project(source.path) or os.path.normpath(source.path)
    layer = profile.add_layer(label, source.path, source.root, profile.space.every, section, shape)
    return [Contribution(layer, section, source.root, rules)] if isinstance(source.root, Mapping) else []


def check_profile(profile: Profile, files: Files) -> None:
    # With a layer missing, the merged result is not what the author has in mind.
    if profile.has_all_layers and (section := profile.tree.get(CONFIG)):
        _check_config(profile, files, MergedView(section))
    if section := profile.tree.get(SETTINGS):
        check_settings(profile, MergedView(section))


def _check_config(profile: Profile, files: Files, config: MergedView) -> None:
    location, findings = profile.location, profile.findings
    has_compose_file = COMPOSE_FILE in files.entries(location.local_folder) if location.project else None
    check_merged(findings, profile.doubts, config, has_compose_file)
    ProfileTypes(profile, findings, profile.doubts).walk(config.slot, fields.GLOBAL)
    check_contradictions(findings, config)
    check_placeholders(findings, config)
    named_files.check_secret_scripts(findings, files, location, config)
