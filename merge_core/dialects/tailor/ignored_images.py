"""Turns the errors of an image that tailor ignores into warnings, as they cannot make it refuse the workspace."""

import os
from dataclasses import replace

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent
from merge_core.base.findings import Diagnostic, Finding, diagnostic_of, is_silenced, is_silenced_at
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor import dependencies
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.manifest import Manifest, is_skipped
from merge_core.editing import insertion, snippets, strings
from merge_core.model.analysis import relative_label
from merge_core.syntax.nodes import at


def diagnostics_as_tailor_sees_it(image: Image, db: Database) -> list[Diagnostic]:
    manifest = image.manifest
    if manifest and manifest.parses and os.path.basename(image.root.path) == IMAGE_FILE:
        if manifest.excludes(image.folder):
            return _of_an_image_never_loaded(image, manifest)
        if not manifest.lists(db, image.folder):
            return [*_of_an_image_never_loaded(image, manifest), *_no_member(image, manifest)]
    if not image.failed or not is_skipped(image.definition):
        return image.diagnostics
    if manifest and image.root in db.query(dependencies.wanted, manifest.path):
        return image.diagnostics
    return _of_an_image_never_rendered(image)


def _of_an_image_never_loaded(image: Image, manifest: Manifest) -> list[Diagnostic]:
    own = [found for found in image.diagnostics if found.span.document is not manifest.root.document]
    return _as_warnings(own, "")


def _of_an_image_never_rendered(image: Image) -> list[Diagnostic]:
    """tailor still reads the fields of image.yaml and tailor.yaml."""
    on_loading = [*image.loading_problems, *(image.manifest.findings if image.manifest else ())]
    refused = {(problem.code, problem.span) for problem in on_loading if problem.is_error}
    kept = [found for found in image.diagnostics if (found.code, found.span) in refused]
    others = [found for found in image.diagnostics if (found.code, found.span) not in refused]
    return kept + _as_warnings(others, "tailor skips this image, and refuses this only when it is asked for by name.")


def _as_warnings(diagnostics: list[Diagnostic], reason: str) -> list[Diagnostic]:
    result = []
    for found in diagnostics:
        if found.severity != "error":
            result.append(found)
        elif not is_silenced_at(found.span, found.code):
            result.append(replace(found, severity="warning", advice=f"{found.advice} {reason}".strip()))
    return result


def _no_member(image: Image, manifest: Manifest) -> list[Diagnostic]:
    is_deliberate = at(manifest.root, "images", "members") is not None
    folder = relative_label(image.folder, manifest.folder)
    # Without `members`, tailor takes the folders right below the manifest, which `*` keeps in.
    names = [folder] if is_deliberate else ["*", folder]
    items = [snippets.item_from_text(strings.format_scalar(name, flow=True)) for name in names]
    fix = Fix(
        f"Add {quoted(folder)} to `images.members`",
        lambda: insertion.insert_at(manifest.root, ["images", "members"], items),
        Intent(files=[manifest.root.document.path]),
    )
    note = Finding(
        Code.IGNORED_FILE,
        image.definition.document.line(0),
        f"tailor does not build this image, because it is no member of {image.label(manifest.path)}",
        "List its folder under `images.members`.",
        fixes=[fix],
        severity="info" if is_deliberate else None,
    )
    return [] if is_silenced(note) else [diagnostic_of(note, image.space)]
