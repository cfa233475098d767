"""Ctrl+Z in VS Code brings back the files and the diagnostics from before an action or a rename."""

import re
from contextlib import suppress

from playwright.sync_api import expect

IMAGE = """\
== image.yaml
config:
  os:
    hostname: one
    additionalFiles:
      - source: files/${tier}/motd
        destination: /etc/motd
== by-tier/large.yaml
match:
  tier: large
config:
  os:
    hostname: two
    kernelCommandLine:
      extraCommandLine:
        $include: arguments.yaml
== files/small/motd
== files/large/motd
"""
# The conflict and the missing include.
ERRORS = 2


def on_disk(project):
    while True:
        with suppress(FileNotFoundError):  # VS Code is moving a file just now.
            files = (path for path in project.root.rglob("*") if path.is_file())
            return {path.relative_to(project.root).as_posix(): path.read_text() for path in files}


def expect_problems(window, errors):
    """Of all files, open or not."""
    expect(window.page.locator("#status\\.problems")).to_have_text(re.compile(rf"^\s*{errors}\s+0\b"))


def undo(window, project, files, errors=ERRORS):
    """One Ctrl+Z. An edit to several files is undone only after a question, and one that deletes a file after two."""
    question = window.page.locator(".monaco-dialog-box .monaco-button", has_text=re.compile("Undo in|Yes"))

    def is_undone():
        if question.count():
            question.first.click()
        elif on_disk(project).keys() == files.keys():
            window.keys.press("F6")
        return on_disk(project) == files and not question.count()

    def is_applied_and_saved():
        window.save_all()
        now = on_disk(project)
        # A new file is created first, and filled in a later step.
        return now != files and all(now[name] for name in now.keys() - files.keys() if name.endswith(".yaml"))

    window.wait_until(is_applied_and_saved)
    window.keys.press("Control+z")
    window.wait_until(is_undone)
    expect_problems(window, errors)


def rename(window, line, word, name):
    window.click(line, word)
    window.keys.press("F2")
    box = window.page.locator(".rename-box input")
    box.fill(name)
    box.press("Enter")


def test_undo_after_fixes_and_an_override(project, open_in_vscode):
    files = on_disk(project.write(IMAGE))
    window = open_in_vscode("by-tier/large.yaml").ready()
    expect_problems(window, ERRORS)

    window.click("hostname: two", "two")
    window.action("Override with `$set`")
    expect_problems(window, ERRORS - 1)
    undo(window, project, files)

    window.click("$include: arguments.yaml", "arguments")
    window.action("Create `arguments.yaml`")
    window.expect_tab("arguments.yaml")
    expect(window.line("[]")).to_be_visible()
    expect_problems(window, ERRORS - 1)
    undo(window, project, files)

    window.open("image.yaml")
    window.click("hostname: one", "hostname")
    window.action("Override `hostname`")
    window.expect_tab("small+amd64.yaml")
    undo(window, project, files)


def test_undo_after_renames(project, open_in_vscode):
    files = on_disk(project.write(IMAGE))
    window = open_in_vscode("by-tier/large.yaml").ready()
    expect_problems(window, ERRORS)

    rename(window, "tier: large", "tier", "size")
    window.wait_until(project.path("by-size/large.yaml").exists)
    expect(window.line("size: large")).to_be_visible()
    expect_problems(window, ERRORS)
    undo(window, project, files)

    rename(window, "tier: large", "large", "big")
    window.expect_tab("big.yaml")
    expect(window.line("tier: big")).to_be_visible()
    window.wait_until(project.path("files/big/motd").exists)
    expect(window.page.locator(".notification-toast", has_text="this also changes")).to_be_visible()
    undo(window, project, files)

    # The fragment stays open in its tab, and moves there and back.
    window.open("image.yaml")
    rename(window, "tier: [small, large]", "tier", "size")
    window.wait_until(project.path("by-size/large.yaml").exists)
    expect_problems(window, ERRORS)
    undo(window, project, files)


TIDY = """\
== image.yaml
config:
  os:
    hostname: one
    packages:
      install:
        - vim
        - curl
== by-tier/small.yaml
config:
  own: same
== by-tier/large.yaml
config:
  own: same  # why
  other: 1
"""


def test_undo_after_refactorings(project, open_in_vscode):
    files = on_disk(project.write(TIDY))
    window = open_in_vscode("by-tier/large.yaml").ready()
    window.hover("own: same", "own", "is the same in by-tier/small.yaml")
    window.shot("repeated-value")
    window.keys.press("Escape")
    window.action("Move `own` up")
    window.wait_until(lambda: not project.path("by-tier/small.yaml").exists())
    undo(window, project, files, errors=0)

    window.open("image.yaml")
    for line, word, title, path, exists in [
        ("hostname: one", "hostname", "down into the fragments of `arch`", "by-arch/arm64.yaml", True),
        ("install:", "install", "Extract `install`", "parts/install.yaml", True),
        ("tier: [small, large]", "small", "Copy the value", "by-tier/small-copy.yaml", True),
        ("tier: [small, large]", "large", "Remove the value", "by-tier/large.yaml", False),
    ]:
        window.click(line, word)
        window.action(title)
        window.wait_until(lambda path=path, exists=exists: project.path(path).exists() == exists)
        window.shot(title.split()[0])
        undo(window, project, files, errors=0)


def test_unsaved_text_survives_a_removal_and_a_move(project, open_in_vscode):
    project.write(TIDY)
    window = open_in_vscode("by-tier/large.yaml").ready()
    window.click("other: 1", "other")
    window.keys.press("End")
    window.keys.insert_text("234")
    window.open("image.yaml")
    window.click("tier: [small, large]", "large")
    window.action("Remove the value")
    expect(window.page.locator(".notification-toast", has_text="with its unsaved changes")).to_be_visible()
    assert "other: 1\n" in project.text("by-tier/large.yaml")

    rename(window, "tier: [small, large]", "large", "big")
    window.wait_until(project.path("by-tier/big.yaml").exists)
    window.wait_until(lambda: window.save_all() or "other: 1234\n" in project.text("by-tier/big.yaml"))


INCLUDES = """\
== img/image.yaml
config:
  one: {$include: ../single.yaml}
  two: {$include: ../double.yaml}
== img/by-tier/large.yaml
config:
  three: {$include: ../double.yaml}
== other/image.yaml
name: other
base: {path: base.img}
== single.yaml
a: 1
== double.yaml
b: 2
"""


def test_undo_of_a_move_in_the_explorer(project, open_in_vscode):
    """The files with the includes are closed. They are one, then two, and then they move themselves."""
    files = on_disk(project.write(INCLUDES))
    window = open_in_vscode("other/image.yaml").ready()
    explorer = window.page.locator(".explorer-folders-view")

    def entry(name):
        return explorer.locator(f'.monaco-list-row[aria-level="2"][aria-label="{name}"]')

    for old, new, image in [("single.yaml", "a.yaml", "img"), ("double.yaml", "b.yaml", "img"), ("img", "c/d", "c/d")]:
        entry(old).click()
        window.keys.press("F2")
        explorer.locator("input").fill(new)
        window.keys.press("Enter")
        allow = window.page.locator(".monaco-dialog-box .monaco-button", has_text="OK")
        window.wait_until(lambda new=new, allow=allow: allow.count() or project.path(new).exists())
        if allow.count():
            allow.click()
        window.wait_until(project.path(new).exists)
        rewritten = project.path(f"{image}/image.yaml")
        window.wait_until(lambda path=rewritten: window.save_all() or path.read_text() != files["img/image.yaml"])
        window.close_all()
        window.run("File: Focus on Files Explorer")
        undo(window, project, files, errors=0)
