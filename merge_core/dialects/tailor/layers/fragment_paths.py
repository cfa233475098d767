"""Finds the `by-<axis>/<value>.yaml` files, and what their paths mean: which cells, and where in the order."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Move
from merge_core.base.text import Document
from merge_core.base.words import counted, nearest, quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers.conditions import declared_words, undeclared_value
from merge_core.dialects.tailor.layers.order import PREFIX, SUFFIX, fragment_rank
from merge_core.model.analysis import Analysis, PathOccurrence, Root, Symbol
from merge_core.model.suppressions import Name
from merge_core.model.tree import Condition, Layer, Rank
from merge_core.syntax.nodes import nothing


class FragmentPath(NamedTuple):
    folder: str
    name: str

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def axes(self) -> list[str]:
        return self.folder.removeprefix(PREFIX).split("+")

    @property
    def values(self) -> list[str]:
        stem = self.name.removesuffix(SUFFIX)
        return [stem] if self.axes == [FEATURE] else stem.split("+")

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The values, each with its axis. One axis may have several values; several axes have one each."""
        if len(self.axes) == 1:
            return [(self.axes[0], value) for value in self.values]
        return list(zip(self.axes, self.values, strict=False))

    @property
    def condition(self) -> Condition:
        pairs = self.pairs
        return {axis: tuple(value for name, value in pairs if name == axis) for axis in self.axes}

    def inside(self, image_folder: str) -> str:
        return os.path.join(image_folder, self.folder, self.name)


class PathProblem(NamedTuple):
    code: Code
    cause: str
    advice: str = ""


def _listed(db: Database, image_folder: str) -> Iterator[FragmentPath]:
    """Yield every entry of the `by-*` folders, whether or not it is a fragment."""
    for folder, kind in db.entries(image_folder).items():
        if folder.startswith(PREFIX) and kind != "file":
            for name in db.entries(os.path.join(image_folder, folder)):
                yield FragmentPath(folder, name)


def discover(db: Database, image_folder: str) -> dict[FragmentPath, str]:
    """Return the fragment files, each with its whole path."""
    found = (path for path in _listed(db, image_folder) if path.name.endswith(SUFFIX) and path.name != SUFFIX)
    return {path: path.inside(image_folder) for path in found}


def rank_of(image: Image, path: FragmentPath) -> Rank:
    return fragment_rank(path.condition, list(image.axes), image.features)


def misnamed(db: Database, image_folder: str) -> list[FragmentPath]:
    """Return the files that would be fragments but for their extension."""
    others = (path for path in _listed(db, image_folder) if not path.name.endswith(SUFFIX))
    return [path for path in others if os.path.splitext(path.name)[1].lower() in (".yml", SUFFIX)]


def cells_of(image: Analysis, condition: Condition) -> int:
    cells = image.space.selected
    if list(condition) != [FEATURE]:
        for axis, values in condition.items():
            cells &= image.space.where(axis, *values)
    return cells


def problem_of(image: Image, path: FragmentPath) -> PathProblem | None:
    axes, values = path.axes, path.values
    is_composite = len(axes) > 1
    if is_composite and FEATURE in axes:
        advice = "Narrow the fragment with `match`."
        return PathProblem(Code.FRAGMENT_PATH, "`feature` cannot be combined with an axis", advice)
    if is_composite and len(axes) != len(values):
        cause = f"The folder names {len(axes)} axes, but the file names {counted(len(values), 'value')}"
        return PathProblem(Code.FRAGMENT_PATH, cause, "Name one value for each axis.")
    for axis, value in path.pairs:
        declared = image.declared(axis)
        if declared is None:
            cause = f"The matrix has no axis {quoted(axis)}, which this file's folder names"
            return PathProblem(Code.UNKNOWN_AXIS, cause, declared_words("axes", image.axes))
        if value not in declared:
            cause = f"{undeclared_value(axis, value)}, which this file's name holds"
            return PathProblem(Code.UNKNOWN_AXIS_VALUE, cause, declared_words("values", declared))
    if len(values) == 1 or path == _in_order(image, path.pairs, is_composite):
        return None
    if is_composite:
        return PathProblem(Code.FRAGMENT_PATH, "The folder must name distinct axes in the order of the matrix")
    return PathProblem(Code.FRAGMENT_PATH, f"The file must name distinct values in the order of {quoted(axes[0])}")


def _in_order(image: Image, pairs: list[tuple[str, str]], is_composite: bool) -> FragmentPath:
    """Return the one right path for axes and values that are all declared."""
    if is_composite:
        chosen = dict(pairs)
        axes = [axis for axis in image.axes if axis in chosen]
        values = [chosen[axis] for axis in axes]
    else:
        axes = [pairs[0][0]]
        places = image.declared(axes[0]) or {}
        values = sorted({value for _, value in pairs}, key=lambda value: places[value])
    return FragmentPath(PREFIX + "+".join(axes), "+".join(values) + SUFFIX)


def report_problem(image: Image, db: Database, path: FragmentPath, problem: PathProblem, document: Document) -> None:
    if all(image.suppressions.may_report(Name("axis", axis)) for axis in path.axes):
        advice, fixes = _renaming(db, image.folder, path, _corrected(image, path))
        image.findings.add(problem.code, document.line(0), problem.cause, advice or problem.advice, fixes=fixes)


def _corrected(image: Image, path: FragmentPath) -> FragmentPath | None:
    """Return the path with its misspellings corrected and its parts in order, if that makes it right."""
    pairs = []
    for axis, value in path.pairs:
        if image.declared(axis) is None:
            axis = nearest(axis, [*image.axes, FEATURE]) or ""
        declared = image.declared(axis) or {}
        meant = value if value in declared else nearest(value, declared)
        if meant is None:
            return None
        pairs.append((axis, meant))
    is_composite = len(path.axes) > 1
    axes = {axis for axis, _ in pairs}
    if is_composite and (len(path.axes) != len(path.values) or len(axes) < len(pairs) or FEATURE in axes):
        return None
    return _in_order(image, pairs, is_composite)


def _renaming(db: Database, image_folder: str, old: FragmentPath, new: FragmentPath | None) -> tuple[str, list[Fix]]:
    """Return the advice and the fix to rename a file, unless the new name is taken."""
    if new is None or new.name in db.entries(os.path.join(image_folder, new.folder)):
        return "", []
    move = Move(old.inside(image_folder), new.inside(image_folder))
    return f"Rename it to {quoted(new.label)}.", [Fix(f"Rename to {quoted(new.label)}", [move])]


def report_ignored(image: Image, db: Database) -> None:
    """Report the files that look like fragments but are not read, unless something includes them."""
    for path in db.query(misnamed, image.folder):
        stem, _ = os.path.splitext(path.name)
        real = db.real(path.inside(image.folder))
        document = db.read(real)
        if real in image.documents or not isinstance(document, Document):
            continue
        image.read(nothing(document))
        meant = _corrected(image, FragmentPath(path.folder, stem + SUFFIX))
        advice, fixes = _renaming(db, image.folder, path, meant)
        cause = "tailor ignores this file, because a fragment's name must end in `.yaml`"
        image.findings.add(Code.IGNORED_FILE, document.line(0), cause, advice, fixes=fixes)


def occurrences(root: Root, path: FragmentPath, layer: Layer) -> Iterator[PathOccurrence]:
    position = len(layer.path) - len(path.label) + len(PREFIX)
    for axis in path.axes:
        if axis != FEATURE:
            yield PathOccurrence(Symbol("axis", axis, root), layer, position, position + len(axis))
        position += len(axis) + 1
    for axis, value in path.pairs:
        yield PathOccurrence(Symbol("value", value, root, axis), layer, position, position + len(value))
        position += len(value) + 1
