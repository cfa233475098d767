"""Where the word stands in the merged tree, and what other layers have put there."""

from merge_core.base.words import CURSOR_MARKER
from merge_core.db.database import Database
from merge_core.ide.completion.word import Word
from merge_core.ide.cursor import Context, Site
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import entries_of


class CompletionTarget:
    """A value that is being written: the word itself or, if the word is a key, the map around it."""

    def __init__(self, site: Site, word: Word, db: Database) -> None:
        self.site = site
        self.word = word
        self.db = db
        self.analysis = site.analysis
        self.on_key = site.on_key
        self.depth = len(site.steps) - 2 if site.on_key else len(site.steps) - 1
        self.key, self.node = site.steps[self.depth]
        self.context = site.contexts[self.depth]
        self.other_keys = {key.label for key, _ in entries_of(self.node)} - {CURSOR_MARKER}
        self.own = self._innermost_write()

    def _innermost_write(self) -> Write | None:
        for step in reversed(self.site.steps):
            if writes := self.site.writes_at(step):
                return writes[-1]
        return None

    @property
    def cells(self) -> int:
        """The cells that this layer applies to."""
        return self.own.layer.cells if self.own else self.analysis.space.selected

    @property
    def is_item(self) -> bool:
        return self.depth > 0 and self.key is None

    @property
    def is_in_item(self) -> bool:
        """Whether the value is an item of a merged list, or a part of one."""
        steps = zip(self.site.steps[1 : self.depth + 1], self.site.contexts, strict=False)
        return any(step.key is None and holder.directives for step, holder in steps)

    @property
    def list_context(self) -> Context | None:
        """The context of the list, if the value is an item."""
        return self.site.contexts[self.depth - 1] if self.is_item else None

    @property
    def may_be_value(self) -> bool:
        """A word that is alone on its line, and in its map, may as well become a scalar or a list."""
        if not self.on_key:
            return True
        word = self.word
        return not (self.other_keys or word.has_colon or word.has_value or word.in_flow)

    @property
    def may_be_key(self) -> bool:
        """After `key: ` or inside brackets, a key brings the map that it needs."""
        if self.on_key:
            return True
        return not self.word.style and (self.word.in_flow or self.key is not None)

    @property
    def is_under_remove(self) -> bool:
        """Whether the value is inside an item that must equal an inherited one."""
        above = self.site.contexts[: self.depth]
        return any(context.directive and context.directive.names_inherited for context in above)

    def writes_of_others(self, slot: Slot | None) -> list[Write]:
        """Return the values that other layers give a slot."""
        if slot is None:
            return []
        own_layer = self.own.layer if self.own else None
        return [
            write for write in slot.writes if write.kind and write.verb != "default" and write.layer is not own_layer
        ]

    def inherited(self, slot: Slot | None) -> list[Write]:
        """Return the values of other layers that this layer is merged onto."""
        above = self.site.contexts[: self.depth + 1]
        if any(context.directive and context.directive.overrides for context in above):
            return []
        writes = self.writes_of_others(slot)
        if self.own is None:
            return writes
        return [write for write in writes if write.order < self.own.order and write.cells & self.cells]
