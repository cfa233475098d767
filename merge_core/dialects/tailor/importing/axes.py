"""Which cell each file becomes: the axes that a user gives, or those that the file names suggest."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from merge_core.base.errors import UsageError
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format.fields import ARCH, FEATURE

Coordinates = Mapping[str, str]
Words = tuple[str, ...]

# Names become parts of paths, on any system, and `+` joins them there.
_NAME = re.compile(r"\w([\w.-]*\w)?")
_WORD = re.compile(r"x86_64|[^\W_]+(?:\.\d+)*")
_MIN_COVERAGE = 0.6
_DEFAULT_VALUE = "default"
_KNOWN_AXES = {
    "env": {"dev", "development", "test", "qa", "stage", "staging", "prod", "production"},
    "size": {"tiny", "small", "medium", "large", "xlarge"},
}


def assign_cells(paths: Sequence[str], given: Sequence[Coordinates]) -> list[Coordinates]:
    """The axis values of each file, with the axes in one order."""
    if not any(given):
        return _from_names(paths)
    axes = list(next(cell for cell in given if cell))
    for path, cell in zip(paths, given, strict=True):
        if set(cell) != set(axes):
            raise UsageError(f"every file needs the same axes: give {quoted(path)} just {listed(axes, 'and')}")
    cells: list[Coordinates] = [{axis: cell[axis] for axis in axes} for cell in given]
    for index, cell in enumerate(cells):
        if cell in cells[:index]:
            twins = [paths[cells.index(cell)], paths[index]]
            raise UsageError(f"{listed(twins, 'and')} have the same axis values, but each file needs a cell of its own")
    _check_names(axes)
    for axis, values in matrix_of(cells).items():
        _check_names(values)
        if axis == FEATURE:
            raise UsageError(f"tailor keeps the name {quoted(FEATURE)} for itself; call the axis something else")
        if axis == "arch" and not set(values) <= set(ARCH.choices):
            raise UsageError(f"tailor takes only {listed(ARCH.choices, 'and')} on the axis `arch`")
    return cells


def image_name(given: str | None, folder: str) -> str:
    """It starts the name of every file that is built."""
    if given is None:
        name = os.path.basename(folder)
        return name if _NAME.fullmatch(name) else "-".join(_WORD.findall(name)) or "image"
    _check_names([given])
    return given


def matrix_of(cells: Sequence[Coordinates]) -> dict[str, list[str]]:
    return {axis: list(dict.fromkeys(cell[axis] for cell in cells)) for axis in cells[0]}


def _check_names(names: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{quoted(name)} cannot be part of a file name: use letters and digits, with - _ . inside")
        if seen.setdefault(name.casefold(), name) != name:
            raise UsageError(f"{listed([seen[name.casefold()], name], 'and')} would be one file name on some systems")


def _from_names(paths: Sequence[str]) -> list[Coordinates]:
    if len(paths) == 1:
        return [{}]
    columns = _columns(_strip_common_affixes(_words(paths)))
    rows = list(zip(*columns, strict=True))
    if len(set(rows)) < len(rows):
        # The names differ only in case, punctuation or extension.
        columns = [[f"{'-'.join(row)}-{number}" for number, row in enumerate(rows, 1)]]
    axes: list[str] = []
    for column in columns:
        axes.append(_axis_name(set(column), axes))
    return [dict(zip(axes, row, strict=True)) for row in zip(*columns, strict=True)]


def _words(paths: Sequence[str]) -> list[Words]:
    """Of the file names, and of as many folders as it takes to tell the files apart."""
    parts = [PurePath(os.path.abspath(path)).with_suffix("").parts for path in paths]
    while all(own[1:] and own[0] == parts[0][0] for own in parts):
        parts = [own[1:] for own in parts]
    depth = 1
    while len({own[-depth:] for own in parts}) < len(set(parts)):
        depth += 1
    return [tuple(_WORD.findall(" ".join(own[-depth:]).lower())) for own in parts]


def _strip_common_affixes(names: list[Words]) -> list[Words]:
    while all(names) and len({name[0] for name in names}) == 1:
        names = [name[1:] for name in names]
    while all(names) and len({name[-1] for name in names}) == 1:
        names = [name[:-1] for name in names]
    return names


def _columns(names: list[Words]) -> list[list[str]]:
    """Words at either end are an axis of their own if most of their combinations with the rest occur."""
    best, best_coverage = None, _MIN_COVERAGE
    for count in range(1, max(map(len, names))):
        for cut in (count, -count):
            left, right = [name[:cut] for name in names], [name[cut:] for name in names]
            sizes = len(set(left)), len(set(right))
            coverage = len(set(names)) / (sizes[0] * sizes[1])
            if min(sizes) > 1 and max(sizes) < len(set(names)) and coverage > best_coverage:
                best, best_coverage = (left, right), coverage
    if best is None:
        return [["-".join(name) or _DEFAULT_VALUE for name in names]]
    return [column for side in best for column in _columns(_strip_common_affixes(side))]


def _axis_name(values: set[str], taken: Sequence[str]) -> str:
    for name, known in {"arch": set(ARCH.choices), **_KNOWN_AXES}.items():
        if values <= known and name not in taken:
            return name
    return unused_name("variant", taken)


def unused_name(wanted: str, taken: Sequence[str], separator: str = "") -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}{separator}{number}"
    return name
