"""Which profiles a project's files are meant for."""

import os

from merge_core.db.queries import Files
from merge_core.dialects.heretic.format.reading import peek
from merge_core.dialects.heretic.layers.local_file import legacy_target
from merge_core.dialects.heretic.location import COMPOSE_FILE, LEGACY_FILE, SETTINGS_FILE, profiles_in
from merge_core.syntax.nodes import at, string_of

STRAYS = ""  # the name of the root that reports a project's files which belong to no profile


def names_served(files: Files, folder: str, agents: str) -> list[str]:
    """Given the project's `.heretic/cli`, and the folder of the global profiles."""
    listing, known = files.entries(folder), profiles_in(files, agents)
    names = []
    for file in listing:
        stem, extension = os.path.splitext(file)
        if file == LEGACY_FILE and stem not in known:
            names.append(legacy_target(files, folder) or STRAYS)
        elif extension == ".yaml" and (file != COMPOSE_FILE or stem in known):
            names.append(stem)
        elif extension == ".yml" and stem != "compose":
            names.append(stem if stem in known or f"{stem}.yaml" in listing else STRAYS)
    if SETTINGS_FILE in listing and not any(names):
        # The other profiles may never be run here, and their faults are not this project's.
        names += [name for name in known if _takes_settings(files, agents, name)] or [STRAYS]
    return list(dict.fromkeys(names))


def _takes_settings(files: Files, agents: str, name: str) -> bool:
    root, parses = peek(files, os.path.join(agents, f"{name}.yaml"))
    if not parses:
        return True
    return bool(string_of(at(root, "claude_settings"))) and string_of(at(root, "runner")) != "custom"
