"""Hovers are rendered by a Markdown parser, and read back as a user would read them."""

import json
import os
import random
import re

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from ruamel.yaml import YAML

from merge_core.base.cells import Axis, CellSpace, each, union
from merge_core.ide.hover import hover
from merge_core.workspace.reports import cell_json
from merge_core.workspace.session import Session
from tests.support.images import AXES, FOLDER, ROOT, workspace_of
from tests.support.seeds import seeds

WORDS = ["vim", "a b", "`x`", "``", "*y*", "[l](u)", "<b>", "a|b", "- z", "1", " pad ", "a, b", "and 3 more", "${a}", 7]
NAME = r'(?:"(?:[^"\\]|\\.)*"|[^\s,|=!()"]+)'
CONDITION = rf"({NAME})(!?)=({NAME}(?:\|{NAME})*)"
CLAUSE = rf"{CONDITION}(?:, {CONDITION})*"


def cells_named(words, space):
    """Parse a description of cells by a grammar in which a text has only one reading."""
    if words == "all cells":
        return space.selected
    alternative = rf"\({CONDITION}(?:, {CONDITION})*\)|{CONDITION}"
    if re.fullmatch(CLAUSE, words):
        clauses = [words]
    else:
        assert re.fullmatch(rf"(?:{alternative})(?: or (?:{alternative}))+", words), words
        clauses = [found[0] for found in re.finditer(alternative, words)]
    meant = 0
    for clause in clauses:
        cells = space.selected
        for axis, negated, listed in re.findall(CONDITION, clause):
            axis, *values = [json.loads(name) if name[0] == '"' else name for name in [axis, *re.findall(NAME, listed)]]
            assert not negated or len(values) == 1
            cells &= ~space.where(axis, *values) if negated else space.where(axis, *values)
        meant |= cells
    return meant


@pytest.mark.parametrize("seed", seeds(1, of=4))
def test_each_description_of_cells_parses_back_to_exactly_its_cells(seed):
    rng = random.Random(seed)
    names = ["x", "y", "1", "or", "x or y", "x|y", "x, b=y", "(x)", '"x"', "!x", "a=x", "", "x\\", "all cells"]
    exact = 0
    for _ in range(250):
        axes = [Axis(name, tuple(rng.sample(names, rng.choice([1, 2, 3, 7])))) for name in rng.sample(names, 3)]
        space = CellSpace(axes)

        def product(axes=axes, space=space):
            cells = space.every
            for name, values in rng.sample(axes, rng.randint(1, 3)):
                cells &= space.where(name, *rng.sample(values, rng.randint(1, len(values))))
            return cells

        space.selected = space.every & ~product() * rng.randint(0, 1) or space.every
        if not (cells := union(product() for _ in range(rng.randint(1, 4))) & space.selected):
            continue
        words = space.describe(cells)
        if counted := re.fullmatch(r"(\d+) of (\d+) cells, such as (.*)", words):
            assert [int(counted[1]), int(counted[2])] == [cells.bit_count(), space.selected.bit_count()]
            assert cells_named(counted[3], space) & cells == cells_named(counted[3], space) != 0
        else:
            assert cells_named(words, space) == cells, words
            exact += cells != space.selected
    assert exact > 50


def test_long_values_that_start_alike_are_not_described_alike():
    space = CellSpace([Axis("a", ("x" * 70 + "1", "x" * 70 + "2", "y"))])
    assert space.describe(1).startswith("1 of 3 cells")


def random_value(rng, depth):
    kind = rng.choice(["word", "word", "words", "list", "map"][: 5 if depth else 2])
    if kind == "word":
        return rng.choice([*WORDS, "long " * 30])
    if kind == "words":
        return [rng.choice(WORDS) for _ in range(rng.choice([0, 1, 4, 30, 81, 82, 120]))]
    members = [random_value(rng, depth - 1) for _ in range(rng.choice([0, 2, 5, 41, 45] if depth == 1 else [1, 3, 6]))]
    return members if kind == "list" else {f"k{number}": member for number, member in enumerate(members)}


def random_layers(rng):
    def config():
        items = [random_value(rng, rng.randint(0, 2)) for _ in range(rng.randint(0, 4))]
        return {
            "list": items + [rng.choice(WORDS)] * rng.choice([0, 2, 90]),
            "map": {"$set": {"m": random_value(rng, 2)}},
        }

    layers = {"image.yaml": {"name": "demo", "matrix": AXES, "base": {"path": "b"}, "config": config()}}
    return layers | {f"{name}.yaml": {"config": config()} for name in rng.sample(["by-a/a1", "by-a/a3", "by-b/b2"], 2)}


def text_of(node):
    return "".join(one.content for one in node.walk() if one.type in ("text", "code_inline"))


def assert_shown_or_counted(value, bullet_list):
    members = list(value.items() if isinstance(value, dict) else enumerate(value))
    for paragraph, *inner in (bullet.children for bullet in bullet_list.children):
        tokens = paragraph.children[0].children
        end = next((number for number, one in enumerate(tokens) if one.type == "link"), None)
        words = "".join(one.content for one in tokens[:end] if one.type == "text")
        assert inner or end is not None or words.startswith("…")  # each row of values has an origin
        for code in [one.content for one in tokens[:end] if one.type == "code_inline"]:
            key, member = members.pop(0)
            if inner:
                assert code == (f"{key}:" if isinstance(value, dict) else f"[{key}]")
                assert_shown_or_counted(member, *inner)
            elif size := re.search(r"\((\d+) (?:item|key)s?\)", words):
                assert len(member) == int(size[1])
            elif code.endswith("…"):
                assert member.startswith(code.rpartition('"')[2][:-1])
            else:
                assert YAML(typ="safe").load(code) == ({key: member} if isinstance(value, dict) else member)
        if more := re.search(r"and (\d+) more", words):
            assert len(members) >= int(more[1])
            del members[: int(more[1])]
    assert members == []


@pytest.mark.parametrize("seed", seeds(4, of=12))
def test_every_item_of_the_shown_cell_is_in_the_hover_or_counted(seed):
    rng = random.Random(seed)
    layers = random_layers(rng)
    session = Session(workspace_of(layers), {ROOT: None})
    [analysis] = session.everything()
    assert not analysis.failed
    for name in layers:
        path = os.path.join(FOLDER, *name.split("/"))
        chosen = rng.choice([None, rng.randrange(analysis.space.size)])
        session.choose(analysis, {} if chosen is None else analysis.space.coordinates(chosen))
        for key in ("config", "list", "map"):
            offset = re.search(rf'{key}"?:', analysis.documents[path].document.text).start()
            markdown = hover(session, path, offset, lambda _: "file").markdown
            blocks = SyntaxTreeNode(MarkdownIt().parse(markdown)).children
            _, headline, rows, *_ = [*(one for one in blocks if "does not use this line" not in text_of(one)), None]
            size, words = re.match(r"(\d+) (?:item|key)s? in (.*?) · ", text_of(headline)).groups()
            cells = cells_named(words, analysis.space)
            assert chosen is None or cells >> chosen & 1
            configs = [cell_json(analysis, cell)["config"] for cell in each(cells)]
            shown, *others = [config.get(key, config) for config in configs]
            assert (len(shown), others) == (int(size), [shown] * len(others))
            if shown:
                assert_shown_or_counted(shown, rows)
