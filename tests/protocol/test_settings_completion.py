"""Completion in Claude's settings through the real server, with the comma that is a second edit."""

import json

from lsprotocol import types

SETTINGS = ".heretic/cli/claude-settings.json"


async def test_a_key_after_a_missing_comma(any_editor, client, project):
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: docker\nclaude_settings: ~/s.json")
    project.put("~/s.json", "{}")
    project.put(SETTINGS, '{\n  "model": "😀"\n  "perm"\n}')
    editor = await any_editor.start()
    editor.open(SETTINGS)
    offered = await client.text_document_completion_async(types.CompletionParams(**editor.at(SETTINGS, "perm|")))
    [item] = [item for item in offered.items if item.label == "permissions"]
    text = editor.edited(editor.uri(SETTINGS), [*item.additional_text_edits, item.text_edit])
    assert json.loads(text.replace("$0", "")) == {"model": "😀", "permissions": {}}
