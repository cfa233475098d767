"""After any edits, an analysis equals that of a workspace which has never seen another text."""

import os
import random

import pytest

from merge_core.model.analysis import Settings
from merge_core.workspace.workspace import Workspace
from tests.benchmarks.make_image import make
from tests.support.images import AXES, FOLDER, FRAGMENTS, ROOT, Nowhere
from tests.support.seeds import seeds
from tests.support.styled import styled

HEAD = {"name": "demo", "matrix": AXES, "features": ["f"], "base": {"path": "b.img"}, "params": {"p": "k"}}
LISTS, MAPS = ["lib/list1.yaml", "lib/list2.yaml"], ["lib/map1.yaml", "lib/map2.yaml"]


class Author:
    """Writes layers that mostly merge without a problem: a key's first letter says what it holds."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.files = {"image.yaml": self.map(3)} | {name: self.map(3) for name in FRAGMENTS}
        self.files |= {name: self.items(includes=False) for name in LISTS}
        self.files |= {name: self.map(1, includes=False) for name in MAPS}
        self.styles = dict.fromkeys(self.files, seed)
        self.extras = {name: {} for name in self.files}

    def scalar(self):
        return self.rng.choice([1, "1", True, "x", "y", "${a}", "v${p}"])

    def items(self, includes=True):
        kinds = [self.scalar, self.scalar, lambda: {"id": self.scalar()}, lambda: {"id": {"$set": "x"}}]
        kinds += [lambda: {"$include": self.rng.choice(LISTS)}] * includes
        return [self.rng.choice(kinds)() for _ in range(self.rng.randrange(4))]

    def list(self, includes):
        def body():
            return (
                {"$include": self.rng.choice(LISTS)} if includes and self.rng.random() < 0.2 else self.items(includes)
            )

        edit = {name: body() for name in self.rng.sample(["$remove", "$prepend", "$append"], self.rng.randint(1, 3))}
        return self.rng.choice([body(), body(), edit, edit, {"$set": edit}, {"$replace": body()}])

    def map(self, depth, includes=True):
        keys = ["s1", "s2", "l1", "l2", *(["m1", "m2"] if depth > 1 else [])]
        return {key: self.value(key, depth, includes) for key in self.rng.sample(keys, self.rng.randrange(len(keys)))}

    def value(self, key, depth, includes):
        if self.rng.random() < 0.04:
            return "$unset"
        if key[0] == "s":
            return {"$set": self.scalar()}
        if key[0] == "l":
            return self.list(includes)
        inner = self.map(depth - 1, includes)
        return self.rng.choices([inner, {"$set": inner}, {"$include": self.rng.choice(MAPS)}], [12, 1, 2])[0]

    def edit(self, name):
        rng = self.rng
        self.extras[name] = {}
        if rng.random() < 0.3:
            self.styles[name] += 1
        elif name in LISTS:
            self.files[name] = self.items(includes=False)
        elif name in FRAGMENTS and rng.random() < 0.1:
            self.extras[name] = rng.choice([{"match": {"b": "b1"}}, {"config": 1}, {"config": {"m1": 1, "l1": 2}}])
        else:
            self.change(self.files[name], 1 if name in MAPS else 3, includes=name not in MAPS)

    def change(self, data, depth, includes):
        key = self.rng.choice(["s1", "s2", "l1", "l2", *(["m1", "m2"] * 2 if depth > 1 else [])])
        inner = data.get(key)
        if key[0] == "m" and isinstance(inner, dict) and "$" not in "".join(inner) and self.rng.random() < 0.8:
            self.change(inner, depth - 1, includes)
        elif key in data and self.rng.random() < 0.4:
            del data[key]
            if self.rng.random() < 0.5:
                data[key] = inner  # now it is the last
        else:
            data[key] = self.value(key, depth, includes)

    def text(self, name):
        data = self.files[name]
        if not name.startswith("lib/"):
            data = (HEAD if name == "image.yaml" else {}) | {"config": data} | self.extras[name]
        return styled(data, random.Random(self.styles[name]))


def lay_over(workspace, name, text):
    workspace.set_text(os.path.join(FOLDER, *name.split("/")), text)


def workspace_with(texts):
    workspace = Workspace(Settings(image_customizer=False), Nowhere())
    for name, text in texts.items():
        lay_over(workspace, name, text)
    return workspace


def everything_in(analysis):
    return (
        [of_write(analysis, write) for write in analysis.writes],
        of_slot(analysis, analysis.tree),
        [(d.span.path, d.span.start, d.message, [r.span.start for r in d.related]) for d in analysis.diagnostics],
        [(occurrence.symbol, occurrence.span.path, occurrence.span.start) for occurrence in analysis.occurrences],
    )


def of_node(analysis, node):
    if node is None:
        return None
    is_current = analysis.documents[node.document.path].document is node.document
    return node.document.path, is_current, node.start, node.end, node.kind, [of_node(analysis, v) for v in node.via]


def of_write(analysis, write):
    nodes = [of_node(analysis, node) for node in (write.key, write.node, write.value, *write.via)]
    masks = (
        write.cells,
        write.effective_cells,
        write.opens,
        [(overrider.order, cells) for overrider, cells in write.overridden_by],
    )
    layer = (write.layer.label, write.layer in analysis.layers)
    return write.order, write.slot.key_path(), nodes, masks, layer, write.verb, write.kind, write.template


def of_slot(analysis, slot):
    assert all(child.parent is slot for child in slot.below())
    below = [of_slot(analysis, child) for child in slot.below()]
    masks = (slot.cells, slot.maps, slot.lists)
    return slot.name, of_node(analysis, slot.key), masks, [write.order for write in slot.writes], below


@pytest.mark.parametrize("seed", seeds(1, of=4))
def test_after_any_edits_every_write_is_that_of_a_fresh_merge(seed):
    author = Author(seed)
    texts = {name: author.text(name) for name in author.files}
    workspace = workspace_with(texts)
    for _ in range(25):
        for name in author.rng.sample(list(texts), author.rng.choice([1, 1, 2])):
            author.edit(name)
            texts[name] = author.text(name)
            lay_over(workspace, name, texts[name])
        analysis = workspace.analysis(ROOT)
        assert everything_in(analysis) == everything_in(workspace_with(texts).analysis(ROOT))


def mistyped(text, rng):
    lines = text.splitlines(keepends=True)
    index = rng.randrange(len(lines))
    line = lines[index]
    lines[index] = rng.choice(["", line, line * 2, f"# moved\n{line}", f"{line[:-1]}x\n", f"{line[:-2]}\n"])
    return "".join(lines)


@pytest.mark.parametrize("seed", seeds(1, of=2))
def test_what_checks_remember_gives_the_diagnostics_of_a_fresh_analysis(project, seed):
    """With all checks on. Each edit has a slip of its own, so that problems come and go beside branches that stay."""
    make(project.root, "2x2")
    project.put("files/base-0.conf", "")
    workspace, rng = Workspace(), random.Random(seed)
    [root] = workspace.roots_in(str(project.root))
    clean = {path: node.document.text for path, node in workspace.analysis(root).documents.items()}
    for _ in range(40):
        path = rng.choice(sorted(clean))
        project.put(path, rng.choice([clean[path], mistyped(clean[path], rng)]))
        workspace.db.refresh_file(path)
        analysis = workspace.analysis(root)
        assert everything_in(analysis) == everything_in(Workspace().analysis(root))


TEXTS = {
    "image.yaml": "name: demo\nmatrix: {a: [a1, a2]}\nbase: {path: b}\nconfig: {os: {one: [x], two: [y]}}\n",
    "by-a/a1.yaml": "config: {os: {one: [z], two: [z]}}\n",
}


def typed(workspace, item):
    lay_over(workspace, "by-a/a1.yaml", f"config: {{os: {{one: [{item}], two: [z]}}}}\n")
    return workspace.analysis(ROOT)


def test_an_analysis_that_is_held_never_changes():
    workspace = workspace_with(TEXTS)
    held = workspace.analysis(ROOT)
    before = everything_in(held)
    for item in ("a", "ab", "abc", "abcd"):
        assert set(typed(workspace, item).writes).isdisjoint(held.writes)
    assert everything_in(held) == before


def test_checks_see_the_new_wording(project):
    """Each text differs from the one before last in a word. What checks kept of that one must not hide a problem."""
    make(project.root, "2x2")
    workspace = Workspace()
    [root] = workspace.roots_in(str(project.root))
    for name, old, new in [
        ("layouts/a0v1.yaml", "size: 2G", "size: 2X"),
        ("layouts/a0v1.yaml", "deviceId: part1", "deviceId: nowhere"),
        ("by-axis1/a1v1.yaml", "destination: /etc/demo/a1v1-0.conf", "destination: ''"),
        ("by-axis1/a1v1.yaml", "source: files/a1v1-0.conf", "source: ''"),
    ]:
        clean, messages = project.text(name), []
        for text in (clean, clean + "\n", clean.replace(old, new), clean + "\n", clean):
            project.put(name, text)
            workspace.db.refresh_file(str(project.root / name))
            assert everything_in(workspace.analysis(root)) == everything_in(Workspace().analysis(root))
            messages.append([found.message for found in workspace.analysis(root).diagnostics])
        assert messages[2] != messages[0] == messages[4]
