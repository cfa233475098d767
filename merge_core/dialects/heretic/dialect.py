"""Describes heretic to the core: which files are its own, and how a profile is loaded and checked.

A root's path is a project's `.heretic/cli` folder or, for a global profile by itself, an `agents` folder.
The rest of this package is imported only once there is a profile, so that a workspace of images starts sooner.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.db.database import Database
from merge_core.dialects.heretic.location import PROJECT_FOLDER, Location, profiles_in
from merge_core.model.analysis import Root

if TYPE_CHECKING:
    from merge_core.dialects.heretic.profile import Profile


class HereticDialect(Dialect["Profile"]):
    """Finds, loads and checks heretic's agent profiles."""

    name = "heretic"

    def roots_in(self, db: Database, folder: str) -> list[Root]:
        names = []
        if _is_local_folder(folder) and db.entries(folder):
            from merge_core.dialects.heretic.local_files import project_profile_names

            names = project_profile_names(db, folder, self._agents(db))
        elif PurePath(folder).parts[-2:] == (".heretic", "agents") or folder == self._agents(db):
            names = profiles_in(db, folder)
        return [Root(self.name, folder, name) for name in names]

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        folders = (os.path.dirname(path), *_local_folders(PurePath(path).parents))
        yield next(filter(None, (self.roots_in(db, folder) for folder in folders)), [])
        if path.endswith(".json"):  # A global profile may name it.
            yield self.roots_in(db, self._agents(db))

    def load(self, db: Database, root: Root) -> LoadedRoot:
        from merge_core.dialects.heretic.build import load_profile

        return load_profile(db, root, self._location(db, root), self.settings.show_secrets)

    def check(self, analysis: "Profile", db: Database) -> None:
        from merge_core.dialects.heretic.build import check_profile

        check_profile(analysis, db)

    def _location(self, db: Database, root: Root) -> Location:
        home = self._home(db)
        if _is_local_folder(root.path):
            return Location(root.name, home, os.path.join(home, "agents"), str(PurePath(root.path).parents[1]))
        if root.path != self._agents(db):
            home = os.path.dirname(root.path)
        return Location(root.name, home, root.path, None)

    def _home(self, db: Database) -> str:
        return db.real(os.path.expanduser(self.settings.heretic_home or "~/.heretic"))

    def _agents(self, db: Database) -> str:
        return db.real(os.path.join(self._home(db), "agents"))


def root_named(db: Database, folder: str, name: str) -> Root:
    """Return the profile that heretic would run in the project that contains the folder."""
    candidates = _local_folders([PurePath(folder), *PurePath(folder).parents])
    return Root(HereticDialect.name, next(filter(db.entries, candidates), candidates[0]), name)


def _is_local_folder(folder: str) -> bool:
    return PurePath(folder).parts[-2:] == PROJECT_FOLDER


def _local_folders(projects: Iterable[PurePath]) -> list[str]:
    return [os.path.join(project, *PROJECT_FOLDER) for project in projects]
