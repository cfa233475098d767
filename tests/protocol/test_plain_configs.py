"""The setting `plainConfigs`, through the real server."""

from lsprotocol import types

FAULT = ("invalid-config-value", "a_b")


async def test_the_setting_names_files_and_can_change(editor, client, project):
    for name in ("configs/a.yaml", "other/b.yaml"):
        project.put(name, "os: {hostname: a_b}\n")
    await editor.start(options={"plainConfigs": ["configs/*.yaml"]})
    await editor.expect("configs/a.yaml", FAULT)
    editor.open("other/b.yaml")
    editor.open("configs/a.yaml")
    editor.replace("configs/a.yaml", "a_b", "a")
    await editor.expect("configs/a.yaml")
    assert "/etc/hostname" in await editor.hover("configs/a.yaml", "host|name")
    assert not client.diagnostics.get(editor.uri("other/b.yaml"))

    editor.open("configs/new.yaml", "os: {hostname: a_b}\n")
    await editor.expect("configs/new.yaml", FAULT)

    settings = {"mergeLs": {"plainConfigs": ["other/**"]}}
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await editor.expect("other/b.yaml", FAULT)
    await editor.expect("configs/new.yaml")
