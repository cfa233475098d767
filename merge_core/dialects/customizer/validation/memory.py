"""What passed the rules in an image's last analysis, so that an edit elsewhere does not pay for it again.

Only passes are kept, and by content, so nothing here can go stale or point into an old text.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from merge_core.db.queries import Files
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.model.analysis import Root
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables

Content = list[object]


@dataclass
class Memory:
    items: dict[str, set[Hashable]] = field(default_factory=dict)  # list items, by the section that they lie in
    storage: Content | None = None
    variables: Content | None = None  # those with which `storage` passed, if it uses any


def memory_of(files: Files, root: Root, invocation: Invocation) -> Memory:
    return files.ask(_blank, root, invocation.version)


def _blank(files: Files, root: Root, version: object) -> Memory:
    """It reads nothing, so `files` keeps the one answer for as long as it keeps the analysis."""
    return Memory()


def content_of(slot: Slot) -> Content:
    """Equal for two slots that have the same value in every cell. A list item counts whole."""
    content: Content = [slot.name]
    for write in slot.writes:
        value = write.value.identity if write.kind == "scalar" else write.kind
        content.append((value, write.template, write.survives))
    content += [(item.writes[0].value.identity, item.cells) for item in slot.items or ()]
    content += [content_of(child) for child in slot.keyed()]
    return content


def content_of_variables(variables: Variables) -> Content:
    content: Content = [variables.space.axes, list(variables.axes)]
    for name, bindings in variables.params.items():
        content += [(name, binding.text, binding.cells) for binding in bindings]
    return content
