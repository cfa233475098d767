import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.text import Document
from merge_core.dialects.heretic.format import js_yaml
from merge_core.dialects.tailor.format.reading import PARSER_OPTIONS
from merge_core.model import emit
from merge_core.model.projection import Value, literal, plain
from merge_core.syntax import yaml_events
from merge_core.syntax.nodes import Refused, Timestamp
from merge_core.syntax.parse import parse


@pytest.fixture(params=["c", "pure"], autouse=True)
def parser(request, monkeypatch):
    monkeypatch.setattr(yaml_events, "HAS_C_PARSER", yaml_events.HAS_C_PARSER and request.param == "c")


def read(text, options=PARSER_OPTIONS):
    parsed = parse(Document("f.yaml", text), options)
    assert parsed.problem is None, parsed.problem
    return parsed.root


@pytest.mark.parametrize(
    ("text", "tailor", "heretic"),
    [
        ("yes", "yes", "yes"),
        ("TRUE", True, True),
        ("tRUE", "tRUE", "tRUE"),
        ("~", None, None),
        ("0644", "0644", 644),
        ("1_000", "1_000", 1000),
        ("-0x1F", -31, -31),
        ("22:22", "22:22", "22:22"),
        ("1.", 1.0, 1),
        ("-.5", -0.5, "-.5"),
        ("1e999", "1e999", math.inf),
        ("2024-02-31", "2024-02-31", Timestamp("2024-03-02T00:00:00.000Z")),
        ("!!str 12", "12", "12"),
        ("'12'", "12", "12"),
    ],
)
def test_scalar_typing(text, tailor, heretic):
    assert repr(read(text).value) == repr(tailor)
    assert repr(read(text, js_yaml.PARSER_OPTIONS).value) == repr(heretic)


def test_tailor_refuses_only_integers_of_65_to_128_bits():
    assert [type(read(str(2**bits)).value) for bits in (63, 64, 127, 128)] == [int, Refused, Refused, float]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a:\tb\t# c\nd: [e,\tf]\t\n", {"a": "b", "d": ["e", "f"]}),
        ("a: b\tc", {"a": "b\tc"}),
        ("a: |\t\n  b\n", {"a": "b\n"}),
        ("[http://x/y?z=1, a:b, {k: c:d}]", ["http://x/y?z=1", "a:b", {"k": "c:d"}]),
        ("[" + "a:b, " * 300 + "]", ["a:b"] * 300),
        ("- [/dev/sd?*]\n- {b: sd?*}", [["/dev/sd?*"], {"b": "sd?*"}]),
        ("[" + "a ? b, c :d, " * 60 + "]", ["a ? b", "c :d"] * 60),
        ("a: |\n \n  x\n", {"a": "\nx\n"}),
        ('{"a":1, "b":"c:d"}', {"a": 1, "b": "c:d"}),
        ("%YAML 1.2\n---\na: 1\n...\n", {"a": 1}),
        ("a: &x [1]\nb: *x\n", {"a": [1], "b": [1]}),
        ("a:\r\nb: |\r\n  x\r\n", {"a": None, "b": "x\n"}),
    ],
)
def test_reads_what_tailor_reads(text, value):
    assert plain(literal(None, read(text))) == value


@pytest.mark.parametrize(
    ("text", "underlined", "cause"),
    [
        ("a:\n\tb: 1\n", "\t", "tab as indentation"),
        ("a:\n    b: 1\n  c: 2\n", "c:", "does not line up"),
        ("a: 1\nhalf\nb: 2\n", "half", "has no `:`"),
        ('a: "open\nb: 2\n', '"open', "never closed"),
        ("a: [b, c\n", "[", "no closing `]`"),
        ("a: [${x}]\n", "${x}]", "needs quotes"),
        ("```yaml\na: 1\n```\n", "```yaml", "code fence"),
        ("a: *nowhere\n", "*nowhere", "no anchor"),
        ("a: &a [*a]\n", "*a", "inside the value"),
        ("a: 1\n---\nb: 2\n", "---", "second YAML document"),
        ("a: 😀\x07\n", "\x07", "U+0007"),
        ("a: 1\n<<<<<<< ours\nb: 1\n=======\nb: 2\n>>>>>>> theirs\n", "<<<<<<< ours", "conflict markers"),
    ],
)
def test_a_syntax_error_names_its_cause(text, underlined, cause):
    problem = parse(Document("f.yaml", text), PARSER_OPTIONS).problem
    assert (problem.code, problem.span.text) == ("yaml-syntax", underlined)
    assert cause in problem.cause


@pytest.mark.parametrize("text", ["a: 'x'\n\t\nb: [1]\n", "a: 'x'\r\n\t# why\r\nb:\r\n-\t1\r\n"])
def test_heretic_takes_tabs_that_tailor_refuses(text):
    assert plain(literal(None, read(text, js_yaml.PARSER_OPTIONS))) == {"a": "x", "b": [1]}
    assert parse(Document("f.yaml", text), PARSER_OPTIONS).problem.code == "yaml-syntax"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: x # \x1b[0m\n", "x"),
        ("# it\xe2\x80\x99s\na: x\n", "x"),
        ('a: "\x80"\n', "\ufffd"),
        ("%YAML 1.3\n---\na: x\n", "x"),
    ],
)
def test_heretic_takes_characters_and_versions_that_tailor_refuses(text, value):
    assert plain(literal(None, read(text, js_yaml.PARSER_OPTIONS))) == {"a": value}
    assert parse(Document("f.yaml", text), PARSER_OPTIONS).problem.code == "yaml-syntax"


@pytest.mark.parametrize("text", ["a: x\x80\n", "# \x07\na: ['\x1b']\n", "a: |\n  # \x1b\n", "a: x # \0\n"])
def test_heretic_refuses_unprintable_characters_in_values(text):
    problem = parse(Document("f.yaml", text), js_yaml.PARSER_OPTIONS).problem
    assert "does not allow the character" in problem.cause
    assert problem.span.text != "\x07"


def test_the_rest_of_a_broken_file_is_kept():
    root = parse(Document("f.yaml", "a: 1\nhalf\nb: [\nc: 2\n"), PARSER_OPTIONS).root
    assert plain(literal(None, root)) == {"a": 1, "c": 2}


TEXTS = st.text(st.sampled_from("ab01 :#-'\"\\\n\t,[]{}$~.é😀\x85\u2028\x1b"), max_size=8) | st.sampled_from(
    ["no", "1e3", "null"]
)
DATA = st.recursive(
    TEXTS | st.integers(-9, 9) | st.booleans() | st.none() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


ORIGIN = object()  # This stands in for the write that a value comes from.


def as_value(data):
    if isinstance(data, dict):
        return Value(ORIGIN, entries=[(read(emit.double_quoted(key)), as_value(inner)) for key, inner in data.items()])
    return Value(ORIGIN, items=[*map(as_value, data)]) if isinstance(data, list) else Value(ORIGIN, data)


@given(DATA)
def test_emitted_yaml_reads_back_the_same(data):
    value = as_value(data)
    block = "".join(f"{line.text}\n" for line in emit.lines(value, "k:", "  "))
    assert repr(plain(literal(None, read(block)))) == repr({"k": data})
    assert repr(plain(literal(None, read(emit.inline(value))))) == repr(data)
