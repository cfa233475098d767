"""Which files are heretic's, and the whole analysis of a profile.

A root's path is a project's `.heretic/cli` folder or, for a global profile by itself, an `agents` folder.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from merge_core.base.cells import Axis
from merge_core.base.findings import Fix, Move
from merge_core.base.text import start_of
from merge_core.base.words import HIDDEN, nearest, quoted
from merge_core.files.queries import Files
from merge_core.heretic.checks.claude_settings import LOCAL_FILE, merge_settings, read_settings
from merge_core.heretic.checks.global_profile import check_global
from merge_core.heretic.checks.merged import check_merged
from merge_core.heretic.checks.named_files import check_named_files
from merge_core.heretic.checks.placeholders import check_placeholders
from merge_core.heretic.format import fields, reading
from merge_core.heretic.layers.local_file import (
    COMPOSE_FILE,
    LEGACY_FILE,
    LEGACY_RULE,
    find_local,
    legacy_target,
    peek,
    report_ignored,
)
from merge_core.heretic.merge.fold import merge_local
from merge_core.heretic.profile import Profile
from merge_core.model.analysis import Analysis, Link, Mention, Outline, Root, Settings, Symbol
from merge_core.syntax.nodes import Mapping, at, scalar_at, string_of

DIALECT = "heretic"
_PROJECT = (".heretic", "cli")
_STRAYS = ""  # the name of the root that reports a project's files which belong to no profile
_SECTIONS: dict[str, object] = {"config": {}, "claudeSettings": None}


def _home(files: Files, settings: Settings) -> str:
    return files.real(os.path.expanduser(settings.heretic_home or "~/.heretic"))


def _is_project(folder: str) -> bool:
    return PurePath(folder).parts[-2:] == _PROJECT


def _globals(files: Files, folder: str) -> list[str]:
    return [name.removesuffix(".yaml") for name in files.entries(folder) if name.endswith(".yaml") and name != ".yaml"]


def _names_in(files: Files, folder: str, settings: Settings) -> list[str]:
    listing, known = files.entries(folder), _globals(files, _agents(files, settings))
    names = []
    for file in listing:
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in known:
            names.append(legacy_target(files, folder) or _STRAYS)
        elif extension == ".yaml" and (file != COMPOSE_FILE or stem in known):
            names.append(stem)
        elif extension == ".yml" and stem != "compose":
            names.append(stem if stem in known or f"{stem}.yaml" in listing else _STRAYS)
    if LOCAL_FILE in listing and not any(names):
        # The other profiles may never be run here, and their faults are not this project's.
        names += [name for name in known if _takes_settings(files, settings, name)] or [_STRAYS]
    return list(dict.fromkeys(names))


def _takes_settings(files: Files, settings: Settings, name: str) -> bool:
    root, parses = peek(files, os.path.join(_agents(files, settings), f"{name}.yaml"))
    return not parses or bool(string_of(at(root, "claude_settings")) and string_of(at(root, "runner")) != "custom")


def roots_in(files: Files, folder: str, settings: Settings) -> Iterator[Root]:
    if _is_project(folder):
        yield from (Root(DIALECT, folder, name) for name in _names_in(files, folder, settings))
    elif PurePath(folder).parts[-2:] == (".heretic", "agents") or folder == _agents(files, settings):
        yield from (Root(DIALECT, folder, name) for name in _globals(files, folder))


def _agents(files: Files, settings: Settings) -> str:
    return files.real(os.path.join(_home(files, settings), "agents"))


def roots_near(files: Files, path: str, settings: Settings) -> Iterator[Iterable[Root]]:
    folder = os.path.dirname(path)
    projects = (os.path.join(above, *_PROJECT) for above in PurePath(path).parents)
    yield list(roots_in(files, folder, settings)) or next(
        (roots for project in projects if (roots := list(roots_in(files, project, settings)))), []
    )
    if path.endswith(".json"):  # it may be what a global profile names
        yield roots_in(files, _agents(files, settings), settings)


def root_named(files: Files, folder: str, name: str) -> Root:
    """The profile as heretic would run it in the project that the folder is or lies in."""
    projects = (os.path.join(above, *_PROJECT) for above in (PurePath(folder), *PurePath(folder).parents))
    return Root(DIALECT, next((p for p in projects if files.entries(p)), os.path.join(folder, *_PROJECT)), name)


def analyse(files: Files, root: Root, settings: Settings, frame: Sequence[Axis] = ()) -> Analysis | None:
    in_project = _is_project(root.path)
    folder = str(PurePath(root.path).parents[1]) if in_project else root.path
    home = _home(files, settings) if in_project or root.path == _agents(files, settings) else os.path.dirname(root.path)
    profile = Profile(root, root.name, folder, sections=_SECTIONS, shape=fields.TREE, home=home, in_project=in_project)
    profile.reveal = settings.show_secrets
    if root.name == _STRAYS:
        _report_strays(profile, files, settings)
    else:
        _analyse_profile(profile, files, os.path.join(home, "agents") if in_project else root.path)
    for write in profile.writes:
        write.secret = (write.value.origin or write.value).span in profile.credentials
    hidden = {write.value_span: write.value.label for write in profile.writes if write.secret and not profile.reveal}
    profile.diagnostics = [
        replace(found, cause=found.cause.replace(quoted(hidden[found.span]), quoted(HIDDEN)))
        if found.span in hidden
        else found
        for found in profile.findings.diagnostics(profile.space)
        if found.span.document not in profile.broken or found.code.endswith(("-syntax", "-file", "-exceeded"))
    ]
    profile.failed = any(found.severity == "error" for found in profile.diagnostics)
    return profile


def _report_strays(profile: Profile, files: Files, settings: Settings) -> None:
    folder, served = profile.root.path, _names_in(files, profile.root.path, settings)
    profile.space.selected, profile.sections = 0, {}
    for file in files.entries(folder):
        path, (stem, extension) = os.path.join(folder, file), os.path.splitext(file)
        if file == LEGACY_FILE and stem not in served and not legacy_target(files, folder):
            report_ignored(profile, files, path, LEGACY_RULE)
            profile.outlines.append(Outline(profile.documents[files.real(path)], fields.LOCAL))
        elif extension == ".yml" and stem not in (*served, "compose"):
            report_ignored(profile, files, path, "it reads only files whose name ends in `.yaml`")
        elif file == LOCAL_FILE:
            root = read_settings(profile, files, path)
            if root and not any(served) and _globals(files, _agents(files, settings)):
                cause = "No profile uses this file, because none has `claude_settings` to merge it over"
                profile.findings.add("ignored-file", root.document.line(0), cause)


def _analyse_profile(profile: Profile, files: Files, agents: str) -> None:
    path = os.path.join(agents, f"{profile.name}.yaml")
    found = profile.name in _globals(files, agents)
    root = reading.read_yaml(profile, files, path, profile.findings) if found else None
    local = profile.local = find_local(profile, files) if profile.in_project else None
    symbol = Symbol("profile", profile.name)
    if root:
        check_global(profile.findings, root)
        profile.layers.append(profile.layer(root, path))
        profile.outlines.append(Outline(root, fields.GLOBAL, profile.section("config", root)))
        profile.mentions.append(Mention(symbol, root.document.line(0)._replace(end=0), defines=True))
    elif not found:
        _report_missing(profile, files, agents)
    if isinstance(root, Mapping):
        profile.put(profile.section("config", root), None, root, profile.layers[0])
    if local:
        profile.layers.append(local)
        profile.outlines.append(Outline(local.node, fields.LOCAL, profile.section("config", local.node)))
        merge_local(profile, profile.section("config", local.node), local)
        if root and (extends := scalar_at(local.node, "extends")) and extends.text == profile.name:
            profile.mentions.append(Mention(symbol, extends.content))
            profile.links.append(Link(extends.content, root.document.path))
    config = profile.tree.get("config")
    if config is None:
        return
    # With a layer missing, the merged result is not what the author has in mind.
    if isinstance(root, Mapping) and not profile.broken:
        check_merged(profile, config, COMPOSE_FILE in files.entries(profile.root.path))
        check_named_files(profile, files, config)
        check_placeholders(profile, config)
    merge_settings(profile, files)


def _report_missing(profile: Profile, files: Files, agents: str) -> None:
    path, local = os.path.join(agents, f"{profile.name}.yaml"), profile.local
    extends = scalar_at(local.node, "extends") if local else None
    span = extends.span if extends else local.node.document.line(0) if local else start_of(files.real(path))
    meant, fixes = nearest(profile.name, _globals(files, agents)), []
    advice = f"Did you mean {quoted(meant)}?" if meant else "A local override cannot stand alone."
    if meant and local and not extends and f"{meant}.yaml" not in files.entries(profile.root.path):
        move = Move(local.path, os.path.join(profile.root.path, f"{meant}.yaml"))
        fixes.append(Fix(f"Rename to {quoted(f'{meant}.yaml')}", [move]))
    cause = f"There is no global profile {quoted(profile.name)} in {profile.label(agents)}"
    profile.findings.add("profile-not-found", span, cause, advice if local or meant else "", fixes=fixes)
