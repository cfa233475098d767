"""Plans the copies of the scripts and other files that the configs name outside the image's folder.

These files may be large or binary, so they are compared on the disk and not read through the database.
"""

import filecmp
import os
import stat
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PurePath

from merge_core.base import progress
from merge_core.db.database import Database
from merge_core.dialects.tailor.importing.includes import FOLDER as INCLUDES_FOLDER
from merge_core.dialects.tailor.importing.targets import config_chain
from merge_core.dialects.tailor.importing.values import NamedPath, SourceConfig, real_parent

_BASE_CONFIGS_FOLDER = "base-configs"


class EqualFiles:
    """Finds the files and folders that have the same content and permissions."""

    def __init__(self) -> None:
        self._by_outline: dict[Hashable, list[str]] = {}
        self._first: dict[str, str] = {}

    def first(self, path: str) -> str:
        """Return the first path given so far that equals this one."""
        if path not in self._first:
            members = _members(path)
            outline = tuple((name, _size_and_mode(Path(path, name))) for name in members)
            similar = self._by_outline.setdefault(outline, []) if members else []
            files = [name for name in members if Path(path, name).is_file()]
            equal = (
                other
                for other in similar
                if all(filecmp.cmp(Path(path, name), Path(other, name), shallow=False) for name in files)
            )
            self._first[path] = next(equal, path)
            if self._first[path] == path:
                similar.append(path)
        return self._first[path]


def _size_and_mode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return (status.st_size, status.st_mode) if stat.S_ISREG(status.st_mode) else (0, stat.S_IFDIR)


def _members(path: str) -> list[str]:
    """Return `.` and all that lies below a path, or nothing unless all are readable files and folders."""
    top = Path(path)
    members = [top, *sorted(top.rglob("*"))] if os.path.isdir(top) else [top]
    for member in members:
        if os.path.islink(member) or not (os.path.isfile(member) or os.path.isdir(member)):
            return []
        if not os.access(member, os.R_OK):
            return []
    return [member.relative_to(top).as_posix() for member in members]


class Payload:
    """The copies that make an image independent of the folders that its configs came from."""

    def __init__(self, db: Database, folder: str) -> None:
        self.db = db
        self.folder = folder
        self.copies: dict[str, str] = {}  # The source of each new file and folder, by its real path.
        self.new_paths: dict[tuple[str, str], str] = {}  # What to write for each path, by its folder and its text.
        self.left_out: dict[str, None] = {}  # The paths, as they are written, that cannot be copied.
        self._equal = EqualFiles()
        self._in_image: dict[str, str] = {}  # Where the image has each content, by the first file that has it.
        self._taken: list[PurePath] = []

    def add(self, configs: Sequence[SourceConfig]) -> None:
        """Plan one copy of all that the configs name. Folders come first, so that a file in one needs no other copy."""
        named = [(config, one) for config in configs for one in config.named_paths()]
        outside = []
        for config, one in named:
            real = self.db.real(one.path)
            if not PurePath(real).is_relative_to(self.folder):
                outside.append((config, one))
            elif real != self.folder:
                self._taken.append(PurePath(real.casefold()))
                if not one.is_config:
                    self._in_image.setdefault(self._equal.first(real), real)
        others = sorted((one for _, one in outside if not one.is_config), key=lambda one: not os.path.isdir(one.path))
        for one in progress.counting(others, "Comparing file"):
            self._add_file_or_folder(one)
        self._add_base_configs([pair for pair in outside if pair[1].is_config])

    def _add_file_or_folder(self, named: NamedPath) -> None:
        source = self.db.real(named.path)
        if os.path.isabs(named.text) or not _members(source):
            self.left_out[named.shown] = None
            return
        if self._equal.first(source) not in self._in_image:
            steps = [step for step in PurePath(os.path.normpath(named.text)).parts if step != os.pardir]
            target = self._free_path(steps or [os.path.basename(source)], os.path.basename(named.folder))
            for member in self._copy(source, target):
                self._in_image.setdefault(self._equal.first(self.copies[member]), member)
        self._point(named, self._in_image[self._equal.first(source)])

    def _add_base_configs(self, named: Sequence[tuple[SourceConfig, NamedPath]]) -> None:
        """Copy base configs with all that they name. Their text stays as it is, so they keep their relative places."""
        wanted = [one for _, one in named]
        for config in {config.path: config for config, _ in named}.values():
            wanted += [one for base in config_chain(self.db, config)[1:] for one in base.named_paths()]
        entries = {}
        for one in wanted:
            if os.path.isabs(one.text) or not _members(self.db.real(one.path)):
                self.left_out[one.shown] = None
            else:
                entries[one] = os.path.normpath(
                    os.path.join(real_parent(self.db, one.path), os.path.basename(one.path))
                )
        if not entries:
            return
        top = os.path.commonpath([os.path.dirname(entry) for entry in entries.values()])
        mirror = self._free_path([_BASE_CONFIGS_FOLDER], "payload")
        for one, entry in entries.items():
            target = os.path.join(mirror, os.path.relpath(entry, top))
            self._copy(self.db.real(entry), target)
            if any(one is own for _, own in named):
                self._point(one, target)

    def _copy(self, source: str, target: str) -> list[str]:
        new = {str(Path(target, name)): str(Path(source, name)) for name in _members(source)}
        self.copies |= new
        return list(new)

    def _point(self, named: NamedPath, target: str) -> None:
        self.new_paths[named.folder, named.text] = PurePath(target).relative_to(self.folder).as_posix()

    def _free_path(self, steps: list[str], other_folder: str) -> str:
        """Reserve a path in the image's folder. If the wanted one is not free, it is put under another folder."""
        prefixes = chain(["", other_folder, "payload"], (f"payload-{number}" for number in count(2)))
        path = next(path for prefix in prefixes if self._is_free(path := Path(self.folder, prefix, *steps)))
        self._taken.append(PurePath(str(path).casefold()))
        return str(path)

    def _is_free(self, path: Path) -> bool:
        first = path.relative_to(self.folder).parts[0].casefold()
        if first.startswith(("by-", ".git")) or first in (INCLUDES_FOLDER, "image.yaml", "tailor.yaml"):
            return False
        folded = PurePath(str(path).casefold())
        # A new file inside a folder that is an input would become part of that input.
        if any(folded.is_relative_to(taken) or taken.is_relative_to(folded) for taken in self._taken):
            return False
        blocked = (os.path.lexists(above) and not os.path.isdir(above) for above in path.parents)
        return not os.path.lexists(path) and self.db.real(str(path.parent)) == str(path.parent) and not any(blocked)


def twins(db: Database, configs: Sequence[SourceConfig]) -> Iterator[tuple[str, str]]:
    """Yield each file that the configs name, with the first that equals it. Base configs differ by their folders."""
    equal = EqualFiles()
    for config in configs:
        for named in config.named_paths():
            if not named.is_config and not os.path.isabs(named.text):
                yield db.real(named.path), equal.first(db.real(named.path))
