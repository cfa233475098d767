"""Each row of the tables of strategies, by its result. The results are written out, and not taken from the tables."""

import json

import pytest

PATH_FIELDS = ("mcp_file", "claude_settings", "opencode_settings", "kilocode_mcp_settings")
GLOBAL, LOCAL = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml"


def merged(project, inherited, local):
    project.put(GLOBAL, f"image: base\nrunner: docker\n{inherited}")
    project.put(LOCAL, local)
    [profile] = project.render(show_secrets=True)
    return profile


@pytest.mark.parametrize(
    ("field", "inherited", "local", "result"),
    [
        ("workdir", "/a", "/b", "/b"),
        ("workdir", "/a", "null", None),
        ("agent_type", "claude", "kilocode-cli", "kilocode-cli"),
        ("volumes", "[{source: /a, target: /b}]", "[]", []),
        ("env", "{A: a, B: b}", "{B: c, C: on}", {"A": "a", "B": "c", "C": "on"}),
        ("env", "{A: a}", "null", {"A": "a"}),
        ("env", "{<<: [{A: a}, {A: z, B: z}], B: b}", "{}", {"A": "a", "B": "b"}),
        (
            "extra",
            '{ports: ["1"], labels: {a: b}}',
            '{ports: ["2"], labels: {c: d}}',
            {"ports": ["2"], "labels": {"a": "b", "c": "d"}},
        ),
        ("extra", "{labels: {a: b}}", "{labels: null}", {"labels": None}),
        (
            "ssh",
            "{host: h, presets: [go]}",
            "{presets: [rust], port: 022}",
            {"host": "h", "presets": ["rust"], "port": 22},
        ),
        (
            "compose",
            "{services: {a: {b: 1, c: [1]}}}",
            "{services: {a: {c: [2]}}}",
            {"services": {"a": {"b": 1, "c": [2]}}},
        ),
        ("compose", "{services: {a: [x]}}", "{services: {a: {b: 1}}}", {"services": {"a": ["x"]}}),
        ("git", "{author_name: a, author_email: b}", "{author_name: c}", {"author_name": "c", "author_email": "b"}),
        ("secrets", "{A: $A, B: $B}", "{B: $C}", {"A": "$A", "B": "$C"}),
        ("tool_backends", "{ready_timeout: 5}", "{sidecars: []}", {"ready_timeout": 5, "sidecars": []}),
        ("compose", "{networks: {n: {}}}", "{volumes: {v: {}}}", {"networks": {"n": {}}, "volumes": {"v": {}}}),
        ("ssh", "{host: h, x-own: {a: 1}}", "{x-own: {b: 2}}", {"host": "h", "x-own": {"b": 2}}),
        ("git", "{x-own: {a: 1}}", "{x-own: {b: 2}}", {"x-own": {"b": 2}}),
        ("tool_backends", "{x-own: {a: 1}}", "{x-own: {b: 2}}", {"x-own": {"b": 2}}),
        ("env", "{A: {a: 1}}", "{A: text}", {"A": "text"}),
        ("extra", "{labels: {a: {b: 1}}}", "{labels: {a: {c: 1}}}", {"labels": {"a": {"c": 1}}}),
        ("extra", "{port_presets: [web]}", "{port_presets: [db]}", {"port_presets": ["db"]}),
        ("extra", "{capabilities: [A], user: u}", "{capabilities: [B]}", {"capabilities": ["B"], "user": "u"}),
        ("command", "[a]", "[b]", ["b"]),
        ("mcp", "[{name: a, command: a}]", "[{name: b, command: b}]", [{"name": "b", "command": "b"}]),
        ("provider", "anthropic", "copilot", "copilot"),
        *((name, "true", "false", False) for name in ("interactive", "tty", "dind", "mcp_override")),
        *((name, "${A}", "${B}", "${B}") for name in PATH_FIELDS),
        ("description", "global", "local", "global"),
    ],
)
def test_strategies(project, field, inherited, local, result):
    assert merged(project, f"{field}: {inherited}", f"{field}: {local}")["config"][field] == result


def test_a_local_file_keeps_the_global_fields_that_it_does_not_name(project):
    config = merged(project, "workdir: /w", "runner: compose\nimage: own")["config"]
    assert config == {"image": "own", "runner": "compose", "workdir": "/w"}


@pytest.mark.parametrize(
    ("inherited", "local", "result"),
    [
        ({"a": 1, "b": 2}, {"b": 3}, {"a": 1, "b": 3}),
        ({"a": ["x", "x", 1]}, {"a": ["y", "x", "1"]}, {"a": ["x", 1, "y", "1"]}),
        ({"a": ["x", "x"]}, {}, {"a": ["x", "x"]}),
        ({"a": ["x"]}, {"a": []}, {"a": ["x"]}),
        ({"a": ["x"]}, {"a": {"k": 1}}, {"a": {"k": 1}}),
        ({"a": {"k": 1, "l": {"m": 1}}}, {"a": {"l": {"n": 2}}}, {"a": {"k": 1, "l": {"n": 2}}}),
        ({"a": {"k": [1]}}, {"a": {"k": [2]}}, {"a": {"k": [2]}}),
        ({"permissions": {"allow": ["A"]}}, {"permissions": {"allow": ["B"]}}, {"permissions": {"allow": ["A", "B"]}}),
        ({"permissions": {"deny": ["A"]}}, {"permissions": {"deny": ["B"]}}, {"permissions": {"deny": ["A", "B"]}}),
        ({"permissions": {"ask": ["A"]}}, {"permissions": {"ask": ["B"]}}, {"permissions": {"ask": ["B"]}}),
    ],
)
def test_claude_settings(project, inherited, local, result):
    project.put("~/s.json", json.dumps(inherited))
    project.put(".heretic/cli/claude-settings.json", json.dumps(local))
    assert merged(project, "claude_settings: ~/s.json", "{}")["claudeSettings"] == result
