"""Rules run on sets of cells, and remember what passed. Neither may change any cell's verdict."""

import json
import random

import pytest

from merge_core.base.cells import each
from merge_core.dialects.customizer.view.layout import CellNumbers
from merge_core.workspace.reports import cell_json
from merge_core.workspace.workspace import Workspace
from tests.support.configs import DISK, IMAGE, grave, plain_analysis
from tests.support.seeds import seeds

FRAGMENTS = ["by-tier/small.yaml", "by-tier/large.yaml", "by-arch/arm64.yaml", "by-tier+arch/large+amd64.yaml"]
CHANGES = [
    *["config: {}"] * 4,
    "config: {storage: {filesystems: [{deviceId: data, type: xfs, mountPoint: /data}]}}",
    "config: {storage: {filesystems: [{deviceId: data, type: btrfs, mountPoint: '/${tier}'}]}}",
    "config: {storage: {filesystems: {$remove: [{deviceId: esp, type: fat32, mountPoint: /boot/efi}]}}}",
    "config: {storage: {disks: [{partitionTableType: gpt, maxSize: 1G}]}}",
    "config: {storage: {bootType: $unset}}",
    "config: {storage: $unset}",
    "config: {os: {bootloader: $unset}}",
    "config: {os: {modules: [{name: '${arch}'}, {name: arm64}]}}",
    "config: {os: {users: [{name: bob}], packages: {remove: [vim]}}}",
    "config: {previewFeatures: [btrfs]}",
]
LAYOUT = DISK.replace("4G", "'${size}'").replace("deviceId: root", "deviceId: '${device}'")


def random_text(rng, name):
    text = rng.choice(CHANGES)
    if name.startswith("by-tier/"):
        size = rng.choice(["4G"] * 5 + ["7G", "grow"])
        device = rng.choice(["root"] * 5 + ["data", "nothing"])
        text += f"\nparams: {{size: {size}, device: {device}}}"
    return text


def write_random_image(project, rng):
    project.write(IMAGE).put("disk.yaml", LAYOUT)
    for name in FRAGMENTS:
        project.put(name, random_text(rng, name))


def told(analysis):
    return [(found.span.path, found.span.start, found.message) for found in analysis.diagnostics]


@pytest.mark.parametrize("seed", seeds(12, of=40))
def test_each_cell_has_the_verdict_of_its_own_file(project, seed):
    write_random_image(project, random.Random(seed))
    [image] = project.session().everything()
    assert not image.failed
    for cell in each(image.space.selected):
        alone = plain_analysis(project, json.dumps(cell_json(image, cell)["config"]))
        own = [found for found in grave(image.diagnostics) if found.mask >> cell & 1 and "config" in found.code]
        assert {found.code for found in own} == {found.code for found in grave(alone.diagnostics)}


def test_what_is_remembered_changes_no_result(project):
    rng = random.Random(1)
    write_random_image(project, rng)
    workspace = Workspace()
    [root] = workspace.roots_under(str(project.root))
    for _ in range(150):
        name = rng.choice(FRAGMENTS)
        # A file that does not parse hides problems, which must be back once it does.
        project.put(name, random_text(rng, name) + rng.choice([""] * 7 + ["\n["]))
        workspace.set_text(str(project.path(name)), project.text(name))
        assert told(workspace.analysis(root)) == told(Workspace().analysis(root))


def test_a_clash_that_a_broken_fragment_hid_shows_once_that_is_mended(project):
    project.write(IMAGE).put("disk.yaml", DISK.replace("8G", "2G"))
    fragments = ("by-arch/amd64.yaml", "by-arch/arm64.yaml")
    for name in fragments:
        project.put(name, "[")
    workspace = Workspace()
    [root] = workspace.roots_under(str(project.root))
    assert {found.code for found in grave(workspace.analysis(root).diagnostics)} == {"yaml-syntax"}
    for name in fragments:
        workspace.set_text(str(project.path(name)), "")
    assert {found.code for found in grave(workspace.analysis(root).diagnostics)} == {"invalid-config"}


def test_one_bad_pair_among_half_a_million_cells(project):
    axes = [f"a{number}" for number in range(19)]
    partitions = "".join(f"      - {{id: {axis}, size: '${{{axis}-size}}'}}\n" for axis in axes)
    project.put("disk.yaml", DISK.replace("filesystems:", f"{partitions}filesystems:").replace("8G", "5223M"))
    project.put(
        "image.yaml",
        f"name: a\nbase: {{path: a.img}}\nmatrix: {json.dumps({axis: ['u', 'v'] for axis in axes})}\n"
        "config: {storage: {$include: disk.yaml}, os: {bootloader: {resetType: hard-reset}}}\n",
    )
    for axis in axes:
        for value, size in (("u", "1M"), ("v", "2M")):
            path = "/same" if (axis, value) in (("a3", "u"), ("a17", "v")) else f"/{axis}{value}"
            project.put(
                f"by-{axis}/{value}.yaml",
                f"params: {{{axis}-size: {size}}}\n"
                f"config: {{storage: {{filesystems: [{{deviceId: {axis}, type: xfs, mountPoint: {path}}}]}}}}\n",
            )
    twice, too_small = grave(project.diagnostics())
    assert (project.places([twice.span]), twice.cells) == (["v.yaml:2:/same"], "a3=u, a17=v")
    assert too_small.cause == "`maxSize` is 5223M, but the partitions need 5224M"
    assert too_small.mask.bit_count() == 1


def test_numbers_for_all_cells_add_and_compare_as_numbers_do():
    rng = random.Random(2)
    left, right = ([rng.randrange(64) for _ in range(200)] for _ in range(2))
    one, other = (CellNumbers.of((number, 1 << cell) for cell, number in enumerate(row)) for row in (left, right))
    total, greater = one.plus(other, 6), one.exceeds(other)
    for cell in range(200):
        assert total.at(cell) == (left[cell] + right[cell]) % 64
        assert bool(greater >> cell & 1) == (left[cell] > right[cell])


def test_an_ip_address_is_found_among_more_hostnames_than_are_spelt_out(project):
    matrix = {axis: [str(number) for number in range(30)] for axis in "ab"}
    matrix["b"].append("lan")
    project.put(
        "image.yaml",
        f"name: a\nbase: {{path: a.img}}\nmatrix: {json.dumps(matrix)}\n"
        "config: {os: {hostname: '10.0.${a}.${b}'}}\n",
    )
    [found] = grave(project.diagnostics())
    assert "must be a DNS name" in found.cause
    assert "lan" not in found.cells
