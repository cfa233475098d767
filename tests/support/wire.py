"""A bare JSON-RPC client over a process's standard streams, for what a typed client would refuse to send."""

import json
import queue
import subprocess
import sys
import threading


class Wire:
    def __init__(self, command=(sys.executable, "-m", "merge_ls", "serve"), settings=None):
        self.settings = settings or {}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.messages, self.diagnostics, self.seen, self.requests = queue.SimpleQueue(), {}, [], 0
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.stdin.close()
        try:
            self.process.wait(10)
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

    def write(self, *bodies):
        self.process.stdin.write(b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies))
        self.process.stdin.flush()

    @staticmethod
    def encode(**message):
        return json.dumps({"jsonrpc": "2.0", **message}).encode()

    def notify(self, method, params):
        self.write(self.encode(method=method, params=params))

    def receive(self, wanted, timeout=60):
        """The next message that is wanted. Requests from the server are answered on the way."""
        while True:
            message = self.messages.get(timeout=timeout)
            self.seen.append(message.get("method"))
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif message.get("method") == "workspace/configuration":
                sections = [self.settings.get(item.get("section")) for item in message["params"]["items"]]
                self.write(self.encode(id=message["id"], result=sections))
            elif "method" in message and "id" in message:
                self.write(self.encode(id=message["id"], result=None))
            if wanted(message):
                return message

    def request(self, method, params):
        self.requests += 1
        self.write(self.encode(id=self.requests, method=method, params=params))
        return self.receive(lambda message: "method" not in message and message["id"] == self.requests)

    def start(self, folder, capabilities=None, **params):
        answer = self.request(
            "initialize", {"processId": None, "rootUri": folder.as_uri(), "capabilities": capabilities or {}, **params}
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
