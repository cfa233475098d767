"""Makes one image of plain Image Customizer files, and proves it before anything is written."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from merge_core.base.cells import CellSpace
from merge_core.base.edits import Create, Refusal
from merge_core.base.errors import UsageError
from merge_core.base.findings import Diagnostic, Findings, diagnostic_of
from merge_core.base.words import counted, joined, quoted
from merge_core.db.sources import FOLDER, MISSING
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing import axes, values
from merge_core.dialects.tailor.importing.image import PLACEHOLDER_BASE, SourceConfig, Wishes, new_image
from merge_core.dialects.tailor.importing.proof import ConfigComparer, lost_comments
from merge_core.dialects.tailor.manifest import DIALECT
from merge_core.model.analysis import Analysis, Root
from merge_core.model.secret_messages import masked_diagnostics
from merge_core.workspace.reports import shown_path
from merge_core.workspace.workspace import Workspace


class Input(NamedTuple):
    path: str
    axes: Mapping[str, str]  # empty where they are to be drawn from the file names


class BrokenInput(Exception):
    def __init__(self, diagnostics: list[Diagnostic], analyses: list[Analysis]) -> None:
        self.diagnostics = diagnostics
        self.analyses = analyses  # they know what must not be quoted


@dataclass
class Imported:
    files: list[Create]
    image: Analysis  # as it will be once they are written
    cells: list[int]  # of each input
    advice: list[str]  # what is left for the user to do


def import_configs(
    workspace: Workspace, inputs: Sequence[Input], into: str, *, name: str | None, base: str | None, unordered: bool
) -> Imported:
    """Raises UsageError, BrokenInput, or Refusal if the result would not be the same as the files."""
    folder = workspace.files.real(into)
    wishes = Wishes(folder, axes.image_name(name, folder), base and _from_real_folder(workspace, base), unordered)
    _require_room(workspace, [os.path.join(folder, IMAGE_FILE)])
    configs = _read(workspace, inputs)
    texts, lacks_base = new_image(workspace.files, configs, wishes)
    files = [Create(os.path.join(folder, *label.split("/")), text) for label, text in texts.items()]
    _require_room(workspace, [file.path for file in files])

    trial = workspace.with_edits(files)
    image = trial.analysis(Root(DIALECT, os.path.join(folder, IMAGE_FILE)))
    assert image is not None
    cells = _prove(trial, image, configs, unordered)
    return Imported(files, image, cells, [*_strangers(configs), *_advice(image, lacks_base)])


def _from_real_folder(workspace: Workspace, path: str) -> str:
    """The file itself may be a link, which keeps its own name and folder."""
    folder, name = os.path.split(path)
    return os.path.join(workspace.files.real(folder or os.curdir), name)


def _read(workspace: Workspace, inputs: Sequence[Input]) -> list[SourceConfig]:
    paths = [workspace.files.real(path) for path, _ in inputs]
    for (given, own_axes), path in zip(inputs, paths, strict=True):
        read = workspace.files.read(path)
        if read is MISSING or read is FOLDER:
            raise UsageError(f"{given} {read.reason}")
        if not own_axes and [os.path.abspath(other) for other, _ in inputs].count(os.path.abspath(given)) > 1:
            raise UsageError(f"{given} is named twice")
    cells = axes.assign_cells([path for path, _ in inputs], [own_axes for _, own_axes in inputs])
    configs, findings = [], Findings()
    for (given, _), path, cell in zip(inputs, paths, cells, strict=True):
        file = go_yaml.load(path, workspace.files.read(path))
        findings.extend(values.import_errors(file))
        configs.append(SourceConfig(file.root, os.path.dirname(_from_real_folder(workspace, given)), cell))
    if findings:
        analyses = workspace.analyses(map(workspace.plain_config, paths))
        diagnostics = [diagnostic_of(finding, CellSpace()) for finding in findings.listed()]
        for analysis in analyses:
            diagnostics = masked_diagnostics(analysis.secrecy, diagnostics)
        raise BrokenInput(diagnostics, analyses)
    return configs


def _require_room(workspace: Workspace, paths: Sequence[str]) -> None:
    for path in paths:
        folder, name = os.path.split(path)
        if name in workspace.files.entries(folder) or workspace.files.read(path) is not MISSING:
            raise UsageError(f"{shown_path(path)} exists already, and no file is overwritten; choose another folder")
        if workspace.files.real(folder) != folder:
            raise UsageError(f"{shown_path(folder)} is a link, and no file is written through one")
        while workspace.files.read(folder) is MISSING and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        if workspace.files.read(folder) is not FOLDER:
            raise UsageError(f"{shown_path(folder)} is not a folder")


def _prove(trial: Workspace, image: Analysis, configs: Sequence[SourceConfig], unordered: bool) -> list[int]:
    if image.failed:
        faults = sorted(image.diagnostics, key=lambda found: found.severity != "error")
        raise Refusal(f"tailor would refuse the image, at {image.place(faults[0].span)}: {faults[0].message}")
    cells = [image.space.nearest(config.cell) for config in configs]
    if image.space.selected != sum(1 << cell for cell in cells):
        raise Refusal("The image would not have exactly one cell for each file.")
    for config, cell in zip(configs, cells, strict=True):
        if places := [
            quoted(str(at)) for at in ConfigComparer(trial.files, image, config, unordered).differences(cell)
        ]:
            path = shown_path(config.root.document.path)
            raise Refusal(f"The cell for {path} would differ from it at {joined(places, most=3)}.")
    written = [root.document for root in image.documents.values()]
    if lost := lost_comments([config.root.document for config in configs], written):
        raise Refusal(f"The comment at {lost[0]} would be lost.")
    return cells


def _strangers(configs: Sequence[SourceConfig]) -> Iterator[str]:
    """`*.yaml` also catches package lists and other tools' files."""
    for document in (config.root.document for config in configs):
        if not recognition.looks_like_a_config(go_yaml.load(document.path, document)):
            yield f"{shown_path(document.path)} does not look like an Image Customizer config. Was it meant?"


def _advice(image: Analysis, lacks_base: bool) -> Iterator[str]:
    if lacks_base:
        yield f"Set `base` in the new image: {quoted(PLACEHOLDER_BASE)} only holds its place."
    if _has_scripts_outside(image):
        yield (
            "Image Customizer runs only scripts under the image's folder, and the paths now lead out of it. "
            "Move the scripts there, or import into the folder that holds the configs."
        )
    if warnings := sum(found.severity == "warning" for found in image.diagnostics):
        yield f"`merge-ls check` has {counted(warnings, 'warning')} for the new image."


def _has_scripts_outside(image: Analysis) -> bool:
    scripts = image.tree.get("config", "scripts")
    if scripts is None:
        return False
    paths = [node.text for slot in scripts.walk() if slot.name == "path" for _, node in slot.scalars()]
    return any(path.startswith("../") for path in paths)
