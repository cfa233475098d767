"""The paths to a file follow its move, and the undo of that move."""

from tests.support.wire import WATCHING, Wire


def test_an_unannounced_move_back_restores_the_path(project):
    project.write("== image.yaml\nconfig: {own: {$include: old.yaml}}\n== old.yaml\na: 1\n")
    old, new = project.path("old.yaml"), project.path("new.yaml")
    move = {"files": [{"oldUri": old.as_uri(), "newUri": new.as_uri()}]}
    with Wire() as wire:
        capabilities = wire.start(project.root, WATCHING)["result"]["capabilities"]
        assert "didRename" in capabilities["workspace"]["fileOperations"]
        [change] = wire.request("workspace/willRenameFiles", move)["result"]["documentChanges"]
        assert [edit["newText"] for edit in change["edits"]] == ["new.yaml"]
        project.put("image.yaml", project.text("image.yaml").replace("old.yaml", "new.yaml"))
        wire.notify("workspace/didRenameFiles", move)

        wire.notify("workspace/didRenameFiles", {"files": [{"oldUri": new.as_uri(), "newUri": old.as_uri()}]})
        request = wire.receive(lambda message: message.get("method") == "workspace/applyEdit")
    [restored] = request["params"]["edit"]["documentChanges"]
    assert restored == change | {"edits": [change["edits"][0] | {"newText": "old.yaml"}]}
