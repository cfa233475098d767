"""The layer that edits YAML text, on its own. ruamel's loader is the judge of what a text means."""

import copy
import random

import pytest
from ruamel.yaml import YAML

from merge_core.base.edits import Refusal
from merge_core.base.text import Document, Span
from merge_core.editing import insertion, removal, reshaping, snippets, strings
from merge_core.editing.members import members_of, parse_as_written
from merge_core.editing.splice import applied
from tests.support.seeds import seeds
from tests.support.styled import comments_in, random_image, styled


def load(text):
    return YAML(typ="safe", pure=True).load(text)


def unshared(data):
    """A copy in which what aliases share is shared no longer."""
    if isinstance(data, dict):
        return {key: unshared(value) for key, value in data.items()}
    return [unshared(value) for value in data] if isinstance(data, list) else data


def every_member(members, path=()):
    for member in members:
        own = (*path, member.key.label if member.key else member.index)
        yield own, member
        yield from every_member(member.members(), own)


def member_at(text, *path):
    return dict(every_member(members_of(parse_as_written(Document("a.yaml", text)))))[path]


def holder(data, path):
    for step in path[:-1]:
        data = data[step]
    return data


def cases(seed):
    """Some members of a styled file, each with its text and a copy of its data."""
    rng = random.Random(seed)
    data = random_image(rng)["image.yaml"]["config"]
    text = styled(data, rng)
    found = list(every_member(members_of(parse_as_written(Document("a.yaml", text)))))
    for path, member in rng.sample(found, 8):
        yield text, unshared(data), path, member, rng


def attempt(text, edit):
    """The edited text. Only an anchor is a reason to refuse."""
    try:
        return applied(text, edit())
    except Refusal:
        assert "*a" in text
        return None


@pytest.mark.parametrize("seed", seeds(8, of=25))
def test_a_member_goes_and_its_comments_stay(seed):
    for text, data, path, member, _ in cases(seed):
        if result := attempt(text, lambda member=member: removal.remove_members([member])):
            del holder(data, path)[path[-1]]
            assert load(result) == data, text
            assert comments_in(result) == comments_in(text)


@pytest.mark.parametrize("seed", seeds(8, of=25))
def test_a_member_moves_to_another_file_with_its_comments(seed):
    for text, data, path, member, rng in cases(seed):
        other = {"first": {"list": ["a"], "map": {"k": "a\n\n"}, "none": None, "empty": {}}, "last": "b"}
        other_text = styled(other, rng)
        place = rng.choice(["map", "none", "empty", "new"] if member.key else ["list", "none", "new"])
        root = parse_as_written(Document("b.yaml", other_text))
        try:
            edits = insertion.insert_at(root, ["first", place], [snippets.copy_member(member)])
            edits += removal.remove_members([member], with_comments=True)
        except Refusal:
            assert "&a" in text + other_text
            continue
        left = applied(text, [edit for edit in edits if edit.span.path == "a.yaml"])
        arrived = applied(other_text, [edit for edit in edits if edit.span.path == "b.yaml"])

        value = holder(data, path).pop(path[-1])
        there = other["first"].get(place)
        other["first"][place] = {**(there or {}), path[-1]: value} if member.key else [*(there or []), value]
        assert load(left) == data, text
        assert load(arrived) == other, (text, other_text)
        assert comments_in(left + "\n" + arrived) == comments_in(text + "\n" + other_text)


@pytest.mark.parametrize("seed", seeds(8, of=25))
def test_a_member_gets_a_neighbour_a_new_value_or_a_wrapper(seed):
    for text, data, path, member, _ in cases(seed):
        snippet = snippets.entry_from_text("new", "1") if member.key else snippets.item_from_text("1")
        for insert, distance in ((insertion.insert_before, 0), (insertion.insert_after, 1)):
            if result := attempt(text, lambda insert=insert, member=member, snippet=snippet: insert(member, [snippet])):
                expected = copy.deepcopy(data)
                if member.key:
                    holder(expected, path)["new"] = 1
                else:
                    holder(expected, path).insert(path[-1] + distance, 1)
                assert load(result) == expected, text
        if "*a" in text:
            continue  # these two are meant to show through an alias
        old = holder(data, path)[path[-1]]
        results = [(reshaping.set_value(member, "2"), 2)]
        if member.key:
            results.append((reshaping.wrap_in_map(member, "$set"), {"$set": old}))
        for edits, value in results:
            holder(data, path)[path[-1]] = value
            assert load(applied(text, edits)) == data, text
            assert comments_in(applied(text, edits)) == comments_in(text)


def test_a_hash_in_a_string_is_no_comment():
    text = 'a: "x #y" # why\nb: 1\n'
    assert applied(text, removal.remove_members([member_at(text, "a")])) == "# why\nb: 1\n"


def test_which_comments_are_a_members_own():
    text = "# file\na:\n- x\n# - y\n# about b\nb: 1 # beside\n  # more\n\n# loose\n\nc: 2\n"
    own = {name: [comment.text for comment in member_at(text, name).comments] for name in "abc"}
    assert own == {"a": ["# - y"], "b": ["# about b", "# beside", "# more"], "c": []}


def test_an_alias_is_written_out_when_its_anchor_stays_behind():
    snippet = snippets.copy_member(member_at("a: &x {k: [1]}\nb:\n    c: *x # why\n", "b"))
    assert snippets.file_text([snippet]) == "b:\n    c: {k: [1]} # why\n"


@pytest.mark.parametrize(
    ("text", "new", "result"),
    [
        ("k: &r old # c\n", "new", "k: &r new # c\n"),
        ("k: old\n", "yes", 'k: "yes"\n'),
        ("k: [a/old]\n", "b, c", 'k: ["a/b, c"]\n'),
        ("k: a/old\n", "b, c", "k: a/b, c\n"),
        ("k: 'a old'\n", "it's", "k: 'a it''s'\n"),
        ('k: "old"\n', 'a="b"', 'k: "a=\\"b\\""\n'),
        ("k: |\r\n  old\r\n", "a\nb", "k: |\r\n  a\r\n  b\r\n"),
    ],
)
def test_a_string_is_spelt_for_its_place(text, new, result):
    start = text.index("old")
    assert applied(text, [strings.retyped(Span(Document("a.yaml", text), start, start + 3), new)]) == result
