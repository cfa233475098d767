"""Merges `config` again after an edit, taking over each branch of an earlier tree that the edit left alone.

Where all layers have plain maps, the keys of those maps are merged independently of each other. Such a place is a fork.
The forks that an edited layer runs through are made anew. Of their keys, only those whose values differ are merged.
The others keep their slots, writes and masks, and the edited layer's writes in them are pointed at its new nodes.
So does a list whose items were only reworded.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from merge_core.dialects.tailor.format.directives import is_directive
from merge_core.dialects.tailor.merge.merger import Merger
from merge_core.dialects.tailor.merge.node_pairs import Successors, say_the_same
from merge_core.dialects.tailor.merge.results import ListEdit, Log
from merge_core.dialects.tailor.merge.rewording import Rewording, forget_old_wording, merges_as_before, rewordings_in
from merge_core.dialects.tailor.merge.spares import Source, Spare
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, entries_of


@dataclass(eq=False)
class _Fork:
    """Its keys go by their identity. One that is in neither `forks` nor `changed` is taken over."""

    old: Slot
    forks: dict[Hashable, _Fork] = field(default_factory=dict)
    changed: set[Hashable] = field(default_factory=set)
    reworded: dict[Hashable, list[Rewording]] = field(default_factory=dict)
    # For each key that is being taken over, the writes of the layers that are still to come.
    coming: dict[Hashable, Iterator[Write]] = field(default_factory=dict)

    def walk(self) -> Iterator[_Fork]:
        yield self
        for inner in self.forks.values():
            yield from inner.walk()


def plan_reuse(spare: Spare, sources: list[Source]) -> Reuse | None:
    """None if the layers differ in more than what their `config` holds."""
    config = next((slot for slot in spare.sections if slot.name == "config"), None)
    if config is None or len(spare.sources) != len(sources):
        return None
    top = _Fork(config)
    successors: dict[Layer, Successors] = {}
    for old, new in zip(spare.sources, sources, strict=True):
        if old == new:
            continue
        if old.layer.cells != new.layer.cells or not _are_plain_maps(old.config, new.config):
            return None
        _compare(top, old.config, new.config, successors.setdefault(new.layer, {}))
    for fork in top.walk():
        _settle_rewordings(fork, spare.log)
    return Reuse(spare, top, successors)


def _settle_rewordings(fork: _Fork, log: Log) -> None:
    """Once all layers are compared, as two of them may have come to say the same."""
    for name, rewordings in fork.reworded.items():
        assert fork.old.children is not None
        slot = fork.old.children[name]
        if name not in fork.changed and merges_as_before(slot, rewordings, log):
            forget_old_wording(slot, rewordings)
        else:
            fork.changed.add(name)


def _compare(fork: _Fork, old: Node | None, new: Node | None, successors: Successors) -> None:
    """Notes where one layer's two versions of a map differ."""
    before = {entry[0].identity: entry for entry in entries_of(old)}
    for key, value in entries_of(new):
        name = key.identity
        old_key, old_value = before.pop(name, (None, None))
        if old_key is None or old_value is None or not say_the_same(old_key, key, successors):
            fork.changed.add(name)
        elif old_value is value:
            continue
        elif _are_plain_maps(old_value, value) and (inner := _fork_at(fork, name)):
            _compare(inner, old_value, value, successors)
        elif say_the_same(old_value, value, successors):
            continue
        elif rewordings := rewordings_in(old_value, value, successors):
            fork.reworded.setdefault(name, []).extend(rewordings)
        else:
            fork.changed.add(name)
    fork.changed.update(before)


def _are_plain_maps(old: Node | None, new: Node | None) -> bool:
    """A map that is missing counts as an empty one."""
    if old is not None and new is not None and old.via != new.via:
        return False
    return all(node is None or _is_plain_map(node) for node in (old, new))


def _is_plain_map(node: Node) -> bool:
    if not isinstance(node, Mapping) or node.tag.startswith("!"):
        return False
    return not any(is_directive(key) for key, _ in node.entries)


def _fork_at(fork: _Fork, name: Hashable) -> _Fork | None:
    if name not in fork.forks:
        assert fork.old.children is not None
        slot = fork.old.children[name]
        if any(write.verb != "write" or write.kind != "map" for write in slot.writes):
            return None
        fork.forks[name] = _Fork(slot)
    return fork.forks[name]


class Reuse:
    def __init__(self, spare: Spare, top: _Fork, successors: dict[Layer, Successors]) -> None:
        self._old = spare.log
        self._top = top
        self._successors = successors  # for each layer that is not the very one that was merged before
        # The log lists a key's write and then all those below it, up to the next key of a fork or of the root.
        slots = [*spare.sections, *(child for fork in top.walk() for child in fork.old.keyed())]
        starts = {write.order for slot in slots for write in slot.writes}
        starts.update(run.stop for run in spare.log.runs.values())
        self._ends = dict(pairwise(sorted(starts)))

    def merge_config(self, merger: Merger, write: Write) -> None:
        """Does what `Merger.merge_entries` would for a layer's `config`."""
        self._merge_fork(merger, write, self._top)

    def _merge_fork(self, merger: Merger, parent: Write, fork: _Fork) -> None:
        slot, cells = parent.slot, parent.cells
        for entry in entries_of(parent.node):
            key, value = entry
            name = key.identity
            if name in fork.changed:
                merger.merge_entries(parent, [entry], cells)
            elif name in fork.forks:
                write = merger.write(slot.child(key), key, value, cells, parent)
                merger.hold_map(write)
                self._merge_fork(merger, write, fork.forks[name])
            else:
                if name not in fork.coming:
                    assert fork.old.children is not None
                    slot.adopt(name, fork.old.children[name])
                    fork.coming[name] = iter(fork.old.children[name].writes)
                self._take_over(merger, next(fork.coming[name]))

    def _take_over(self, merger: Merger, first: Write) -> None:
        """One layer's write at a key, with those below it."""
        writes = merger.log.writes
        branch = self._old.writes[first.order : self._ends[first.order]]
        if first.order != len(writes):
            for order, write in enumerate(branch, len(writes)):
                write.order = order
        writes += branch
        if merger.layer in self._successors:
            for write in branch:
                _move(write, merger.layer, self._successors[merger.layer])

    def complete(self, log: Log) -> None:
        """Adds what the earlier merge noted of the writes that were taken over."""
        old, writes = self._old, log.writes

        def is_kept(write: Write) -> bool:
            return write.order < len(writes) and writes[write.order] is write

        log.templates.extend(filter(is_kept, old.templates))
        log.removed_templates.extend(filter(is_kept, old.removed_templates))
        log.displaced.extend(filter(is_kept, old.displaced))
        log.removals.extend(removal for removal in old.removals if is_kept(removal.write))
        log.overrides.extend(override for override in old.overrides if is_kept(override.write))
        log.repeats.extend(repeat for repeat in old.repeats if is_kept(repeat.item))


def _move(write: Write, layer: Layer, successors: Successors) -> None:
    write.layer = layer
    write.node = successors.get(write.node, write.node)
    if isinstance(write.value, ListEdit):
        write.value = ListEdit(successors.get(write.value.written, write.value.written))
    else:
        write.value = successors.get(write.value, write.value)
    if write.key is not None:
        write.key = successors.get(write.key, write.key)
        if write.slot.writes[0] is write:
            write.slot.key = write.key
