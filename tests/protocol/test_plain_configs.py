"""Finding plain configs, and `merge-ls.toml`, through the real server."""

import pytest
from lsprotocol import types

PROBLEM = ("invalid-config-value", "a_b")


async def test_the_setting_names_files_and_can_change(editor, client, project):
    for name in ("configs/a.yaml", "other/b.yaml"):
        project.put(name, "os: {hostname: a_b}\nowner: me # merge-ls: ignore[unknown-config-key]\n")
    await editor.start(options={"plainConfigs": ["configs/*.yaml"]})
    await editor.expect("configs/a.yaml", PROBLEM)
    editor.open("other/b.yaml")
    editor.open("configs/a.yaml")
    editor.replace("configs/a.yaml", "a_b", "a")
    await editor.expect("configs/a.yaml")
    assert "/etc/hostname" in await editor.hover("configs/a.yaml", "host|name")
    assert not client.diagnostics.get(editor.uri("other/b.yaml"))

    editor.open("configs/new.yaml", project.text("other/b.yaml"))
    await editor.expect("configs/new.yaml", PROBLEM)

    settings = {"mergeLs": {"plainConfigs": ["other/**"]}}
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await editor.expect("other/b.yaml", PROBLEM)
    await editor.expect("configs/new.yaml")


async def test_a_config_stays_ours_while_it_is_typed(editor, project):
    project.put("vm.yaml", "os: {hostname: a_b}\n")
    await editor.start()
    await editor.expect("vm.yaml", PROBLEM)
    editor.open("vm.yaml")
    editor.change("vm.yaml", "os: {hostname: a}\nzz:\n")
    await editor.expect("vm.yaml", ("unknown-config-key", "zz"))
    editor.change("vm.yaml", "on: push\njobs: {}\n")
    await editor.expect("vm.yaml")
    editor.change("vm.yaml", "os: {hostname: a_b}\n")
    await editor.expect("vm.yaml", PROBLEM)


async def test_the_team_config_is_followed_as_it_is_edited(editor, project):
    for name in ("old/a.yaml", "new/b.yaml"):
        project.put(name, "os: {hostname: a_b}\n")
    project.put("merge-ls.toml", 'exclude = ["old/**"]\n')
    await editor.start()
    editor.open("old/a.yaml")
    editor.open("merge-ls.toml")
    await editor.expect("new/b.yaml", PROBLEM)
    assert not editor.problems("old/a.yaml")
    editor.change("merge-ls.toml", 'exclude = ["new"]\nignor = []\n')
    await editor.expect("merge-ls.toml", ("ignored-key", "ignor"))
    await editor.expect("old/a.yaml", PROBLEM)
    await editor.expect("new/b.yaml")
    editor.change("merge-ls.toml", 'ignore = ["invalid-config-value"]\n')
    await editor.expect("old/a.yaml")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [("a\n", "a_b\n", PROBLEM), ("a\n", "a_b\n\n", PROBLEM), ("[{", "[{zzz: 1, ", ("unknown-config-key", "zzz"))],
    ids=["within another line", "with a new line", "on the same line"],
)
async def test_slow_diagnostics_keep_their_place_until_typing_pauses(editor, client, project, old, new, problem):
    text = "os:\n  hostname: a\n  additionalFiles: [{source: gone, destination: /a}]\n"
    project.put("vm.yaml", text)
    await editor.start()
    editor.open("vm.yaml")
    await editor.expect("vm.yaml", ("file-not-found", "gone"))
    editor.change("vm.yaml", text.replace(old, new, 1))
    await editor.until(lambda: len(client.diagnostics[editor.uri("vm.yaml")]) != 1)
    assert editor.problems("vm.yaml") == [problem, ("file-not-found", "gone")]
    editor.change("vm.yaml", text.replace("gone", "lost"))
    await editor.expect("vm.yaml", ("file-not-found", "lost"))
