"""Real VS Code (code-server), driven through a browser."""

import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError, expect

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "json.schemaDownload.enable": False,
    "chat.disableAIFeatures": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "workbench.colorTheme": "Default Dark Modern",
    "security.workspace.trust.startupPrompt": "never",
    "search.quickOpen.includeHistory": False,
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "editor.fontFamily": "DejaVu Sans Mono",
    "editor.fontSize": 13,
    "editor.stickyScroll.enabled": False,
}
# The palette takes the focus, and cannot be opened while a dialog is.
KEYS = {
    "workbench.action.files.saveFiles": "F6",
    "workbench.action.closeAllGroups": "F7",
    "notifications.clearAll": "F8",
}
# A laptop's screen. With the explorer open, this leaves each of two editors about 50 characters.
VIEWPORT = {"width": 1280, "height": 800}
TIMEOUT_SECONDS = 60
BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
_CENTRE = "(element) => { const box = element.getBoundingClientRect(); return [box.x, box.y + box.height / 2]; }"


def command(prefix, folder):
    """conda's own wrapper splits paths at spaces, so its Node is called directly."""
    entry = [f"{prefix}/bin/node", f"{prefix}/share/code-server/out/node/entry.js"]
    folders = ["--user-data-dir", str(folder / "data"), "--extensions-dir", str(folder.parent / "extensions")]
    return [*entry, *folders, "--disable-telemetry", "--disable-update-check"]


def environment(folder):
    private = {f"XDG_{name}_HOME": str(folder / "xdg") for name in ("CONFIG", "DATA", "CACHE")}
    return {**os.environ, **private, "EXTENSIONS_GALLERY": "{}"}


@contextmanager
def serving(prefix, folder, settings, trusted=True, **variables):
    # Seen from the browser this is a remote machine, and paths count only in that machine's settings.
    for scope, values in (("User", SETTINGS), ("Machine", settings)):
        (folder / "data" / scope).mkdir(parents=True)
        (folder / "data" / scope / "settings.json").write_text(json.dumps(values))
    bindings = [{"command": name, "key": key} for name, key in KEYS.items()]
    (folder / "data" / "User" / "keybindings.json").write_text(json.dumps(bindings))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--bind-addr", address, "--auth", "none", "--disable-proxy", "--ignore-last-opened"]
    flags += ["--disable-workspace-trust"] * trusted
    with open(folder / "log", "wb") as log:
        arguments, variables = [*command(prefix, folder), *flags], environment(folder) | variables
        # The server outlives the test's own folder, and an extension host hangs if it starts in a deleted one.
        process = subprocess.Popen(arguments, cwd=folder, env=variables, stdout=log, stderr=log, start_new_session=True)
    try:
        for _ in range(600):
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/healthz").close()
                break
            except OSError:
                time.sleep(0.1)
        yield address
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def spaced(text):
    """The editor draws spaces as no-break ones."""
    return re.compile(r"\s+".join(map(re.escape, text.split())))


class Window:
    def __init__(self, page, address, root, name=None, opened=None):
        """Open the root as a folder, or else what `opened` says. Files are named from the root."""
        self.page, self.keys, self.root = page, page.keyboard, root
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        query = {"folder": root} if opened is None else opened
        if name:
            # Without the authority the tab would be another resource than the one that gets diagnostics.
            query["payload"] = json.dumps([["openFile", f"vscode-remote://{address}{root / name}"]])
        page.goto(f"http://{address}/?{urllib.parse.urlencode(query)}")
        page.wait_for_selector(".monaco-editor .view-line" if name else ".explorer-folders-view", state="attached")
        self.status = page.locator(".statusbar-item[id$='mergeLs.cell']")
        self.matrix = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(100)

    def save_all(self):
        def is_saved():
            self.keys.press("F6")
            return not self.page.locator(".tab.dirty").count()

        self.wait_until(is_saved)

    def close_all(self):
        self.keys.press("Escape")
        self.save_all()

        def is_closed():
            # A view that is still loading takes the focus, and passes no key on.
            self.page.locator(".part.statusbar").focus()
            self.keys.press("F8")
            self.keys.press("F7")
            return not self.page.locator(".editor-group-container .tab").count()

        self.wait_until(is_closed)

    def reload(self):
        with self.page.expect_navigation():
            self.run("Developer: Reload Window")
        return self.ready()

    def press_button(self, title):
        self.page.locator(".editor-actions").get_by_label(title).first.click()

    def ready(self):
        self.page.wait_for_selector(".codelens-decoration a")
        return self

    def restart(self):
        """The old server's code lens stays for a moment, so the log must show the new one's start first."""
        self.run("merge-ls: Show Log")
        self.page.locator(".panel").get_by_role("button", name="Clear Output").click()
        starts = self.page.locator(".panel .view-line", has_text="bundled")
        expect(starts).to_have_count(0)
        self.run("merge-ls: Restart Server")
        expect(starts).to_have_count(1)
        self.keys.press("Control+j")
        return self.ready()

    def group(self, number=0):
        return self.page.locator(".editor-group-container").nth(number)

    def line(self, text, group=0):
        return self.group(group).locator(".view-line", has_text=spaced(text)).first

    def point(self, line, word, group=0):
        """The middle of a word's second character, which may lie in any of the line's spans."""
        return self.line(line, group).evaluate(
            """(line, word) => {
                let index = line.textContent.replaceAll("\\u00a0", " ").indexOf(word) + Math.min(1, word.length - 1);
                const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
                while (texts.nextNode() && index >= texts.currentNode.length) index -= texts.currentNode.length;
                const range = new Range();
                range.setStart(texts.currentNode, index);
                range.setEnd(texts.currentNode, index + 1);
                const box = range.getBoundingClientRect();
                return [box.x + box.width / 3, box.y + box.height / 2];
            }""",
            word,
        )

    def click(self, line, word, group=0):
        """A click is lost while a tab is being restored, so this goes on until the cursor is there."""
        for _ in range(20):
            self.page.mouse.click(*self.point(line, word, group))
            self.page.wait_for_timeout(150)
            x, y = self.point(line, word, group)
            cursor = self.group(group).locator(".cursors-layer .cursor").first.evaluate(_CENTRE)
            if abs(cursor[0] - x) < 10 and abs(cursor[1] - y) < 6:
                return
            self.page.wait_for_timeout(550)  # or it would be a double click
        raise AssertionError(f"the cursor did not reach {word!r}")

    def retype(self, line, word, text):
        """Replace a word in the editor. VS Code can miss a change on disk in a folder that it has only just seen."""
        self.click(line, word)
        self.keys.press("Control+d")
        self.keys.insert_text(text)
        self.keys.press("Escape")

    def hover(self, line, word, showing):
        self.click(line, word)
        self.keys.press("Control+k")
        self.keys.press("Control+i")
        box = self.page.locator(".monaco-hover:visible", has_text=showing)
        expect(box).to_be_visible()
        return box

    def pick(self, text):
        self.page.locator(".quick-input-list .monaco-list-row", has_text=text).first.click()

    def run(self, title):
        self._choose(f">{title}", title)

    def open(self, name):
        self._choose(str(self.root / name), Path(name).name)
        self.expect_tab(Path(name).name)
        return self

    def _choose(self, typed, row):
        """An editor that is still opening takes the focus, which closes the list. Then it is opened again."""
        rows = self.page.locator(".quick-input-list .monaco-list-row", has_text=row)
        for _ in range(6):
            self.keys.press("F1")
            with suppress(TimeoutError):
                self.page.locator(".quick-input-box input").fill(typed, timeout=10_000)
                rows.first.click(timeout=10_000)
                return
        raise AssertionError(f"{row!r} was not offered")

    def expect_tab(self, name, group=0):
        expect(self.group(group).locator(".tab.active")).to_contain_text(name)

    def action(self, title):
        row = self.page.locator(".action-widget .monaco-list-row", has_text=title)
        none = self.page.locator(".monaco-editor-overlaymessage", has_text="No code actions")

        def is_offered():
            # VS Code's own request for the light bulb cancels this one if it starts in the meantime.
            if none.is_visible():
                self.keys.press("Escape")
                expect(none).to_be_hidden()
                self.keys.press("Control+.")
            return row.is_visible()

        self.keys.press("Control+.")
        self.wait_until(is_offered)
        # A sheet over the menu swallows clicks until the mouse has moved.
        box = row.bounding_box()
        self.page.mouse.move(box["x"] + 40, box["y"] + box["height"] / 2, steps=3)
        row.click()

    def expect_errors(self, count):
        expect(self.page.locator(".squiggly-error")).to_have_count(count)

    def shot(self, name):
        if folder := os.environ.get("MERGE_LS_SCREENSHOTS"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(folder) / f"{name}.png")
