"""One mistake gives one error, and hides no other mistake."""

import pytest

BASE = "base: {path: b}\n"
MATRIX = "matrix: {tier: [small, large], arch: [amd64, arm64]}\n"
CONFLICT = {"by-tier/large.yaml": "config: {k: 1}", "by-arch/arm64.yaml": "config: {k: 2}"}
TOOLCHAINS = "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: c}]}\n"


def errors(project, image, files):
    project.put("image.yaml", f"name: demo\n{image}\n")
    for name, text in files.items():
        project.put(name, text)
    return sorted(project.errors())


@pytest.mark.parametrize(
    ("image", "files", "code"),
    [
        (BASE + "matrix: {tier: []}\nconfig: {a: '${tier}'}", {}, "empty-axis"),
        (BASE + "matrix: {tier: small}\nconfig: {a: '${tier}'}", {}, "invalid-field"),
        (BASE + "matirx: {tier: [a]}\nconfig: {a: '${tier}'}", {"by-tier/a.yaml": ""}, "unknown-field"),
        (BASE + "param: {p: 1}\nconfig: {a: '${p}'}", {}, "unknown-field"),
        (BASE + "params: [p]\nconfig: {a: '${p}'}", {}, "invalid-field"),
        ("bsae: {path: b}\nconfig: {}", {}, "unknown-field"),
        (BASE + "feature: [f]", {"by-feature/f.yaml": ""}, "unknown-field"),
        (BASE + "features: f", {"by-feature/f.yaml": ""}, "invalid-field"),
        (BASE + MATRIX + "selectors: {exlude: [{tier: large}]}", CONFLICT, "unknown-field"),
        (BASE + MATRIX + "selector: {exclude: [{tier: large}]}", CONFLICT, "unknown-field"),
        (BASE + MATRIX + "selectors: {exclude: {tier: large}}", CONFLICT, "invalid-field"),
        (BASE + MATRIX + "selectors: {exclude: [{tier: lrage}]}", CONFLICT, "unknown-axis-value"),
        (BASE + MATRIX + "selectors: {include: [{teir: small}]}", CONFLICT, "unknown-axis"),
        ("base: {path: 0x1ffffffffffffffff}", {}, "yaml-syntax"),
        (
            MATRIX + "base: {oci: {uri: 1}}",
            {"by-tier/large.yaml": "base: {oci: {platform: linux}}"},
            "invalid-field",
        ),
        (MATRIX, {"by-tier/small+large.yaml": "base: {oci: {uri: {$sett: u}}}"}, "unknown-directive"),
    ],
)
def test_a_problem_in_an_image_causes_no_others(project, image, files, code):
    assert errors(project, image, files) == [code]


@pytest.mark.parametrize(
    ("manifest", "image", "code"),
    [
        ("baseImages: {name: core, path: p}", "base: {ref: core}", "invalid-field"),
        ("baseImage: [{name: core, path: p}]", "base: {ref: core}", "unknown-field"),
        ("baseImages: [{nme: core, path: p}]", "base: {ref: core}", "unknown-field"),
        ("", "base: {image: maker, output: rwa}", "invalid-field"),
        ("", BASE + "inputs: [{name: i, image: maker, output: rwa}]", "invalid-field"),
        ("", BASE + "inputs: [{name: i, image: maker, cell: {kind: [a]}}]", "invalid-field"),
        (
            "",
            BASE + "inputs: [{nme: i, image: maker}, {name: j, image: maker}]\nconfig: {a: '${inputs.i}'}",
            "unknown-field",
        ),
    ],
)
def test_a_problem_in_a_workspace_causes_no_others(project, manifest, image, code):
    project.put("tailor.yaml", TOOLCHAINS + manifest)
    project.put("maker/image.yaml", f"name: maker\n{BASE}matrix: {{kind: [a, b]}}")
    project.put("user/image.yaml", f"name: user\n{image}")
    assert project.errors() == [code]


@pytest.mark.parametrize(
    ("image", "files", "codes"),
    [
        (
            BASE + MATRIX + "selectors: {exclude: [{tier: small, arch: arm}]}",
            CONFLICT,
            ["scalar-conflict", "unknown-axis-value"],
        ),
        (
            BASE + "matrix: {'1': [a, b]}\nselectors: {include: [{1: a}]}\nconfig: {a: '${nothing}'}",
            {},
            ["undefined-variable"],
        ),
        (
            MATRIX,
            {"by-tier/small.yaml": "base: {oci: {url: u}}", "by-tier/large.yaml": "base: {oci: {platform: linux}}"},
            ["invalid-field", "unknown-field"],
        ),
        (BASE + "params: {p: [1], p: x}", {}, ["invalid-field"]),
        (BASE + MATRIX, {"by-tier/large.yaml": "match: {not: {tier: a}, not: {tier: b}}"}, ["duplicate-key"]),
        (BASE + "config: {a: {$include: no/../l.yaml}}", {"l.yaml": "1"}, ["include-not-found"]),
        (BASE + "config: {a: {$include: l.yaml/}}", {"l.yaml": "1"}, ["include-not-found"]),
        (BASE + "config: {a: {$include: ./d//../l.yaml}}", {"l.yaml": "1", "d/other": ""}, []),
    ],
)
def test_no_problem_is_hidden(project, image, files, codes):
    assert errors(project, image, files) == codes


def test_a_pointer_warns_only_about_the_part_that_it_selects(project):
    project.check(
        """
        == image.yaml
        config: {a: {$include: "lib.yaml#/used"}}
        == lib.yaml
        unused: {<<: {a: 1}}
        used: {<<: {a: 1}}
               ^^ warning merge-key
    """,
        also=["unreleased-syntax"],
    )


@pytest.mark.parametrize(
    ("text", "line", "character"),
    [
        ("params:\n  size:\u00a0big\n", 2, "U+00A0"),
        ("config:\n  os:\n    hostname:\u00a0a\n    selinux: {}\n", 3, "U+00A0"),
        ("config:\n  os:\n    hostname:\u00a0a\n\n    selinux: {}\n", 3, "U+00A0"),
        ("config:\n  os:\n    hostname:\u3000a\n", 3, "U+3000"),
        ("config:\n\u00a0\u00a0os: {}\n", 2, "U+00A0"),
        ("rpmSources:\n-\u00a0rpms\n", 2, "U+00A0"),
    ],
)
def test_a_character_that_looks_like_a_space_is_named(project, text, line, character):
    project.write("== image.yaml\n").put("by-tier/large.yaml", text)
    assert any(f"Line {line} has {character}" in found.message for found in project.diagnostics())


def test_each_place_in_a_conflict_names_its_own_cells(project):
    project.write("""
        == image.yaml
        == by-tier/small.yaml
        config: {os: {hostname: one}}
        == by-tier/large.yaml
        config: {os: {hostname: two}}
        == by-arch/arm64.yaml
        config: {os: {hostname: three}}
    """)
    [found] = project.diagnostics()
    assert found.cells == "arch=arm64"
    assert "`two` in by-tier/large.yaml, and it differs in other layers too" in found.cause
    assert [other.message for other in found.related] == [
        "it is `two` here (in tier=large, arch=arm64)",
        "it is `one` here (in tier=small, arch=arm64)",
    ]
