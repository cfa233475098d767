"""Whatever a user and other programs do, each request is answered, and the server ends up equal to a fresh `check`."""

import contextlib
import json
import queue
import random
import shutil
import subprocess

import pytest

from tests.support.project import EXAMPLES
from tests.support.seeds import seeds
from tests.support.wire import AT_A_POSITION, CHANGED, COMMAND, CREATED, DELETED, ERROR, ON_A_DOCUMENT, WATCHING, Wire

REQUEST_FAILED = -32803
PIECES = [
    *("\n", "\n  ", ": ", "- ", "[", "]", "{", "}", '"', "#", "&a ", "*a", "!t ", "|", "\t", "😀", "\u2028", "\r\n"),
    *(",", "$set: ", "$unset", "$remove: [chrony]", "$include: image.yaml", "${", "${arch}", "match: {arch: arm64}\n"),
    *("large", "fragments:\n  - config: {a: 1}\n", "<<: ", "? ", "null", "secrets:\n  A: b\n", "\ud83d"),
]
BROKEN_IMAGE = "name: {name}\nconfig: {{os: {{$include: missing.yaml}}}}\n"


class User:
    """Each method does one random thing. `telling` is the share of the changes on disk that the editor reports."""

    def __init__(self, project, wire, rng, telling):
        self.project, self.wire, self.rng, self.telling = project, wire, rng, telling
        files = sorted(project.root.parent.rglob("*"))
        self.clean = {path: path.read_text() for path in files if path.suffix in (".yaml", ".json")}
        self.buffers = {}
        self.count = 0

    def number(self):
        self.count += 1
        return self.count

    def tell(self, path, kind):
        if self.rng.random() < self.telling:
            self.wire.announce(path, kind)

    def any_file(self):
        return self.rng.choice(list(self.clean))

    def any_folder(self):
        folders = [path for path in self.project.root.rglob("*") if path.is_dir() and not path.is_symlink()]
        return self.rng.choice([self.project.root, *sorted(folders)])

    def mutated(self, path):
        text = self.rng.choice([self.clean[path], self.buffers.get(path, self.clean[path])])
        start = self.rng.randint(0, len(text))
        end = start + self.rng.choice([0, 0, 1, 5, 30])
        return text[:start] + self.rng.choice([*PIECES, *[""] * 8]) + text[end:]

    def save(self, path, text):
        kind = CHANGED if path.exists() else CREATED
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
        self.tell(path, kind)

    def type(self):
        path = self.any_file()
        text = self.mutated(path)
        if path in self.buffers:
            self.wire.write(self.wire.change(path, text, self.number()))
        else:
            self.wire.open(path, text)
        self.buffers[path] = text

    def close(self):
        path = self.any_file()
        if self.buffers.pop(path, None) is not None:
            self.wire.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def write_file(self):
        path = self.any_file()
        self.save(path, self.mutated(path))

    def empty_file(self):
        self.save(self.any_file(), "")

    def delete_file(self):
        path = self.any_file()
        path.unlink(missing_ok=True)
        self.tell(path, DELETED)

    def create_image(self):
        """It starts empty, as one from an editor's "New File" does."""
        name = f"new{self.number()}"
        path = self.any_folder() / name / "image.yaml"
        self.clean[path] = BROKEN_IMAGE.format(name=name)
        self.save(path, "")
        self.ask()
        self.save(path, self.clean[path])

    def link_folder(self):
        name = f"link{self.number()}"
        target = self.any_folder()
        if self.rng.random() < 0.5:
            target = self.project.root.parent / "outside" / name
            target.mkdir(parents=True)
            (target / "image.yaml").write_text(BROKEN_IMAGE.format(name=name))
        link = self.any_folder() / name
        with contextlib.suppress(OSError):  # on Windows, not every user may make links
            link.symlink_to(target, target_is_directory=True)
            self.tell(link, CREATED)

    def rename_folder(self):
        old = self.any_folder()
        if old == self.project.root:
            return
        new = old.with_name(f"moved{self.number()}")
        old.rename(new)
        for path in [path for path in self.clean if path.is_relative_to(old)]:
            self.clean[new / path.relative_to(old)] = self.clean[path]
        self.tell(old, DELETED)
        self.tell(new, CREATED)

    def empty_folder(self):
        folder = self.any_folder()
        if folder.name.startswith(("new", "moved")):
            shutil.rmtree(folder)
            self.tell(folder, DELETED)
            # Windows keeps a deleted folder for as long as the server is listing it.
            folder.mkdir(exist_ok=True)
            self.tell(folder, CREATED)

    def ask(self):
        path = self.any_file()
        document = {"uri": path.as_uri()}
        lines = self.buffers.get(path, self.clean[path]).count("\n")
        place = {"line": self.rng.randint(0, lines + 1), "character": self.rng.randint(0, 22)}
        params = {"textDocument": document, "position": place, "range": {"start": place, "end": place}}
        params |= {"newName": "new", "context": {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1}}
        requests = [(f"textDocument/{name}", params) for name in AT_A_POSITION + ON_A_DOCUMENT]
        requests += [
            ("workspace/symbol", {"query": self.rng.choice("aeo")}),
            ("workspace/willRenameFiles", {"files": [{"oldUri": path.as_uri(), "newUri": f"{path.as_uri()}2"}]}),
            ("workspace/executeCommand", {"command": "merge-ls.cells", "arguments": [document]}),
            ("workspace/executeCommand", {"command": "merge-ls.preview", "arguments": [document]}),
        ]
        for request in self.rng.sample(requests, 5):
            answer = self.wire.request(*request)
            assert "result" in answer or answer["error"]["code"] == REQUEST_FAILED, (request, answer)

    def save_all(self):
        for path, text in self.buffers.items():
            text = text.encode(errors="replace").decode()
            self.wire.write(self.wire.change(path, text, self.number()))
            self.save(path, text)


WEIGHTS = {
    User.ask: 40,
    User.type: 25,
    User.close: 15,
    User.write_file: 5,
    User.delete_file: 2,
    User.empty_file: 2,
    User.create_image: 3,
    User.link_folder: 2,
    User.rename_folder: 1,
    User.empty_folder: 1,
}


@pytest.mark.parametrize("seed", seeds(1, of=5))
def test_random_edits_events_and_requests(project, seed):
    telling = [0.5, 1, 1, 0, 0.5][seed]
    rng = random.Random(seed)
    shutil.copytree(EXAMPLES / "kiosk", project.path("ws/kiosk"))
    shutil.copytree(EXAMPLES / "agent" / "project", project.path("app"))
    shutil.copytree(EXAMPLES / "agent" / "global", project.path("~/.heretic"))
    project.put("ws/tailor.yaml", "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: c}]}\n")
    project.put("ws/user/image.yaml", "name: user\nbase: {image: kiosk, output: vhdx, cell: {tier: large}}\n")
    with Wire() as wire:
        user = User(project, wire, rng, telling)
        wire.start(project.root, WATCHING)
        for action in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=400 if seed else 120):
            action(user)
        user.save_all()
        # By the build under test, since the two YAML parsers word some problems differently.
        checked = subprocess.run([*COMMAND, "check", "--format", "json"], capture_output=True)
        fresh = sorted(
            (project.path(found["file"]).resolve().as_uri(), found["line"], found["code"], found["message"])
            for found in json.loads(checked.stdout)
        )

        def shown():
            return sorted(
                (uri, found["range"]["start"]["line"] + 1, found["code"], found["message"])
                for uri, own in wire.diagnostics.items()
                for found in own
            )

        with contextlib.suppress(queue.Empty):
            wire.until(lambda: shown() == fresh)
        assert shown() == fresh
        assert wire.logged(ERROR) == []
