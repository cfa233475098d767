import io
import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from merge_core import api
from merge_core.dialects.tailor.importing import image as importing
from tests.support.importing import disk, imported, texts
from tests.support.project import EXAMPLES


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def put_all(project, configs):
    for name, config in configs.items():
        text = config
        if not isinstance(config, str):
            stream = io.StringIO()
            YAML().dump(config, stream)
            text = stream.getvalue()
        project.put(f"{name}.yaml", text)
    return [f"{name}.yaml" for name in configs]


def test_the_manual_shows_what_happens(project, run):
    project.copy_example("gateway")
    page = (EXAMPLES.parent / "import.md").read_text(encoding="utf-8")
    command, output = re.search(r"```console\n\$ merge-ls (.*?)\n(.*?)```", page, re.DOTALL).groups()
    before = texts(".")
    pattern, *options = command.split()[1:]
    result = run("import", *sorted(path.name for path in Path().glob(pattern)), *options)
    assert (result.out + result.err).replace("\\", "/") == output
    shown = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL))
    assert texts(".") == before | shown
    assert run("check", "--strict").status == 0


def test_each_value_goes_into_the_widest_layer_that_holds_for_it(project, run):
    configs = {
        f"os-{size}-{arch}": {"os": {"hostname": "h", "a": len(size), "b": arch[:2], "list": ["x", len(size), arch]}}
        for size in ("tiny", "large")
        for arch in ("amd64", "arm64")
    }
    assert imported(run, *put_all(project, configs)) == list(configs.values())
    files = texts()
    assert files.pop("image.yaml").endswith("config:\n  os:\n    hostname: h\n    list:\n      - x\n")
    assert set(files) == {"by-size/tiny.yaml", "by-size/large.yaml", "by-arch/amd64.yaml", "by-arch/arm64.yaml"}
    assert files["by-arch/arm64.yaml"] == "config:\n  os:\n    b: ar\n    list:\n      - arm64\n"


def test_a_block_that_no_layer_fits_becomes_a_named_include(project, run):
    layouts = {"a-x": disk(1, 2, 3), "a-y": disk(4, 5, 6), "b-x": disk(4, 5, 6), "b-y": disk(1, 2, 3)}
    configs = {name: {"storage": layout} for name, layout in layouts.items()}
    assert imported(run, *put_all(project, configs)) == list(configs.values())
    assert texts()["by-variant+variant2/b+x.yaml"].endswith("    disks:\n      $include: shared/disks-p4.yaml\n")


def test_layouts_that_differ_in_a_size_are_written_once(project, run):
    configs = {name: {"storage": disk(1, 2, 3, 4)} for name in ("a", "b")}
    configs["b"]["storage"]["disks"][0]["partitions"][2]["size"] = "grow"
    assert imported(run, *put_all(project, configs)) == list(configs.values())
    assert texts()["by-variant/b.yaml"] == "params:\n  p3Size: grow\n"


def test_one_exception_among_many_is_an_override(project, run):
    configs = {f"host{number}": {"os": {"mode": "on", "list": list("abcdef"), "x": {"y": 1}}} for number in range(20)}
    configs["host7"] = {"os": {"mode": "off", "list": list("abdef")}}
    assert imported(run, *put_all(project, configs)) == list(configs.values())
    assert set(texts()) == {"image.yaml", "by-variant/host7.yaml"}


def test_unordered_frees_packages_but_never_scripts(project, run):
    def config(names):
        scripts = [{"content": name} for name in names]
        return {"os": {"packages": {"install": list(names)}}, "scripts": {"postCustomization": scripts}}

    files = put_all(project, {"a": config("xyz"), "b": config("zyx")})
    assert imported(run, *files, into="kept") == [config("xyz"), config("zyx")]
    assert imported(run, *files, "--unordered") == [config("xyz"), config("zyx") | {"os": config("xyz")["os"]}]


def test_scalars_keep_their_spelling_and_their_value(project, run):
    body = """\
  a: 0644
  b: "644"
  c: 'on'
  d: yes
  e:
  f: ~
  g: 0x10
  h: []
  i: {}
  1: é
  k: |
    if true; then
    \techo "# no comment"
    fi
  m:
    - |2-
        indented
      less
  l: |+
    kept

"""
    project.put("only.yaml", re.sub("^  ", "", body, flags=re.MULTILINE))
    imported(run, "only.yaml", "--base", "in/my.vhdx", "--name", "one")
    assert texts() == {"image.yaml": f"name: one\n\nbase:\n  path: ../in/my.vhdx\n\nconfig:\n{body}"}


def test_what_tailor_would_interpret_survives(project, run):
    config = {"$schema": "x", "${key}": "echo ${HOME} $${x} ${dollar} ${", "b": ["$unset"], "c": "$unset"}
    files = put_all(project, {"a": config, "b": config | {"c": "${tier}"}})
    assert imported(run, f"{files[0]}:dollar=a", f"{files[1]}:dollar=b") == [config, config | {"c": "${tier}"}]


def test_anchors_and_merge_keys_are_written_out(project, run):
    project.put("a.yaml", "a: &m {x: 1, y: 2}  # note\nb:\n  y: 3\n  # merged\n  <<: *m\nc: [*m]\n")
    assert imported(run, "a.yaml") == [{"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": [{"x": 1, "y": 2}]}]
    assert texts()["image.yaml"].count("#") == 2


def test_comments_stay_with_what_they_describe(project, run):
    shared = """\
os:
  files:
    - source: a
      # About b, though indented too far
    - source: b
    # - source: c
  list: [x, y] # about the list
"""
    files = put_all(project, {"a": f"# Licence\n\n# Only a\n{shared}  # why\n  own: 1\n", "b": f"# Licence\n{shared}"})
    imported(run, *files)
    assert texts()["by-variant/a.yaml"] == "# Only a\n\nconfig:\n  os:\n    # why\n    own: 1\n"
    assert texts()["image.yaml"].startswith("# Licence\n\nname:")
    assert texts()["image.yaml"].endswith("""\
    files:
      - source: a
      # About b, though indented too far
      - source: b
      # - source: c
    list: # about the list
      - x
      - y
""")


def test_paths_name_the_same_files(project, run):
    user = {"sshPublicKeyPaths": ["../key", "/abs"], "password": {"type": "hashed-file", "value": "pw"}}
    config = {"os": {"users": [user]}, "scripts": {"postCustomization": [{"path": "./run.sh"}]}}
    files = put_all(project, {"small/config": config, "large/config": config})
    _, large = imported(run, *files)
    assert large["scripts"] == {"postCustomization": [{"path": "../large/run.sh"}]}
    assert large["os"]["users"] == [
        {"sshPublicKeyPaths": ["../key", "/abs"], "password": {"type": "hashed-file", "value": "../large/pw"}}
    ]
    assert "only scripts under" in run("import", *files, "--into", "other", "--dry-run").err
    assert imported(run, files[0], into="small") == [config]


def test_base_and_outputs_come_from_the_files(project, run):
    configs = {
        "a": {"input": {"image": {"path": "a.vhdx"}}, "output": {"image": {"format": "iso"}}},
        "b": {"input": {"image": {"azureLinux": {"version": 3.0, "variant": "minimal-os"}}}},
    }
    imported(run, *put_all(project, configs))
    a, b = api.render(Path("out"))
    assert (a["base"], a["outputs"]) == ({"path": "../a.vhdx"}, [{"format": "iso"}])
    assert b["base"] == {"azureLinux": {"version": "3.0", "variant": "minimal-os"}}


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("only", [""]),
        ("img img-split img-direct-io", ["variant=default", "variant=split", "variant=direct-io"]),
        ("a-b-dev a-b-prod c-dev", ["variant=a-b,env=dev", "variant=a-b,env=prod", "variant=c,env=dev"]),
        ("amd64/os arm64/os", ["arch=amd64", "arch=arm64"]),
        ("os-3.0 os-3.10", ["variant=3.0", "variant=3.10"]),
        ("a_b a-b", ["variant=default-1", "variant=default-2"]),
    ],
)
def test_axes_are_drawn_from_the_names(project, run, names, cells):
    files = put_all(project, {name: {"k": 1} for name in names.split()})
    entries = json.loads(run("import", *files, "--into", "out", "--format", "json").out)
    assert [entry["file"] for entry in entries] == files
    assert [",".join(map("=".join, entry["axes"].items())) for entry in entries] == cells
    assert list(texts()) == ["image.yaml"]


def test_how_a_file_is_saved_makes_no_difference(project, run):
    text = "# top\nk: |\n  a\n  b\nl: [1] # é"
    project.put("a.yaml", text)
    project.put("b.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    imported(run, "a.yaml", "--name", "x", into="clean")
    imported(run, "b.yaml", "--name", "x")
    assert texts() == texts("clean")


def test_a_file_of_another_kind_is_pointed_out(project, run):
    files = put_all(project, {"a": {"os": {"hostname": "a"}}, "list": {"packages": ["vim"]}})
    assert re.findall(r"(\S+) does not look like", run("import", *files, "--into", "out").err) == ["list.yaml"]


def test_empty_files_are_cells_too(project, run):
    assert imported(run, *put_all(project, {"a": "", "b": "{}", "c": "# none\n", "d": "k: 1"})) == [
        {},
        {},
        {},
        {"k": 1},
    ]


def test_it_lists_what_one_file_alone_has_but_no_secret(project, run):
    configs = {name: {"os": {"hostname": f"h{ord(name)}", "mode": "on", "list": ["x"]}} for name in "abc"}
    user = {"name": "u", "password": {"value": "hunter2"}}
    configs["c"]["os"] |= {"mode": "lax", "list": ["x", "z"], "users": [user]}
    report = run("import", *put_all(project, configs), "--into", "out", "--dry-run").out
    assert report.count("Only in") == 1 and "Only in c.yaml:" in report
    assert "config.os.mode: lax" in report and "config.os.list[]: z" in report and "config.os.users" in report
    assert "hunter2" not in report and not Path("out").exists()


def test_scalars_mean_to_tailor_what_they_meant_to_image_customizer(project, run):
    project.put(
        "a.yaml",
        "os:\n  hostname: 3.10\n  users: [{name: !tag a, uid: 010}]\n  packages: {updateExistingPackages: yes}",
    )
    system = {"hostname": "3.10", "users": [{"name": "a", "uid": 8}], "packages": {"updateExistingPackages": True}}
    assert imported(run, "a.yaml:t=a") == [{"os": system}]
    assert run("compare", "out", "t=a", "a.yaml").status == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("os: [\n", "b.yaml:"),
        ("a: 1\na: 2\n", "duplicate-key"),
        ("os: {users: [{password: {value: hunter2}, a: 1, a: 2}]}\n", "value: *******"),
        ("- a\n", "must be a map"),
        ("os: {$set: 1}\n", "takes it for a directive"),
        ("$include: x.yaml\n", "takes it for a directive"),
        ("a: 1\n---\na: 2\n", "b.yaml:2"),
        ("a: 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_broken_input_gives_its_diagnostics_and_writes_nothing(project, run, text, words):
    project.put("a.yaml", "k: 1\n")
    project.put("b.yaml", text)
    result = run("import", "a.yaml", "b.yaml", "--into", "out")
    assert (result.status, words in result.err, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a.yaml gone.yaml", "does not exist"),
        ("a.yaml a.yaml", "named twice"),
        ("a.yaml:t=x b.yaml", "same axes"),
        ("a.yaml:t=x b.yaml:t=x", "cell of its own"),
        ("a.yaml:t=x,t=y", "each axis once"),
        ("a.yaml:t=../x", "part of a file name"),
        ("a.yaml --name a/b", "part of a file name"),
        ("a.yaml:t=x b.yaml:t=X", "one file name"),
        ("a.yaml:arch=x86", "only `amd64`"),
        ("a.yaml:feature=x", "keeps the name"),
        ("a.yaml --into b.yaml/deeper", "not a folder"),
    ],
)
def test_bad_usage(project, run, arguments, words):
    put_all(project, {"a": {"k": 1}, "b": {"k": 2}})
    result = run("import", "--into", "out", *arguments.split())
    assert (result.status, words in result.err, Path("out").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "status"), [("image.yaml", 2), ("by-t/x.yaml", 2), ("by-t/x+y.yaml", 1), ("by-other/z.yaml", 1)]
)
def test_nothing_in_the_folder_is_overwritten_or_taken_in(project, run, name, status):
    put_all(project, {"a": {"k": 1}, "b": {"k": 2}})
    project.put(f"out/{name}", "config: {old: 1}\n")
    assert run("import", "a.yaml:t=x", "b.yaml:t=y", "--into", "out").status == status
    assert texts() == {name: "config: {old: 1}\n"}


@pytest.mark.parametrize(("right", "wrong"), [("k: 1", "k: 1.0"), ("- b\n    - a", "- a\n    - b"), ("# c", "")])
def test_a_wrong_result_is_not_written(project, run, monkeypatch, right, wrong):
    write = importing.file_text
    monkeypatch.setattr(importing, "file_text", lambda draft: write(draft).replace(right, wrong))
    project.put("a.yaml", "k: 1 # c\nl: [b, a]\n")
    result = run("import", "a.yaml", "--into", "out")
    assert (result.status, "Nothing was written" in result.err, Path("out").exists()) == (1, True, False)
