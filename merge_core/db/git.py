"""Runs git, the only program that is ever run. Each call is one process, with all of its output at once."""

import io
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from merge_core.base.errors import UsageError

# The commands that are used run no hooks or filters. A partial clone must not fetch either.
_OPTIONS = ("-c", "protocol.allow=never", "-c", "core.fsmonitor=false")
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE")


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


def ask(folder: str, *arguments: str, failure: str, given: bytes = b"") -> bytes:
    """What git prints. If it fails, a UsageError says `failure` and git's own reason."""
    try:
        status, output, errors = run([*_OPTIONS, *arguments], folder, _environment(), given)
    except OSError:
        raise UsageError("git is needed to read another revision, and it is not on the PATH") from None
    if status:
        reason = errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise UsageError(f"{failure} ({reason})" if reason else failure)
    return output


def _environment() -> dict[str, str]:
    environment = {**os.environ, **_SETTINGS}
    # A hook is given GIT_DIR alone or relative paths, with which git would take any folder for the top.
    if not all(os.path.isabs(environment.get(name, "")) for name in _LOCATIONS):
        for name in _LOCATIONS:
            environment.pop(name, None)
    environment.pop("GIT_INDEX_FILE", None)
    return environment


def top_of(folder: str) -> str:
    """The top of the working tree that a folder lies in."""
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
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")
    return ask(top, *arguments, failure=f"git has no revision {name}").decode().strip()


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


def records(top: str, *arguments: str) -> list[tuple[list[str], str]]:
    """What `ls-tree` or `ls-files` lists: the facts before each path, and the path."""
    listing = os.fsdecode(ask(top, arguments[0], "-z", *arguments[1:], failure="git cannot list the files"))
    found = []
    for record in filter(None, listing.split("\0")):
        facts, _, name = record.partition("\t") if "--others" not in arguments else ("", "", record)
        found.append((facts.split(), os.path.join(top, *name.rstrip("/").split("/"))))
    return found
