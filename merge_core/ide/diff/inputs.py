"""Changes to what reaches a build besides the merged results: settings and payload files."""

from collections.abc import Callable, Iterable, Iterator

from merge_core.base.cells import CellSpace, without
from merge_core.ide.diff.changes import Notice, Reach
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import NamedFile, Setting
from merge_core.model.paths import At
from merge_core.model.secrecy import Secrecy
from merge_core.secrets.search import masked

# The files at or under a path that are not as they were, each with what became of it.
ChangesAt = Callable[[str], Iterable[tuple[str, str]]]


def setting_changes(
    old: Iterable[Setting], new: Iterable[Setting], space: CellSpace, cells: int, secrecy: Secrecy
) -> Iterator[tuple[Notice, int]]:
    """The masks of both sides must be numbered alike."""
    before, after = _by_topic(old), _by_topic(new)
    for topic in after | before:
        for earlier, own in _split(before.get(topic, []), cells):
            for later, part in _split(after.get(topic, []), own):
                setting = later or earlier
                if setting is None or (earlier and later and earlier.value == later.value):
                    continue
                texts = [side and (side.value if secrecy.is_shown else masked(side.value)) for side in (earlier, later)]
                message = f"{setting.at}: {' → '.join('not set' if text is None else text for text in texts)}"
                notice = Notice("setting-changed", message, Reach.of(space, part), setting.at, texts[0], texts[1])
                notice.source = later.span if later else None
                yield notice, part


def _by_topic(settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    found: dict[str, list[Setting]] = {}
    for setting in settings:
        found.setdefault(setting.topic, []).append(setting)
    return found


def _split(settings: list[Setting], cells: int) -> Iterator[tuple[Setting | None, int]]:
    for setting in settings:
        if own := setting.cells & cells:
            yield setting, own
            cells = without(cells, own)
    if cells:
        yield None, cells


def file_changes(
    analysis: Analysis,
    old: Iterable[NamedFile],
    new: Iterable[NamedFile],
    changes_at: ChangesAt,
    space: CellSpace,
    cells: int,
) -> Iterator[tuple[Notice, int]]:
    """Only for cells that named the file before. In the others, that they now do is the change."""
    named_before: dict[str, int] = {}
    for file in old:
        named_before[file.path] = named_before.get(file.path, 0) | file.cells
    found: dict[tuple[str, str], tuple[At, int]] = {}
    for file in new:
        for path, verb in changes_at(file.path):
            if file.only_forces_rebuild and path in analysis.documents:
                continue  # a layer or an include: what it changes has been told
            if own := file.cells & named_before.get(file.path, 0) & cells:
                at, known = found.get((path, verb), (file.at, 0))
                found[path, verb] = at, known | own
    for (path, verb), (at, own) in found.items():
        yield Notice("file-changed", f"file {analysis.label(path)} {verb}", Reach.of(space, own), at, path=path), own
