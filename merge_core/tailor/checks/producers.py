"""References between images: that they exist, form no cycle, and pair each cell with exactly one other."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from merge_core.base.cells import Axis, CellSpace, without
from merge_core.base.words import listed, quoted, shorten
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.model.analysis import Mention, Root, Symbol
from merge_core.syntax.nodes import Node, at, entries_of, items_of, scalar_at, scalars_of, string_of
from merge_core.tailor import manifest as manifests
from merge_core.tailor.build import build
from merge_core.tailor.checks.targets import strings
from merge_core.tailor.format.fields import FORMAT
from merge_core.tailor.image import Image


class Choice(NamedTuple):
    node: Node
    text: str


@dataclass
class Need:
    """What some cells of an image take from another."""

    image: Choice
    cells: int
    paired: bool = True  # not for `dependsOn`, which only orders the builds, or for what is malformed
    output: Choice | None = None
    pins: dict[str, tuple[Node, Choice]] = field(default_factory=dict)


class Product(NamedTuple):
    """All that other images see of one. While it stays equal, they need not be analysed again."""

    axes: tuple[Axis, ...]
    architectures: dict[str, int]
    formats: list[tuple[str, int]]
    needs: list[str]
    failed: bool


def _product(files: Files, root: Root) -> Product:
    image = build(files, root)
    needs = sorted({need.image.text for need in _needs(image)})
    return Product(image.space.axes, image.architectures, image.formats, needs, image.findings.has_errors)


def _needs(image: Image) -> Iterator[Need]:
    every = image.space.selected
    for node in scalars_of(at(image.definition, "dependsOn")):
        yield Need(Choice(node, node.text), every, paired=False)
    for item in items_of(at(image.definition, "inputs")):
        if name := scalar_at(item, "image"):
            output = scalar_at(item, "output")
            pins = {key.label: (key, Choice(value, value.label)) for key, value in entries_of(at(item, "cell"))}
            sound = "inputs" not in image.vague_fields
            yield Need(Choice(name, name.text), every, sound, Choice(output, output.text) if output else None, pins)
    yield from _base_needs(image)


def _base_needs(image: Image) -> list[Need]:
    """One for each distinct combination of image, output and pins."""
    needs = [Need(Choice(w.value, text), cells) for w, text, cells in strings(image, image.tree.get("base", "image"))]
    pinned = image.tree.get("base", "cell")
    for slot in (image.tree.get("base", "output"), *(pinned.keyed() if pinned else ())):
        split = []
        for need in needs:
            rest = need.cells
            for write, text, cells in strings(image, slot):
                if slot and (shared := cells & need.cells):
                    choice, rest = Choice(write.value, text), without(rest, shared)
                    pins = {slot.name or "": (write.key or write.node, choice)} if slot.parent is pinned else {}
                    split.append(Need(need.image, shared, True, need.output if pins else choice, need.pins | pins))
            split += [Need(need.image, rest, True, need.output, need.pins)] if rest else []
        needs = split
    for slot in pinned.walk() if pinned else ():
        for write in slot.writes:
            if write.survives and (write.kind != "map" if slot is pinned else string_of(write.value) is None):
                needs = [replace(need, paired=False) if need.cells & write.survives else need for need in needs]
    return needs


def check_producers(image: Image, files: Files) -> None:
    manifest = image.manifest
    for need in _needs(image) if not (manifest and manifest.broken) else ():
        members = files.ask(manifests.members, manifest.path) if manifest else {image.name: image.root}
        node, name = need.image
        if manifest and node.label == name:
            image.mentions.append(Mention(manifest.symbol("image", name), node.content))
        if name not in members:
            # An image whose name can't be read at the moment may be the one.
            if "" not in members:
                fault = manifests.unknown_name(node, name, "image", [other for other in members if other != image.name])
                fault.cells = need.cells
                image.findings.take(fault)
        elif chain := _way_back(files, members, name, image.name):
            cause = f"Images depend on each other in a circle: {' → '.join(map(shorten, [image.name, *chain]))}"
            image.findings.add("dependency-cycle", node.span, cause)
        elif need.paired and (need.output is None or need.output.text in FORMAT.choices):
            _check_pairing(image, need, members[name], files.ask(_product, members[name]))


def _way_back(files: Files, members: dict[str, Root], start: str, goal: str) -> list[str]:
    came_from, pending = {start: ""}, deque([start])
    while pending:
        name = pending.popleft()
        if name == goal:
            chain = [name]
            while chain[0] != start:
                chain.insert(0, came_from[chain[0]])
            return chain
        for needed in files.ask(_product, members[name]).needs:
            if needed in members and needed not in came_from:
                came_from[needed] = name
                pending.append(needed)
    return []


def _check_pairing(image: Image, need: Need, root: Root, product: Product) -> None:
    for axis, (key, (node, text)) in need.pins.items():
        image.mentions.append(Mention(Symbol("axis", axis, root), key.content))
        if node.label == text:
            image.mentions.append(Mention(Symbol("value", text, root, axis), node.content))
    if product.failed or (candidates := _with_format(image, need, product)) is None:
        return
    space, name = CellSpace(product.axes), quoted(need.image.text)
    built = product.architectures["amd64"] | product.architectures["arm64"]
    values = {axis.name: space.values_in(axis.name, built) for axis in space.axes}
    is_axis = "arch" in values
    values.setdefault("arch", [arch for arch, cells in product.architectures.items() if cells])
    if not _pins_exist(image, need, values):
        return
    # Consumer cells that are left with the same candidates stay together, so equal matrices cost no product.
    groups = {candidates: need.cells}
    free = []
    for axis in sorted(values, key=lambda axis: axis != "arch"):
        if axis in need.pins:
            wanted = {need.pins[axis][1].text: need.cells}
        elif axis == "arch":
            wanted = image.architectures
        elif axis in image.axes:
            wanted = {value: image.space.where(axis, value) for value in image.axes[axis]}
        else:
            free += [axis] * (len(values[axis]) > 1)
            continue
        narrowed: dict[tuple[int, int], int] = {}
        for (once, twice), cells in groups.items():
            for value, having in wanted.items():
                if axis == "arch" and not is_axis:
                    left = (once & product.architectures[value], twice & product.architectures[value])
                else:
                    left = (space.section(axis, value, once), space.section(axis, value, twice))
                if cells & having:
                    narrowed[left] = narrowed.get(left, 0) | cells & having
        groups = narrowed
    for (once, twice), cells in groups.items():
        if not once:
            cause, advice = (
                f"{name} builds no cell that pairs with this image's",
                "Pin the axes that differ under `cell`.",
            )
        elif once.bit_count() > 1 or twice:
            cause = f"More than one cell of {name} pairs with this image's"
            advice = f"Pin {listed(free, 'and')} under `cell`." if free else "It lists that format twice."
        else:
            continue
        image.findings.add("producer-cell", need.image.node.span, cause, advice, cells=cells)


def _with_format(image: Image, need: Need, product: Product) -> tuple[int, int] | None:
    """The producer's cells that build the wanted format, and those that do so twice."""
    formats = list(dict.fromkeys(name for name, _ in product.formats))
    wanted = need.output.text if need.output else formats[0] if len(formats) == 1 else None
    if wanted not in formats:
        name = quoted(need.image.text)
        cause = f"{name} builds no {quoted(wanted)}" if wanted else f"{name} does not build exactly one format"
        span, advice = (need.output or need.image).node.span, f"Set `output` to {listed(formats)}." if formats else ""
        image.findings.add("producer-cell", span, cause, advice, cells=need.cells)
        return None
    once = twice = 0
    for name, cells in product.formats:
        if name == wanted:
            twice, once = twice | once & cells, once | cells
    return once, twice


def _pins_exist(image: Image, need: Need, values: dict[str, list[str]]) -> bool:
    sound = True
    for axis, (key, (node, text)) in need.pins.items():
        if axis not in values or text not in values[axis]:
            culprit, known = (node, values[axis]) if axis in values else (key, list(values))
            lacking = f"cell with {quoted(f'{axis}={text}')}" if axis in values else f"axis {quoted(axis)}"
            advice, fixes = edits.suggestion(culprit, known, f"It has {listed(known, 'and')}.")
            cause = f"{quoted(need.image.text)} has no {lacking}"
            image.findings.add("producer-cell", culprit.span, cause, advice, cells=need.cells, fixes=fixes)
            sound = False
    return sound
