"""Which files of a working tree differ from a revision, as git sees it. Submodules are part of the tree."""

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path, PurePath
from typing import Literal

from merge_core.base.errors import UsageError
from merge_core.db import git
from merge_core.db.git import LINK, SUBMODULE, GitEntry

FileChange = Literal["added", "removed", "changed"]

_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize [0-9]+\n")
_MAX_LFS_POINTER_BYTES = 200
# Any other attribute may change what a checkout writes, as `eol` does, or may be a macro for one that does.
_HARMLESS_ATTRIBUTE = re.compile(r"[-!]?(diff|merge|whitespace|lockable|(linguist|gitlab|export)-[\w-]+)(=.*)?")


class GitChanges:
    """The entries of a revision and of the working tree, by absolute path, and how they differ."""

    def __init__(self, top: str, tree: str) -> None:
        self.old: dict[str, GitEntry] = {}
        self.new: dict[str, GitEntry] = {}
        self.ignored: set[str] = set()
        # Only ids are known of these: files outside a sparse checkout, and submodules that lack either commit.
        self.unavailable: set[str] = set()
        self._tops: list[str] = []
        self._blobs: dict[str, bytes | None] = {}  # by id; None for what this clone lacks
        self._add_repository(top, tree)
        self.changed: dict[str, FileChange] = {path: "removed" for path in self.old if path not in self.new}
        for path, (mode, blob, _) in self.new.items():
            if path not in self.old:
                self.changed[path] = "added"
            elif self.old[path][:2] != (mode, blob):
                self.changed[path] = "changed"
        for path in [path for path in self.changed if os.path.basename(path) == ".gitattributes"]:
            for affected in self._checked_out_differently(path):
                self.changed.setdefault(affected, "changed")

    def _add_repository(self, top: str, tree: str) -> None:
        """Add one repository's entries. `tree` is empty for a submodule that the revision does not have."""
        old = git.tree_entries(top, tree) if tree else {}
        new, left_out = git.work_tree_entries(top)
        self._tops.append(top)
        self.old |= old
        self.new |= new
        self.unavailable |= left_out
        self.ignored.update(git.ignored_paths(top))
        # A file that was only touched, or was changed and changed back, has no id yet.
        unsettled = [path for path, entry in new.items() if not entry.id and path in self.old]
        for path in self._unchanged(top, [path for path in unsettled if new[path].mode == self.old[path].mode]):
            self.new[path] = self.old[path]
        for path in {path for entries in (old, new) for path, entry in entries.items() if entry.mode == SUBMODULE}:
            self._add_submodule(path, old[path].id if path in old and old[path].mode == SUBMODULE else "")

    def _add_submodule(self, path: str, commit: str) -> None:
        if os.path.islink(path) or not git.is_repository(path):
            self.unavailable.add(path)
            return
        try:
            if git.top_of(path) != path:
                raise UsageError(f"{path} is not the top of a repository")
            self._add_repository(path, commit)
        except UsageError:  # such as a shallow clone that lacks the commit
            self.unavailable.add(path)
            self.new[path] = GitEntry(SUBMODULE, "")
        else:
            self.new.pop(path, None)
            if commit:
                del self.old[path]

    def _unchanged(self, top: str, paths: Sequence[str]) -> set[str]:
        links = [path for path in paths if os.path.islink(path)]
        files = [path for path in paths if not os.path.islink(path) and _is_readable_file(path)]
        same = git.same_contents(top, {path: self.old[path].id for path in files})
        pointers = [path for path in files if path not in same and self.old[path].size <= _MAX_LFS_POINTER_BYTES]
        self.fetch([*links, *pointers])
        same.update(path for path in links if self.old_content(path) == os.fsencode(os.readlink(path)))
        return same | {path for path in pointers if self._is_lfs_object(path)}

    def _is_lfs_object(self, path: str) -> bool:
        """Return whether a file is what its pointer stands for. git would ask a filter, which must not be run."""
        pointer = _LFS_POINTER.fullmatch(self.old_content(path) or b"")
        if pointer is None:
            return False
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == pointer[1].decode()

    def _checked_out_differently(self, attributes: str) -> list[str]:
        """Return the files that the changed lines of a .gitattributes match."""
        before = _checkout_rules(self.old_content(attributes) if attributes in self.old else None)
        after = _checkout_rules(Path(attributes).read_bytes() if _is_readable_file(attributes) else None)
        patterns = set()
        for verb, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            if verb != "equal":
                patterns |= {rule[0] for rule in (*before[old_start:old_end], *after[new_start:new_end])}
        if not patterns or attributes in self.unavailable:
            return []
        if any(pattern.startswith(('"', "[attr]")) for pattern in patterns):
            patterns = {"*"}
        return git.matching(self.top_of(attributes), os.path.dirname(attributes), patterns)

    def top_of(self, path: str) -> str:
        """Return the innermost repository that holds a path, or "" if it lies outside."""
        return max((top for top in self._tops if lies_in(path, top)), key=len, default="")

    def is_fetched(self, path: str) -> bool:
        return self.old[path].id in self._blobs

    def fetch(self, paths: Iterable[str]) -> None:
        """Read several of the revision's files at once, since starting git takes longer than reading."""
        wanted: dict[str, list[str]] = {}
        for path in paths:
            if not self.is_fetched(path):
                wanted.setdefault(self.top_of(path), []).append(self.old[path].id)
        for top, ids in wanted.items():
            try:
                found = git.blobs(top, ids)
            except UsageError:  # as some versions of git do for what a partial clone lacks
                found = {}
            self._blobs |= {name: found.get(name) for name in ids}

    def old_content(self, path: str) -> bytes | None:
        """Return the bytes that the revision stores for a file, or None if this clone lacks them."""
        self.fetch([path])
        return self._blobs[self.old[path].id]

    def old_link_target(self, path: str) -> str | None:
        if path not in self.old or self.old[path].mode != LINK:
            return None
        if path not in self.changed and os.path.islink(path):
            return os.readlink(path)
        return os.fsdecode(self.old_content(path) or b"")


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _checkout_rules(attributes: bytes | None) -> list[tuple[str, ...]]:
    """Return each pattern of a .gitattributes with those of its attributes that a checkout may obey."""
    lines = (line.split() for line in os.fsdecode(attributes or b"").replace("\0", "").splitlines())
    rules = (
        (words[0], *(word for word in words[1:] if not _HARMLESS_ATTRIBUTE.fullmatch(word)))
        for words in lines
        if words and not words[0].startswith("#")
    )
    return [rule for rule in rules if len(rule) > 1]


def lies_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


class PathSet:
    """Paths that can be looked up by a folder above them, or by a path below them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._sorted = sorted(self._paths)

    def at_or_above(self, path: str) -> list[str]:
        return [above for above in (path, *map(str, PurePath(path).parents)) if above in self._paths]

    def at_or_under(self, path: str) -> list[str]:
        start = os.path.join(path, "")
        end = start[:-1] + chr(ord(start[-1]) + 1)
        under = self._sorted[bisect_left(self._sorted, start) : bisect_left(self._sorted, end)]
        return [path, *under] if path in self._paths else under

    def overlapping(self, path: str) -> list[str]:
        return list(dict.fromkeys([*self.at_or_above(path), *self.at_or_under(path)]))
