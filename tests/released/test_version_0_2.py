"""The flags, codes, JSON fields, server commands and settings that version 0.2.0 has released."""

import json
import sys

import pytest

from tests.support.wire import Wire

CODES = """
    toml-syntax env-syntax invalid-interpolation invalid-model invalid-config config-fails-later config-contradiction
    port-still-published port-conflict clears-nothing dependency-reset left-default-network misplaced-path value-loses
    host-variable override-not-inherited value-wiped not-read repeated-value unused-file guessed-stack
"""
SERVER_COMMANDS = "roots locate compare askAndCompare markCell matrix applyAction"
STORED_TEAM_CONFIG = """\
exclude = ["legacy/**"]
generated = ["artifacts/**"]
ignore = ["unknown-config-key"]
fail-on = ["file-not-found"]

[compose]
default-stack = false

[compose.stacks]
prod = ["compose.yaml", "compose.prod.yaml"]
ci = { files = ["compose.yaml"], env-files = ["ci/.env"] }
"""
COMPOSE_FILES = {
    "compose.yaml": "services: {web: {image: 'web:${TAG}'}}\n",
    "compose.prod.yaml": "services: {web: {image: 'web:prod'}}\n",
    "ci/.env": "TAG=ci\n",
}


def answer(run, *arguments):
    return json.loads(run(*arguments, "--format", "json").out)


def put_all(project, files):
    for name, text in files.items():
        project.put(name, text)


@pytest.mark.parametrize(
    "line",
    [
        "check --hints --fail-on unused-file",
        "render --out-dir out",
        "find CURL shop -i --ignore-case --exact",
        "compare shop shop_small_amd64_cosi tier=small,arch=amd64",
        "table --key config.os --columns 2 --format markdown",
        "diff shop shop/by-tier --exit-zero --format slugs",
        "diff --against HEAD... --format markdown",
    ],
)
def test_flags(shop, run, line):
    shop.commit()
    assert run(*line.split()).status == 0


def test_codes(shop, run):
    assert run("check", *(f"--ignore={code}" for code in CODES.split())).status == 0


def test_find_and_table(shop, run):
    found = answer(run, "find", "curl")[0]
    assert {"name", "path", "key", "at", "value", "cells", "cellCount", "file", "line", "column"} <= found.keys()
    [table] = answer(run, "table")
    assert {"name", "path"} <= table.keys()
    assert {"cells", "cellCount"} <= table["columns"][0].keys()
    assert {"key", "at", "values"} <= table["rows"][0].keys()


def test_the_origins_of_a_change(shop, run):
    shop.commit().put("shop/image.yaml", shop.text("shop/image.yaml").replace("tar]", "tar, git]"))
    [change] = answer(run, "diff")
    assert [(origin["file"], origin["line"]) for origin in change["origins"]] == [("shop/image.yaml", 11)]
    assert "column" in change["origins"][0]


def test_the_effective_config(project, run):
    put_all(project, {"vm.yaml": "os: {packages: {installLists: [list.yaml]}}\n", "list.yaml": "packages: [vim]\n"})
    [cell] = answer(run, "render", "vm.yaml")
    assert cell["config"] == {"os": {"packages": {"installLists": ["list.yaml"]}}}
    assert cell["effective"] == {"os": {"packages": {"install": ["vim"]}}}


def test_import(project, run):
    put_all(project, {f"vm-{arch}.yaml": f"os: {{hostname: {arch}}}\n" for arch in ("amd64", "arm64")})
    flags = "--into vm --name vm --base ${arch}.vhdx --output vhdx --output arch=arm64:raw --unordered --copy-payload"
    _, arm = answer(run, "import", "vm-amd64.yaml", "vm-arm64.yaml", *flags.split(), "--dry-run", "--show-secrets")
    assert (arm["file"], arm["axes"], arm["slugs"]) == ("vm-arm64.yaml", {"arch": "arm64"}, ["vm_arm64_raw"])
    assert {"assumed", "alone"} <= arm.keys()


def test_a_guessed_stack(project, run):
    put_all(project, COMPOSE_FILES)
    notes = {cell["axes"]["stack"]: cell.get("note") for cell in answer(run, "render")}
    assert notes == {"default": None, "prod": "guessed"}


def test_a_stored_team_config(project, run):
    put_all(project, {**COMPOSE_FILES, "merge-ls.toml": STORED_TEAM_CONFIG, "legacy/compose.yaml": "services: ["})
    images = {cell["axes"]["stack"]: cell["config"]["services"]["web"]["image"] for cell in answer(run, "render")}
    assert images == {"prod": "web:prod", "ci": "web:ci"}

    config = "os: {hostnam: a, hostname: b, additionalFiles: [{source: artifacts/a, destination: /a}]}\n"
    project.put("vm.yaml", config)
    assert answer(run, "check", "vm.yaml") == []
    project.put("vm.yaml", config.replace("artifacts", "files"))
    assert run("check", "vm.yaml").status == 1


def test_server_commands(shop):
    with Wire([sys.executable, "-m", "merge_ls", "serve", "--stdio", "--clientProcessId=1"]) as wire:
        offered = wire.start(shop.root)["result"]["capabilities"]["executeCommandProvider"]["commands"]
    assert {f"merge-ls.{name}" for name in SERVER_COMMANDS.split()} <= set(offered)
