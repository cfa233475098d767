"""The globs of the setting `plainConfigs`: `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any folders."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import PurePath

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


def patterns_in(folder: str, globs: Sequence[str], bases: Sequence[str]) -> list[str]:
    """Return the patterns that the globs leave for the names of a folder's files.

    A relative glob starts at each of the bases. If there are none, it may start anywhere.
    """
    full = PurePath(folder)
    inside_bases = [full.relative_to(base).parts for base in bases if full.is_relative_to(base)]
    patterns = []
    for glob in globs:
        for path in _alternatives(glob):
            *steps, name = path.parts
            if name == "**":
                steps, name = [*steps, "**"], "*.y*ml"
            if path.is_absolute():
                matches = _matches(steps, full.parts)
            elif bases:
                matches = any(_matches(steps, names) for names in inside_bases)
            else:
                matches = _matches(["**", *steps], full.parts)
            if matches:
                patterns.append(name)
    return patterns


@lru_cache(maxsize=256)
def _alternatives(glob: str) -> list[PurePath]:
    glob = glob.removeprefix("${workspaceFolder}/")
    found = _ALTERNATIVES.search(glob)
    if found is None:
        path = PurePath(os.path.expanduser(glob))
        return [path] if path.name else []
    before, after = glob[: found.start()], glob[found.end() :]
    return [path for choice in found[1].split(",") for path in _alternatives(before + choice + after)]


def _matches(steps: Sequence[str], names: Sequence[str]) -> bool:
    if not steps:
        return not names
    if steps[0] == "**":
        return any(_matches(steps[1:], names[skipped:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatch(names[0], steps[0]) and _matches(steps[1:], names[1:])
