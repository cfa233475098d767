"""A profile's fixes and its Override action. None of their edits carries a credential."""

import json

import pytest

from merge_core.ide.actions import actions, verified_edits
from tests.support.credentials import MISSED, credentials

GLOBAL, LOCAL, SETTINGS = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml", ".heretic/cli/claude-settings.json"
START = "image: base\nrunner: docker\n"
WARNS = "check that it holds no secret"


def offered(session, project, name, text):
    offset = project.text(name).index(text)
    return actions(session, str(project.path(name)), offset, offset)


def fixed(project, name, text):
    """Applies the preferred fix at the text, and returns its edits."""
    session = project.session()
    [action] = (action for action in offered(session, project, name, text) if action.preferred)
    edits = verified_edits(session, action)
    project.apply(edits)
    assert project.diagnostics() == []
    return edits


@pytest.mark.parametrize("name", [GLOBAL, LOCAL])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('dind: "true"  # why', "dind: true  # why"),
        ("mcp_override: no", "mcp_override: false"),
        ("tty: &on On", "tty: &on true"),
        ("interactive: 0", "interactive: false"),
        ("extra: {privileged: 'False'}", "extra: {privileged: false}"),
        ("ssh: {host: h, port: '22'}", "ssh: {host: h, port: 22}"),
        ("env: {A: 'x${APIKEY}'}\nsecrets: {API_KEY: $K}", "env: {A: 'x${API_KEY}'}\nsecrets: {API_KEY: $K}"),
        ("secrets: {K: key.sh}", "secrets: {K: ./key.sh}"),
    ],
)
def test_fixes(project, name, before, after):
    texts = {GLOBAL: START, LOCAL: "workdir: /w\n"}
    for file, text in texts.items():
        project.put(file, text)
    project.put("key.sh", "")
    project.put(name, texts[name] + before)
    fixed(project, name, before.partition("\n")[0])
    assert project.text(name) == texts[name] + after


def test_the_quoting_fix_inserts_two_quotes(project):
    project.put(GLOBAL, START)
    project.put(LOCAL, "env:\n  API_TOKEN: 918273645\n")
    edits = fixed(project, LOCAL, "918")
    assert [(edit.span.text, edit.text) for edit in edits] == [("", '"'), ("", '"')]
    assert project.text(LOCAL) == 'env:\n  API_TOKEN: "918273645"\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"permissions": {"deny": "Bash"}}', '{"permissions": {"deny": ["Bash"]}}'),
        ('{"permissions": {"deny": ["Bash(rm -rf \\"a\\""]}}', '{"permissions": {"deny": ["Bash(rm -rf \\"a\\")"]}}'),
        ('{"permissions": {"deny": ["read(.env)"]}}', '{"permissions": {"deny": ["Read(.env)"]}}'),
        ('{"permissions": {"deny": ["WebFetch(https://a.b)"]}}', '{"permissions": {"deny": ["WebFetch(domain:a.b)"]}}'),
        ('{"permissions": {"defaultMode": "acceptEdit"}}', '{"permissions": {"defaultMode": "acceptEdits"}}'),
        (
            '{"hooks": {"PreToolUse": [{"matcher": "Bash", "type": "command", "command": "a"}]}}',
            '{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "a"}]}]}}',
        ),
        (
            '{"hooks": {"SessionEnd": [{"hooks": [{"command": "a"}]}]}}',
            '{"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "a"}]}]}}',
        ),
        ('{"hooks": {"SessionEnd": {"hooks": []}}}', '{"hooks": {"SessionEnd": [{"hooks": []}]}}'),
        ('{"permission": {}}', '{"permissions": {}}'),
        ('{"env": {"N": 1}}', '{"env": {"N": "1"}}'),
        ('{"disableAllHooks": "yes"}', '{"disableAllHooks": true}'),
        ('{"permissions": {"ask": ["Write"]}}', '{"permissions": {"ask": ["Edit", "Write"]}}'),
        ('{"hooks": {"Stop": []}}', '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}}'),
    ],
)
def test_fixes_in_claude_settings(project, before, after):
    project.put(GLOBAL, START + "claude_settings: ~/s.json")
    project.put(
        "~/s.json",
        '{"permissions": {"ask": ["Edit"]}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}}',
    )
    project.put(SETTINGS, before)
    fixed(project, SETTINGS, before)
    assert project.text(SETTINGS) == after


def test_override_copies_no_credential(project):
    samples = [sample for sample in credentials()[::8] if isinstance(sample.value, str) and sample.label not in MISSED]
    variables = "".join(f"  {sample.name}: {json.dumps(sample.value)}\n" for sample in samples)
    project.put(GLOBAL, f"{START}mcp: [{{name: a, command: c, args: [-u, 'bob:x']}}]\nenv:\n{variables}")
    project.put(LOCAL, "{}")
    session = project.session()
    places = ["mcp:", "name: a", "env:", *(f"{sample.name}:" for sample in samples)]
    assert [action.fix.title for text in places for action in offered(session, project, GLOBAL, text)] == []


@pytest.mark.parametrize(
    ("inherited", "is_known_harmless"),
    [
        ("workdir: /w", True),
        ("dind: true", True),
        ("volumes: [{source: /a, target: /b}]", True),
        ("env: {A: '${A}'}", True),
        ("env: {GREETING: opensesame}", False),
        ("command: [tool, opensesame]", False),
        ("mcp: [{name: a, type: http, url: 'https://example.com/opensesame'}]", False),
        ("extra: {labels: {name: opensesame}}", False),
    ],
)
def test_override_says_when_it_copies_what_may_be_a_secret(project, inherited, is_known_harmless):
    project.put(GLOBAL, START + inherited)
    project.put(LOCAL, "{}")
    session = project.session()
    [action] = offered(session, project, GLOBAL, inherited)
    assert (WARNS not in action.fix.title) == is_known_harmless
    before = project.render()
    project.apply(verified_edits(session, action))
    assert (project.render(), project.text(LOCAL) == "{}") == (before, False)
