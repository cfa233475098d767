"""What heretic refuses, lets through or accepts, for inputs near the edge. Each mistake is reported once."""

import pytest

from merge_core import api

GLOBAL, LOCAL = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml"
START = "image: base\nrunner: docker\n"
SIDECAR = "tool_backends: {sidecars: [{runtime: go, image: a}]}\n"
WORKSPACE = "volumes: [{source: /a, target: /workspace}]\n"
FINE, WARNING, ERROR = [], ["warning"], ["error"]


def verdict(project, inherited="", local="{}"):
    project.put(GLOBAL, START + inherited)
    project.put(LOCAL, local)
    return [found.severity for found in project.diagnostics()]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        # The offset leaves a host port that is written out where it is.
        ("ports: ['65535:80', '1.2.3.4::65535'], ports_offset: 1", FINE),
        ("ports: ['80:80'], ports_offset: -100", FINE),
        ("ports: ['80'], ports_offset: -100", ERROR),
        ("port_presets: [debug], ports_offset: 30000", FINE),
        ("port_presets: ['debug, web'], ports_offset: 30000", ERROR),
        ("ports: ['80'], ports_offset: '0x10'", FINE),
        ("ports: ['80'], ports_offset: '1_0'", ERROR),
        ("ports_offset: many", WARNING),
        ("ports: ['80'], ports_host_ip: 1", ERROR),
        ("ports: ['[::1]:1-2:3-4/UDP', ':80', ' 80 ', '0000000080']", FINE),
        ("ports: [':80:80']", ERROR),
        ("ports: ['[::1]:80']", ERROR),
        ("port_presets: [Web]", ERROR),
        ("ports: '8'", WARNING),
        ("ports: '80:80'", ERROR),
    ],
)
def test_ports(project, extra, expected):
    assert verdict(project, local=f"extra: {{{extra}}}") == expected


@pytest.mark.parametrize(
    ("local", "expected"),
    [
        ("ssh: {host: h, port: '0'}", ERROR),
        ("ssh: {host: h, port: '22'}", WARNING),
        ("ssh: {host: h, port:}", ERROR),
        ("ssh: a-host", ERROR),
        ("tool_backends: {sidecars: ''}", ERROR),
        ("tool_backends: {sidecars: [{runtime: go, image: a, port: null}]}", ERROR),
        ("tool_backends: {sidecars: [{runtime: go, image: a}], ready_timeout: null}", ERROR),
        (SIDECAR + "volumes: ['/a:/workspace']", ERROR),
        ("tty:", WARNING),
        ("env: {A: '${B:-c}'}", WARNING),
        ("env: {A: '$${B}/bin'}", WARNING),
        ("env: {A: 'x $${B}', B: '$${B:-c}'}", FINE),
        ("command: [echo, $set, $include]", FINE),
        ("workdir: $unset", WARNING),
        ("shared: {env: &env {A: b}}\nx-note: c\nenv: *env", FINE),
        ("mcp_file: ${HOME}-other/mcp.json", FINE),
        ("env: !!map\nvolumes: !!seq", FINE),
        ("env: !!map text", ERROR),
        ("volumes: !reset", ERROR),
        ("env: {!odd A: b}", ERROR),
        ("ssh: {host: h, port: !!int 2.0}", ERROR),
        ("env: {<<: [[a]]}", WARNING),
    ],
)
def test_local_values(project, local, expected):
    assert verdict(project, WORKSPACE, local) == expected


@pytest.mark.parametrize(
    ("inherited", "local"),
    [
        ("mcp_file: ' '", "{}"),
        ("extra: {ports: {a: b}}", "{}"),
        (SIDECAR, "volumes: {source: /a, target: /workspace}"),
    ],
)
def test_one_mistake_is_one_error(project, inherited, local):
    assert verdict(project, inherited, local) == ERROR


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": {"type": "", "url": "u"}}', FINE),
        ('{"mcpServers": 0, "servers": {"a": {"command": "c"}}}', FINE),
        ('{"mcpServers": []}', ERROR),
        ('{"mcpServers": {"a": {"command": ["c"]}}}', ERROR),
        ('{"servers": {"a": {"type": "sse", "url": "u"}}}', ERROR),
    ],
)
def test_mcp_file(project, text, expected):
    project.put("mcp.json", text)
    assert verdict(project, "mcp_file: mcp.json") == expected


def test_heretic_goes_on_without_settings_that_it_cannot_read(project):
    project.path("folder").mkdir()
    assert verdict(project, "claude_settings: folder") == WARNING


def test_local_settings_bring_in_only_the_profiles_that_use_them(project):
    project.put("~/.heretic/agents/other.yaml", "image: base\nrunner: custom")
    project.put(".heretic/cli/claude-settings.json", "{}")
    assert [found.code for found in project.diagnostics()] == ["ignored-file"]
    project.put(GLOBAL, START + "claude_settings: ~/s.json")
    project.put("~/s.json", "{}")
    assert project.diagnostics() == []
    assert [profile["name"] for profile in project.render()] == ["x"]


@pytest.mark.parametrize("fault", ["image: [", "image: a\nimage: b", "image: !odd a"])
@pytest.mark.parametrize("profile", ["x", None])
def test_a_legacy_file_that_does_not_parse_is_skipped_with_a_warning(project, fault, profile):
    project.put(GLOBAL, START)
    project.put(".heretic/cli/agent.yaml", f"extends: x\n{fault}\n")
    found = api.check(project.root, profile=profile)
    assert [item["severity"] for item in found] == ["warning", "warning"]
    assert found[0]["code"] == "ignored-file"


def test_local_settings_of_null_give_no_settings_at_all(project):
    project.put("~/s.json", '{"model": "a"}')
    project.put(".heretic/cli/claude-settings.json", "null")
    assert verdict(project, "claude_settings: ~/s.json") == WARNING
    assert project.render()[0]["claudeSettings"] is None
