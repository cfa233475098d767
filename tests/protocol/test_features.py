"""Each feature through the real server, in each position encoding. Emoji stand before whatever has a position."""

from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

FILES = """
    == image.yaml
    params: {😀: é, disk: sda}
    config: {os: {additionalFiles: [{content: "😀\u2028${😀}", destination: /a}], hostname: one}}
    == by-tier/large.yaml
    config: {os: {users: [{name: 😀}], hostname: {$set: "😀${disk}"}}, storage: {$include: lib/é.yaml}}
    == lib/é.yaml
    bootType: efi
"""
LARGE = "by-tier/large.yaml"
EVERYTHING = types.Range(types.Position(0, 0), types.Position(999, 0))


@pytest.fixture
async def editor(any_editor, project):
    project.write(FILES).put("image.yaml", project.text("image.yaml").replace("\n", "\r\n"))
    await any_editor.start(options={"configChecks": False})
    any_editor.open(LARGE)
    return any_editor


async def test_diagnostics_fixes_and_completion(editor, client):
    editor.replace(LARGE, '{$set: "😀${disk}"}', "tw😀")
    await editor.expect(LARGE, ("scalar-conflict", "tw😀"))
    [found] = client.diagnostics[editor.uri(LARGE)]
    [related] = found.related_information
    assert "tier=large" in found.message
    assert editor.under(related.location.uri, related.location.range) == "one"

    context = types.CodeActionContext([found], only=[types.CodeActionKind.QuickFix])
    [fix] = await client.text_document_code_action_async(
        types.CodeActionParams(editor.document(LARGE), found.range, context)
    )
    assert fix.is_preferred
    fix = await editor.resolved(fix)
    editor.change(LARGE, editor.edited(editor.uri(LARGE), fix.edit.document_changes[0].edits))
    assert "hostname: {$set: tw😀}" in editor.text(editor.uri(LARGE))
    await editor.expect(LARGE)

    editor.change(LARGE, "config: {os: {users: [{name: 😀}], selinux: {mode: enf")
    offered = await client.text_document_completion_async(types.CompletionParams(**editor.at(LARGE, "enf|")))
    [item] = [item for item in offered.items if item.label == "enforcing"]
    assert editor.edited(editor.uri(LARGE), [item.text_edit]).endswith("{mode: enforcing")


async def test_a_related_place_follows_an_edit_of_its_own_file(editor, client):
    def related():
        return client.diagnostics[editor.uri(LARGE)][0].related_information[0].location

    editor.replace(LARGE, '{$set: "😀${disk}"}', "two")
    await editor.expect(LARGE, ("scalar-conflict", "two"))
    before = related()
    editor.open("image.yaml")
    editor.replace("image.yaml", "destination: /a", "destination: /abc")
    await editor.until(lambda: related() != before)
    assert editor.under(related().uri, related().range) == "one"


async def test_hover_and_navigation(editor, client):
    text = await editor.hover(LARGE, "|hostname")
    assert f"`😀sda` in tier=large · [by-tier/large.yaml:1]({editor.uri(LARGE)}#L1)" in text
    assert "Overrides whatever" in await editor.hover(LARGE, "$se|t")
    assert "`sda` in all cells" in await editor.hover(LARGE, "${d|isk")
    assert "bootType: efi" in await editor.hover(LARGE, "lib/|é")
    assert await editor.definition(LARGE, "|hostname") == [(editor.uri("image.yaml"), "hostname")]
    assert await editor.definition(LARGE, "${|disk") == [(editor.uri("image.yaml"), "disk")]
    assert await editor.definition(LARGE, "é.yaml|") == [(editor.uri("lib/é.yaml"), "bootType: efi")]
    [link] = await client.text_document_document_link_async(types.DocumentLinkParams(editor.document(LARGE)))
    assert (editor.under(editor.uri(LARGE), link.range), link.target) == ("lib/é.yaml", editor.uri("lib/é.yaml"))
    found = await client.text_document_references_async(
        types.ReferenceParams(types.ReferenceContext(True), **editor.at(LARGE, "${|disk"))
    )
    assert [editor.under(place.uri, place.range) for place in found] == ["disk", "disk"]
    symbol, *_ = await client.workspace_symbol_async(types.WorkspaceSymbolParams("disk"))
    assert editor.under(symbol.location.uri, symbol.location.range) == "disk"
    [config] = await client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.document(LARGE)))
    assert [editor.under(editor.uri(LARGE), child.selection_range) for child in config.children] == ["os", "storage"]


async def test_rename_move_and_override(editor, client):
    place = editor.at(LARGE, "${di|sk")
    assert (
        editor.under(
            editor.uri(LARGE), await client.text_document_prepare_rename_async(types.PrepareRenameParams(**place))
        )
        == "disk"
    )
    edit = await client.text_document_rename_async(types.RenameParams(new_name="drive", **place))
    texts = {
        change.text_document.uri: editor.edited(change.text_document.uri, change.edits)
        for change in edit.document_changes
    }
    assert "é, drive: sda}\r\n" in texts[editor.uri("image.yaml")]
    assert '"😀${drive}"' in texts[editor.uri(LARGE)]
    with pytest.raises(JsonRpcException, match="already declared"):
        await client.text_document_rename_async(types.RenameParams(new_name="tier", **place))
    edit = await client.text_document_rename_async(
        types.RenameParams(new_name="big", **editor.at("image.yaml", "lar|ge"))
    )
    assert edit.document_changes[-1].new_uri == editor.uri("by-tier/big.yaml")

    move = types.FileRename(editor.uri("lib"), editor.uri("parts"))
    [change] = (await client.workspace_will_rename_files_async(types.RenameFilesParams([move]))).document_changes
    assert "{$include: parts/é.yaml}" in editor.edited(editor.uri(LARGE), change.edits)

    position = editor.at(LARGE, "host|name")["position"]
    context = types.CodeActionContext([], only=[types.CodeActionKind.RefactorRewrite])
    [action] = await client.text_document_code_action_async(
        types.CodeActionParams(editor.document(LARGE), types.Range(position, position), context)
    )
    create, fill = (await editor.resolved(action)).edit.document_changes
    assert create.uri == editor.uri("by-tier+arch/large+amd64.yaml")
    assert fill.edits[0].new_text.endswith("$set: 😀${disk}\r\n")  # as image.yaml has it


async def test_hints_preview_and_the_chosen_cell(editor, client, project):
    async def hints(name):
        found = await client.text_document_inlay_hint_async(types.InlayHintParams(editor.document(name), EVERYTHING))
        text = editor.text(editor.uri(name))
        return [(text[: editor.offset(text, hint.position)][-4:], hint.label) for hint in found]

    assert await hints("image.yaml") == [("${😀}", "= é"), (" one", "overridden in tier=large")]
    await editor.command("chooseCell", uri=editor.uri(LARGE), cell={"tier": "small"})
    assert await hints("image.yaml") == [("${😀}", "= é")]
    asked = await editor.command("chooseCell", uri=editor.uri(LARGE))
    assert asked["chosen"] == {"tier": "large", "arch": "arm64"}

    [lens] = await client.text_document_code_lens_async(types.CodeLensParams(editor.document(LARGE)))
    assert "tier=large (2 of 4 cells) · layer 2 of 2" in lens.command.title
    uri = (await editor.command("preview", **lens.command.arguments[0]))["uri"]
    assert editor.text(uri).startswith("# demo: tier=large, arch=arm64\n")
    editor.replace(LARGE, "😀${disk}", "unsaved")
    await editor.until(lambda: "hostname: unsaved" in editor.text(uri))
    line = next(number for number, text in enumerate(editor.text(uri).split("\n")) if "unsaved" in text)
    [origin] = await client.text_document_definition_async(
        types.DefinitionParams(types.TextDocumentIdentifier(uri), types.Position(line, 0))
    )
    assert (origin.uri, editor.under(origin.uri, origin.range)) == (editor.uri(LARGE), "hostname")
    assert not Path(to_fs_path(uri)).is_relative_to(project.root)


async def test_the_review_has_unsaved_edits(editor, project):
    project.commit()
    editor.replace(LARGE, "😀${disk}", "unsaved")
    assert "~ config.os.hostname: 😀sda → unsaved" in (await editor.command("diff", uri=editor.uri(LARGE)))["text"]


async def test_profiles(any_editor, project):
    shared, local, settings = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml", ".heretic/cli/claude-settings.json"
    project.write(f"""
        == {shared}
        {{description: 😀, image: a, runner: docker, workdir: /a, claude_settings: ~/s.json}}
        == ~/s.json
        {{"😀": 1, "model": "small"}}
        == {local}
        {{env: {{A: 😀}}, workdir: /b, volumes: [{{source: /s, target: /t}}]}}
        == {settings}
        {{"😀": 2, "model": "large"}}
    """)
    editor = await any_editor.start()
    for name in (local, shared, settings):
        editor.open(name)
    assert "`/a` from" in await editor.hover(local, "|workdir")
    assert await editor.definition(local, "|workdir") == [(editor.uri(shared), "workdir")]
    assert await editor.definition(settings, "|model") == [(editor.uri("~/s.json"), '"model"')]
    assert "`small` from" in await editor.hover(settings, "|model")
    editor.replace(local, "/b", "/b, runner: lxc")
    await editor.expect(local, ("invalid-field", "lxc"))
    editor.replace(local, ", runner: lxc", "")
    editor.replace(settings, '"large"', '"large",')
    await editor.expect(settings, ("json-syntax", ","))
    editor.replace(shared, "workdir", "tool_backends: {sidecars: [{runtime: go, image: i}]}, workdir")
    editor.replace(settings, '"large",', '"large"')
    await editor.expect(local, ("invalid-field", "volumes"))
    editor.close(shared)
    await editor.expect(local)
    project.path(shared).unlink()
    await editor.until(lambda: [code for code, _ in editor.problems(local)] == ["profile-not-found"])
