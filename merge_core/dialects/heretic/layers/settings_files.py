"""Finds the layers of Claude's settings: the file that the profile names, then the project's claude-settings.json."""

from dataclasses import replace

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.reading import LoadedFile, ProfileReader
from merge_core.dialects.heretic.location import SETTINGS_FILE, exists
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.dialects.heretic.profile import Profile
from merge_core.syntax.nodes import Mapping, is_null, string_of


def read_settings(profile: Profile, reader: ProfileReader, config: MergedView, all_parse: bool) -> list[LoadedFile]:
    """Add the settings files to the profile, and return those that heretic merges, in order."""
    location, local = profile.location, []
    if location.project and exists(reader.db, location.local_file(SETTINGS_FILE)):
        local.append(read_settings_file(reader, location.local_file(SETTINGS_FILE)))
    write = config.write("claude_settings")
    named = string_of(write.value) if write else None
    if write is None or not named or config.text("runner") == "custom":
        profile.add_files(local)
        if all_parse and _objects(local):
            why = "its runner is `custom`" if named else "it has no `claude_settings` to merge this over"
            cause = f"The profile {quoted(location.name)} does not use this file, because {why}"
            profile.findings.add(Code.IGNORED_FILE, local[0].document.line(0), cause)
        return []
    path = location.resolve(named)
    if path and not exists(reader.db, path):
        profile.add_files(local)
        cause = f"{quoted(named)} does not exist, so heretic writes no Claude settings"
        advice = f"The project's {SETTINGS_FILE} is not used either." if _objects(local) else ""
        profile.findings.add(Code.SETTINGS_NOT_FOUND, write.value_span, cause, advice)
        return []
    sources = [read_settings_file(reader, path), *local] if path else local
    profile.add_files(sources)
    # heretic fails on a local `null`, and continues without any settings.
    return [] if any(source.parses and is_null(source.root) for source in local) else _objects(sources)


def read_settings_file(reader: ProfileReader, path: str) -> LoadedFile:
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
