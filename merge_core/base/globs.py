"""Matches paths against globs with `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any number of folders."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import lru_cache
from glob import escape
from itertools import islice
from pathlib import PurePath

MAX_ALTERNATIVES = 1024  # Each pair of braces multiplies the patterns of a glob.
_BRACES = re.compile(r"\{([^{}]*)\}")


def is_covered(path: str, globs: Iterable[str], base: str) -> bool:
    """Return whether a glob matches the path or a folder above it. Relative globs start at the base folder."""
    names = PurePath(path).parts
    return any(_matching_prefixes(steps, names) for glob in globs for steps in _patterns(glob, base))


def is_matched(path: str, globs: Iterable[str], base: str) -> bool:
    """Return whether a glob matches the path itself. Relative globs start at the base folder."""
    names = PurePath(path).parts
    return any(len(names) in _matching_prefixes(steps, names) for glob in globs for steps in _patterns(glob, base))


def has_wildcards(glob: str) -> bool:
    return escape(glob) != glob


def alternatives(glob: str) -> Iterator[str]:
    """Yield the globs without braces that a glob stands for."""
    pending = [glob]
    while pending:
        glob = pending.pop()
        if found := _BRACES.search(glob):
            pending += [glob[: found.start()] + choice + glob[found.end() :] for choice in found[1].split(",")]
        else:
            yield glob


@lru_cache(maxsize=1024)
def _patterns(glob: str, base: str) -> list[tuple[str, ...]]:
    """Return each alternative of a glob as an absolute path, split into a pattern for each name."""
    choices = filter(None, islice(alternatives(glob), MAX_ALTERNATIVES))
    return [PurePath(os.path.normpath(os.path.join(escape(base), choice))).parts for choice in choices]


def _matching_prefixes(steps: Sequence[str], names: Sequence[str]) -> set[int]:
    """Return the length of each prefix of the names that the steps match."""
    lengths = {0}
    for step in steps:
        if step == "**":
            lengths = set(range(min(lengths), len(names) + 1))
        else:
            lengths = {length + 1 for length in lengths if length < len(names) and fnmatch(names[length], step)}
        if not lengths:
            break
    return lengths
