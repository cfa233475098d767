"""Describes plain Image Customizer files to the core. They are found by their content, or by `plainConfigs`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from merge_core.analysis.dialect import Dialect
from merge_core.analysis.missing_files import check_missing_files
from merge_core.base import globs
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import PLAIN, ConfigAnalysis, load_plain_file
from merge_core.dialects.customizer.effective import effective_config
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.model.analysis import Root


class PlainConfigDialect(Dialect[ConfigAnalysis]):
    name = PLAIN
    is_fallback = True
    load = staticmethod(load_plain_file)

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

    def inherit(self, analysis: ConfigAnalysis, db: Database) -> ConfigAnalysis:
        return effective_config(analysis, db)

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
