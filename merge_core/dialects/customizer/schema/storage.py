"""The `storage` section: partitions, file systems and dm-verity."""

from merge_core.dialects.customizer.schema.common import page, suggesting
from merge_core.model.schema import TEXT, Schema, choice, either, list_of

_SIZE = "[0-9]+[KMGT]"
_UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

SIZE = Schema("text", pattern=_SIZE, expects="a size such as 512M (the unit is K, M, G or T)")
PARTITION_SIZE = Schema("text", pattern=f"(?:{_SIZE}|grow)?", expects="a size such as 512M, or grow", choices=("grow",))

PARTITION_TYPE_NAMES = (
    "esp",
    "bios-grub",
    "home",
    "linux-generic",
    "root",
    "root-verity",
    "srv",
    "swap",
    "tmp",
    "usr",
    "usr-verity",
    "var",
    "xbootldr",
)
# Not a choice, because any UUID is accepted too.
PARTITION_TYPE = Schema(
    "text",
    pattern=f"(?:{'|'.join(PARTITION_TYPE_NAMES)}|{_UUID})?",
    expects=f"a partition type UUID or one of {', '.join(PARTITION_TYPE_NAMES)}",
    choices=PARTITION_TYPE_NAMES,
)

MOUNT_ID_TYPES = ("uuid", "part-uuid", "part-label")
DEVICE = "device"  # The kind of symbol for the id of a partition or a verity device.
DEVICE_REFERENCE = Schema("text", names=DEVICE)
PARTITION_ONLY = "partition"  # The kind for a field that takes only the id of a partition.
PARTITION_REFERENCE = Schema("text", names=PARTITION_ONLY)
# These are the paths below `storage` at which the ids of devices are defined and used.
PARTITION_IDS = "disks.[].partitions.[].id"
VERITY_IDS = "verity.[].id"
DEVICE_REFERENCES = ("filesystems.[].deviceId", "verity.[].dataDeviceId", "verity.[].hashDeviceId")

PARTITION = page(
    "partition",
    id=(TEXT, "Name by which `filesystems` and `verity` entries refer to this partition."),
    label=(TEXT, "Name stored in the partition table: at most 35 ASCII characters."),
    start=(SIZE, "Offset of the first byte, in whole MiB. Defaults to just after the previous partition."),
    end=(SIZE, "Offset just past the last byte, in whole MiB. Give this or `size`, not both."),
    size=(PARTITION_SIZE, "Length in whole MiB, or `grow` to let the last partition take the space left."),
    type=(PARTITION_TYPE, "The partition's role, as a name such as `esp` or `root`, or as a GPT type UUID."),
)

DISK = page(
    "disk",
    partitionTableType=(choice("gpt"), "Format of the partition table. GPT is the only one."),
    maxSize=(SIZE, "Total capacity, in whole MiB. Needed unless the last partition has a fixed size."),
    partitions=(list_of(PARTITION, named_by=("id",)), "The disk's partitions, lowest offset first.", "partition"),
)

MOUNT_POINT = either(
    TEXT,
    page(
        "mountpoint",
        idType=(choice(*MOUNT_ID_TYPES, ""), "How /etc/fstab names the device. Defaults to `part-uuid`."),
        options=(TEXT, "Comma-separated mount options for /etc/fstab, with no spaces."),
        path=(TEXT, "Absolute directory in the image to mount on."),
    ),
)

BTRFS_QUOTA = page(
    "btrfsQuotaConfig",
    referencedLimit=(SIZE, "Cap on all data in the subvolume, counting what snapshots or reflinks share."),
    exclusiveLimit=(SIZE, "Cap on the data that this subvolume alone holds."),
)

BTRFS_SUBVOLUME = page(
    "btrfsSubvolume",
    path=(TEXT, "Location under the file system's top level, with no slash at either end."),
    mountPoint=(MOUNT_POINT, "Where the subvolume is mounted: a path, or a path with options."),
    quota=(BTRFS_QUOTA, "Space limits. Setting any turns on quotas for the file system.", "btrfsQuotaConfig"),
)

BTRFS = page(
    "btrfsConfig",
    subvolumes=(
        list_of(BTRFS_SUBVOLUME, named_by=("path",)),
        "Subvolumes to make, each mountable on its own.",
        "btrfsSubvolume",
    ),
)

FILESYSTEM = page(
    "filesystem",
    deviceId=(DEVICE_REFERENCE, "Which partition or verity device holds this file system, by its `id`."),
    type=(
        choice("ext4", "xfs", "vfat", "fat32", "btrfs", ""),
        "What to format the device as. `fat32` means `vfat`; `btrfs` needs the preview feature of that name.",
    ),
    mountPoint=(MOUNT_POINT, "Where the file system is mounted: a path, or a path with options."),
    btrfs=(BTRFS, "Subvolume layout, for `type: btrfs` only. Needs the `btrfs` preview feature.", "btrfsConfig"),
)

EXISTING_PARTITION = page(
    "verityPartition",
    idType=(suggesting("part-label"), "What `id` is compared with. Only the partition label is supported."),
    id=(TEXT, "Label of the base image's partition."),
)

VERITY_NAME = Schema("text", pattern="[a-z]+", choices=("root", "usr"))

VERITY = page(
    "verity",
    id=(TEXT, "Name by which a `filesystems` entry refers to this device."),
    name=(VERITY_NAME, "Name under /dev/mapper: `root` when mounted on /, `usr` when on /usr."),
    dataDeviceId=(PARTITION_REFERENCE, "The `id` of the partition in `disks` to protect. Goes with `hashDeviceId`."),
    dataDevice=(EXISTING_PARTITION, "Base image partition to protect. Goes with `hashDevice`.", "verityPartition"),
    dataDeviceMountIdType=(suggesting(*MOUNT_ID_TYPES), "How the booting system finds the data partition."),
    hashDeviceId=(
        PARTITION_REFERENCE,
        "The `id` of the partition in `disks` for the hash tree. It may be the data partition.",
    ),
    hashDevice=(
        EXISTING_PARTITION,
        "Base image partition for the hash tree. Goes with `dataDevice`.",
        "verityPartition",
    ),
    hashDeviceMountIdType=(suggesting(*MOUNT_ID_TYPES), "How the booting system finds the hash partition."),
    corruptionOption=(
        choice("io-error", "ignore", "panic", "restart", ""),
        "What the kernel does when a block fails its check. Defaults to `io-error`.",
    ),
    hashSignaturePath=(
        TEXT,
        "Path under /boot that will hold the root hash's signature. Needs the `output-artifacts` preview feature.",
    ),
)

STORAGE = page(
    "storage",
    bootType=(
        choice("efi", "legacy", ""),
        "Firmware to boot from: `efi` needs an `esp` partition, `legacy` a `bios-grub` one. Goes with `disks`.",
    ),
    disks=(list_of(DISK), "A new partition layout, of one disk at most. Needs `os.bootloader.resetType`.", "disk"),
    filesystems=(
        list_of(FILESYSTEM, named_by=("deviceId",)),
        "How the devices are formatted and mounted. Needs `disks`.",
        "filesystem",
    ),
    verity=(list_of(VERITY, named_by=("id",)), "Read-only dm-verity devices that guard / or /usr against tampering."),
    resetPartitionsUuidsType=(
        choice("reset-all", ""),
        "Gives the existing partitions and file systems new UUIDs. Needs `os.bootloader.resetType`; excludes `disks`.",
    ),
    reinitializeVerity=(
        choice("none", "all", ""),
        "`all` makes the base image's verity partitions writable and rehashes them; `none` keeps them read-only. "
        "Needs the `reinitialize-verity` preview feature.",
    ),
)
