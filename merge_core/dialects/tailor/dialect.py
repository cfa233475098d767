"""Describes tailor to the core: which files are its own, and how an image is loaded and checked."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from merge_core.analysis.dialect import Dialect
from merge_core.analysis.missing_files import check_missing_files
from merge_core.db.database import Database
from merge_core.dialects.customizer.effective import effective_config
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import load_root
from merge_core.dialects.tailor.checks.likely_mistakes import explain_likely_mistakes
from merge_core.dialects.tailor.checks.lints import report_needless_writes
from merge_core.dialects.tailor.checks.producers import check_exports, check_producers
from merge_core.dialects.tailor.checks.references import check_references
from merge_core.dialects.tailor.checks.repeated_values import report_repeated_values
from merge_core.dialects.tailor.checks.unused_files import check_unused_files
from merge_core.dialects.tailor.checks.variables import report_unused_params
from merge_core.dialects.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.dialects.tailor.ignored_images import diagnostics_as_tailor_sees_it
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.manifest import DIALECT
from merge_core.dialects.tailor.names import occurrences_of
from merge_core.dialects.tailor.recognition import is_image, is_manifest
from merge_core.model.analysis import Root

_NEIGHBOURHOOD = 3  # how many folders above a lone file are searched for images that include it


class TailorDialect(Dialect[Image]):
    name = DIALECT
    # This is a plain function so that the images which depend on another can ask for the same merge.
    load = staticmethod(load_root)

    def roots_in(self, db: Database, folder: str) -> Iterator[Root]:
        listing = db.entries(folder)
        path = os.path.join(folder, MANIFEST_FILE)
        if listing.get(MANIFEST_FILE) == "file" and is_manifest(db, path):
            yield Root(DIALECT, path)
            yield from manifests.inline_roots(db.query(manifests.load, path))
        if listing.get(IMAGE_FILE) == "file" and is_image(db, folder):
            yield Root(DIALECT, os.path.join(folder, IMAGE_FILE))

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        yield from super().roots_near(db, path)
        yield self._neighbours(db, [str(folder) for folder in PurePath(path).parents])

    def _neighbours(self, db: Database, above: list[str]) -> Iterator[Root]:
        if above and (manifest := manifests.path_above(db, above[0])):
            yield from db.query(manifests.member_roots, manifest)
        for parent in above[:_NEIGHBOURHOOD]:
            yield from self.roots_in(db, parent)
            for name, kind in db.entries(parent).items():
                if kind == "folder" and manifests.exists(db, os.path.join(parent, name, IMAGE_FILE)):
                    yield from self.roots_in(db, os.path.join(parent, name))

    def index_names(self, analysis: Image, db: Database) -> None:
        analysis.recorded_occurrences += occurrences_of(analysis, db)

    def inherit(self, analysis: Image, db: Database) -> Image:
        return effective_config(analysis, db)

    def check(self, analysis: Image, db: Database) -> None:
        if analysis.layers:
            self._check_image(analysis, db)
        else:
            check_exports(analysis, db)
        # A problem in tailor.yaml stops every image under it.
        if analysis.manifest:
            analysis.findings.extend(analysis.manifest.findings)

    def _check_image(self, effective: Image, db: Database) -> None:
        image = effective.as_written  # tailor itself reads no base config or package list.
        if not image.is_preliminary:
            report_unused_params(image)
            report_needless_writes(image)
        check_references(image)
        check_producers(image, db)
        check_missing_files(image, db)
        check_unused_files(image, db)
        if self.settings.image_customizer:
            # The import is put off because `render` does not need the rules.
            from merge_core.dialects.tailor.checks.customizer_flags import check_with_customizer

            check_with_customizer(effective, db)
        explain_likely_mistakes(image)
        if not image.is_preliminary:
            report_repeated_values(image)

    def adjust_diagnostics(self, analysis: Image, db: Database) -> None:
        if analysis.layers:
            analysis.diagnostics = diagnostics_as_tailor_sees_it(analysis, db)
