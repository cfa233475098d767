"""What must be built again: `setting-changed`, `file-changed` and `--format slugs`."""

import pytest

from tests.commands.test_diff import changes, edit

WORKSPACE = """
    == tailor.yaml
    schemaVersion: 1
    previewFeatures: [signing]
    toolchains:
      default: ic
      entries: [{name: ic, container: r/ic, tag: '1.0'}, {name: next, container: r/ic, tag: '2.0'}]
    signing: {default: test, profiles: {test: {backend: keypair, key: keys/a.key, cert: keys/a.crt}}}
    baseImages: [{name: core, path: core.img}, {name: spare, path: spare.img}]
    runtime: {logLevel: info}
    == keys/a.crt
    one
    == low/image.yaml
    name: low
    matrix: {tier: [small, large]}
    base: {ref: core}
    config:
      os:
        additionalFiles: [{source: 'files/${tier}', destination: /a}]
        additionalDirs: [{source: tree, destination: /b}]
    == low/files/small
    s
    == low/files/large
    l
    == low/files/unnamed
    u
    == low/tree/deep/leaf
    x
    == mid/image.yaml
    name: mid
    matrix: {tier: [small, large]}
    base: {image: low}
    toolchain: next
    == top/image.yaml
    name: top
    base: {path: top.img}
    toolchain: next
    signing: true
    inputs: [{name: payload, image: mid, cell: {tier: large}}]
    extraDependencies: [image.yaml, notes]
    == top/notes/a
    a
    """
LOW_SMALL, LOW_LARGE = "low_small mid_small", "low_large mid_large top"
EVERYTHING = "low_small low_large mid_small mid_large top"


def slugs(run, *arguments):
    return sorted(run("diff", "--format", "slugs", *arguments).out.replace("_amd64_cosi", "").split())


@pytest.mark.parametrize(
    ("name", "old", "new", "first", "stale"),
    [
        ("tailor.yaml", "'1.0'", "'1.1'", ("setting-changed", "toolchain.tag"), EVERYTHING),
        ("tailor.yaml", "'2.0'", "'2.1'", ("setting-changed", "toolchain.tag"), "mid_small mid_large top"),
        ("tailor.yaml", "core.img", "b.img", ("setting-changed", "baseImages[name=core].path"), EVERYTHING),
        ("tailor.yaml", "keys/a.key", "keys/b.key", ("setting-changed", "signing.key"), "top"),
        ("top/image.yaml", "signing: true", "signing: false", ("setting-changed", "signing.backend"), "top"),
        ("top/image.yaml", "signing", "operation: convert\nsigning", ("setting-changed", "operation"), "top"),
        ("top/image.yaml", "tier: large", "tier: small", ("setting-changed", "inputs[name=payload].cell.tier"), "top"),
        ("keys/a.crt", "one", "two", ("file-changed", "signing.cert"), "top"),
        ("low/files/small", "s", "t", ("file-changed", "config.os.additionalFiles[destination=/a].source"), LOW_SMALL),
        ("low/files/large", "l", "m", ("file-changed", "config.os.additionalFiles[destination=/a].source"), LOW_LARGE),
        (
            "low/tree/deep/leaf",
            "x",
            "y",
            ("file-changed", "config.os.additionalDirs[destination=/b].source"),
            EVERYTHING,
        ),
        ("top/notes/a", "a", "b", ("file-changed", "extraDependencies[]"), "top"),
    ],
)
def test_what_reaches_a_build(project, run, name, old, new, first, stale):
    edit(project.write(WORKSPACE).commit(), name, old, new)
    assert (changes(run)[0]["kind"], changes(run)[0]["at"]) == first
    assert slugs(run) == sorted(stale.split())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tailor.yaml", "spare.img", "other.img"),
        ("tailor.yaml", "info", "debug"),
        ("low/files/unnamed", "u", "v"),
        ("low/files/small", "\n", "\r\n"),
        ("top/image.yaml", "signing", "# a comment\noperation: customize\nsigning"),
    ],
)
def test_what_reaches_no_build(project, run, name, old, new):
    edit(project.write(WORKSPACE).commit(), name, old, new)
    assert run("diff")[:2] == (0, "")


def test_files_that_come_and_go_in_a_named_folder(project, run):
    project.write(WORKSPACE).commit()
    project.path("low/tree/deep/leaf").unlink()
    project.put("low/tree/new", b"\xff\x00")
    assert [change["message"] for change in changes(run, "low")] == [
        "file tree/deep/leaf removed",
        "file tree/new added",
    ]


def test_a_producer_counts_even_if_it_is_not_asked_about(project, run):
    edit(project.write(WORKSPACE).commit(), "low/files/large", "l", "m")
    assert slugs(run, "top") == slugs(run, "--cell", "top_amd64_cosi") == ["top"]
    assert changes(run, "top")[0]["message"] == "inputs[name=payload].image: depends on `mid`, which changes"


def test_skipped_cells_are_reviewed_but_not_built(project, run):
    project.write("== image.yaml\nconfig: {k: 1}\n== by-tier/large.yaml\nskip: true\n").commit()
    edit(project, "image.yaml", "k: 1", "k: 2")
    assert (changes(run)[0]["cellCount"], slugs(run)) == (4, ["demo_small", "demo_small_arm64_cosi"])
