"""Completion in a profile's JSON files. `|` marks the cursor."""

import json

import pytest

from merge_core.editing.splice import applied
from tests.support.completing import accepted, is_listed, items_at

SETTINGS = ".heretic/cli/claude-settings.json"


def offered(project, marked, name=SETTINGS, profile="claude_settings: ~/s.json\nmcp_file: mcp.json"):
    project.put("~/.heretic/agents/x.yaml", f"image: a\nrunner: docker\n{profile}")
    project.put(".heretic/cli/x.yaml", "{}")
    project.put("~/s.json", "{}")
    project.put(name, marked.replace("|", ""))
    items = items_at(project.session(), str(project.path(name)), marked.index("|"))
    return {label: item for label, item in items.items() if is_listed(item, marked.index("|"))}


def result(item):
    text, cursor = accepted(item)
    return applied(f"{text[:cursor]}|{text[cursor:]}", item.other_edits)


@pytest.mark.parametrize(
    ("before", "label", "after"),
    [
        ("|", "{}", "{|}"),
        ("{|}", "permissions", '{"permissions": {|}}'),
        ("{perm|}", "permissions", '{"permissions": {|}}'),
        ('{"perm|"}', "permissions", '{"permissions": {|}}'),
        ('{"perm|\n}', "permissions", '{"permissions": {|}\n}'),
        ('{"mo|dle": "a"}', "model", '{"model"|: "a"}'),
        ('{|"model": "a"}', "disableAllHooks", '{"disableAllHooks": |false,"model": "a"}'),
        ('{\r\n\t"env": {}\r\n\t"|"\r\n}', "model", '{\r\n\t"env": {},\r\n\t"model": "|"\r\n}'),
        ('{"permissions": {"de|}, "model": "a"}', "deny", '{"permissions": {"deny": [|]}, "model": "a"}'),
        ('{"permissions": {"defaultMode": |}}', "plan", '{"permissions": {"defaultMode": "plan"|}}'),
        ('{"permissions": {"defaultMode": "do|"}}', "dontAsk", '{"permissions": {"defaultMode": "dontAsk"|}}'),
        ('{"permissions": {"ask": ["a]\\"", W|]}}', "Write", '{"permissions": {"ask": ["a]\\"", "Write"|]}}'),
        ('{"disableAllHooks": |false}', "true", '{"disableAllHooks": true|}'),
        ('{"hooks": {"Stop": [{|}]}}', "hooks", '{"hooks": {"Stop": [{"hooks": [|]}]}}'),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "|', "http", '{"hooks": {"Stop": [{"hooks": [{"type": "http"|'),
    ],
)
def test_what_is_inserted(project, before, label, after):
    assert result(offered(project, before)[label]) == after


@pytest.mark.parametrize(
    "marked", ['{"model": |"a"}', '{"model": "|"}', '{"env": {|}}', '{"permissions": {"ask": ["B|ash(ls)"]}}', "{} |"]
)
def test_nothing_is_offered(project, marked):
    assert offered(project, marked) == {}


def test_keys_that_the_object_has_are_not_offered(project):
    labels = offered(project, '{"permissions": {"allow": [], |, "deny": [], "x": {"ask": 1}}, "defaultMode": 1}')
    assert {"allow", "deny", "ask", "defaultMode"} & set(labels) == {"ask", "defaultMode"}


def test_every_json_file_of_a_profile_is_served(project):
    assert "hooks" in offered(project, "{|}", "~/s.json")
    assert "hooks" in offered(project, "{|}", profile="")
    assert "command" in offered(project, '{"mcpServers": {"a": {|}}}', "mcp.json")


@pytest.mark.parametrize("indent", [None, 1])
def test_valid_json_stays_valid_at_every_offset(project, indent):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": 'echo "{a}: [b],"', "timeout": 10}]}]}
    settings = {"permissions": {"allow": ["Read", "Bash(a:*)"], "ask": []}, "hooks": hooks, "disableAllHooks": True}
    text = json.dumps(settings, indent=indent)
    offered(project, f"|{text}")
    session, path = project.session(), str(project.path(SETTINGS))
    items = [item for offset in range(len(text) + 1) for item in items_at(session, path, offset).values()]
    assert len(items) > len(text)
    for item in items:
        json.loads(result(item).replace("|", ""))
