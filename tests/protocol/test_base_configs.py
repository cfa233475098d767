"""The paths in a base config, through the real server."""

from lsprotocol import types

from tests.engine.test_inputs import BASE_CONFIGS


async def test_a_base_config_has_links_and_its_missing_files_are_reported(editor, client, project):
    project.write(BASE_CONFIGS)
    await editor.start()
    editor.open("common.yaml")
    editor.replace("common.yaml", "common.sh", "comon.sh")
    await editor.expect("common.yaml", ("file-not-found", "scripts/comon.sh"))
    editor.replace("common.yaml", "comon.sh", "own.sh")
    [link] = await client.text_document_document_link_async(types.DocumentLinkParams(editor.document("common.yaml")))
    assert link.target == editor.uri("scripts/own.sh")
    await editor.expect("common.yaml")
