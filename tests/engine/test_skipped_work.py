"""Work that tailor skips must not fail a check, and work that it does must."""

import pytest

from tests.engine.test_tailor_workspace import MAKER, MANIFEST, check

DRAFT = "== draft/image.yaml\nname: draft\nskip: true\n"
USER = "== user/image.yaml\nname: user\nmatrix: {arch: [amd64, arm64]}\n"


def severities(project, text, code):
    project.write(MANIFEST + text)
    return [found.severity for found in project.diagnostics() if found.code == code]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "missing-base"),
        ("base: {ref: gone}\n", "unknown-reference"),
        ("dependsOn: [gone]\n", "unknown-reference"),
        ("dependsOn: [draft]\n", "dependency-cycle"),
        ("toolchain: gone\n", "unknown-reference"),
        ("signing: true\n", "invalid-field"),
        ("matrix: {a: []}\n", "empty-axis"),
        ("config: {a: '${b}'}\n", "undefined-variable"),
        ("config: {a: {$include: gone.yaml}}\n", "include-not-found"),
        ("== draft/by-a/x.yaml\n", "unknown-axis"),
        ("matrix: {a: [x]}\n== draft/by-a/x.yaml\nconfig: [\n", "yaml-syntax"),
        ("matrix: {a: [x]}\nconfig: {k: 1}\n== draft/by-a/x.yaml\nconfig: {k: 2}\n", "scalar-conflict"),
    ],
)
def test_a_skipped_image_is_never_rendered(project, text, code):
    assert severities(project, DRAFT + text, code) == ["warning"]
    assert project.errors() == []
    assert project.render() == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("outputs: [{format: floppy}]\n", "invalid-field"),
        ("confg: {}\n", "unknown-field"),
        ("config: {a: 1, a: 2}\n", "duplicate-key"),
        ("config: [\n", "yaml-syntax"),
    ],
)
def test_a_skipped_image_is_still_loaded(project, text, code):
    assert severities(project, DRAFT + text, code) == ["error"]


def test_the_warning_says_why_and_can_be_silenced(project):
    [found] = project.write(MANIFEST + DRAFT).diagnostics()
    assert "tailor skips this image" in found.message
    project.put("draft/image.yaml", "name: draft  # merge-ls: ignore[missing-base]\nskip: true\n")
    assert project.diagnostics() == []


@pytest.mark.parametrize(
    ("others", "severity"),
    [
        (USER + "base: {image: draft}\n", "error"),
        (USER + "base: {path: b}\ndependsOn: [draft]\n", "error"),
        (USER + "base: {path: b}\nskip: true\ndependsOn: [draft]\n", "warning"),
        (
            USER + "base: {path: b}\ndependsOn: [mid]\n"
            "== mid/image.yaml\nname: mid\nbase: {path: b}\nskip: true\ninputs: [{name: d, image: draft}]\n",
            "error",
        ),
    ],
)
def test_a_skipped_image_is_rendered_for_those_that_need_it(project, others, severity):
    assert severities(project, DRAFT + others, "missing-base") == [severity]


def test_a_skipped_image_is_rendered_if_it_is_exported(project):
    assert severities(project, "export: {outputDir: o, images: [draft]}\n" + DRAFT, "missing-base") == ["error"]


FULL = "base: {image: maker, cell: {kind: full}}\n"
INPUT = "base: {path: b}\ninputs: [{name: a, image: maker, cell: {kind: min}}]\n"
SKIP_ARM = "== user/by-arch/arm64.yaml\nskip: true\n"


@pytest.mark.parametrize(
    ("text", "code", "severity"),
    [
        (FULL + SKIP_ARM, "producer-cell", "warning"),
        (FULL + SKIP_ARM.replace("true", "false"), "producer-cell", "error"),
        (FULL + "fragments: [{match: {arch: arm64}, skip: true}]\n", "producer-cell", "warning"),
        # tailor has no way to ask for such cells by name, and so builds them.
        (FULL + "features: [f]\n== user/by-feature/f.yaml\nskip: true\n", "producer-cell", "error"),
        (INPUT + SKIP_ARM + "config: {k: '${inputs.x}'}\n", "undefined-variable", "warning"),
        (INPUT + "config: {k: '${inputs.x}'}\n" + SKIP_ARM, "undefined-variable", "error"),
        (INPUT + SKIP_ARM + "extraParams: [{param: --build-dir}]\n", "invalid-field", "warning"),
        # It merges a skipped cell, and looks up the names in its base, before it drops the cell.
        (INPUT + SKIP_ARM + "config: {k: '${x}'}\n", "undefined-variable", "error"),
        (INPUT + SKIP_ARM + "base: {$set: {image: gone}}\n", "unknown-reference", "error"),
        (INPUT + SKIP_ARM + "base: {$set: {ref: gone}}\n", "unknown-reference", "error"),
    ],
)
def test_a_skipped_cell_is_merged_but_not_paired(project, text, code, severity):
    assert severities(project, MAKER + USER + text, code) == [severity]


def test_an_error_names_only_the_cells_that_are_built(project):
    severities(project, MAKER + USER + INPUT + "config: {k: '${inputs.x}'}\n" + SKIP_ARM, "")
    assert [found.cells for found in project.diagnostics() if found.severity == "error"] == ["arch=amd64"]


def test_an_unknown_architecture_counts_only_where_the_selectors_leave_it(project):
    head = "== image.yaml\nname: x\nbase: {path: b}\nmatrix: {arch: [amd64, riscv64]}\n"
    assert project.write(head).errors() == ["invalid-field"]
    for selectors in ("exclude: [{arch: riscv64}]", "include: [{arch: amd64}]"):
        assert project.write(f"{head}selectors: {{{selectors}}}\n").diagnostics() == []
        assert [cell["axes"] for cell in project.render()] == [{"arch": "amd64"}]


def test_a_source_is_of_the_first_kind_that_fits(project):
    check(
        project,
        """
        baseImages:
          - {name: a, path: a, source: {oci: , azureLinux: {version: "3.0", variant: v}}}
          - {name: b, path: b, source: {oci: {}, azureLinux: {version: "3.0", variant: v}}}
          - {name: c, path: c, source: {oci: {uri: u}, azureLinux: ~}}
          - {name: d, path: d, source: {oci: {url: u}, azureLinux: {version: "3.0", variant: v}}}
                                        ^^^ warning ignored-key
          - {name: e, path: e, source: {oci: {}}}
                                        ^^^ invalid-field
          - {name: f, path: f, source: {azurelinux: {}}}
                                        ^^^^^^^^^^ invalid-field
          - {name: g, path: g, source: ~}
    """,
    )


@pytest.mark.parametrize(
    ("version", "is_valid"),
    [
        *((good, True) for good in ("1.2.0", "1.2.0-rc.1", "1.2.0-0", "1.2.0-01a", "1.2.0-a-b.-", "1.2.0+001.x")),
        *((bad, False) for bad in ("1.2.0-rc.01", "1.2.0-", "1.2.0-a..b", "1.2.0+", "1.2.0+a.", "01.2.0", "v1.2.0")),
    ],
)
def test_a_toolchains_version_is_a_semantic_one(project, version, is_valid):
    entry = f"{{name: ic, container: c, version: {version}}}"
    project.put("tailor.yaml", f"schemaVersion: 1\ntoolchains: {{default: ic, entries: [{entry}]}}\n")
    project.put("a/image.yaml", f"name: a\nbase: {{path: b}}\ntoolchain: {entry}\n")
    assert project.errors() == ([] if is_valid else ["invalid-field", "invalid-field"])


def test_inline_images_are_unreleased(project):
    check(
        project,
        """
        images:
          inline: [{name: a, base: {path: b}}]
          ^^^^^^ info unreleased-syntax
    """,
    )
    assert severities(project, "images: {inline: []}\n", "unreleased-syntax") == []
