import json
import sys
from pathlib import Path

import pytest

from tests.support.wire import Wire

MANIFEST = Path(__file__).resolve().parents[2] / "vscode-extension" / "package.json"
PROVIDERS = """
    hover definition references documentLink inlayHint codeLens documentSymbol workspaceSymbol completion codeAction
    rename executeCommand
"""


@pytest.fixture
def wire():
    with Wire([sys.executable, "-m", "merge_ls", "serve", "--stdio"]) as wire:
        yield wire


def execute(wire, name, **argument):
    return wire.request("workspace/executeCommand", {"command": f"merge-ls.{name}", "arguments": [argument]})["result"]


def codes_after_opening(wire, path, text):
    wire.open(path, text)
    wire.receive(lambda message: path.as_uri() in wire.diagnostics)
    return [found["code"] for found in wire.diagnostics[path.as_uri()]]


def test_capabilities(shop, wire):
    capabilities = wire.start(shop.root)["result"]["capabilities"]
    assert [name for name in PROVIDERS.split() if f"{name}Provider" not in capabilities] == []
    released = {f"merge-ls.{name}" for name in ("cells", "chooseCell", "preview", "diff", "reveal")}
    assert released <= set(capabilities["executeCommandProvider"]["commands"])


def test_commands(shop, wire):
    wire.start(shop.commit().root, initializationOptions={"virtualDocuments": True})
    image = shop.path("shop/image.yaml")
    uri, large = image.as_uri(), {"tier": "large", "arch": "arm64"}
    wire.open(image, image.read_text().replace("curl", "wget"))

    [state] = execute(wire, "cells", uri=uri, cell={"tier": "large"})
    assert (state["name"], state["cells"], state["chosen"], state["next"]["axis"]) == ("shop", 4, None, "arch")
    assert state["next"]["values"] == [{"value": "amd64", "cells": 1}, {"value": "arm64", "cells": 1}]
    assert execute(wire, "chooseCell", uri=uri, root=state["root"], cell=large)["chosen"] == large
    assert execute(wire, "chooseCell", uri=uri, cell={})["chosen"] is None

    preview = execute(wire, "preview", uri=uri, cell=large)
    assert preview["uri"].startswith("merge-ls:") and "shop-large" in preview["text"]
    assert execute(wire, "cells", uri=uri)[0]["chosen"] == large
    assert wire.request("workspace/textDocumentContent", {"uri": preview["uri"]})["result"]["text"] == preview["text"]
    assert "merge-ls/changed" in wire.seen
    pinned = execute(wire, "preview", uri=uri, cell={"tier": "small"}, pinned=True)
    assert "hostname: shop\n" in pinned["text"]

    review = execute(wire, "diff", uri=uri, against="HEAD")
    assert "uri" in review and "wget" in review["text"]
    assert execute(wire, "reveal", uri=uri, line=2) is None
    assert "window/showDocument" in wire.seen


@pytest.mark.parametrize(
    ("options", "checked"),
    [({}, True), ({"configChecks": False}, False), ({"mergeLs": {"configChecks": False}}, False)],
)
def test_the_setting_config_checks(shop, wire, options, checked):
    wire.start(shop.root, initializationOptions=options)
    codes = codes_after_opening(wire, shop.path("shop/by-tier/large.yaml"), "config: {os: {hostnam: x}}\nstray: 1\n")
    assert ("unknown-config-key" in codes) == checked


def test_the_setting_heretic_home(agent, wire):
    wire.start(agent.root, initializationOptions={"hereticHome": str(agent.path("global"))})
    local = agent.path("app/.heretic/cli/coder.yaml")
    wire.open(local, local.read_text())
    assert "image: coder" in execute(wire, "preview", uri=local.as_uri())["text"]


def test_the_extension():
    contributed = json.loads(MANIFEST.read_text(encoding="utf-8"))["contributes"]
    commands = {"openPreview", "chooseCell", "compareCells", "diff", "restart", "showLog"}
    commands |= {"showMatrix", "listDifferences", "newImage", "openMainFile", "getStarted"}
    assert {f"mergeLs.{name}" for name in commands} <= {command["command"] for command in contributed["commands"]}
    settings = contributed["configuration"]["properties"]
    released = {"python": "", "serverPath": "", "hereticHome": "", "configChecks": True, "plainConfigs": []}
    assert {name: settings[f"mergeLs.{name}"]["default"] for name in released} == released
