"""`storage.disks`: sizes, and the layout of the partitions."""

from itertools import pairwise

from merge_core.base.cells import without
from merge_core.base.findings import Related
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import (
    Fault,
    clash,
    discount,
    exclusive,
    must,
    named,
    report,
    require,
)
from merge_core.dialects.customizer.schema.storage import DISK, PARTITION, PARTITION_SIZE, SIZE
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.layout import MIB, Extent, size_in_bytes
from merge_core.dialects.customizer.view.values import Part
from merge_core.model.conform import params_behind

_LONGEST_LABEL = 35


@rule(SIZE, PARTITION_SIZE)
def size_is_whole_mebibytes(size: Part) -> None:
    fixed = size.only(without(size.within, size.equals("grow")))
    must(
        fixed,
        lambda text: size_in_bytes(text) is not None,
        "have a number that fits 64 bits, and is octal if it starts with 0",
        mend=lambda text: text.lstrip("0") if text.startswith("0") else None,
    )
    must(fixed, lambda text: (size_in_bytes(text) or 0) % MIB == 0, "be a whole number of MiB")


def check_not_zero(size: Part) -> None:
    must(size, lambda text: size_in_bytes(text) != 0, "be more than zero")


@rule(PARTITION)
def label_fits_the_table(partition: Part) -> None:
    must(partition["label"], str.isascii, "have only ASCII characters")
    must(partition["label"], lambda text: len(text) <= _LONGEST_LABEL, f"have at most {_LONGEST_LABEL} characters")


@rule(PARTITION)
def has_end_or_size(partition: Part) -> None:
    end, size = partition["end"], partition["size"]
    both = end.present & size.given
    exclusive(end, size, both)
    discount(end, both)
    discount(size, both)


@rule(PARTITION)
def partition_is_not_empty(partition: Part) -> None:
    check_not_zero(partition["size"])
    if not partition["end"].present:
        return
    start, end = layout.sizes(partition["start"]), layout.sizes(partition["end"])
    empty = without(start.known & end.known, end.exceeds(start))
    clash(partition["end"], partition["start"], empty, Fault("`end` must lie after `start`"))
    discount(partition["start"], empty)
    discount(partition["end"], empty)


@rule(DISK)
def appended_disk_need_not_be_whole(disk: Part) -> None:
    """A layer that gives half a disk meant to change the inherited one. The warning on a second disk says all."""
    assert disk.slot is not None and disk.slot.parent is not None
    if disk["partitionTableType"].present and disk["partitions"].present:
        return
    own = disk.first_write
    inherited = 0
    for other in disk.slot.parent.items or ():
        if other.writes[0].layer is not own.layer and other.writes[0].order < own.order:
            inherited |= other.maps
    for key in DISK.fields:
        if disk[key].slot is None:
            discount(disk[key], inherited & disk.within)


@rule(DISK)
def has_a_table_and_room(disk: Part) -> None:
    require(disk["partitionTableType"], "It is always `gpt`.", quick_fixes.add_key("partitionTableType", "gpt"))
    check_not_zero(disk["maxSize"])


@rule(DISK)
def first_mebibyte_is_free(disk: Part) -> None:
    for first in disk["partitions"].items()[:1]:
        must(
            first["start"],
            lambda text: size_in_bytes(text) != 0,
            "be at least 1M",
            "The partition table lies before that.",
            mend=lambda _: "1M",
        )


@rule(DISK)
def only_the_last_partition_is_open(disk: Part) -> None:
    for partition in disk["partitions"].items()[:-1]:
        if cells := layout.open_cells(partition):
            fault = Fault("Only the last partition may take the space that is left", "Give this one a fixed `size`.")
            report(partition["size"] if partition["size"].present else partition, cells, fault)


@rule(DISK)
def size_of_the_disk_is_known(disk: Part) -> None:
    unbounded = disk["maxSize"].absent
    partitions = disk["partitions"].items()
    if not partitions:
        report(disk, unbounded & disk["partitions"].lacking, Fault(f"{named(disk)} needs `partitions`"))
        return
    last = partitions[-1]
    fault = Fault(
        "The last partition takes the space that is left, but the disk has no `maxSize`",
        "Give the disk a `maxSize`, or the partition a fixed `size`.",
    )
    cells = disk["partitions"].sure(unbounded & layout.open_cells(last))
    report(last["size"] if last["size"].present else last, cells, fault)


@rule(DISK)
def partitions_fit(disk: Part) -> None:
    extents = list(layout.extents(disk))
    for extent in extents:
        _bios_partition_is_first(extent)
    for before, after in pairwise(extents):
        _partitions_do_not_overlap(disk, before, after)
    if extents:
        _disk_holds_the_last(disk, extents[-1])


def _params_in_sizes(disk: Part, cells: int) -> list[Related]:
    """Any partition's size moves those after it."""
    related = []
    for partition in disk["partitions"].items():
        for key in ("start", "end", "size"):
            for write, own in partition[key].writes(cells):
                related += params_behind(disk.reading.analysis, write, own)
    return related


def _bios_partition_is_first(extent: Extent) -> None:
    partition = extent.partition
    cells = partition["type"].equals("bios-grub")
    if not cells:
        return
    one = layout.constant(1, partition)
    cells &= extent.start.exceeds(one) | one.exceeds(extent.start)
    culprit = partition["start"] if partition["start"].present else partition["type"]
    report(culprit, cells, Fault("A `bios-grub` partition must start at 1M", "Make it the first partition."))
    discount(culprit, cells)


def _partitions_do_not_overlap(disk: Part, before: Extent, after: Extent) -> None:
    start = after.partition["start"]
    if not start.present:
        return
    cells = start.sure(before.end.exceeds(after.start))
    if not cells:
        return
    names = before.partition["id"].only(cells).texts()
    other = f"the partition {quoted(names[0].text)}" if len(names) == 1 else "the partition before it"
    cause = (
        f"This partition starts at {layout.in_words(after.start, cells, start)}, "
        f"but {other} reaches to {layout.in_words(before.end, cells, start)}"
    )
    advice = "Leave `start` out to begin right after it."
    clash(start, _limit(before.partition), cells, Fault(cause, advice, topic="overlap"), _params_in_sizes(disk, cells))


def _limit(partition: Part) -> Part:
    """What says where a partition ends."""
    for key in ("end", "size"):
        if partition[key].present:
            return partition[key]
    return partition


def _disk_holds_the_last(disk: Part, last: Extent) -> None:
    if not disk["maxSize"].present:
        return
    # An open partition takes at least 1M, and the copy of the partition table another.
    end = last.end.replaced(layout.open_cells(last.partition), layout.past(last.start, 1))
    needed, room = layout.past(end, 1), layout.sizes(disk["maxSize"])
    if cells := needed.exceeds(room):
        cause = (
            f"`maxSize` is {layout.in_words(room, cells, disk)}, "
            f"but the partitions need {layout.in_words(needed, cells, disk)}"
        )
        advice = "That includes 1M at each end for the partition table."
        fault = Fault(cause, advice, topic="too small")
        clash(disk["maxSize"], _limit(last.partition), cells, fault, _params_in_sizes(disk, cells))
        discount(disk["maxSize"], cells)
