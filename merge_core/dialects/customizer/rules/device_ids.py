"""Rules for the ids of partitions and verity devices: each is unique, exists where it is used, and is used once."""

from merge_core.base.cells import without
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.customizer.names import PARTITION_IDS, VERITY_IDS
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    change_to,
    report_conflict,
    report_duplicate,
    report_missing,
)
from merge_core.dialects.customizer.view.devices import Devices, is_verity
from merge_core.dialects.customizer.view.text_index import TextUse, equal_cells
from merge_core.dialects.customizer.view.values import writes_of_text

# Looking for the nearest id compares with all of them.
_MAX_SUGGESTIONS = 20


def ids_are_unique(devices: Devices) -> None:
    for duplicate in devices.ids.duplicates():
        problem = Problem(f"The id {quoted(duplicate.text)} is given twice", topic="id twice")
        report_duplicate(duplicate, problem, without(duplicate.cells, devices.several_disks))


def only_one_partition_lacks_an_id(devices: Devices) -> None:
    problem = Problem("Two partitions have no `id`, which counts as the same one", "Give each an `id`.")
    for disk in devices.disks:
        nameless = [partition for partition in disk["partitions"].items() if partition["id"].lacking]
        for partition in nameless[1:]:
            report_conflict(partition, nameless[0], partition["id"].lacking & nameless[0]["id"].lacking, problem)


def references_name_a_device(devices: Devices) -> None:
    dangling = []
    for text, uses in devices.references.uses.items():
        if missing := without(devices.references.cells[text] & devices.partitioned, devices.ids.cells.get(text, 0)):
            dangling += [(text, use, use.cells & missing) for use in uses if use.cells & missing]
    if not dangling:
        return
    suppressed = _cells_with_unknown_ids(devices)
    for count, (text, use, cells) in enumerate(dangling):
        if cells := without(cells, suppressed):
            _report_dangling(devices, text, use, cells, suggests=count < _MAX_SUGGESTIONS)


def _cells_with_unknown_ids(devices: Devices) -> int:
    cells = devices.storage["disks"].suppressed | devices.storage["verity"].suppressed
    for disk in devices.disks:
        cells |= disk["partitions"].suppressed
    for device in (*devices.partitions, *devices.verity):
        cells |= device["id"].unknown
    return cells


def _report_dangling(devices: Devices, text: str, use: TextUse, cells: int, *, suggests: bool) -> None:
    storage = devices.storage.slot
    advice, meant = "", None
    if suggests:
        ids = [name for name, having in devices.ids.cells.items() if not without(cells, having)]
        unused = [name for name in ids if not devices.references.cells.get(name, 0) & cells]
        meant = nearest(text, unused) or nearest(text, ids)
        if meant:
            advice = f"Did you mean {quoted(meant)}?"
        elif unused:
            advice = f"Nothing uses {listed(unused)} yet."
    kinds = "partition or verity device" if use.field.name == "deviceId" else "partition"
    problem = Problem(f"No {kinds} has the id {quoted(text)}", advice, change_to(meant), topic="no such device")
    lost = writes_of_text(storage, PARTITION_IDS, text) + writes_of_text(storage, VERITY_IDS, text) if suggests else []
    report_missing(use.field, cells, problem, lost)


def devices_have_one_use(devices: Devices) -> None:
    for duplicate in devices.references.duplicates():
        known = devices.ids.cells.get(duplicate.text, 0)
        advice = ""
        if is_verity(duplicate.first.item) != is_verity(duplicate.later.item):
            advice = "A file system on a verity device names that device's `id`, not its partition's."
        problem = Problem(f"The device {quoted(duplicate.text)} is used twice", advice, topic="used twice")
        # A verity item that is given twice has a warning on its id.
        twins = equal_cells(duplicate.first.item["id"], duplicate.later.item["id"])
        report_duplicate(duplicate, problem, without(known & devices.one_disk, twins))


def verity_lies_on_partitions(devices: Devices) -> None:
    for verity in devices.verity:
        for reference in (verity["dataDeviceId"], verity["hashDeviceId"]):
            for text, cells, _ in reference.texts():
                for device, shared in devices.ids.first_uses(text, devices.unambiguous(text, cells)):
                    if is_verity(device.item):
                        cause = f"{quoted(reference.name)} must name a partition, not a verity device"
                        report_conflict(reference, device.field, shared, Problem(cause))


RULES = (
    ids_are_unique,
    only_one_partition_lacks_an_id,
    references_name_a_device,
    devices_have_one_use,
    verity_lies_on_partitions,
)
