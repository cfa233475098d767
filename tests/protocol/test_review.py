"""The review, the comparison of two cells, and the search for values."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

FILES = """
    == a/image.yaml
    config: {os: {hostname: 'kiosk-${tier}'}}
    == b/image.yaml
    config: {os: {hostname: one}}
    == old/c/image.yaml
    """


async def test_the_review_covers_the_whole_workspace(editor, project):
    project.write(FILES).commit()
    project.path("old/c/image.yaml").unlink()
    await editor.start()
    editor.open("b/image.yaml")
    editor.replace("b/image.yaml", "one", "unsaved")
    text = (await editor.command("diff", uri=editor.uri("a/image.yaml")))["text"]
    assert "~ config.os.hostname: one → unsaved" in text
    assert "demo (old/c)\n- removed as a whole" in text
    with pytest.raises(JsonRpcException, match="git has no revision nowhere"):
        await editor.command("diff", against="nowhere")


async def test_the_review_has_an_unsaved_package_list(editor, project):
    project.write(
        "== image.yaml\nconfig: {os: {packages: {installLists: [list.yaml]}}}\n== list.yaml\npackages: [vim]\n"
    )
    project.commit()
    await editor.start()
    editor.open("list.yaml")
    assert "list.yaml" not in (await editor.command("diff"))["text"]
    editor.replace("list.yaml", "vim", "nano")
    assert "list.yaml" in (await editor.command("diff"))["text"]


async def test_two_cells_are_compared(editor, project):
    project.write(FILES)
    await editor.start()
    uri = editor.uri("a/image.yaml")
    editor.open("a/image.yaml")
    shown = await editor.command(
        "compare", uri=uri, left={"tier": "small", "arch": "amd64"}, right="demo_large_amd64_cosi"
    )
    assert editor.text(shown["uri"]).endswith("~ config.os.hostname: kiosk-small → kiosk-large  # image.yaml:7\n")
    with pytest.raises(JsonRpcException, match="give a value for `arch`"):
        await editor.command("compare", uri=uri, left="tier=small", right="tier=large")
    with pytest.raises(JsonRpcException, match="must each be"):
        await editor.command("compare", uri=uri, left=1)


async def test_workspace_symbols_find_merged_values(editor, client, project):
    project.write(FILES)
    await editor.start()
    [symbol] = await client.workspace_symbol_async(types.WorkspaceSymbolParams("Kiosk-l"))
    assert (symbol.name, symbol.container_name) == ("kiosk-large", "demo: config.os.hostname, in tier=large")
    assert editor.under(symbol.location.uri, symbol.location.range) == "hostname"
