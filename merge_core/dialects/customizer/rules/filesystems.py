"""Rules for a single item of `storage.filesystems`, with its mount points and btrfs subvolumes."""

from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.disks import check_not_zero
from merge_core.dialects.customizer.rules.paths import check_mount_options, check_path, cleaned
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    report,
    report_conflict,
    report_duplicate,
    require,
    require_text,
)
from merge_core.dialects.customizer.schema.storage import BTRFS, BTRFS_QUOTA, BTRFS_SUBVOLUME, FILESYSTEM, MOUNT_POINT
from merge_core.dialects.customizer.view.devices import mount_path, mounts
from merge_core.dialects.customizer.view.text_index import TextIndex, TextUse, duplicates
from merge_core.dialects.customizer.view.values import ConfigValue


@rule(BTRFS_QUOTA)
def limits_are_not_zero(quota: ConfigValue) -> None:
    check_not_zero(quota["referencedLimit"])
    check_not_zero(quota["exclusiveLimit"])


@rule(BTRFS_SUBVOLUME)
def subvolume_path_is_plain(subvolume: ConfigValue) -> None:
    require(subvolume["path"])
    require_text(
        subvolume["path"],
        lambda text: {"", ".", ".."}.isdisjoint(text.split("/")),
        "be names with single slashes between them",
        "It has no slash at either end, and no `.` or `..`.",
        correct=lambda text: cleaned(f"/{text}").strip("/"),
    )


@rule(BTRFS)
def subvolumes_are_listed_once(btrfs: ConfigValue) -> None:
    for duplicate in duplicates(btrfs["subvolumes"], "path"):
        report_duplicate(
            duplicate, Problem(f"The subvolume {quoted(duplicate.text)} is listed twice", topic="subvolume twice")
        )
        mount_path(duplicate.later.item["mountPoint"]).suppress(duplicate.cells)


@rule(BTRFS)
def mounts_make_no_loop(btrfs: ConfigValue) -> None:
    paths = TextIndex(subvolume["path"] for subvolume in btrfs["subvolumes"].items())
    for path, uses in paths.uses.items():
        outer_path = path.rpartition("/")[0]
        while outer_path:
            for inner in uses:
                for outer, cells in paths.first_uses(outer_path, inner.cells):
                    _check_no_loop(outer, inner, cells)
            outer_path = outer_path.rpartition("/")[0]


def _check_no_loop(outer: TextUse, inner: TextUse, cells: int) -> None:
    outer_mount, inner_mount = mount_path(outer.item["mountPoint"]), mount_path(inner.item["mountPoint"])
    problem = Problem(
        "This subvolume holds another one, but is mounted below that one's mount point, which makes a loop"
    )
    for own in outer_mount.only(cells).texts():
        for other in inner_mount.only(own.cells).texts():
            if cleaned(own.text).startswith(cleaned(other.text) + "/"):
                report_conflict(outer_mount, inner_mount, other.cells, problem)


@rule(FILESYSTEM)
def btrfs_settings_need_that_type(filesystem: ConfigValue) -> None:
    settings, kind = filesystem["btrfs"], filesystem["type"]
    # A mounted file system without a type has a warning of its own.
    if settings.maps and (kind.given or not filesystem["mountPoint"].present):
        report(settings, settings.maps & kind.differs("btrfs"), Problem("`btrfs` needs `type: btrfs`"))


@rule(FILESYSTEM)
def subvolumes_take_the_place_of_the_mount(filesystem: ConfigValue) -> None:
    if not filesystem["btrfs"].maps:
        return
    mount, subvolumes = filesystem["mountPoint"], filesystem["btrfs"]["subvolumes"]
    cells = mount.present & subvolumes.given
    problem = Problem("A file system with `subvolumes` has no `mountPoint` of its own", "Mount a subvolume instead.")
    report_conflict(mount, subvolumes, cells, problem)
    mount_path(mount).suppress(cells)


@rule(FILESYSTEM)
def options_name_no_subvolume(filesystem: ConfigValue) -> None:
    for mount in mounts(filesystem.only(filesystem["type"].equals("btrfs"))):
        require_text(
            mount["options"],
            lambda text: not any(option.startswith(("subvol=", "subvolid=")) for option in text.split(",")),
            "not have `subvol=` or `subvolid=`",
            "Image Customizer adds that for each item of `btrfs.subvolumes`.",
            show_value=False,
        )


@rule(MOUNT_POINT)
def mount_point_is_valid(mount: ConfigValue) -> None:
    check_path(mount_path(mount))
    check_mount_options(mount["options"])


@rule(FILESYSTEM)
def names_a_device(filesystem: ConfigValue) -> None:
    require(filesystem["deviceId"])


@rule(FILESYSTEM)
def has_a_type_if_mounted(filesystem: ConfigValue) -> None:
    cells = filesystem["mountPoint"].present & filesystem["type"].lacking
    report(filesystem, cells, Problem("A file system with a `mountPoint` needs a `type`"))
    filesystem["type"].suppress(cells)
