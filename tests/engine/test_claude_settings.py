"""Mistakes in Claude's settings. heretic passes them on, so none is an error."""

import json

import pytest

HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
OTHER_HOOK = {"hooks": [{"type": "command", "command": "format"}]}


def with_hook(**fields):
    return {"hooks": {"Stop": [{"hooks": [fields]}]}}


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
        (
            {"hooks": {"Newer": [{"hooks": [{"type": "agent", "prompt": "p", "timeout": "long"}]}]}},
            "invalid-field",
            '"long"',
        ),
        ({"permission": {}}, "ignored-key", '"permission"'),
        ({"Env": {}}, "ignored-key", '"Env"'),
        ({"permissions": {"alow": []}}, "ignored-key", '"alow"'),
        ({"permissions": {"denny": []}}, "ignored-key", '"denny"'),
        ({"hooks": {"preToolUse": []}}, "ignored-key", '"preToolUse"'),
        ({"permissions": {"defaultMode": "acceptEdit"}}, "invalid-field", '"acceptEdit"'),
        ({"permissions": {"disableBypassPermissionsMode": True}}, "invalid-field", "true"),
        ({"allowedTools": ["Read"]}, "ignored-key", '"allowedTools"'),
        ({"permissions": {"hooks": {}}}, "ignored-key", '"hooks"'),
        (
            {"hooks": {"Stop": [{"type": "command", "command": "a"}]}},
            "invalid-field",
            '{"type": "command", "command": "a"}',
        ),
        ({"hooks": {"Stop": [{"matcher": ""}]}}, "invalid-field", '{"matcher": ""}'),
        ({"hooks": {"Stop": [{"hook": []}]}}, "ignored-key", '"hook"'),
        ({"hooks": {"Stop": [HOOK | {"timeout": 5}]}}, "ignored-key", '"timeout"'),
        (with_hook(type="comand", command="a"), "invalid-field", '"comand"'),
        (with_hook(type="command", comand="a"), "ignored-key", '"comand"'),
        (with_hook(type="command", command="a", matcher="Bash"), "ignored-key", '"matcher"'),
        (with_hook(command="a"), "invalid-field", '{"command": "a"}'),
        (with_hook(type="http"), "invalid-field", '{"type": "http"}'),
        (with_hook(type="mcp_tool", server="s"), "invalid-field", '{"type": "mcp_tool", "server": "s"}'),
        ({"hooks": {"PreToolUse": [HOOK | {"matcher": "Edit|write"}]}}, "invalid-field", '"Edit|write"'),
        ({"hooks": {"PreToolUse": [HOOK | {"matcher": "Bash(git *)"}]}}, "invalid-field", '"Bash(git *)"'),
        ({"deny": []}, "ignored-key", '"deny"'),
        ({"permissions": {"allow": ["Bash"], "deny": ["Bash"]}}, "config-contradiction", '"Bash"'),
    ],
)
def test_mistakes_in_either_file(project, settings, code, underlined, is_local):
    layers = ({}, settings) if is_local else (settings, {})
    assert warnings(project, *layers) == [(code, underlined)]


@pytest.mark.parametrize(
    "settings",
    [
        {"$schema": "x", "somethingNewer": 1, "spinnerTipsEnabled": False, "modelOverrides": {}, "theme": "dark"},
        {"hooks": {"PostCompact": [HOOK], "Setup": [HOOK], "StopFailure": [HOOK], "PermissionDenied": [HOOK]}},
        {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "u", "async": True}]}]}},
        {"permissions": {"defaultMode": "auto"}, "allowedTools": []},
        with_hook(type="agent", prompt="p"),
        with_hook(type="mcp_tool", server="s", tool="t"),
        {
            "hooks": {
                "PreToolUse": [HOOK | {"matcher": text} for text in ("*", "", "Edit|Write", "mcp__.*", "Notebook.*")]
            }
        },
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


@pytest.mark.parametrize(
    "rule",
    [
        *("", "Bash(rm -rf build", "Bash(ls))", "Bash(rm -rf /)*", "Bash()", "(ls)", "Bash (ls)", "Bash:ls", "rm -rf"),
        *("bash", "Raed(.env)", "Bash(:*)", "Bash(git:* push)", "Read(src:*)", "mcp__db(drop)", "WebSearch(a*)"),
        *("WebFetch(example.com)", "WebFetch(https://example.com/a)"),
    ],
)
def test_malformed_rules(project, rule):
    assert warnings(project, {}, {"permissions": {"deny": [rule]}}) == [("invalid-field", json.dumps(rule))]


def test_sound_rules(project):
    allow = ["Bash", "Bash(npm run test:*)", "Bash(git * main)", "Bash(echo $(date))", r"Bash(echo \()", "Read(*)"]
    allow += ["WebFetch(domain:*.example.com)", "mcp__db", "mcp__db__get_*", "Task", "LS", "SomeNewerTool(a)"]
    assert warnings(project, {}, {"permissions": {"allow": allow, "deny": ["*", "mcp__*", "Read(~/.ssh/**)"]}}) == []
    assert warnings(project, {}, {"permissions": {"allow": ["mcp__*"]}}) == [("invalid-field", '"mcp__*"')]


def test_one_message_names_all_that_a_null_drops(project):
    inherited = {"permissions": {"ask": ["Edit"], "deny": ["WebFetch"]}, "hooks": {"Stop": [HOOK], "Setup": [HOOK]}}
    warnings(project, inherited, {"permissions": None, "hooks": None})
    rules, hooks = (found.message for found in project.diagnostics())
    assert "`ask` loses `Edit`, and `deny` loses `WebFetch`" in rules
    assert "`Stop` and `Setup` hooks" in hooks


@pytest.mark.parametrize("override", [None, "{}", "image: a"])
def test_settings_without_a_global_profile_say_so(project, override):
    project.put(".heretic/cli/claude-settings.json", "{}")
    if override:
        project.put(".heretic/cli/x.yaml", override)
    [unused] = (found for found in project.diagnostics() if found.code == "ignored-file")
    assert "no global profile in" in unused.message


@pytest.mark.parametrize("rest", ["", "claude_settings: ~/missing.json"])
def test_broken_settings_that_heretic_never_reads_are_no_error(project, rest):
    project.put("~/.heretic/agents/x.yaml", f"image: a\nrunner: docker\n{rest}")
    project.put(".heretic/cli/x.yaml", "{}")
    project.put(".heretic/cli/claude-settings.json", '{"a": 1,}')
    assert [found.severity for found in project.diagnostics() if found.code == "json-syntax"] == ["warning"]
    assert len(project.render()) == 1
