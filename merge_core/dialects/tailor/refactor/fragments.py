"""Describes the layer that a refactoring writes into, which may not exist yet."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from merge_core.base.cells import without
from merge_core.base.edits import Create, Edit, Refusal, Replace
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.db.sources import MISSING
from merge_core.dialects.tailor.format import reading
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.layers.fragment_paths import cells_of
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK, fragment_label, fragment_rank, inline_rank
from merge_core.editing import insertion, snippets, strings
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of_value
from merge_core.editing.snippets import Snippet
from merge_core.editing.splice import applied
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Condition, Layer, Rank, Slot
from merge_core.syntax.nodes import Node, at, nothing, string_of

FRAGMENTS, MATCH = "fragments", "match"
_UNSAFE_IN_PATH = re.compile(r"[+/\\\x00-\x1f]")
_MAX_PATH_BYTES = 200  # systems allow 255 bytes for a name


@dataclass(frozen=True)
class TargetFragment:
    label: str
    path: str
    rank: Rank
    cells: int
    newline: str  # for a new file: the line break of image.yaml
    layer: Layer | None = None  # if it exists
    # A new item of `fragments` has the root of the image's definition, and its condition.
    definition: Node | None = None
    match: Condition = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The label for a title that names the cells by itself."""
        return "a new fragment" if self.definition else self.label

    def open(self, builder: EditBuilder) -> NodeAddress:
        """Return the address of the fragment's root, and create the fragment if it does not exist."""
        if self.layer is not None:
            return address_of_value(self.layer.node)
        if self.definition is None:
            return builder.create(self.path, self.newline)
        listing = address_of_value(self.definition).under(FRAGMENTS)
        items, index = builder.members(listing), self.rank.positions[0]
        entries = [_match_entry(axis, values) for axis, values in self.match.items()]
        new = [snippets.as_item(snippets.nest(MATCH, entries, items[0].layout.style))]
        builder.apply(
            insertion.insert_before(items[index], new) if index < len(items) else insertion.insert_after(items[-1], new)
        )
        return listing.under(index)

    def edits(self, db: Database, change: Callable[[Node], Sequence[Replace]]) -> list[Edit]:
        """Return the edits that apply a change to the fragment's root. A missing fragment is created."""
        if self.definition or (self.layer and not self.layer.condition):
            builder = EditBuilder()
            builder.apply(change(builder.node(self.open(builder))))
            return builder.edits()
        path = db.real(self.path)
        read = db.read(path)
        if read is MISSING:
            text = applied("", change(nothing(Document(path, ""))))
            return [Create(path, text.replace("\n", self.newline))]
        parsed = reading.load(path, read)
        if parsed.problem:
            raise Refusal(f"{self.label} cannot be read. Fix its errors first.")
        if at(parsed.root, MATCH):
            raise Refusal(f"{self.label} has a `match`, which would also restrict this change.")
        return list(change(parsed.root))


def fragment_of(layer: Layer) -> TargetFragment:
    return TargetFragment(layer.label, layer.path, layer.rank, layer.cells, layer.node.document.newline, layer)


def fragment_for(image: Analysis, values: dict[str, str], after: Layer | None = None) -> TargetFragment | None:
    """Return the fragment for one value of each of the given axes, in the image's own style.

    In an image that has all of its fragments in image.yaml, a new one goes right after a layer, or else last.
    """
    condition: Condition = {axis: (value,) for axis, value in values.items()}
    inline = [layer for layer in image.layers[1:] if not layer.condition]
    if not inline or not values or any(FEATURE not in layer.condition for layer in image.layers[1 + len(inline) :]):
        return fragment_with(image, condition)
    cells = cells_of(image, condition)
    later = [layer for layer in inline if after is None or layer.rank > after.rank]
    if after is None:
        # Only the last fragment that has any of the cells is sure to have the last word.
        later = [layer for layer in inline if layer.cells & cells][-1:]
    if same := next((layer for layer in later if layer.cells == cells), None):
        return fragment_of(same)
    return _new_item(image, condition, len(inline) - len(later) if after else len(inline))


def fragment_with(image: Analysis, condition: Condition) -> TargetFragment | None:
    """Return the fragment for a condition in matrix order, or None if no file name can express it."""
    label = fragment_label(condition)
    names = [name for axis, values in condition.items() for name in (axis, *values)]
    if not names or any(map(_UNSAFE_IN_PATH.search, names)) or len(label.encode()) > _MAX_PATH_BYTES:
        return None
    rank = fragment_rank(condition, [axis.name for axis in image.space.axes])
    index = bisect_left(image.layers, rank, key=lambda layer: layer.rank)
    layer = next((layer for layer in image.layers[index : index + 1] if layer.label == label), None)
    path = os.path.join(image.folder, *label.split("/"))
    return TargetFragment(label, path, rank, cells_of(image, condition), image.layers[0].node.document.newline, layer)


def inline_fragment(image: Analysis, condition: Condition, layers: Sequence[Layer]) -> TargetFragment | None:
    """Return a new item of `fragments` in image.yaml, placed before the first layer whose cells it covers."""
    cells = cells_of(image, condition)
    inside = [layer for layer in layers if not without(layer.cells, cells)]
    if not inside or inside[0].condition or inside[0].rank == DEFINITION_RANK:
        return None
    return _new_item(image, condition, inside[0].rank.positions[0])


def _new_item(image: Analysis, condition: Condition, index: int) -> TargetFragment:
    definition, cells = image.layers[0], cells_of(image, condition)
    return TargetFragment(
        label=f"a new fragment for {image.space.describe(cells)}",
        path=definition.path,
        rank=inline_rank(index)._replace(narrowness=-1),  # This is just before the item that has the index now.
        cells=cells,
        newline=definition.node.document.newline,
        definition=definition.node,
        match=condition,
    )


def _match_entry(axis: str, values: Sequence[str]) -> Snippet:
    spelt = [strings.format_scalar(value, flow=True) for value in values]
    return snippets.entry_from_text(axis, spelt[0] if len(spelt) == 1 else f"[{', '.join(spelt)}]")


def keys_of(slot: Slot) -> list[str] | None:
    """Return the keys by which a fragment can set the slot, or None if it cannot, as inside a list."""
    names = [string_of(step.key) for step in slot.lineage()]
    keys = [name for name in names if name is not None]
    if len(keys) < len(names) or keys == ["config"] or keys[0] not in ("config", "base", "outputs"):
        return None
    return keys
