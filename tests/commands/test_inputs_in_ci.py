"""`diff` and `check` see every file that a build reads, on whichever route it is named."""

import json

import pytest

from tests.commands.test_diff_of_builds import slugs
from tests.engine.test_inputs import BASE_CONFIGS

PLAIN = """
    == vm.yaml
    previewFeatures: [base-configs]
    baseConfigs: [{path: shared/base.yaml}]
    os: {packages: {installLists: [lists/vm.yaml]}}
    scripts: {postCustomization: [{path: scripts/vm.sh}]}
    == lists/vm.yaml
    packages:
    - vim
    == scripts/vm.sh
    true
    == shared/base.yaml
    os:
      users: [{name: a, password: {type: hashed-file, value: hash.txt}}]
    == shared/hash.txt
    x
"""


@pytest.mark.parametrize(
    ("name", "added", "shown"),
    [
        ("lists/vm.yaml", "- git", "git  # lists/vm.yaml:3"),
        ("scripts/vm.sh", "# more", "file scripts/vm.sh "),
        ("shared/base.yaml", "  hostname: vm", "vm  # shared/base.yaml:3"),
        ("shared/hash.txt", "y", "file shared/hash.txt "),
    ],
)
def test_diff_sees_an_input_of_a_plain_config(project, run, name, added, shown):
    project.write(PLAIN.replace("hashed-file, value: hash.txt", "locked") if "hash" not in name else PLAIN).commit()
    assert slugs(run, "vm.yaml") == []
    project.put(name, f"{project.text(name)}{added}\n")
    assert slugs(run, "vm.yaml") == ["vm"]
    assert shown in run("diff", "vm.yaml").out


@pytest.mark.parametrize(
    ("name", "text", "stale"),
    [
        ("scripts/common.sh", "# more", "demo_large_amd64_cosi"),
        ("common.yaml", "scripts: {postCustomization: [{path: scripts/common.sh, name: a}]}", "demo_large_amd64_cosi"),
        ("bases/lists/arm.yaml", "packages: [git]", "demo_large_arm64_cosi"),
    ],
)
def test_diff_sees_what_a_base_config_names(project, run, name, text, stale):
    project.write(BASE_CONFIGS).commit()
    project.put(name, text)
    assert run("diff", "--format", "slugs").out.split() == [stale]
    assert run("check", "--fail-on", "unused-file").status == 0


@pytest.mark.parametrize("config", ["image.yaml", "vm.yaml"])
def test_check_fails_once_the_only_script_is_removed(project, run, config):
    scripts = "scripts: {postCustomization: [{path: scripts/only.sh}]}"
    project.put(config, scripts if config == "vm.yaml" else f"name: a\nbase: {{path: b.img}}\nconfig: {{{scripts}}}")
    project.put("scripts/only.sh", "true")
    project.commit()
    assert run("check", config, "--fail-on", "file-not-found").status == 0
    project.git("rm", "scripts/only.sh")
    assert not project.path("scripts").exists()
    assert run("check", config, "--fail-on", "file-not-found").status == 1


@pytest.mark.parametrize("kind", ["plain-text", "plain-text-file"])
@pytest.mark.parametrize("where", ["vm.yaml", "base.yaml"])
def test_a_report_of_a_missing_file_shows_no_password(project, run, kind, where):
    project.put("vm.yaml", "previewFeatures: [base-configs]\nbaseConfigs: [{path: base.yaml}]")
    user = f"{{name: a, sshPublicKeyPaths: [a.pub], password: {{value: Wombat77, type: {kind}}}}}"
    copied = "[{destination: /etc/db_password, content: Wombat77}, {source: x, destination: /x}]"
    project.put(where, f"os:\n  users:\n    - {user}\n" + f"  additionalFiles: {copied}\n" * (where == "base.yaml"))
    text, data = run("check", "vm.yaml").out, run("check", "vm.yaml", "--format", "json").out
    assert "`a.pub` does not exist" in text
    assert "Wombat77" not in text + json.dumps(json.loads(data))
