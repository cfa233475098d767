"""References between images: that they exist, form no cycle, and pair each cell with exactly one other."""

from dataclasses import replace

from merge_core.base.codes import Code
from merge_core.base.graphs import describe_cycle
from merge_core.db.database import Database
from merge_core.dialects.tailor import dependencies
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import merged_image
from merge_core.dialects.tailor.checks.pairing import Product, pairing_problems
from merge_core.dialects.tailor.format.fields import FORMAT
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.needs import Need, needs_of
from merge_core.model.analysis import Root
from merge_core.syntax.nodes import at, scalars_of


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
