"""How a verity device on new partitions must be mounted."""

from merge_core.base.cells import without
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import Fault, change_to, clash, discount, needs
from merge_core.dialects.customizer.rules.verity import by_id
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.devices import (
    Devices,
    has_option,
    inline_cells,
    mount_doubt,
    mount_path,
    mounts,
)
from merge_core.dialects.customizer.view.text_index import equal_cells
from merge_core.dialects.customizer.view.values import Part, writes_of_text

_NAMES = {"/": "root", "/usr": "usr"}
_WHERE = "A verity device must be mounted at `/` or `/usr`"
_SMALLEST_INLINE = 3  # MiB


def verity_is_mounted_as_root_or_usr(devices: Devices) -> None:
    for item in devices.verity:
        verity = item.only(by_id(item))
        for filesystem in devices.filesystems_on(verity):
            _check_mounts(verity.only(filesystem.within), filesystem.only(verity.within))
        bare = devices.surely_bare(verity, verity.within & devices.partitioned)
        for stray in devices.strays:
            bare = without(bare, stray.within)
        if bare:
            lost = []
            for name in verity["id"].texts():
                lost += writes_of_text(devices.storage.slot, "filesystems.[].deviceId", name.text)
            needs(verity, bare, Fault(_WHERE, "No item of `filesystems` names this one."), lost)


def _check_mounts(verity: Part, filesystem: Part) -> None:
    cells = without(filesystem.within, mount_doubt(filesystem))
    points = mounts(filesystem.only(cells))
    if not points:
        clash(filesystem, verity, cells, Fault(_WHERE, "Give its file system a `mountPoint`."))
    elif len(points) > 1:
        clash(points[1], points[0], cells, Fault("A verity device can have only one mounted subvolume"))
    else:
        _check_path(verity.only(cells), mount_path(points[0]))
        _check_read_only(verity, points[0])


def _check_path(verity: Part, path: Part) -> None:
    elsewhere = path.differs(*_NAMES)
    clash(path, verity, elsewhere, Fault(_WHERE))
    discount(path, elsewhere)
    for place, name in _NAMES.items():
        cells = path.equals(place) & verity["name"].where(name.__ne__)
        fault = Fault(f"A verity device that is mounted at `{place}` must be named `{name}`", fix=change_to(name))
        clash(verity["name"], path, cells, fault)
        discount(path, cells)


def _check_read_only(verity: Part, mount: Part) -> None:
    options = mount["options"]
    cells = options.never(lambda text: has_option(text, "ro"))
    fault = Fault("The mount of a verity device needs the option `ro`", fix=quick_fixes.add_mount_option(mount, "ro"))
    clash(options if options.present else mount, verity, cells, fault)


def inline_verity_has_room(devices: Devices) -> None:
    for verity in devices.verity:
        cells = inline_cells(verity) & devices.one_disk
        if not cells:
            continue
        for disk in devices.disks:
            for extent in layout.extents(disk.only(cells)):
                holding = equal_cells(extent.partition["id"], verity["dataDeviceId"])
                if holding:
                    _check_inline_size(verity, disk.only(holding), extent)


def _check_inline_size(verity: Part, disk: Part, extent: layout.Extent) -> None:
    least_end = layout.past(extent.start, _SMALLEST_INLINE)
    small = without(least_end.exceeds(extent.end), extent.start.exceeds(extent.end))
    # An open partition ends 1M before the disk does.
    small |= layout.open_cells(extent.partition) & layout.past(least_end, 1).exceeds(layout.sizes(disk["maxSize"]))
    size = extent.partition["size"]
    fault = Fault(f"A partition that holds both verity's data and its hashes needs at least {_SMALLEST_INLINE}M")
    clash(size if size.present else extent.partition, verity["hashDeviceId"], small & disk.within, fault)
