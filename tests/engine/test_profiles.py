import json

import pytest

from merge_core.base.text import Document
from merge_core.dialects.heretic.format.strict_json import parse_json

GLOBAL, LOCAL = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml"
START = "image: base\nrunner: docker\n"


def merged(project, inherited, local):
    project.put(GLOBAL, START + inherited)
    project.put(LOCAL, local)
    [profile] = project.render(show_secrets=True)
    return profile["config"]


def test_no_local_value_repairs_the_global_profile(project):
    project.check("""
        == ~/.heretic/agents/x.yaml
        image: base
        ^^^^^^^^^^^ invalid-field
        tty: yes
             ^^^ invalid-field
        agent_type: ${AGENT}
                    ^^^^^^^^ invalid-field
        extra: {ports: [3000, "1-2:5", "${PORT}"]}
                        ^^^^ invalid-field
                              ^^^^^^^ invalid-field
        env: {N: 1}
        == .heretic/cli/x.yaml
        {runner: docker, tty: true, extra: {ports: []}, env: {N: "1"}}
    """)


def test_problems_of_the_merged_profile(project):
    project.check("""
        == ~/.heretic/agents/x.yaml
        image: base
        runner: compose
        compose: {services: {web: {build: ., environment: [A=1]}}}
        == .heretic/cli/x.yaml
        extends: y
                 ^ extends-mismatch
        imgae: other
        ^^^^^ warning ignored-key
        dind: no
              ^^ warning invalid-field
        workdir: {$set: /a}
                  ^^^^ warning misplaced-directive
                 ^^^^^^^^^^ warning invalid-field
        env: {SINCE: 2024-01-02}
                     ^^^^^^^^^^ invalid-field
        volumes: [{source: ~/data, target: /d}]
                           ^^^^^^ invalid-field
        extra: {ports: ["65535/udp"], ports_offset: 1, port_presets: ["web,nothing"]}
                                                    ^ invalid-field
                                                                      ^^^^^^^^^^^^^ invalid-field
        ssh: {port: 0, commands: [sudo], max_sessions: 65}
        ^^^ invalid-field
                    ^ invalid-field
                                  ^^^^ invalid-field
                                                       ^^ invalid-field
        mcp: [{name: a, url: u}]
              ^^^^^^^^^^^^^^^^^ invalid-field
        mcp_file: nothing.json
                  ^^^^^^^^^^^^ unreadable-file
        secrets: {KEY: ./nothing.sh}
                       ^^^^^^^^^^^^ invalid-field
        compose:
          services:
            web:
              build: {context: .}
              ^^^^^ type-conflict
              environment: {B: "2"}
              ^^^^^^^^^^^ warning ignored-key
    """)


def test_sidecars(project):
    project.check("""
        == ~/.heretic/agents/x.yaml
        image: base
        runner: docker
        volumes: [{source: /a, target: /workspace}]
        tool_backends:
          sidecars:
            - {runtime: go, image: a}
            - {runtime: go, image: b}
                        ^^ invalid-field
            - {runtime: cobol, image: c}
                        ^^^^^ invalid-field
        == .heretic/cli/x.yaml
        volumes: []
        ^^^^^^^ invalid-field
    """)


def test_what_depends_on_a_variable_is_no_error_and_is_not_expanded(project, monkeypatch):
    monkeypatch.setenv("X", "from-the-environment")
    local = """
runner: ${X}
mcp_file: ${X}/mcp.json
volumes: [{source: "${X}/a", target: "${X}"}]
extra: {ports: ["${X}:80"], ports_offset: "${X}", memory: "${X}", port_presets: ["${X}"]}
ssh: {host: "${X}", key_path: "${X}", commands: ["${X}"], presets: ["${X}"]}
mcp: [{name: a, type: "${X}"}]
"""
    assert merged(project, "", local)["runner"] == "${X}"
    assert project.diagnostics() == []


@pytest.mark.parametrize(
    ("files", "image", "codes"),
    [
        ({"agent.yaml": "extends: x\nimage: legacy"}, "legacy", []),
        ({"agent.yaml": "extends: x\nimage: legacy", "x.yaml": "{}"}, "base", ["ignored-file"]),
        ({"x.yml": "image: unread"}, "base", ["ignored-file"]),
        ({"agent.yaml": "image: legacy"}, None, ["ignored-file"]),
        ({"x.yaml": "# nothing yet"}, None, ["invalid-field"]),
        ({"y.yaml": "image: own"}, None, ["profile-not-found"]),
    ],
)
def test_which_local_file_counts(project, files, image, codes):
    project.put(GLOBAL, START)
    for name, text in files.items():
        project.put(f".heretic/cli/{name}", text)
    assert [found.code for found in project.diagnostics()] == codes
    assert [profile["config"]["image"] for profile in project.render()] == ([image] if image else [])


def test_claude_settings(project):
    project.check("""
        == ~/.heretic/agents/x.yaml
        {image: base, runner: docker, claude_settings: ~/s.json}
        == ~/s.json
        {"tools": [1, "1", 1.0, {}], "env": {"A": {"a": 1}, "B": "2"}, "model": "a",
         "permissions": {"allow": ["Read"], "deny": ["Web"], "ask": ["Edit"]}}
        == .heretic/cli/claude-settings.json
        {"tools": [true, 1, {}], "env": {"A": {"b": 1}}, "model": null,
                                              ^^^^^^^^ warning invalid-field
         "permissions": {"allow": ["Bash", "Read"], "deny": ["Rm"], "ask": []}}
                                                    ^^^^^^ warning permission-not-repeated
                                                                    ^^^^^ warning permission-not-repeated
    """)
    assert json.dumps(project.render()[0]["claudeSettings"]) == json.dumps(
        {
            "tools": [1, "1", {}, True, {}],
            "env": {"A": {"b": 1}, "B": "2"},
            "model": None,
            "permissions": {"allow": ["Read", "Bash"], "deny": ["Web", "Rm"], "ask": []},
        }
    )


@pytest.mark.parametrize(
    ("text", "underlined", "cause"),
    [
        ('{"a": 1,}', ",", "no comma before"),
        ('{\n// note\n"a": 1}', "/", "no comments"),
        ('{"a": NaN}', "NaN", "no `NaN`"),
        ("", "", "empty file"),
        ("[" * 5000, "[", "128 levels"),
    ],
)
def test_json_problems(text, underlined, cause):
    problem = parse_json(Document("s.json", text)).problem
    assert problem.span.text == underlined
    assert cause in problem.cause


def test_json_positions():
    root = parse_json(Document("s.json", '{"😀\\"": [1e2, "\\ud83d"], "": {}}')).root
    (key, items), (_, empty) = root.entries
    assert [node.span.text for node in (key, *items.items, empty)] == ['"😀\\""', "1e2", '"\\ud83d"', "{}"]
    assert [item.value for item in items.items] == [100, "\ud83d"]
