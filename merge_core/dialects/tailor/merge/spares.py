"""The last few merges, kept so that a later one can take over the branches that an edit left alone.

A merge is handed out once, and only after its analysis has been dropped. So no analysis that anyone holds ever changes.
"""

from collections import deque
from typing import NamedTuple
from weakref import ref

from merge_core.db.queries import Files
from merge_core.dialects.tailor.merge.results import Log
from merge_core.model.analysis import Root
from merge_core.model.tree import Layer, Slot
from merge_core.syntax.nodes import Node

# An image that is being edited needs two, as the last analysis is still in use while the next one is made.
_MOST_KEPT = 8


class Source(NamedTuple):
    """What one layer gives to the merge of `config`."""

    layer: Layer
    config: Node | None  # with its includes expanded


class Spare(NamedTuple):
    sources: list[Source]
    sections: list[Slot]  # the slots just below the root, which is gone
    log: Log


class _Kept(NamedTuple):
    root: Root
    tree: ref[Slot]  # it lives for as long as the analysis does
    spare: Spare


class Spares:
    def __init__(self) -> None:
        self._kept: deque[_Kept] = deque(maxlen=_MOST_KEPT)

    def keep(self, root: Root, tree: Slot, sources: list[Source], log: Log) -> None:
        self._kept.append(_Kept(root, ref(tree), Spare(sources, tree.keyed(), log)))

    def take(self, root: Root) -> Spare | None:
        """The image's latest merge that is out of use. Its older ones are dropped."""
        latest = None
        others: deque[_Kept] = deque(maxlen=_MOST_KEPT)
        for kept in self._kept:
            if kept.root == root and kept.tree() is None:
                latest = kept.spare
            else:
                others.append(kept)
        self._kept = others
        return latest


def spares_of(files: Files) -> Spares:
    """To be asked of `files`. It reads nothing, so the one answer stays for as long as any image does."""
    return Spares()
