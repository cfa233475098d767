"""Bugs that people report against comparable tools."""

import pytest
from lsprotocol import types
from lsprotocol.types import FileChangeType

from tests.support.project import HEADER

CONFLICT = """
    == {0}image.yaml
    config: {{os: {{hostname: one}}}}
    == {0}by-tier+arch/large+arm64.yaml
    config: {{os: {{hostname: two}}}}
"""
FRAGMENT = "by-tier+arch/large+arm64.yaml"
TWO = ("scalar-conflict", "two")


async def test_the_winner_follows_an_unsaved_swap_of_axes(editor, project):
    project.write("""
        == image.yaml
        == by-tier/large.yaml
        config: {k: {$set: tier}}
        == by-arch/arm64.yaml
        config: {k: {$set: arch}}
    """)
    await editor.start()
    editor.open("image.yaml")
    assert "`arch` in arch=arm64 ·" in await editor.hover("by-tier/large.yaml", "|k")
    tier, arch = HEADER.splitlines(keepends=True)[2:4]
    editor.replace("image.yaml", tier + arch, arch + tier)
    assert "`tier` in tier=large ·" in await editor.hover("by-tier/large.yaml", "|k")


async def test_a_repeated_item_shows_both_origins(editor, project):
    text = "config: {os: {packages: {install: [vim]}}}\n"
    project.write(f"== image.yaml\n{text}== by-tier/large.yaml\n{text}")
    await editor.start()
    await editor.expect("by-tier/large.yaml", ("duplicate-item", "vim"))
    assert "$replace" in editor.client.diagnostics[editor.uri("by-tier/large.yaml")][0].message
    rows = [row for row in (await editor.hover("image.yaml", "|install")).splitlines() if "`vim" in row]
    assert ("[image.yaml:7]" in rows[0], "[by-tier/large.yaml:1]" in rows[1]) == (True, True)


@pytest.mark.parametrize("folders", [[""], []], ids=["folder", "no folder"])
@pytest.mark.parametrize("name", ["img/lib/part.yaml", "common/part.yaml"])
async def test_an_included_file_opened_first_knows_its_place(editor, project, folders, name):
    project.write(
        f"== img/image.yaml\n== img/by-tier/large.yaml\nconfig: {{os: {{$include: ../{name}}}}}\n"
        f"== {name}\nhostname: h\n"
    )
    await editor.start(folders)
    editor.open(name)
    text = await editor.hover(name, "|hostname")
    assert ("`config.os.hostname`" in text, "`h` in tier=large" in text) == (True, True)


async def test_a_fragment_without_a_folder_finds_its_image(editor, project):
    project.write(CONFLICT.format(""))
    await editor.start([])
    editor.open(FRAGMENT)
    await editor.expect(FRAGMENT, TWO)


async def test_files_that_are_not_ours_get_no_word(editor, project, client):
    project.write(CONFLICT.format("img/")).write("== other/image.yaml\nname: x\nlayers: [\n== img/ci.yaml\na: [\n")
    await editor.start()
    old_side = editor.uri("img/image.yaml").replace("file:", "git:") + "?ref=HEAD"
    for uri in (old_side, "untitled:Untitled-1"):
        editor.open(None, HEADER, uri)
        assert (
            await client.text_document_hover_async(
                types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(0, 1))
            )
            is None
        )
    for name in ("other/image.yaml", "img/ci.yaml"):
        editor.open(name)
        assert await editor.hover(name, "|a") is None
    await editor.expect(f"img/{FRAGMENT}", TWO)
    assert list(client.diagnostics) == [editor.uri(f"img/{FRAGMENT}")]


async def test_one_file_under_two_addresses(editor, project, client):
    project.write(CONFLICT.format("real/")).path("my imgs#2").symlink_to("real")
    await editor.start(["my imgs#2"])
    await editor.expect(f"my imgs#2/{FRAGMENT}", TWO)
    spelt = editor.uri(f"my imgs#2/{FRAGMENT}").replace("%2B", "+")
    editor.open(None, "config: {os: {hostname: unsaved}}", spelt)
    await editor.until(lambda: any("unsaved" in found.message for found in client.diagnostics.get(spelt, ())))
    assert client.diagnostics[spelt][0].related_information[0].location.uri == editor.uri("my imgs#2/image.yaml")
    await editor.expect(f"my imgs#2/{FRAGMENT}")


@pytest.mark.parametrize("watching", [True, False])
async def test_changes_outside_the_editor_need_no_keystroke(editor, project, watching):
    def outside(name, text, kind):
        project.path(name).unlink() if text is None else project.put(name, text)
        if watching:
            editor.announce(name, kind)

    project.write("== img/image.yaml\nconfig: {os: {$include: lib/os.yaml}}\n")
    await editor.start(watching=watching)
    await editor.expect("img/image.yaml", ("include-not-found", "lib/os.yaml"))
    outside("img/lib/os.yaml", "hostname: one", FileChangeType.Created)
    await editor.expect("img/image.yaml")
    outside("img/by-tier/large.yaml", "config: {os: {hostname: two}}", FileChangeType.Created)
    await editor.expect("img/by-tier/large.yaml", TWO)
    outside("img/lib/os.yaml", "hostname: two", FileChangeType.Changed)
    await editor.expect("img/by-tier/large.yaml", ("repeated-value", "hostname"))
    outside("new/image.yaml", "name: n\nconfig: {}\n", FileChangeType.Created)
    await editor.expect("new/image.yaml", ("missing-base", "name"))
    outside("new/image.yaml", None, FileChangeType.Deleted)
    await editor.expect("new/image.yaml")


async def test_a_switch_of_branch(editor, project):
    project.write(CONFLICT.format("")).commit().git("checkout", "-qb", "fixed")
    project.put("image.yaml", HEADER)
    project.commit()
    await editor.start()
    assert "`two` in tier=large" in await editor.hover(FRAGMENT, "|hostname")
    project.git("checkout", "-q", "-")
    await editor.expect(FRAGMENT, TWO)


async def test_problems_end_with_their_cause(editor, project):
    project.write("== image.yaml\n== by-tier/large.yaml\nconfig: {os: {hostname: one}}\n")
    project.put(FRAGMENT, "config: {os: {hostname: two}}")
    await editor.start()
    editor.open("by-tier/large.yaml", "{}")
    await editor.hover("by-tier/large.yaml", "|{")
    await editor.expect(FRAGMENT)
    editor.close("by-tier/large.yaml")
    await editor.expect(FRAGMENT, TWO)
    project.path("by-tier/large.yaml").unlink()
    editor.announce("by-tier/large.yaml", FileChangeType.Deleted)
    await editor.expect(FRAGMENT)


async def test_several_folders_stand_alone(editor, project, client):
    def change(added, removed):
        folders = ([types.WorkspaceFolder(editor.uri(name), name) for name in names] for names in (added, removed))
        client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(types.WorkspaceFoldersChangeEvent(*folders))
        )

    project.write(CONFLICT.format("a/")).write(CONFLICT.format("b/").replace("two", "three"))
    await editor.start(["a"])
    await editor.expect(f"a/{FRAGMENT}", TWO)
    change(["b"], [])
    await editor.expect(f"b/{FRAGMENT}", ("scalar-conflict", "three"))
    change([], ["a"])
    await editor.expect(f"a/{FRAGMENT}")
    assert editor.problems(f"b/{FRAGMENT}") == [("scalar-conflict", "three")]


async def test_a_wrecked_file_gives_one_clear_error(editor, project):
    project.write(CONFLICT.format(""))
    await editor.start()
    editor.open(FRAGMENT, "config:\n" + "<<<<<<< ours\n  a: 1\n=======\n  a: 2\n>>>>>>> theirs\n" * 600)
    await editor.expect(FRAGMENT, ("yaml-syntax", "<<<<<<< ours"))
    editor.change(FRAGMENT, "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)))
    await editor.expect(FRAGMENT, ("limit-exceeded", "*a17"))


async def test_settings(editor, project, client):
    project.write(
        "== image.yaml\nconfig: {os: {pakages: {}}}\n== .heretic/cli/x.yaml\n{}\n"
        "== team/agents/x.yaml\n{image: a, runner: docker}"
    )
    await editor.start(options={"configChecks": "no"})
    await editor.expect("image.yaml", ("unknown-config-key", "pakages"))
    await editor.expect(".heretic/cli/x.yaml", ("profile-not-found", "{}"))
    assert "mergeLs.configChecks must be true or false" in client.messages[0].message
    settings = {"mergeLs": {"configChecks": False, "hereticHome": str(project.path("team"))}}
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await editor.expect("image.yaml")
    await editor.expect(".heretic/cli/x.yaml")


async def test_a_global_profile_opened_alone_is_checked(editor, project):
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: lxc\n")
    await editor.start()
    editor.open("~/.heretic/agents/x.yaml")
    await editor.expect("~/.heretic/agents/x.yaml", ("invalid-field", "lxc"))
