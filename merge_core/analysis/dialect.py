"""What a format has to describe about itself. The pipeline does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import ClassVar, Generic, NamedTuple, TypeVar

from merge_core.analysis.missing_files import check_missing_files
from merge_core.db.database import Database
from merge_core.merge.merger import Contribution
from merge_core.model.analysis import Analysis, Root, Settings
from merge_core.schema.tree_validator import validate_tree

AnalysisType = TypeVar("AnalysisType", bound=Analysis)


class LoadedRoot(NamedTuple):
    """A root whose files have been read, and whose layers are ready to be merged."""

    analysis: Analysis  # It has its cells, layers and schema, and an empty tree.
    contributions: Iterable[Contribution] = ()  # These are in merge order.
    # Completes the merged tree as the real tool does, for example with defaults or with the values of variables.
    resolve: Callable[[], None] | None = None


class Dialect(ABC, Generic[AnalysisType]):
    """One format of layered configuration, under one set of the user's settings."""

    name: ClassVar[str]
    # A fallback dialect gives up the files that a root of another dialect reads.
    is_fallback: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def roots_in(self, db: Database, folder: str) -> Iterable[Root]:
        """Return the roots that this very folder holds."""

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        """Yield groups of roots that may read a file, the nearest first. The first group also encloses the file."""
        above = (list(self.roots_in(db, str(folder))) for folder in PurePath(path).parents)
        yield next(filter(None, above), [])

    def roots_for_folder(self, db: Database, folder: str) -> Iterable[Root]:
        """Return the roots of a folder that the user names, even those that a search takes for parts of another."""
        return ()

    def root_for_file(self, db: Database, path: str) -> Root | None:
        """Return a root for a file that the user names, and that no root which a search finds has read."""
        return None

    def keeps_edited_root(self, db: Database, root: Root) -> bool:
        """Return whether an open file stays a root, although an edit has made a search pass over it."""
        return False

    @abstractmethod
    def load(self, db: Database, root: Root) -> LoadedRoot | None:
        """Read the root's files, or return None if the root no longer exists."""

    def index_names(self, analysis: AnalysisType, db: Database) -> None:
        """Record the occurrences of names that can only be resolved with the help of other roots."""

    def inherit(self, analysis: AnalysisType, db: Database) -> AnalysisType:
        """Return the analysis of the effective config, if the result builds on files that it only names."""
        return analysis

    def check(self, analysis: AnalysisType, db: Database) -> None:
        """Add findings about the merged result. A check changes nothing else."""
        validate_tree(analysis)
        check_missing_files(analysis, db)

    def adjust_diagnostics(self, analysis: AnalysisType, db: Database) -> None:
        """Change the finished diagnostics where the real tool would never get as far as the problem."""
