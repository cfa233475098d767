import re

import pytest

from merge_core.ide.completion import complete
from merge_core.ide.hints import inlay_hints
from merge_core.ide.hover import hover
from merge_core.ide.preview import preview
from merge_core.ide.symbols import document_symbols, workspace_symbols

PROFILE = """
    == ~/.heretic/agents/x.yaml
    image: a
    runner: docker
    x-shared: &shared hunter1
    claude_settings: ~/s.json
    secrets: {LITERAL: *shared, SCRIPT: ./get.sh}
    git: {token: hunter2, author_name: Robot}
    env: {API_KEY: hunter3, REGION: north, DB: "postgres://me:hunter4@db/x", FROM_SCRIPT_TOKEN: "${SCRIPT}"}
    mcp: [{name: m, type: http, url: u, headers: {Authorization: hunter5}, args: [--token, hunter6]}]
    == ~/s.json
    {"env": {"ANTHROPIC_AUTH_TOKEN": "hunter7"}}
    == get.sh
    #!/bin/sh
    touch ran
"""
LOCAL = ".heretic/cli/x.yaml"
COMMANDS = [
    ["check"],
    ["check", "--format", "json"],
    ["check", "--format", "github"],
    ["render", "--annotate"],
    ["render", "--format", "json"],
    ["explain", ".", "config"],
    ["explain", ".", "git.token", "--format", "json"],
    ["diff"],
    ["diff", "--format", "json"],
]


@pytest.mark.parametrize(
    "local",
    [
        "git: {token: hunter8}\nenv: {API_KEY: hunter9}\nmcp: []\n",
        "git: {tokn: hunter8}\nsecerts: {A: hunter9}\n",
        "env: {PASSWORD: hunter8, PASSWORD: hunter9, N: 1}\n",
        "env: [TOKEN=hunter8]\nsecrets: hunter9\n",
        'secrets\n  A: hunter8\ngit: {token: "hunter9\n',
        "git:\n  token: *hunter8\n",
        "env:\n  PASSWORD: #hunter8\n  PIN_TOKEN: 1 # was hunter9\nsecrets:\n  A: &hunter8\n  B: #hunter9\n",
        "# GH_TOKEN: hunter8\n",
        "env:\n  PASSWORD: !hunter8\n",
        "env: {API_KEY=hunter8}\ngit: {token:hunter9}\nsecrets: {A:hunter8}\n",
        "env:\n  API_KEY:hunter8\n",
        "secrets:\nA: hunter8\nB: hunter9\nextra:\n  secrets: {C: hunter8}\n",
        "ssh: {host: h, env_passthrough: [TOKEN=hunter8]}\ngit: {token: &t hunter9}\nrunner: *t\n",
        "command: tool --api-key hunter8\nsecrets: {S: ./get.sh --password hunter9}\n",
        "mcp: [{name: a, command: c, args: [--header, 'Authorization:hunter8'], env: {SLACK_TOKENS: hunter9}}]\n",
        "mcp: [{name: a, command: c, env: [{name: API_KEY, value: hunter8}]}]\n",
        "env: {DB_PW: hunter8, JWT: hunter9, ALERT_WEBHOOK_URL: 'https://example.com/hunter8'}\n",
        "env: {A: sk-ant-hunter8hunter8hunter8, B: ghp_hunter9hunter9hunter9, C: 'u?sig=hunter8'}\n",
        "env:\n  PEM: |\n    -----BEGIN PRIVATE KEY-----\n    hunter8\n",
        "runner: compose\ncompose: {services: {a: {environment: [PASSWORD=hunter8], build: {args: {KEY: hunter9}}}}}",
        "tool_backends: {sidecars: [{runtime: go, image: a, env: {NPM_TOKEN: hunter8}}]}\n"
        "volumes: [{source: /a, target: /workspace}]\n",
    ],
)
def test_no_script_runs_and_no_secret_is_printed(project, run, local):
    project.write(PROFILE).put(LOCAL, "{}")
    project.path("get.sh").chmod(0o755)
    project.commit().put(LOCAL, local)
    printed = [text for command in COMMANDS for text in run(*command)[1:]]
    session = project.session()
    analysis = session.everything()[0]
    printed += [preview(analysis, 0, annotate=True).text, *(found.name for found in workspace_symbols(session, "e"))]
    for path, root in analysis.documents.items():
        text = root.document.text
        offsets = (token.start() for token in re.finditer(r"\w+|\S", text))
        printed += [found.markdown for at in offsets if (found := hover(session, path, at, str))]
        printed += map(str, inlay_hints(session, path, 0, len(text), str))
        printed += [inner.name for entry in document_symbols(session, path) for inner in (entry, *entry.children)]
        for colon in re.finditer(r": \{?", text if path.endswith(LOCAL) else ""):
            printed += map(str, found.items) if (found := complete(session, path, colon.end())) else ()
    assert [text for text in printed if "hunter" in text] == []
    assert any("north" in text for text in printed)
    assert not project.path("ran").exists()


def test_show_secrets_and_what_needs_no_mask(project, run):
    project.write(PROFILE)
    masked = run("render", "--profile", "x").out
    assert all(text in masked for text in ("Robot", "north", "./get.sh", "${SCRIPT}", "********"))
    assert all(f"hunter{n}" in run("render", "--profile", "x", "--show-secrets").out for n in range(1, 8))


def test_names_that_only_resemble_credentials_stay_readable(project, run):
    local = """
        runner: compose
        command: tool --token ${SCRIPT} --auth --verbose
        env: {MAX_TOKENS: "4096", MAX_OUTPUT_TOKENS: "8", GIT_AUTHOR_NAME: Robot}
        compose: {services: {auth: {image: "auth:1.2", secrets: [db]}}}
    """
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: docker")
    project.put(LOCAL, local)
    status, out, _ = run("render")
    assert (status, "********" in out) == (0, False)


def test_show_secrets_reaches_messages_and_keys(project, run):
    project.write(PROFILE).put(LOCAL, "ssh: {host: h, env_passthrough: [TOKEN=hunter8]}\ngit: {token:hunter9}")
    out = run("check", "--format", "json", "--show-secrets").out
    assert "hunter8" in out
    assert "hunter9" in out


@pytest.mark.parametrize(
    "config",
    [
        "{os: {users: [{name: a, password: {type: plain-text, value: hunter1}}]}}",
        "{os: {users: [{name: a, password: {type: plain-text, value: 'x-${outer}'}}]}}",
        "{os: {users: [{name: a, password: {type: plain-text, value: {$include: word.yaml}}}]}}",
        "{os: {users: [{name: a, password: {type: plain-text, valeu: hunter1}}]}}",
        "{os: {users: [{name: a, password: hunter1}]}}",
        "{os: {users: [{name: a, pasword: {value: hunter1}}]}}",
        "{os: {users: {$remove: [{name: a, password: {value: hunter1}}]}}}",
        "{users: [{name: a, password: {value: hunter1}}]}",
        "{os: {additionalFiles: [{destination: /a.ini, content: 'password = hunter1'}]}}",
    ],
)
def test_an_image_s_password_is_shown_only_on_request(project, run, config):
    params = "params: {outer: '${inner}', inner: hunter1}\n" if "outer" in config else ""
    project.write(f"== image.yaml\n{params}config: {config}\n== word.yaml\nhunter1\n")
    commands = [["check"], ["explain", ".", "config"], ["explain", ".", "params"], ["find", "e"], ["find", "1"]]
    commands += [["render"], ["render", "--format", "json"]]
    assert [text for command in commands for text in run(*command)[1:] if "hunter" in text] == []
    assert ("hunter1" in run("render", "--show-secrets").out) == ("$remove" not in config)
    assert ("masked 1 credential" in run("render").err) == ("$remove" not in config)


@pytest.mark.parametrize("use", ["", "environment: [DB_PASSWORD=$DB_PASSWORD]", "environment: [DB_PASSWORD]"])
def test_a_message_does_not_give_a_password_away_by_masking_a_name_like_it(project, run, use):
    clash = "".join(f"  {name}: {{image: a, ports: ['80:80']}}\n" for name in ("adminer", "web"))
    project.put("compose.yaml", f"services:\n{clash}  db:\n    image: a\n    {use}\n")
    project.put(".env", "DB_PASSWORD=admin\n")
    assert "`adminer` and `web`" in run("check").out


@pytest.mark.parametrize(
    "services",
    [
        "  web: {image: a, networks: ['${OUTER}']}",
        "  web:\n    image: a\n    restart: always\n    pull_policy: >-\n      ${OUTER}",
        "  web: {image: a, container_name: '${OUTER}'}\n  db: {image: a, container_name: '${OUTER}'}",
    ],
)
def test_a_secret_variable_is_masked_in_a_message_about_its_use(project, run, services):
    project.put("compose.yaml", f"services:\n{services}\n")
    project.put(".env", "DB_PASSWORD=swordfish\nOUTER=x${DB_PASSWORD}\n")
    status, out, _ = run("check")
    assert (status, "swordfish" in out, "********" in out) == (1, False, True)
