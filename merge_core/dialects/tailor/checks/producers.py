"""References between images: that they exist, form no circle, and pair each cell with exactly one other."""

from dataclasses import replace

from merge_core.base.codes import Code
from merge_core.base.graphs import circle_in_words
from merge_core.db.queries import Files
from merge_core.dialects.tailor import dependencies
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import merged_image
from merge_core.dialects.tailor.checks.pairing import Product, pairing_faults
from merge_core.dialects.tailor.format.fields import FORMAT
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.needs import Need, needs_of
from merge_core.dialects.tailor.skipping import softened_in_skipped_cells
from merge_core.model.analysis import Root
from merge_core.syntax.nodes import at, scalars_of


def check_producers(image: Image, files: Files) -> None:
    manifest = image.manifest
    needs = needs_of(image)
    if not needs or (manifest and not manifest.parses):
        return
    members = files.ask(manifests.members, manifest.path) if manifest else {image.name: image.root}
    circles = files.ask(dependencies.circles, manifest.path) if manifest else {}
    for need in needs:
        node, name = need.image
        if name not in members:
            _report_unknown(image, need, members)
        elif way_back := dependencies.shortest_way(circles, name, image.name):
            cause = f"Images depend on each other in a circle: {circle_in_words([image.name, *way_back[:-1]])}"
            image.findings.add(Code.DEPENDENCY_CYCLE, node.span, cause)
        elif need.paired and (need.output is None or need.output.text in FORMAT.choices):
            product = files.ask(_product, members[name])
            for fault in pairing_faults(image, need, product) if product else ():
                image.findings.take(softened_in_skipped_cells(fault, image.skipped))


def _product(files: Files, root: Root) -> Product | None:
    image = merged_image(files, root)
    if image is None:
        return None
    return Product(image.space.axes, image.architectures, image.formats, image.findings.has_errors)


def _report_unknown(image: Image, need: Need, members: dict[str, Root]) -> None:
    # An image whose name cannot be read at the moment may be the one.
    if manifests.NAMELESS in members:
        return
    others = [name for name in members if name != image.name]
    fault = manifests.unknown_name(need.image.node, need.image.text, "image", others)
    fault.cells = need.cells
    image.findings.take(fault)


def check_exports(workspace: Image, files: Files) -> None:
    """Warn of the names under `export.images` in tailor.yaml that no image has."""
    manifest = workspace.manifest
    if manifest and manifest.parses:
        for node in scalars_of(at(manifest.root, "export", "images")):
            members = files.ask(manifests.members, manifest.path)
            if node.text not in members and manifests.NAMELESS not in members:
                problem = manifests.unknown_name(node, node.text, "image", list(members))
                workspace.findings.take(replace(problem, severity="warning"))
