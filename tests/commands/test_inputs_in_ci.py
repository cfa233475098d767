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
    packages: [vim]
    == scripts/vm.sh
    true
    == shared/base.yaml
    os:
      users: [{name: a, password: {type: hashed-file, value: hash.txt}}]
    == shared/hash.txt
    x
"""


@pytest.mark.parametrize("name", ["lists/vm.yaml", "scripts/vm.sh", "shared/base.yaml", "shared/hash.txt"])
def test_diff_sees_an_input_of_a_plain_config(project, run, name):
    project.write(PLAIN.replace("hashed-file, value: hash.txt", "locked") if "hash" not in name else PLAIN).commit()
    assert slugs(run, "vm.yaml") == []
    project.put(name, project.text(name) + "# more\n")
    assert slugs(run, "vm.yaml") == ["vm"]
    assert f"file {name} " in run("diff", "vm.yaml").out


@pytest.mark.parametrize(
    ("name", "stale"),
    [
        ("scripts/common.sh", "demo_large_amd64_cosi"),
        ("common.yaml", "demo_large_amd64_cosi"),
        ("bases/lists/arm.yaml", "demo_large_arm64_cosi"),
    ],
)
def test_diff_sees_what_a_base_config_names(project, run, name, stale):
    project.write(BASE_CONFIGS).commit()
    project.put(name, project.text(name) + "# more\n")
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
