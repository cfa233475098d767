"""What hover and `explain` say of a key is what `render` gives, cell by cell.

Their words are read back as a user would read them, and each path is followed through the rendered configs.
"""

import json
import random
import re

import pytest

from merge_core.ide.hover import hover

SEEDS = range(12)
FRAGMENTS = ["by-a/a1+a2", "by-a/a1", "by-a/a3", "by-b/b1", "by-b/b2", "by-a+b/a2+b1"]
KEYS = [
    *("os.hostname", "os", "os.packages.install", "os.packages.install[]", "os.packages.install[1]"),
    *("os.users", "os.users[]", "os.users[].uid", "os.users[0].uid", "os.users[name=ann].secondaryGroups"),
    *("storage.disks[].maxSize", "storage.disks[].partitions[].size", "storage.disks[0].partitions[id=esp].size"),
    *("scripts.postCustomization[].interpreter", "scripts.postCustomization[].content"),
]
ABSENT = object()


class Writer:
    """Images with named and nameless items, repeated names and templates, which merge without a fault."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def some(self, **makers):
        return {key: make() for key, make in makers.items() if self.random.random() < 0.7}

    def items(self, make):
        return [make() for _ in range(self.random.randint(0, 3))]

    def one_of(self, *values):
        return lambda: self.random.choice(values)

    def edited(self, make):
        def edit():
            items = self.items(make)
            edits = [{"$set": items}, {"$prepend": items}, {"$remove": self.items(make), "$append": items}]
            return self.random.choice([items, items, *edits, self.random.choice([items, "$unset"])])

        return edit

    def user(self):
        groups = self.one_of("wheel", "audio", "g-${b}")
        name = self.random.choice(["ann", "bob", "u-${a}", "u-a1"])
        return {"name": name, **self.some(uid=self.one_of(1, 2), secondaryGroups=lambda: self.items(groups))}

    def partition(self):
        return {"id": self.random.choice(["esp", "root", "var"]), **self.some(size=self.one_of("8M", "1G", "${p}"))}

    def disk(self):
        return self.some(maxSize=self.one_of("4G", "5G"), partitions=lambda: self.items(self.partition))

    def script(self):
        return self.some(interpreter=self.one_of("sh", "bash"), content=self.one_of("one", "two", "${a}"))

    def config(self):
        packages = self.edited(self.one_of("vim", "curl", "tar", "b1", "${b}"))
        system = self.some(
            hostname=self.one_of({"$set": "one"}, {"$set": "h-${p}"}, "$unset"),
            users=self.edited(self.user),
            packages=lambda: {"install": packages()},
        )
        return self.some(
            os=lambda: system,
            storage=lambda: {"disks": self.edited(self.disk)()},
            scripts=lambda: {"postCustomization": self.edited(self.script)()},
        )

    def files(self):
        excluded = self.random.choice([[], [{"a": "a3", "b": "b2"}]])
        image = {"name": "demo", "matrix": {"a": ["a1", "a2", "a3"], "b": ["b1", "b2"]}, "base": {"path": "b.img"}}
        image |= {"selectors": {"exclude": excluded}, "params": {"p": self.random.choice(["k", "${b}"])}}
        layers = {"image": image} | {name: {} for name in FRAGMENTS if self.random.random() < 0.6}
        return {f"{name}.yaml": json.dumps(own | {"config": self.config()}, indent=1) for name, own in layers.items()}


class Rendered:
    def __init__(self, project):
        self.cells = {(cell["axes"]["a"], cell["axes"]["b"]): cell for cell in project.render()}

    def named(self, words):
        """The cells that words such as `a=a1|a2, b=b1 or b=b2` stand for."""
        if words in ("all cells", "any cell"):
            return set(self.cells)
        clauses = [dict(part.split("=") for part in clause.split(", ")) for clause in words.split(" or ")]
        return {
            cell
            for cell in self.cells
            if any(all(cell["ab".index(axis)] in own.split("|") for axis, own in clause.items()) for clause in clauses)
        }

    def at(self, path, cell):
        value = self.cells[cell]
        for key, field, name, repeat, position in re.findall(r"(\w+)|\[(\w*)=([^]]*)](?:\[(\d)])?|\[(\d)]", path):
            if key:
                value = value.get(key, ABSENT) if isinstance(value, dict) else ABSENT
                continue
            items = value if isinstance(value, list) else []
            if name:
                items = [item for item in items if str(item.get(field) if field else item) == name]
            value = next(iter(items[int(repeat or position or 0) :]), ABSENT)
        return value


@pytest.fixture(params=SEEDS)
def rendered(request, project):
    for name, text in Writer(request.param).files().items():
        project.put(name, text)
    return Rendered(project)


CELLS = r"(all cells|any cell|[ab]=[\w|=, ]+?)"


def check_values(rendered, path, rows):
    told = {}
    for row in rows:
        value, words = re.fullmatch(rf"- (?:`(.*?)`|\*.*?\*) in {CELLS}(?: · .*)?", row).groups()
        for cell in rendered.named(words):
            told.setdefault(cell, set()).add(value)
    assert set(told) == set(rendered.cells)
    if not path.endswith("[]"):
        values = {cell: rendered.at(path, cell) for cell in told}
        assert told == {cell: {None if value is ABSENT else str(value)} for cell, value in values.items()}
        return
    named = set().union(*told.values()) - {None}
    for cell, values in told.items():
        items = rendered.at(path[:-2], cell)
        assert values == (named & set(() if items is ABSENT else items) or {None})


def names_in(value):
    if isinstance(value, dict):
        return set(value)
    items = value if isinstance(value, list) else []
    return {item.get("name") or item.get("id") if isinstance(item, dict) else item for item in items}


def check_collection(rendered, path, rows):
    """Each statement is true. Of a list of plain values, together they give what each cell has."""
    present = {cell for cell in rendered.cells if rendered.at(path, cell) is not ABSENT}
    cells, having, lacking, unset = present, {cell: set() for cell in present}, {}, set()
    for row in rows:
        if absent := re.fullmatch(rf"- \*[a-z ]+\* in {CELLS}", row):
            unset |= rendered.named(absent[1])
            continue
        words, verb, rest = re.fullmatch(r" *- (?:\*\*(?:all of )?(.*?)\*\* ?)?(\w*) ?(.*?)(?: · .*)?", row).groups()
        cells = rendered.named(words) if words else cells
        if verb in ("also", "orders", "too") or rest.startswith("…") or "parts of" in rest:
            continue
        # A path into a list starts with the list's own name.
        rest = rest.replace(f"`{path.rpartition('.')[2]}[", "`[")
        for clause in rest.split(", and "):
            listed, inner = re.fullmatch(r"(.*?)(?: (?:in|to) `(.*)`)?", clause).groups(default="")
            texts = re.findall("`(.*?)`", listed)
            for cell in cells:
                check_clause(rendered, f"{path}.{inner}", cell, verb, texts)
                if verb == "lacks":
                    lacking.setdefault(cell, set()).update(texts)
                else:
                    having[cell].update(texts)
    assert unset == set(rendered.cells) - present
    if path.endswith(("install", "Groups")) and not re.search("more|also", "".join(rows)):
        lacked = set().union(*lacking.values())
        for cell in present:
            assert having[cell] | (lacked - lacking.get(cell, set())) == set(rendered.at(path, cell))


def check_clause(rendered, path, cell, verb, texts):
    holder = rendered.at(path, cell)
    for text in texts:
        name, colon, value = text.partition(": ")
        if verb == "has" and not value.startswith(("[", "{")):
            assert str(rendered.at(f"{path}.{name}", cell)) == value
        elif isinstance(holder, dict) or not (colon or text.startswith(("[", "{"))):
            assert (name in names_in(holder)) == (verb != "lacks")


def test_hover(rendered, project):
    session = project.session()
    [analysis] = session.everything()
    for path, root in analysis.documents.items():
        text = root.document.text
        for word in re.compile(r'^ *"(?!\$\w)', re.MULTILINE).finditer(text, text.index('"config"') - 1):
            markdown = hover(session, path, word.end() - 1, str).markdown.replace("\\", "")
            for title, body in re.findall(r"^\*\*`(config.*?)`\*\*\n\n(.*?)(?=\n\n\*\*`|\Z)", markdown, re.M | re.S):
                body = body.partition("Displaced")[0]
                rows = re.findall("^ *- .*", body, re.MULTILINE)
                if body.startswith("Removes"):
                    continue
                if re.search("^(Set|Empty|\\d+ items?) in ", body, re.MULTILINE):
                    check_collection(rendered, title, rows)
                else:
                    check_values(rendered, title, rows)


def test_explain(rendered, project, run):
    for key in KEYS:
        status, out, _ = run("explain", ".", key, "--format", "json")
        # Where a key picks by position, each object speaks of the cells in which its item stands there.
        by_position = re.search(r"\[\d]", key)
        blocks = json.loads(out) if status == 0 else []
        assert len({block["at"] for block in blocks}) == len(blocks)
        told = {cell: [] for cell in rendered.cells}
        for block in blocks:
            cells = rendered.named(block["notSet"]) if "notSet" in block else set()
            assert all(rendered.at(block["at"], cell) is ABSENT for cell in cells)
            for entry in block["values"]:
                for cell in rendered.named(entry["cells"]):
                    assert rendered.at(block["at"], cell) == entry["value"]
                    told[cell].append(entry["value"])
                    cells.add(cell)
            assert by_position or cells == set(rendered.cells)
        for cell, values in told.items():
            assert sorted(map(str, values)) == sorted(map(str, every_value(rendered, f"config.{key}", cell)))


def every_value(rendered, key, cell):
    """`[]` picks every item, and a name picks every item that has it."""
    pick = re.search(r"\[(?:(\w+)=(\w+))?]", key)
    value = rendered.at(key[: pick.start()] if pick else key, cell)
    if value is ABSENT:
        return []
    if pick is None:
        return [value]
    picked = [n for n, item in enumerate(value) if not pick[1] or item[pick[1]] == pick[2]]
    keys = [f"{key[: pick.start()]}[{n}]{key[pick.end() :]}" for n in picked]
    return [found for inner in keys for found in every_value(rendered, inner, cell)]
