"""Which revision `diff` reads, and repositories that are not laid out in the usual way."""

import pytest

from tests.commands.test_diff import changes, edit

IMAGES = "== imgs/a/image.yaml\nconfig: {k: 1, j: 1}\n== imgs/b/image.yaml\nconfig: {k: 1}\n"


@pytest.mark.parametrize("against", ["trunk...", "trunk...HEAD", "trunk...topic"])
def test_three_dots_compare_with_the_merge_base(project, run, against):
    project.write(IMAGES).commit().git("branch", "-M", "trunk")
    project.git("branch", "topic")
    edit(project, "imgs/a/image.yaml", "j: 1", "j: 2")
    project.commit().git("checkout", "topic")
    edit(project, "imgs/a/image.yaml", "k: 1", "k: 2")
    project.commit()
    assert [change["key"] for change in changes(run, "--against", against)] == ["config.k"]
    assert len(changes(run, "--against", "trunk")) == 2
    status, _, err = run("diff", "--against", "topic...trunk")
    assert (status, "the working tree is what is compared" in err) == (2, True)


def test_in_a_hook_of_a_linked_worktree(project, run, monkeypatch, tmp_path):
    linked = tmp_path / "linked"
    project.write(IMAGES).commit().git("worktree", "add", str(linked))
    monkeypatch.chdir(linked)
    monkeypatch.setenv("GIT_DIR", str(project.path(".git/worktrees/linked")))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.path(".git/worktrees/linked/index")))
    assert run("diff", "imgs")[:2] == (0, "")


def test_an_image_outside_a_sparse_checkout_is_not_removed(project, run):
    project.write(IMAGES).commit().git("sparse-checkout", "set", "imgs/a")
    assert not project.path("imgs/b").exists()
    assert run("diff")[:2] == (0, "")


def test_what_git_ignores_counts_as_unchanged(project, run):
    project.write("""
        == .gitignore
        local/
        .heretic
        == image.yaml
        config: {os: {$include: local/os.yaml}}
        == local/os.yaml
        hostname: h
        == ~/.heretic/agents/dev.yaml
        image: i
        runner: docker
        == .heretic/cli/dev.yaml
        workdir: /w
        """).commit()
    assert run("diff")[:2] == (0, "")


def test_a_checkout_with_windows_line_ends_is_no_difference(project, run):
    project.write("== image.yaml\nconfig:\n  k: |\n    a\n    b\n").commit()
    edit(project, "image.yaml", "\n", "\r\n")
    assert run("diff")[:2] == (0, "")
