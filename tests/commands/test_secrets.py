import pytest

from merge_core.ide.hover import hover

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
    ],
)
def test_no_script_runs_and_no_secret_is_printed(project, run, local):
    project.write(PROFILE).put(LOCAL, "{}")
    project.path("get.sh").chmod(0o755)
    project.commit().put(LOCAL, local)
    printed = [text for command in COMMANDS for text in run(*command)[1:]]
    session = project.session()
    for path, root in session.everything()[0].documents.items():
        printed += [found.markdown for at in range(len(root.document.text)) if (found := hover(session, path, at, str))]
    assert [text for text in printed if "hunter" in text] == []
    assert any("north" in text for text in printed)
    assert not project.path("ran").exists()


def test_show_secrets_and_what_needs_no_mask(project, run):
    project.write(PROFILE)
    masked = run("render", "--profile", "x").out
    assert all(text in masked for text in ("Robot", "north", "./get.sh", "${SCRIPT}", "********"))
    assert all(f"hunter{n}" in run("render", "--profile", "x", "--show-secrets").out for n in range(1, 8))
