"""A parse that reuses the nodes of the file's last valid text equals a fresh one."""

import random

import pytest

from merge_core.base.text import Document
from merge_core.dialects.tailor.format.reading import PARSER_OPTIONS
from merge_core.syntax import yaml_events
from merge_core.syntax.nodes import Scalar
from merge_core.syntax.parse import parse
from tests.support.seeds import seeds

TEXT = """\
name: demo # a comment
defaults: &defaults
  a: 1
  b: [x, {y: http://z}]
  c: 3
  c: again
  d: 5
list:
- one
- key: value
  other: !tag "quoted
    over two lines"
  third: |+
    kept

  fourth:
  fifth: >-
    folded
     text
  last: *defaults
-
  - nested
  - items
  - in
  - a list
- - compact
  - list
- plain
  over two lines

# between
- é😀
- $unset
- end
? explicit
: value
empty:
config:
  os:
    packages:
      - a
      - b
      - c
      - d
      - e
      - f
    <<: *defaults
    hostname: h
tail: 1
"""
TYPED = [*"ab: -#'\"|>[]{},&*!?\t\n", "\n  ", "\n- ", ": ", "  ", "\n---\n", "*defaults", "\nk: v\n", "\r"]
TYPED += ["\n      - x", "\n    k:\n      - x", "\n  \n"]


def described(node):
    own = (node.kind, node.start, node.end, node.tag, node.special_syntax, node.size, node.height, node.in_flow)
    origin = node.origin and node.origin.start
    return (*own, origin, node.identity, getattr(node, "style", None), [described(inner) for inner in node.children()])


def parsed(path, text):
    document = Document(path, text)
    file = parse(document, PARSER_OPTIONS)
    pending = [file.root]
    for node in pending:
        assert node.document is document
        pending += node.children()
    return described(file.root), file.problem and (file.problem.cause, file.problem.span[1:])


@pytest.mark.parametrize("seed", seeds(2, of=20))
def test_after_any_edit_the_parse_is_a_fresh_one(seed):
    rng = random.Random(seed)
    clean = TEXT.replace("\n", rng.choice(["\n", "\r\n"]))
    text = clean
    for step in range(150):
        text = clean if rng.random() < 0.5 else text
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(["", *TYPED]) + text[start + rng.choice([0, 0, 1, 2, 20]) :]
        assert parsed("edited.yaml", text) == parsed(f"fresh{seed}-{step}.yaml", text), text


@pytest.mark.parametrize("key", ["?\n  key\n", "? inner: key\n", "? # why\n- key\n"])
def test_an_explicit_key_is_not_taken_for_the_start_of_an_entry(key):
    text = f"a: 1\nb: 2\n{key}c: 3\nd: 4\ne: 5\n"
    for number, edited in enumerate([text, text.replace("a: 1", "a: 6"), text, text.replace("c: 3", "c: 6")]):
        assert parsed("edited.yaml", edited) == parsed(f"fresh{number}{len(key)}.yaml", edited)


@pytest.mark.skipif(not yaml_events.HAS_C_PARSER, reason="Only the C parser reads a skeleton.")
def test_the_members_that_an_edit_leaves_alone_are_copied(monkeypatch):
    text = "".join(f"key{number}: value\n" for number in range(100))
    parsed("long.yaml", text)
    copied, moved = [], Scalar.moved
    monkeypatch.setattr(Scalar, "moved", lambda node, *rest: copied.append(node) or moved(node, *rest))
    parsed("long.yaml", text.replace("key50: value", "key50: other"))
    assert len(copied) > 180
