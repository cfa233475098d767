"""The index of each cell's inputs, and the checks that read it."""

import os
import re

import pytest

from merge_core.analysis import inputs
from merge_core.dialects.heretic.format import fields as heretic
from merge_core.dialects.tailor.format import fields as tailor
from merge_core.model.analysis import Settings
from merge_core.workspace.workspace import Workspace

BASE_CONFIGS = """
    == image.yaml
    config: {previewFeatures: [base-configs], scripts: {postCustomization: [{path: scripts/own.sh}]}}
    == by-tier/large.yaml
    config: {baseConfigs: [{path: 'bases/${arch}.yaml'}]}
    == bases/amd64.yaml
    baseConfigs: [{path: ../common.yaml}]
    == bases/arm64.yaml
    os: {packages: {installLists: [lists/arm.yaml]}}
    == bases/lists/arm.yaml
    packages: [vim]
    == common.yaml
    scripts: {postCustomization: [{path: scripts/common.sh}]}
    == scripts/own.sh
    == scripts/common.sh
"""
EVERY_KIND = """
input: {image: {path: in.vhdx}}
os:
  packages: {installLists: [install.yaml], removeLists: [remove.yaml], updateLists: [update.yaml]}
  additionalFiles: [{source: ./motd, destination: /etc/motd}]
  additionalDirs: [{source: tree/, destination: /opt}]
  users:
    - {name: a, sshPublicKeyPaths: [a.pub], password: {type: plain-text-file, value: a.txt}}
    - {name: b, password: {type: hashed-file, value: b.txt}}
    - {name: c, password: {type: plain-text, value: Wombat77}}
iso: {additionalFiles: [{source: on.iso, destination: /a}]}
pxe: {additionalFiles: [{source: on.pxe, destination: /a}]}
scripts: {postCustomization: [{path: post.sh}], finalizeCustomization: [{path: last.sh}]}
output: {image: {path: out.vhdx}}
"""
EVERY_KIND_NAMES = """
in.vhdx install.yaml remove.yaml update.yaml motd tree a.pub a.txt b.txt on.iso on.pxe post.sh last.sh
"""


def analysis_of(project, name="image.yaml", **settings):
    workspace = Workspace(Settings(**settings))
    if name.endswith("image.yaml"):
        return workspace.analysis(workspace.roots_in(str(project.path(name).parent))[0])
    return workspace.analysis(workspace.plain_config(str(project.path(name))))


def cells_by_input(analysis):
    cells = {}
    for named in analysis.inputs.files:
        cells[analysis.label(named.path)] = cells.get(analysis.label(named.path), 0) | named.cells
    return {label: analysis.space.describe(own) for label, own in cells.items() if "tailor.lock" not in label}


def reported(project, code):
    found = [one for one in project.diagnostics() if one.code == code]
    return [(os.path.relpath(one.span.path, project.root).replace(os.sep, "/"), one.span.text) for one in found]


@pytest.mark.parametrize("route", ["plain", "image", "base of a plain config", "base of an image"])
def test_every_kind_of_input_is_found_on_every_route(project, route):
    project.put("sub/every.yaml", EVERY_KIND)
    project.put("top.yaml", "baseConfigs: [{path: sub/every.yaml}]")
    config = "{$include: sub/every.yaml}" if route == "image" else "{baseConfigs: [{path: top.yaml}]}"
    project.put("image.yaml", f"name: a\nbase: {{path: b.img}}\nconfig: {config}")
    names = EVERY_KIND_NAMES.split()
    below = [f"sub/{name}" for name in [*names, "every.yaml"]]
    top, expected = {
        "plain": ("sub/every.yaml", names),
        "image": ("image.yaml", [*names, "b.img"]),
        "base of a plain config": ("top.yaml", below),
        "base of an image": ("image.yaml", [*below, "top.yaml", "b.img"]),
    }[route]
    assert sorted(cells_by_input(analysis_of(project, top, image_customizer=False))) == sorted(expected)


def test_base_configs_are_followed_for_just_the_cells_that_name_them(project):
    analysis = analysis_of(project.write(BASE_CONFIGS))
    assert analysis.inputs.is_complete
    assert cells_by_input(analysis) == {
        "base.img": "all cells",
        "scripts/own.sh": "all cells",
        "bases/amd64.yaml": "tier=large, arch=amd64",
        "common.yaml": "tier=large, arch=amd64",
        "scripts/common.sh": "tier=large, arch=amd64",
        "bases/arm64.yaml": "tier=large, arch=arm64",
        "bases/lists/arm.yaml": "tier=large, arch=arm64",
    }


def test_cycles_and_long_chains_of_base_configs_end(project):
    for number in range(1200):
        project.put(f"{number}.yaml", f"baseConfigs: [{{path: {(number + 1) % 1200}.yaml}}, {{path: ./0.yaml}}]")
    assert len(cells_by_input(analysis_of(project, "0.yaml"))) == 1200


def test_a_base_config_is_read_as_go_reads_it(project):
    project.write("""
        == top.yaml
        baseConfigs: [{path: base.yaml}]
        == base.yaml
        scripts: {postCustomization: [&a {path: '${arch}.sh'}], finalizeCustomization: [{<<: {path: 1.10}}, *a]}
    """)
    assert sorted(cells_by_input(analysis_of(project, "top.yaml"))) == ["${arch}.sh", "1.10", "base.yaml"]


def test_inputs_outside_the_config(project):
    project.write("""
        == tailor.yaml
        schemaVersion: 1
        toolchains: {default: t, entries: [{name: t, container: c}]}
        baseImages: [{name: small, path: images/s.vhdx}, {name: large, path: images/l.vhdx}, {name: x, path: x}]
        signing: {default: k, profiles: {k: {backend: keypair, key: keys/k.pem, cert: keys/c.pem}}}
        == a/image.yaml
        name: a
        matrix: {tier: [small, large]}
        base: {ref: '${tier}'}
        signing: true
        extraDependencies: [Makefile]
        inputs: [{name: payload, image: b}]
        config: {os: {additionalFiles: [{source: '${inputs.payload}', destination: /p}]}}
        == a/by-tier/large.yaml
        rpmSources: [rpms]
    """)
    assert cells_by_input(analysis_of(project, "a/image.yaml")) == {
        "../images/s.vhdx": "tier=small",
        "../images/l.vhdx": "tier=large",
        "../keys/k.pem": "all cells",
        "../keys/c.pem": "all cells",
        "Makefile": "all cells",
        "rpms": "tier=large",
    }


def test_a_path_is_an_input_only_where_it_takes_effect(project):
    project.write("""
        == image.yaml
        config:
          os:
            packages: {installLists: [a.yaml]}
            users: [{name: u, password: {type: '${kind}', value: pw.txt}}]
        == by-tier/small.yaml
        params: {kind: plain-text}
        == by-tier/large.yaml
        params: {kind: hashed-file}
        config: {os: {packages: {installLists: {$remove: [a.yaml]}}}}
    """)
    assert cells_by_input(analysis_of(project)) == {
        "base.img": "all cells",
        "a.yaml": "tier=small",
        "pw.txt": "tier=large",
    }


def test_folders_stand_for_a_template_with_too_many_values(project, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_PATHS_PER_TEMPLATE", 3)
    project.write("""
        == image.yaml
        params: {shared: ../shared}
        config: {os: {additionalFiles: [{source: '${shared}/${tier}/${arch}', destination: /a}]}}
    """)
    analysis = analysis_of(project)
    assert not analysis.inputs.is_complete
    assert sorted(cells_by_input(analysis)) == ["../shared/large", "../shared/small", "base.img"]


def test_a_profiles_inputs(project):
    project.write("""
        == ~/.heretic/agents/x.yaml
        image: i
        runner: docker
        mcp_file: old.json
        opencode_settings: ${CWD}/opencode.json
        kilocode_mcp_settings: ${UNKNOWN}/kilo.json
        claude_settings: claude.json
        == .heretic/cli/x.yaml
        mcp_file: mcp.json
    """)
    [profile] = [analysis for analysis in project.session().everything() if analysis.sections]
    assert sorted(cells_by_input(profile)) == ["mcp.json", "opencode.json"]
    assert {"old.json", "claude.json"} < {profile.label(link.path) for link in profile.links}


def test_every_missing_input_is_reported_but_no_base_image(project):
    project.write(BASE_CONFIGS)
    assert reported(project, "file-not-found") == []
    project.path("bases/lists/arm.yaml").unlink()
    project.path("bases/lists").rmdir()
    project.path("common.yaml").unlink()
    assert reported(project, "file-not-found") == [
        ("bases/amd64.yaml", "../common.yaml"),
        ("bases/arm64.yaml", "lists/arm.yaml"),
    ]


def test_a_late_value_of_a_template_is_looked_for(project):
    values = [f"v{number}" for number in range(40)]
    lists = "{os: {packages: {installLists: ['${v}.yaml']}}}"
    project.put("image.yaml", f"name: a\nbase: {{path: b}}\nmatrix: {{v: [{', '.join(values)}]}}\nconfig: {lists}")
    for name in values[:-1]:
        project.put(f"{name}.yaml", "{}")
    assert [one.cells for one in project.diagnostics() if one.code == "file-not-found"] == ["v=v39"]


def test_a_script_that_a_base_config_names_is_in_use(project):
    project.write(BASE_CONFIGS).put("scripts/old.sh", "")
    assert reported(project, "unused-file") == [("scripts/old.sh", "")]


@pytest.mark.parametrize(
    "base",
    ["scripts: [unclosed", "baseConfigs: [{path: gone.yaml}]", "os: {}\nos: {}", b"\xff\xfe", "script: [old.sh]"],
)
def test_no_file_is_called_unused_while_a_base_config_may_name_it(project, base):
    project.write(BASE_CONFIGS).put("scripts/old.sh", "")
    project.put("bases/arm64.yaml", base)
    assert ("scripts/old.sh", "") not in reported(project, "unused-file")


def test_a_file_that_another_images_base_config_names_is_in_use(project):
    project.write("""
        == a/image.yaml
        config: {os: {additionalFiles: [{source: files/one, destination: /one}]}}
        == a/files/one
        == a/files/two
        == a/files/three
        == a/files/four
        == a/plain.yaml
        os: {additionalFiles: [{source: files/three, destination: /three}]}
        == b/image.yaml
        config: {baseConfigs: [{path: ../common/base.yaml}]}
        == common/base.yaml
        os: {additionalFiles: [{source: ../a/files/two, destination: /two}]}
    """)
    assert reported(project, "unused-file") == [("a/files/four", "")]


def test_links_are_followed(project):
    project.write("""
        == image.yaml
        config:
          scripts: {postCustomization: [{path: scripts/link.sh}, {path: scripts/dangling.sh}]}
          baseConfigs: [{path: base.yaml}]
        == scripts/target.sh
        == base.yaml
        baseConfigs: [{path: left/base.yaml}, {path: right/base.yaml}]
    """)
    for name, target in {"scripts/link.sh": "target.sh", "scripts/dangling.sh": "x", "left": ".", "right": "."}.items():
        project.path(name).symlink_to(target)
    assert reported(project, "unused-file") == []
    assert reported(project, "file-not-found") == [("image.yaml", "scripts/dangling.sh")]


_PATH_LIKE_NAME = re.compile(r"(?i:^source$|^cert$|^key$|(path|file|dir|list)s?$|sources$|dependencies$|_settings$)")
_PATH_LIKE_HELP = re.compile(r"(?i)\b(files?|folders?|director(y|ies)|paths?)\b")
# The text fields that sound like paths, by the last steps of their keys, but name no input of a build.
_NO_INPUTS = {
    "in the image or container": """
        filesystems.mountPoint mountPoint.path subvolumes.path subvolumes.mountPoint verity.hashSignaturePath
        additionalFiles.destination additionalDirs.destination users.homeDirectory overlays.mountPoint
        overlays.lowerDirs overlays.upperDir overlays.workDir overlays.mountDependencies mounts.hostRoot profile.workdir
    """,
    "written by the tool": """
        image.path artifacts.path output.selinuxPolicyPath runtime.buildDirBase runtime.imageCacheDir runtime.logDir
        export.outputDir
    """,
    "of the machine that runs the tool": """
        extraPaths.path volumes.source ssh.key_path ssh.known_hosts ssh.host_cwd ssh.host_path
    """,
    "where images are found": "images.members images.exclude images.autoDiscover",
    "no path": """
        filesystems.deviceId additionalFiles.content postCustomization.content finalizeCustomization.content
        pxe.bootstrapBaseUrl toolsDir.source inputs.name profile.name
    """,
}


def _text_fields(schema, key, seen):
    for option in schema.options or (schema,):
        if option in seen:
            continue
        for name, field in option.fields.items():
            leaf = field.schema
            while leaf.item:
                leaf = leaf.item
            text = leaf.option("text", "string")
            if text and not text.choices and not text.pattern:
                yield f"{key}.{name}", text, field.help
            yield from _text_fields(field.schema, f"{key}.{name}", {*seen, option})
        if option.item:
            yield from _text_fields(option.item, key, {*seen, option})


def test_each_path_like_field_is_marked_or_known_to_be_no_input():
    """A new field that names an input needs `names="file"`. Without it, `diff` would miss changes to that file."""
    unmarked = {
        ".".join(key.split(".")[-2:])
        for name, schema in {"image": tailor.IMAGE, "workspace": tailor.MANIFEST, "profile": heretic.GLOBAL}.items()
        for key, text, help in _text_fields(schema, name, {tailor.IMAGE} - {schema})
        if not text.may_name_a_file and (_PATH_LIKE_NAME.search(key.rpartition(".")[2]) or _PATH_LIKE_HELP.search(help))
    }
    assert sorted(unmarked) == sorted(" ".join(_NO_INPUTS.values()).split())


@pytest.mark.parametrize("source", ["conf", "conf/"])
def test_a_sample_folder_is_to_be_copied_and_not_named_instead(project, source):
    project.put("vm.yaml", f"os:\n  hostname: a\n  additionalDirs: [{{source: {source}, destination: /a}}]\n")
    project.put("conf.example/a", "")
    [found] = project.diagnostics()
    assert (found.advice, list(found.fixes)) == ("You can start it from a copy of `conf.example`.", [])
