"""Describes plain Image Customizer files to the core. Users name them, on the command line or in `plainConfigs`."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.analysis.missing_files import check_missing_files
from merge_core.base.codes import Code
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.dialects.customizer.plain.globs import patterns_in
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.merge.merger import Contribution
from merge_core.merge.policy import REPLACE
from merge_core.model.analysis import Root
from merge_core.model.schema import Field, record

# A file's content lies under `config`, where an image has it, so that keys have the same paths in both.
_SCHEMA = record(config=Field(CONFIG, "An Image Customizer configuration."))


class PlainConfigDialect(Dialect[ConfigAnalysis]):
    name = "plain"
    is_fallback = True

    def roots_in(self, db: Database, folder: str) -> Iterator[Root]:
        patterns = patterns_in(folder, self.settings.plain_configs, self.settings.folders)
        for name, kind in db.entries(folder).items() if patterns else ():
            if kind == "file" and any(fnmatch(name, pattern) for pattern in patterns):
                real = db.real(os.path.join(folder, name))
                if not db.query(_is_package_list, real):
                    yield root_of(real)

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        if self.settings.plain_configs:
            real = db.real(path)
            yield [root for root in self.roots_in(db, os.path.dirname(path)) if root.path == real]

    def load(self, db: Database, root: Root) -> LoadedRoot | None:
        read = db.read(root.path)
        if isinstance(read, Unreadable) and read.missing:
            return None
        file = go_yaml.load(root.path, read)
        folder, name = os.path.split(root.path)
        config = ConfigAnalysis(root, os.path.splitext(name)[0], folder, sections={"config": {}}, schema=_SCHEMA)
        config.read(file.written, file.problems, file.is_complete)
        document = file.written.document
        if file.is_complete and file.root.start == file.root.end and "---" not in document.text:
            config.findings.add(Code.INVALID_CONFIG, document.line(0), "Image Customizer refuses an empty file")
        layer = config.add_layer(name, root.path, file.written, config.space.every, "config", CONFIG)
        return LoadedRoot(config, [Contribution(layer, "config", file.root, REPLACE)])

    def check(self, analysis: ConfigAnalysis, db: Database) -> None:
        check_missing_files(analysis, db)
        if self.settings.image_customizer:
            # The import is put off because `render` does not need the rules.
            from merge_core.dialects.customizer.check import check_config

            check_config(analysis, db, Invocation())


def root_of(real_path: str) -> Root:
    """Return the root for a file, whatever it holds and whether or not an image reads it too."""
    return Root(PlainConfigDialect.name, real_path)


def looks_like_a_config(db: Database, real_path: str) -> bool:
    return recognition.looks_like_a_config(go_yaml.load(real_path, db.read(real_path)))


def _is_package_list(db: Database, real_path: str) -> bool:
    return recognition.is_package_list(go_yaml.load(real_path, db.read(real_path)))
