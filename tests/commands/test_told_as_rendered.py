"""What hover and `explain` say of a key is what `render` gives, cell by cell.

Their words are read back as a user would read them, and each path is followed through the rendered configs.
"""

import json
import random
import re
from collections import Counter

import pytest

from merge_core.ide.hover import hover
from tests.support.seeds import seeds

SEEDS = [*seeds(3, of=12), 32]
FRAGMENTS = ["by-a/a1+a2", "by-a/a1", "by-a/a3", "by-b/b1", "by-b/b2", "by-a+b/a2+b1"]
KEYS = [
    *("os.hostname", "os", "os.packages.install", "os.packages.install[]", "os.packages.install[1]"),
    *("os.users", "os.users[]", "os.users[].uid", "os.users[0].uid", "os.users[name=ann].secondaryGroups"),
    *("storage.disks[].maxSize", "storage.disks[].partitions[].size", "storage.disks[0].partitions[id=esp].size"),
    *("scripts.postCustomization[].interpreter", "scripts.postCustomization[].content"),
]
ABSENT = object()


class Writer:
    """Images with named and nameless items, repeated names and templates, which merge without a problem."""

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
        """The cells that words such as `(a=a1|a2, b=b1) or b=b2` stand for."""
        if words in ("all cells", "any cell"):
            return set(self.cells)
        clauses = [dict(part.split("=") for part in clause.strip("()").split(", ")) for clause in words.split(" or ")]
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


CELLS = r"(all cells|any cell|\(?[ab]=[\w|=, ()]+?)"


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


def flow(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(inner)}" for key, inner in value.items()) + "}"
    return f"[{', '.join(map(flow, value))}]" if isinstance(value, list) else str(value)


def bullets(text):
    """Each bullet's own line, with the text of the bullets inside it."""
    found = re.findall(r"^- (.*)((?:\n  .*)*)", text, re.MULTILINE)
    return [(line, inner.replace("\n  ", "\n")) for line, inner in found]


def check_whole(value, text):
    """Every entry or item stands in the text, in its order, or is counted as left out."""
    members = list(value.items() if isinstance(value, dict) else enumerate(value))
    for line, inner in bullets(text):
        line, _, origins = line.partition(" · ")
        assert origins or inner or line.startswith("…")
        for code in re.findall("`(.*?)`", line):
            key, member = members.pop(0)
            lead = f"{key}: " if isinstance(value, dict) else ""
            if inner:
                assert code == (lead.strip() or f"[{key}]")
                check_whole(member, inner)
            else:
                assert code == lead + flow(member) or (code[-1] == "…" and (lead + flow(member)).startswith(code[:-1]))
        if more := re.search(r"and (\d+) more$", line):
            assert len(members) >= int(more[1])
            del members[: int(more[1])]
    assert members == []


def check_collection(rendered, path, body):
    """The shown cell is given whole. Each difference is true, and those of a plain list give every other cell."""
    present = {cell for cell in rendered.cells if rendered.at(path, cell) is not ABSENT}
    absences = re.findall(rf"^- \*no[a-z ]+\* in {CELLS}$", body, re.MULTILINE)
    assert set().union(*map(rendered.named, absences)) == set(rendered.cells) - present
    headline = re.search(rf"^(?:Elsewhere: )?(\d+) (?:item|key)s? in {CELLS} · .*", body, re.MULTILINE)
    whole, _, others = body[headline.end() :].partition("Other cells")
    for cell in rendered.named(headline[2]):
        shown = rendered.at(path, cell)
        assert len(shown) == int(headline[1])
        check_whole(shown, whole)
    is_plain = path.endswith(("install", "Groups")) and "more" not in others
    items = {cell: Counter(shown if is_plain else ()) for cell in present}
    differing = set()
    for line, inner in bullets(others):
        if same := re.match(rf"\*the same\* in {CELLS} · ", line):
            assert all(unordered(rendered.at(path, c), path) == unordered(shown, path) for c in rendered.named(same[1]))
        if not (row := re.fullmatch(r"\*\*(.*?)\*\*(?:, besides the above,?)? ?(.*)", line)):
            continue
        for clause in [row[2]] if row[2] else [text for text, _ in bullets(inner)]:
            for cell in rendered.named(row[1]):
                differing.add(cell)
                check_clause(rendered, path, cell, clause.partition(" · ")[0], items[cell])
    for cell in present:
        assert not is_plain or +items[cell] == Counter(rendered.at(path, cell))
        assert (
            cell in differing
            or "more differences" in others
            or unordered(rendered.at(path, cell), path) == unordered(shown, path)
        )


def unordered(value, key):
    """The value without the order of packages and groups, which means nothing to the tool."""
    if isinstance(value, dict):
        return {name: unordered(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return sorted(value) if key.endswith(("install", "Groups")) else [unordered(item, "") for item in value]
    return value


def check_clause(rendered, path, cell, clause, items):
    clause = re.sub(rf"`{re.escape(path.rpartition('.')[2])}(?=\[)", "`", clause)  # a path into a list has its name
    if not (found := re.fullmatch(r"(adds|lacks|has) (`.*?)(?: (?:in|to) `(.*)`)?", clause)):
        return
    verb, listed, inner = found.groups(default="")
    holder = rendered.at(f"{path}.{inner}", cell)
    for text in re.findall("`(.*?)`", listed):
        text, _, copy = text.removesuffix(")").partition(" (copy ")
        name, colon, value = text.partition(": ")
        items[name] += 1 if verb == "adds" else -1
        if verb == "has":
            assert flow(rendered.at(f"{path}.{name}", cell)) == value
        elif isinstance(holder, dict):
            assert (name in holder) == (verb == "adds")
        elif not (colon or text.startswith(("[", "{"))):
            names = [flow(item) for item in holder] + [
                flow(v) for i in holder if isinstance(i, dict) for v in i.values()
            ]
            assert (names.count(name) >= int(copy or 1)) == (verb == "adds")


def test_hover(rendered, project):
    session = project.session()
    [analysis] = session.everything()
    for path, root in analysis.documents.items():
        text = root.document.text
        for word in re.compile(r'^ *"(?!\$\w)', re.MULTILINE).finditer(text, text.index('"config"') - 1):
            markdown = hover(session, path, word.end() - 1, str).markdown.replace("\\", "")
            for title, body in re.findall(r"^\*\*`(config.*?)`\*\*\n\n(.*?)(?=\n\n\*\*`|\Z)", markdown, re.M | re.S):
                body = body.partition("Overridden")[0]
                rows = re.findall("^ *- .*", body, re.MULTILINE)
                if body.startswith("Removes"):
                    continue
                if re.search(r"^(Elsewhere: )?\d+ (item|key)s? in ", body, re.MULTILINE):
                    check_collection(rendered, title, body)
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
