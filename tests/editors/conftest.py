"""These tests need real editors and Wine.

.ci/run installs them, and names them in MERGE_LS_CODE_SERVER, _NVIM, _HELIX and _WINDOWS_NODE.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import vscode
from tests.support.project import Project

VSIX = Path(__file__).resolve().parents[2] / "vscode-extension" / "merge-ls.vsix"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The folder that the built .vsix is installed in."""
    folder = tmp_path_factory.mktemp("vscode") / "install"
    command = [*vscode.command(os.environ["MERGE_LS_CODE_SERVER"], folder), "--install-extension", str(VSIX)]
    subprocess.run(command, env=vscode.environment(folder), check=True)
    return next((folder.parent / "extensions").glob("merge-ls.*"))


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=vscode.TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=vscode.BROWSER_FLAGS)


@contextmanager
def _page_on_new_server(browser, folder, settings, trusted=True, **variables):
    with (
        vscode.serving(os.environ["MERGE_LS_CODE_SERVER"], folder, settings, trusted, **variables) as address,
        browser.new_page(viewport=vscode.VIEWPORT) as page,
    ):
        yield page, address


class SharedWindow:
    """One window for all tests that need no settings of their own, because starting one takes longer than a test.

    Each test works in a new folder inside the window's, so it inherits no chosen cell and no undo history.
    """

    def __init__(self, browser, parent):
        self._browser, self._parent = browser, parent
        self._numbers = count(1)
        self._window = None
        self._stack = ExitStack()
        self._root = parent / "work"

    def new_folder(self):
        return self._root / f"case{next(self._numbers)}"

    def window_on(self, folder):
        if self._window is None:
            home = self._parent / f"shared{next(self._numbers)}"
            page, address = self._stack.enter_context(_page_on_new_server(self._browser, home, {}, HOME=str(home)))
            self._window = vscode.Window(page, address, self._root)
        self._window.root = folder
        return self._window

    def close(self):
        self._window = None
        self._stack.close()


@pytest.fixture(scope="session")
def shared_window(installed, browser):
    with closing(SharedWindow(browser, installed.parents[1])) as shared:
        yield shared


@pytest.fixture
def project(project, request):
    if "open_in_vscode" not in request.fixturenames:
        return project
    return Project(request.getfixturevalue("shared_window").new_folder())


@pytest.fixture
def open_in_vscode(shared_window, project, request):
    """Open a file of the project in the shared window. After a failure, the next test gets a new window."""
    failures = request.session.testsfailed
    yield lambda name: shared_window.window_on(project.root).open(name)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, project.root)
        with ExitStack() as unless_clean:
            unless_clean.callback(shared_window.close)
            window = shared_window.window_on(project.root)
            window.shot(f"end-of-{request.node.name}")
            if request.session.testsfailed == failures:
                window.close_all()
                unless_clean.pop_all()


@pytest.fixture
def launch(installed, browser, project, request):
    """Start a VS Code of the test's own. Its `settings_file` holds the settings, and may be rewritten."""
    with ExitStack() as stack:

        def launch(name, settings=None, trusted=True, opened=None):
            folder = installed.parents[1] / request.node.name
            page, address = stack.enter_context(_page_on_new_server(browser, folder, settings or {}, trusted))
            window = vscode.Window(page, address, project.root, name, opened)
            window.settings_file = folder / "data" / "Machine" / "settings.json"
            stack.callback(window.shot, f"end-of-{request.node.name}")
            return window

        yield launch
