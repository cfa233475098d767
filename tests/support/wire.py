"""A bare JSON-RPC client over a process's standard streams, for what a typed client would refuse to send."""

import json
import os
import queue
import shlex
import subprocess
import sys
import threading

# MERGE_LS_COMMAND puts another build under test, such as the extension's on Pyodide.
COMMAND = shlex.split(os.environ.get("MERGE_LS_COMMAND", "")) or [sys.executable, "-m", "merge_ls"]
SERVE = [*COMMAND, "serve", "--stdio"]  # The protocol tests replace its items, to start their servers sooner.
PUBLISH = "textDocument/publishDiagnostics"
AT_A_POSITION = ["hover", "definition", "references", "completion", "prepareRename", "rename"]
ON_A_DOCUMENT = ["documentLink", "inlayHint", "codeLens", "documentSymbol", "codeAction"]
WATCHING = {
    "workspace": {
        "applyEdit": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "workspaceEdit": {"resourceOperations": ["create", "rename"]},
    }
}
# What any editor of today supports. `Wire.start` adds it, unless a test says what its client supports in documents.
_DOCUMENT_CAPABILITIES = {
    "hover": {"contentFormat": ["markdown"]},
    "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
}
CREATED, CHANGED, DELETED = 1, 2, 3
ERROR, WARNING, INFO = 1, 2, 3
# Every wait ends as soon as its condition holds. This limit only turns a hang into a failure, even on a slow machine.
TIMEOUT = 120


class Wire:
    def __init__(self, command=SERVE, settings=None):
        self.settings = settings or {}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.messages, self.diagnostics, self.seen, self.requests = queue.SimpleQueue(), {}, [], 0
        self.responses, self.log = {}, []
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.stdin.close()
        try:
            self.process.wait(TIMEOUT)
        finally:
            self.process.kill()

    def _read(self):
        stream, length = self.process.stdout, 0
        for line in stream:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                self.messages.put(json.loads(stream.read(length)))
        stream.close()
        self.messages.put(None)

    def write(self, *bodies):
        self.process.stdin.write(b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies))
        self.process.stdin.flush()

    @staticmethod
    def encode(**message):
        return json.dumps({"jsonrpc": "2.0", **message}).encode()

    def notify(self, method, params):
        self.write(self.encode(method=method, params=params))

    def receive(self, wanted, timeout=TIMEOUT):
        """The next message that is wanted. Requests from the server are answered on the way."""
        while True:
            message = self.messages.get(timeout=timeout)
            assert message is not None, "the server has ended"
            self.seen.append(message.get("method"))
            if message.get("method") == PUBLISH:
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif message.get("method") == "window/logMessage":
                self.log.append(message["params"])
            elif message.get("method") == "workspace/configuration":
                sections = [self.settings.get(item.get("scopeUri")) for item in message["params"]["items"]]
                self.write(self.encode(id=message["id"], result=sections))
            elif "method" in message and "id" in message:
                self.write(self.encode(id=message["id"], result=None))
            elif "id" in message:
                self.responses[message["id"]] = message
            if wanted(message):
                return message

    def ask(self, method, params):
        """Sends a request without waiting, and returns its id."""
        self.requests += 1
        self.write(self.encode(id=self.requests, method=method, params=params))
        return self.requests

    def answer(self, request):
        """Return a request's response, which may have arrived while the test was waiting for something else."""
        self.until(lambda: request in self.responses)
        return self.responses.pop(request)

    def request(self, method, params):
        return self.answer(self.ask(method, params))

    def announce(self, path, kind):
        self.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": kind}]})

    def logged(self, level):
        return [entry["message"] for entry in self.log if entry["type"] == level]

    def codes(self, path):
        return [found["code"] for found in self.diagnostics.get(path.as_uri(), ())]

    def until(self, condition, timeout=TIMEOUT):
        if not condition():
            self.receive(lambda message: condition(), timeout)

    def start(self, folder, capabilities=None, **params):
        capabilities = {"textDocument": _DOCUMENT_CAPABILITIES, **(capabilities or {})}
        answer = self.request(
            "initialize", {"processId": None, "rootUri": folder.as_uri(), "capabilities": capabilities, **params}
        )
        self.notify("initialized", {})
        return answer

    def open(self, path, text):
        self.notify(
            "textDocument/didOpen",
            {"textDocument": {"uri": path.as_uri(), "languageId": "yaml", "version": 0, "text": text}},
        )

    def change(self, path, text, version):
        document = {"uri": path.as_uri(), "version": version}
        return self.encode(
            method="textDocument/didChange", params={"textDocument": document, "contentChanges": [{"text": text}]}
        )
