import textwrap

import pytest

from merge_core.model.analysis import Settings
from merge_core.workspace.workspace import Workspace

MANIFEST = """\
== tailor.yaml
schemaVersion: 1
toolchains: {default: ic, entries: [{name: ic, container: c}]}
"""
MAKER = """\
== maker/image.yaml
name: maker
matrix: {arch: [amd64, arm64], kind: [min, full]}
selectors: {exclude: [{arch: arm64, kind: full}]}
base: {path: m.img}
outputs: [{format: raw}]
"""


def check(project, text, also=()):
    return project.check(MANIFEST + textwrap.dedent(text).lstrip("\n"), also)


def test_the_manifests_own_problems(project):
    project.check("""
        == tailor.yaml
        schemaVersion: 2
                       ^ invalid-field
        toolchains:
          default: id
                   ^^ warning unknown-reference
          entries:
            - {name: ic, container: c, version: "1.2"}
                                                ^^^^^ invalid-field
            - {name: ic, container: c}
                     ^^ duplicate-key
        runtime: {engin: docker}
                  ^^^^^ unknown-field
        images:
          autoDiscover: [../out, absent]
                         ^^^^^^ invalid-field
                                 ^^^^^^ invalid-field
    """)


def test_names_from_the_manifest(project):
    check(
        project,
        """
        baseImages: [{name: core, path: c.vhdx, arch: amd64}]
        signing: {profiles: {own: {backend: keypair, key: k}}}
                                            ^^^^^^^ invalid-field
        == a/image.yaml
        name: a
        matrix: {arch: [amd64, arm64]}
        base: {ref: core}
                    ^^^^ arch-mismatch
        toolchain: icc
                   ^^^ unknown-reference
        signing: own
                 ^^^ invalid-field
        toolsDir: {source: tools}
        ^^^^^^^^ invalid-field
                           ^^^^^ unknown-reference
        config: {}
    """,
        also=["file-not-found"],
    )


def test_members_inline_images_and_default_outputs(project):
    check(
        project,
        """
        defaults: {outputs: [{format: vhd}]}
        images:
          exclude: [draft]
          autoDiscover: [more]
          inline:
            - {name: here, base: {image: deep}}
        == more/deep/image.yaml
        name: deep
        base: {path: b}
        == draft/image.yaml
        name: draft
        ^^^^ warning missing-base
        == too/deep/image.yaml
        name: lost
        ^^^^^^^^^^ warning ignored-file
        base: {path: b}
    """,
        also=["unreleased-syntax"],
    )
    assert {cell["name"]: cell["outputs"] for cell in project.render()} == {
        name: [{"format": "vhd"}] for name in ("here", "deep", "lost")
    }


@pytest.mark.parametrize(
    ("reference", "problem", "cells"),
    [
        ("cell: {kind: min}", None, None),
        ("cell: {kind: full, arch: amd64}", None, None),
        ("output: raw", "More than one cell of `maker`", "arch=amd64"),
        ("cell: {kind: full}", "builds no cell that pairs", "arch=arm64"),
        ("cell: {kind: max}", "no cell with `kind=max`", "all cells"),
        ("cell: {size: s}", "no axis `size`", "all cells"),
        ("output: iso", "builds no `iso`", "all cells"),
    ],
)
def test_each_cell_pairs_with_one_of_the_producer(project, reference, problem, cells):
    project.write(f"{MANIFEST}{MAKER}== user/image.yaml\ninputs: [{{name: disk, image: maker, {reference}}}]\n")
    found = project.diagnostics()
    assert [(item.code, item.cells) for item in found] == ([("producer-cell", cells)] if problem else [])
    assert all(problem in item.message for item in found)


def test_inputs_and_cycles(project):
    check(
        project,
        """
        == a/image.yaml
        name: a
        base: {image: b}
                      ^ dependency-cycle
        == b/image.yaml
        name: b
        base: {path: b}
        dependsOn: [a, nobody]
                    ^ dependency-cycle
                       ^^^^^^ unknown-reference
        == c/image.yaml
        name: c
        base: {path: b}
        == d/image.yaml
        inputs:
          - {name: disk, image: c, cell: {arch: amd64}}
          - {name: disk, image: c, cell: {arch: amd64}}
                   ^^^^ warning duplicate-key
        params: {via: "${inputs.other}"}
                       ^^^^^^^^^^^^^^^ undefined-variable
        config: {a: "${inputs.disk}", b: "${via}"}
    """,
    )


def test_an_edit_reaches_dependents_only_if_it_changes_what_they_see(project):
    project.write(f"{MANIFEST}{MAKER}== user/image.yaml\nname: user\nbase: {{image: maker, cell: {{kind: min}}}}\n")
    session, path = project.session(), str(project.path("maker/image.yaml"))
    user = session.everything()[-1]
    session.workspace.set_text(path, project.text("maker/image.yaml") + "config: {os: {hostname: x}}\n")
    assert session.workspace.analysis(user.root) is user
    session.workspace.set_text(path, project.text("maker/image.yaml").replace("min", "tiny"))
    assert [found.code for found in session.workspace.analysis(user.root).diagnostics] == ["producer-cell"]


CUSTOMIZER = """
    == image.yaml
    config:
      previewFeatures: [brand-new]
                        ^^^^^^^^^ info invalid-config-value
      os:
        selinux: {mode: "${mode}"}
                        ^^^^^^^^^ warning invalid-config-value
        services: {enable: todo}
        pakages: {}
        ^^^^^^^ warning unknown-config-key
        bootType: efi
        ^^^^^^^^ warning unknown-config-key
        quantum: true
        ^^^^^^^ info unknown-config-key
        hostname: 12
        additionalFiles:
          - {source: files/a.txt, destination: /a, permissions: 644}
          - {source: files/b.txt, destination: /b}
                     ^^^^^^^^^^^ info file-not-found
          - {source: built/c.txt, destination: /c}
                     ^^^^^^^^^^^ info file-not-found
      storage: {$include: storage.yaml}
    == files/a.txt
    == storage.yaml
    disks:
      - partitions: [{id: a, size: 4GB}]
                                   ^^^ warning invalid-config-value
    filesystems: [{deviceId: a, mountPoint: /}, {deviceId: b, mountPoint: {path: /b}}]
    == by-tier/small.yaml
    params: {mode: enforcing}
    == by-tier/large.yaml
    params: {mode: enforce}
    == by-tier/small+large.yaml
    config: {os: {services: {enable: {$set: [sshd]}}}}
"""


def test_image_customizers_keys_are_checked_on_what_survives(project):
    also = ["overridden-value", *["invalid-config"] * 5]  # The storage lacks several required fields.
    messages = " ".join(found.message for found in project.check(CUSTOMIZER, also, config_rules=True))
    for part in ("Did you mean `packages`?", "It belongs under `storage`", "gives `enforce` (in tier=large)"):
        assert part in messages


def test_a_setting_turns_those_checks_off_but_keeps_the_links(project):
    workspace = Workspace(Settings(image_customizer=False))
    [analysis] = workspace.analyses(workspace.roots_under(str(project.write(CUSTOMIZER).root)))
    assert not [found for found in analysis.diagnostics if "-config-" in found.code]
    assert "files/a.txt" in [link.span.text for link in analysis.links]
