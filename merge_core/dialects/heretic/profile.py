"""The analysis of a heretic profile, with the refactoring that it offers."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from merge_core.base.edits import NO_CHANGE, Create, Edit, Fix, Refusal
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.heretic import policy
from merge_core.dialects.heretic.format.reading import LoadedFile
from merge_core.dialects.heretic.location import Location, path_below, profiles_in
from merge_core.dialects.heretic.merged_view import effective_write
from merge_core.editing import insertion, snippets
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis, Caret, SchemaRoot, Symbol
from merge_core.model.emit import USUAL_STYLE
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Projection
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.secrets.names import is_reference
from merge_core.syntax.nodes import Scalar, nothing

CONFIG = "config"
SETTINGS = "claudeSettings"

# Fields that take any text, but whose text says what or where something is.
_DESCRIPTIVE_FIELDS = {
    *("image", "workdir", "source", "target", "workspace_target", "name", "network", "user", "hostname", "cpus"),
    *("ports", "ports_host_ip", "capabilities", "host", "key_path", "known_hosts", "host_cwd", "host_path"),
    *("author_name", "author_email"),
}


@dataclass(eq=False)
class Profile(Analysis):
    """A merged profile, with heretic's answers to the questions that editor features ask."""

    location: Location = field(kw_only=True)
    local: LoadedFile | None = field(kw_only=True)  # The file that overrides the global profile.
    has_all_layers: bool = False  # The global profile exists, and both files parse.

    def add_files(self, sources: Iterable[LoadedFile], schema: Schema | None = None) -> None:
        """Record files that were read. A schema gives them completion and help even if they become no layer."""
        for source in sources:
            root = source.root or nothing(source.document)
            self.read(root, source.problems, source.parses)
            if schema:
                self.schema_roots.append(SchemaRoot(root, schema))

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
        return _override_in_project(self, caret.write.slot)


def _override_in_project(profile: Profile, slot: Slot) -> list[Fix]:
    """Offer to copy a key of the global profile into the project's file. No result changes until the copy is edited.

    The project's file is shared with others, and the global one is not. So a secret is never copied, and the title
    warns of any text that could be one.
    """
    location, local = profile.location, profile.local
    unit = policy.replacement_unit(policy.PROFILE, slot)
    keys = policy.path_of(unit)
    value = Projection(profile, 0, masked=False).value(unit)
    if value is None or not keys or not policy.is_overridable(keys[0]):
        return []
    writes, secrecy = list(filter(None, map(effective_write, unit.walk()))), profile.secrecy
    if any(secrecy.holds_secret(write.value) or (write.key and secrecy.is_marked(write.key)) for write in writes):
        return []

    def edits() -> list[Edit]:
        if local is None:
            content = insertion.nest_under(keys[:-1], [snippets.entry(keys[-1], value, USUAL_STYLE)], USUAL_STYLE)
            return [Create(location.local_file(f"{location.name}.yaml"), snippets.file_text(content))]
        if local.root is None or not local.parses:
            raise Refusal("The project's file does not parse.")
        _, missing = insertion.follow_keys(local.root, keys)
        if not missing:
            raise Refusal("The project sets this key already.")
        entry = snippets.entry(keys[-1], value, layout_of(local.document).style)
        return list(insertion.insert_at(local.root, keys[:-1], [entry]))

    title = f"Override {quoted('.'.join(keys))} in this project"
    if not all(_is_harmless(profile.schema, write) for write in writes):
        title += " (copies its value: check that it holds no secret)"
    return [Fix(title, edits, NO_CHANGE)]


def _is_harmless(schema: Schema, write: Write) -> bool:
    """Return whether a value is known not to be a secret, which is stricter than not looking like one."""
    value = write.value
    if not isinstance(value, Scalar) or isinstance(value.value, bool | None):
        return True
    if not value.text or is_reference(value.text):
        return True
    field = None  # The nearest key, unless it is a name that the user chose.
    for step in write.slot.lineage():
        if step.name is not None:
            field = step.name if step.name in schema.fields else None
        schema = schema.under(step.name)
    has_fixed_form = schema.kind in ("integer", "number") or bool(schema.choices or schema.pattern or schema.names)
    return has_fixed_form or field in _DESCRIPTIVE_FIELDS
