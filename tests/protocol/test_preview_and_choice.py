import json
from urllib.parse import unquote

import pytest
from lsprotocol import types

from tests.support.wire import Wire

SMALL, LARGE = "by-tier/small.yaml", "by-tier/large.yaml"
FILES = f"""
    == image.yaml
    config: {{os: {{hostname: one}}}}
    == {SMALL}
    config: {{os: {{hostname: {{$set: little}}}}}}
    == {LARGE}
    config: {{os: {{hostname: {{$set: big}}}}}}
"""


@pytest.fixture(autouse=True)
def _files(project):
    project.write(FILES)


def stored(project, **cell):
    """Version 1, as editors have it in their storage."""
    return {"version": 1, "choices": [{"root": ["tailor", str(project.path("image.yaml")), ""], "cell": cell}]}


async def chosen(editor):
    [subject] = await editor.command("cells", uri=editor.uri(SMALL))
    return subject["chosen"]


async def test_the_preview_follows_the_file_and_chooses_nothing(editor, client):
    await editor.start()
    editor.open(SMALL)
    assert "hostname: little" in (await editor.command("preview", uri=editor.uri(SMALL)))["text"]
    uri = (await editor.command("preview", uri=editor.uri(LARGE)))["uri"]
    assert "hostname: big" in editor.text(uri)
    editor.replace(SMALL, "little", "tiny")
    await editor.until(lambda: "hostname: tiny" in editor.text(uri))
    assert await chosen(editor) is None
    assert [shown.take_focus for shown in client.shown_documents] == [False, False]

    line = next(number for number, text in enumerate(editor.text(uri).splitlines()) if "tiny" in text)
    found = await client.text_document_hover_async(
        types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(line, 5))
    )
    assert found.contents.value.startswith(f"From [by-tier/small.yaml:1]({editor.uri(SMALL)}#L1)")


async def test_the_tab_names_the_cell_without_axes_of_one_value(editor, project):
    project.put("image.yaml", project.text("image.yaml").replace("[amd64, arm64]", "[amd64]"))
    await editor.start(options={"virtualDocuments": True})
    assert (await editor.command("preview", uri=editor.uri(LARGE)))["uri"].startswith(
        "merge-ls:/large.demo.merged.yaml?"
    )


async def test_a_choice_that_the_client_kept_is_taken_up(editor, project):
    await editor.start(options={"choices": stored(project, tier="large", arch="arm64")})
    assert await chosen(editor) == {"tier": "large", "arch": "arm64"}


async def test_a_choice_that_the_matrix_has_lost_becomes_no_other(editor, project):
    await editor.start(options={"choices": stored(project, tier="medium", arch="arm64")})
    assert await chosen(editor) is None


async def test_choices_are_kept_in_a_file_beside_those_of_other_folders(editor, project):
    kept = stored(project, tier="large", arch="arm64")
    kept["choices"].insert(0, {"root": ["tailor", "elsewhere", ""], "cell": {"a": "b"}})
    project.put("~/state.json", json.dumps(kept))
    await editor.start(options={"choicesFile": str(project.path("~/state.json"))})
    assert await chosen(editor) == {"tier": "large", "arch": "arm64"}
    await editor.command("chooseCell", uri=editor.uri(SMALL), cell={"tier": "small", "arch": "arm64"})
    kept["choices"][1]["cell"]["tier"] = "small"
    assert json.loads(project.text("~/state.json")) == kept


@pytest.mark.parametrize("text", ["my notes", '{"version": 2, "choices": []}'])
async def test_a_file_that_holds_something_else_is_left_alone(editor, client, project, text):
    project.put("~/state.json", text)
    await editor.start(options={"choicesFile": str(project.path("~/state.json"))})
    await editor.command("chooseCell", uri=editor.uri(SMALL), cell={"tier": "small"})
    assert project.text("~/state.json") == text
    [warning] = client.messages
    assert "cannot be stored in" in warning.message


async def test_a_hover_links_to_the_matrix_of_a_client_that_has_one(editor, project):
    project.put(SMALL, f"config: {{list: {list(range(99))}}}\n")
    await editor.start(options={"matrixCommand": "my.matrix"})
    link = (await editor.hover(SMALL, "|list")).partition("\n")[0].rpartition("](")[2].removesuffix(")")
    command, _, arguments = link.partition("?")
    assert (command, json.loads(unquote(unquote(arguments)))) == (
        "command:my.matrix",
        [editor.uri(SMALL), "config.list"],
    )


def execute(wire, name, **argument):
    return wire.request("workspace/executeCommand", {"command": f"merge-ls.{name}", "arguments": [argument]})["result"]


def test_a_preview_keeps_its_cell_in_a_new_server_and_a_pinned_one_says_when_it_is_gone(project):
    large, image = project.path(LARGE).as_uri(), project.path("image.yaml")
    with Wire() as wire:
        wire.start(project.root, initializationOptions={"virtualDocuments": True})
        following = execute(wire, "preview", uri=large)
        pinned = execute(wire, "preview", uri=large, cell={"tier": "small"}, pinned=True)
    with Wire() as wire:
        wire.start(project.root, initializationOptions={"virtualDocuments": True})

        def text(preview):
            return wire.request("workspace/textDocumentContent", {"uri": preview["uri"]})["result"]["text"]

        assert text(following) == following["text"]
        # The overridden value leads to the one that the cell has.
        line = execute(wire, "locate", uri=image.as_uri(), line=6, preview=following["uri"])
        assert following["text"].splitlines()[line].split() == ["hostname:", "big", "#", "by-tier/large.yaml:1"]
        wire.open(image, image.read_text().replace("small", "tiny"))
        assert text(pinned) == "# This cell is gone: tier=small, arch=amd64\n"
