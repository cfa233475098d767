"""These tests need real editors and Wine.

.ci/run installs them, and names them in MERGE_LS_CODE_SERVER, _NVIM, _HELIX and _WINDOWS_NODE.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import vscode

VSIX = Path(__file__).resolve().parents[2] / "vscode-extension" / "merge-ls.vsix"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The folder that the built .vsix is installed in."""
    folder = tmp_path_factory.mktemp("vscode") / "install"
    command = [*vscode.command(os.environ["MERGE_LS_CODE_SERVER"], folder), "--install-extension", str(VSIX)]
    subprocess.run(command, env=vscode.environment(folder), check=True)
    return next((folder.parent / "extensions").glob("merge-ls.*"))


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=vscode.BROWSER_FLAGS)


@pytest.fixture
def launch(installed, browser, project, request):
    with ExitStack() as stack:

        def launch(name, settings=None, trusted=True):
            folder = installed.parents[1] / request.node.name
            address = stack.enter_context(
                vscode.serving(os.environ["MERGE_LS_CODE_SERVER"], folder, settings or {}, trusted)
            )
            page = stack.enter_context(browser.new_page(viewport={"width": 1400, "height": 800}))
            page.set_default_timeout(60_000)
            window = vscode.Window(page, address, project.root, name)
            stack.callback(window.shot, f"end-of-{request.node.name}")
            return window

        yield launch
