import random
import shutil
import sys

import pytest

from merge_core import api
from tests.support.project import EXAMPLES, HEADER
from tests.support.wire import Wire

PUBLISH = "textDocument/publishDiagnostics"
AT_A_POSITION = ["hover", "definition", "references", "completion", "prepareRename", "rename"]
ON_A_DOCUMENT = ["documentLink", "inlayHint", "codeLens", "documentSymbol", "codeAction"]
PIECES = [
    *(
        "\n",
        "\n  ",
        ": ",
        "- ",
        "[",
        "]",
        "{",
        "}",
        '"',
        "#",
        "&a ",
        "*a",
        "!t ",
        "|",
        "\t",
        "😀",
        "\u2028",
        "\r\n",
        ",",
    ),
    *("$set: ", "$unset", "$remove: [chrony]", "$include: image.yaml", "${", "${arch}", "match: {arch: arm64}\n"),
    *("large", "fragments:\n  - config: {a: 1}\n", "<<: ", "? ", "null", "secrets:\n  A: b\n", "\ud83d"),
]


def mutated(rng, text):
    start = rng.randint(0, len(text))
    return text[:start] + rng.choice([*PIECES, *[""] * 8]) + text[start + rng.choice([0, 0, 1, 5, 30]) :]


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_events_and_requests(project, seed):
    rng = random.Random(seed)
    shutil.copytree(EXAMPLES / "kiosk", project.path("kiosk"))
    shutil.copytree(EXAMPLES / "agent" / "project", project.path("app"))
    shutil.copytree(EXAMPLES / "agent" / "global", project.path("~/.heretic"))
    project.put("tailor.yaml", "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: c}]}\n")
    project.put("user/image.yaml", "name: user\nbase: {image: kiosk, output: vhdx, cell: {tier: large}}\n")
    clean = {
        path: path.read_text() for path in sorted(project.root.parent.rglob("*")) if path.suffix in (".yaml", ".json")
    }
    buffers = {}
    watching = {
        "workspace": {
            "didChangeWatchedFiles": {"dynamicRegistration": True},
            "workspaceEdit": {"resourceOperations": ["create", "rename"]},
        }
    }
    with Wire() as wire:
        wire.start(project.root, watching)
        for step in range(1, 500):
            path = rng.choice(list(clean))
            document, roll = {"uri": path.as_uri()}, rng.random()
            text = mutated(rng, rng.choice([clean[path], buffers.get(path, clean[path])]))
            if roll < 0.25:
                wire.write(wire.change(path, text, step)) if path in buffers else wire.open(path, text)
                buffers[path] = text
            elif roll < 0.4 and buffers.pop(path, None) is not None:
                wire.notify("textDocument/didClose", {"textDocument": document})
            elif roll < 0.47:
                kind = 1 if not path.exists() else rng.choice([2, 2, 3])
                path.unlink() if kind == 3 else path.write_bytes(text.encode(errors="replace"))
                wire.notify("workspace/didChangeWatchedFiles", {"changes": [{**document, "type": kind}]})
            else:
                place = {"line": rng.randint(0, text.count("\n") + 1), "character": rng.randint(0, 22)}
                params = {
                    "textDocument": document,
                    "position": place,
                    "range": {"start": place, "end": place},
                    "newName": "new",
                }
                params["context"] = {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1}
                requests = [(f"textDocument/{name}", params) for name in AT_A_POSITION + ON_A_DOCUMENT] + [
                    ("workspace/symbol", {"query": rng.choice("aeo")}),
                    (
                        "workspace/willRenameFiles",
                        {"files": [{"oldUri": path.as_uri(), "newUri": f"{path.as_uri()}2"}]},
                    ),
                    *(
                        ("workspace/executeCommand", {"command": f"merge-ls.{name}", "arguments": [document]})
                        for name in ("cells", "preview")
                    ),
                ]
                for request in rng.sample(requests, 5):
                    answer = wire.request(*request)
                    assert "result" in answer or answer["error"]["code"] == -32803, (request, answer)

        for path, text in buffers.items():
            text = text.encode(errors="replace").decode()
            wire.write(wire.change(path, text, 1000))
            path.write_bytes(text.encode())
            wire.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 1}]})
        fresh = sorted(
            (project.path(found["file"]).as_uri(), found["line"], found["code"], found["message"])
            for found in api.check(".")
        )

        def settled(message):
            shown = (
                (uri, d["range"]["start"]["line"] + 1, d["code"], d["message"])
                for uri, own in wire.diagnostics.items()
                for d in own
            )
            return sorted(shown) == fresh

        assert settled(None) or wire.receive(settled, timeout=20)
        assert "window/logMessage" not in wire.seen


def test_whatever_is_asked_gets_an_answer(project):
    with Wire() as wire:
        assert wire.request("textDocument/hover", {})["error"]["code"] == -32002
        assert wire.request("initialize", 7)["error"]["code"] == -32602
        newer = {
            "general": {"positionEncodings": ["utf-7", "utf-8"]},
            "textDocument": {"hover": {"contentFormat": ["holo"]}},
            "window": 3,
        }
        assert wire.start(project.root, newer, trace="loud")["result"]["capabilities"]["positionEncoding"] == "utf-8"
        for method in [f"textDocument/{name}" for name in AT_A_POSITION + ON_A_DOCUMENT] + ["workspace/executeCommand"]:
            for params in (None, [], {}, {"textDocument": 1, "position": {"line": -1}}):
                assert wire.request(method, params)["error"]["code"] == -32602
        for arguments in (None, [], [3], [{"uri": 3}]):
            assert (
                wire.request("workspace/executeCommand", {"command": "merge-ls.preview", "arguments": arguments})[
                    "error"
                ]["code"]
                == -32602
            )
        assert wire.request("no/such", {"jsonrpc": 1})["error"]["code"] == -32601
        wire.write(b"{not json")
        assert wire.receive(lambda message: "error" in message)["error"]["code"] == -32700
        wire.write(wire.change(project.path("never-opened.yaml"), "a", 1))
        assert wire.request("shutdown", None)["result"] is None
        assert wire.request("textDocument/hover", {})["error"]["code"] == -32600
        wire.notify("exit", None)
        assert wire.process.wait(30) == 0
        assert "window/logMessage" not in wire.seen


def test_a_burst_of_edits_is_merged_once_for_the_newest_text(project):
    path = project.write("== image.yaml\n").path("image.yaml")
    with Wire() as wire:
        wire.start(project.root)
        wire.open(path, HEADER)
        wire.receive(lambda message: message.get("method") == PUBLISH)
        # Small enough for the pipe to deliver in one piece.
        wire.write(*(wire.change(path, f"config: {{}}\nk{n}: 1", n) for n in range(1, 11)))
        published = wire.receive(lambda message: message.get("method") == PUBLISH)["params"]
        assert published["version"] == 10
        assert any("`k10`" in found["message"] for found in published["diagnostics"])


def test_requests_are_answered_while_a_big_workspace_is_indexed(project):
    items = "".join(f"  k{n}: [a, b]\n" for n in range(300))
    for number in range(150):
        project.put(f"image{number:03}/image.yaml", f"{HEADER}config:\n os: $unset\n k:\n{items}")
    # Progress shows only after a while, which would make this a timed test.
    script = "from merge_ls.lsp import launch, progress; progress._QUIET_SECONDS = 0; launch.serve()"
    with Wire([sys.executable, "-c", script]) as wire:
        wire.start(project.root, {"window": {"workDoneProgress": True}})
        wire.receive(lambda message: message.get("method") == PUBLISH)
        place = {
            "textDocument": {"uri": project.path("image149/image.yaml").as_uri()},
            "position": {"line": 0, "character": 1},
        }
        assert "name" in wire.request("textDocument/hover", place)["result"]["contents"]["value"]
        assert len(wire.diagnostics) < 150
        report = wire.receive(lambda message: message.get("method") == "$/progress")["params"]["value"]
        assert report["kind"] in ("begin", "report")
        wire.receive(lambda message: message.get("params", {}).get("value") == {"kind": "end"})
        assert len(wire.diagnostics) == 150
