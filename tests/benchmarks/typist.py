"""Types in one file of a language server's workspace, and times the answers. The disk is never changed."""

import re
import statistics
import time
from pathlib import Path

from tests.benchmarks.keystrokes import keystrokes
from tests.support.wire import PUBLISH, Wire

CAPABILITIES = {"workspace": {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}}}
# With its stores off, yaml-language-server does not go to the network.
SETTINGS = {"yaml": {"validate": True, "schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False}}}
KEYSTROKES_IN_A_BURST = 10
PAUSE_SECONDS = 0.3


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


class Typist:
    """Starts a server, and opens the file with a syntax error, which every server reports."""

    def __init__(self, command, workspace, path):
        self.path, self.text, self.version = path, path.read_text(), 0
        started = time.perf_counter()
        self.wire = Wire(command, SETTINGS)
        self.wire.start(workspace, CAPABILITIES)
        self.wire.open(path, f"{self.text}\n]\n")
        self.wire.until(lambda: any(found["severity"] == 1 for found in self.wire.diagnostics.get(path.as_uri(), ())))
        self.start_seconds = time.perf_counter() - started

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.wire.__exit__(*failure)

    def edit(self, text):
        """Return the seconds until the first diagnostics of the new text arrive."""

        def is_answer(message):
            params = message["params"] if message.get("method") == PUBLISH else {}
            # yaml-language-server names no version, but publishes once for each edit.
            return params.get("uri") == self.path.as_uri() and params.get("version", self.version) == self.version

        self.version += 1
        message = self.wire.change(self.path, text, self.version)
        started = time.perf_counter()
        self.wire.write(message)
        self.wire.receive(is_answer)
        return time.perf_counter() - started

    def type_session(self, gap_seconds=0.02):
        """Type in bursts, so that the server's work in a pause is part of the run, and return each keystroke's time."""
        time.sleep(PAUSE_SECONDS)
        self.edit(self.text)
        times = []
        for number, text in enumerate(keystrokes(self.text)):
            time.sleep(PAUSE_SECONDS if gap_seconds and number % KEYSTROKES_IN_A_BURST == 0 else gap_seconds)
            times.append(self.edit(text))
        return times

    def hover_every_key(self, rounds):
        """Hover straight after an edit each time, so that nothing is remembered from the last hover."""
        times = []
        for line, text in list(enumerate(self.text.splitlines())) * rounds:
            if key := re.match(r"[ -]*(?=[\w$]+:)", text):
                self.edit(f"{self.text}# {self.version}\n")
                position = {"line": line, "character": key.end() + 1}
                started = time.perf_counter()
                params = {"textDocument": {"uri": self.path.as_uri()}, "position": position}
                assert self.wire.request("textDocument/hover", params)["result"]
                times.append(time.perf_counter() - started)
        return times

    def megabytes(self):
        status = Path(f"/proc/{self.wire.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
