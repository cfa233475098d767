"""The server finds what `check` finds, whatever its client reports, and a change costs no new search."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from merge_core.db.sources import Disk
from merge_core.workspace.session import Session
from merge_core.workspace.tracker import RootTracker
from merge_core.workspace.workspace import Workspace
from tests.support.project import HEADER
from tests.support.wire import CHANGED, CREATED, DELETED, TIMEOUT, WATCHING, Wire

BROKEN = f"{HEADER}config: {{os: {{$include: missing.yaml}}}}\n"
NO_POLLING = "scheduler._POLL_SECONDS = 3600"
ENDLESS_SEARCH = "import itertools; scheduler.Scheduler._poll_folders = lambda self: itertools.repeat(None)"


def server_with(change):
    return Wire([sys.executable, "-c", f"from merge_ls.lsp import launch, scheduler; {change}; launch.serve()"])


def start(wire, project, capabilities=WATCHING):
    wire.start(project.root, capabilities)
    wait_for_indexing(wire)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def wait_for_indexing(wire):
    wire.request("workspace/symbol", {"query": "nothing"})


def test_an_image_that_is_created_empty_is_found_by_its_events(project):
    path = project.path("new/image.yaml")
    with server_with(NO_POLLING) as wire:
        start(wire, project)
        save(path, "")
        wire.announce(path, CREATED)
        wait_for_indexing(wire)
        save(path, BROKEN)
        wire.announce(path, CHANGED)
        wire.until(lambda: wire.codes(path))


def test_a_link_to_an_image_is_found_by_its_event(project):
    project.put("~/outside/image.yaml", BROKEN)
    with server_with(NO_POLLING) as wire:
        start(wire, project)
        project.path("link").symlink_to(project.path("~/outside"), target_is_directory=True)
        wire.announce(project.path("link"), CREATED)
        wire.until(lambda: wire.codes(project.path("~/outside/image.yaml")))


def test_a_client_that_announces_watching_and_reports_nothing(project):
    path = project.path("deep/down/image.yaml")
    with Wire() as wire:
        start(wire, project)
        save(path, BROKEN)
        wire.until(lambda: wire.codes(path))
        shutil.rmtree(project.path("deep"))
        wire.until(lambda: not wire.codes(path))
        # What was a folder is a file now, and then a folder again.
        project.put("deep", "")
        project.put("other/image.yaml", BROKEN)
        wire.until(lambda: wire.codes(project.path("other/image.yaml")))
        project.path("deep").unlink()
        save(path, BROKEN)
        wire.until(lambda: wire.codes(path))


def test_known_files_are_followed_however_long_the_search_takes(project):
    project.put("image.yaml", BROKEN)
    path = project.path("image.yaml")
    with server_with(ENDLESS_SEARCH) as wire:
        start(wire, project, {})
        wire.until(lambda: wire.codes(path))
        project.put("missing.yaml", "hostname: a\n")
        wire.until(lambda: not wire.codes(path))


def test_a_buffer_whose_file_has_gone_has_no_problems(project):
    project.put("image.yaml", HEADER)
    old, new = project.path("by-tier/large.yaml"), project.path("by-size/large.yaml")
    save(new, "config: {}\n")
    with Wire() as wire:
        start(wire, project)
        wire.open(new, "config: {}\n")
        wire.until(lambda: wire.codes(new))
        new.parent.rename(old.parent)
        wire.announce(new.parent, DELETED)
        wire.announce(old.parent, CREATED)
        wire.until(lambda: not any(wire.diagnostics.values()))


class CountingDisk(Disk):
    def __init__(self):
        super().__init__()
        self.listed = set()

    def entries(self, folder):
        self.listed.add(folder)
        return super().entries(folder)


def test_a_change_lists_no_folders_but_its_own_and_those_above(project):
    project.put("one/image/image.yaml", HEADER)
    for number in range(20):
        project.put(f"one/src/{number}/a.txt", "")
        project.put(f"two/src/{number}/a.txt", "")
    for folder in project.root.rglob("*"):
        os.utime(folder, (0, 0))  # a folder that has just changed is not trusted to stay the same
    disk = CountingDisk()
    tracker = RootTracker(Session(Workspace(source=disk)), disk.folder_stamp)

    def listed_to_catch_up():
        list(tracker.index.poll())
        while not tracker.index.is_current:
            tracker.index.scan_next_folder()
        tracker.update_roots()
        listed, disk.listed = disk.listed, set()
        return {Path(folder) for folder in listed}

    tracker.add_folder(str(project.path("one")))
    tracker.add_folder(str(project.path("two")))
    assert len(listed_to_catch_up()) > 40
    assert listed_to_catch_up() == set()
    tracker.remove_folder(str(project.path("two")))
    assert listed_to_catch_up() == set()
    project.put("one/src/7/new.json", "{}")
    tracker.changed_on_disk([], created=[str(project.path("one/src/7/new.json"))])
    assert listed_to_catch_up() <= set(project.path("one/src/7/new.json").parents)
    assert [root.path for root in tracker.session.roots] == [str(project.path("one/image/image.yaml"))]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_removes_the_previews(project, name):
    project.put("image.yaml", HEADER)
    with Wire() as wire:
        start(wire, project)
        target = {"uri": project.path("image.yaml").as_uri()}
        answer = wire.request("workspace/executeCommand", {"command": "merge-ls.preview", "arguments": [target]})
        preview = Path(to_fs_path(answer["result"]["uri"]))
        assert preview.exists()
        wire.process.send_signal(getattr(signal, name))
        wire.process.wait(TIMEOUT)
        assert not preview.parents[1].exists()
