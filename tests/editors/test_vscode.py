import json
import os
import shlex
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.support.project import EXAMPLES, HEADER
from tests.support.vscode import spaced


def test_squiggle_hover_fix_completion_and_definition(project, open_in_vscode):
    project.copy_example("kiosk")
    window = open_in_vscode("by-arch/arm64.yaml").ready()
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


def test_preview_picker_comparison_and_review(project, open_in_vscode):
    project.copy_example("kiosk").commit()
    window = open_in_vscode("by-tier/large.yaml").ready()
    page = window.page
    page.get_by_label("Open Merged Preview to the Side").click()
    expect(window.line("hostname: kiosk-wall-amd64", 1)).to_be_visible()
    expect(window.line("large.yaml:3", 1)).to_be_visible()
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
    window.press_button("Review Changes to Merged Results")
    expect(page.locator(".quick-input-message")).to_contain_text("git revision")
    window.keys.press("Enter")
    expect(window.line("+ config.os.packages.install[]", 1)).to_be_visible()
    window.shot("review")

    window.group(0).locator(".codelens-decoration a").click()
    window.expect_tab("merged.yaml", 1)
    window.press_button("Compare Two Cells")
    for value in ("small", "amd64", "large", "amd64"):
        window.pick(value)
    expect(page.locator(".monaco-diff-editor .view-line", has_text="kiosk-wall-amd64").first).to_be_visible()
    window.shot("compare")

    window.open("image.yaml").retype("tier: [small", "small", "tiny")
    page.locator(".tab", has_text="↔").click()
    expect(page.locator(".monaco-diff-editor .view-line", has_text=spaced("This cell is gone")).first).to_be_visible()


def test_a_new_user_is_led_from_the_walkthrough_to_a_preview(project, open_in_vscode):
    project.put("notes.yaml", "title: none of ours\n")
    window = open_in_vscode("notes.yaml")
    page = window.page
    window.run("merge-ls: Show Log")
    expect(page.locator(".panel .view-line", has_text="notes.yaml")).to_be_visible()
    window.keys.press("Control+j")
    expect(window.status).to_be_hidden()
    expect(page.get_by_label("Open Merged Preview to the Side")).to_have_count(0)

    window.run("merge-ls: Get Started")
    page.get_by_text("new tailor image", exact=True).click()
    page.locator(".quick-input-box input").fill(project.root.name)
    expect(page.locator(".quick-input-message")).to_contain_text("exists already")
    page.locator(".quick-input-box input").fill("first")
    expect(page.locator(".quick-input-message")).to_contain_text("The name of the image")
    window.keys.press("Enter")
    expect(window.status).to_contain_text("all 2 cells")

    window.close_all()
    window.run("merge-ls: Open Merged Preview")
    expect(window.line("hostname: demo-small", 1)).to_be_visible()
    window.close_all()
    image = (project.root.parent / "first").rename(project.path("first"))
    assert (image / "by-tier" / "large.yaml").exists() and project.diagnostics() == []


def test_a_plain_config_and_the_team_config_are_served_without_a_setting(project, open_in_vscode):
    project.put("vm.yaml", "os:\n  hostname: vm\n  packages:\n    install: [vim]\n")
    project.put("merge-ls.toml", "# Ours\n")
    window = open_in_vscode("vm.yaml").ready()
    window.hover("hostname: vm", "hostname", "/etc/hostname")
    window.keys.press("Escape")
    window.open("merge-ls.toml").click("# Ours", "Ours")
    window.keys.press("Control+End")
    window.keys.insert_text("exclude = 1")
    window.expect_errors(1)


def test_a_compose_project_and_its_env_file(project, open_in_vscode):
    project.write("""
        == compose.yaml
        services:
          web:
            image: nginx:${TAG}
        == compose.prod.yaml
        services:
          web:
            restart: always
        == .env
        TAG=stable
    """)
    window = open_in_vscode("compose.yaml").ready()
    expect(window.page.locator("#status\\.editor\\.mode")).to_have_text("Compose")
    window.press_button("Open Merged Preview to the Side")
    expect(window.line("image: nginx:stable", 1)).to_be_visible()
    window.click("image: nginx", "TAG")
    window.keys.press("F12")
    window.expect_tab(".env")
    window.retype("TAG=", "stable", "unsaved")
    expect(window.line("image: nginx:unsaved", 1)).to_be_visible()
    window.hover("TAG=", "TAG", "unsaved")
    window.shot("compose")


def test_each_folder_has_its_own_settings_on_a_python_with_spaces_and_an_old_pygls(project, launch):
    environment = project.path("~/José’s python")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (packages / "pygls.py").write_text("raise ImportError('too old')")
    project.copy_example("agent/project").put("merge_core/__init__.py", "raise SystemExit")
    project.put(".vscode/settings.json", json.dumps({"mergeLs.hereticHome": str(EXAMPLES / "agent" / "global")}))
    for name in ("checked", "unchecked"):
        project.put(f"~/{name}/image.yaml", f"{HEADER}config: {{os: {{hostname: a_b}}}}\n")
    project.put("~/unchecked/.vscode/settings.json", json.dumps({"mergeLs.configChecks": False}))
    folders = [{"path": str(project.path(name))} for name in ("~/checked", "~/unchecked", "")]
    project.put("~/all.code-workspace", json.dumps({"folders": folders}))
    settings = {"mergeLs.python": str(environment / "bin" / "python")}
    opened = {"workspace": project.path("~/all.code-workspace")}
    window = launch(".heretic/cli/reviewer.yaml", settings, opened=opened).ready()
    expect(window.hover("volumes:", "volumes", "Replace")).to_contain_text("2 items")
    window.shot("profile")
    window.keys.press("Escape")
    expect(window.hover("env:", "env", "REVIEW_TOKEN")).not_to_contain_text("not-a-real-token")
    window.open(".heretic/cli/claude-settings.json")
    window.ready().hover('"allow"', "allow", "Union")
    window.keys.press("Escape")
    window.keys.press("Control+Shift+M")
    invalid = window.page.locator(".markers-panel .monaco-list-row", has_text="invalid-config-value")
    expect(invalid).to_have_count(1)
    project.put("~/unchecked/.vscode/settings.json", "{}")
    expect(invalid).to_have_count(2)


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


def test_a_server_that_is_down_says_why_until_it_is_back(project, launch):
    """No folder is open, so the Claude settings file alone must start the extension."""
    project.copy_example("agent/project").put("~/old", "#!/bin/sh\necho 3 9 '\"/old\"'\n")
    note_id = f'[ "$1" = serve ] && echo $$ >> {shlex.quote(str(project.path("~/ids")))}'
    project.put("~/server", f'#!/bin/sh\n{note_id}\nexec {shlex.quote(sys.executable)} -m merge_ls "$@"\n')
    for name in ("~/old", "~/server"):
        project.path(name).chmod(0o755)
    window = launch(".heretic/cli/claude-settings.json", {"mergeLs.python": "~/old"}, opened={"ew": "true"})
    toast = window.page.locator(".notification-toast")
    expect(toast).to_contain_text("old (is Python 3.9)")
    expect(window.status).to_contain_text("merge-ls is down")
    window.shot("no-python")

    window.settings_file.write_text(json.dumps({"mergeLs.serverPath": sys.executable}))
    expect(toast.filter(has_text="Clear mergeLs.serverPath")).to_be_visible()
    home = str(EXAMPLES / "agent" / "global")
    window.settings_file.write_text(json.dumps({"mergeLs.serverPath": "~/server", "mergeLs.hereticHome": home}))
    window.ready()
    expect(toast).to_have_count(0)
    expect(window.status).to_be_hidden()

    ended = set()

    def end_the_newest_server():
        for process in set(project.text("~/ids").split()) - ended:
            ended.add(process)
            with suppress(ProcessLookupError):
                os.kill(int(process), signal.SIGKILL)
        return window.status.is_visible()

    window.wait_until(end_the_newest_server)
    window.shot("crashed")
    window.status.click()
    expect(toast).to_have_count(0)
    window.ready().hover('"allow"', "allow", "Union")
