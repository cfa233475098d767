"""Azure Linux Image Customizer's configuration file.

Keys, types and choices follow its Go package `imagecustomizerapi`; its published JSON Schema refuses valid files.
"""

from merge_core.dialects.customizer.schema.common import page
from merge_core.dialects.customizer.schema.inputs import INPUT
from merge_core.dialects.customizer.schema.outputs import ISO, OUTPUT, PXE
from merge_core.dialects.customizer.schema.storage import STORAGE
from merge_core.dialects.customizer.schema.system import OS, SCRIPTS
from merge_core.model.schema import FileField, Schema, choice, list_of

VERSION: str = "v1.6.0+b80d352"

PREVIEW_FEATURE = choice(
    "base-configs",
    "btrfs",
    "create",
    "inject-files",
    "input-image-oci",
    "kdump-boot-files",
    "output-artifacts",
    "output-selinux-policy",
    "package-snapshot-time",
    "preview-distro-version",
    "reinitialize-verity",
    "remove-package-manager",
    "tools-dir",
    "uki",
    "unsupported-distro-version",
)

BASE_CONFIG = page(
    "baseConfig",
    path=(
        Schema("text", names="file", file=FileField(kind="file", is_config=True, is_inherited=True)),
        "The configuration file to build on, absolute or relative to this one.",
    ),
)

CONFIG: Schema = page(
    "config",
    input=(INPUT, "The image that the build starts from."),
    storage=(STORAGE, "The disk's layout: partitions, file systems and dm-verity."),
    iso=(ISO, "Settings that apply when the result is a live ISO."),
    pxe=(PXE, "Settings that apply when the result is a set of network boot files."),
    os=(OS, "Changes to the operating system: packages, files, accounts, services and booting."),
    scripts=(SCRIPTS, "Your own scripts, run in a chroot of the image during the build."),
    previewFeatures=(
        list_of(PREVIEW_FEATURE, unordered=True),
        "Opts in to unstable features, which a later release may change.",
    ),
    output=(OUTPUT, "What the build writes, and where."),
    baseConfigs=(
        list_of(BASE_CONFIG, named_by=("path",)),
        "Other configuration files that this one builds on, in order. Needs the `base-configs` preview feature.",
        "baseConfig",
    ),
)
