"""Describes Docker Compose to the core. A root is a folder, and its cells are its stacks.

The rest of this package is imported only once there is a project, so that other workspaces start sooner.
"""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.db.database import Database
from merge_core.dialects.compose.recognition import BASE_NAMES, first_file, may_be_project
from merge_core.model.analysis import Root

if TYPE_CHECKING:
    from merge_core.dialects.compose.project import Project


class ComposeDialect(Dialect["Project"]):
    """Finds, loads and checks Compose projects."""

    name = "compose"

    def roots_in(self, db: Database, folder: str) -> list[Root]:
        if not may_be_project(db, folder):
            return []
        from merge_core.dialects.compose.build import is_project

        return [Root(self.name, folder)] if db.query(is_project, folder) else []

    def roots_for_folder(self, db: Database, folder: str) -> list[Root]:
        if not (may_be_project(db, folder) and first_file(db, folder, BASE_NAMES)):
            return []
        from merge_core.dialects.compose.stacks import StackFinder

        return [Root(self.name, folder)] if StackFinder(db, folder).has_default_stack else []

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        return filter(None, (self.roots_in(db, str(folder)) for folder in PurePath(path).parents))

    def load(self, db: Database, root: Root) -> LoadedRoot | None:
        from merge_core.dialects.compose.build import load_project

        project = load_project(db, root)
        return LoadedRoot(project) if project else None

    def check(self, analysis: "Project", db: Database) -> None:
        from merge_core.dialects.compose.build import check_project

        check_project(analysis, db)
