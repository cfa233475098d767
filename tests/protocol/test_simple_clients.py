"""A client gets only what it says that it supports, and may send what the server does not know."""

import queue

import pytest

from merge_core.ide import markdown as md
from merge_ls.lsp.plain_text import plain_text
from tests.support.wire import COMMAND, ERROR, INFO, WARNING, WATCHING, Wire

FILES = """
    == image.yaml
    config: {os: {hostname: one_two}}
    == by-tier/large.yaml
    config: {os: {hostname: two}}
    == notes.yaml
    title: none of ours
"""


def place(project, name, line, character):
    position = {"line": line, "character": character}
    document = {"uri": project.path(name).as_uri()}
    return {"textDocument": document, "position": position, "range": {"start": position, "end": position}}


def test_a_client_of_the_first_protocol_version(project):
    project.write(FILES)
    capabilities = WATCHING | {"textDocument": {}}
    with Wire([*COMMAND, "serve", "--clientProcessId=1"]) as wire:
        assert wire.start(project.root, capabilities)["result"]["capabilities"]["codeActionProvider"] is True
        at_key = place(project, "by-tier/large.yaml", 0, 16)
        contents = wire.request("textDocument/hover", at_key)["result"]["contents"]
        assert contents["kind"] == "plaintext" and "one_two in all cells · image.yaml:7" in contents["value"]
        assert not any(markup in contents["value"] for markup in ("**", "](", "`", "\\"))

        symbols = wire.request("textDocument/documentSymbol", at_key)["result"]
        symbols += wire.request("workspace/symbol", {"query": "large"})["result"]
        assert symbols[0]["name"] == "config" and "large" in symbols[-1]["name"]
        assert max(symbol["kind"] for symbol in symbols) <= 18

        newer = {"range": at_key["range"], "message": "of another server", "tags": [99], "severity": 9}
        context = {"diagnostics": [newer], "triggerKind": 9}
        actions = wire.request("textDocument/codeAction", at_key | {"context": context})["result"]
        assert all(isinstance(action["command"], str) for action in actions)
        fix = next(action for action in actions if "$set" in action["title"])
        wire.ask("workspace/executeCommand", {"command": fix["command"], "arguments": fix["arguments"]})
        edit = wire.receive(lambda message: message.get("method") == "workspace/applyEdit")["params"]["edit"]
        assert "$set" in str(edit["documentChanges"])

        def titles(line, character):
            params = place(project, "image.yaml", line, character) | {"context": {"diagnostics": []}}
            return " ".join(action["title"] for action in wire.request("textDocument/codeAction", params)["result"])

        wire.open(project.path("by-tier/large.yaml"), "config: {os: {hostname: {$set: two}}}\n")
        assert "Copy the value" in titles(2, 10) and "Choose" not in titles(2, 10)
        assert "Choose tier=large" in titles(0, 0)


def test_what_is_skipped_is_logged(project):
    project.write(FILES)
    with Wire() as wire:
        wire.start(project.root)
        for name in ("image.yaml", "notes.yaml"):
            wire.open(project.path(name), project.text(name))
        wire.notify("textDocument/didOpen", {"textDocument": 1})
        wire.until(lambda: wire.logged(INFO) and wire.logged(WARNING))
        assert ["notes.yaml" in message for message in wire.logged(INFO)] == [True]
        assert "Skipped textDocument/didOpen" in wire.logged(WARNING)[0]


def test_nothing_follows_the_reply_to_shutdown(project):
    project.write(FILES)
    refreshes = {"workspace": {name: {"refreshSupport": True} for name in ("inlayHint", "codeLens")}}
    with Wire() as wire:
        wire.start(project.root, refreshes)
        choice = {"uri": project.path("image.yaml").as_uri(), "cell": {"tier": "large"}}
        wire.request("workspace/executeCommand", {"command": "merge-ls.chooseCell", "arguments": [choice]})
        wire.request("shutdown", None)
        with pytest.raises(queue.Empty):
            wire.receive(lambda message: True, timeout=0.3)
        assert wire.logged(ERROR) == []


@pytest.mark.parametrize("text", ["a_b*c", "[x](y) `z`", "``", " edge ", "\\ &nbsp; **", "a | b"])
def test_users_text_survives_the_removal_of_markup(text):
    markdown = [md.text(text), f"**{md.code(text)}**", md.link(text, "file:///a(1)"), md.block([text], 1)]
    assert plain_text("\n".join(markdown)).split("\n") == [text] * 4
