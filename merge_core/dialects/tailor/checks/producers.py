"""References between images: that they exist, form no cycle, and pair each cell with exactly one other."""

from dataclasses import replace
from typing import NamedTuple

from merge_core.base.cells import Axis, CellSpace
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.graphs import describe_cycle
from merge_core.base.words import listed, quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor import dependencies
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import merged_image
from merge_core.dialects.tailor.format.fields import FORMAT
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.names import Need, needs_of
from merge_core.editing import fixes
from merge_core.model.analysis import Root
from merge_core.syntax.nodes import at, scalars_of


class Product(NamedTuple):
    """All that other images see of one. While it stays equal, they need not be analysed again."""

    axes: tuple[Axis, ...]
    architectures: dict[str, int]
    formats: list[tuple[str, int]]
    failed: bool


class _Candidates(NamedTuple):
    """Cells of the producer."""

    once: int  # those that build the wanted format
    twice: int  # those of them that list it more than once


def check_producers(image: Image, db: Database) -> None:
    manifest = image.manifest
    needs = needs_of(image)
    if not needs or (manifest and not manifest.parses):
        return
    members = db.query(manifests.members, manifest.path) if manifest else {image.name: image.root}
    cycles = db.query(dependencies.cycles, manifest.path) if manifest else {}
    for need in needs:
        node, name = need.image
        if name not in members:
            _report_unknown(image, need, members)
        elif way_back := dependencies.shortest_way(cycles, name, image.name):
            cause = f"Images depend on each other in a cycle: {describe_cycle([image.name, *way_back[:-1]])}"
            image.findings.add(Code.DEPENDENCY_CYCLE, node.span, cause)
        elif need.paired and (need.output is None or need.output.text in FORMAT.choices):
            product = db.query(_product, members[name])
            for problem in pairing_problems(image, need, product) if product else ():
                image.report_when_built(problem)


def _product(db: Database, root: Root) -> Product | None:
    image = merged_image(db, root)
    if image is None:
        return None
    return Product(image.space.axes, image.architectures, image.formats, image.findings.has_errors)


def _report_unknown(image: Image, need: Need, members: dict[str, Root]) -> None:
    # An image whose name cannot be read at the moment may be the one.
    if manifests.NAMELESS in members:
        return
    others = [name for name in members if name != image.name]
    problem = manifests.unknown_name(need.image.node, need.image.text, "image", others)
    problem.cells = need.cells
    image.findings.take(problem)


def check_exports(workspace: Image, db: Database) -> None:
    """Warn of the names under `export.images` in tailor.yaml that no image has."""
    manifest = workspace.manifest
    if manifest and manifest.parses:
        for node in scalars_of(at(manifest.root, "export", "images")):
            members = db.query(manifests.members, manifest.path)
            if node.text not in members and manifests.NAMELESS not in members:
                problem = manifests.unknown_name(node, node.text, "image", list(members))
                workspace.findings.take(replace(problem, severity="warning"))


def pairing_problems(image: Image, need: Need, product: Product) -> list[Finding]:
    if product.failed:
        return []
    formats = list(dict.fromkeys(name for name, _ in product.formats))
    if problem := _format_problem(need, formats):
        return [problem]

    space = CellSpace(product.axes)
    built = product.architectures["amd64"] | product.architectures["arm64"]
    values = {axis.name: space.values_in(axis.name, built) for axis in space.axes}
    # tailor gives every cell an `arch`, whether or not the matrix has that axis.
    values.setdefault("arch", [arch for arch, cells in product.architectures.items() if cells])
    if problems := _pin_problems(need, values):
        return problems

    # For each set of candidates, the image's cells that are left with it. The axes narrow them one by one. Cells
    # that are left with the same candidates stay together, so that two equal matrices do not cost their product.
    groups = {_building(product, need.output.text if need.output else formats[0]): need.cells}
    free_axes = []
    for axis in sorted(values, key=lambda axis: axis != "arch"):
        wanted = _wanted_values(image, need, axis)
        if wanted is not None:
            groups = _narrowed(groups, product, space, axis, wanted)
        elif len(values[axis]) > 1:
            free_axes.append(axis)

    name = quoted(need.image.text)
    for candidates, cells in groups.items():
        if not candidates.once:
            cause = f"{name} builds no cell that pairs with this image's"
            advice = "Pin the axes that differ under `cell`."
        elif candidates.once.bit_count() > 1 or candidates.twice:
            cause = f"More than one cell of {name} pairs with this image's"
            advice = f"Pin {listed(free_axes, 'and')} under `cell`." if free_axes else "It lists that format twice."
        else:
            continue
        problems.append(Finding(Code.PRODUCER_CELL, need.image.node.span, cause, advice, cells))
    return problems


def _format_problem(need: Need, formats: list[str]) -> Finding | None:
    name = quoted(need.image.text)
    advice = f"Set `output` to {listed(formats)}." if formats else ""
    if need.output and need.output.text not in formats:
        cause = f"{name} builds no {quoted(need.output.text)}"
        offered = [fixes.change_to(need.output.node, meant) for meant in formats]
        return Finding(Code.PRODUCER_CELL, need.output.node.span, cause, advice, need.cells, fixes=offered)
    if not need.output and len(formats) != 1:
        cause = f"{name} does not build exactly one format"
        return Finding(Code.PRODUCER_CELL, need.image.node.span, cause, advice, need.cells)
    return None


def _pin_problems(need: Need, values: dict[str, list[str]]) -> list[Finding]:
    problems = []
    for axis, (key, (node, text)) in need.pins.items():
        if axis not in values:
            unknown, known, lacking = key, list(values), f"axis {quoted(axis)}"
        elif text not in values[axis]:
            unknown, known, lacking = node, values[axis], f"cell with {quoted(f'{axis}={text}')}"
        else:
            continue
        advice, offered = fixes.suggestion(unknown, known, f"It has {listed(known, 'and')}.")
        cause = f"{quoted(need.image.text)} has no {lacking}"
        problems.append(Finding(Code.PRODUCER_CELL, unknown.span, cause, advice, need.cells, fixes=offered))
    return problems


def _building(product: Product, wanted_format: str) -> _Candidates:
    once = twice = 0
    for name, cells in product.formats:
        if name == wanted_format:
            twice |= once & cells
            once |= cells
    return _Candidates(once, twice)


def _wanted_values(image: Image, need: Need, axis: str) -> dict[str, int] | None:
    """Map each value of the producer's axis to the cells that ask for it. Return None if any value will do."""
    if axis in need.pins:
        return {need.pins[axis][1].text: need.cells}
    if axis == "arch":
        return image.architectures
    if axis in image.axes:
        return {value: image.space.where(axis, value) for value in image.axes[axis]}
    return None


def _narrowed(
    groups: dict[_Candidates, int], product: Product, space: CellSpace, axis: str, wanted: dict[str, int]
) -> dict[_Candidates, int]:
    is_in_matrix = any(own.name == axis for own in space.axes)
    narrowed: dict[_Candidates, int] = {}
    for (once, twice), cells in groups.items():
        for value, asking in wanted.items():
            if not cells & asking:
                continue
            if is_in_matrix:
                left = _Candidates(space.section(axis, value, once), space.section(axis, value, twice))
            else:
                left = _Candidates(once & product.architectures[value], twice & product.architectures[value])
            narrowed[left] = narrowed.get(left, 0) | (cells & asking)
    return narrowed
