"""The `output`, `iso` and `pxe` sections: what the build produces."""

from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILES, KERNEL_COMMAND_LINE, Entry, page
from merge_core.model.schema import TEXT, Schema, choice, list_of

COSI_COMPRESSION = page(
    "cosiCompression",
    level=(
        Schema("integer", minimum=1, maximum=22),
        "zstd level: higher is smaller and slower to build. Defaults to 9, or 22 for `baremetal-image`.",
    ),
)

COSI = page(
    "cosiConfig",
    compression=(COSI_COMPRESSION, "How hard each partition image is compressed.", "cosiCompression"),
)

OUTPUT_IMAGE = page(
    "outputImage",
    path=(TEXT, "Where the result is saved. `--output-image-file` overrides it."),
    format=(
        choice("vhd", "vhd-fixed", "vhdx", "qcow2", "raw", "iso", "pxe-dir", "pxe-tar", "cosi", "baremetal-image", ""),
        "File type of the result; Azure VMs need `vhd-fixed`. `--output-image-format` overrides it.",
    ),
    cosi=(COSI, "Settings that apply when the result is a COSI file.", "cosiConfig"),
)

ARTIFACTS = page(
    "outputArtifacts",
    items=(
        list_of(choice("ukis", "shim", "bootloader", "verity-hash", ""), unordered=True),
        "Which kinds of file to copy out. `ukis` brings their addons along.",
    ),
    path=(TEXT, "Directory that receives the files, with an inject-files.yaml for putting them back."),
)

OUTPUT = page(
    "output",
    image=(OUTPUT_IMAGE, "Location and format of the finished image.", "outputImage"),
    artifacts=(
        ARTIFACTS,
        "Boot files to copy out for signing. Needs the `output-artifacts` preview feature.",
        "outputArtifacts",
    ),
    selinuxPolicyPath=(
        TEXT,
        "Directory that receives a copy of the SELinux policy. Needs the `output-selinux-policy` preview feature.",
    ),
)

INITRAMFS_TYPE = choice("bootstrap", "full-os", "")

_KDUMP_BOOT_FILES: Entry = (
    choice("none", "keep"),
    "`keep` leaves kdump's kernel and initramfs in the live /boot. Needs the `kdump-boot-files` preview feature.",
    "kdumpBootFiles",
)

ISO = page(
    "iso",
    kernelCommandLine=(KERNEL_COMMAND_LINE, "Kernel arguments for booting from the ISO."),
    additionalFiles=(ADDITIONAL_FILES, "Files to put on the ISO itself, outside the live system.", "additionalFile"),
    initramfsType=(
        INITRAMFS_TYPE,
        "A small initramfs that loads the system (`bootstrap`, the default), or one that holds it all (`full-os`).",
    ),
    kdumpBootFiles=_KDUMP_BOOT_FILES,
)

PXE = page(
    "pxe",
    kernelCommandLine=(KERNEL_COMMAND_LINE, "Kernel arguments for booting over the network."),
    additionalFiles=(ADDITIONAL_FILES, "Files to put beside the network boot files.", "additionalFile"),
    initramfsType=(
        INITRAMFS_TYPE,
        "A small initramfs that downloads the system (`bootstrap`), or one that holds it all (`full-os`, the default).",
    ),
    bootstrapBaseUrl=(TEXT, "URL of the directory where `bootstrap` finds image.iso. Excludes `bootstrapFileUrl`."),
    bootstrapFileUrl=(TEXT, "Full URL of the ISO that `bootstrap` downloads. Excludes `bootstrapBaseUrl`."),
    kdumpBootFiles=_KDUMP_BOOT_FILES,
)
