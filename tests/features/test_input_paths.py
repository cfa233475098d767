"""Links to inputs, and the paths that follow a file when it moves."""

import pytest

from merge_core.base.edits import Move
from merge_core.ide import navigation
from merge_core.ide.file_moves import follow_moves
from tests.engine.test_inputs import BASE_CONFIGS


def move(project, old, new):
    edit = Move(str(project.path(old)), str(project.path(new)))
    project.apply([*follow_moves(project.session(), [edit]).edits, edit])


@pytest.mark.parametrize(
    ("old", "new", "holder", "path"),
    [
        ("scripts/common.sh", "scripts/all.sh", "common.yaml", "scripts/all.sh"),
        ("common.yaml", "lib/common.yaml", "bases/amd64.yaml", "../lib/common.yaml"),
        ("common.yaml", "lib/common.yaml", "lib/common.yaml", "../scripts/common.sh"),
        ("bases", "lib/bases", "lib/bases/amd64.yaml", "../../common.yaml"),
        ("bases/lists", "lists", "bases/arm64.yaml", "../lists/arm.yaml"),
    ],
)
def test_paths_in_base_configs_follow_a_move(project, old, new, holder, path):
    move(project.write(BASE_CONFIGS), old, new)
    assert f" {path}}}" in project.text(holder) or f"[{path}]" in project.text(holder)
    assert not [found for found in project.diagnostics() if found.code == "file-not-found"]


def test_removed_and_overridden_paths_follow_too(project):
    project.write("""
        == image.yaml
        config: {os: {packages: {installLists: [a.yaml], removeLists: [a.yaml]}}}
        == by-tier/large.yaml
        config: {os: {packages: {installLists: {$remove: [a.yaml]}}}}
        == by-tier/small+large.yaml
        config: {os: {packages: {removeLists: {$replace: []}}}}
        == a.yaml
    """)
    move(project, "a.yaml", "b.yaml")
    assert "a.yaml" not in project.text("image.yaml") + project.text("by-tier/large.yaml")
    assert project.config()["os"]["packages"] == {"installLists": [], "removeLists": []}


def test_base_images_and_signing_keys_follow_even_if_they_are_missing(project):
    project.write("""
        == tailor.yaml
        baseImages: [{name: b, path: keys/../images/b.vhdx}]
        signing: {profiles: {k: {backend: keypair, key: keys/k.pem, cert: keys/c.pem}}}
        == keys/c.pem
        == a/image.yaml
        name: a
        base: {path: ../images/a.vhdx}
    """)
    move(project, "keys", "signing")
    move(project, "a", "group/a")
    assert "key: signing/k.pem, cert: signing/c.pem" in project.text("tailor.yaml")
    assert "path: ../../images/a.vhdx" in project.text("group/a/image.yaml")


def test_a_base_config_has_links(project):
    session = project.write(BASE_CONFIGS).session()
    [link] = navigation.document_links(session, str(project.path("common.yaml")))
    assert (link.span.text, link.path) == ("scripts/common.sh", str(project.path("scripts/common.sh")))
