"""Decides which cell each file becomes, and the matrix and selectors that give exactly those cells."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import PurePath

from merge_core.base.errors import UsageError
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format.fields import ARCH, FEATURE
from merge_core.model.analysis import relative_label

Coordinates = Mapping[str, str]
Words = tuple[str, ...]
Selector = dict[str, list[str]]
Row = tuple[str, ...]

DEFAULT_ARCHITECTURE = "amd64"
ASCII_WORD = re.compile(r"[A-Za-z0-9]+")

_ARCHITECTURE = re.compile(r"(?P<amd64>amd64|x86[_-]64)|(?P<arm64>arm64|aarch64)", re.IGNORECASE)
# Names become parts of paths, on any system, and `+` joins them there.
_NAME = re.compile(r"\w([\w.-]*\w)?")
_WORD = re.compile(r"x86_64|[^\W_]+(?:\.\d+)*")
_MIN_COVERAGE = 0.6
_MAX_EXCLUDED_CELLS = 5000
_DEFAULT_VALUE = "default"
_UNNAMED_AXIS = "variant"
_KNOWN_AXES = {
    "env": {"dev", "development", "test", "qa", "stage", "staging", "prod", "production"},
    "size": {"tiny", "small", "medium", "large", "xlarge"},
    "runtime": {"host", "container"},
}


def named_architecture(path: str, given: Coordinates) -> str | None:
    """Return the architecture that a file's given axis values, its name or its nearest folder states."""
    if "arch" in given:
        return given["arch"]
    names = [*given.values(), *reversed(relative_label(os.path.abspath(path), os.getcwd()).split("/"))]
    name = next(filter(_ARCHITECTURE.search, names), None)
    if name and first_architecture([name]) is None:
        raise UsageError(f"{quoted(name)} names two architectures; choose one, as in {path}:arch=arm64")
    return first_architecture(names)


def first_architecture(names: Sequence[str]) -> str | None:
    """Return tailor's name for the architecture in the first of the names that contains exactly one."""
    for name in names:
        if len(found := {match.lastgroup for match in _ARCHITECTURE.finditer(name)}) == 1:
            return found.pop()
    return None


def assign_cells(paths: Sequence[str], given: Sequence[Coordinates], architectures: Sequence[str]) -> list[Coordinates]:
    """Return the axis values of each file, in one order of axes. There is an `arch` axis if architectures are given."""
    if not all(given) and all(set(cell) <= {"arch"} for cell in given):
        return _from_names(paths, architectures)
    if architectures:
        given = [{**cell, "arch": architecture} for cell, architecture in zip(given, architectures, strict=True)]
    axes = max((list(cell) for cell in given), key=len)
    for path, cell in zip(paths, given, strict=True):
        if set(cell) != set(axes):
            raise UsageError(f"every file needs the same axes: give {quoted(path)} exactly {listed(axes, 'and')}")
    cells: list[Coordinates] = [{axis: cell[axis] for axis in axes} for cell in given]
    for index, cell in enumerate(cells):
        if cell in cells[:index]:
            duplicates = [paths[cells.index(cell)], paths[index]]
            raise UsageError(
                f"{listed(duplicates, 'and')} have the same axis values, but each file needs a cell of its own"
            )
    _check_names(axes)
    for axis, values in matrix_of(cells).items():
        _check_names(values)
        if axis == FEATURE:
            raise UsageError(f"tailor reserves the name {quoted(FEATURE)}; choose another name for the axis")
        if axis == "arch" and not set(values) <= set(ARCH.choices):
            raise UsageError(f"tailor takes only {listed(ARCH.choices, 'and')} on the axis `arch`")
    return cells


def image_name(given: str | None, folder: str) -> str:
    """Return the given name, or else one derived from the folder. It starts the name of every file that is built."""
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


def _from_names(paths: Sequence[str], architectures: Sequence[str]) -> list[Coordinates]:
    names = _strip_common_affixes(_words(paths))
    arch = {"arch": list(architectures)} if architectures else {}
    rows = list(zip(names, *arch.values(), strict=True))
    for file, row in enumerate(rows):
        if row in rows[:file]:
            alike = listed([paths[rows.index(row)], paths[file]], "and")
            raise UsageError(f"the names {alike} do not say how the files differ. {how_to_give_axes(paths[file])}")
    columns = _split_into_columns(names) if any(names) else []
    if len(columns) == 1:
        columns = _columns_by_folder(paths, len(set(names))) or columns
    axes: dict[str, list[str]] = {}
    for column in columns:
        values = ["-".join(words) or _DEFAULT_VALUE for words in column]
        axes[_axis_name(set(values), list(axes))] = values
    return [{axis: values[file] for axis, values in (axes | arch).items()} for file in range(len(paths))]


def has_unnamed_axis(cell: Coordinates) -> bool:
    return _UNNAMED_AXIS in cell


def how_to_give_axes(path: str) -> str:
    return f"To choose the axes, give each file its values, as in {path}:role=web,boot=grub"


def _words(paths: Sequence[str]) -> list[Words]:
    """Split each file name into words, with as many folders as are needed to tell the files apart."""
    parts = [PurePath(os.path.abspath(path)).with_suffix("").parts for path in paths]
    while all(own[1:] and own[0] == parts[0][0] for own in parts):
        parts = [own[1:] for own in parts]
    depth = 1
    while len({own[-depth:] for own in parts}) < len(set(parts)):
        depth += 1
    return [_words_of(" ".join(own[-depth:])) for own in parts]


def _words_of(name: str) -> Words:
    return tuple(_WORD.findall(_ARCHITECTURE.sub(" ", name.lower())))


def _strip_common_affixes(names: list[Words]) -> list[Words]:
    while all(names) and len({name[0] for name in names}) == 1:
        names = [name[1:] for name in names]
    while all(names) and len({name[-1] for name in names}) == 1:
        names = [name[:-1] for name in names]
    return names


def _split_into_columns(names: list[Words]) -> list[list[Words]]:
    """Split the names into the values of axes, for as long as most combinations of all axes still occur."""
    columns, count = [names], len(set(names))
    while True:
        splits = [
            [*columns[:index], *halves, *columns[index + 1 :]]
            for index, column in enumerate(columns)
            for halves in _halves(column)
        ]
        best = max(splits, key=lambda split: _coverage(split, count), default=None)
        if best is None or _coverage(best, count) <= _MIN_COVERAGE:
            return columns
        columns = best


def _halves(column: list[Words]) -> Iterator[list[list[Words]]]:
    """Yield each way to cut the words at either end off a column so that both parts are axes."""
    for count in range(1, max(map(len, column))):
        for cut in (count, -count):
            halves = [[name[:cut] for name in column], [name[cut:] for name in column]]
            if _are_axes(halves, len(set(column))):
                yield [_strip_common_affixes(half) for half in halves]


def _are_axes(halves: list[list[Words]], count: int) -> bool:
    """Return whether two columns vary independently. A word on both means one thing, unless all combinations occur."""
    left, right = ({word for name in half for word in name} for half in halves)
    if not left.isdisjoint(right) and _coverage(halves, count) < 1:
        return False
    return all(1 < len(set(half)) < count for half in halves)


def _coverage(columns: list[list[Words]], count: int) -> float:
    """Return the share of all combinations of the columns' values that `count` different names make up."""
    return count / math.prod(len(set(column)) for column in columns)


def _columns_by_folder(paths: Sequence[str], count: int) -> list[list[Words]]:
    """Return one column of the folders and one of what tells the files of a folder apart, if those are axes."""
    files = [PurePath(os.path.abspath(path)) for path in paths]
    own: dict[PurePath, Words] = {}
    for folder in {file.parent for file in files}:
        inside = [file for file in files if file.parent == folder]
        own.update(zip(inside, _strip_common_affixes([_words_of(file.stem) for file in inside]), strict=True))
    halves = [_strip_common_affixes([_words_of(file.parent.name) for file in files]), [own[file] for file in files]]
    keeps_apart = len(set(zip(*halves, strict=True))) == count
    return halves if keeps_apart and _are_axes(halves, count) and _coverage(halves, count) > _MIN_COVERAGE else []


def _axis_name(values: set[str], taken: Sequence[str]) -> str:
    for name, known in _KNOWN_AXES.items():
        if values - {_DEFAULT_VALUE} <= known and name not in taken:
            return name
    return unused_name(_UNNAMED_AXIS, taken)


def unused_name(wanted: str, taken: Sequence[str], separator: str = "") -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}{separator}{number}"
    return name


def selectors_for(cells: Sequence[Coordinates]) -> dict[str, list[Selector]]:
    matrix = matrix_of(cells)
    wanted = [tuple(cell.values()) for cell in cells]
    surplus = math.prod(map(len, matrix.values())) - len(wanted)
    if not surplus:
        return {}
    alternatives = {"include": _cover(matrix, wanted)}
    if surplus <= _MAX_EXCLUDED_CELLS:
        alternatives["exclude"] = _cover(matrix, [row for row in product(*matrix.values()) if row not in wanted])
    side = min(alternatives, key=lambda side: _length(alternatives[side]))
    return {side: alternatives[side]}


def _length(selectors: Sequence[Selector]) -> int:
    """Return the cost of selectors to a reader, for whom one more selector is harder than one more value."""
    return sum(2 + sum(map(len, selector.values())) for selector in selectors)


def _cover(matrix: Mapping[str, list[str]], rows: list[Row]) -> list[Selector]:
    allowed = set(rows)
    covered: set[Row] = set()
    selectors = []
    for row in rows:
        if row not in covered:
            selector = _widest_selector(matrix, row, allowed)
            covered.update(product(*selector.values()))
            selectors.append({axis: values for axis, values in selector.items() if values != matrix[axis]})
    return selectors


def _widest_selector(matrix: Mapping[str, list[str]], row: Row, allowed: set[Row]) -> Selector:
    """Grow a selector around a row for as long as it matches only allowed rows. Whole axes are tried first."""
    selector = {axis: [value] for axis, value in zip(matrix, row, strict=True)}

    def fits(axis: str, values: list[str]) -> bool:
        return all(other in allowed for other in product(*(selector | {axis: values}).values()))

    for axis, values in matrix.items():
        if fits(axis, values):
            selector[axis] = values
    for axis, values in matrix.items():
        selector[axis] = [value for value in values if fits(axis, [value])]
    return selector
