"""Runs git, the only program that is ever run. Each call is one process, with all of its output at once."""

import glob
import io
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from merge_core.base.errors import UsageError

LINK, SUBMODULE = "120000", "160000"  # modes

# The commands that are used never write the index, and so run no hooks. A partial clone must not fetch either.
_OPTIONS = ("-c", "protocol.allow=never", "-c", "core.fsmonitor=false")
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE")
_C_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class GitEntry(NamedTuple):
    """A file, link or submodule as git records it."""

    mode: str
    id: str  # empty if the working tree's file may not be the staged one
    size: int = 0


def run(
    arguments: Sequence[str], folder: str, environment: Mapping[str, str], given: bytes
) -> tuple[int, bytes, bytes]:
    """The exit status, the output and the errors, for the given input.

    Where Python can start no process, its host replaces this.
    """
    git = shutil.which("git")
    # On Windows the search starts in the working directory, which may be a workspace.
    if git is None or not os.path.isabs(git):
        raise FileNotFoundError("git")
    done = subprocess.run([git, *arguments], cwd=folder, capture_output=True, input=given, env=environment)
    return done.returncode, done.stdout, done.stderr


def ask(folder: str, *arguments: str, failure: str, given: bytes = b"", may_find_nothing: bool = False) -> bytes:
    """Return what git prints. If it fails, a UsageError says `failure` and git's own reason."""
    try:
        status, output, errors = run([*_OPTIONS, *arguments], folder, _environment(folder), given)
    except OSError:
        raise UsageError("git is needed to read another revision, and it is not on the PATH") from None
    if status and not (may_find_nothing and status == 1):
        reason = errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise UsageError(f"{failure} ({reason})" if reason else failure)
    return output


def _environment(folder: str) -> dict[str, str]:
    environment = {**os.environ, **_SETTINGS}
    # A hook is given GIT_DIR alone or relative paths, with which git would take any folder for the top.
    is_located = all(os.path.isabs(environment.get(name, "")) for name in _LOCATIONS)
    if not is_located or (is_repository(folder) and os.path.realpath(environment["GIT_WORK_TREE"]) != folder):
        for name in _LOCATIONS:
            environment.pop(name, None)
    environment.pop("GIT_INDEX_FILE", None)
    return environment


def is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def top_of(folder: str) -> str:
    """Return the top of the working tree that a file or folder lies in. It need not exist."""
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    failure = f"{folder} is not in a git repository"
    answers = ask(folder, "rev-parse", "--is-inside-work-tree", "--show-cdup", failure=failure).decode().split()
    if answers[0] != "true":
        raise UsageError(failure)
    return os.path.realpath(os.path.join(folder, *answers[1:]))


def tree_of(top: str, name: str) -> str:
    """The tree of a revision. `A...` and `A...HEAD` mean the merge base of A and HEAD."""
    branch, dots, rest = name.partition("...")
    if not dots:
        return _resolve(top, name, "tree")
    commit, head = _resolve(top, branch or "HEAD", "commit"), _resolve(top, "HEAD", "commit")
    if rest and _resolve(top, rest, "commit") != head:
        raise UsageError(f"the working tree is what is compared, so write {branch}...HEAD, or check out {rest}")
    failure = f"{branch} and HEAD have no merge base here; a shallow clone must fetch more history"
    return _resolve(top, ask(top, "merge-base", commit, head, failure=failure).decode().strip(), "tree")


def _resolve(top: str, name: str, kind: str) -> str:
    arguments, failure = ("rev-parse", "--verify", "--quiet", "--end-of-options"), f"git has no revision {name}"
    # It takes two steps, because in `:/text` a suffix would be part of the text.
    found = ask(top, *arguments, name, failure=failure).decode().strip()
    return ask(top, *arguments, f"{found}^{{{kind}}}", failure=failure).decode().strip()


def blobs(top: str, ids: Sequence[str]) -> dict[str, bytes]:
    """The content of each that this clone has."""
    request = "".join(f"{name}\n" for name in ids).encode()
    answers = io.BytesIO(ask(top, "cat-file", "--batch", failure="git cannot read the files", given=request))
    found = {}
    for name in ids:
        match answers.readline().split():
            case [_, b"blob", size]:
                found[name] = answers.read(int(size) + 1)[:-1]
    return found


def _list(folder: str, *arguments: str, given: bytes = b"", may_find_nothing: bool = False) -> list[str]:
    """Return the records of a command that ends each with a NUL."""
    output = ask(
        folder, *arguments, "-z", failure="git cannot list the files", given=given, may_find_nothing=may_find_nothing
    )
    return os.fsdecode(output).split("\0")[:-1]


def _path(top: str, name: str) -> str:
    return os.path.normpath(os.path.join(top, name))


def _without_filters(top: str) -> list[str]:
    """Return the options that switch off the programs which git would run on a file to compare it."""
    options = []
    for key in _list(top, "config", "--list", "--name-only"):
        if key.startswith("filter."):
            if "=" in key:
                raise UsageError(f"git would run {key}, which cannot be switched off because its name has a `=`")
            options += ["-c", f"{key}="]
    return options


def tree_entries(top: str, tree: str) -> dict[str, GitEntry]:
    entries = {}
    for record in _list(top, "ls-tree", "-r", "-l", tree):
        facts, _, name = record.partition("\t")
        mode, _, blob, size = facts.split()
        entries[_path(top, name)] = GitEntry(mode, blob, int(size) if size.isdigit() else 0)
    return entries


def work_tree_entries(top: str) -> tuple[dict[str, GitEntry], set[str]]:
    """Return the entries that `git add --all` would stage, and the paths that a sparse checkout leaves out."""
    entries, left_out = {}, set()
    for record in _list(top, "ls-files", "-v", "--stage"):
        facts, _, name = record.partition("\t")
        (status, mode, blob, _), path = facts.split(), _path(top, name)
        # git does not look at a file that is marked `skip-worktree` or `assume-unchanged`, but a build reads it.
        if status == "H" or mode == SUBMODULE:
            entries[path] = GitEntry(mode, blob)
        elif os.path.lexists(path):
            entries[path] = GitEntry(mode, "")
        elif status in "Ss":
            entries[path] = GitEntry(mode, blob)
            left_out.add(path)
    # In a submodule git would run `git status`, with the submodule's own filters.
    records = _list(top, *_without_filters(top), "diff-files", "--raw", "--ignore-submodules=all")
    for facts, name in zip(records[::2], records[1::2], strict=True):
        _, mode, _, _, status = facts.split()
        if status == "D":
            entries.pop(_path(top, name), None)
        else:
            entries[_path(top, name)] = GitEntry(mode, "")
    for name in _list(top, "ls-files", "--others", "--exclude-standard"):
        entries[_path(top, name)] = GitEntry(_untracked_mode(_path(top, name)), "")
    return entries, left_out


def _untracked_mode(path: str) -> str:
    if os.path.islink(path):
        return LINK
    if os.path.isdir(path):  # git lists a folder only if it is another repository
        return SUBMODULE
    return "100755" if os.access(path, os.X_OK) else "100644"


def same_contents(top: str, ids: Mapping[str, str]) -> set[str]:
    """Return the files that hold their blob: once git has undone `eol`, `ident` and the like, or else as they are."""
    same: set[str] = set()
    for extra in ((), ("--no-filters",)):
        if paths := [path for path in ids if path not in same]:
            quoted = ('"' + _relative(top, path).translate(_C_ESCAPES) + '"\n' for path in paths)
            request = os.fsencode("".join(quoted))
            arguments = (*_without_filters(top), "hash-object", *extra, "--stdin-paths")
            found = ask(top, *arguments, failure="git cannot compare the files", given=request).decode().split()
            same.update(path for path, blob in zip(paths, found, strict=True) if blob == ids[path])
    return same


def _relative(top: str, path: str) -> str:
    return os.path.relpath(path, top).replace(os.sep, "/")


def ignored_paths(top: str) -> list[str]:
    """Return the untracked files that git ignores. A folder that holds nothing else stands for its files."""
    names = _list(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return [_path(top, name) for name in names]


def would_ignore(top: str, paths: Iterable[str]) -> list[str]:
    """Return those of some missing files that git would ignore if they were there."""
    request = os.fsencode("".join(f"./{_relative(top, path)}\0" for path in paths))
    names = _list(top, "check-ignore", "--no-index", "--stdin", given=request, may_find_nothing=True)
    return [_path(top, name) for name in names]


def matching(top: str, folder: str, patterns: Iterable[str]) -> list[str]:
    """Return the tracked files that match any of some patterns of a folder's .gitattributes."""
    start = "" if folder == top else "/" + glob.escape(_relative(top, folder))
    options = (f"--exclude={start}/{'' if '/' in pattern else '**/'}{pattern.lstrip('/')}" for pattern in patterns)
    return [_path(top, name) for name in _list(top, "ls-files", "--cached", "--ignored", *options)]
