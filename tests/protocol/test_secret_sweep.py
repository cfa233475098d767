"""No message of the server holds a credential of the list, whatever is asked and wherever."""

import json
import re

import pytest

from tests.support.secret_workspaces import SecretWorkspace
from tests.support.wire import AT_A_POSITION, ON_A_DOCUMENT, WATCHING, Wire

CAPABILITIES = WATCHING | {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}
ONLY_IN_A_PROFILE = ("merge-ls.preview",)  # an image's preview is what gets built
SIDES = {"left": "tier=small,arch=amd64", "right": "tier=large,arch=arm64"}


def execute(wire, command, **argument):
    return wire.ask("workspace/executeCommand", {"command": command, "arguments": [argument]})


def positions(text):
    """On each line its first word, and the start of its value."""
    for number, line in enumerate(text.splitlines()):
        for found in re.finditer(r"(?:^[ -]*|: )(?=\S)", line):
            yield {"line": number, "character": found.end()}
            if found.start():
                break


def ask_all(wire, uri, text):
    document = {"textDocument": {"uri": uri}}
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": text.count("\n"), "character": 0}}
    for method in ON_A_DOCUMENT:
        yield wire.ask(f"textDocument/{method}", document | {"range": whole, "context": {"diagnostics": []}})
    for position in positions(text):
        params = document | {"position": position, "newName": "renamed", "range": {"start": position, "end": position}}
        for method in AT_A_POSITION:
            context = {"triggerKind": 1} if method == "completion" else {"includeDeclaration": True}
            yield wire.ask(f"textDocument/{method}", params | {"context": context})
        yield wire.ask("textDocument/codeAction", params | {"context": {"diagnostics": []}})


@pytest.mark.exhaustive
@pytest.mark.parametrize("invalid", [False, True])
def test_no_answer_holds_a_credential(project, invalid):
    workspace = SecretWorkspace(project, invalid).write(1, 2, 3)
    messages = []
    with Wire() as wire:

        def collect(request):
            wire.receive(lambda message: messages.append(message) or message.get("id") == request, timeout=600)

        started = wire.start(project.root, CAPABILITIES, initializationOptions={"plainConfigs": ["plain/*.yaml"]})
        commands = started["result"]["capabilities"]["executeCommandProvider"]["commands"]
        for name in workspace.files:
            path, text = project.path(name), project.text(name)
            wire.open(path, text)
            for request in ask_all(wire, path.as_uri(), text):
                collect(request)
            for command in commands:
                if command not in ONLY_IN_A_PROFILE or ".heretic" in name:
                    collect(execute(wire, command, uri=path.as_uri(), cell={}, **SIDES))
            for key in ("config", "env", "config.scripts.postCustomization[0].content"):
                collect(execute(wire, "merge-ls.matrix", uri=path.as_uri(), key=key))
        for query in ("e", "hunter", "*"):
            collect(wire.ask("workspace/symbol", {"query": query}))
    texts = [json.dumps(message, ensure_ascii=False) for message in messages]
    assert [text for text in texts if workspace.leaks([text])][:3] == []
    assert [message for message in messages if message.get("error", {}).get("code") == -32603] == []
    assert any("********" in text for text in texts)


def test_the_review_holds_no_credential(project):
    workspace = SecretWorkspace(project).write(4, 5, 6)
    project.commit()
    workspace.write(1, 2, 3)
    with Wire() as wire:
        wire.start(project.root)
        text = wire.answer(execute(wire, "merge-ls.diff", uri=project.path("demo/image.yaml").as_uri()))["result"][
            "text"
        ]
    assert (workspace.leaks([text]), "********" in text) == ([], True)
