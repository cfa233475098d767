import io
import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from merge_core import api
from merge_core.dialects.tailor.importing import image as importing
from tests.support.importing import disk, imported, texts

TARGET = ("--base", "base.vhdx", "--output", "raw")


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


def test_an_import_beside_its_sources_only_adds_files(project, run):
    project.copy_example("gateway")
    before = texts(".")
    files = [name for name in before if name.endswith(".yaml")]
    assert run("import", *files, "--into", ".", "--base", "base-${arch}.vhdx", "--output", "vhdx").status == 0
    assert before.items() < texts(".").items()
    assert run("check", "--strict").status == 0


def test_a_folded_text_keeps_its_lines(project, run):
    text = "os:\n  hostname: {}\n  note: >-\n    one long\n    text\n\n    and more\n"
    configs = imported(run, *put_all(project, {f"os-{name}": text.format(name) for name in "ab"}), *TARGET)
    assert configs[0]["os"]["note"] == "one long text\nand more"
    assert "note: >-\n      one long\n      text\n\n      and more\n" in texts()["image.yaml"]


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
    imported(run, "only.yaml", "--base", "in/my.vhdx", "--name", "one", "--output", "raw")
    head = "name: one\n\nbase:\n  path: ../in/my.vhdx\n\noutputs:\n  - format: raw\n\n"
    assert texts() == {"image.yaml": f"{head}config:\n{body}"}


def test_what_tailor_would_interpret_survives(project, run):
    config = {"$schema": "x", "${key}": "echo ${HOME} $${x} ${dollar} ${", "b": ["$unset"], "c": "$unset"}
    files = put_all(project, {"a": config, "b": config | {"c": "${tier}"}})
    assert imported(run, f"{files[0]}:dollar=a", f"{files[1]}:dollar=b") == [config, config | {"c": "${tier}"}]


def test_anchors_and_merge_keys_are_written_out(project, run):
    project.put("a.yaml", "a: &m {x: 1, y: 2}  # note\nb:\n  y: 3\n  # merged\n  <<: *m\nc: [*m]\n")
    config = {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": [{"x": 1, "y": 2}]}
    assert imported(run, "a.yaml", *TARGET) == [config]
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
    imported(run, *files, *TARGET)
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


def slugs_and_assumptions(run, *arguments):
    result = run("import", *arguments, "--into", "out", "--format", "json")
    assert result.status == 0, result.err
    return [(*entry["slugs"], *entry["assumed"]) for entry in json.loads(result.out)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a.yaml:t=a b-arm64.yaml:t=b", [("out_a_amd64_raw", "arch"), ("out_b_arm64_raw",)]),
        ("a.yaml:cpu=x86_64 a.yaml:cpu=aarch64", [("out_x86_64_amd64_raw",), ("out_aarch64_arm64_raw",)]),
        ("a.yaml:arch=arm64 b-arm64.yaml", [("out_a_arm64_raw",), ("out_b_arm64_raw",)]),
        ("b-arm64.yaml:arch=amd64", [("out_amd64_raw",)]),
        ("a.yaml oci.yaml", [("out_a_amd64_raw", "arch"), ("out_oci_arm64_raw",)]),
        ("a.yaml --base core-aarch64.vhdx", [("out_arm64_raw",)]),
        ("disk.yaml", [("out_arm64_raw",)]),
    ],
)
def test_the_architecture_is_carried_over(project, run, arguments, expected):
    images = {"a": {"path": "a"}, "b-arm64": {"path": "b"}, "disk": {"path": "core-arm64.vhdx"}}
    images["oci"] = {"oci": {"uri": "example.com/os", "platform": {"architecture": "arm64"}}}
    put_all(project, {name: {"input": {"image": image}} for name, image in images.items()})
    assert slugs_and_assumptions(run, *arguments.split(), "--output", "raw") == expected


def test_what_is_assumed_is_reported_and_marked(project, run):
    given = {"input": {"image": {"path": "a.vhdx"}}, "output": {"image": {"format": "raw", "path": "a.raw"}}}
    files = put_all(project, {"vm-arm64": given, "live": {"iso": {"initramfsType": "full-os"}}})
    _, out, err = run("import", *files, "--into", "out")
    assert "No architecture is known for live.yaml, so amd64 is assumed." in out
    assert "No base image is known for live.yaml, so base.vhdx is assumed." in out
    assert "No output format is known for live.yaml, so cosi is assumed." in out
    assert "does not cover the assumed architecture, base image and output format." in err
    assert "live.yaml has `iso` settings but no output format" in err and "overrides `output.image.path`" in err
    marks = re.findall(r"^# TODO: Set `(\w+)`.* (\S+)\.$", texts()["image.yaml"], re.MULTILINE)
    assert marks == [("base", "live.yaml"), ("outputs", "live.yaml")]


def test_the_assumed_format_is_that_of_the_workspace(project, run):
    toolchains = {"default": "a", "entries": [{"name": "a", "container": "c"}]}
    put_all(
        project,
        {"tailor": {"schemaVersion": 1, "toolchains": toolchains, "defaults": {"outputs": [{"format": "vhd"}]}}},
    )
    assert "so vhd is assumed" in run("import", *put_all(project, {"a": {"k": 1}}), "--into", "out").out


def test_a_base_image_for_another_architecture_is_pointed_out(project, run):
    files = put_all(project, {"a-amd64": {"k": 1}, "a-arm64": {"k": 1}})
    err = run("import", *files, "--into", "out", "--base", "core-x86_64.vhdx").err
    assert re.findall(r"(\S+) is built for", err) == ["a-arm64.yaml"]


def test_settings_are_inherited_from_base_configs(project, run):
    level = {"compression": {"level": 19}}
    configs = {
        "top": {"baseConfigs": [{"path": "lib/first.yaml"}, {"path": "lib/last.yaml"}, {"path": "gone.yaml"}]},
        "lib/first": {"input": {"image": {"path": "os.vhdx"}}, "output": {"image": {"format": "raw", "cosi": level}}},
        "lib/last": {"baseConfigs": [{"path": "deep.yaml"}], "output": {"image": {"format": ""}}},
        "lib/deep": {"baseConfigs": [{"path": "../top.yaml"}], "output": {"image": {"format": "cosi"}}},
    }
    put_all(project, configs)
    imported(run, "top.yaml")
    [cell] = api.render(Path("out"))
    assert cell["base"] == {"path": "../lib/os.vhdx"}
    assert cell["outputs"] == [{"format": "cosi", "cosiCompressionLevel": 19}]


def test_base_and_output_options_apply_by_axis(project, run):
    files = put_all(project, {f"{kind}-{arch}": {"k": 1} for kind in ("raw", "iso") for arch in ("amd64", "arm64")})
    bases = ["--base", "in/${arch}.vhdx", "--base", "variant=iso,arch=arm64:live.vhdx"]
    outputs = ["--output", "${variant}", "--output", "arch=arm64:vhd", "--output", "arch=arm64:qcow2"]
    imported(run, *files, *bases, *outputs)
    assert [(cell["base"]["path"], *cell["slugs"]) for cell in api.render(Path("out"))] == [
        ("../in/amd64.vhdx", "out_raw_amd64_raw"),
        ("../in/arm64.vhdx", "out_raw_arm64_vhd", "out_raw_arm64_qcow2"),
        ("../in/amd64.vhdx", "out_iso_amd64_iso"),
        ("../live.vhdx", "out_iso_arm64_vhd", "out_iso_arm64_qcow2"),
    ]
    assert "TODO" not in texts()["image.yaml"]


def test_bases_that_differ_only_in_the_architecture_are_written_once(project, run):
    images = {arch: {"oci": {"uri": "example.com/os", "platform": f"linux/{arch}"}} for arch in ("amd64", "arm64")}
    imported(run, *put_all(project, {arch: {"input": {"image": image}} for arch, image in images.items()}))
    assert "base:\n  oci:\n    uri: example.com/os\n    platform: linux/${arch}\n" in texts()["image.yaml"]


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("only", [""]),
        ("img img-split img-direct-io", ["variant=default", "variant=split", "variant=direct-io"]),
        ("a-b-dev a-b-prod c-dev", ["variant=a-b,env=dev", "variant=a-b,env=prod", "variant=c,env=dev"]),
        ("amd64/os arm64/os", ["arch=amd64", "arch=arm64"]),
        (
            "img-amd64-azl4 img-arm64-azl4 img-azl3",
            ["variant=azl4,arch=amd64", "variant=azl4,arch=arm64", "variant=azl3,arch=amd64"],
        ),
        ("img img-AArch64", ["arch=amd64", "arch=arm64"]),
        ("a.x86_64 b.x86-64", ["variant=a,arch=amd64", "variant=b,arch=amd64"]),
        ("only-arm64", ["arch=arm64"]),
        ("arm64/a arm64/b", ["variant=a,arch=arm64", "variant=b,arch=arm64"]),
        ("os-3.0 os-3.10", ["variant=3.0", "variant=3.10"]),
        (
            "base/img base/img-container usr/host usr/container",
            [
                f"variant={name}"
                for name in (
                    "base,runtime=default",
                    "base,runtime=container",
                    "usr,runtime=host",
                    "usr,runtime=container",
                )
            ],
        ),
        (
            "img img-container host container",
            [f"variant={name}" for name in ("img", "img-container", "host", "container")],
        ),
        (
            "a-grub a-grub-v a-usr-v a-root-v b-grub b-grub-v",
            [
                f"variant={one},variant2={two}"
                for one, two in zip("aaaabb", ("grub", "grub-v", "usr-v", "root-v", "grub", "grub-v"), strict=True)
            ],
        ),
    ],
)
def test_axes_are_drawn_from_the_names(project, run, names, cells):
    files = put_all(project, {name: {"k": 1} for name in names.split()})
    entries = json.loads(run("import", *files, "--into", "out", "--format", "json").out)
    assert [entry["file"] for entry in entries] == files
    assert [",".join(map("=".join, entry["axes"].items())) for entry in entries] == cells
    assert list(texts()) == ["image.yaml"]


@pytest.mark.parametrize(("names", "status"), [("a a-amd64", 2), ("a_b a-b", 2), ("web db", 0)])
def test_axes_are_asked_for_where_the_names_do_not_say(project, run, names, status):
    files = put_all(project, {name: {"k": 1} for name in names.split()})
    result = run("import", *files, "--into", "out")
    assert (result.status, "give each file its values" in result.err, Path("out").exists()) == (
        status,
        True,
        not status,
    )


def test_a_search_that_runs_out_of_steps_is_still_right(project, run, monkeypatch):
    monkeypatch.setattr("merge_core.dialects.tailor.importing.search._MAX_STEPS", 0)
    configs = {f"{a}-{b}": {"os": {"list": ["x", b, a][: 2 + (a < b)]}} for a in "amz" for b in "bn"}
    assert imported(run, *put_all(project, configs)) == list(configs.values())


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
        ("a.yaml:feature=x", "reserves the name"),
        ("a.yaml:t=x --base t=y:b.vhdx", "no file's cell has `t=y`"),
        ("a.yaml:t=x --base ${arch}.vhdx", "names no axis"),
        ("a.yaml --base one.vhdx --base two.vhdx", "several base images"),
        ("a.yaml:t=x --base t=x:", "need a value"),
        ("a.yaml --output vdh", "not an output format"),
        ("a.yaml:t=amd64-to-arm64", "names two architectures"),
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


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("k: 1", "k: 1.0"), ("- b\n    - a", "- a\n    - b"), ("# c", ""), ("raw", "iso"), ("vhdx", "vhd")],
)
def test_a_wrong_result_is_not_written(project, run, monkeypatch, right, wrong):
    write = importing.file_text
    monkeypatch.setattr(importing, "file_text", lambda draft: write(draft).replace(right, wrong))
    project.put("a.yaml", "k: 1 # c\nl: [b, a]\n")
    result = run("import", "a.yaml", "--into", "out", *TARGET)
    assert (result.status, "Nothing was written" in result.err, Path("out").exists()) == (1, True, False)
