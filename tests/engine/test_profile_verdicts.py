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
        ("ports: ['[::1]:1-2:3-4/UDP', ':80', ' 81 ', '0000000082']", FINE),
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
        ("ssh: {host: h, presets: node}", ERROR),
        ("ssh: {host: h, presets: {node: true}}", ERROR),
        ("ssh: {host: h, presets: '${P}'}", WARNING),
        ("ssh: {host: h, presets:}", FINE),
        ("ssh: {host: h, connect_timeout: '${T}'}", ERROR),
        ("ssh: {host: h, control_persist: '60'}", ERROR),
        ("ssh: {host: h, max_sessions: 1.5}", ERROR),
        ("ssh: {host: h, max_sessions: 2.0}", FINE),
        ("ssh: {host: h, env_passthrough: [123]}", ERROR),
        ("ssh: {host: h, env_passthrough: [true]}", WARNING),
        ("ssh: {host: h, env_passthrough: {A: b}}", ERROR),
        ("ssh: {host: h, commands: {make: true}}", ERROR),
        ("ssh: {host: h, commands: 1}", ERROR),
        ("ssh: {host: h, commands: [123]}", WARNING),
        ("ssh: {host: h, commands: [{a: b}]}", ERROR),
        ("ssh: {host: h, commands: make}", WARNING),
        ("ssh: {host: h, commands: make test}", ERROR),
        ("ssh: {host: 1}", ERROR),
        ("mcp: [{name: a, command: ' '}]", ERROR),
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
        ('{"mcpServers": {"a": {"command": " "}}}', ERROR),
        ('{"mcpServers": {"a": {"type": "http", "url": " "}}}', ERROR),
        ('{"mcpServers": {" ": {"command": "c"}}}', ERROR),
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


@pytest.mark.parametrize("problem", ["image: [", "image: a\nimage: b", "image: !odd a"])
@pytest.mark.parametrize("profile", ["x", None])
def test_a_legacy_file_that_does_not_parse_is_skipped_with_a_warning(project, problem, profile):
    project.put(GLOBAL, START)
    project.put(".heretic/cli/agent.yaml", f"extends: x\n{problem}\n")
    found = api.check(project.root, profile=profile)
    assert [item["severity"] for item in found] == ["warning", "warning"]
    assert found[0]["code"] == "ignored-file"


def test_local_settings_of_null_give_no_settings_at_all(project):
    project.put("~/s.json", '{"model": "a"}')
    project.put(".heretic/cli/claude-settings.json", "null")
    assert verdict(project, "claude_settings: ~/s.json") == WARNING
    assert project.render()[0]["claudeSettings"] is None


def test_a_blank_command_is_fine_in_a_server_that_the_profile_replaces(project):
    project.put("mcp.json", '{"a": {"command": " "}}')
    assert verdict(project, "mcp_file: mcp.json", "mcp: [{name: a, command: c}]") == FINE


@pytest.mark.parametrize(
    ("script", "expected"),
    [("key.sh", WARNING), ("key.sh --fast", WARNING), ("./key.sh", FINE), ("other.sh", ERROR), ("sh key.sh", FINE)],
)
def test_a_secret_s_script(project, script, expected):
    project.put("key.sh", "")
    assert verdict(project, local=f"secrets: {{K: {script}}}") == expected


@pytest.mark.parametrize(
    ("source", "on_windows", "elsewhere"),
    [
        ("/var/run/docker.sock", FINE, FINE),
        (r"C:\data", FINE, WARNING),
        (r"\\host\share", FINE, WARNING),
        ("C:data", ERROR, ERROR),
        ("data", ERROR, ERROR),
    ],
)
def test_absolute_paths_are_those_of_node(project, monkeypatch, source, on_windows, elsewhere):
    local = f"volumes: [{{source: '{source}', target: /t}}]"
    for is_windows, expected in ((True, on_windows), (False, elsewhere)):
        monkeypatch.setattr("merge_core.dialects.heretic.checks.merged.on_windows", lambda answer=is_windows: answer)
        assert verdict(project, local=local) == expected


@pytest.mark.parametrize(
    ("local", "underlined"),
    [
        ("volumes: [{source: /a, target: /t}, {source: /b, target: /t/}]", ["/t/"]),
        ("volumes: [{source: /a, target: /t}, {source: /b, target: /t/inner}]", []),
        ("mcp: [{name: a, command: one}, {name: 'a', command: two}]", ["'a'"]),
        ("extra: {ports: ['8080:80', '8081:80']}", ["'8081:80'"]),
        ("extra: {ports: ['8080:80', '8080:81']}", ["'8080:81'"]),
        ("extra: {ports: ['8080:80', '8080:80', '8080:80/udp', '10.0.0.1:90:1', '10.0.0.2:90:2']}", []),
        ("extra: {user: bob, run_as_root: true}", ["bob"]),
        ("extra: {user: root, run_as_root: true}", []),
        ("runner: compose\ncompose: {services: {agent: {init: true}}}", ["agent"]),
        ("runner: compose\ncompose: {services: {agent: {image: own}}}", []),
    ],
)
def test_contradictions(project, local, underlined):
    verdict(project, local=local)
    found = [(one.code, one.severity, one.span.text, len(one.related)) for one in project.diagnostics()]
    assert found == [("config-contradiction", "warning", text, 1) for text in underlined]


@pytest.mark.parametrize(
    ("inherited", "local", "expected"),
    [
        ("extra: {port_presets: ['${P}']}", "extra: {port_presets: []}", ERROR),
        ("extra: {ports: ['$${P}']}", "{}", ERROR),
        ("extra: {ports: ['$${P}']}", "extra: {ports: []}", FINE),
        ("", "runner: $${R}", ERROR),
        ("tool_backends: {sidecars: node}", "{}", ERROR),
        ("claude_settings: 5", "{}", ERROR),
        ("claude_settings: 5", "runner: custom", WARNING),
        ("mcp_file: mcp.json", "mcp: [{name: a}, {name: a, command: c}]", WARNING),
        ("", "mcp: [{name: a}, {name: a, command: c}]", ERROR + WARNING),
        (WORKSPACE + "workdir: /workspace/app", "volumes: [{source: /b, target: /data}]", WARNING),
        (WORKSPACE + "workdir: /workspace", "volumes: []", WARNING),
        (WORKSPACE + "workdir: /workspace/app", "volumes: [{source: /b, target: /workspace/app/}]", FINE),
        (WORKSPACE + "workdir: /workspace", "volumes: []\nworkdir: /app", FINE),
        ("secrets: {CLAUDE_API_KEY: $K}", "env: {A: '${CLAUDE_APIKEY}'}", WARNING),
        ("secrets: {CLAUDE_API_KEY: $CLAUDE_APIKEY}", "env: {A: '${CLAUDE_APIKEY}'}", FINE),
        ("secrets: {KEY_1: $K, GITLAB_TOKEN: $T}", "env: {A: '${KEY_2} ${KEY_1} ${GITHUB_TOKEN}'}", FINE),
    ],
)
def test_layers_together(project, inherited, local, expected):
    project.put("mcp.json", "{}")
    project.put(".heretic/cli/compose.yaml", "services: {}")
    assert verdict(project, inherited, local) == expected


@pytest.mark.parametrize(
    ("inherited", "local", "result"),
    [
        (WORKSPACE, "volumes: ''", {"volumes": []}),
        ("", "extra: {capabilities: ALL}", {"extra": {"capabilities": ["A", "L", "L"]}}),
        ("env: {A: b}", "env: [C=d]", {"env": {"A": "b", "0": "C=d"}}),
        ("", "extra: [a]", {"extra": {"0": "a"}}),
        ("extra: {labels: [a=b]}", "extra: {labels: {c: d}}", {"extra": {"labels": {"0": "a=b", "c": "d"}}}),
        ("extra: {labels: [a=b]}", "extra: {user: u}", {"extra": {"labels": ["a=b"], "user": "u"}}),
    ],
)
def test_a_value_of_the_wrong_type_is_spread_as_in_javascript(project, inherited, local, result):
    assert verdict(project, inherited, local) == WARNING
    assert project.render()[0]["config"] == {"image": "base", "runner": "docker"} | result


@pytest.mark.parametrize("local", ["env: DB_PASSWORD=Zqxjkv", "secrets: Zqxjkv", "git: token=Zqxjkv77"])
def test_a_credential_that_is_split_into_characters_stays_masked(project, local):
    verdict(project, local=local)
    [merged] = (value for value in project.render()[0]["config"].values() if isinstance(value, dict))
    assert set("".join(merged.values())) == {"*"}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("env secrets git runner agent_type provider workdir command dind mcp_override mcp_file claude_settings", FINE),
        ("tty interactive", WARNING),
        ("image volumes mcp extra tool_backends", ERROR),
    ],
)
def test_an_empty_local_key(project, names, expected):
    assert {name: verdict(project, local=f"{name}:") for name in names.split()} == dict.fromkeys(
        names.split(), expected
    )


def test_an_empty_compose_is_an_error_only_over_a_global_one(project):
    assert verdict(project, "", "runner: compose\ncompose:") == FINE
    assert verdict(project, "compose: {services: {}}", "runner: compose\ncompose:") == ERROR
