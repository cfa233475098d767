"""Which files are plain configs: those that a user names, on the command line or by the setting `plainConfigs`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch

from merge_core.base.cells import Axis
from merge_core.db.queries import Files
from merge_core.db.sources import Unreadable
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.dialects.customizer.plain.build import build
from merge_core.dialects.customizer.plain.globs import patterns_in
from merge_core.model.analysis import Analysis, Root, Settings

DIALECT = "plain"


def root_of(real_path: str) -> Root:
    """Take a file as a plain config, whatever it holds and even if another root reads it too."""
    return Root(DIALECT, real_path)


def looks_like_a_config(files: Files, real_path: str) -> bool:
    return recognition.looks_like_a_config(go_yaml.load(real_path, files.read(real_path)))


def roots_in(files: Files, folder: str, settings: Settings) -> Iterator[Root]:
    if not settings.plain_configs:
        return
    patterns = patterns_in(folder, settings.plain_configs, settings.folders)
    if not patterns:
        return
    for name, kind in files.entries(folder).items():
        if kind == "file" and any(fnmatch(name, pattern) for pattern in patterns):
            real = files.real(os.path.join(folder, name))
            if not files.ask(_is_package_list, real):
                yield root_of(real)


def _is_package_list(files: Files, real_path: str) -> bool:
    return recognition.is_package_list(go_yaml.load(real_path, files.read(real_path)))


def roots_near(files: Files, path: str, settings: Settings) -> Iterator[Iterable[Root]]:
    if settings.plain_configs:
        real = files.real(path)
        yield [root for root in roots_in(files, os.path.dirname(path), settings) if root.path == real]


def analyse(files: Files, root: Root, settings: Settings, frame: Sequence[Axis] = ()) -> Analysis | None:
    read = files.read(root.path)
    if isinstance(read, Unreadable) and read.missing:
        return None
    return build(files, root, go_yaml.load(root.path, read), settings)
