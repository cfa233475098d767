"""Which files are tailor's, and the whole analysis of an image or a tailor.yaml."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

from merge_core.analysis.inputs import index_inputs
from merge_core.checking.missing_files import check_missing_files
from merge_core.db.queries import Files
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import build
from merge_core.dialects.tailor.checks.producers import check_producers
from merge_core.dialects.tailor.checks.references import check_references
from merge_core.dialects.tailor.checks.repeated_values import report_repeated_values
from merge_core.dialects.tailor.checks.unused_files import check_unused_files
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.manifest import DIALECT, Manifest
from merge_core.dialects.tailor.passed_over import diagnostics_as_tailor_sees_it
from merge_core.dialects.tailor.recognition import is_image
from merge_core.model.analysis import Analysis, Mention, Outline, Root, Settings
from merge_core.model.secret_fields import find_secrets
from merge_core.model.secret_messages import masked_diagnostics
from merge_core.syntax.nodes import at, scalars_of

_NEIGHBOURHOOD = 3  # how many folders above a lone file are searched for images that include it


def roots_in(files: Files, folder: str, settings: Settings) -> Iterator[Root]:
    listing = files.entries(folder)
    if listing.get(MANIFEST_FILE) == "file":
        path = os.path.join(folder, MANIFEST_FILE)
        yield Root(DIALECT, path)
        yield from manifests.inline_roots(files.ask(manifests.load, path))
    if listing.get(IMAGE_FILE) == "file" and is_image(files, folder):
        yield Root(DIALECT, os.path.join(folder, IMAGE_FILE))


def roots_near(files: Files, path: str, settings: Settings) -> Iterator[Iterable[Root]]:
    above = [str(folder) for folder in PurePath(path).parents]
    nearest = next((roots for folder in above if (roots := list(roots_in(files, folder, settings)))), [])
    yield nearest
    yield _neighbours(files, above, settings)


def _neighbours(files: Files, above: list[str], settings: Settings) -> Iterator[Root]:
    if above and (manifest := manifests.path_above(files, above[0])):
        yield from files.ask(manifests.member_roots, manifest)
    for parent in above[:_NEIGHBOURHOOD]:
        yield from roots_in(files, parent, settings)
        for name, kind in files.entries(parent).items():
            if kind == "folder" and manifests.exists(files, os.path.join(parent, name, IMAGE_FILE)):
                yield from roots_in(files, os.path.join(parent, name), settings)


def analyse(files: Files, root: Root, settings: Settings) -> Analysis | None:
    folder, name = os.path.split(root.path)
    if name == MANIFEST_FILE:
        if not manifests.exists(files, root.path):
            return None
        manifest = files.ask(manifests.load, root.path)
        if not root.name:
            workspace = _analyse_manifest(files, root, manifest)
            workspace.secrecy = find_secrets(workspace, settings.show_secrets)
            return workspace
        if int(root.name) >= len(manifest.inline):
            return None
    elif not is_image(files, folder):
        return None
    built = files.ask_as_part(build, root)
    image = built.with_own_notes()
    index_inputs(image, files)
    check_references(image)
    check_producers(image, files)
    check_missing_files(image, files)
    check_unused_files(image, files)
    if settings.image_customizer:
        # The import is put off because `render` does not need the rules.
        from merge_core.dialects.tailor.checks.customizer_flags import check_with_customizer

        check_with_customizer(image, files)
    image.secrecy = find_secrets(image, settings.show_secrets)
    report_repeated_values(image)
    _conclude(image)
    image.diagnostics = diagnostics_as_tailor_sees_it(image, files)
    image.diagnostics = masked_diagnostics(image.secrecy, image.diagnostics)
    return image


def _analyse_manifest(files: Files, root: Root, manifest: Manifest) -> Analysis:
    workspace = Image(root, MANIFEST_FILE, manifest.folder, manifest=manifest)
    workspace.space.selected = 0
    workspace.outlines.append(Outline(manifest.root, fields.MANIFEST))
    exported = scalars_of(at(manifest.root, "export", "images"))
    if exported and manifest.parses:
        members = files.ask(manifests.members, manifest.path)
        for node in exported:
            workspace.noted_mentions.append(Mention(manifest.symbol("image", node.text), node.content))
            if node.text not in members and manifests.NAMELESS not in members:
                fault = manifests.unknown_name(node, node.text, "image", list(members))
                workspace.findings.take(replace(fault, severity="warning"))
    index_inputs(workspace, files)
    _conclude(workspace)
    return workspace


def _conclude(image: Image) -> None:
    """A fault in tailor.yaml stops every image under it."""
    if manifest := image.manifest:
        image.findings.extend(manifest.findings)
        image.noted_mentions += manifest.mentions
        image.read(manifest.root)
    image.conclude()
