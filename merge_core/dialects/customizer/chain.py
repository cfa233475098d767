"""Reads the base configs and package lists that a config builds on. Each cell may have another chain of them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from merge_core.analysis.pipeline import load_and_merge
from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Document, Span
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import PLAIN, load_plain_file
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import PACKAGE_LIST
from merge_core.dialects.customizer.view.values import slots_at
from merge_core.editing.fixes import suggestion
from merge_core.model.analysis import Analysis, Root
from merge_core.model.template_texts import few_texts
from merge_core.model.tree import Layer, Write
from merge_core.syntax.nodes import Node, entries_of, is_null, items_of, type_name

# The keys of `os.packages` that name package lists, each with the list that their packages join.
PACKAGE_LIST_KEYS = {"installLists": "install", "removeLists": "remove", "updateLists": "update"}
MAX_FILES = 2_000  # This counts the chains of all cells together.
_MAX_DEPTH = 100


class PackageList(NamedTuple):
    key: str  # The list that its packages join, such as `install`.
    layer: Layer


class ChainedConfig(NamedTuple):
    """One config of the chain, with the package lists that it names."""

    alone: Analysis  # The config by itself. That of a base has one cell.
    layer: Layer | None  # This is None for the top config, which may have many layers.
    package_lists: list[PackageList]


class _Reference(NamedTuple):
    """A path that names a base config or a package list."""

    text: str
    path: str
    span: Span
    cells: int
    top_span: Span  # The path in the top config through which this one is reached.


class Chain:
    """The chains of all cells as one list, in which each file has the cells that reach it by one route."""

    def __init__(self, top: Analysis, db: Database) -> None:
        self.top = top
        self.configs: list[ChainedConfig] = []  # Each follows its own bases, and so the top config is the last.
        self.top_spans: dict[Layer, Span] = {}  # For each file, the path in the top config that leads to it.
        self.problems: list[Finding] = []
        self.unread: dict[str, int] = {}  # The files whose content is not known in full, with their cells.
        self.broken: set[Document] = set()  # Those of them that could be read in part.
        self._reached: dict[str, list[_Reference]] = {}
        self._add_config(db, top, None, (top.root.path,))

    def texts(self, write: Write) -> dict[str, int]:
        """Return the texts of a scalar, each with the cells in which it is effective."""
        if write.kind != "scalar" or is_null(write.value) or not write.effective_cells:
            return {}
        if write.template is None:
            return {write.value.label: write.effective_cells}
        cells = write.effective_cells & self.top.space.selected
        texts = few_texts(self.top.variables, write.template, cells, MAX_FILES)
        if texts is None:
            self._give_up(write.value_span, cells, f"This template expands to more than {MAX_FILES:,} values")
        return texts or {}

    def _add_config(self, db: Database, config: Analysis, layer: Layer | None, above: tuple[str, ...]) -> None:
        """`above` has the real paths of this config and of those through which it is reached."""
        for reference in self._references(db, config, layer, "baseConfigs.[].path"):
            real = db.real(reference.path)
            if real in above:
                cause = f"The base configs form a cycle, as {quoted(reference.text)} builds on this file"
                self._report(reference, cause if real != above[-1] else "A config cannot be its own base")
            elif len(above) > _MAX_DEPTH:
                self._give_up(reference.top_span, reference.cells, f"Base configs nest more than {_MAX_DEPTH} deep")
            elif (file := self._read(db, reference)) and (reference := self._first_visit(reference)).cells:
                base = db.query_as_part(load_and_merge, load_plain_file, Root(PLAIN, real))
                assert base is not None
                self._add_config(db, base, self._add_layer(reference, file), (*above, real))
        package_lists = []
        for lists_key, key in PACKAGE_LIST_KEYS.items():
            for reference in self._references(db, config, layer, f"os.packages.{lists_key}.[]"):
                if file := self._read(db, reference, is_package_list=True):
                    package_lists.append(PackageList(key, self._add_layer(reference, file)))
        self.configs.append(ChainedConfig(config, layer, package_lists))

    def _references(self, db: Database, config: Analysis, layer: Layer | None, at: str) -> Iterator[_Reference]:
        for slot in slots_at(config.tree.get("config"), at):
            for write in slot.writes:
                top_span = self.top_spans[layer] if layer else write.value_span
                for text, own in self.texts(write).items():
                    path = config.resolve_path(text, layer.path if layer else config.root.path, db)
                    cells = layer.cells if layer else own & config.space.selected
                    if not text.strip() or not cells:
                        continue
                    if path is None or (write.template and config.variables.syntax.is_template(text)):
                        self._note_unread(text, cells)  # Only the build knows this path.
                    elif len(self.top_spans) >= MAX_FILES:
                        self._give_up(top_span, cells, f"This config builds on more than {MAX_FILES:,} files")
                        return
                    else:
                        yield _Reference(text, path, write.value_span, cells, top_span)

    def _first_visit(self, reference: _Reference) -> _Reference:
        """Report the cells that have reached the file before, and return the reference for the others."""
        # Image Customizer compares paths as text, and cleans only the relative ones.
        earlier = self._reached.setdefault(reference.text if os.path.isabs(reference.text) else reference.path, [])
        for first in earlier:
            if shared := first.cells & reference.cells:
                cause = f"{quoted(self.top.label(reference.path))} is reached twice, which Image Customizer refuses"
                related = [Related(first.span, "it is first reached here"), Related(reference.span, "and again here")]
                self._report(reference._replace(span=reference.top_span, cells=shared), cause, related)
        earlier.append(reference._replace(cells=without(reference.cells, union(first.cells for first in earlier))))
        return earlier[-1]

    def _read(self, db: Database, reference: _Reference, *, is_package_list: bool = False) -> Node | None:
        """Return the root of a file as it is written, or None if there is no text to read."""
        read = db.read(reference.path)
        if not isinstance(read, Document):
            self._note_unread(reference.path, reference.cells)
            if not read.missing:  # A missing input has a diagnostic of its own.
                self._report(reference, f"{quoted(reference.text)} {read.reason}")
            return None
        file = go_yaml.load(read.path, read, PACKAGE_LIST if is_package_list else CONFIG)
        if not file.is_complete:
            self._note_unread(reference.path, reference.cells)
            self.broken.add(read)
        if is_package_list:
            problems = [*file.problems, *_package_list_problems(file)]
            self.problems += [as_warning(problem, reference.cells) for problem in problems]
        return file.written

    def _add_layer(self, reference: _Reference, root: Node) -> Layer:
        layer = Layer(self.top.label(reference.path), reference.path, root, reference.cells)
        self.top_spans[layer] = reference.top_span
        return layer

    def _note_unread(self, path: str, cells: int) -> None:
        self.unread[path] = self.unread.get(path, 0) | cells

    def _report(self, reference: _Reference, cause: str, related: list[Related] | None = None) -> None:
        others = [other for other in related or () if other.span != reference.span]
        self.problems.append(Finding(Code.INVALID_CONFIG, reference.span, cause, "", reference.cells, others))

    def _give_up(self, span: Span, cells: int, cause: str) -> None:
        self._note_unread(span.path, cells)
        advice = "The effective config is incomplete."
        self.problems.append(Finding(Code.LIMIT_EXCEEDED, span, cause, advice, cells, severity="warning"))


def as_warning(problem: Finding, cells: int) -> Finding:
    """Give a problem of an inherited file to the cells that read it. It is no error, as their own text still merges."""
    severity = "warning" if problem.is_error else problem.severity
    return replace(problem, cells=cells, severity=severity)


def _package_list_problems(file: go_yaml.ConfigFile) -> Iterator[Finding]:
    root = file.root
    if file.is_empty:
        cause, advice = "Image Customizer refuses an empty package list", "Write `packages: []`."
        yield Finding(Code.INVALID_CONFIG, root.document.line(0), cause, advice)
    elif root.kind != "map" and not is_null(root):
        cause = f"A package list must be a map with the key `packages`, but this is {type_name(root)}"
        yield Finding(Code.INVALID_CONFIG, root.span.first_line(), cause)
    for key, value in entries_of(root):
        if key.label != "packages":
            advice, fixes = suggestion(key, PACKAGE_LIST.fields, "Its only key is `packages`.")
            cause = f"A package list has no key {quoted(key.label)}"
            yield Finding(Code.UNKNOWN_CONFIG_KEY, key.span, cause, advice, fixes=fixes)
        elif value.kind != "list" and not is_null(value):
            yield Finding(Code.INVALID_CONFIG_VALUE, key.span, f"`packages` must be a list, not {type_name(value)}")
        for item in items_of(value) if key.label == "packages" else ():
            if item.kind != "scalar":
                cause = f"An item of `packages` must be a name, not {type_name(item)}"
                yield Finding(Code.INVALID_CONFIG_VALUE, item.span.first_line(), cause)
