import sys

from tests.support.project import HEADER
from tests.support.wire import AT_A_POSITION, ERROR, ON_A_DOCUMENT, PUBLISH, TIMEOUT, Wire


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
        assert wire.process.wait(TIMEOUT) == 0
        assert wire.logged(ERROR) == []


def test_a_burst_of_edits_is_merged_once_for_the_newest_text(project):
    path = project.write("== image.yaml\n").path("image.yaml")
    with Wire() as wire:
        wire.start(project.root)
        wire.open(path, HEADER)
        wire.receive(lambda message: message.get("method") == PUBLISH and message["params"].get("version") == 0)
        # Small enough for the pipe to deliver in one piece.
        wire.write(*(wire.change(path, f"{HEADER}k{n}: 1", n) for n in range(1, 11)))
        published = wire.receive(lambda message: message.get("method") == PUBLISH)["params"]
        assert published["version"] == 10
        assert any("`k10`" in found["message"] for found in published["diagnostics"])


def test_a_crash_is_logged_with_its_place_but_not_its_text(project):
    script = (
        "from merge_ls.lsp import launch, server\n"
        "def broken(*arguments): raise KeyError('from a' + ' file')\n"
        "server.Server.document = broken\n"
        "launch.serve()"
    )
    place = {"textDocument": {"uri": project.path("image.yaml").as_uri()}, "position": {"line": 0, "character": 0}}
    with Wire([sys.executable, "-c", script]) as wire:
        wire.start(project.root)
        assert wire.request("textDocument/hover", place)["error"]["code"] == -32603
        logged = wire.receive(lambda message: message.get("method") == "window/logMessage")["params"]["message"]
        assert logged.startswith("Internal KeyError in textDocument/hover") and "in broken" in logged
        assert "from a file" not in logged
