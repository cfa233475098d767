"""Carries out the move of a statement between layers, in the text: its comments go along, and nothing empty stays."""

from collections.abc import Sequence

from merge_core.base.edits import Edit
from merge_core.base.text import Span
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REPLACE, SET
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK
from merge_core.dialects.tailor.refactor.fragments import FRAGMENTS, MATCH, Fragment
from merge_core.dialects.tailor.refactor.joining import NewItems, NewKey, NewRemovals, Step
from merge_core.dialects.tailor.refactor.list_edits import with_removal
from merge_core.dialects.tailor.refactor.passage import removals
from merge_core.dialects.tailor.refactor.statements import OVERRIDING, Statement, Statements
from merge_core.editing import comments, contents, insertion, pieces, removal, reshaping
from merge_core.editing.drafts import Drafts, Spot, spot_of, spot_of_value
from merge_core.editing.layout import layout_of
from merge_core.editing.members import Member, entry_of, item_of
from merge_core.editing.pieces import Piece
from merge_core.model.tree import Layer, Write


def with_emptied_parents(members: list[Member]) -> list[Member]:
    """The members, or the outermost entry that holds nothing but them. An empty `$set` still says something."""
    while members[0].index == 0 and members[-1].sibling(1) is None:
        parent = members[0].parent
        if parent is None or parent.key is None or parent.key.label in (SET, REPLACE):
            break
        members = [parent]
    return members


class Transfer:
    """First `take_out` each statement, then `put` them into each target."""

    def __init__(self, statements: Statements, drafts: Drafts | None = None) -> None:
        self.statements = statements
        self.drafts = drafts or Drafts()
        self._comments: dict[Statement, list[Span]] = {}  # of what has been taken out
        self._thinned: list[Layer] = []

    def member(self, write: Write) -> Member:
        """As it is written before the move."""
        return entry_of(write.key) if write.key else item_of(self.statements.written(write))

    def take_out(self, statement: Statement) -> None:
        members = with_emptied_parents([self.member(part) for part in statement.parts])
        self._comments[statement] = [comment for member in members for comment in member.comments]
        current = [self.drafts.member(spot_of(member)) for member in members]
        self.drafts.apply(removal.removed(current, with_comments=True))
        self._thinned.append(statement.layer)

    def drop(self, write: Write) -> None:
        """Removes a directive that the move leaves with nothing to do. Its comments stay."""
        member = self.drafts.member(spot_of(self.member(write)))
        self.drafts.apply(removal.removed(with_emptied_parents([member])))
        self._thinned.append(write.layer)

    def unwrap(self, write: Write) -> None:
        """Takes the `$set` or `$replace` off a value that overrides nothing any more."""
        member = self.drafts.member(spot_of(self.member(write)))
        [directive] = member.members()
        own = [comment for comment in member.comments if comment not in contents.inner_comments(directive)]
        self.drafts.apply(contents.replaced(member, contents.content_of(directive.value), with_comments=True))
        comments.carry(self.drafts, member, spot_of(member), own)

    def put(self, target: Fragment, steps: Sequence[Step], moved: Sequence[Statement]) -> None:
        root = target.opened(self.drafts)
        for step in steps:
            self._take_step(target, root, step)
        for statement in moved:
            self._carry_comments(target, root, statement)

    def _way_to(self, target: Fragment, root: Spot, write: Write) -> tuple[Spot, list[str]]:
        """The innermost map that the target has around the write's key, and the keys from there on."""
        names = [slot.name or "" for slot in write.slot.lineage()]
        holders = self.statements.along(write.slot, target.layer)[: len(names) - 1]
        return spot_of_value(holders[-1].value) if holders else root, names[len(holders) :]

    def _take_step(self, target: Fragment, root: Spot, step: Step) -> None:
        drafts = self.drafts
        holder, keys = self._way_to(target, root, step.source)
        if isinstance(step, NewItems):
            self._add_items(target, holder, keys, step)
        elif isinstance(step, NewKey):
            drafts.apply(insertion.set_down(drafts.node(holder), keys[:-1], [pieces.lifted(self.member(step.source))]))
        elif isinstance(step, NewRemovals):
            for node in removals(step.source):
                drafts.apply(with_removal(drafts.node(holder), keys, pieces.lifted(item_of(node))))
        else:
            source = self.member(step.source)
            if not step.needs_directive and not step.source.node.via and source.members():
                [source] = source.members()
            drafts.apply(contents.replaced(drafts.member(holder.under(*keys)), contents.content_of(source.value)))

    def _add_items(self, target: Fragment, holder: Spot, keys: list[str], step: NewItems) -> None:
        drafts = self.drafts
        new = [pieces.lifted(self.member(item)) for item in step.items]
        own = self.statements.write_in(target.layer, step.source.slot)
        directive = PREPEND if step.end.prepends else APPEND
        if own is not None and (own.verb in OVERRIDING or (target.rank == DEFINITION_RANK and own.node.kind == "list")):
            # Nothing is inherited here, so the front of the list itself is the front of the result.
            self._into_list(spot_of_value(own.value), [], new, step.end.first or step.end.prepends)
            return
        if own is not None and own.node.via:
            self._into_list(spot_of_value(own.node), [directive] if own.node.kind == "map" else [], new, step.end.first)
            return

        entry, missing = insertion.deepest(drafts.node(holder), keys)
        if entry is None or missing:
            is_bare = directive == APPEND or target.rank == DEFINITION_RANK
            self._into_list(holder, keys if is_bare else [*keys, directive], new, step.end.first)
        elif entry.value.kind == "map":
            self._into_list(holder, [*keys, directive], new, step.end.first)
        elif directive == APPEND:
            self._into_list(holder, keys, new, step.end.first)
        else:
            drafts.apply(reshaping.wrapped(entry, APPEND, before=[pieces.grouped(PREPEND, new, entry.layout.style)]))

    def _into_list(self, holder: Spot, keys: list[str], new: list[Piece], first: bool) -> None:
        node = self.drafts.node(holder)
        _, missing = insertion.deepest(node, keys)
        present = [] if missing else self.drafts.members(holder.under(*keys))
        if first and present:
            self.drafts.apply(insertion.inserted_before(present[0], new))
        else:
            self.drafts.apply(insertion.set_down(node, keys, new))

    def _carry_comments(self, target: Fragment, root: Spot, statement: Statement) -> None:
        """To the target's key, or as near to it as the target has text."""
        holder, keys = self._way_to(target, root, statement.write)
        nearest, _ = insertion.deepest(self.drafts.node(holder), keys)
        spot = spot_of(nearest) if nearest else holder
        comments.carry(self.drafts, self.member(statement.write), spot, self._comments.get(statement))

    def edits(self) -> list[Edit]:
        """A fragment that has nothing left to say goes, unless it has a comment."""
        for layer in self._thinned:
            root = Spot(layer.node.document)
            has_comments = bool(layout_of(self.drafts.document(root)).comments)
            if layer.condition and not has_comments and _is_idle(self.drafts.members(root)):
                self.drafts.delete(root.document.path)
        if any(layer.rank != DEFINITION_RANK and not layer.condition for layer in self._thinned):
            listing = spot_of_value(self.statements.image.layers[0].node).under(FRAGMENTS)
            for item in reversed(self.drafts.members(listing)):
                if _is_idle(item.members()) and not item.value.origin and not item.comments:
                    current = self.drafts.member(listing.under(item.index))
                    self.drafts.apply(removal.removed(with_emptied_parents([current])))
        return self.drafts.edits()


def _is_idle(fields: list[Member]) -> bool:
    return all(field.key is not None and field.key.label == MATCH for field in fields)
