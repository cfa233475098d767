import json

import pytest

from merge_ls.cli.main import main

CODES = """
    scalar-conflict type-conflict exclusive-directives directive-not-sole misplaced-directive invalid-unset
    directive-value unknown-directive reserved-directive include-not-found include-cycle undefined-variable
    unterminated-variable param-conflict param-cycle unknown-axis unknown-axis-value fragment-path empty-axis
    empty-selection missing-base ambiguous-base arch-mismatch unknown-reference dependency-cycle producer-cell
    profile-not-found extends-mismatch yaml-syntax json-syntax duplicate-key unknown-field invalid-field
    unreadable-file limit-exceeded remove-no-match unset-no-match ignored-key ignored-file unused-fragment
    merge-key byte-order-mark unknown-config-key invalid-config-value permission-not-repeated settings-not-found
    unreleased-syntax duplicate-item file-not-found overridden-value redundant-set unused-param
"""
PLACE = {"file": str, "line": int, "column": int}
CHANGE = {"name": str, "path": str, "kind": str, "cells": str, "cellCount": int}
COMMANDS = {
    "check": ["shop"],
    "render": ["shop"],
    "explain": ["shop", "config.os.hostname"],
    "diff": ["shop"],
}


@pytest.fixture
def answer(capsys):
    def answer(*arguments, status=0):
        assert main([*arguments, "--format", "json"]) == status
        return json.loads(capsys.readouterr().out)

    return answer


def assert_fields(found, fields):
    assert {name: type(found.get(name)) for name in fields} == fields


def edit(project, name, old, new):
    assert old in project.text(name)
    project.put(name, project.text(name).replace(old, new))


@pytest.mark.parametrize("command", COMMANDS)
def test_shared_flags(shop, command):
    shop.commit()
    flags = ["-s", "tier=large", "--select", "arch=arm64", "--cell", "shop_large_arm64_cosi"]
    flags += ["--no-config-checks", "--show-secrets", "--heretic-home", "global"]
    assert main([command, *COMMANDS[command], *flags]) == 0


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "check shop shop/by-tier/large.yaml --strict --format text",
        "check --format github",
        "render --format yaml --annotate",
        "explain . os.hostname --format text",
        "diff --against HEAD --format text",
    ],
)
def test_own_flags(shop, line):
    shop.commit()
    assert main(line.split()) == 0


def test_version_and_bad_usage(shop, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["--version"])
    assert (stop.value.code, capsys.readouterr().out.split()[0]) == (0, "merge-ls")
    assert main(["check", "nowhere"]) == 2
    assert main(["render", "-s", "tier=none"]) == 2


def test_codes(shop):
    assert main(["check", *(f"--ignore={code}" for code in CODES.split())]) == 0


def test_check(shop, answer):
    edit(shop, "shop/by-tier/large.yaml", "\n      $set:", "")
    [found] = answer("check", status=1)
    assert_fields(found, {**PLACE, "endLine": int, "endColumn": int, "message": str})
    assert (found["severity"], found["code"], found["cells"]) == ("error", "scalar-conflict", "tier=large")
    assert (found["file"], found["line"], found["column"]) == ("shop/by-tier/large.yaml", 3, 15)
    assert_fields(found["related"][0], {**PLACE, "message": str})


def test_render_an_image(shop, answer):
    [cell] = answer("render", "-s", "tier=large,arch=arm64")
    released = {
        "name": "shop",
        "path": "shop",
        "axes": {"tier": "large", "arch": "arm64"},
        "slugs": ["shop_large_arm64_cosi"],
        "order": ["image.yaml", "by-tier/large.yaml"],
        "config": {
            "os": {
                "hostname": "shop-large",
                "packages": {"install": ["curl", "vim", "tar"]},
                "selinux": {"mode": "disabled"},
            }
        },
        "base": {"path": "base.img"},
        "outputs": [{"format": "cosi"}],
        "rpmSources": [],
        "extraParams": [],
        "skip": False,
    }
    assert {name: cell[name] for name in released} == released


def test_render_a_profile(agent, answer):
    [cell] = answer("render", "app", "--profile", "coder", "--heretic-home", "global", "--show-secrets")
    assert_fields(cell, {"name": str, "path": str, "axes": dict, "slugs": list, "order": list})
    assert "claudeSettings" in cell
    assert (cell["config"]["workdir"], cell["config"]["env"]) == ("/app", {"API_TOKEN": "made-up-value"})


def test_explain(shop, answer):
    [found] = answer("explain", "shop", "config.os.hostname")
    assert (found["name"], found["path"], found["key"]) == ("shop", "shop", "config.os.hostname")
    values = {value["cells"]: value["value"] for value in found["values"]}
    assert values == {"tier=small": "shop", "tier=large": "shop-large"}
    assert_fields(found["values"][0]["from"][0], PLACE)
    first, second = found["writes"]
    assert_fields(first, {**PLACE, "cells": str})
    assert (first["verb"], second["verb"], second["displaced"]) == ("write", "set", [])
    assert_fields(first["displaced"][0], PLACE)
    assert (first["displaced"][0]["verb"], first["displaced"][0]["cells"]) == ("overridden", "tier=large")
    assert answer("explain", "shop", "config.os.selinux.mode")[0]["notSet"] == "tier=small"


def test_explain_too_many_values(project, answer):
    values = ", ".join(f"v{number}" for number in range(300))
    config = "config: {os: {hostname: 'h-${n}', modules: [{name: '${n}'}]}}"
    project.put("image.yaml", f"name: wide\nmatrix: {{n: [{values}]}}\nbase: {{path: b}}\n{config}\n")
    [value] = answer("explain", ".", "config.os.hostname")[0]["values"]
    assert (value["value"], value["example"]) == ("h-${n}", "h-v0")
    assert_fields(answer("explain", ".", "config.os")[0], {"unlisted": str})


@pytest.mark.parametrize(
    ("old", "new", "released"),
    [
        (
            "hostname: shop",
            "hostname: inn",
            {"kind": "changed", "key": "config.os.hostname", "old": "shop", "new": "inn"},
        ),
        ("tar]", "tar, git]", {"kind": "added", "key": "config.os.packages.install[]", "new": "git"}),
        (", tar]", "]", {"kind": "removed", "key": "config.os.packages.install[]", "old": "tar"}),
    ],
)
def test_diff_of_values(shop, answer, old, new, released):
    edit(shop.commit(), "shop/image.yaml", old, new)
    [change] = answer("diff", status=1)
    assert_fields(change, CHANGE | PLACE)
    assert {name: change[name] for name in released} == released


@pytest.mark.parametrize(
    ("old", "new", "kind", "field"),
    [
        ("curl, vim", "vim, curl", "reordered", "key"),
        ("[small, large]", "[small, large, huge]", "cells-added", "message"),
        ("[small, large]", "[large]", "cells-removed", "message"),
        ("matrix:", "matrix:\n  zone: [east, west]", "axis-added", "message"),
        ("  arch: [amd64, arm64]\n", "", "axis-removed", "message"),
        ("name: shop\nmatrix", "name: inn\nmatrix", "renamed", "message"),
        ("base:\n  path: base.img\n", "", "error", "message"),
    ],
)
def test_other_kinds_of_diff(shop, answer, old, new, kind, field):
    edit(shop.commit(), "shop/image.yaml", old, new)
    changes = {change["kind"]: change for change in answer("diff", status=1)}
    assert_fields(changes[kind], CHANGE | {field: str})


def test_diff_after_errors(shop, answer):
    edit(shop, "shop/image.yaml", "matrix:", "stray: 1\nmatrix:")
    edit(shop.commit(), "shop/image.yaml", "stray: 1\n", "")
    assert "was-error" in [change["kind"] for change in answer("diff", status=1)]
