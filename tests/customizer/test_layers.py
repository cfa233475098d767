"""Problems that layers make together: where they show, in which cells, and what fixes them."""

import pytest

from tests.support.configs import DISK, IMAGE, apply_fix, grave

LARGE, ARM = "by-tier/large.yaml", "by-arch/arm64.yaml"
OTHER_DISK = "{partitionTableType: gpt, partitions: [{id: esp, type: esp, size: 8M}, {id: root, size: 9G}]}"


def check(project, fixture, also=()):
    return grave(project.write(IMAGE).check(fixture, also, config_rules=True))


def related(project, diagnostic):
    return project.places(other.span for other in diagnostic.related)


def test_the_base_of_these_tests_and_the_example_are_valid(project):
    assert check(project, "") == []
    project.path("disk.yaml").unlink()
    assert grave(project.copy_example("kiosk").diagnostics()) == []


@pytest.mark.parametrize("disk", [OTHER_DISK, "{maxSize: 20G}", "{partitions: [{id: extra}]}"])
def test_a_second_disk_is_one_problem(project, disk):
    [found] = check(
        project,
        f"""
        == {LARGE}
        config:
          storage:
            disks: [{disk}]
            ^^^^^ warning invalid-config
        """,
    )
    assert found.cells == "tier=large"
    assert "Lists append" in found.message
    assert related(project, found) == ["disk.yaml:3:partitionTableType: gpt"]


def test_a_second_layout_is_replaced_whole(project):
    project.write(IMAGE).put("big.yaml", DISK.replace("8G", "80G"))
    project.put(LARGE, "config: {storage: {$include: big.yaml}}\n")
    [found] = grave(project.diagnostics())
    assert related(project, found) == ["disk.yaml:3:partitionTableType: gpt", "large.yaml:1:{$include: big.yaml}"]
    assert apply_fix(project, found) == "Replace the inherited `disks` and `filesystems` with `$replace`"
    assert grave(project.diagnostics()) == []
    assert [disk["maxSize"] for disk in project.config()["storage"]["disks"]] == ["80G"]


def test_a_layout_that_is_included_twice_is_shown_on_the_include(project):
    project.write(IMAGE).put(LARGE, "config: {storage: {$include: disk.yaml}}\n")
    [found] = grave(project.diagnostics())
    assert project.places([found.span]) == ["large.yaml:1:{$include: disk.yaml}"]


def test_a_clash_of_two_fragments_shows_on_the_later_in_the_cells_that_have_both(project):
    [found] = check(
        project,
        f"""
        == {LARGE}
        config: {{os: {{modules: [{{name: vfio}}]}}}}
        == {ARM}
        config:
          os:
            modules:
              - name: vfio
                      ^^^^ warning invalid-config
        """,
        also=["duplicate-item"],
    )
    assert found.cells == "tier=large, arch=arm64"
    assert related(project, found) == ["large.yaml:1:vfio"]


def test_fragments_that_never_meet_do_not_clash(project):
    mount = "config: {storage: {filesystems: [{deviceId: data, type: xfs, mountPoint: /data}]}}\n"
    assert check(project, f"== {LARGE}\n{mount}== by-tier/small.yaml\n{mount}", also=["repeated-value"]) == []


@pytest.mark.parametrize(
    ("fragment", "underlined", "needer"),
    [
        ("os: {bootloader: $unset}", "bootloader", "disks"),
        ("os: $unset", "os", "disks"),
        ("storage: {disks: $unset}", "disks", "filesystems"),
        ("storage: {filesystems: $unset}", "filesystems", "esp"),
        (f"storage: {{disks: {{$replace: [{OTHER_DISK.replace('root', 'system')}]}}}}", "system", "root"),
    ],
)
def test_what_takes_away_a_need_gets_the_warning(project, fragment, underlined, needer):
    project.write(IMAGE).put(LARGE, f"config: {{{fragment}}}\n")
    [found] = grave(project.diagnostics())
    assert (project.places([found.span]), found.cells) == ([f"large.yaml:1:{underlined}"], "tier=large")
    assert [other.span.text for other in found.related] == [needer]


def test_sizes_from_params(project):
    project.write(IMAGE).put("disk.yaml", DISK.replace("4G", '"${size}"'))
    project.put(LARGE, "params: {size: 16G}\n")
    project.put("by-tier/small.yaml", "params: {size: 2GB}\n")
    too_small, no_size = grave(project.diagnostics())
    assert too_small.message.startswith("`maxSize` is 8G, but the partitions need 17474M (in tier=large)")
    assert "large.yaml:1:16G" in related(project, too_small)
    assert no_size.message.endswith("but this gives `2GB` (in tier=small).")
    assert related(project, no_size) == ["small.yaml:1:2GB"]


VERITY = """\
config:
  storage:
    verity: [{id: v, name: root, dataDeviceId: root, hashDeviceId: data}]
    filesystems:
      $remove: [{deviceId: root, type: ext4, mountPoint: /}]
      $append:
        - deviceId: v
          type: ext4
          mountPoint: %s
"""
MOUNT = "config: {storage: {filesystems: [{deviceId: %s, type: xfs, mountPoint: %s}]}}\n"
REPLACED = "config:\n  storage:\n    disks:\n      $replace:\n        - %s\n"
PARTITIONS = "partitions: [{id: esp, type: esp, size: 8M}, {id: root, size: 1G}]"


@pytest.mark.parametrize(
    ("invalid", "fixed"),
    [
        (MOUNT % ("dta", "/a"), MOUNT % ("data", "/a")),
        (MOUNT % ("data", "a/b"), MOUNT % ("data", "/a/b")),
        (VERITY % "{path: /, options: 'rw,noatime'}", VERITY % "{path: /, options: 'noatime,ro'}"),
        (VERITY % "{path: /}", VERITY % "{path: /, options: ro}"),
        (
            VERITY.replace(" %s", "%s") % " /",
            VERITY.replace(" %s", "%s") % "\n            options: ro\n            path: /",
        ),
        ("config:\n  os:\n    uki: {}\n", "config:\n  os:\n    uki: {}\n  previewFeatures:\n    - uki\n"),
        (
            "config: {os: {uki: {}}, previewFeatures: {$append: [btrfs]}}\n",
            "config: {os: {uki: {}}, previewFeatures: {$append: [btrfs, uki]}}\n",
        ),
        (
            f"config:\n  storage:\n    disks:\n      - {OTHER_DISK}  # why\n",
            REPLACED % f"{OTHER_DISK}  # why",
        ),
        (REPLACED % PARTITIONS, REPLACED % f"{PARTITIONS}\n          partitionTableType: gpt"),
        ("config: {os: {hostname: a_b}}\n", "config: {os: {hostname: a-b}}\n"),
        (
            "config: {os: {packages: {remove: [vim]}}}\n",
            "config: {os: {packages: {remove: [vim], install: {$remove: [vim]}}}}\n",
        ),
        (
            "config: {os: {services: {disable: [sshd]}}}\n",
            "config: {os: {services: {disable: [sshd], enable: {$remove: [sshd]}}}}\n",
        ),
    ],
    ids=lambda value: "",
)
def test_fixes(project, invalid, fixed):
    project.write(IMAGE).put(LARGE, invalid)
    [found] = grave(project.diagnostics())
    apply_fix(project, found)
    assert project.text(LARGE) == fixed
    assert grave(project.diagnostics()) == []


def test_the_missing_reset_is_added_where_the_disks_are(project):
    project.write("== image.yaml\nconfig: {os: {hostname: a}}\n").put("disk.yaml", DISK)
    project.put(LARGE, "config:\n  storage: {$include: disk.yaml}\n")
    [found] = grave(project.diagnostics())
    apply_fix(project, found)
    assert project.config()["os"]["bootloader"] == {"resetType": "hard-reset"}
    assert project.config("tier=small,arch=arm64")["os"] == {"hostname": "a"}


@pytest.mark.parametrize(
    "fragment",
    [
        "config: {storage: {disks: {$replace: {$include: missing.yaml}}}}",
        "config: {storage: {filesystems: [{deviceId: '${undefined}', type: xfs, mountPoint: /a}]}}",
        "config: {os: {bootloader: hard-reset}}",
        "config: {storage: {disks: [",
    ],
)
def test_a_problem_of_the_merge_brings_no_warning_after_it(project, fragment):
    project.write(IMAGE).put(LARGE, fragment)
    assert [found.severity for found in grave(project.diagnostics())] == ["error"]


@pytest.mark.parametrize(
    ("with_boot_type", "with_reset_type", "message"),
    [
        (None, None, "`disks` needs `storage.bootType` (in all cells). {boot} {needs_reset}. {reset}"),
        (LARGE, None, "{needs_reset} (in all cells). {reset} `disks` needs `storage.bootType` (in tier=small). {boot}"),
        (
            LARGE,
            ARM,
            "Several things are wrong here (in tier=small or arch=amd64). "
            "`disks` needs `storage.bootType` (in tier=small). {boot} {needs_reset} (in arch=amd64). {reset}",
        ),
    ],
)
def test_problems_at_one_place_share_a_message(project, with_boot_type, with_reset_type, message):
    project.write(f"== image.yaml\nconfig: {{storage: {{disks: [{OTHER_DISK}]}}}}\n")
    if with_boot_type:
        project.put(with_boot_type, "config: {storage: {bootType: efi}}")
    if with_reset_type:
        project.put(with_reset_type, "config: {os: {bootloader: {resetType: hard-reset}}}")
    [found] = [found for found in project.diagnostics() if found.span.text == "disks"]
    assert found.message == message.format(
        boot="Set it to `efi` or `legacy`.",
        needs_reset="`disks` needs `os.bootloader.resetType`",
        reset="Set it to `hard-reset`, so that the boot loader finds the new partitions.",
    )
    assert any("resetType" in fix.title for fix in found.fixes)
