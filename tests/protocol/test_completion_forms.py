import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

FRAGMENT = "by-tier/large.yaml"


@pytest.mark.parametrize(
    ("snippets", "typed", "label", "new_text"),
    [
        (False, "o", "os", "os:\r\n    "),
        # An editor gives a snippet's lines the file's line end and the first line's indentation.
        (True, "o", "os", "os:\n  $0"),
        (False, "k: {$set: mini-${", "arch", '"mini-${arch}"'),
        (True, "k: {$set: mini-${", "arch", '"mini-\\${arch}$0"'),
    ],
)
async def test_with_and_without_snippets(project, editor, client, snippets, typed, label, new_text):
    project.write(f"== image.yaml\n== {FRAGMENT}\n")
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.completion.completion_item.snippet_support = snippets
    folders = [types.WorkspaceFolder(editor.uri(""), "work")]
    await client.initialize_session(types.InitializeParams(capabilities=capabilities, workspace_folders=folders))
    editor.open(FRAGMENT, f"config:\r\n  {typed}\r\n")
    place = types.CompletionParams(editor.document(FRAGMENT), types.Position(1, 2 + len(typed)))
    offered = await client.text_document_completion_async(place)
    [item] = [item for item in offered.items if item.label == label]
    assert item.text_edit.new_text == new_text
    assert (item.command is not None) == (label == "os")
