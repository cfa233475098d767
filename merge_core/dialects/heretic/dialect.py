"""Which files are heretic's.

A root's path is a project's `.heretic/cli` folder or, for a global profile by itself, an `agents` folder.
The rest of this package is imported only once there is a profile, so that a workspace of images starts sooner.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from merge_core.db.queries import Files
from merge_core.dialects.heretic.location import PROJECT_FOLDER, Location, profiles_in
from merge_core.model.analysis import Analysis, Root, Settings

DIALECT = "heretic"


def roots_in(files: Files, folder: str, settings: Settings) -> Iterator[Root]:
    names = []
    if _is_local_folder(folder) and files.entries(folder):
        from merge_core.dialects.heretic.layers.served import names_served

        names = names_served(files, folder, _agents(files, settings))
    elif PurePath(folder).parts[-2:] == (".heretic", "agents") or folder == _agents(files, settings):
        names = profiles_in(files, folder)
    for name in names:
        yield Root(DIALECT, folder, name)


def roots_near(files: Files, path: str, settings: Settings) -> Iterator[Iterable[Root]]:
    nearest: list[Root] = []
    for folder in (os.path.dirname(path), *_local_folders(PurePath(path).parents)):
        nearest = list(roots_in(files, folder, settings))
        if nearest:
            break
    yield nearest
    if path.endswith(".json"):  # it may be what a global profile names
        yield roots_in(files, _agents(files, settings), settings)


def root_named(files: Files, folder: str, name: str) -> Root:
    """The profile as heretic would run it in the project that the folder is or lies in."""
    candidates = _local_folders([PurePath(folder), *PurePath(folder).parents])
    return Root(DIALECT, next(filter(files.entries, candidates), candidates[0]), name)


def analyse(files: Files, root: Root, settings: Settings) -> Analysis | None:
    from merge_core.dialects.heretic.build import build

    return build(files, root, _location(files, root, settings), settings.show_secrets)


def _location(files: Files, root: Root, settings: Settings) -> Location:
    home = _home(files, settings)
    if _is_local_folder(root.path):
        return Location(root.name, home, os.path.join(home, "agents"), str(PurePath(root.path).parents[1]))
    if root.path != _agents(files, settings):
        home = os.path.dirname(root.path)
    return Location(root.name, home, root.path, None)


def _home(files: Files, settings: Settings) -> str:
    return files.real(os.path.expanduser(settings.heretic_home or "~/.heretic"))


def _agents(files: Files, settings: Settings) -> str:
    return files.real(os.path.join(_home(files, settings), "agents"))


def _is_local_folder(folder: str) -> bool:
    return PurePath(folder).parts[-2:] == PROJECT_FOLDER


def _local_folders(projects: Iterable[PurePath]) -> list[str]:
    return [os.path.join(project, *PROJECT_FOLDER) for project in projects]
