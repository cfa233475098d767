"""The ids of partitions and verity devices: each is given once, and what names one finds it and has it alone."""

from merge_core.base.cells import without
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.customizer.names import PARTITION_IDS, VERITY_IDS
from merge_core.dialects.customizer.rules.reporting import Fault, change_to, clash, needs, repeated
from merge_core.dialects.customizer.view.devices import Devices, is_verity
from merge_core.dialects.customizer.view.text_index import Use, equal_cells
from merge_core.dialects.customizer.view.values import writes_of_text

# Looking for the nearest id compares with all of them.
_MOST_SUGGESTIONS = 20


def ids_are_unique(devices: Devices) -> None:
    for repeat in devices.ids.repeats():
        fault = Fault(f"The id {quoted(repeat.text)} is given twice", topic="id twice")
        repeated(repeat, fault, without(repeat.cells, devices.several_disks))


def only_one_partition_lacks_an_id(devices: Devices) -> None:
    fault = Fault("Two partitions have no `id`, which counts as the same one", "Give each an `id`.")
    for disk in devices.disks:
        nameless = [partition for partition in disk["partitions"].items() if partition["id"].lacking]
        for partition in nameless[1:]:
            clash(partition, nameless[0], partition["id"].lacking & nameless[0]["id"].lacking, fault)


def references_name_a_device(devices: Devices) -> None:
    dangling = []
    for text, uses in devices.references.uses.items():
        if missing := without(devices.references.cells[text] & devices.partitioned, devices.ids.cells.get(text, 0)):
            dangling += [(text, use, use.cells & missing) for use in uses if use.cells & missing]
    if not dangling:
        return
    doubt = _cells_with_unknown_ids(devices)
    for count, (text, use, cells) in enumerate(dangling):
        if cells := without(cells, doubt):
            _report_dangling(devices, text, use, cells, suggests=count < _MOST_SUGGESTIONS)


def _cells_with_unknown_ids(devices: Devices) -> int:
    cells = devices.storage["disks"].doubt | devices.storage["verity"].doubt
    for disk in devices.disks:
        cells |= disk["partitions"].doubt
    for device in (*devices.partitions, *devices.verity):
        cells |= device["id"].unknown
    return cells


def _report_dangling(devices: Devices, text: str, use: Use, cells: int, *, suggests: bool) -> None:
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
    fault = Fault(f"No {kinds} has the id {quoted(text)}", advice, change_to(meant), topic="no such device")
    lost = writes_of_text(storage, PARTITION_IDS, text) + writes_of_text(storage, VERITY_IDS, text) if suggests else []
    needs(use.field, cells, fault, lost)


def devices_have_one_use(devices: Devices) -> None:
    for repeat in devices.references.repeats():
        known = devices.ids.cells.get(repeat.text, 0)
        advice = ""
        if is_verity(repeat.first.item) != is_verity(repeat.later.item):
            advice = "A file system on a verity device names that device's `id`, not its partition's."
        fault = Fault(f"The device {quoted(repeat.text)} is used twice", advice, topic="used twice")
        # A verity item that is given twice has a warning on its id.
        twins = equal_cells(repeat.first.item["id"], repeat.later.item["id"])
        repeated(repeat, fault, without(known & devices.one_disk, twins))


def verity_lies_on_partitions(devices: Devices) -> None:
    for verity in devices.verity:
        for reference in (verity["dataDeviceId"], verity["hashDeviceId"]):
            for text, cells, _ in reference.texts():
                for device, shared in devices.ids.first_uses(text, devices.unambiguous(text, cells)):
                    if is_verity(device.item):
                        cause = f"{quoted(reference.name)} must name a partition, not a verity device"
                        clash(reference, device.field, shared, Fault(cause))


RULES = (
    ids_are_unique,
    only_one_partition_lacks_an_id,
    references_name_a_device,
    devices_have_one_use,
    verity_lies_on_partitions,
)
