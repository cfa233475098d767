"""The layers of Claude's settings: the file that the profile names, and the project's claude-settings.json over it."""

from dataclasses import replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.reading import Reader, Source
from merge_core.dialects.heretic.location import SETTINGS_FILE, Location, exists
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.syntax.nodes import Mapping, is_null, string_of


class SettingsFiles(NamedTuple):
    read: list[Source]
    layers: list[Source]  # those of them that are merged, in order
    faults: list[Finding]


def read_settings(reader: Reader, location: Location, config: MergedView, *, config_is_whole: bool) -> SettingsFiles:
    local = []
    if location.project and exists(reader.files, location.local_file(SETTINGS_FILE)):
        local.append(read_settings_file(reader, location.local_file(SETTINGS_FILE)))
    write = config.write("claude_settings")
    named = string_of(write.value) if write else None
    if write is None or not named or config.text("runner") == "custom":
        why = "its runner is `custom`" if named else "it has no `claude_settings` to merge this over"
        cause = f"The profile {quoted(location.name)} does not use this file, because {why}"
        unused = [Finding(Code.IGNORED_FILE, source.document.line(0), cause) for source in _objects(local)]
        return SettingsFiles(local, [], unused if config_is_whole else [])
    path = location.resolve(named)
    if path and not exists(reader.files, path):
        cause = f"{quoted(named)} does not exist, so heretic writes no Claude settings"
        advice = f"The project's {SETTINGS_FILE} goes unused too." if _objects(local) else ""
        return SettingsFiles(local, [], [Finding(Code.SETTINGS_NOT_FOUND, write.value_span, cause, advice)])
    read = [read_settings_file(reader, path), *local] if path else local
    # heretic fails on a local `null`, and goes on without any settings.
    if any(source.parses and is_null(source.root) for source in local):
        return SettingsFiles(read, [], [])
    return SettingsFiles(read, _objects(read), [])


def read_settings_file(reader: Reader, path: str) -> Source:
    source = reader.json(path)
    faults = []
    for fault in source.faults:
        # heretic goes on without settings that it cannot read.
        faults.append(replace(fault, severity="warning") if fault.code == Code.UNREADABLE_FILE else fault)
    if source.root and source.parses and not isinstance(source.root, Mapping):
        cause = "Claude settings must be a JSON object"
        faults.append(Finding(Code.INVALID_FIELD, source.root.span.first_line(), cause, severity="warning"))
    return source._replace(faults=faults)


def _objects(sources: list[Source]) -> list[Source]:
    return [source for source in sources if isinstance(source.root, Mapping)]
