"""Which revision `diff` reads, and repositories that are not laid out in the usual way."""

import hashlib
import os
import shutil

import pytest

from tests.commands.test_diff import changes, edit
from tests.support.project import Project

IMAGES = "== imgs/a/image.yaml\nconfig: {k: 1, j: 1}\n== imgs/b/image.yaml\nconfig: {k: 1}\n"
COPIES_A_FILE = """
    == image.yaml
    name: demo
    base: {azureLinux: {version: '3.0', variant: minimal-os}}
    config: {os: {additionalFiles: [{source: files/run.sh, destination: /run.sh}]}}
    == files/run.sh
    echo $Id$
    """
USES_A_SUBMODULE = """
    == image.yaml
    config: {os: {$include: vendor/os.yaml}}
    == vendor/os.yaml
    hostname: a
    additionalFiles: [{source: vendor/motd, destination: /etc/motd}]
    == vendor/motd
    hello
    """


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


def test_an_ignored_layer_is_the_same_on_both_sides_and_is_named(project, run):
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
    status, out, err = run("diff")
    assert (status, out, "not compared: local/os.yaml: git ignores it" in err) == (0, "", True)


def test_a_checkout_with_windows_line_ends_is_no_difference(project, run):
    project.write("== image.yaml\nconfig:\n  k: |\n    a\n    b\n").commit()
    edit(project, "image.yaml", "\n", "\r\n")
    assert run("diff")[:2] == (0, "")


def messages(run, *arguments):
    return [change.get("message", change["kind"]) for change in changes(run, *arguments)]


def test_a_revision_can_be_named_by_its_message(project, run):
    project.write(IMAGES).commit()
    edit(project, "imgs/a/image.yaml", "j: 1", "j: 2")
    project.git("commit", "-am", "later")
    assert [change["key"] for change in changes(run, "--against", ":/state")] == ["config.j"]


@pytest.mark.parametrize(("autocrlf", "expected"), [("false", ["file files/run.sh changed"]), ("true", [])])
def test_line_ends_count_unless_git_converts_them(project, run, autocrlf, expected):
    project.write(COPIES_A_FILE).commit().git("config", "core.autocrlf", autocrlf)
    edit(project, "files/run.sh", "\n", "\r\n")
    assert messages(run) == expected
    project.git("commit", "-am", "later", "--allow-empty")
    assert messages(run, "--against", "HEAD~") == expected


@pytest.mark.parametrize("attribute", ["ident", "eol=crlf"])
def test_an_attribute_that_changes_the_checkout_counts_once(project, run, attribute):
    project.write(COPIES_A_FILE).commit()
    project.put("files/.gitattributes", f"*.bat {attribute}\n*.sh linguist-generated\n")
    assert messages(run) == []
    project.put("files/.gitattributes", f"*.sh {attribute}\n")
    assert messages(run) == ["file files/run.sh changed"]
    project.commit().path("files/run.sh").unlink()
    project.git("checkout", ".")
    os.utime(project.path("files/run.sh"), (1, 1))
    assert (project.text("files/run.sh") != "echo $Id$\n", messages(run)) == (True, [])


def test_an_unstaged_mode_counts(project, run):
    project.write(COPIES_A_FILE).commit().path("files/run.sh").chmod(0o755)
    assert messages(run) == ["file files/run.sh changed"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_was_told_not_to_look_at_counts(project, run, flag):
    project.write(COPIES_A_FILE).commit().git("update-index", flag, "files/run.sh")
    assert messages(run) == []
    edit(project, "files/run.sh", "echo", "exit")
    assert messages(run) == ["file files/run.sh changed"]


def test_a_touched_lfs_file_is_held_against_its_pointer(project, run):
    digest = hashlib.sha256(b"large").hexdigest()
    project.write(COPIES_A_FILE)
    project.put("files/run.sh", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 5\n")
    project.commit().put("files/run.sh", "large")
    assert messages(run) == []
    project.put("files/run.sh", "other")
    assert messages(run) == ["file files/run.sh changed"]


def bump_submodule(project):
    submodule = Project(project.write(USES_A_SUBMODULE).path("vendor")).commit()
    project.commit()
    edit(submodule, "os.yaml", "hostname: a", "hostname: b")
    edit(submodule, "motd", "hello", "goodbye")
    submodule.commit()
    project.commit()


def test_a_bump_of_a_submodule_shows_what_changed_inside(project, run):
    bump_submodule(project)
    assert messages(run) == []
    assert messages(run, "--against", "HEAD~") == ["file vendor/motd changed", "changed"]


def test_a_submodule_that_lacks_the_old_commit_counts_as_changed(project, run):
    bump_submodule(project)
    shutil.rmtree(project.path("vendor/.git"))
    Project(project.path("vendor")).commit()
    _, out, err = run("diff", "--against", "HEAD~", "--format", "slugs")
    assert (len(out.split()), "not compared: vendor: this clone lacks" in err) == (4, True)


def test_changes_outside_a_sparse_checkout_are_named_and_count_for_their_image(project, run):
    project.write("== image.yaml\n== by-tier/large.yaml\nconfig: {k: 1}\n").commit()
    edit(project, "by-tier/large.yaml", "1", "2")
    project.commit().git("sparse-checkout", "set", "other")
    _, out, err = run("diff", "--against", "HEAD~", "--format", "slugs")
    assert (len(out.split()), "not compared: by-tier/large.yaml" in err) == (4, True)


def test_inputs_that_git_cannot_compare_are_named(project, run):
    project.write("""
        == .gitignore
        *.img
        *.pyc
        == image.yaml
        config: {os: {additionalDirs: [{source: tree, destination: /a}, {source: ../outside, destination: /b}]}}
        == tree/a.py
        == tree/a.pyc
        """).commit()
    expected = {
        "base.img": "git ignores it",
        "tree/a.pyc": "git ignores it",
        str(project.root.parent / "outside"): "it lies outside the repository",
    }
    status, out, err = run("diff", "--format", "markdown")
    assert (status, set(err.splitlines())) == (0, {f"merge-ls: not compared: {a}: {b}" for a, b in expected.items()})
    assert all(f"- `{path}`: {reason}" in out for path, reason in expected.items())


def test_git_runs_no_program_of_the_repository_and_writes_no_index(project, run, tmp_path):
    bump_submodule(project)
    program, trace = tmp_path / "program", tmp_path / "trace"
    program.write_text(f"#!/bin/sh\ntouch {trace}\n")
    program.chmod(0o755)
    for repository, name in ((project, "outer"), (Project(project.path("vendor")), "inner")):
        repository.put(".git/info/attributes", f"* filter={name} diff={name}\n")
        repository.path(".git/hooks").mkdir(exist_ok=True)
        shutil.copy(program, repository.path(".git/hooks/post-index-change"))
        repository.git("config", f"filter.{name}.required", "true")
        drivers = [f"filter.{name}.{key}" for key in ("clean", "smudge", "process")]
        for key in (*drivers, f"diff.{name}.textconv", f"diff.{name}.command", "diff.external", "core.fsmonitor"):
            repository.git("config", key, str(program))
        os.utime(repository.path(".git/index"), (1, 1))  # git then reads every file that is younger
    os.utime(project.path("image.yaml"), (2, 2))
    edit(project, "vendor/motd", "goodbye", "welcome")
    assert messages(run) == ["file vendor/motd changed"]
    assert (trace.exists(), project.path(".git/index").stat().st_mtime) == (False, 1)


def test_a_submodule_that_is_not_checked_out_counts_only_if_it_has_moved(project, run):
    project.write(COPIES_A_FILE)
    submodule = Project(project.path("files")).commit()
    project.commit()
    edit(submodule, "run.sh", "echo", "exit")
    submodule.commit()
    project.commit()
    shutil.rmtree(submodule.root)
    submodule.root.mkdir()
    assert (messages(run), messages(run, "--against", "HEAD~")) == ([], ["file files changed"])


@pytest.mark.parametrize("source", ['"a\\0b"', '":(glob)*"', "image.yaml/below", ".git/HEAD", "x" * 300, "loop/a"])
def test_a_path_that_no_tracked_file_has_is_no_change(project, run, source):
    project.write(COPIES_A_FILE.replace("source: files/run.sh", f"source: {source}")).path("loop").symlink_to("loop")
    project.commit()
    assert run("diff")[:2] == (0, "")
