"""The status line of slow commands."""

import io
import sys
import threading

import pytest

from merge_core.base import progress
from merge_ls.cli import check
from merge_ls.cli.main import main


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_status = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "Counting 2 of 3" in text:
            self.has_status.set()
        return super().write(text)

    def screen(self):
        """The lines as they look once each carriage return has taken effect."""
        lines = []
        for line in self.getvalue().split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return lines


@pytest.mark.parametrize("output", ["", "ok"])
def test_a_slow_command_shows_its_step_and_leaves_no_trace(monkeypatch, output):
    terminal = Terminal()

    def slow_command(options):
        for number in progress.counting([1, 2, 3], "Counting"):
            assert number != 2 or terminal.has_status.wait(60)
        if output:
            print(output)
        return 0

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("merge_ls.cli.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr(check, "run", slow_command)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(sys, "stderr", terminal)
    assert main(["check"]) == 0
    assert terminal.screen() == ([output, ""] if output else [""])


def test_nothing_is_shown_without_a_terminal(project, run, monkeypatch):
    project.copy_example("kiosk")
    monkeypatch.setattr("merge_ls.cli.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("The status line was started."))
    assert run("render").err == ""


def test_the_outermost_count_is_the_one_that_is_shown():
    steps = [
        progress.current_step()
        for _ in progress.counting("a", "Single")
        for _ in progress.counting("ab", "Outer")
        for _ in progress.counting(iter("ab"), "Inner", 2)
    ]
    assert steps == ["Outer 1 of 2"] * 2 + ["Outer 2 of 2"] * 2
    assert progress.current_step() is None
