"""Remembers what passed the rules in the last analysis, so that an edit elsewhere does not check it again.

Only passes are kept, and by content, so nothing here can go stale or point into an old text.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from merge_core.db.database import Database
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.model.analysis import Root
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables

Content = list[object]


@dataclass
class PassCache:
    items: dict[str, set[Hashable]] = field(default_factory=dict)  # The list items of each section.
    storage: Content | None = None
    variables: Content | None = None  # The variables with which `storage` passed, if it uses any.


def pass_cache_of(db: Database, root: Root, invocation: Invocation) -> PassCache:
    return db.query(_blank, root, invocation.version)


def _blank(db: Database, root: Root, version: object) -> PassCache:
    """This query reads nothing, so `files` keeps its one result for as long as it keeps the analysis."""
    return PassCache()


def content_of(slot: Slot) -> Content:
    """Return a key that is equal for slots with the same value in every cell. A list item counts as a whole."""
    content: Content = [slot.name]
    for write in slot.writes:
        value = write.value.identity if write.kind == "scalar" else write.kind
        content.append((value, write.template, write.effective_cells))
    content += [(item.writes[0].value.identity, item.cells) for item in slot.items or ()]
    content += [content_of(child) for child in slot.keyed()]
    return content


def content_of_variables(variables: Variables) -> Content:
    content: Content = [variables.space.axes, list(variables.axes)]
    for name, bindings in variables.params.items():
        content += [(name, binding.text, binding.cells) for binding in bindings]
    return content
