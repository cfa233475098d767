"""Changes to what reaches a build besides the merged results: settings, outputs and input files.

Each function takes masks that are numbered alike on both sides. A notice comes with the cells that it makes stale.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from merge_core.base.cells import CellSpace, cells_by, split_among, without
from merge_core.ide.diff.changes import Notice, Reach
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import BuildInputs, NamedFile, Setting
from merge_core.model.paths import KeyPath
from merge_core.model.secrecy import Secrecy
from merge_core.secrets.search import masked

# Returns the files at or under a path that are not as they were, each with what became of it.
ChangesAt = Callable[[str], Mapping[str, str]]


def renumbered(inputs: BuildInputs, renumber: Callable[[int], int]) -> BuildInputs:
    return replace(
        inputs,
        settings=[setting._replace(cells=renumber(setting.cells)) for setting in inputs.settings],
        files=[file._replace(cells=renumber(file.cells)) for file in inputs.files],
        outputs={output: renumber(cells) for output, cells in inputs.outputs.items()},
        skipped=renumber(inputs.skipped),
    )


def changed_outputs(old: BuildInputs, new: BuildInputs, cells: int) -> dict[str, int]:
    """Return, by an output's name, the cells in which it is new or has other settings."""
    changed = ((output[0], without(own & cells, old.outputs.get(output, 0))) for output, own in new.outputs.items())
    return cells_by((name, own) for name, own in changed if own)


def skip_changes(old: BuildInputs, new: BuildInputs, space: CellSpace, cells: int) -> Iterator[tuple[Notice, int]]:
    """Find the cells that join or leave the build. One that was left out has no artifact yet, so it is stale."""
    if built := without(old.skipped & cells, new.skipped):
        message = "is built now, and was skipped or no member of the workspace"
        yield Notice("setting-changed", message, Reach.of(space, built), KeyPath(("skip",)), "true", "false"), built
    if dropped := without(new.skipped & cells, old.skipped):
        message = "is no longer built, as it is skipped or no member of the workspace"
        yield Notice("setting-changed", message, Reach.of(space, dropped), KeyPath(("skip",)), "false", "true"), 0


def setting_changes(
    old: Iterable[Setting], new: Iterable[Setting], space: CellSpace, cells: int, secrecy: Secrecy
) -> Iterator[tuple[Notice, int]]:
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
                yield notice, part if setting.affects_artifact else 0


def _by_topic(settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    found: dict[str, list[Setting]] = {}
    for setting in settings:
        found.setdefault(setting.topic, []).append(setting)
    return found


def _split(settings: list[Setting], cells: int) -> Iterator[tuple[Setting | None, int]]:
    return split_among(((setting, setting.cells) for setting in settings), cells)


def unmerged_files(analysis: Analysis, files: Iterable[NamedFile]) -> list[NamedFile]:
    """Leave out base configs and package lists, in the cells whose effective config shows all that they do."""
    inexact = analysis.inheritance.inexact_cells if analysis.inheritance else -1
    return [file._replace(cells=file.cells & inexact) if file.field.is_inherited else file for file in files]


def file_changes(
    analysis: Analysis,
    old: Iterable[NamedFile],
    new: Iterable[NamedFile],
    changes_at: ChangesAt,
    space: CellSpace,
    cells: int,
) -> Iterator[tuple[Notice, int]]:
    """Find the changed input files, for the cells that named them before. In others, naming them is the change."""
    named_before = cells_by((file.path, file.cells) for file in old)
    found: dict[tuple[str, str], tuple[KeyPath, int]] = {}
    for file in new:
        for path, verb in changes_at(file.path).items():
            if file.only_forces_rebuild and path in analysis.documents:
                continue  # a layer or an include: its changes are among those of the values
            if own := file.cells & named_before.get(file.path, 0) & cells:
                at, known = found.get((path, verb), (file.at, 0))
                found[path, verb] = at, known | own
    for (path, verb), (at, own) in found.items():
        yield Notice("file-changed", f"file {analysis.label(path)} {verb}", Reach.of(space, own), at, path=path), own


def other_files(
    analysis: Analysis, old: Iterable[NamedFile], new: Iterable[NamedFile], space: CellSpace, cells: int
) -> Iterator[tuple[Notice, int]]:
    """Find cells whose unchanged text now names another file, as after tailor.yaml has moved."""
    named_before = cells_by((file.path, file.cells) for file in old)
    for file in new:
        if own := without(file.cells & cells, named_before.get(file.path, 0)):
            message = f"file {analysis.label(file.path)} is read now"
            yield Notice("file-changed", message, Reach.of(space, own), file.at, path=file.path), own
