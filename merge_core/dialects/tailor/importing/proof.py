"""Compares each cell of the new image with its plain config as it was parsed, not as the factoring saw it."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from merge_core.base.text import Document
from merge_core.db.queries import Files
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.importing.image import SourceConfig
from merge_core.dialects.tailor.importing.values import relative_path, value_shape
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis
from merge_core.model.paths import At, Item
from merge_core.model.projection import Projection, Value
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, entries_of, is_null


@dataclass
class ConfigComparer:
    files: Files
    image: Analysis
    config: SourceConfig
    unordered: bool

    def differences(self, cell: int) -> Iterator[At]:
        """The places where the cell is not what the file says."""
        value = Projection(self.image, cell, masked=False).value(self.image.tree.get("config"))
        root, top = self.config.root, At(("config",))
        if is_null(root) or value is None:
            if value is not None or entries_of(root):
                yield top
            return
        yield from self._compare(top, root, value, CONFIG)

    def _compare(self, at: At, node: Node, value: Value, shape: Shape) -> Iterator[At]:
        if isinstance(node, Mapping) and value.entries is not None:
            rendered = {key.identity: (key, inner) for key, inner in value.entries}
            for key, inner in node.entries:
                if key.identity in rendered:
                    _, rendered_value = rendered.pop(key.identity)
                    yield from self._compare(at.then(key.label), inner, rendered_value, value_shape(node, shape, key))
                else:
                    yield at.then(key.label)
            yield from (at.then(key.label) for key, _ in rendered.values())
        elif isinstance(node, Sequence) and value.items is not None and len(node.items) == len(value.items):
            yield from self._compare_items(at, node.items, value.items, shape)
        elif node.kind != "scalar" or self._written(node, shape) != self._rendered(value, shape):
            yield at

    def _compare_items(self, at: At, nodes: list[Node], values: list[Value], shape: Shape) -> Iterator[At]:
        inner = shape.under(None)
        if self.unordered and shape.unordered:
            written = Counter(self._written(node, inner) for node in nodes)
            if written != Counter(self._rendered(value, inner) for value in values):
                yield at
            return
        for position, (node, value) in enumerate(zip(nodes, values, strict=True)):
            yield from self._compare(at.then(Item(position=position)), node, value, inner)

    def _written(self, node: Node, shape: Shape) -> Hashable:
        return self._identity(node, shape, self.config.folder)

    def _rendered(self, value: Value, shape: Shape) -> Hashable:
        node = value.write.value
        if isinstance(value.scalar, str):
            node = Scalar(node.document, node.start, node.end, value.scalar, value.scalar)
        return self._identity(node, shape, self.image.folder)

    def _identity(self, node: Node, shape: Shape, folder: str) -> Hashable:
        """A path means the file that it names."""
        path = relative_path(node, shape)
        return node.identity if path is None else self.files.real(os.path.join(folder, path))


def lost_comments(originals: Iterable[Document], written: Iterable[Document]) -> list[str]:
    kept = {comment.text.rstrip() for document in written for comment in layout_of(document).comments}
    found = (comment for document in originals for comment in layout_of(document).comments)
    return [f"{comment.path}:{comment.line}" for comment in found if comment.text.rstrip() not in kept]
