"""Makes each `merge-ls.toml` a root of its own, so that it has diagnostics whether or not it applies to anything."""

import os
from collections.abc import Iterable, Iterator

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.analysis.team_config import FILE_NAME, team_config
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.model.analysis import Analysis, Root
from merge_core.syntax.nodes import nothing


class TeamConfigDialect(Dialect[Analysis]):
    """The pipeline reports the problems of the file that applies to a root, and this file applies to itself."""

    name = "team-config"

    def roots_in(self, db: Database, folder: str) -> Iterator[Root]:
        if db.entries(folder).get(FILE_NAME) == "file":
            yield Root(self.name, os.path.join(folder, FILE_NAME))

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        if os.path.basename(path) == FILE_NAME:
            yield self.roots_in(db, os.path.dirname(path))

    def load(self, db: Database, root: Root) -> LoadedRoot | None:
        analysis = Analysis(root, FILE_NAME, os.path.dirname(root.path))
        analysis.space.selected = 0  # It has no merged result.
        read = db.read(root.path)
        if not isinstance(read, Unreadable):
            analysis.read(nothing(read))
        return LoadedRoot(analysis) if team_config(db, analysis.folder).path == root.path else None
