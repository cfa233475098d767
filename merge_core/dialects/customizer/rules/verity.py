"""Rules for an item of `storage.verity`, and for how a verity device on new partitions is mounted."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import listed, nearest
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    change_to,
    check_path,
    cleaned,
    report,
    report_both_given,
    report_conflict,
    report_missing,
    require,
    require_text,
    rule,
)
from merge_core.dialects.customizer.schema.storage import EXISTING_PARTITION, MOUNT_ID_TYPES, VERITY, VERITY_NAME
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.devices import (
    Devices,
    cells_with_unknown_mounts,
    cells_without_option,
    inline_cells,
    mount_path,
    mounts,
)
from merge_core.dialects.customizer.view.text_index import equal_cells
from merge_core.dialects.customizer.view.values import ConfigValue

_NAMES = {"/": "root", "/usr": "usr"}
_WHERE = "A verity device must be mounted at `/` or `/usr`"
_MIN_INLINE_SIZE = 3  # MiB


def by_id(verity: ConfigValue) -> int:
    """Return the cells in which the item names two partitions of `disks`, and nothing else."""
    cells = verity["dataDeviceId"].given & verity["hashDeviceId"].given
    return without(cells, verity["dataDevice"].present | verity["hashDevice"].present)


def by_label(verity: ConfigValue) -> int:
    """Return the cells in which the item names two partitions of the base image, and nothing else."""
    cells = verity["dataDevice"].present & verity["hashDevice"].present
    return without(cells, verity["dataDeviceId"].given | verity["hashDeviceId"].given)


@rule(VERITY)
def has_an_id_and_a_name(verity: ConfigValue) -> None:
    require(verity["id"])
    require(verity["name"], "It is `root` for a device that is mounted at `/`, and `usr` for `/usr`.")


@rule(VERITY)
def names_each_partition_once(verity: ConfigValue) -> None:
    for role in ("data", "hash"):
        new, existing = verity[f"{role}DeviceId"], verity[f"{role}Device"]
        report_both_given(new, existing, new.given & existing.present)
        cause = f"{verity.subject} needs `{new.name}` or `{existing.name}`"
        report(verity, new.lacking & existing.absent, Problem(cause))


@rule(VERITY)
def names_both_partitions_alike(verity: ConfigValue) -> None:
    for role, other in (("data", "hash"), ("hash", "data")):
        new, existing = verity[f"{role}DeviceId"], verity[f"{other}Device"]
        cells = new.given & existing.present & verity[f"{role}Device"].absent & verity[f"{other}DeviceId"].lacking
        cause = f"`{existing.name}` does not go with `{new.name}`"
        report_conflict(existing, new, cells, Problem(cause, "Both partitions are new, or both are the base image's."))
    # If the two forms are mixed, it is unknown which partitions are meant.
    unclear = without(verity.within, by_id(verity) | by_label(verity))
    verity["dataDeviceId"].suppress(unclear)
    verity["hashDeviceId"].suppress(unclear)


@rule(VERITY)
def signature_lies_under_boot(verity: ConfigValue) -> None:
    path = verity["hashSignaturePath"]
    if cells := path.given:
        check_path(path.only(cells))
        require_text(path, lambda text: cleaned(text) == text, "be in its shortest form", correct=cleaned)
        require_text(path, lambda text: text.startswith("/boot/"), "lie under `/boot/`")


@rule(VERITY)
def mount_id_types_are_known(verity: ConfigValue) -> None:
    for key in ("dataDeviceMountIdType", "hashDeviceMountIdType"):
        _check_during_the_build(verity[key], MOUNT_ID_TYPES)


@rule(VERITY)
def existing_device_is_root_or_usr(verity: ConfigValue) -> None:
    _check_during_the_build(verity["name"].only(by_label(verity)), VERITY_NAME.choices)


@rule(EXISTING_PARTITION)
def existing_partition_is_found_by_label(partition: ConfigValue) -> None:
    _check_during_the_build(partition["idType"], ("part-label",))
    cause = f"The build stops, as {partition.subject} lacks `idType: part-label`"
    report(partition, partition["idType"].lacking, Problem(cause, code=Code.CONFIG_FAILS_LATER))


def _check_during_the_build(value: ConfigValue, choices: tuple[str, ...]) -> None:
    require_text(
        value,
        choices.__contains__,
        f"be {listed(choices)}",
        "Validation lets it pass, and the build then stops.",
        correct=lambda text: nearest(text, choices),
        code=Code.CONFIG_FAILS_LATER,
    )


def verity_is_mounted_as_root_or_usr(devices: Devices) -> None:
    for item in devices.verity:
        verity = item.only(by_id(item))
        for filesystem in devices.filesystems_on(verity):
            _check_mounts(verity.only(filesystem.within), filesystem.only(verity.within))
        bare = devices.cells_without_filesystem(verity, verity.within & devices.partitioned)
        for unplaced in devices.unplaced:
            bare = without(bare, unplaced.within)
        if bare:
            lost = devices.filesystem_writes(verity)
            report_missing(verity, bare, Problem(_WHERE, "No item of `filesystems` names this one."), lost)


def _check_mounts(verity: ConfigValue, filesystem: ConfigValue) -> None:
    cells = without(filesystem.within, cells_with_unknown_mounts(filesystem))
    points = mounts(filesystem.only(cells))
    if not points:
        report_conflict(filesystem, verity, cells, Problem(_WHERE, "Give its file system a `mountPoint`."))
    elif len(points) > 1:
        report_conflict(points[1], points[0], cells, Problem("A verity device can have only one mounted subvolume"))
    else:
        _check_path(verity.only(cells), mount_path(points[0]))
        _check_read_only(verity, points[0])


def _check_path(verity: ConfigValue, path: ConfigValue) -> None:
    elsewhere = path.differs(*_NAMES)
    report_conflict(path, verity, elsewhere, Problem(_WHERE))
    path.suppress(elsewhere)
    for place, name in _NAMES.items():
        cells = path.equals(place) & verity["name"].where(name.__ne__)
        problem = Problem(f"A verity device that is mounted at `{place}` must be named `{name}`", fix=change_to(name))
        report_conflict(verity["name"], path, cells, problem)
        path.suppress(cells)


def _check_read_only(verity: ConfigValue, mount: ConfigValue) -> None:
    options = mount["options"]
    cells = cells_without_option(mount, "ro")
    problem = Problem(
        "The mount of a verity device needs the option `ro`", fix=quick_fixes.add_mount_option(mount, "ro")
    )
    report_conflict(options if options.present else mount, verity, cells, problem)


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


def _check_inline_size(verity: ConfigValue, disk: ConfigValue, extent: layout.Extent) -> None:
    least_end = layout.past(extent.start, _MIN_INLINE_SIZE)
    small = without(least_end.exceeds(extent.end), extent.start.exceeds(extent.end))
    # An open partition ends 1M before the disk does.
    small |= layout.open_cells(extent.partition) & layout.past(least_end, 1).exceeds(layout.sizes(disk["maxSize"]))
    size = extent.partition["size"]
    problem = Problem(f"A partition that holds both verity's data and its hashes needs at least {_MIN_INLINE_SIZE}M")
    report_conflict(size if size.present else extent.partition, verity["hashDeviceId"], small & disk.within, problem)
