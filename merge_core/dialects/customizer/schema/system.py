"""The `os` and `scripts` sections: what changes inside the image."""

from merge_core.dialects.customizer.schema.common import (
    ADDITIONAL_FILES,
    HOST_FOLDER,
    HOST_PATH,
    KERNEL_COMMAND_LINE,
    NAMES,
    PERMISSIONS,
    TEXTS,
    page,
)
from merge_core.model.schema import BOOLEAN, TEXT, FileField, Schema, choice, list_of, map_of

ACCOUNT_ID = Schema("integer", minimum=0, maximum=60000)

PACKAGE_LIST = page("packagelist", packages=(NAMES, "Packages, by name and optionally version."))
_PACKAGE_LISTS = list_of(Schema("text", names="file", file=FileField(kind="file", is_inherited=True)), unordered=True)

PACKAGES = page(
    "packages",
    updateExistingPackages=(BOOLEAN, "Whether to upgrade everything that the base image already has."),
    install=(NAMES, "Packages to add, by name and optionally version."),
    installLists=(_PACKAGE_LISTS, "YAML files whose `packages` lists name more packages to add."),
    remove=(NAMES, "Packages to uninstall."),
    removeLists=(_PACKAGE_LISTS, "YAML files whose `packages` lists name more packages to uninstall."),
    update=(NAMES, "Packages to upgrade."),
    updateLists=(_PACKAGE_LISTS, "YAML files whose `packages` lists name more packages to upgrade."),
    snapshotTime=(
        TEXT,
        "Ignores packages released after this moment. Needs the `package-snapshot-time` preview feature.",
    ),
    removePackageManager=(
        BOOLEAN,
        "Whether to strip out the package manager and its data. Needs the `remove-package-manager` preview feature.",
    ),
)

SELINUX = page(
    "selinux",
    mode=(
        choice("disabled", "permissive", "enforcing", "force-enforcing", ""),
        "How strictly SELinux acts; `force-enforcing` pins it on the kernel command line. Defaults to the base's mode.",
    ),
)

DIRECTORY = page(
    "dirconfig",
    source=(HOST_FOLDER, "Directory on the build host to copy from."),
    destination=(TEXT, "Absolute directory in the image that receives the contents."),
    newDirPermissions=(PERMISSIONS, "Octal mode of directories that the copy creates. Defaults to 755."),
    mergedDirPermissions=(PERMISSIONS, "Octal mode of directories that the image already has. Unchanged by default."),
    childFilePermissions=(PERMISSIONS, "Octal mode of the copied files. Defaults to 755."),
)

GROUP = page(
    "group",
    name=(TEXT, "What the group is called."),
    gid=(ACCOUNT_ID, "Numeric group ID. Only a group that doesn't exist yet can be given one."),
)

PASSWORD_FILE_TYPES = ("plain-text-file", "hashed-file")
PASSWORD = page(
    "password",
    type=(
        choice("locked", "plain-text", "hashed", *PASSWORD_FILE_TYPES),
        "How to read `value`. Official builds of Image Customizer accept only `locked`.",
    ),
    value=(
        Schema("text", secret=True, file=FileField(kind="file", only_if=("type", PASSWORD_FILE_TYPES))),
        "The password, its hash, or the path of a file with either, as `type` says. Empty for `locked`.",
    ),
)

USER = page(
    "user",
    name=(TEXT, "Login name of the account to create or change."),
    uid=(ACCOUNT_ID, "Numeric user ID. Only an account that doesn't exist yet can be given one."),
    password=(PASSWORD, "Password login, meant for debugging. Locked by default."),
    passwordExpiresDays=(
        Schema("integer", minimum=-1, maximum=99999),
        "How many days the password stays valid, or -1 for no limit.",
    ),
    sshPublicKeyPaths=(
        list_of(HOST_PATH, unordered=True),
        "Public key files on the build host to add to the user's authorized_keys.",
    ),
    sshPublicKeys=(NAMES, "Public keys, written out here, to add to the user's authorized_keys."),
    primaryGroup=(TEXT, "An existing group to make the user's main one. By default a new user gets their own."),
    secondaryGroups=(NAMES, "Other existing groups that the user joins."),
    startupCommand=(TEXT, "The user's login shell, or another program to start at login."),
    homeDirectory=(TEXT, "Path of the user's home in the image."),
)

SERVICES = page(
    "services",
    enable=(NAMES, "systemd units that should start at boot."),
    disable=(NAMES, "systemd units that should no longer start at boot."),
)

MODULE = page(
    "module",
    name=(TEXT, "The module's name, as modprobe knows it."),
    loadMode=(
        choice("always", "auto", "disable", "inherit", ""),
        "Load at boot (`always`), on demand (`auto`), never (`disable`), or as the base does (`inherit`, the default).",
    ),
    options=(map_of(TEXT), "Parameters that the module is loaded with, by name. No spaces in names or values."),
)

OVERLAY = page(
    "overlay",
    mountPoint=(TEXT, "Absolute directory where the merged layers appear."),
    lowerDirs=(TEXTS, "Absolute directories that supply the read-only layers."),
    upperDir=(TEXT, "Absolute directory that receives every write."),
    workDir=(TEXT, "Scratch directory for overlayfs, on the same file system as `upperDir` but outside it."),
    isInitrdOverlay=(BOOLEAN, "Whether the initramfs mounts it before switching root, as an overlay on /etc needs."),
    mountDependencies=(NAMES, "Mount points that this overlay waits for."),
    mountOptions=(TEXT, "More mount options, separated by commas and with no spaces."),
)

BOOTLOADER = page(
    "bootloader",
    resetType=(
        choice("hard-reset", ""),
        "`hard-reset` writes the boot configuration afresh, dropping the base image's custom kernel arguments.",
    ),
)

UKI = page(
    "uki",
    mode=(
        choice("create", "passthrough", "modify", ""),
        "Build new UKIs (`create`), keep the base's (`passthrough`), or change only their arguments (`modify`).",
    ),
)

OS = page(
    "os",
    hostname=(TEXT, "The machine's name, stored in /etc/hostname. A DNS name without underscores."),
    packages=(PACKAGES, "Packages to add, upgrade or uninstall."),
    selinux=(SELINUX, "Whether and how SELinux runs."),
    kernelCommandLine=(KERNEL_COMMAND_LINE, "Kernel arguments for the installed system."),
    additionalFiles=(ADDITIONAL_FILES, "Single files to put in the image.", "additionalFile"),
    additionalDirs=(
        list_of(DIRECTORY, named_by=("destination",)),
        "Directory trees from the build host to put in the image.",
        "dirConfig",
    ),
    groups=(list_of(GROUP, named_by=("name",)), "Groups that the image should have.", "group"),
    users=(list_of(USER, named_by=("name",)), "Accounts to create or change.", "user"),
    services=(SERVICES, "Which systemd units start at boot."),
    modules=(list_of(MODULE, named_by=("name",)), "When kernel modules load, and with which parameters.", "module"),
    overlays=(
        list_of(OVERLAY, named_by=("mountPoint",)),
        "overlayfs mounts that lay a writable directory over read-only ones.",
        "overlay",
    ),
    bootloader=(BOOTLOADER, "Whether the boot loader's configuration is kept or rebuilt."),
    uki=(UKI, "Booting from Unified Kernel Images. Needs the `uki` preview feature."),
    imageHistory=(choice("none", ""), "`none` stops the image from keeping a record of how it was customized."),
)

SCRIPT = page(
    "script",
    path=(HOST_PATH, "Script file, somewhere under the configuration's directory. Give this or `content`."),
    content=(TEXT, "The script's text, written out here. Give this or `path`."),
    interpreter=(TEXT, "Program in the image that executes the script. Defaults to /bin/sh."),
    arguments=(TEXTS, "Command-line arguments that the script receives."),
    environmentVariables=(map_of(TEXT), "Variables added to the script's environment, by name."),
    name=(TEXT, "What the build log calls this script."),
)

SCRIPTS = page(
    "scripts",
    postCustomization=(
        list_of(SCRIPT, named_by=("name", "path")),
        "Run once the built-in changes are made. Most scripts belong here.",
        "script",
    ),
    finalizeCustomization=(
        list_of(SCRIPT, named_by=("name", "path")),
        "Run last, after SELinux relabelling and the removal of the build's own /etc/resolv.conf.",
        "script",
    ),
)
