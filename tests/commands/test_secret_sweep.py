"""No command prints a credential of the list, in any format."""

import pytest

from merge_ls.cli.main import COMMANDS
from tests.support.secret_workspaces import SecretWorkspace

SMALL, LARGE = "tier=small,arch=amd64", "tier=large,arch=amd64"
PLAIN = ["plain/small.yaml:tier=small", "plain/large.yaml:tier=large"]
KEYS = ["config", "params", "params.word", "config.os.users[]", "config.os.users[].password.value"]
KEYS += ["config.scripts.postCustomization[].content", "config.scripts.postCustomization[0].environmentVariables"]
KEYS += ["env", "mcp", "mcp[].args[]", "claudeSettings", "claudeSettings.hooks.Stop[].hooks[]", "git.token"]
KEYS += ["config.services.web.environment", "services.web.environment.API_TOKEN", "variables", "variables.WORD"]
# For each command, its formats and its lists of arguments.
RUNS = {
    "check": (["text", "json", "github"], [[], ["plain/small.yaml"]]),
    "render": (["yaml", "json"], [[], ["plain/small.yaml"]]),
    "explain": (["text", "json"], [*([".", key] for key in KEYS), ["plain/small.yaml", "config"]]),
    "diff": (["text", "json", "markdown", "slugs"], [[]]),
    "find": (["text", "json"], [["e"], ["hunter"], ["*"], ["e", "plain/small.yaml"]]),
    "compare": (
        ["text", "json"],
        [["demo", SMALL, LARGE], ["stack", "stack=default", "stack=prod"], ["demo", SMALL, "plain/large.yaml"]],
    ),
    "table": (["text", "markdown", "json"], [[], ["demo", "--key", "config.scripts"]]),
    "import": (["text", "json"], [[*PLAIN, "--into", "new", "--dry-run"], [*PLAIN, "--into", "new"]]),
}


@pytest.mark.parametrize("invalid", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "serve"])
def test_no_credential_is_printed(project, run, command, invalid):
    workspace = SecretWorkspace(project, invalid)
    if command == "diff":
        SecretWorkspace(project).write(4, 5, 6).project.commit()
    workspace.write(1, 2, 3)
    formats, argument_lists = RUNS[command]
    runs = [run(command, *arguments, "--format", name) for arguments in argument_lists for name in formats]
    assert workspace.leaks(text for one in runs for text in (one.out, one.err)) == []
    assert any(one.status != 2 and one.out + one.err for one in runs)


def test_find_does_not_tell_whether_a_guess_is_right(project, run):
    workspace = SecretWorkspace(project).write(1, 2, 3)
    guess = workspace.editions[2][0].secret
    assert (run("find", guess).status, run("find", guess, "--show-secrets").status) == (1, 0)
