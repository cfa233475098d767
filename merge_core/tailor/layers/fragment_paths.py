"""Finds the `by-<axis>/<value>.yaml` files, and what their paths mean: which cells, and where in the order."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.findings import Fix, Move
from merge_core.base.text import Document
from merge_core.base.words import counted, nearest, quoted
from merge_core.files.queries import Files
from merge_core.model.analysis import PathMention
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import nothing
from merge_core.tailor.format.fields import FEATURE
from merge_core.tailor.image import Image
from merge_core.tailor.layers import matrix

PREFIX, SUFFIX = "by-", ".yaml"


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
        axes, values = self.axes, self.values
        return list(zip(axes * len(values) if len(axes) == 1 else axes, values, strict=False))


class Fault(NamedTuple):
    code: str
    cause: str
    advice: str


def _listed(image: Image, files: Files) -> Iterator[FragmentPath]:
    for folder, kind in files.entries(image.folder).items():
        if folder.startswith(PREFIX) and kind != "file":
            yield from (FragmentPath(folder, name) for name in files.entries(os.path.join(image.folder, folder)))


def discover(image: Image, files: Files) -> list[FragmentPath]:
    """The fragments in merge order."""
    found = (path for path in _listed(image, files) if path.name.endswith(SUFFIX) and path.name != SUFFIX)
    return sorted(found, key=lambda path: (_order(image, path), path.label))


def _order(image: Image, path: FragmentPath) -> tuple[object, ...]:
    axes, values, names = path.axes, path.values, list(image.axes)
    if axes == [FEATURE] and values[0] in image.features:
        return (1, [len(names) + image.features.index(values[0])], -1, values)
    if any(axis not in image.axes for axis in axes):
        return (len(names) + 2, [], 0, values)
    return (len(axes), [names.index(axis) for axis in axes], -len(values), values)


def cells_of(image: Image, path: FragmentPath) -> int:
    cells = image.space.selected
    if path.axes == [FEATURE]:
        return cells
    for axis in path.axes:
        cells &= image.space.where(axis, *(value for name, value in path.pairs if name == axis))
    return cells


def fault_of(image: Image, path: FragmentPath) -> Fault | None:
    axes, values = path.axes, path.values
    if FEATURE in axes and len(axes) > 1:
        return Fault("fragment-path", "`feature` cannot be combined with an axis", "Narrow the fragment with `match`.")
    if len(axes) > 1 and len(axes) != len(values):
        cause = f"The folder names {len(axes)} axes, but the file names {counted(len(values), 'value')}"
        return Fault("fragment-path", cause, "Name one value for each axis.")
    for axis, value in path.pairs:
        declared = matrix.declared_values(image, axis)
        if declared is None:
            advice = matrix.declared_words("axes", list(image.axes))
            return Fault(
                "unknown-axis", f"The matrix has no axis {quoted(axis)}, which this file's folder names", advice
            )
        if value not in declared:
            cause = f"{matrix.undeclared_value(axis, value)}, which this file's name holds"
            return Fault("unknown-axis-value", cause, matrix.declared_words("values", declared))
    if path != _in_order(image, path.pairs, composite=len(axes) > 1):
        if len(axes) > 1:
            return Fault("fragment-path", "The folder must name distinct axes in the order of the matrix", "")
        return Fault("fragment-path", f"The file must name distinct values in the order of {quoted(axes[0])}", "")
    return None


def _in_order(image: Image, pairs: list[tuple[str, str]], composite: bool) -> FragmentPath:
    if composite:
        chosen = dict(pairs)
        axes = [axis for axis in image.axes if axis in chosen]
        values = [chosen[axis] for axis in axes]
    else:
        axes, named = [pairs[0][0]], {value for _, value in pairs}
        values = sorted(named, key=(matrix.declared_values(image, axes[0]) or ()).index)
    return FragmentPath(PREFIX + "+".join(axes), "+".join(values) + SUFFIX)


def report_fault(image: Image, files: Files, path: FragmentPath, fault: Fault, document: Document) -> None:
    if any(matrix.is_vague(image, axis) for axis in path.axes):
        return
    advice, fixes = _renaming(image, files, path, _likely(image, path))
    image.findings.add(fault.code, document.line(0), fault.cause, advice or fault.advice, fixes=fixes)


def _likely(image: Image, path: FragmentPath) -> FragmentPath | None:
    """The path with its misspellings corrected and its parts in order."""
    pairs = []
    for axis, value in path.pairs:
        axis = axis if matrix.declared_values(image, axis) is not None else nearest(axis, [*image.axes, FEATURE]) or ""
        declared = matrix.declared_values(image, axis) or ()
        meant = value if value in declared else nearest(value, declared)
        if meant is None:
            return None
        pairs.append((axis, meant))
    composite = len(path.axes) > 1
    if composite and (len(path.axes) != len(path.values) or len(dict(pairs)) < len(pairs) or FEATURE in dict(pairs)):
        return None
    return _in_order(image, pairs, composite)


def _renaming(image: Image, files: Files, old: FragmentPath, new: FragmentPath | None) -> tuple[str, list[Fix]]:
    if new is None or new.name in files.entries(os.path.join(image.folder, new.folder)):
        return "", []
    move = Move(os.path.join(image.folder, *old), os.path.join(image.folder, *new))
    return f"Rename it to {quoted(new.label)}.", [Fix(f"Rename to {quoted(new.label)}", [move])]


def report_ignored(image: Image, files: Files) -> None:
    """Files that look like fragments but are not read, unless something includes them."""
    for path in _listed(image, files):
        stem, extension = os.path.splitext(path.name)
        if extension == SUFFIX or extension.lower() not in (".yml", SUFFIX):
            continue
        real = files.real(os.path.join(image.folder, *path))
        if real not in image.documents and isinstance(document := files.read(real), Document):
            image.read(nothing(document))
            advice, fixes = _renaming(image, files, path, _likely(image, FragmentPath(path.folder, stem + SUFFIX)))
            cause = "tailor ignores this file, because a fragment's name must end in `.yaml`"
            image.findings.add("ignored-file", document.line(0), cause, advice, fixes=fixes)


def mentions(image: Image, path: FragmentPath, layer: Layer) -> Iterator[PathMention]:
    position = len(layer.path) - len(path.label) + len(PREFIX)
    for axis in path.axes:
        if axis != FEATURE:
            yield PathMention(image.symbol("axis", axis), layer, position, position + len(axis))
        position += len(axis) + 1
    for axis, value in path.pairs:
        yield PathMention(image.symbol("value", value, axis), layer, position, position + len(value))
        position += len(value) + 1
