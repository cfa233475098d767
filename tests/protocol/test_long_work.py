"""What is answered, and what waits, while an image is being merged or the workspace indexed."""

import sys
import time

import pytest

from tests.support.project import HEADER
from tests.support.wire import ERROR, TIMEOUT, WATCHING, Wire

# An image with the word "long" needs 0.3 s without being cancelled, which is several of a job's first time slices.
# An image with the word "slow" makes the file `merging`, and then takes until the test makes `released`.
SLOWED = """
import os, time
from merge_core.base import cancellation
from merge_core.workspace import workspace
from merge_ls.lsp import client, launch

def analyse(db, root, *rest, analyse=workspace._analyse):
    analysis = analyse(db, root, *rest)
    if "slow" in db.read(root.path).text and not os.path.exists("released"):
        open("merging", "w").close()
        while not os.path.exists("released"):
            cancellation.checkpoint()
            time.sleep(0.002)
    if "long" in db.read(root.path).text:
        for _ in range(60):
            cancellation.checkpoint()
            time.sleep(0.005)
    return analysis

workspace._analyse = analyse
client._QUIET_SECONDS = 0
launch.serve()
"""
IMAGE = f"{HEADER}config:\n  os: {{$include: ../shared.yaml}}\n"
REQUEST_CANCELLED, INVALID_REQUEST = -32800, -32600


@pytest.fixture
def wire(project):
    """A server that is in the middle of `huge`."""
    project.put("huge/image.yaml", f"{IMAGE}# slow\n")
    project.put("small/image.yaml", IMAGE)
    project.put("shared.yaml", "hostname: a\n")
    with Wire([sys.executable, "-c", SLOWED]) as wire:
        wire.start(project.root, WATCHING)
        while not project.path("merging").exists():
            wire.request("textDocument/hover", name_in(project, "small"))
        yield wire
        project.put("released", "")
    assert wire.logged(ERROR) == []


def name_in(project, image):
    return {
        "textDocument": {"uri": project.path(f"{image}/image.yaml").as_uri()},
        "position": {"line": 0, "character": 1},
    }


def test_other_images_are_served_meanwhile(wire, project):
    waiting = wire.ask("textDocument/hover", name_in(project, "huge"))
    assert "name" in wire.request("textDocument/hover", name_in(project, "small"))["result"]["contents"]["value"]
    small = project.path("small/image.yaml")
    wire.open(small, f"{IMAGE}name: twice\n")
    wire.until(lambda: wire.codes(small))
    project.put("released", "")
    assert "name" in wire.answer(waiting)["result"]["contents"]["value"]


def test_an_edit_overtakes_the_merge_of_its_older_text(wire, project):
    huge = project.path("huge/image.yaml")
    wire.open(huge, f"{IMAGE}name: twice\n")
    wire.until(lambda: wire.codes(huge))


def test_an_edit_waits_for_the_earlier_requests_about_its_document(wire, project):
    huge = project.path("huge/image.yaml")
    waiting = wire.ask("textDocument/hover", name_in(project, "huge"))
    wire.open(huge, f"\n{IMAGE}name: twice\n")
    wire.request("textDocument/hover", name_in(project, "small"))
    project.put("released", "")
    assert "name" in wire.answer(waiting)["result"]["contents"]["value"]
    wire.until(lambda: wire.codes(huge))


def test_shutdown_answers_the_waiting_requests(wire, project):
    waiting = [wire.ask("textDocument/hover", name_in(project, "huge")) for _ in range(2)]
    waiting.append(wire.ask("workspace/symbol", {"query": "demo"}))
    wire.request("shutdown", None)
    assert [wire.answer(request)["error"]["code"] for request in waiting] == [INVALID_REQUEST] * 3
    wire.notify("exit", None)
    assert wire.process.wait(TIMEOUT) == 0


@pytest.mark.parametrize("image", ["small", "huge"])
def test_a_long_analysis_finishes_under_a_stream_of_requests(project, image):
    huge = project.path("huge/image.yaml")
    project.put("huge/image.yaml", f"{HEADER}name: twice # long\n")
    project.put("small/image.yaml", HEADER)
    with Wire([sys.executable, "-c", SLOWED]) as wire:
        wire.start(project.root, WATCHING)
        give_up = time.monotonic() + TIMEOUT
        while not wire.codes(huge):
            assert time.monotonic() < give_up
            wire.ask("textDocument/hover", name_in(project, image))
            assert "result" in wire.request("textDocument/hover", name_in(project, "small"))


def test_requests_are_answered_and_progress_is_shown_while_a_workspace_is_indexed(project):
    for number in range(20):
        project.put(f"image{number:02}/image.yaml", f"{HEADER}name: twice{' # slow' * (number == 10)}\n")
    with Wire([sys.executable, "-c", SLOWED]) as wire:
        wire.start(project.root, {"window": {"workDoneProgress": True}})
        begun = wire.receive(lambda message: message.get("method") == "$/progress")
        assert begun["params"]["value"]["kind"] == "begin"
        while len(wire.diagnostics) < 10:
            hover = wire.request("textDocument/hover", name_in(project, "image19"))
            assert "name" in hover["result"]["contents"]["value"]
        assert len(wire.diagnostics) == 10
        project.put("released", "")
        wire.receive(lambda message: message.get("params", {}).get("value") == {"kind": "end"})
        assert len(wire.diagnostics) == 20


def test_a_waiting_request_can_be_cancelled(wire, project):
    waiting = wire.ask("textDocument/hover", name_in(project, "huge"))
    wire.notify("$/cancelRequest", {"id": waiting})
    assert wire.answer(waiting)["error"]["code"] == REQUEST_CANCELLED


def test_a_move_waits_for_every_includer(wire, project):
    move = {"oldUri": project.path("shared.yaml").as_uri(), "newUri": project.path("common.yaml").as_uri()}
    waiting = wire.ask("workspace/willRenameFiles", {"files": [move]})
    wire.request("textDocument/hover", name_in(project, "small"))
    project.put("released", "")
    changes = wire.answer(waiting)["result"]["documentChanges"]
    edited = {change["textDocument"]["uri"] for change in changes}
    assert edited == {project.path(f"{image}/image.yaml").as_uri() for image in ("huge", "small")}
