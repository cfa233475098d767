"""Builds the index of the files that each cell's build reads, from the fields that the schema marks as naming files."""

import os
from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from merge_core.base import cancellation
from merge_core.base.cells import narrowed, union, without
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.model.analysis import Analysis, Link
from merge_core.model.build_inputs import InputGap, InputIndex, NamedFile, UnmergedFields
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.schema import FileField, Schema
from merge_core.model.template_texts import Query, cells_matching, few_texts
from merge_core.model.tree import Slot
from merge_core.query.items import naming_write
from merge_core.query.keys import naming_fields
from merge_core.secrets.search import masked
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, items_of, string_of

# If a templated path has more values than this, the folders that they lie in stand for them.
MAX_PATHS_PER_TEMPLATE = 2_000
MAX_LINKS_PER_TEMPLATE = 8


class _PathValue(NamedTuple):
    """The value of a field that names a file."""

    node: Node
    schema: Schema
    at: KeyPath
    relative_to: str  # the file from whose folder a relative path starts
    template: str | None = None


def index_inputs(analysis: Analysis, db: Database) -> None:
    """Fill `analysis.inputs`, and add a link for each path. This needs the merged tree, but none of the checks."""
    indexer = _Indexer(analysis, db)
    indexer.walk_tree(analysis.tree, analysis.schema, KeyPath())
    for removal in analysis.item_removals:
        indexer.walk_removed_item(removal.node, analysis.schema_at(removal.slot).under(None), removal.cells)
    for unmerged in analysis.unmerged_inputs():
        if isinstance(unmerged, NamedFile):
            indexer.named.append(unmerged)
        else:
            indexer.walk_unmerged(unmerged)
    indexer.follow_configs()
    if not analysis.suppressions.is_empty:
        indexer.add_gap(analysis.root.path, "it has errors", analysis.space.selected)
    analysis.inputs = InputIndex(indexer.named, indexer.configs, not indexer.gaps, indexer.gaps)
    analysis.links.extend(indexer.links)


class _Indexer:
    def __init__(self, analysis: Analysis, db: Database) -> None:
        self.analysis = analysis
        self.db = db
        self.named: list[NamedFile] = []
        self.links: dict[Link, None] = {}
        self.configs: dict[str, Node] = {}
        self.gaps: list[InputGap] = []
        self._unfollowed: deque[tuple[str, KeyPath, int]] = deque()

    def add_gap(self, path: str, cause: str, cells: int) -> None:
        self.gaps.append(InputGap(path, f"{cause}, so the files that it names are unknown", cells))

    def walk_tree(self, slot: Slot, schema: Schema, key_path: KeyPath) -> None:
        if marked := _file_option(schema):
            cells = self._cells_naming_a_file(slot, marked.file)
            for write in slot.writes:
                if write.cells & cells and write.kind == "scalar":
                    value = _PathValue(write.value, marked, key_path, self.analysis.root.path, write.template)
                    self._add(value, narrowed(write.effective_cells, cells), narrowed(write.cells, cells))
        for child in slot.keyed():
            if _can_name_files(inner := schema.under(child.name)):
                self.walk_tree(child, inner, key_path.then(child.name or ""))
        if slot.items and _can_name_files(inner := schema.under(None)):
            for item in slot.items:
                label, name = naming_write(item, naming_fields(schema))
                step = ItemStep(label, masked(name.value.label)) if name and label else ItemStep()
                self.walk_tree(item, inner, key_path.then(step))

    def _cells_naming_a_file(self, slot: Slot, field: FileField) -> int:
        if field.only_if is None:
            return self.analysis.space.every
        key, values = field.only_if
        sibling = slot.parent.get(key) if slot.parent else None
        if sibling is None:
            return 0
        # In the cells that have removed the whole item, the path is still linked.
        writes = [(write, write.effective_cells | without(write.cells, sibling.cells)) for write in sibling.writes]
        found = (pair for write, cells in writes for pair in self.analysis.variables.texts_of(write, cells))
        return union(cells for text, cells in found if text in values)

    def walk_removed_item(self, item: Node, schema: Schema, cells: int) -> None:
        """No build reads what a removal names, but its paths must move together with those of the item."""
        for node, marked, key_path in _path_values(item, schema, KeyPath()):
            template = node.label if self.analysis.variables.syntax.is_template(node.label) else None
            self._add(_PathValue(node, marked, key_path, self.analysis.root.path, template), 0, cells)

    def walk_unmerged(self, fields: UnmergedFields) -> None:
        for node, marked, key_path in _path_values(fields.node, fields.schema, fields.at):
            self._add(_PathValue(node, marked, key_path, fields.relative_to), fields.cells, fields.cells)

    def follow_configs(self) -> None:
        """Index what the named configs name in turn. Each is followed once for a cell, so a cycle ends."""
        followed: dict[str, int] = {}
        while self._unfollowed:
            path, key_path, cells = self._unfollowed.popleft()
            # Paths start from the folder that holds the name, even if that name is a link to a file elsewhere.
            folder, name = os.path.split(path)
            entry = os.path.join(self.db.real(folder), name)
            cells = without(cells, followed.get(entry, 0))
            if entry in followed and not cells:
                continue
            followed[entry] = followed.get(entry, 0) | cells
            config = self.analysis.read_named_config(path, self.db)
            self.configs[config.root.document.path] = config.root
            if not config.is_complete:
                read = self.db.read(path)
                self.add_gap(path, f"it {read.reason}" if isinstance(read, Unreadable) else "it has errors", cells)
            for node, marked, _ in _path_values(config.root, config.schema, KeyPath()):
                self._add(_PathValue(node, marked, key_path, path), cells, cells)

    def _add(self, value: _PathValue, effective_cells: int, written_cells: int) -> None:
        """An overridden path is no input, but it is linked, so that it too follows a file that moves."""
        cancellation.checkpoint()
        node, field = value.node, value.schema.file
        if not isinstance(node, Scalar) or node.value is None:
            return
        cells = narrowed(effective_cells, self.analysis.space.selected)
        linked = [node.text]
        if value.template is not None:
            expansions = self.analysis.variables.expand(value.template, cells or written_cells)
            linked = [text for text, _ in islice(expansions, MAX_LINKS_PER_TEMPLATE)]
        for text in linked:
            if path := self._resolve(text, value, 0):
                self.links[Link(node.content, path, None, value.relative_to if field.follows_moves else "")] = None
                if field.is_config:
                    self._unfollowed.append((path, value.at, 0))
        if not cells or field.is_layer:
            return
        for text, own in self._texts(value, cells).items():
            if path := self._resolve(text, value, own):
                self.named.append(NamedFile(path, value.at, own, field, node, "" if value.schema.secret else text))
                if field.is_config:
                    self._unfollowed.append((path, value.at, own))

    def _texts(self, value: _PathValue, cells: int) -> dict[str, int]:
        template = value.template
        if template is None:
            return {value.node.label: cells}
        while (found := few_texts(self.analysis.variables, template, cells, MAX_PATHS_PER_TEMPLATE)) is None:
            template, _, name = template.rpartition("/")
            template = template or "."
            # The folder stands for the files in it, but not for those that a value's `..` leads to.
            leaving = cells_matching(self.analysis.variables, name, cells, Query(".."))
            self.add_gap(value.node.document.path, "it has a path with too many values", leaving)
        return found

    def _resolve(self, text: str, value: _PathValue, cells: int) -> str | None:
        if value.template is not None and (left := self.analysis.variables.syntax.names_in(text)):
            # What the dialect fills in later, such as another image's artifact, is no file of this workspace.
            if any(name not in self.analysis.other_variables(self.analysis.main_section) for name in left):
                self.add_gap(value.node.document.path, "it has a path with an undefined variable", cells)
            return None
        return self.analysis.resolve_path(text, value.relative_to, self.db) if text.strip() else None


def _path_values(
    node: Node, schema: Schema, key_path: KeyPath, holder: Node | None = None
) -> Iterator[tuple[Node, Schema, KeyPath]]:
    """Yield the values that name files in a document that is not merged, each with its schema and key path."""
    if not _can_name_files(schema):
        return
    if marked := _file_option(schema):
        condition = marked.file.only_if
        if condition is None or string_of(at(holder, condition[0])) in condition[1]:
            yield node, marked, key_path
    for key, value in entries_of(node):
        yield from _path_values(value, schema.under(key.label), key_path.then(key.label), node)
    for item in items_of(node):
        yield from _path_values(item, schema.under(None), key_path.then(ItemStep()))


@cache
def _file_option(schema: Schema) -> Schema | None:
    return next((option for option in schema.options or (schema,) if option.may_name_a_file), None)


@cache
def _can_name_files(schema: Schema) -> bool:
    """Tell whether a value with this schema can name a file, at any depth. A schema may contain itself."""
    seen, pending = {schema}, [schema]
    while pending:
        current = pending.pop()
        if current.may_name_a_file:
            return True
        inner = {*current.options, current.item or current, *(field.schema for field in current.fields.values())}
        pending += inner - seen
        seen |= inner
    return False
