"""Sends every kind of request at every key and value of every file of a workspace. None may fail.

The examples of the manual are always swept. MERGE_LS_SWEEP names more workspaces, separated as in PATH.
"""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import attrs
import pytest
from lsprotocol import types
from ruamel.yaml import YAML
from ruamel.yaml.tokens import AliasToken, ScalarToken

from merge_ls.lsp.handlers import Server
from tests.support.wire import Wire

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
WORKSPACES = [*sorted(EXAMPLES.iterdir()), *map(Path, filter(None, os.getenv("MERGE_LS_SWEEP", "").split(os.pathsep)))]
CAPABILITIES = {
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
}
# No example has a tailor.yaml, so the sweep gives one to the image.
MANIFEST = """\
schemaVersion: 1
toolchains:
  default: stable
  entries:
    - {name: stable, container: registry.example/customizer, tag: latest}
defaults:
  outputs:
    - format: cosi
baseImages:
  - {name: minimal, path: minimal.vhdx}
"""
# These are answers, although the protocol carries them as errors.
EXPECTED_REFUSALS = re.compile(r"is not part of|can be renamed\.|whose values are fixed|Cannot compare: .*git")
MATRIX_LINK = re.compile(r"\(command:showMatrix\?([^)\s]+)")

HANDLERS = Server().protocol.fm
# A notification has no response type, and the sweep would not outlive a second start or a shutdown.
REQUESTS = {
    method: {field.name for field in attrs.fields(types.METHOD_TO_TYPES[method][2])}
    for method in HANDLERS.features
    if types.METHOD_TO_TYPES[method][1] and method not in (types.INITIALIZE, types.SHUTDOWN)
}
AT_A_POSITION = [method for method, fields in REQUESTS.items() if fields & {"position", "range"}]
RESOLVING = [method for method in REQUESTS if method.endswith("/resolve")]
FOR_A_FILE = [method for method in REQUESTS if method not in (*AT_A_POSITION, *RESOLVING)]


def positions(text):
    """Return the start of each key, scalar and alias."""
    tokens = YAML(typ="safe", pure=True).scan(text)
    marks = [token.start_mark for token in tokens if isinstance(token, ScalarToken | AliasToken)]
    return [{"line": mark.line, "character": mark.column} for mark in marks]


def parameters(uri, position):
    """Return the union of the parameters of all requests. The server refuses a request that needs another."""
    return {
        "textDocument": {"uri": uri},
        "uri": uri,
        "position": position,
        "range": {"start": position, "end": {"line": position["line"] + 1, "character": 0}},
        "context": {"diagnostics": [], "includeDeclaration": True, "triggerKind": 1},
        "newName": "renamed",
        "query": uri.rpartition("/")[2][:2],
        "files": [{"oldUri": uri, "newUri": f"{uri}.moved"}],
    }


class Sweep:
    def __init__(self, wire):
        self.wire = wire
        self.sent = set()
        self.failures = []
        self.previews = set()

    def request(self, method, params):
        self.sent.add(params.get("command") if method == types.WORKSPACE_EXECUTE_COMMAND else method)
        request = self.wire.ask(method, params)

        def is_the_response(message):
            if message.get("method") == types.WINDOW_LOG_MESSAGE and message["params"]["type"] == 1:
                self.failures.append(f"logged during {method}: {message['params']['message']}")
            return "method" not in message and message["id"] == request

        response = self.wire.receive(is_the_response)
        if error := response.get("error"):
            is_refusal = error["code"] == types.LSPErrorCodes.RequestFailed.value
            if not (is_refusal and EXPECTED_REFUSALS.search(error["message"])):
                self.failures.append(f"{method} {json.dumps(params)[:300]}: {error['message']}")
        return response.get("result")

    def execute(self, command, argument):
        return self.request(types.WORKSPACE_EXECUTE_COMMAND, {"command": command, "arguments": [argument]})

    def document(self, uri, starts):
        """Send all requests about one document, and resolve what they return."""
        for method in FOR_A_FILE:
            self.request(method, parameters(uri, {"line": 0, "character": 0}))
        resolved, keys = set(), set()
        for position in starts:
            results = {method: self.request(method, parameters(uri, position)) for method in AT_A_POSITION}
            for method in RESOLVING:
                for item in results[f"textDocument/{method.removesuffix('/resolve')}"] or ():
                    # A key and its value are offered the same actions, and each costs a merge to resolve.
                    if (offer := (position["line"], item.get("title") or item.get("label"))) not in resolved:
                        resolved.add(offer)
                        self.request(method, item)
            link = MATRIX_LINK.search(json.dumps(results[types.TEXT_DOCUMENT_HOVER]))
            if link:
                keys.add(json.loads(unquote(unquote(link[1])))[1])
            self.execute("merge-ls.preview", {"uri": uri, "position": position})
        for key in sorted(keys):
            self.execute("merge-ls.matrix", {"uri": uri, "key": key})

    def file(self, path):
        uri, text = path.as_uri(), path.read_text(encoding="utf-8")
        self.wire.open(path, text)
        self.document(uri, positions(text) if path.suffix else [{"line": 0, "character": 1}])
        cell = {}
        while (states := self.execute("merge-ls.cells", {"uri": uri, "cell": cell})) and states[0]["next"]:
            cell[states[0]["next"]["axis"]] = states[0]["next"]["values"][-1]["value"]
        root = states[0]["root"] if states else None
        for command in HANDLERS.commands:
            self.execute(command, {"uri": uri, "root": root, "cell": cell, "left": cell, "right": cell, "line": 0})
        # A preview is a document too. Each image's is swept once.
        if root and root not in self.previews:
            self.previews.add(root)
            preview = self.execute("merge-ls.preview", {"uri": uri})
            lines = range(preview["text"].count("\n"))
            self.document(preview["uri"], [{"line": line, "character": 0} for line in lines])


@pytest.mark.exhaustive
@pytest.mark.parametrize("workspace", WORKSPACES, ids=lambda workspace: workspace.name)
def test_no_request_fails(project, workspace):
    shutil.copytree(workspace, project.root, dirs_exist_ok=True)
    if (workspace / "global").is_dir():
        shutil.copytree(workspace / "global", project.home / ".heretic")
        shutil.rmtree(project.root / "global")
    if workspace.name == "kiosk":
        project.put("tailor.yaml", MANIFEST)
    if shutil.which("git"):
        project.commit()
    files = [path for top in (project.root, project.home) for path in sorted(top.rglob("*"))]
    options = {"virtualDocuments": True, "matrixCommand": "showMatrix", "plainConfigs": ["gateway-*.yaml"]}
    with Wire() as wire:
        wire.start(project.root, CAPABILITIES, initializationOptions=options)
        sweep = Sweep(wire)
        for path in files:
            if path.suffix in (".yaml", ".yml", ".json") or path.name == ".env":
                sweep.file(path)
    assert not sweep.failures, "\n".join([f"{len(sweep.failures)} failures", *sweep.failures[:10]])
    assert sweep.previews
    assert sweep.sent >= {*AT_A_POSITION, *FOR_A_FILE, *HANDLERS.commands}
