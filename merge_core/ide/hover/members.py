"""The keys or items of a place, as a hover goes through them.

Most items of a long list need no pairing: one layer brings them, and no other has their names. Neighbours of that sort
are one member, so that a list costs little more than the ways in which it varies.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.model.analysis import Analysis
from merge_core.model.paths import Item
from merge_core.model.tree import Slot
from merge_core.query.items import Part, Side, names, naming_write, pair_items
from merge_core.query.keys import MergedKey
from merge_core.syntax.nodes import Scalar, key_text


class Member(NamedTuple):
    place: MergedKey  # of a run, that of its first item, without a name: few items of a long list are ever shown
    run: Sequence[Part] = ()  # neighbouring items that are constant, and have the same cells
    has_path: bool = True  # its path leads to it in each of its cells
    has_twin: bool = False  # a cell without it may have another item that reads the same

    def places(self, parent: MergedKey) -> Iterator[MergedKey]:
        """Each key or item that it stands for, with its name."""
        if not self.run:
            yield self.place
        for part in self.run:
            [(name, _)] = names(parent.analysis, part, parent.named_by)
            yield MergedKey(parent.analysis, parent.at.then(name or Item()), self.place.shape, [part], parent.scope)


class Members(NamedTuple):
    members: list[Member]  # in the order of one cell
    reordered: int = 0  # the cells that have some of them in another order


def members_of(place: MergedKey, cell: int) -> Members:
    if not any(slot.lists & cells for slot, cells in place.parts):
        return Members([Member(child) for child in place.children() if child.cells])
    present = [part for part in place.item_parts() if part.cells]
    runs, others = _runs(place, present)
    any_item, shape = place.at.then(Item()), place.shape.under(None)
    members = [Member(MergedKey(place.analysis, any_item, shape, run[:1], place.scope), run) for run in runs]
    if not others:
        return Members(members)
    members += _paired(place, others, has_all=not runs)
    order = {part.slot: index for index, part in enumerate(present)}
    mask = 1 << cell
    members.sort(key=lambda member: order[_part_in(member.place, mask).slot])
    listed = place.shape.option("list")
    if listed and listed.unordered:
        return Members(members)
    return Members(members, _in_another_order([member.place for member in members], order, mask))


def is_constant(slot: Slot) -> bool:
    """Whether one layer wrote all of it, for all of its cells alike. Most of an image is so."""
    if len(slot.writes) != 1 or slot.writes[0].template is not None:
        return False
    if not slot.children and not slot.items:
        return True
    return all(inner.cells == slot.cells and is_constant(inner) for inner in slot.below())


def written_name(slot: Slot, named_by: Sequence[str]) -> str | None:
    """Quicker than `names`, but neither interpolated nor masked: for comparing, never for showing."""
    node = slot.writes[-1].value
    if type(node) is Scalar and type(node.value) is str:  # as in most long lists
        return node.text
    _, write = naming_write(slot, named_by)
    return key_text(write.value) if write else None


def _runs(place: MergedKey, present: list[Part]) -> tuple[list[list[Part]], list[Part]]:
    """The runs of items that need no pairing, and the other items."""
    named_by = place.named_by
    written = [written_name(slot, named_by) for slot, _ in present]
    contested: set[str | None] = set()
    cells_by_name: dict[str | None, int] = {}
    for part, name in zip(present, written, strict=True):
        # The items of one layer share one mask, and comparing by identity does not read it.
        if cells_by_name.setdefault(name, part.cells) is not part.cells:
            contested.add(name)
        if not is_constant(part.slot):
            contested.update([name, *_shown_names(place.analysis, part, named_by)])
    runs: list[list[Part]] = []
    others: list[Part] = []
    last = None
    for part, name in zip(present, written, strict=True):
        if name in contested:
            others.append(part)
            last = None
            continue
        if last is None or not _is_alike(last, part):
            runs.append([])
        runs[-1].append(part)
        last = part
    return runs, others


def _shown_names(analysis: Analysis, part: Part, named_by: Sequence[str]) -> list[str | None]:
    return [name.value if name else None for name, _ in names(analysis, part, named_by)]


def _is_alike(first: Part, second: Part) -> bool:
    ours, theirs = first.slot.writes[0], second.slot.writes[0]
    return first.cells is second.cells and ours.verb == theirs.verb and ours.value.document is theirs.value.document


def _paired(parent: MergedKey, parts: list[Part], has_all: bool) -> Iterator[Member]:
    """Equal items are one, wherever they stand, though no path may say which that is."""
    paired = pair_items([Side(parent.analysis, parts)], parent.named_by)
    by_position = has_all and all(same.name is None and len(same.ranks) == 1 for same in paired)
    contents = Counter(same.example.writes[-1].value.identity for same in paired if same.name is None)
    for same in paired:
        if same.name is None:
            step = Item(position=min(same.ranks) if by_position else None)
            has_path = by_position
            has_twin = contents[same.example.writes[-1].value.identity] > 1
        else:
            # Only the items of a name that repeats within a cell have ranks.
            step = same.name._replace(position=min(same.ranks, default=0) or None)
            has_path = len(same.ranks) <= 1
            has_twin = bool(same.ranks)
        place = MergedKey(parent.analysis, parent.at.then(step), parent.shape.under(None), same.parts[0], parent.scope)
        yield Member(place, (), has_path, has_twin)


def _part_in(item: MergedKey, cell: int) -> Part:
    """The part in the cell that the mask holds, or else the first."""
    if len(item.parts) == 1:
        return item.parts[0]
    return next((part for part in item.parts if part.cells & cell), item.parts[0])


def _in_another_order(items: list[MergedKey], order: dict[Slot, int], first: int) -> int:
    """The cells in which two items that follow each other in the first cell stand the other way round."""
    # Layers have one order, so only an item that several of them bring can stand in different places.
    if all(len(item.parts) == 1 for item in items):
        return 0
    cells = 0
    for before, after in pairwise(item for item in items if item.cells & first):
        later = {part.slot for part in after.parts}
        passed = 0  # the cells that have had the later item so far
        for slot, own in sorted([*before.parts, *after.parts], key=lambda part: order[part.slot]):
            if slot in later:
                passed |= own
            else:
                cells |= own & passed
    return without(cells, first)
