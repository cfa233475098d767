"""Reads plain Image Customizer files, builds one tailor image of them, and verifies it before anything is written."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_core.analysis.secret_messages import masked_diagnostics
from merge_core.base import progress
from merge_core.base.cells import CellSpace
from merge_core.base.codes import Code
from merge_core.base.edits import Create, Refusal
from merge_core.base.errors import UsageError
from merge_core.base.findings import Diagnostic, Finding, Findings, diagnostic_of
from merge_core.base.text import Document, Span
from merge_core.base.words import counted, joined, quoted
from merge_core.db.database import Database
from merge_core.db.sources import FOLDER, MISSING
from merge_core.dialects.customizer.plain import go_yaml, recognition
from merge_core.dialects.tailor.format.directives import INCLUDE, is_directive
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.importing import axes, proof
from merge_core.dialects.tailor.importing.image import image_texts
from merge_core.dialects.tailor.importing.payload import Payload, twins
from merge_core.dialects.tailor.importing.targets import (
    PLACEHOLDER_BASE,
    BuildTarget,
    ByCell,
    build_targets,
    config_chain,
)
from merge_core.dialects.tailor.importing.values import SourceConfig, real_parent
from merge_core.dialects.tailor.manifest import DIALECT
from merge_core.editing import strings
from merge_core.model.analysis import Analysis, Root
from merge_core.query.cell_differences import UniqueValue, unique_values
from merge_core.query.keys import sections
from merge_core.secrets.search import ranges_in
from merge_core.syntax.nodes import Node, at, entries_of, is_null, items_of, type_name
from merge_core.workspace.workspace import Workspace

_MAX_REPEATED_PACKAGES = 10


class ImportOptions(NamedTuple):
    """The user's options for one import."""

    into: str
    name: str | None = None
    bases: ByCell = ()
    outputs: ByCell = ()
    unordered: bool = False
    copy_payload: bool = False


class InputFile(NamedTuple):
    path: str
    axes: axes.Coordinates  # empty if the axes are to be inferred from the file names


class InvalidInputError(Exception):
    """An input file has errors. The analyses tell which parts of it must be masked when it is quoted."""

    def __init__(self, diagnostics: list[Diagnostic], analyses: list[Analysis]) -> None:
        self.diagnostics = diagnostics
        self.analyses = analyses


class Copy(NamedTuple):
    """A file or a folder, without its content, to copy into the image's folder."""

    path: str
    source: str
    holds_secret: bool


class ImportResult(NamedTuple):
    """The verified files of a new image, and what its user should know about them."""

    files: list[Create]
    copies: list[Copy]
    image: Analysis  # the image as it will be once the files are written
    cells: list[int]  # the cell of each input file
    assumptions: list[dict[str, str]]  # for each input file, the value of each setting that nothing specifies
    unique_values: list[UniqueValue]  # what one file alone has
    warnings: list[str]


def import_configs(workspace: Workspace, inputs: Sequence[InputFile], options: ImportOptions) -> ImportResult:
    """Return the files of the new image. Raise Refusal if it would not build the same as the input files."""
    folder = workspace.db.real(options.into)
    name = axes.image_name(options.name, folder)
    _require_free_path(workspace.db, options.into, IMAGE_FILE)
    configs = _read_configs(workspace, inputs)
    targets = build_targets(workspace.db, configs, options.bases, options.outputs, folder)
    payload = Payload(workspace.db, folder)
    if options.copy_payload:
        payload.add(configs)
    texts = image_texts(configs, targets, payload, name, options.unordered)
    files = [Create(_require_free_path(workspace.db, options.into, label), text) for label, text in texts.items()]

    copies, copied_texts = _read_copies(workspace.db, configs, payload)
    edited = workspace.with_edits([*files, *copied_texts])
    [effective] = edited.analyses([Root(DIALECT, os.path.join(folder, IMAGE_FILE))])
    image = effective.as_written
    assert isinstance(image, Image)
    if image.failed:
        first = min(image.diagnostics, key=lambda found: found.severity != "error")
        raise Refusal(f"tailor would refuse the image, at {image.place(first.span)}: {first.message}")
    sources = payload.copies if options.copy_payload else None
    cells = proof.verify(edited.db, image, configs, targets, options.unordered, sources)
    assumptions = [_assumptions(image, cell, target) for cell, target in zip(cells, targets, strict=True)]
    warnings = [text for pair in zip(configs, targets, strict=True) for text in _file_warnings(*pair)]
    if payload.left_out:
        why = "Absolute paths, missing or unreadable files, and folders that hold links are not copied"
        warnings.append(f"{why}: {joined(list(payload.left_out))}.")
    if not any(set(config.axes) - {"arch"} for config in configs) and axes.has_unnamed_axis(targets[0].cell):
        warnings.append(f"The axes are guessed from the file names. {axes.how_to_give_axes(configs[0].path)}.")
    unique = _unique_values(edited, image, configs) if len(configs) > 1 else []
    warnings = [*dict.fromkeys(warnings), *_image_warnings(image, options)]
    return ImportResult(files, copies, image, cells, assumptions, unique, warnings)


def _read_copies(db: Database, configs: Sequence[SourceConfig], payload: Payload) -> tuple[list[Copy], list[Create]]:
    """Return the copies, and files that stand for them in the analysis. One that is no text needs only to exist."""
    chains = (link for config in configs for link in config_chain(db, config)) if payload.copies else ()
    password_files = {db.real(named.path) for link in chains for named in link.named_paths() if named.is_secret}
    copies, texts = [], []
    for path, source in payload.copies.items():
        read = db.read(source)
        text = read.text if isinstance(read, Document) else ""
        holds_password = any(filecmp.cmp(source, file, False) for file in password_files if os.path.isfile(file))
        copies.append(Copy(path, source, holds_password or bool(ranges_in(text))))
        if read is not FOLDER:
            texts.append(Create(path, text))
    return copies, texts


def _unique_values(workspace: Workspace, image: Analysis, configs: Sequence[SourceConfig]) -> list[UniqueValue]:
    """Return what one cell alone has. The paths of equal files are made equal first, as they are no difference."""
    first_equal = dict(twins(workspace.db, configs))
    targets: dict[Span, list[str]] = {}
    for link in image.links:
        targets.setdefault(link.span, []).append(workspace.db.real(link.path))
    edits = []
    for span, paths in targets.items():
        first, *others = {first_equal.get(path, path) for path in paths}
        if not others and paths != [first] and "$" not in image.label(first):
            edits.append(strings.retyped(span, image.label(first)))
    if edits:
        [image] = (found.as_written for found in workspace.with_edits(edits).analyses([image.root]))
    return list(unique_values(sections(image)[0]))


def _read_configs(workspace: Workspace, inputs: Sequence[InputFile]) -> list[SourceConfig]:
    db, configs, findings = workspace.db, [], Findings()
    for path, given_axes in progress.counting(inputs, "Reading file"):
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
            diagnostics = masked_diagnostics(analysis, diagnostics)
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


def _image_warnings(image: Analysis, options: ImportOptions) -> Iterator[str]:
    scripts = image.tree.get("config", "scripts")
    paths = [slot for slot in scripts.walk() if slot.name == "path"] if scripts else []
    if any(node.text.startswith("../") for slot in paths for _, node in slot.scalars()):
        remedy = "Add --copy-payload, or import into the folder that holds the configs."
        if options.copy_payload:
            remedy = "Put those that were not copied there."
        yield f"Image Customizer runs only scripts under the image's folder, and some paths lead out of it. {remedy}"
    packages = image.tree.get("config", "os", "packages", "install")
    names = [node.text for item in (packages and packages.items) or () for _, node in item.scalars()]
    if not options.unordered and (repeats := len(names) - len(set(names))) > _MAX_REPEATED_PACKAGES:
        yield f"The layers repeat {repeats:,} package names. If their order does not matter, --unordered shares more."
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
