"""Each rule on a plain file: one mistake gives one warning, on the text between « and »."""

import re
import textwrap

import pytest

from tests.support.configs import DISK, grave, plain_analysis

VALUE, RULE, LATER, KEY = "invalid-config-value", "invalid-config", "config-fails-later", "unknown-config-key"
CONTRADICTION = "config-contradiction"
FEATURES = """previewFeatures: [base-configs, btrfs, input-image-oci, kdump-boot-files, output-artifacts,
  output-selinux-policy, package-snapshot-time, reinitialize-verity, remove-package-manager, uki]
"""
OVERLAY = "mountPoint: /etc, lowerDirs: [/etc], upperDir: /o/up, workDir: /o/work"
EXISTING = "dataDevice: {idType: part-label, id: a}, hashDevice: {idType: part-label, id: b}"

# A config, the code of its one warning, and words from the message.
SECTIONS = [
    ("os: {«hostName»: a}", KEY, "Did you mean `hostname`"),
    ("«packages»: {install: [a]}", KEY, "belongs under `os`"),
    ("os: {«storage»: {}}", KEY, "belongs at the top level"),
    ("os: {users: «ann»}", VALUE, "must be a list"),
    ("os: {users: [{name: a, uid: «'1'»}]}", VALUE, "Leave out the quotes"),
    ("os: {users: [{name: a, uid: «60001»}]}", VALUE, "from 0 to 60000"),
    ("os: {users: [{name: a, passwordExpiresDays: «-2»}]}", VALUE, "from -1"),
    ("os: {groups: [{name: «' '»}]}", VALUE, "blank"),
    ("os: {users: [«{uid: 1}»]}", RULE, "needs `name`"),
    ("os: {users: [{name: a, password: {type: «hashed», value: x}}]}", VALUE, "only the password type `locked`"),
    ("os: {users: [{name: a, password: {type: «locked», value: x}}]}", RULE, "takes no `value`"),
    ("os: {users: [{name: a, «password»: {}}]}", RULE, "needs `type`"),
    ("os: {packages: {updateExistingPackages: «'true'»}}", VALUE, "`true` or `false`"),
    ("os: {packages: {updateExistingPackages: «1»}}", VALUE, "`true` or `false`"),
    ("os: {packages: {snapshotTime: «2025-02-30»}}", VALUE, "a date"),
    ("os: {hostname: «a_b»}", VALUE, "DNS name"),
    ("os: {hostname: «10.0.0.1»}", VALUE, "DNS name"),
    ("os: {hostname: «a.-b»}", VALUE, "DNS name"),
    ("os: {selinux: {mode: «enforce»}}", VALUE, "Did you mean `enforcing`"),
    ("os: {services: {enable: [a, «''»]}}", VALUE, "must not be empty"),
    ("os: {kernelCommandLine: {extraCommandLine: [«''»]}}", VALUE, "must not be empty"),
    ("os: {additionalFiles: [«{source: a}»]}", RULE, "needs `destination`"),
    ("iso: {additionalFiles: [«{destination: /a}»]}", RULE, "`source` or `content`"),
    ("pxe: {additionalFiles: [{source: a, content: «''», destination: /a}]}", RULE, "both"),
    ("os: {additionalFiles: [{source: a, destination: /a, permissions: «1777»}]}", VALUE, "up to 777"),
    ("os: {additionalDirs: [{source: a, destination: /a, newDirPermissions: «0o755»}]}", VALUE, "octal"),
    ("os: {additionalDirs: [«{destination: /a}»]}", RULE, "needs `source`"),
    ("os: {modules: [{name: a}, {name: «a»}]}", RULE, "listed twice"),
    ("os: {modules: [{name: «a b»}]}", VALUE, "no spaces"),
    ("os: {modules: [{name: a, options: {k: «~»}}]}", VALUE, "must not be empty"),
    ("os: {modules: [{name: a, loadMode: disable, «options»: {k: v}}]}", LATER, "`loadMode: disable`"),
    ("os: {overlays: [{mountPoint: «etc», upperDir: /u, workDir: /w}]}", VALUE, "absolute"),
    ("os: {overlays: [{mountPoint: /e, upperDir: «'/u:v'», workDir: /w}]}", VALUE, "colon"),
    ("os: {overlays: [{mountPoint: /e, upperDir: /u, workDir: «/u»}]}", RULE, "the same"),
    ("os: {overlays: [{mountPoint: /e, upperDir: /u/, workDir: «/u/w»}]}", RULE, "inside"),
    (f"os: {{overlays: [{{{OVERLAY}, mountOptions: «a b»}}]}}", VALUE, "no spaces"),
    (f"os: {{overlays: [{{{OVERLAY}}}, {{mountPoint: «/etc», upperDir: /o/up, workDir: /w}}]}}", RULE, "Two overlays"),
    (f"os: {{uki: {{mode: «modify»}}, overlays: [{{{OVERLAY}}}]}}", RULE, "`os.overlays`"),
    ("os: {uki: {mode: «passthrough»}, selinux: {mode: disabled}}", RULE, "`os.selinux.mode`"),
    ("input: {image: {path: a, oci: «r.example/a»}}", RULE, "both `path` and `oci`"),
    ("input: {image: {oci: «r.example/Upper»}}", VALUE, "reference"),
    ("input: {image: {oci: {uri: «'r.example/a@sha256:12'»}}}", VALUE, "reference"),
    ("input: {image: {oci: {uri: r.example/a, platform: «a/b/c»}}}", VALUE, "platform"),
    ("input: {image: {azureLinux: {variant: «Minimal», version: 3.0}}}", VALUE, "lower case"),
    ("input: {image: {azureLinux: {variant: a, version: «3»}}}", VALUE, "version such as"),
    ("iso: {kdumpBootFiles: «''»}", VALUE, "`none` or `keep`"),
    ("pxe: {initramfsType: «full-os», bootstrapBaseUrl: 'http://a'}", RULE, "downloads nothing"),
    ("pxe: {bootstrapBaseUrl: 'http://a', bootstrapFileUrl: «'http://a/b'»}", RULE, "both"),
    ("pxe: {bootstrapBaseUrl: «'HTTP://a'»}", VALUE, "start with"),
    ("pxe: {bootstrapBaseUrl: «'http://a:port'»}", VALUE, "valid URL"),
    ("pxe: {bootstrapFileUrl: «'http://a/%zz'»}", VALUE, "valid URL"),
    ("scripts: {postCustomization: [«{name: a}»]}", RULE, "`path` or `content`"),
    ("scripts: {postCustomization: [{path: a, content: «b»}]}", RULE, "both"),
    ("scripts: {finalizeCustomization: [{path: «a/../../b»}]}", LATER, "inside the config's folder"),
    ("output: {image: {cosi: {compression: {level: «23»}}}}", VALUE, "from 1 to 22"),
    ("output: {«artifacts»: {items: [ukis]}}", RULE, "needs `path`"),
    ("output: {artifacts: {«items»: [], path: a}}", VALUE, "must not be empty"),
    ("output: {image: {format: iso}}\nos: {packages: {removePackageManager: «yes»}}", LATER, "format `iso`"),
    ("baseConfigs: [{path: «' '»}]", VALUE, "blank"),
    ("storage: {bootType: «efi»}", RULE, "needs `storage.disks`"),
    ("storage: {«filesystems»: [{deviceId: a}]}", RULE, "needs `storage.disks`"),
    ("storage: {resetPartitionsUuidsType: «reset-all»}", RULE, "`os.bootloader.resetType`"),
    ("storage: {verity: [{id: v, name: root, dataDeviceId: «a», hashDeviceId: b}]}", RULE, "needs `storage.disks`"),
    (f"storage: {{verity: [{{id: v, name: «var», {EXISTING}}}]}}", LATER, "`root` or `usr`"),
    (f"storage: {{verity: [{{id: v, name: usr, {EXISTING}, dataDeviceMountIdType: «label»}}]}}", LATER, "`uuid`"),
    (f"storage: {{verity: [{{id: v, name: usr, {EXISTING}}}, {{id: «v», name: root, {EXISTING}}}]}}", RULE, "twice"),
    (f"storage: {{verity: [{{id: v, name: usr, {EXISTING}, «mount»: /usr}}]}}", KEY, "no key `mount`"),
    ("os: {packages: {install: [a, b], remove: [«b»]}}", CONTRADICTION, "ends up installed"),
    ("os: {services: {enable: [a.service], disable: [«a»]}}", CONTRADICTION, "ends up disabled"),
    ("os: {users: [{name: a}, {name: «a», primaryGroup: b}]}", CONTRADICTION, "different settings"),
    (
        "iso: {additionalFiles: [{content: a, destination: /a}, {content: b, destination: «/a»}]}",
        CONTRADICTION,
        "only the last",
    ),
]

LAYOUT = "os: {bootloader: {resetType: hard-reset}}\nstorage:\n" + textwrap.indent(DISK, "  ")
ROOT = "{deviceId: root, type: ext4, mountPoint: /}"
DATA = "{id: data, size: 1G}"
VERITY_ITEM = "{id: v, name: root, dataDeviceId: root, hashDeviceId: data}"
SEALED = "{deviceId: v, type: ext4, mountPoint: {path: /, options: ro}}"
VERITY = LAYOUT.replace(ROOT, SEALED) + f"  verity:\n    - {VERITY_ITEM}\n"
SUBVOLUMES = "[{path: a, mountPoint: /}, {path: a/b, mountPoint: /var}]"
BTRFS = LAYOUT.replace(ROOT, f"{{deviceId: root, type: btrfs, btrfs: {{subvolumes: {SUBVOLUMES}}}}}")


def plus_filesystem(item):
    return LAYOUT, ROOT, f"{ROOT}\n    - {item}"


# A valid config, a text in it, what that is changed to, and then as above.
STORAGE = [
    (LAYOUT, "size: 4G", "size: «4096»", VALUE, "a size such as"),
    (LAYOUT, "size: 4G", "size: «08M»", VALUE, "octal"),
    (LAYOUT, "size: 4G", "size: «1025K»", VALUE, "whole number of MiB"),
    (LAYOUT, "size: 4G", "size: «0M»", VALUE, "more than zero"),
    (LAYOUT, "size: 4G", "size: «16777216T»", VALUE, "more than zero"),
    (LAYOUT, "size: 4G", "end: 4G, size: «grow»", RULE, "both `end` and `size`"),
    (LAYOUT, "size: 4G", "start: 1G, end: «1G»", RULE, "after `start`"),
    (LAYOUT, "size: 4G", "size: «grow»", RULE, "Only the last"),
    (LAYOUT, "size: 4G", "size: 4G, start: «64M»", RULE, "starts at 64M, but the partition `esp` reaches to 65M"),
    (LAYOUT, "size: 4G", "size: 4G, label: «é»", VALUE, "ASCII"),
    (LAYOUT, "size: 4G", f"size: 4G, label: «{'a' * 36}»", VALUE, "at most 35"),
    (LAYOUT, "size: 4G", "size: 4G, type: «linux»", VALUE, "partition type"),
    (LAYOUT, "size: 64M", "size: 64M, start: «0M»", VALUE, "at least 1M"),
    (LAYOUT, DATA, "{id: data, size: 1G, type: «bios-grub»}", RULE, "start at 1M"),
    (LAYOUT, DATA, "{id: «root», size: 1G}", RULE, "given twice"),
    (LAYOUT, DATA, "{size: 1M}\n        - «{size: 1M}»", RULE, "no `id`"),
    (LAYOUT.replace("      maxSize: 8G\n", ""), "size: 1G", "size: «grow»", RULE, "no `maxSize`"),
    (LAYOUT, "maxSize: 8G", "maxSize: «5185M»", RULE, "need 5186M"),
    (LAYOUT, "maxSize: 8G", "maxSize: «0G»", VALUE, "more than zero"),
    (LAYOUT, "partitionTableType: gpt\n      maxSize: 8G", "«maxSize: 8G»", RULE, "needs `partitionTableType`"),
    (LAYOUT, "  filesystems:", "    - «{partitionTableType: gpt, maxSize: 1G}»\n  filesystems:", RULE, "one disk"),
    (LAYOUT, "  bootType: efi\n  disks", "  «disks»", RULE, "needs `storage.bootType`"),
    (LAYOUT.replace("hard-reset", "''"), "disks", "«disks»", RULE, "needs `os.bootloader.resetType`"),
    (LAYOUT, "bootType: efi", "bootType: «legacy»", RULE, "`type: bios-grub`"),
    (LAYOUT.replace("type: esp, ", ""), "bootType: efi", "bootType: «efi»", RULE, "`type: esp`"),
    (LAYOUT, "bootType: efi", "bootType: efi\n  resetPartitionsUuidsType: «reset-all»", RULE, "not go with `disks`"),
    (LAYOUT, "deviceId: root", "deviceId: «rot»", RULE, "Did you mean `root`"),
    (LAYOUT, "deviceId: esp", "deviceId: «efi»", RULE, "Nothing uses `esp` or `data`"),
    (LAYOUT, "type: fat32", "type: «ext4»", RULE, "`fat32` or `vfat`"),
    (LAYOUT, "/boot/efi", "«/boot»", RULE, "mounted at `/boot/efi`"),
    (LAYOUT.replace("mountPoint: /}", "mountPoint: /a}"), "disks", "«disks»", LATER, "mounted at `/`"),
    (*plus_filesystem("{deviceId: «root»}"), RULE, "used twice"),
    (*plus_filesystem("«{type: xfs}»"), RULE, "needs `deviceId`"),
    (*plus_filesystem("«{deviceId: data, mountPoint: /a}»"), RULE, "needs a `type`"),
    (*plus_filesystem("{deviceId: data, type: xfs, mountPoint: «/»}"), RULE, "Two file systems"),
    (*plus_filesystem("{deviceId: data, type: xfs, «btrfs»: {}}"), RULE, "`type: btrfs`"),
    (*plus_filesystem("{deviceId: data, type: xfs, mountPoint: {path: /a, options: «'a, b'»}}"), VALUE, "no spaces"),
    (
        LAYOUT.replace("mountPoint: /}", "mountPoint: {path: /, idType: part-label}}"),
        "{id: root, size: 4G}",
        "«{id: root, size: 4G}»",
        RULE,
        "needs a `label`",
    ),
    (
        LAYOUT.replace("mountPoint: /}", "mountPoint: {path: /, idType: part-label}}").replace("4G", "4G, label: a"),
        "size: 1G",
        "size: 1G, label: «a»",
        RULE,
        "Two partitions have the label",
    ),
    (
        LAYOUT,
        "hard-reset}",
        f"hard-reset}}, overlays: [{{{OVERLAY}, isInitrdOverlay: true, mountDependencies: [«/»]}}]",
        LATER,
        "`x-initrd.mount`",
    ),
    (BTRFS, "type: btrfs", "type: btrfs, mountPoint: «/a»", RULE, "of its own"),
    (BTRFS, "path: a/b", "path: «a/./b»", VALUE, "single slashes"),
    (BTRFS, "path: a/b, mountPoint: /var", "path: «a», mountPoint: /", RULE, "listed twice"),
    (BTRFS, "/var", "{path: /var, options: «subvol=a»}", VALUE, "`subvol=`"),
    (BTRFS, "/var", "/var, quota: {exclusiveLimit: «0M»}", VALUE, "more than zero"),
    (BTRFS, "{path: a, mountPoint: /}", "{path: r, mountPoint: /}, {path: a, mountPoint: «/var/a»}", RULE, "loop"),
    (VERITY, "name: root", "name: «Root»", VALUE, "`name`"),
    (VERITY, "name: root", "name: «usr»", RULE, "must be named `root`"),
    (VERITY, VERITY_ITEM, "«{id: v, name: root, dataDeviceId: root}»", RULE, "`hashDeviceId` or `hashDevice`"),
    (VERITY, "hashDeviceId: data", "«hashDevice»: {idType: part-label, id: a}", RULE, "does not go with"),
    (VERITY, VERITY_ITEM, f"{VERITY_ITEM}\n    - {VERITY_ITEM.replace('v,', '«v»,')}", RULE, "given twice"),
    (VERITY, "name: root", "name: root, hashSignaturePath: «/boot//a»", VALUE, "shortest"),
    (VERITY, "name: root", "name: root, hashSignaturePath: «/etc/a»", VALUE, "under `/boot/`"),
    (VERITY, "path: /,", "path: «/opt»,", RULE, "`/` or `/usr`"),
    (VERITY, "options: ro", "options: «rw»", RULE, "`ro`"),
    (VERITY, "options: ro", "options: ro, idType: «uuid»", RULE, "no `idType`"),
    (VERITY.replace("hashDeviceId: data", "hashDeviceId: root"), "4G", "«2M»", RULE, "at least 3M"),
]

VALID = [
    LAYOUT,
    VERITY,
    BTRFS,
    LAYOUT.replace("maxSize: 8G", "maxSize: 5186M"),
    LAYOUT.replace("size: 1G", "size: grow"),
    LAYOUT.replace("size: 64M", "size: 0100M").replace("size: 4G", "start: 65M, end: 4G"),
    LAYOUT.replace("{id: root", "{id: 2").replace("deviceId: root", "deviceId: '2'"),
    VERITY.replace("hashDeviceId: data", "hashDeviceId: root").replace("4G", "3M"),
    "os: ~\nstorage: {disks: [~], bootType: ''}",
    "os: {users: [{name: a, uid: 22.9}, {name: b, uid: 0x10}, {name: c, uid: 1_000}, {name: d}, {name: d}]}",
    "os: {packages: {updateExistingPackages: 'Yes', snapshotTime: '2025-05-20T1:04:05,5Z'}, hostname: a.b.}",
    "os: {additionalFiles: [{content: '', destination: /a, permissions: 0644, sha256hash: x}]}",
    "os: {additionalDirs: [{source: a, destination: /a}, {source: b, destination: /a}]}",
    "input: {image: {azureLinux: {variant: minimal-os, version: 3.10}}}",
    "pxe: {bootstrapBaseUrl: 'tftp://[::1]:69/a?%zz'}",
    "os: {hostname: a}\nscripts: {postCustomization: [{content: '${HOME}', name: $set}]}",
]


def assert_one_warning(project, marked, code, words):
    before, underlined, after = re.split("[«»]", marked)
    found = grave(plain_analysis(project, before + underlined + after).diagnostics)
    assert [(each.code, each.span.start, each.span.text) for each in found] == [(code, len(before), underlined)]
    assert found[0].severity == "warning"
    assert words in found[0].message


@pytest.mark.parametrize(("config", "code", "words"), SECTIONS, ids=range(len(SECTIONS)))
def test_sections(project, config, code, words):
    assert_one_warning(project, FEATURES + config, code, words)


@pytest.mark.parametrize(("valid", "old", "new", "code", "words"), STORAGE, ids=range(len(STORAGE)))
def test_storage(project, valid, old, new, code, words):
    assert_one_warning(project, FEATURES + valid.replace(old, new, 1), code, words)


@pytest.mark.parametrize(
    ("config", "feature"),
    [
        ("pxe: {kdumpBootFiles: «none»}", "kdump-boot-files"),
        ("os: {«uki»: {}}", "uki"),
        ("os: {packages: {snapshotTime: «2025-05-20»}}", "package-snapshot-time"),
        ("os: {packages: {removePackageManager: «false»}}", "remove-package-manager"),
        ("output: {«artifacts»: {items: [shim], path: a}}", "output-artifacts"),
        ("output: {selinuxPolicyPath: «a»}", "output-selinux-policy"),
        ("storage: {reinitializeVerity: «none»}", "reinitialize-verity"),
        ("«baseConfigs»: []", "base-configs"),
        ("input: {image: {oci: «r.example/a»}}", "input-image-oci"),
        (VERITY.replace("name: root", "name: root, hashSignaturePath: «/boot/a»"), "output-artifacts"),
        (BTRFS.replace("type: btrfs", "type: «btrfs»"), "btrfs"),
    ],
    ids=lambda value: value[:24],
)
def test_preview_features(project, config, feature):
    assert_one_warning(project, config, RULE, f"the preview feature `{feature}`")


def test_a_misspelt_feature_is_not_missed_as_well(project):
    assert_one_warning(project, "previewFeatures: [«ukis»]\nos: {uki: {}}", VALUE, "Did you mean `uki`")


@pytest.mark.parametrize("config", VALID, ids=range(len(VALID)))
def test_valid_configs_get_no_warning(project, config):
    assert grave(plain_analysis(project, FEATURES + config).diagnostics) == []


def test_independent_problems_all_show(project):
    config = LAYOUT.replace("4G", "4GB").replace("deviceId: root", "deviceId: rot").replace("fat32", "xfs")
    config = config.replace("{bootloader", "{hostname: a_b, modules: [{name: m}, {name: m}], bootloader")
    found = grave(plain_analysis(project, config).diagnostics)
    assert sorted(each.span.text for each in found) == ["4GB", "a_b", "m", "rot", "xfs"]


@pytest.mark.parametrize("config", ["name: a", "path: a", "version: 1", "os: {size: 1}", "os: {mode: a}"])
def test_a_common_word_gets_no_far_fetched_advice(project, config):
    [found] = plain_analysis(project, config).diagnostics
    assert (found.code, found.advice, list(found.fixes)) == (KEY, "", [])
