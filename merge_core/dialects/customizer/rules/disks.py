"""Rules for `storage.disks`: sizes, and the layout of the partitions."""

from itertools import pairwise

from merge_core.base.cells import without
from merge_core.base.edits import Fix
from merge_core.base.findings import Related
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import (
    FixFactory,
    Problem,
    report,
    report_both_given,
    report_conflict,
    require,
    require_text,
    rule,
)
from merge_core.dialects.customizer.schema.storage import DISK, PARTITION, PARTITION_SIZE, SIZE
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.layout import MIB, Extent, size_in_bytes
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.editing import fixes
from merge_core.model.tree import Write

_MAX_LABEL_LENGTH = 35


@rule(SIZE, PARTITION_SIZE)
def size_is_whole_mebibytes(size: ConfigValue) -> None:
    fixed = size.only(without(size.within, size.equals("grow")))
    require_text(
        fixed,
        lambda text: size_in_bytes(text) is not None,
        "have a number that fits 64 bits, and is octal if it starts with 0",
        correct=lambda text: text.lstrip("0") if text.startswith("0") else None,
    )
    require_text(fixed, lambda text: (size_in_bytes(text) or 0) % MIB == 0, "be a whole number of MiB")


def check_not_zero(size: ConfigValue) -> None:
    require_text(size, lambda text: size_in_bytes(text) != 0, "be more than zero")


@rule(PARTITION)
def label_fits_the_table(partition: ConfigValue) -> None:
    require_text(partition["label"], str.isascii, "have only ASCII characters")
    require_text(
        partition["label"], lambda text: len(text) <= _MAX_LABEL_LENGTH, f"have at most {_MAX_LABEL_LENGTH} characters"
    )


@rule(PARTITION)
def has_end_or_size(partition: ConfigValue) -> None:
    end, size = partition["end"], partition["size"]
    both = end.present & size.given
    report_both_given(end, size, both)
    end.suppress(both)
    size.suppress(both)


@rule(PARTITION)
def partition_is_not_empty(partition: ConfigValue) -> None:
    check_not_zero(partition["size"])
    if not partition["end"].present:
        return
    start, end = layout.sizes(partition["start"]), layout.sizes(partition["end"])
    empty = without(start.known & end.known, end.exceeds(start))
    report_conflict(partition["end"], partition["start"], empty, Problem("`end` must lie after `start`"))
    partition["start"].suppress(empty)
    partition["end"].suppress(empty)


@rule(DISK)
def appended_disk_need_not_be_whole(disk: ConfigValue) -> None:
    """A layer that gives half a disk meant to change the inherited one, so the warning on a second disk is enough."""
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
            disk[key].suppress(inherited & disk.within)


@rule(DISK)
def has_a_table_and_room(disk: ConfigValue) -> None:
    require(disk["partitionTableType"], "It is always `gpt`.", quick_fixes.add_key("partitionTableType", "gpt"))
    check_not_zero(disk["maxSize"])


@rule(DISK)
def first_mebibyte_is_free(disk: ConfigValue) -> None:
    for first in disk["partitions"].items()[:1]:
        require_text(
            first["start"],
            lambda text: size_in_bytes(text) != 0,
            "be at least 1M",
            "The partition table lies before that.",
            correct=lambda _: "1M",
        )


@rule(DISK)
def only_the_last_partition_is_open(disk: ConfigValue) -> None:
    for partition in disk["partitions"].items()[:-1]:
        if cells := layout.open_cells(partition):
            problem = Problem(
                "Only the last partition may take the space that is left", "Give this one a fixed `size`."
            )
            report(partition["size"] if partition["size"].present else partition, cells, problem)


@rule(DISK)
def size_of_the_disk_is_known(disk: ConfigValue) -> None:
    unbounded = disk["maxSize"].absent
    partitions = disk["partitions"].items()
    if not partitions:
        report(disk, unbounded & disk["partitions"].lacking, Problem(f"{disk.subject} needs `partitions`"))
        return
    last = partitions[-1]
    problem = Problem(
        "The last partition takes the space that is left, but the disk has no `maxSize`",
        "Give the disk a `maxSize`, or the partition a fixed `size`.",
    )
    cells = disk["partitions"].reportable(unbounded & layout.open_cells(last))
    report(last["size"] if last["size"].present else last, cells, problem)


@rule(DISK)
def partitions_fit(disk: ConfigValue) -> None:
    extents = list(layout.extents(disk))
    for extent in extents:
        _bios_partition_is_first(extent)
    for before, after in pairwise(extents):
        _partitions_do_not_overlap(disk, before, after)
    if extents:
        _disk_holds_the_last(disk, extents[-1])


def _params_in_sizes(disk: ConfigValue, cells: int) -> list[Related]:
    """Return the params in the sizes of all partitions, since each size moves the partitions after it."""
    related = []
    for partition in disk["partitions"].items():
        for key in ("start", "end", "size"):
            for write, own in partition[key].writes(cells):
                related += disk.context.analysis.variables.params_behind(write, own)
    return related


def _bios_partition_is_first(extent: Extent) -> None:
    partition = extent.partition
    cells = partition["type"].equals("bios-grub")
    if not cells:
        return
    one = layout.constant(1, partition)
    cells &= extent.start.exceeds(one) | one.exceeds(extent.start)
    overrider = partition["start"] if partition["start"].present else partition["type"]
    report(overrider, cells, Problem("A `bios-grub` partition must start at 1M", "Make it the first partition."))
    overrider.suppress(cells)


def _partitions_do_not_overlap(disk: ConfigValue, before: Extent, after: Extent) -> None:
    start = after.partition["start"]
    if not start.present:
        return
    cells = start.reportable(before.end.exceeds(after.start))
    if not cells:
        return
    names = before.partition["id"].only(cells).texts()
    other = f"the partition {quoted(names[0].text)}" if len(names) == 1 else "the partition before it"
    cause = (
        f"This partition starts at {layout.describe(after.start, cells, start)}, "
        f"but {other} reaches to {layout.describe(before.end, cells, start)}"
    )
    advice = "Leave `start` out to begin right after it."
    report_conflict(
        start,
        _limit(before.partition),
        cells,
        Problem(cause, advice, quick_fixes.remove_key(start), topic="overlap"),
        _params_in_sizes(disk, cells),
    )


def _limit(partition: ConfigValue) -> ConfigValue:
    """Return the value that decides where a partition ends."""
    for key in ("end", "size"):
        if partition[key].present:
            return partition[key]
    return partition


def _disk_holds_the_last(disk: ConfigValue, last: Extent) -> None:
    if not disk["maxSize"].present:
        return
    # An open partition takes at least 1M, and the copy of the partition table another.
    end = last.end.replaced(layout.open_cells(last.partition), layout.past(last.start, 1))
    needed, room = layout.past(end, 1), layout.sizes(disk["maxSize"])
    if cells := needed.exceeds(room):
        cause = (
            f"`maxSize` is {layout.describe(room, cells, disk)}, "
            f"but the partitions need {layout.describe(needed, cells, disk)}"
        )
        advice = "That includes 1M at each end for the partition table."
        enough = needed.shared(cells)
        problem = Problem(cause, advice, _enlarge(layout.format_size(enough)) if enough else None, topic="too small")
        report_conflict(disk["maxSize"], _limit(last.partition), cells, problem, _params_in_sizes(disk, cells))
        disk["maxSize"].suppress(cells)


def _enlarge(size: str) -> FixFactory:
    def fix(write: Write) -> Fix | None:
        if write.key is None or write.template is not None:
            return None
        return fixes.as_follow_up(fixes.set_value(f"Raise `maxSize` to {size}", write.key, size))

    return fix
