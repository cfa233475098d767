"""The commands on a repository of plain configs that share a base."""

import json

import pytest

from merge_core import api


@pytest.fixture
def servers(project):
    return project.copy_example("servers").commit()


def edit(project, name, old, new):
    assert old in project.text(name)
    project.put(name, project.text(name).replace(old, new))


def test_a_package_list_is_checked_through_the_configs_that_name_it(servers, run):
    edit(servers, "common/tools.yaml", "packages", "pakages")
    done = run("check", "--strict", "common/tools.yaml")
    assert done.status == 1 and done.out.count("A package list has no key `pakages`") == 1


def test_out_dir_writes_the_config_without_what_it_inherits(servers, run):
    edit(servers, "common/base.yaml", "os:\n", "os:\n  users: [{name: a, password: {type: hashed, value: Wombat77}}]\n")
    assert run("render", "db.yaml", "--out-dir", "out").status == 0
    assert servers.text("out/db.yaml") == servers.text("db.yaml")
    for arguments in (["render", "db.yaml"], ["check", "db.yaml"], ["explain", "db.yaml", "os.users"], ["diff"]):
        assert "Wombat77" not in run(*arguments).out


def test_a_shared_change_is_said_once_but_listed_for_each_in_json(servers, run):
    edit(servers, "common/base.yaml", "sshd", "chronyd")
    edit(servers, "common/base.yaml", "hostname: server", "hostname: host")
    edit(servers, "db.yaml", "postgresql", "postgresql\n      - jq")
    servers.put("common/motd.txt", "Hello\n")
    for form in ("text", "markdown"):
        out = run("diff", "--format", form).out
        assert [out.count(word) for word in ("chronyd", "file common/motd.txt changed", "→ host", "jq")] == [1] * 4
    assert "Shared by 2 (.)\n  db (.)\n  base (common)\n~ config.os.hostname" in run("diff").out
    changes = json.loads(run("diff", "--format", "json").out)
    assert [change["name"] for change in changes if change.get("new") == "chronyd"] == ["db", "web", "base"]


def test_equal_edits_of_several_files_are_one_change_with_each_origin(servers, run):
    for name in ("db.yaml", "web.yaml"):
        edit(servers, name, "    install:\n", "    install:\n      - jq\n")
    assert run("diff").out.strip().endswith("+ config.os.packages.install[]: jq  # db.yaml:8 and web.yaml:9")


def test_a_shared_change_names_the_cells_of_an_image(servers, run):
    fragment = "config: {previewFeatures: [base-configs], baseConfigs: [{path: ../db.yaml}]}"
    servers.write(f"== vm/image.yaml\n== vm/by-tier/large.yaml\n{fragment}\n").commit()
    edit(servers, "common/tools.yaml", "curl", "wget")
    assert "  demo (vm): tier=large (2 cells)\n" in run("diff").out
    assert run("diff", "--format", "slugs").out.split() == ["demo_large_amd64_cosi", "demo_large_arm64_cosi"]


def test_moving_packages_between_files_is_no_change(servers, run):
    edit(servers, "common/base.yaml", "    install:\n      - openssh-server\n", "")
    edit(servers, "common/tools.yaml", "tcpdump\n", "tcpdump\n  - openssh-server  # moved\n")
    assert run("diff").status == 0


def test_a_snapshot_time_that_the_effective_config_hides_is_a_change(servers, run):
    for name in ("db.yaml", "common/base.yaml"):
        edit(servers, name, "  packages:\n", "  packages:\n    snapshotTime: 2025-01-01\n")
    servers.commit()
    edit(servers, "common/base.yaml", "2025-01-01", "2025-02-02")
    assert "file common/base.yaml changed" in run("diff", "db.yaml").out


@pytest.mark.parametrize("command", [["find", "curl", "db.yaml"], ["render", "db.yaml"], ["table", "db.yaml"]])
def test_an_answer_says_which_file_it_lacks(servers, run, command):
    servers.path("common/tools.yaml").unlink()
    assert "common/tools.yaml could not be read in full" in run(*command).err


def test_a_base_is_checked_and_reviewed_with_the_configs_that_build_on_it(servers, run):
    edit(servers, "web.yaml", "os:\n", "os:\n  users: [{name: a, uid: 1001}]\n")
    servers.commit()
    edit(servers, "common/base.yaml", "os:\n", "os:\n  users: [{name: a}]\n")
    done = run("check", "--strict", "common/base.yaml")
    assert done.status == 1 and "config-fails-later" in done.out
    assert [found["code"] for found in api.check("common/base.yaml")] == ["config-fails-later"]
    assert sorted(run("diff", "--format", "slugs", "common/base.yaml").out.split()) == ["base", "db", "web"]
    assert run("render", "common/base.yaml").out.count("---") == 1


def test_configs_of_one_name_are_told_apart_by_their_folders(project, run):
    for folder in ("a", "b"):
        project.put(f"images/{folder}/base/img.yaml", f"os:\n  hostname: {folder}\n  packages: {{install: [vim]}}\n")
    edit(project.commit(), "images/b/base/img.yaml", "vim", "vim, jq")
    for command in (["find", "vim"], ["table"], ["explain", ".", "os.hostname"], ["render"], ["diff"]):
        assert "img (images/b/base)" in run(*command).out
    assert run("diff", "--format", "slugs").out.split() == ["images/b/base/img"]
    assert "in images/a/base and images/b/base" in run("compare", ".", "img", "img").err
    for _ in range(2):  # The second run finds the output of the first.
        assert run("render", "--out-dir", "out").status == 0
    assert sorted(path.name for path in project.path("out").iterdir()) == ["a_base_img.yaml", "b_base_img.yaml"]
    assert "hostname: b" in project.text("out/b_base_img.yaml")


def test_a_heading_does_not_repeat_the_name_as_its_folder(project, run):
    project.put("kiosk/image.yaml", "name: kiosk\nbase: {path: b}\nconfig: {os: {hostname: old}}\n")
    edit(project.commit(), "kiosk/image.yaml", "old", "ntp")
    assert run("diff").out.startswith("kiosk\n") and run("find", "ntp").out.startswith("kiosk\n")
    assert "### `kiosk`\n" in run("diff", "--format", "markdown").out
