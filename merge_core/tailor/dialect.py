"""Which files are tailor's, and the whole analysis of an image or a tailor.yaml."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from merge_core.base.cells import Axis
from merge_core.base.findings import Findings
from merge_core.base.text import Document
from merge_core.files.queries import Files
from merge_core.model.analysis import Analysis, Mention, Outline, Root, Settings
from merge_core.syntax.nodes import at, scalars_of
from merge_core.syntax.syntax_faults import STOPPING_CODES
from merge_core.tailor import manifest as manifests
from merge_core.tailor.build import build
from merge_core.tailor.checks.payload import Payload
from merge_core.tailor.checks.producers import check_producers
from merge_core.tailor.checks.references import check_references
from merge_core.tailor.customizer.check import ConfigCheck
from merge_core.tailor.customizer.schema import CONFIG
from merge_core.tailor.format import fields
from merge_core.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.tailor.image import Image
from merge_core.tailor.layers.fragment_paths import PREFIX
from merge_core.tailor.manifest import DIALECT, Manifest

_TELLTALE = re.compile(r"(^|[\r\n])(matrix|base|config):")
_NEIGHBOURHOOD = 3  # how many folders above a lone file are searched for images that include it


def _is_ours(files: Files, folder: str) -> bool:
    """Other tools use the name image.yaml too."""
    path = os.path.join(folder, IMAGE_FILE)
    if not manifests.exists(files, path):
        return False
    read = files.read(path)
    return (
        # Without its NULs, UTF-16 is still recognised, and can be reported.
        (isinstance(read, Document) and _TELLTALE.search(read.text.replace("\0", "").lstrip("\ufffd")) is not None)
        or any(name.startswith(PREFIX) and kind != "file" for name, kind in files.entries(folder).items())
        or manifests.path_above(files, folder) is not None
    )


def roots_in(files: Files, folder: str, settings: Settings) -> Iterator[Root]:
    listing = files.entries(folder)
    if listing.get(MANIFEST_FILE) == "file":
        path = os.path.join(folder, MANIFEST_FILE)
        yield Root(DIALECT, path)
        yield from manifests.inline_roots(files.ask(manifests.load, path))
    if listing.get(IMAGE_FILE) == "file" and _is_ours(files, folder):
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


def analyse(files: Files, root: Root, settings: Settings, frame: Sequence[Axis] = ()) -> Analysis | None:
    folder, name = os.path.split(root.path)
    if name == MANIFEST_FILE:
        if not manifests.exists(files, root.path):
            return None
        manifest = files.ask(manifests.load, root.path)
        if not root.name:
            return _analyse_manifest(files, root, manifest)
        if int(root.name) >= len(manifest.inline):
            return None
    elif not _is_ours(files, folder):
        return None
    image = build(files, root, frame)
    check_references(image)
    check_producers(image, files)
    payload = Payload(image, files)
    payload.link_fields()
    if config := image.tree.get("config"):
        ConfigCheck(image, payload, settings.image_customizer).check(config, CONFIG)
    return _finish(image, files)


def _analyse_manifest(files: Files, root: Root, manifest: Manifest) -> Analysis:
    workspace = Image(root, MANIFEST_FILE, manifest.folder, manifest=manifest)
    for node in scalars_of(at(manifest.root, "export", "images")) if not manifest.broken else ():
        members = files.ask(manifests.members, manifest.path)
        workspace.mentions.append(Mention(manifest.symbol("image", node.text), node.content))
        if node.text not in members and "" not in members:
            fault = manifests.unknown_name(node, node.text, "image", list(members))
            workspace.findings.take(replace(fault, severity="warning"))
    workspace.space.selected = 0
    workspace.outlines.append(Outline(manifest.root, fields.MANIFEST))
    return _finish(workspace, files)


def _finish(image: Image, files: Files) -> Analysis:
    if manifest := image.manifest:
        image.findings.extend(manifest.findings)
        image.mentions += manifest.mentions
        image.read(manifest.root)
    # What was recovered from a file that doesn't parse serves hover and completion, but proves nothing.
    diagnostics = [
        found
        for found in image.findings.diagnostics(image.space)
        if found.span.document not in image.broken or found.code in STOPPING_CODES
    ]
    image.diagnostics, image.failed = diagnostics, any(found.severity == "error" for found in diagnostics)
    if manifest and not manifest.broken and os.path.basename(image.root.path) == IMAGE_FILE:
        _mind_membership(image, files, manifest)
    return image


def _mind_membership(image: Image, files: Files, manifest: Manifest) -> None:
    """tailor never loads an image that is no member, so nothing in it makes tailor refuse the workspace."""
    excluded = manifest.excludes(image.folder)
    if manifest.lists(files, image.folder) and not excluded:
        return
    image.diagnostics = [
        replace(found, severity="warning") if found.severity == "error" else found
        for found in image.diagnostics
        if found.span.path != manifest.root.document.path
    ]
    if not excluded:
        note = Findings()
        cause = f"tailor does not build this image, because it is no member of {image.label(manifest.path)}"
        deliberate = at(manifest.root, "images", "members") is not None
        note.add(
            "ignored-file",
            image.definition.document.line(0),
            cause,
            "List its folder under `images.members`.",
            severity="info" if deliberate else None,
        )
        image.diagnostics += note.diagnostics(image.space)
