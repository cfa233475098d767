"""Slips in Claude's settings. heretic passes them on, so none is an error."""

import json

import pytest

HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
OTHER_HOOK = {"hooks": [{"type": "command", "command": "format"}]}


def warnings(project, inherited, local):
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: docker\nclaude_settings: ~/s.json")
    project.put("~/s.json", json.dumps(inherited))
    project.put(".heretic/cli/claude-settings.json", json.dumps(local))
    found = project.diagnostics()
    assert {one.severity for one in found} <= {"warning"}
    return [(one.code, one.span.text) for one in found]


@pytest.mark.parametrize("is_local", [False, True])
@pytest.mark.parametrize(
    ("settings", "code", "underlined"),
    [
        ({"permissions": {"deny": "Bash"}}, "invalid-field", '"Bash"'),
        ({"permissions": {"allow": ["Read", 1]}}, "invalid-field", "1"),
        ({"permissions": ["Read"]}, "invalid-field", '["Read"]'),
        ({"env": ["A=1"]}, "invalid-field", '["A=1"]'),
        ({"env": {"A": {}}}, "invalid-field", "{}"),
        ({"hooks": []}, "invalid-field", "[]"),
        ({"hooks": {"Stop": "lint"}}, "invalid-field", '"lint"'),
        ({"hooks": {"Stop": [{"hooks": {}}]}}, "invalid-field", "{}"),
        ({"hooks": {"Newer": [{"hooks": [{"timeout": "long"}]}]}}, "invalid-field", '"long"'),
        ({"permission": {}}, "ignored-key", '"permission"'),
        ({"Env": {}}, "ignored-key", '"Env"'),
        ({"permissions": {"alow": []}}, "ignored-key", '"alow"'),
        ({"permissions": {"denny": []}}, "ignored-key", '"denny"'),
        ({"hooks": {"preToolUse": []}}, "ignored-key", '"preToolUse"'),
        ({"deny": []}, "ignored-key", '"deny"'),
        ({"permissions": {"allow": ["Bash"], "deny": ["Bash"]}}, "config-contradiction", '"Bash"'),
    ],
)
def test_slips_in_either_file(project, settings, code, underlined, is_local):
    layers = ({}, settings) if is_local else (settings, {})
    assert warnings(project, *layers) == [(code, underlined)]


@pytest.mark.parametrize(
    "settings",
    [
        {"$schema": "x", "somethingNewer": 1, "spinnerTipsEnabled": False, "modelOverrides": {}, "theme": "dark"},
        {"hooks": {"PostCompact": [HOOK], "Setup": [HOOK], "StopFailure": [HOOK], "PermissionDenied": [HOOK]}},
        {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "u", "async": True}]}]}},
        {"permissions": {"defaultMode": "dontAsk"}, "disallowedTools": [], "agent": "a", "mcpServers": {}},
    ],
)
def test_an_unknown_key_may_be_newer(project, settings):
    assert warnings(project, {}, settings) == []


@pytest.mark.parametrize(
    ("local", "codes"),
    [
        ({"permissions": {"ask": ["Write"]}}, ["permission-not-repeated"]),
        ({"permissions": {"ask": None}}, ["permission-not-repeated"]),
        ({"permissions": None}, ["permission-not-repeated"]),
        ({"permissions": {"ask": ["Write", "Edit"]}}, []),
        ({"permissions": {"allow": ["Read"]}}, []),
        ({"hooks": {"Stop": [OTHER_HOOK]}}, ["config-contradiction"]),
        ({"hooks": {"Stop": []}}, ["config-contradiction"]),
        ({"hooks": None}, ["config-contradiction"]),
        ({"hooks": {"Stop": [OTHER_HOOK, HOOK]}}, []),
        ({"hooks": {"Stop": [HOOK | {"hooks": HOOK["hooks"] + OTHER_HOOK["hooks"]}]}}, []),
        ({"hooks": {"SessionEnd": [OTHER_HOOK]}}, []),
    ],
)
def test_a_local_value_that_drops_global_rules_or_hooks(project, local, codes):
    inherited = {"permissions": {"ask": ["Edit"]}, "hooks": {"Stop": [HOOK]}}
    assert [code for code, _ in warnings(project, inherited, local)] == codes
