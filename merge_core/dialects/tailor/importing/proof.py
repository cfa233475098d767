"""Verifies the rendered image against the source files as they were parsed, independently of the factoring."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from merge_core.base import progress
from merge_core.base.edits import Refusal
from merge_core.base.text import Document, Span
from merge_core.base.words import joined, quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.importing.payload import EqualFiles
from merge_core.dialects.tailor.importing.targets import BuildTarget
from merge_core.dialects.tailor.importing.values import SourceConfig, relative_path, value_schema
from merge_core.editing.layout import layout_of
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.projection import Projection, Value, plain
from merge_core.model.schema import Schema
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, entries_of, is_null


def verify(
    db: Database,
    image: Image,
    configs: list[SourceConfig],
    targets: list[BuildTarget],
    unordered: bool,
    copies: dict[str, str] | None,
) -> list[int]:
    """Return the cell of each config. Raise Refusal if a cell builds something else or a comment is lost.

    With `copies`, which has the source of each file that will be copied, a path may name any file of equal content.
    """
    cells = [image.space.nearest(target.cell) for target in targets]
    if image.space.selected != sum(1 << cell for cell in cells):
        raise Refusal("The image would not have exactly one cell for each file.")
    equal_files = EqualFiles()
    for config, target, cell in progress.counting([*zip(configs, targets, cells, strict=True)], "Verifying cell"):
        differences = map(str, ConfigComparer(db, image, config, unordered, copies, equal_files).differences(cell))
        if keys := [quoted(key) for key in (*differences, *_target_differences(image, cell, target))]:
            raise Refusal(f"The cell for {config.path} would differ from it at {joined(keys, most=3)}.")
    kept = _comments(root.document for root in image.documents.values())
    for text, comment in _comments(config.root.document for config in configs).items():
        if text not in kept:
            raise Refusal(f"The comment at {comment.path}:{comment.line} would be lost.")
    return cells


def _target_differences(image: Image, cell: int, target: BuildTarget) -> Iterator[str]:
    if target.architecture and not image.cells_with("arch", [target.architecture]) >> cell & 1:
        yield "arch"
    for name, expected in {"base": target.base, "outputs": target.outputs}.items():
        value = Projection(image, cell, masked=False).value(image.tree.get(name))
        if expected and (value is None or plain(value) != expected):
            yield name


@dataclass
class ConfigComparer:
    """Compares one source file with the cell that is meant to replace it."""

    db: Database
    image: Image
    config: SourceConfig
    unordered: bool
    copies: dict[str, str] | None
    equal_files: EqualFiles

    def differences(self, cell: int) -> Iterator[KeyPath]:
        """Yield the key paths at which a cell's config differs from the source file."""
        value = Projection(self.image, cell, masked=False).value(self.image.tree.get("config"))
        root, top = self.config.root, KeyPath(("config",))
        if is_null(root) or value is None:
            if value is not None or entries_of(root):
                yield top
            return
        yield from self._compare(top, root, value, CONFIG)

    def _compare(self, at: KeyPath, node: Node, value: Value, schema: Schema) -> Iterator[KeyPath]:
        if isinstance(node, Mapping) and value.entries is not None:
            rendered = {key.identity: (key, inner) for key, inner in value.entries}
            for key, inner in node.entries:
                if key.identity in rendered:
                    _, rendered_value = rendered.pop(key.identity)
                    yield from self._compare(at.then(key.label), inner, rendered_value, value_schema(node, schema, key))
                else:
                    yield at.then(key.label)
            yield from (at.then(key.label) for key, _ in rendered.values())
        elif isinstance(node, Sequence) and value.items is not None and len(node.items) == len(value.items):
            yield from self._compare_items(at, node.items, value.items, schema)
        elif node.kind != "scalar" or self._written(node, schema) != self._rendered(value, schema):
            yield at

    def _compare_items(self, at: KeyPath, nodes: list[Node], values: list[Value], schema: Schema) -> Iterator[KeyPath]:
        inner = schema.under(None)
        if self.unordered and schema.unordered:
            written = Counter(self._written(node, inner) for node in nodes)
            if written != Counter(self._rendered(value, inner) for value in values):
                yield at
            return
        for position, (node, value) in enumerate(zip(nodes, values, strict=True)):
            yield from self._compare(at.then(ItemStep(position=position)), node, value, inner)

    def _written(self, node: Node, schema: Schema) -> Hashable:
        return self._identity(node, schema, self.config.folder)

    def _rendered(self, value: Value, schema: Schema) -> Hashable:
        node = value.write.value
        if isinstance(value.scalar, str):
            node = Scalar(node.document, node.start, node.end, value.scalar, value.scalar)
        return self._identity(node, schema, self.image.folder)

    def _identity(self, node: Node, schema: Schema, folder: str) -> Hashable:
        """Return the key by which a leaf is compared. A path is compared by the file that it names."""
        path = relative_path(node, schema)
        if path is None:
            return node.identity
        real = self.db.real(os.path.join(folder, path))
        if self.copies is None or not schema.file.report_missing:
            return real
        source = self.copies.get(real, real)
        return source if schema.file.is_config else self.equal_files.first(source)


def _comments(documents: Iterable[Document]) -> dict[str, Span]:
    return {comment.text.rstrip(): comment for document in documents for comment in layout_of(document).comments}
