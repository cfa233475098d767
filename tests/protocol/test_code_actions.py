"""When a client gets an action's edit, and what becomes of one that cannot be made."""

import pytest

from tests.support.wire import Wire

SMALL = "by-tier/small.yaml"
FILES = f"== image.yaml\n== {SMALL}\nconfig: {{k: 1}}\n== by-tier/large.yaml\nconfig: {{k: 1}}\n"
RESOLVING = {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}}


@pytest.fixture
def wire():
    with Wire() as wire:
        yield wire


def moves_up(wire, project, code_action, operations=("create", "rename", "delete")):
    workspace = {"workspaceEdit": {"resourceOperations": operations}}
    text_document = {"codeAction": {"codeActionLiteralSupport": {}, **code_action}}
    wire.start(project.write(FILES).root, {"textDocument": text_document, "workspace": workspace})
    wire.open(project.path(SMALL), project.text(SMALL))
    at = {"line": 0, "character": len("config: {")}
    params = {
        "textDocument": {"uri": project.path(SMALL).as_uri()},
        "range": {"start": at, "end": at},
        "context": {"diagnostics": [], "only": ["refactor.move.up"]},
    }
    return wire.request("textDocument/codeAction", params)["result"]


def operations_in(action):
    return [change.get("kind", "text") for change in action["edit"]["documentChanges"]]


def test_a_client_that_resolves_gets_the_edit_only_then(wire, project):
    [action] = moves_up(wire, project, RESOLVING)
    assert "edit" not in action
    assert operations_in(wire.request("codeAction/resolve", action)["result"]) == ["text", "delete", "delete"]


def test_any_other_client_gets_it_at_once(wire, project):
    [action] = moves_up(wire, project, {})
    assert operations_in(action) == ["text", "delete", "delete"]


def test_a_client_that_cannot_delete_files_is_given_no_half_edit(wire, project):
    assert moves_up(wire, project, {}, operations=("create", "rename")) == []


def test_an_action_that_no_longer_holds_is_refused_with_the_reason(wire, project):
    [action] = moves_up(wire, project, RESOLVING)
    wire.open(project.path("by-tier/large.yaml"), "config: {k: 2}\n")
    resolved = wire.request("codeAction/resolve", action)["result"]
    assert "edit" not in resolved
    assert resolved["disabled"]["reason"] == "A file has changed since this action was offered."
    assert "window/showMessage" in wire.seen
