import json
import subprocess
import sys
import sysconfig
from pathlib import Path

from playwright.sync_api import expect

from tests.support.project import EXAMPLES


def test_squiggle_hover_fix_completion_and_definition(project, launch):
    project.copy_example("kiosk")
    window = launch("by-arch/arm64.yaml").ready()
    expect(window.page.locator("#status\\.editor\\.mode")).to_have_text("YAML")
    window.click("os:", "os")
    window.keys.press("End")
    window.keys.press("Enter")
    window.keys.type("  hostn")
    window.page.locator(".suggest-widget .monaco-list-row", has_text="hostname").click()
    window.keys.type("tablet")
    window.expect_errors(1)
    window.hover("hostname: tablet", "tablet", "Use `$set` to override it")
    window.shot("conflict")
    window.keys.press("Escape")
    window.action("Override with `$set`")
    expect(window.line("$set: tablet")).to_be_visible()
    window.expect_errors(0)
    window.click("$set: tablet", "tablet")
    window.keys.press("End")
    window.keys.type(": x")
    window.expect_errors(1)
    for _ in ": x":
        window.keys.press("Backspace")
    window.expect_errors(0)

    window.open("image.yaml")
    box = window.hover("hostname: kiosk", "hostname", "config.os.hostname")
    expect(box).to_contain_text("tablet in arch=arm64")
    window.shot("hover")
    box.get_by_text("by-tier/large.yaml:3").first.click()
    window.expect_tab("large.yaml")
    window.hover("install:", "install", "mesa-dri-drivers")
    window.shot("list")
    window.open("image.yaml")
    window.click("$include:", "layouts")
    window.keys.press("F12")
    window.expect_tab("one-disk.yaml")
    window.click("bootType: efi", "bootType")
    window.action("Override `bootType`")
    window.expect_tab("small+amd64.yaml")
    expect(window.line("$set: efi")).to_be_visible()


def test_preview_picker_comparison_and_review(project, launch):
    project.copy_example("kiosk").commit()
    window = launch("by-tier/large.yaml").ready()
    page = window.page
    window.keys.press("Control+b")
    page.get_by_label("Open Merged Preview to the Side").click()
    expect(window.line("hostname: kiosk-wall-amd64", 1)).to_contain_text("by-tier/large.yaml:3")
    page.locator(".statusbar-item", has_text="all 4 cells").click()
    window.pick("large")
    window.pick("arm64")
    expect(window.line("hostname: kiosk-wall-arm64", 1)).to_be_visible()
    window.open("image.yaml")
    expect(window.line("hostname: kiosk")).to_contain_text("overridden")
    window.hover("mode: permissive", "mode", "chosen cell")
    window.shot("preview")

    window.keys.press("Escape")
    window.click("- chrony", "chrony")
    window.keys.press("End")
    window.keys.type("-unsaved")
    expect(window.line("- chrony-unsaved", 1)).to_be_visible()
    window.run("Review Changes to Merged Results")
    expect(page.locator(".quick-input-message")).to_contain_text("git revision")
    window.keys.press("Enter")
    expect(window.line("+ config.os.packages.install[]: chrony-unsaved", 1)).to_be_visible()
    window.shot("review")

    window.group(0).locator(".codelens-decoration a").click()
    window.click("bootType: efi", "bootType", 1)
    window.keys.press("F12")
    expect(page.locator(".tab.active", has_text="one-disk.yaml")).to_be_visible()
    window.run("Compare Two Cells")
    for value in ("small", "amd64", "large", "amd64"):
        window.pick(value)
    expect(page.locator(".monaco-diff-editor .view-line", has_text="kiosk-wall-amd64").first).to_be_visible()
    window.shot("compare")


def test_a_profile_with_a_python_that_has_spaces_and_an_old_pygls(project, launch):
    environment = project.path("~/José’s python")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (packages / "pygls.py").write_text("raise ImportError('too old')")
    project.copy_example("agent/project").put("merge_core/__init__.py", "raise SystemExit")
    settings = {
        "mergeLs.python": str(environment / "bin" / "python"),
        "mergeLs.hereticHome": str(EXAMPLES / "agent" / "global"),
    }
    window = launch(".heretic/cli/reviewer.yaml", settings).ready()
    expect(window.hover("volumes:", "volumes", "Replace")).to_contain_text("a list of 2 items")
    window.shot("profile")
    window.keys.press("Escape")
    expect(window.hover("env:", "env", "REVIEW_TOKEN")).not_to_contain_text("not-a-real-token")
    window.open("claude-settings.json")
    window.ready().hover('"allow"', "allow", "Union")
    window.restart()


def test_an_untrusted_folder_is_checked_but_its_settings_run_nothing(project, launch):
    project.write("== image.yaml\nconfig: {a: {$unset: false}}\n")
    project.put("python", f"#!/bin/sh\ntouch '{project.path('ran')}'\n")
    project.path("python").chmod(0o755)
    project.put(
        ".vscode/settings.json",
        json.dumps({f"mergeLs.{name}": str(project.path("python")) for name in ("python", "serverPath")}),
    )
    window = launch("image.yaml", trusted=False)
    window.expect_errors(1)
    expect(window.page.locator(".statusbar-item", has_text="Restricted Mode")).to_be_visible()
    assert not project.path("ran").exists()


def test_without_a_fit_python_one_message_says_what_was_tried(project, launch):
    project.write("== image.yaml\n").put("~/old", "#!/bin/sh\necho 3 9 '\"/old\"'\n")
    project.path("~/old").chmod(0o755)
    window = launch("image.yaml", {"mergeLs.python": "~/old"})
    toast = window.page.locator(".notification-toast", has_text="merge-ls needs Python 3.11")
    expect(toast).to_contain_text("old (is Python 3.9)")
    expect(toast).to_have_count(1)
    window.shot("no-python")
    project.put(".vscode/settings.json", json.dumps({"mergeLs.python": "~/absent"}))
    expect(toast.filter(has_text="absent (not found)")).to_have_count(1)
