"""Carries out `$set`, `$unset`, `$replace`, `$remove`, `$prepend` and `$append`. One that is malformed does nothing."""

from merge_core.base.findings import Finding
from merge_core.base.text import Span
from merge_core.dialects.tailor.format import directives
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE, SET, UNSET, is_directive
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers.includes import Hole, items_reached
from merge_core.dialects.tailor.merge import conflicts
from merge_core.merge.merger import Merger
from merge_core.merge.policy import MergePolicy
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar, Sequence, string_of


class DirectiveInterpreter:
    def __init__(self, image: Image) -> None:
        self.image = image
        # For each include that failed, the content that the missing file could have without causing a conflict.
        self.placeholders: dict[Span, str] = {}

    def __call__(self, merger: Merger, write: Write, policy: MergePolicy) -> bool:
        """Carry out the directives of the write's value, and return False if it has none."""
        node = write.value
        if node.tag.startswith("!"):
            # tailor keeps a tagged value as it is, and compares it whole.
            merger.assign(write, "scalar", write.cells, policy)
        elif isinstance(node, Mapping):
            used = [entry for entry in node.entries if entry[0].special_syntax and is_directive(entry[0])]
            if not used:
                return False
            self._apply(merger, write, node, used, policy)
        elif isinstance(node, Hole):
            inherited = merger.effective_writes(write.slot, write.cells)
            empty = _empty_text(write.slot, self.image.schema_at(write.slot))
            self.placeholders[node.span] = _compatible_text(inherited[0]) if inherited else empty
            self._reject(write)
        elif string_of(node) != UNSET:
            return False
        elif _key_that_can_be_unset(write):
            merger.delete(write)
        else:
            self._reject(write, directives.stray_unset(node))
        return True

    def _unset(self, merger: Merger, write: Write, directive: Entry) -> None:
        """Carry out the long spelling, `{$unset: true}`."""
        key, body = _key_that_can_be_unset(write), directive[1]
        if key is None:
            self._reject(write, directives.stray_unset(directive[0]))
        elif isinstance(body, Scalar) and body.value is True:
            merger.delete(write)
        elif not isinstance(body, Hole):
            self._reject(write, directives.invalid_unset((key, write.value), body))

    def _apply(self, merger: Merger, write: Write, node: Mapping, used: list[Entry], policy: MergePolicy) -> None:
        key, body = used[0]
        if problem := directives.malformed(node, used):
            self._reject(write, problem)
        elif key.label == UNSET:
            self._unset(merger, write, used[0])
        elif key.label == SET:
            merger.override(write, "set", body, policy)
        elif key.label != REPLACE:
            self._edit_list(merger, write, node, policy)
        elif self._list_of(write, used[0]):
            conflicts.warn_of_replaced_non_list(self.image, write, key)
            merger.override(write, "replace", body, policy)

    def _edit_list(self, merger: Merger, write: Write, node: Mapping, policy: MergePolicy) -> None:
        """Apply `$remove`, `$prepend` and `$append`, in any combination."""
        items = {entry[0].label: items_reached(body) for entry in node.entries if (body := self._list_of(write, entry))}
        cells = conflicts.report_edits_of_non_lists(self.image, write, node.entries[0][0])
        merger.assign(write, "list", cells, policy)
        # The result has a list here, although the text has a map.
        write.value = Sequence(node.document, node.start, node.end, [])
        if REMOVE in items:
            merger.remove_items(write, items[REMOVE], cells, policy)
        merger.add_items(write, items.get(PREPEND, []), items.get(APPEND, []), cells, policy, "append")

    def _list_of(self, write: Write, directive: Entry) -> Sequence | None:
        """Return the list that a directive holds. If it holds something else, reject the write."""
        key, body = directive
        if isinstance(body, Sequence) and not body.tag.startswith("!"):
            return body
        if isinstance(body, Hole):
            self.placeholders[body.span] = "[]"
            self._reject(write)
        else:
            self._reject(write, directives.needs_a_list(key, body))
        return None

    def _reject(self, write: Write, finding: Finding | None = None) -> None:
        """Let the write have no effect. An include that failed needs no finding, as it has one already."""
        if finding:
            self.image.report_in(write.layer, finding)
        slot = write.slot
        # When an item is missing, it is the list that is not as its author meant it.
        if slot.name is None and slot.parent:
            slot = slot.parent
        self.image.suppressions.suppress(slot, write.layer.cells)


def _key_that_can_be_unset(write: Write) -> Node | None:
    """Return the write's key, unless it is a top-level field or the value stands inside another directive."""
    holder = write.slot.parent
    return write.key if write.value is write.node and holder and holder.parent else None


def _empty_text(slot: Slot, schema: Schema) -> str:
    """Return an empty value of the type that the slot takes. In a list, an empty list adds nothing."""
    if slot.name is None or schema.option("list"):
        return "[]"
    return '""' if schema.kind in ("text", "string") else "{}"


def _compatible_text(inherited: Write) -> str:
    if inherited.kind == "scalar":
        return inherited.value.span.text
    return "{}" if inherited.kind == "map" else "[]"
