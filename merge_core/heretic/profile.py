"""A profile's analysis, with what heretic's rules need beyond the common facts."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from merge_core.base.findings import Create, Findings, Fix
from merge_core.base.text import Document, Span
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.heretic.format.fields import STRATEGIES, is_united, strategy_of
from merge_core.model import emit
from merge_core.model.analysis import Analysis, Symbol
from merge_core.model.projection import Projection
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, as_string

CELL = 1  # a profile is a space of one cell
_PLACEHOLDER = re.compile(r"\$\{[^}]+\}")
_SENTENCES = {
    "replace": "Replace: a local value takes the place of the whole global one.",
    "shallow": "Shallow merge: the keys of both layers are kept, and where both have one the local value wins whole.",
    "deep": "Deep merge: maps are merged at every level, and local lists and scalars replace global ones.",
}


def is_variable(node: Node | None) -> bool:
    """Its value is known only when heretic runs."""
    return isinstance(node, Scalar) and isinstance(node.value, str) and _PLACEHOLDER.search(node.value) is not None


def is_falsy(node: Node | None) -> bool:
    """As JavaScript has it: empty lists and maps are true."""
    return node is None or (isinstance(node, Scalar) and not node.value)


def is_aside(key: Node, node: Node) -> bool:
    """An unknown key that is there on purpose, to hold anchors, or a directive, which is reported as one."""
    pending, anchored = [node], False
    while pending and not anchored:
        inner = pending.pop()
        anchored = inner.document.text.startswith("&", inner.start)
        pending += () if inner.origin else inner.children()
    return anchored or key.label.startswith(("$", "x-"))


def current(slot: Slot | None) -> Write | None:
    return next((write for write in reversed(slot.writes) if write.survives), None) if slot else None


@dataclass(eq=False)
class Profile(Analysis):
    findings: Findings = field(default_factory=Findings)
    home: str = ""  # the global folder
    in_project: bool = True
    reveal: bool = False  # messages and keys may hold credentials
    local: Layer | None = None
    broken: set[Document] = field(default_factory=set)
    unknown: set[tuple[str, ...]] = field(default_factory=set)  # fields whose local value could not be merged
    credentials: set[Span] = field(default_factory=set)

    def layer(self, root: Node, path: str) -> Layer:
        inside = self.in_project and path.startswith(os.path.join(self.folder, ""))
        return Layer(edits.relative(path, self.folder) if inside else os.path.normpath(path), path, root, CELL)

    def section(self, name: str, node: Node) -> Slot:
        return self.tree.child(as_string(node, name))

    def setting(self, *names: str) -> Write | None:
        return current(self.tree.get("config", *names))

    def text(self, *names: str) -> str | None:
        write = self.setting(*names)
        return write.value.label if write and not is_falsy(write.value) else None

    def put(self, slot: Slot, key: Node | None, node: Node, layer: Layer) -> Write:
        """Writes a value whole, in the place of whatever was there."""
        write = self.write(slot, key, node, layer, CELL)
        Eraser(CELL).erase(slot, write)
        slot.hold(write, node.kind, CELL)
        if isinstance(node, Mapping):
            for name, value in node.entries:
                self.put(slot.child(name), name, value, layer)
        elif isinstance(node, Sequence):
            for item in node.items:
                self.add_item(slot, item, layer)
        return write

    def add_item(self, slot: Slot, node: Node, layer: Layer) -> Write:
        slot.items = slot.items or []
        slot.items.append(Slot(slot))
        return self.put(slot.items[-1], None, node, layer)

    def join(self, slot: Slot, key: Node | None, node: Node, layer: Layer, empty: Node) -> Write:
        """Writes a map or list that is merged with what is there."""
        write = self.write(slot, key, node, layer, CELL)
        if not slot.holding(empty.kind):
            Eraser(CELL).erase(slot, write)
        write.value = empty
        slot.hold(write, empty.kind, CELL)
        return write

    def label(self, path: str) -> str:
        home = os.path.realpath(os.path.expanduser("~"))
        if self.in_project and path.startswith(os.path.join(self.folder, "")):
            return super().label(path)
        return f"~/{edits.relative(path, home)}" if path.startswith(os.path.join(home, "")) else path

    def key_path(self, slot: Slot) -> str:
        return super().key_path(slot).removeprefix("config.")

    def strategy(self, slot: Slot) -> str:
        section, *steps = (step.name or "" for step in slot.lineage())
        path = tuple(steps)
        if not path:
            return ""
        if section != "config":
            return _settings_strategy(slot, path)
        if path[:1] not in STRATEGIES:
            return "Only the global profile can set this."
        unit = _replaced_with(slot)
        if (
            unit is slot
            and slot.parent
            and slot.parent.name != "config"
            and path not in STRATEGIES
            and path[0] != "compose"
        ):
            return f"Shallow merge of `{'.'.join(path[:-1])}`: the local value of this key wins whole."
        if unit is slot:
            return _SENTENCES[strategy_of(path)]
        return f"Replace: a local {quoted(self.key_path(unit))} takes the place of the whole global one."

    def symbols(self, kind: str, files: Files) -> list[Symbol]:
        names = files.entries(os.path.join(self.home, "agents")) if kind == "profile" else ()
        return [Symbol(kind, name.removesuffix(".yaml")) for name in names if name.endswith(".yaml")]

    def override(self, slot: Slot, cell: int, files: Files) -> Fix | None:
        unit = _replaced_with(slot)
        section, *names = (step.name or "" for step in unit.lineage())
        value = Projection(self, cell).value(unit)
        # A credential is never copied into the project.
        if value is None or any(write.secret for step in unit.walk() for write in step.writes):
            return None
        if not self.in_project or section != "config" or tuple(names[:1]) not in STRATEGIES:
            return None
        block = [line.text for line in emit.lines(value, ":", "  ")]
        block[0] = block[0].removeprefix(":")
        title = f"Override {quoted('.'.join(names))} in this project"
        if self.local is None:
            path = os.path.join(self.root.path, f"{self.name}.yaml")
            return Fix(title, [Create(path, edits.nested([emit.scalar(name) for name in names], block) + "\n")])
        if self.local.node.document in self.broken:
            return None
        added = edits.added(self.local.node, names, block, emit.inline(value, flow=True))
        return Fix(title, added) if added else None


def _replaced_with(slot: Slot) -> Slot:
    """The slot that a local layer must write whole to change this one."""
    steps = slot.lineage()
    for depth, step in enumerate(steps[1:], 1):
        path = tuple(above.name or "" for above in steps[1 : depth + 1])
        if strategy_of(path) == "replace" or not step.maps:
            return step
    return slot


def _settings_strategy(slot: Slot, path: tuple[str, ...]) -> str:
    if slot.lists and is_united(path):
        return "Union: the global items, then the local ones, without duplicates."
    if len(path) == 1:
        return _SENTENCES["shallow" if slot.maps else "replace"]
    return f"Shallow merge of {quoted(path[0])}: the local value of {quoted(path[1])} wins whole." if slot.name else ""
