"""Users' text stays text in what every command prints: it commands no CI runner, and mentions nobody."""

import json
import re

import pytest

IMAGE = """
    == image.yaml
    name: '::error::name @octocat'
    matrix: {tier: [small, large, huge], arch: [amd64]}
    base: {path: base.img}
    config:
      '::warning::name': '##vso[task.complete]'
      scripts:
        postCustomization:
        - content: |
            ::error::boo
              ::add-mask::${tier}
            echo '##[error]boo'
    == by-tier/large.yaml
    config:
      '@octocat | #1': {'::notice::key': '@octocat | #1'}
      os: {hostname: '::error::host'}
    """
RUNNER_COMMAND = re.compile(r"^\s*::|##(vso)?\[", re.MULTILINE)


@pytest.fixture
def changed(project):
    project.write(IMAGE).commit().write(IMAGE.replace("echo", "echo two").replace("::host", "::guest"))


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "diff",
        "diff --format markdown",
        "diff --format slugs",
        "diff --format json",
        "explain . config.scripts",
        "find boo",
        "table",
        "table --format markdown",
        "compare . tier=small tier=large",
        "render --format json",
    ],
)
def test_no_output_commands_a_ci_runner(changed, run, command):
    status, out, err = run(*command.split())
    assert (status < 2, bool(out)) == (True, True), err
    assert not RUNNER_COMMAND.search(out + err)


def test_json_reads_back_unchanged(changed, run):
    assert json.loads(run("render", "--format", "json").out)[0]["config"]["::warning::name"] == "##vso[task.complete]"


@pytest.mark.parametrize("command", ["diff", "table"])
def test_markdown_has_mentions_only_in_code(changed, run, command):
    out = run(command, "--format", "markdown").out
    assert "@octocat" in out
    outside_code = re.sub(r"(`+).*?\1", "", out, flags=re.DOTALL)
    assert "octocat" not in outside_code
    assert "#1" not in outside_code
