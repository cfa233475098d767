"""Describes plain Image Customizer files to the core. They are found by their content, or by `plainConfigs`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.analysis.missing_files import check_missing_files
from merge_core.base import globs
from merge_core.base.codes import Code
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.plain import go_yaml, recognition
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
        for name, kind in db.entries(folder).items():
            if kind == "file" and (root := self._root_at(db, folder, name)):
                yield root

    def roots_near(self, db: Database, path: str) -> Iterator[Iterable[Root]]:
        root = self._root_at(db, *os.path.split(path))
        yield [root] if root else []

    def _root_at(self, db: Database, folder: str, name: str) -> Root | None:
        path = os.path.join(folder, name)
        # tailor hides its working copies of configs.
        if name.endswith((".yaml", ".yml")) and not name.startswith(".") and db.query(_is_recognised, path):
            return root_of(db.real(path))
        for glob in self.settings.plain_configs:
            pattern = os.path.expanduser(glob.removeprefix("${workspaceFolder}/"))
            bases = self.settings.folders or map(str, PurePath(path).parents)
            if any(globs.is_matched(path, [pattern], base) for base in bases):
                root = root_of(db.real(path))
                if not globs.has_wildcards(pattern) or db.query(_is_empty_or_like_a_config, root.path):
                    return root
        return None

    def root_for_file(self, db: Database, path: str) -> Root | None:
        return root_of(path) if recognition.looks_like_a_config(go_yaml.load(path, db.read(path))) else None

    def keeps_edited_root(self, db: Database, root: Root) -> bool:
        file = go_yaml.load(root.path, db.read(root.path))
        return not (file.is_complete and file.root.kind == "map") or recognition.looks_like_a_config(file)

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


def _is_recognised(db: Database, path: str) -> bool:
    read = db.read(path)
    return isinstance(read, Document) and recognition.is_recognised(read)


def _is_empty_or_like_a_config(db: Database, path: str) -> bool:
    if not path.endswith((".yaml", ".yml", ".json")) and not db.query(_is_recognised, path):
        return False
    file = go_yaml.load(path, db.read(path))
    return not file.root.document.text.strip() or recognition.looks_like_a_config(file)
