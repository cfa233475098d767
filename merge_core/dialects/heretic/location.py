"""Locates a profile's files, and resolves the paths that a profile contains."""

import os
from dataclasses import dataclass
from pathlib import PurePath

from merge_core.base import system
from merge_core.db.database import Database
from merge_core.dialects.heretic.format.javascript import is_absolute

PROJECT_FOLDER = (".heretic", "cli")
LEGACY_FILE = "agent.yaml"
COMPOSE_FILE = "compose.yaml"
SETTINGS_FILE = "claude-settings.json"

_FOLLOWED_VARIABLES = {"${HOME}": "~", "${CWD}": "."}


@dataclass(frozen=True)
class Location:
    """The folders from which one profile is loaded."""

    name: str  # The profile's name.
    home: str  # heretic's global folder.
    agents: str  # The folder of the global profiles.
    project: str | None  # This is None for a global profile by itself.

    @property
    def global_file(self) -> str:
        return os.path.join(self.agents, f"{self.name}.yaml")

    @property
    def local_folder(self) -> str:
        assert self.project is not None
        return os.path.join(self.project, *PROJECT_FOLDER)

    def local_file(self, name: str) -> str:
        return os.path.join(self.local_folder, name)

    def in_project(self, path: str) -> str | None:
        """Return the path relative to the project's folder, if it is inside that folder."""
        return path_below(self.project, path) if self.project else None

    def resolve(self, text: str) -> str | None:
        """Return the file that a path names, or None if that depends on the environment, which is never read."""
        for variable, folder in _FOLLOWED_VARIABLES.items():
            if text.startswith((f"{variable}/", f"{variable}\\")):
                text = folder + text.removeprefix(variable)
        if "${" in text:
            return None
        if text.startswith("~/.heretic/"):
            return os.path.join(self.home, text.removeprefix("~/.heretic/"))
        if text.startswith("~"):
            return os.path.join(os.path.expanduser("~"), text[1:].lstrip("/\\"))
        if self.project is None and not is_absolute(text, windows=on_windows()):
            return None
        return os.path.join(self.project or self.agents, text)


def on_windows() -> bool:
    return system.platform() == "win32"


def path_below(folder: str, path: str) -> str | None:
    if not path.startswith(os.path.join(folder, "")):
        return None
    return PurePath(os.path.relpath(path, folder)).as_posix()


def profiles_in(db: Database, agents: str) -> list[str]:
    return [name.removesuffix(".yaml") for name in db.entries(agents) if name.endswith(".yaml") and name != ".yaml"]


def exists(db: Database, path: str) -> bool:
    """Look for a file in its folder's listing, so that a script is never opened."""
    folder, name = os.path.split(db.real(path))
    listing = db.entries(folder)
    ignores_case = system.platform() in ("win32", "darwin")
    return name in listing or (ignores_case and name.casefold() in map(str.casefold, listing))
