"""Moves a statement between layers in the text. Its comments go along, and emptied parents are removed."""

from collections.abc import Sequence

from merge_core.base.edits import Edit
from merge_core.base.text import Span
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK
from merge_core.dialects.tailor.refactor.fragments import FRAGMENTS, MATCH, TargetFragment
from merge_core.dialects.tailor.refactor.list_edits import add_removal
from merge_core.dialects.tailor.refactor.move_planning import MoveStep, NewItems, NewKey, NewRemovals, removals
from merge_core.dialects.tailor.refactor.statements import OVERRIDING, Statement, StatementIndex
from merge_core.editing import comments, contents, insertion, removal, reshaping, snippets
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of, address_of_value
from merge_core.editing.layout import layout_of
from merge_core.editing.members import Member, entry_of, item_of
from merge_core.editing.removal import with_emptied_parents
from merge_core.editing.snippets import Snippet
from merge_core.model.tree import Layer, Write


class StatementMover:
    """Builds the edits of one move. First `remove` each statement, then `put` them into each target."""

    def __init__(self, statements: StatementIndex, builder: EditBuilder | None = None) -> None:
        self.statements = statements
        self.builder = builder or EditBuilder()
        self._comments: dict[Statement, list[Span]] = {}  # those of each removed statement
        self._edited_layers: list[Layer] = []

    def member(self, write: Write) -> Member:
        """Return a write's entry or item in the text from before the move."""
        return entry_of(write.key) if write.key else item_of(self.statements.written(write))

    def remove(self, statement: Statement) -> None:
        members = with_emptied_parents([self.member(part) for part in statement.parts])
        self._comments[statement] = [comment for member in members for comment in member.comments]
        current = [self.builder.member(address_of(member)) for member in members]
        self.builder.apply(removal.remove_members(current, with_comments=True))
        self._edited_layers.append(statement.layer)

    def drop(self, write: Write) -> None:
        """Remove a directive that the move makes redundant. Its comments stay."""
        member = self.builder.member(address_of(self.member(write)))
        self.builder.apply(removal.remove_members(with_emptied_parents([member])))
        self._edited_layers.append(write.layer)

    def unwrap(self, write: Write) -> None:
        """Remove the `$set` or `$replace` around a value that no longer overrides anything."""
        reshaping.unwrap(self.builder, address_of(self.member(write)))

    def put(self, target: TargetFragment, steps: Sequence[MoveStep], moved: Sequence[Statement]) -> None:
        root = target.open(self.builder)
        for step in steps:
            self._apply_step(target, root, step)
        for statement in moved:
            self._copy_comments(target, root, statement)

    def _path_to(self, target: TargetFragment, root: NodeAddress, write: Write) -> tuple[NodeAddress, list[str]]:
        """Return the target's innermost existing map above the write's key, and the keys from there on."""
        names = [slot.name or "" for slot in write.slot.lineage()]
        holders = self.statements.along(write.slot, target.layer)[: len(names) - 1]
        return address_of_value(holders[-1].value) if holders else root, names[len(holders) :]

    def _apply_step(self, target: TargetFragment, root: NodeAddress, step: MoveStep) -> None:
        builder = self.builder
        holder, keys = self._path_to(target, root, step.source)
        if isinstance(step, NewItems):
            self._add_items(target, holder, keys, step)
        elif isinstance(step, NewKey):
            builder.apply(
                insertion.insert_at(builder.node(holder), keys[:-1], [snippets.copy_member(self.member(step.source))])
            )
        elif isinstance(step, NewRemovals):
            for node in removals(step.source):
                builder.apply(add_removal(builder.node(holder), keys, snippets.copy_member(item_of(node))))
        else:
            source = self.member(step.source)
            if not step.needs_directive and not step.source.node.via and source.members():
                [source] = source.members()
            builder.apply(
                contents.replace_value(builder.member(holder.under(*keys)), contents.copy_value(source.value))
            )

    def _add_items(self, target: TargetFragment, holder: NodeAddress, keys: list[str], step: NewItems) -> None:
        builder = self.builder
        new = [snippets.copy_member(self.member(item)) for item in step.items]
        own = self.statements.write_in(target.layer, step.source.slot)
        directive = PREPEND if step.end.prepends else APPEND
        if own is not None and (own.verb in OVERRIDING or (target.rank == DEFINITION_RANK and own.node.kind == "list")):
            # Nothing is inherited here, so the front of the list itself is the front of the result.
            self._into_list(address_of_value(own.value), [], new, step.end.first or step.end.prepends)
            return
        if own is not None and own.node.via:
            self._into_list(
                address_of_value(own.node), [directive] if own.node.kind == "map" else [], new, step.end.first
            )
            return

        entry, missing = insertion.follow_keys(builder.node(holder), keys)
        if entry is None or missing:
            is_bare = directive == APPEND or target.rank == DEFINITION_RANK
            self._into_list(holder, keys if is_bare else [*keys, directive], new, step.end.first)
        elif entry.value.kind == "map":
            self._into_list(holder, [*keys, directive], new, step.end.first)
        elif directive == APPEND:
            self._into_list(holder, keys, new, step.end.first)
        else:
            builder.apply(
                reshaping.wrap_in_map(entry, APPEND, before=[snippets.nest(PREPEND, new, entry.layout.style)])
            )

    def _into_list(self, holder: NodeAddress, keys: list[str], new: list[Snippet], first: bool) -> None:
        node = self.builder.node(holder)
        _, missing = insertion.follow_keys(node, keys)
        present = [] if missing else self.builder.members(holder.under(*keys))
        if first and present:
            self.builder.apply(insertion.insert_before(present[0], new))
        else:
            self.builder.apply(insertion.insert_at(node, keys, new))

    def _copy_comments(self, target: TargetFragment, root: NodeAddress, statement: Statement) -> None:
        """Copy a statement's comments to its key in the target, or to the nearest parent that is written there."""
        holder, keys = self._path_to(target, root, statement.write)
        nearest, _ = insertion.follow_keys(self.builder.node(holder), keys)
        address = address_of(nearest) if nearest else holder
        comments.copy_comments(self.builder, self.member(statement.write), address, self._comments.get(statement))

    def edits(self) -> list[Edit]:
        """Return the edits. A fragment that has become empty is deleted, unless it has a comment."""
        for layer in self._edited_layers:
            root = NodeAddress(layer.node.document)
            has_comments = bool(layout_of(self.builder.document(root)).comments)
            if layer.condition and not has_comments and _has_only_match(self.builder.members(root)):
                self.builder.delete(root.document.path)
        if any(layer.rank != DEFINITION_RANK and not layer.condition for layer in self._edited_layers):
            listing = address_of_value(self.statements.image.layers[0].node).under(FRAGMENTS)
            for item in reversed(self.builder.members(listing)):
                if _has_only_match(item.members()) and not item.value.origin and not item.comments:
                    current = self.builder.member(listing.under(item.index))
                    self.builder.apply(removal.remove_members(with_emptied_parents([current])))
        return self.builder.edits()


def _has_only_match(fields: list[Member]) -> bool:
    return all(field.key is not None and field.key.label == MATCH for field in fields)
