"""The analysis of a heretic profile."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from merge_core.base.edits import Fix
from merge_core.db.database import Database
from merge_core.dialects.heretic.format.reading import LoadedFile
from merge_core.dialects.heretic.location import Location, path_below, profiles_in
from merge_core.dialects.heretic.merge import policy
from merge_core.dialects.heretic.override import override
from merge_core.model.analysis import Analysis, Caret, Symbol
from merge_core.model.paths import KeyPath
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import nothing

CONFIG = "config"
SETTINGS = "claudeSettings"


@dataclass(eq=False)
class Profile(Analysis):
    """A merged profile, with heretic's answers to the questions that editor features ask."""

    location: Location = field(kw_only=True)
    local: LoadedFile | None = field(kw_only=True)  # The file that overrides the global profile.
    has_all_layers: bool = False  # The global profile exists, and both files parse.

    def add_files(self, sources: Iterable[LoadedFile]) -> None:
        for source in sources:
            self.read(source.root or nothing(source.document), source.problems, source.parses)

    def label(self, path: str) -> str:
        if inside := self.location.in_project(path):
            return inside
        below_home = path_below(os.path.realpath(os.path.expanduser("~")), path)
        return f"~/{below_home}" if below_home else path

    def resolve_path(self, text: str, relative_to: str, db: Database) -> str | None:
        path = self.location.resolve(text)
        return db.real(path) if path else None

    def key_path(self, slot: Slot) -> str:
        return super().key_path(slot).removeprefix(f"{CONFIG}.")

    def spelt(self, at: KeyPath) -> KeyPath:
        return KeyPath(at.steps[1:]) if at.steps[1:] and at.steps[0] == CONFIG else at

    def strategy(self, slot: Slot) -> str:
        path = policy.path_of(slot)
        if not path:
            return ""
        if slot.lineage()[0].name == SETTINGS:
            return policy.describe(policy.CLAUDE_SETTINGS, slot)
        if not policy.is_overridable(path[0]):
            return "Only the global profile can set this."
        return policy.describe(policy.PROFILE, slot)

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        if kind != "profile":
            return []
        return [Symbol(kind, name) for name in profiles_in(db, self.location.agents)]

    def refactorings(self, caret: Caret) -> list[Fix]:
        if caret.write is None or self.location.project is None or caret.write.slot.lineage()[0].name != CONFIG:
            return []
        return override(self, self.location, self.local, caret.write.slot)
