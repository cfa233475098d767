"""Image Customizer files that are used without tailor."""

import json
import textwrap

import pytest

from merge_core.ide import navigation
from merge_core.ide.hover import hover
from merge_core.ide.rename import rename
from merge_core.model.analysis import Settings
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace
from merge_ls.cli.main import main
from tests.support.completing import items_at
from tests.support.configs import DISK, grave, plain_analysis

LAYOUT = "storage:\n" + textwrap.indent(DISK, "  ") + "os:\n  bootloader: {resetType: hard-reset}\n"


@pytest.fixture
def run(project, capsys):
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def session_with(project, *globs):
    workspace = Workspace(Settings(plain_configs=globs, folders=(str(project.root),)))
    session = Session(workspace, dict.fromkeys(workspace.roots_under(str(project.root))))
    session.everything()
    return session


def test_the_commands_take_a_named_file(project, run):
    project.put("a.yaml", "os:\n  hostname: a_b\n  packages: {install: ['${x}', $unset]}\n")
    status, out, _ = run("check", "--format", "json", "a.yaml")
    [found] = json.loads(out)
    assert (status, found["code"], found["line"], found["cells"]) == (0, "invalid-config-value", 2, "")
    assert run("check", "--strict", "a.yaml")[0] == 1
    [cell] = json.loads(run("render", "--format", "json", "a.yaml")[1])
    assert (cell["name"], cell["axes"]) == ("a", {})
    assert cell["config"] == {"os": {"hostname": "a_b", "packages": {"install": ["${x}", "$unset"]}}}
    assert "a.yaml:2" in run("explain", "a.yaml", "config.os.hostname")[1]
    [found] = json.loads(run("find", "--format", "json", "a_b", "a.yaml")[1])
    assert (found["key"], found["line"]) == ("config.os.hostname", 2)


CONFIGS = [
    LAYOUT,
    "os: {hostname: a}\n",
    "\ufeff# A base.\r\n---\r\n'os':\r\n  packages:\r\n    install: [vim]\r\n",
    '{"os": {"hostname": "a"}}',
    "  os:\n    hostname: a\n",
    "previewFeatures: [base-configs]\nbaseConfigs: []\n",
    "output:\n  image: {format: vhdx}\n",
    "os:\n  hostnme: a\n",
    "os:\n  hostname: a\n  timezone: UTC\n",
    "storag:\n  bootType: efi\n  raid: {}\nowner: me\n",
    "os:\n  hostname: [a\n",
    "os:\n  hostname: a\n".encode("utf-16"),
]
OTHER_FILES = [
    "",
    "packages: [vim]\n",
    "os: linux\n",
    "os: [linux, osx]\nscript: make\n",
    "scripts:\n  test: pytest\n",
    "input: {image: a.png}\noutput: {image: b.png}\n",
    "os:\n  packages: [vim]\n",
    "variant: fcos\nstorage:\n  filesystems: [{path: /var}]\n",
    "image: {url: a.cosi}\nos:\n  selinux: {mode: enforcing}\n",
    "storage:\n  disks:\n  - id: os\n    device: /dev/sda\n",
    "os:\n  users: [{name: a}]\n  netplan: {version: 2}\n",
    "os:\n{% if named %}\n  hostname: a\n{% endif %}\n",
    "on: push\njobs:\n  a:\n    os: {hostname: a}\n",
]


def test_a_folder_is_searched_by_content(project):
    for kind, texts in (("config", CONFIGS), ("other", OTHER_FILES)):
        for number, text in enumerate(texts):
            project.put(f"deep/{kind}{number:02}.y{'a' * (number % 2)}ml", text)
    project.put(".hidden.yaml", LAYOUT)
    found = [analysis.name for analysis in session_with(project).everything()]
    assert found == [f"config{number:02}" for number in range(len(CONFIGS))]


@pytest.mark.parametrize("path", [".", "shared/os/part.yaml"])
def test_a_file_that_a_distant_image_includes_is_no_config(project, run, path):
    project.write("== a/b/c/image.yaml\nconfig: {$include: ../../../shared/os/part.yaml}\n")
    project.put("shared/os/part.yaml", "os: {hostname: '${tier}'}\n")
    assert run("check", "--format", "json", path)[:2] == (0, "[]\n")


def test_earlier_output_is_not_rendered_again(project, run):
    project.put("vm.yaml", LAYOUT)
    project.put("out/gone.yaml", LAYOUT)
    for _ in range(2):
        assert run("render", "--out-dir", "out") == (0, "", "Wrote 1 file to out.\n")
    assert run("render", "out", "--out-dir", "out")[0] == 2


@pytest.mark.parametrize(
    "text",
    ["packages: [a]\n", "os: linux\nlanguage: c\n", '{"name": "a", "scripts": {"test": "b"}}', "# Title\n", "a: ["],
)
def test_other_files_are_passed_over(project, run, text):
    project.write("== image.yaml\n").put("other.yaml", text)
    assert run("check", "--format", "json", "image.yaml", "other.yaml")[:2] == (0, "[]\n")
    assert run("check", "other.yaml")[0] == 2


@pytest.mark.parametrize("text", ["storag: {}\n", "name: a\nos: {hostname: a}\n", "os: 5\n", "os:\n  hostname: [\n"])
def test_a_broken_config_is_still_known_as_one(project, run, text):
    project.put("a.yaml", text)
    assert run("check", "--strict", "a.yaml")[0] == 1


def test_a_file_that_an_image_reads_is_checked_with_it(project, run):
    project.write("== image.yaml\nconfig: {$include: part.yaml}\n== part.yaml\nos: {hostname: '${tier}'}\n")
    assert run("check", "--format", "json", "part.yaml")[:2] == (0, "[]\n")


@pytest.mark.parametrize(
    ("text", "os"),
    [
        (
            "os: {modules: [&a {name: a, loadMode: auto}, {<<: [{name: b}, *a], options: {k: 010}}]}",
            {
                "modules": [
                    {"name": "a", "loadMode": "auto"},
                    {"name": "b", "loadMode": "auto", "options": {"k": "010"}},
                ]
            },
        ),
        (
            "os: {hostname: 1e3, groups: [{name: 7, gid: 010}], packages: {updateExistingPackages: on}}",
            {"hostname": "1e3", "groups": [{"name": 7, "gid": 8}], "packages": {"updateExistingPackages": True}},
        ),
        ("\ufeff---\r\nos: !any\r\n  hostname: !other a\r\n...\r\n", {"hostname": "a"}),
    ],
    ids=range(3),
)
def test_it_is_read_as_go_reads_it(project, run, text, os):
    assert plain_analysis(project, text).diagnostics == []
    assert json.loads(run("render", "--format", "json", "plain.yaml")[1])[0]["config"] == {"os": os}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("os: {hostname: a, 'hostname': b}", ("error", "duplicate-key", "'hostname'")),
        ("os: {<<: 1}", ("error", "yaml-syntax", "1")),
        ("os: {hostname: a}\n---\nos: 5\n", ("warning", "ignored-key", "---")),
        ("# nothing\n", ("warning", "invalid-config", "# nothing")),
        ("os: {$include: a.yaml}", ("warning", "unknown-config-key", "$include")),
        ("os: {hostname: '${a}'}", ("warning", "invalid-config-value", "'${a}'")),
        (LAYOUT.replace("mountPoint: /}", "mountPoint: {<<: {path: /}}}"), ("warning", "unknown-config-key", "<<")),
    ],
    ids=range(7),
)
def test_what_go_refuses_or_ignores(project, text, expected):
    found = grave(plain_analysis(project, text).diagnostics)
    assert [(each.severity, each.code, each.span.text) for each in found] == [expected]


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("*.yaml", ["top"]),
        ("a/*.{yaml,yml}", ["one", "two"]),
        ("./a/**", ["deep", "one", "two"]),
        ("${workspaceFolder}/**/[dt]*.yaml", ["deep", "top"]),
        ("img/**/*.yaml", []),
        ("", []),
        ("a/workflow.yaml", ["workflow"]),
    ],
)
def test_globs(project, glob, names):
    for name in ("top.yaml", "a/one.yaml", "a/two.yml", "a/b/deep.yaml", "img/part.yaml"):
        project.put(name, "name: a\nos: {hostname: a}\n")
    project.put("a/workflow.yaml", "on: push\njobs: {}\n")
    project.write("== a/list.yaml\npackages: [vim]\n== img/image.yaml\nconfig: {$include: part.yaml}\n")
    found = session_with(project, glob).everything()
    assert sorted(analysis.name for analysis in found if analysis.name != "demo") == names


def test_a_glob_leaves_out_the_files_of_every_other_dialect(project):
    project.write("== a.yaml\nos: {hostname: a}\n== .heretic/cli/dev.yaml\nimage: node\n")
    found = session_with(project, "**/*.yaml").everything()
    assert sorted((analysis.root.dialect, analysis.name) for analysis in found) == [("heretic", "dev"), ("plain", "a")]


def test_the_features_serve_it(project):
    def at(old, new):
        project.write("== a.yaml\n" + LAYOUT.replace(old, new))
        return session_with(project, "*.yaml"), *project.cursor

    assert project.places(navigation.definition(*at("deviceId: root", "deviceId: r$0oot"))) == ["a.yaml:8:root"]
    assert "4161M" in hover(*at("disks", "di$0sks"), lambda path: "file").markdown
    assert set(items_at(*at("deviceId: root", "deviceId: $0"))) == {"esp", "root", "data"}
    assert "hostname" in items_at(*at("  bootloader", "  ho$0\n  bootloader"))
    assert "scripts" in items_at(*at(LAYOUT, "$0"))
    project.apply(rename(*at("{id: root", "{id: r$0oot"), "system").edits)
    assert project.text("a.yaml") == LAYOUT.replace("root", "system")
