import json

import pytest


def test_find(project, run):
    project.copy_example("kiosk")
    assert run("find", "grub2-efi")[:2] == (
        0,
        "kiosk (.)\n"
        "  config.os.packages.install[]: grub2-efi-x64  in arch=amd64  # image.yaml:27\n"
        "  config.os.packages.install[]: grub2-efi-aa64  in arch=arm64  # image.yaml:27\n",
    )
    [found] = json.loads(run("find", "enforcing", "--format", "json", "--exact", ".").out)
    assert found == {
        "name": "kiosk",
        "path": ".",
        "key": "config.os.selinux.mode",
        "at": "config.os.selinux.mode",
        "value": "enforcing",
        "cells": "tier=large",
        "cellCount": 2,
        "file": "by-tier/large.yaml",
        "line": 6,
        "column": 7,
    }
    assert run("find", "grub2-efi", "--exact", "--format", "json")[:2] == (1, "[]\n")
    assert [run("find", "CHRONY").status, run("find", "CHRONY", "-i").status, run("find", "").status] == [1, 0, 2]


def test_compare(project, run):
    project.copy_example("kiosk")
    status, out, _ = run("compare", ".", "tier=large,arch=amd64", "kiosk_large_arm64_vhdx")
    assert (status, out.splitlines()[:2]) == (
        1,
        ["--- kiosk: tier=large, arch=amd64", "+++ kiosk: tier=large, arch=arm64"],
    )
    assert "+ config.os.packages.install[]: grub2-efi-aa64  # image.yaml:27\n" in out
    found = json.loads(run("compare", ".", "tier=small", "tier=large", "-s", "arch=amd64", "--format", "json").out)
    [mode] = [change for change in found if change["at"] == "config.os.selinux.mode"]
    assert (mode["kind"], mode["old"], mode["new"]) == ("changed", "permissive", "enforcing")
    assert run("compare", ".", "tier=small,arch=amd64", "kiosk_small_amd64_vhdx")[:2] == (0, "")


@pytest.mark.parametrize(
    ("side", "advice"),
    [("tier=small", "give a value for `arch`"), ("tier=x", "has `small` and `large`"), ("x", "a slug looks like")],
)
def test_compare_says_why_a_side_is_not_one_cell(project, run, side, advice):
    project.copy_example("kiosk")
    status, _, err = run("compare", ".", side, "kiosk_small_amd64_vhdx")
    assert (status, advice in err) == (2, True)


def test_a_plain_file_is_searched_and_compared(project, run):
    project.copy_example("kiosk")
    assert run("render", "--out-dir", "out").status == 0
    plain = "out/kiosk_small_amd64_vhdx.yaml"
    assert run("compare", ".", "tier=small,arch=amd64", plain)[:2] == (0, "")
    project.put(plain, project.text(plain).replace("hostname: kiosk", "hostname: stand"))
    [change] = json.loads(run("compare", ".", plain, "tier=small,arch=amd64", "--format", "json").out)
    assert (change["at"], change["old"], change["new"]) == ("config.os.hostname", "stand", "kiosk")
    assert run("compare", ".", plain, "out/kiosk_large_amd64_vhdx.yaml").status == 1
    assert json.loads(run("find", "stand", plain, "--format", "json").out)[0]["file"] == plain
    assert "is a layer" in run("compare", ".", plain, "by-tier/large.yaml").err
    assert "out/no.yaml does not exist" in run("compare", ".", plain, "out/no.yaml").err


def test_profiles(project, run):
    project.write("""
        == ~/.heretic/agents/dev.yaml
        image: one
        runner: docker
        env: {API_TOKEN: hunter-1234, MODE: a}
        == ~/.heretic/agents/ci.yaml
        image: one
        runner: docker
        env: {MODE: b, API_TOKEN: hunter-5678}
        """)
    assert [line.partition("  #")[0] for line in run("compare", ".", "dev", "ci").out.splitlines()[2:]] == [
        "~ env.MODE: a → b",
        '~ env.API_TOKEN: "********" (the masked part differs)',
    ]
    assert json.loads(run("find", "MODE", "--profile", "dev", "--format", "json").out)[0]["at"] == "env.MODE"
    assert run("find", "hunter", "--profile", "dev").status == 1
    assert "There is only one cell." in run("table", "--profile", "dev").out


def test_table(project, run):
    project.copy_example("kiosk")
    assert run("table", "--key", "os.selinux").out == (
        "kiosk (.)\n"
        "   1  tier=small, arch=amd64 (1 cell)\n"
        "   2  tier=small, arch=arm64 (1 cell)\n"
        "   3  tier=large (2 cells)\n"
        "\n"
        "  1  2  3  config.os\n"
        "  a  ·  b    selinux.mode   a: permissive   b: enforcing\n"
        "\n"
    )
    assert (
        "| `selinux.mode` | `permissive` | · | `enforcing` |"
        in run("table", "--key=os.selinux", "--format=markdown").out
    )
    [found] = json.loads(run("table", "--key", "os.selinux", "--format", "json").out)
    assert found["columns"][2] == {"cells": "tier=large", "cellCount": 2}
    assert found["rows"][0]["values"] == [{"value": "permissive"}, {}, {"value": "enforcing"}]
    [capped] = json.loads(run("table", "--columns", "3", "--format", "json").out)
    assert (len(capped["columns"]), capped["unlisted"]["cellCount"]) == (3, 1)
    status, _, err = run("table", "--key", "config.os.selinx")
    assert (status, "did you mean" in err) == (2, True)


def test_json_has_the_whole_list_where_only_its_order_differs(project, run):
    project.write("== image.yaml\nconfig: {k: [a, b]}\n== by-tier/large.yaml\nconfig: {k: {$replace: [b, a]}}\n")
    [row] = json.loads(run("table", "--format", "json").out)[0]["rows"]
    assert (row["at"], row["values"]) == ("config.k", [{"value": ["a", "b"]}, {"value": ["b", "a"]}])


def test_check_fails_on_a_code_that_is_asked_for(project, run):
    project.write("== image.yaml\nconfig: {os: {hostnme: x}}\n")
    [code] = {found["code"] for found in json.loads(run("check", "--format", "json").out)}
    assert [run("check").status, run("check", "--fail-on", "yaml-syntax").status] == [0, 0]
    status, out, err = run("check", "--fail-on", "yaml-syntax", "--fail-on", code, "--format", "github")
    assert (status, err) == (1, f"Checked 4 merged results: 1 warning.\nThe check fails on {code} (1).\n")
    assert "::image.yaml:7:15: " in out
    assert run("check", "--fail-on", code, "--ignore", code).status == 2
