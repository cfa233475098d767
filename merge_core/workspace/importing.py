"""Reads plain Image Customizer files, builds one tailor image of them, and verifies it before anything is written."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_core.analysis.secret_messages import masked_diagnostics
from merge_core.base.cells import CellSpace
from merge_core.base.codes import Code
from merge_core.base.edits import Create, Refusal
from merge_core.base.errors import UsageError
from merge_core.base.findings import Diagnostic, Finding, Findings, diagnostic_of
from merge_core.base.words import counted, quoted
from merge_core.db.database import Database
from merge_core.db.sources import FOLDER, MISSING
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.dialects.tailor.format.directives import INCLUDE, is_directive
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.importing import axes, proof
from merge_core.dialects.tailor.importing.image import image_texts
from merge_core.dialects.tailor.importing.targets import PLACEHOLDER_BASE, BuildTarget, ByCell, build_targets
from merge_core.dialects.tailor.importing.values import SourceConfig, real_parent
from merge_core.dialects.tailor.manifest import DIALECT
from merge_core.model.analysis import Analysis, Root
from merge_core.syntax.nodes import Node, at, entries_of, is_null, items_of, type_name
from merge_core.workspace.workspace import Workspace


class ImportOptions(NamedTuple):
    """The user's options for one import."""

    into: str
    name: str | None = None
    bases: ByCell = ()
    outputs: ByCell = ()
    unordered: bool = False


class InputFile(NamedTuple):
    path: str
    axes: axes.Coordinates  # empty if the axes are to be inferred from the file names


class InvalidInputError(Exception):
    """An input file has errors. The analyses tell which parts of it must be masked when it is quoted."""

    def __init__(self, diagnostics: list[Diagnostic], analyses: list[Analysis]) -> None:
        self.diagnostics = diagnostics
        self.analyses = analyses


class ImportResult(NamedTuple):
    files: list[Create]
    image: Analysis  # the image as it will be once the files are written
    cells: list[int]  # the cell of each input file
    assumptions: list[dict[str, str]]  # for each input file, the value of each setting that nothing specifies
    warnings: list[str]


def import_configs(workspace: Workspace, inputs: Sequence[InputFile], options: ImportOptions) -> ImportResult:
    """Return the files of the new image. Raise Refusal if it would not build the same as the input files."""
    folder = workspace.db.real(options.into)
    name = axes.image_name(options.name, folder)
    _require_free_path(workspace.db, options.into, IMAGE_FILE)
    configs = _read_configs(workspace, inputs)
    targets = build_targets(workspace.db, configs, options.bases, options.outputs, folder)
    texts = image_texts(workspace.db, configs, targets, folder, name, options.unordered)
    files = [Create(_require_free_path(workspace.db, options.into, label), text) for label, text in texts.items()]

    edited = workspace.with_edits(files)
    [image] = (found.as_written for found in edited.analyses([Root(DIALECT, os.path.join(folder, IMAGE_FILE))]))
    assert isinstance(image, Image)
    if image.failed:
        first = min(image.diagnostics, key=lambda found: found.severity != "error")
        raise Refusal(f"tailor would refuse the image, at {image.place(first.span)}: {first.message}")
    cells = proof.verify(edited.db, image, configs, targets, options.unordered)
    assumptions = [_assumptions(image, cell, target) for cell, target in zip(cells, targets, strict=True)]
    warnings = [text for pair in zip(configs, targets, strict=True) for text in _file_warnings(*pair)]
    return ImportResult(files, image, cells, assumptions, [*dict.fromkeys(warnings), *_image_warnings(image)])


def _read_configs(workspace: Workspace, inputs: Sequence[InputFile]) -> list[SourceConfig]:
    db, configs, findings = workspace.db, [], Findings()
    for path, given_axes in inputs:
        read = db.read(db.real(path))
        if read is MISSING or read is FOLDER:
            raise UsageError(f"{path} {read.reason}")
        if not given_axes and [os.path.abspath(other) for other, _ in inputs].count(os.path.abspath(path)) > 1:
            raise UsageError(f"{path} is named twice")
        file = go_yaml.load(db.real(path), read)
        findings.extend(_import_errors(file))
        configs.append(SourceConfig(path, file.root, real_parent(db, path), given_axes))
    if findings:
        analyses = workspace.analyses(workspace.plain_config(path) for path, _ in inputs)
        diagnostics = [diagnostic_of(finding, CellSpace()) for finding in findings.listed()]
        for analysis in analyses:
            diagnostics = masked_diagnostics(analysis.secrecy, diagnostics)
        raise InvalidInputError(diagnostics, analyses)
    return configs


def _require_free_path(db: Database, into: str, label: str) -> str:
    """Return the real path of a new file of the image. Raise UsageError if a file or a link is in the way."""
    path, shown = os.path.join(db.real(into), *label.split("/")), os.path.join(into, *label.split("/"))
    folder, name = os.path.split(path)
    if name in db.entries(folder) or db.read(path) is not MISSING:
        raise UsageError(f"{shown} already exists, and no file is overwritten; choose another folder")
    if db.real(folder) != folder:
        raise UsageError(f"{os.path.dirname(shown)} is a link, and no file is written through one")
    while db.read(folder) is MISSING and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if db.read(folder) is not FOLDER:
        raise UsageError(f"cannot create {shown}, because {os.path.basename(folder)} is not a folder")
    return path


def _assumptions(image: Image, cell: int, target: BuildTarget) -> dict[str, str]:
    formats = ", ".join(name for name, cells in image.formats if cells >> cell & 1)
    values = {"arch": axes.DEFAULT_ARCHITECTURE, "base": PLACEHOLDER_BASE, "format": formats}
    return {setting: values[setting] for setting in target.missing}


def _file_warnings(config: SourceConfig, target: BuildTarget) -> Iterator[str]:
    document = config.root.document
    # A pattern such as `*.yaml` also matches package lists and other tools' files.
    if not recognition.looks_like_a_config(go_yaml.load(document.path, document)):
        yield f"{config.path} does not look like an Image Customizer config. Check that you meant to import it."
    for section, formats in {"iso": "`iso`", "pxe": "`pxe-dir` or `pxe-tar`"}.items():
        if at(config.root, section) and not target.outputs:
            yield f"{config.path} has {quoted(section)} settings but no output format. It probably needs {formats}."
    base, architecture = str(target.base.get("path", "")), target.architecture or axes.DEFAULT_ARCHITECTURE
    if axes.first_architecture([os.path.basename(base)]) not in (None, architecture):
        yield f"{config.path} is built for {architecture}, but its base image {base} is named for another architecture."
    for section in ("image", "artifacts"):
        if at(config.root, "output", section, "path"):
            yield f"tailor chooses where its results go, and overrides `output.{section}.path`."


def _image_warnings(image: Analysis) -> Iterator[str]:
    scripts = image.tree.get("config", "scripts")
    paths = [slot for slot in scripts.walk() if slot.name == "path"] if scripts else []
    if any(node.text.startswith("../") for slot in paths for _, node in slot.scalars()):
        yield (
            "Image Customizer runs only scripts under the image's folder, and the paths now lead out of it. "
            "Move the scripts there, or import into the folder that holds the configs."
        )
    if count := sum(found.severity == "warning" for found in image.diagnostics):
        yield f"`merge-ls check` reports {counted(count, 'warning')} for the new image."


def _import_errors(file: go_yaml.ConfigFile) -> Iterator[Finding]:
    """Yield the errors that prevent a file from being imported."""
    yield from file.problems
    if not file.is_complete or is_null(file.root):
        return
    if file.root.kind == "map":
        yield from _directive_errors(file.root, is_top=True)
    else:
        cause = f"A config must be a map, not {type_name(file.root)}"
        yield Finding(Code.INVALID_FIELD, file.root.span.first_line(), cause)


def _directive_errors(node: Node, is_top: bool = False) -> Iterator[Finding]:
    for item in items_of(node):
        yield from _directive_errors(item)
    for key, inner in entries_of(node):
        if is_directive(key) and (not is_top or key.label == INCLUDE):
            cause = f"An image cannot contain the key {quoted(key.label)}, because tailor takes it for a directive"
            advice = "Only plain Image Customizer files can be imported."
            yield Finding(Code.INVALID_FIELD, key.span, cause, advice)
        else:
            yield from _directive_errors(inner)
