"""`merge-ls import --copy-payload` makes an image that needs nothing outside its folder."""

import json
import os
import shutil
from pathlib import Path

import pytest

from merge_core import api
from merge_core.dialects.tailor.importing.payload import EqualFiles, Payload
from tests.support.importing import imported, texts

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no modes, and links need a privilege")


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def scripts(*paths):
    return {"scripts": {"postCustomization": [{"path": path} for path in paths]}}


def put(project, files):
    for name, content in files.items():
        project.put(name, json.dumps(content) if isinstance(content, dict) else content)


def payload():
    return {name: text for name, text in texts().items() if name != "image.yaml" and not name.startswith("by-")}


def test_equal_files_get_one_copy_and_different_ones_stay_apart(project, run):
    put(project, {"a/c.yaml": scripts("s/same.sh", "s/own.sh"), "b/c.yaml": scripts("../other.sh", "s/own.sh")})
    put(project, {"a/s/same.sh": "same", "other.sh": "same", "a/s/own.sh": "a", "b/s/own.sh": "b"})
    configs = imported(run, "a/c.yaml", "b/c.yaml", "--copy-payload")
    assert configs == [scripts("s/same.sh", "s/own.sh"), scripts("s/same.sh", "b/s/own.sh")]
    assert payload() == {"s/same.sh": "same", "s/own.sh": "a", "b/s/own.sh": "b"}


@pytest.mark.parametrize("options", [[], ["--copy-payload"]])
def test_equal_scripts_in_two_folders_are_no_drift(project, run, options):
    put(project, {f"{name}/c.yaml": scripts("same.sh", "own.sh") for name in "abc"})
    put(project, {f"{name}/{script}": "same" for name in "abc" for script in ("same.sh", "own.sh")} | {"c/own.sh": "c"})
    done = run("import", "a/c.yaml", "b/c.yaml", "c/c.yaml", "--into", "out", "--format", "json", *options)
    a, b, c = (json.dumps(entry["alone"]) for entry in json.loads(done.out))
    assert (a, b, "own.sh" in c, "same.sh" in c) == ("[]", "[]", True, False)


def test_the_image_outlives_its_sources(project, run):
    system = {"additionalDirs": [{"source": "tree", "destination": "/"}], "packages": {"installLists": ["list.yaml"]}}
    system["additionalFiles"] = [{"source": "tree/etc/a", "destination": "/a"}]
    bases = {"previewFeatures": ["base-configs"], "baseConfigs": [{"path": "../lib/base.yaml"}]}
    put(project, {"old/vm/c.yaml": {"os": system, **bases}, "old/vm/list.yaml": "packages: [vim]"})
    put(project, {"old/lib/base.yaml": {"os": {"additionalFiles": [{"source": "../motd", "destination": "/m"}]}}})
    put(project, {"old/motd": "hello", "old/vm/tree/etc/a": b"\x00\xff\r\n"})
    Path("old/vm/tree/empty").mkdir()
    [config] = imported(run, "old/vm/c.yaml", "--copy-payload")
    shutil.rmtree("old")
    assert (config["os"], config["baseConfigs"]) == (system, [{"path": "base-configs/lib/base.yaml"}])
    assert Path("out/tree/etc/a").read_bytes() == b"\x00\xff\r\n" and Path("out/tree/empty").is_dir()
    assert Path("out/base-configs/motd").read_text() == "hello"
    assert api.check("out") == []


def test_a_copy_takes_no_place_that_means_something(project, run):
    config = scripts("by-x/a.yaml", "taken.sh", "tree/new.sh")
    config["os"] = {"additionalDirs": [{"source": "../out/tree", "destination": "/"}]}
    put(project, {"a/c.yaml": config, "a/by-x/a.yaml": "1", "a/taken.sh": "2", "a/tree/new.sh": "3"})
    put(project, {"out/taken.sh": "old", "out/tree/x": "x"})
    imported(run, "a/c.yaml", "--copy-payload")
    assert payload() == {
        "taken.sh": "old",
        "tree/x": "x",
        "a/by-x/a.yaml": "1",
        "a/taken.sh": "2",
        "a/tree/new.sh": "3",
    }


def test_what_is_not_copied_is_named_and_keeps_its_path(project, run):
    put(project, {"a/c.yaml": scripts("built.sh") | {"input": {"image": {"path": "os.vhdx"}}}, "a/os.vhdx": "disk"})
    assert "are not copied: `built.sh`." in run("import", "a/c.yaml", "--into", "out", "--copy-payload").err
    assert payload() == {} and "../a/built.sh" in texts()["image.yaml"]


def test_a_dry_run_copies_nothing(project, run):
    put(project, {"a/c.yaml": scripts("s.sh"), "a/s.sh": ""})
    done = run("import", "a/c.yaml", "--into", "out", "--copy-payload", "--dry-run")
    assert ("out/s.sh  (from a/s.sh)" in done.out, Path("out").exists()) == (True, False)


def test_a_wrong_copy_is_not_written(project, run, monkeypatch):
    def add(self, configs):
        self.copies[os.path.join(self.folder, "s.sh")] = str(project.path("a/other.sh"))
        self.new_paths[configs[0].folder, "s.sh"] = "s.sh"

    monkeypatch.setattr(Payload, "add", add)
    put(project, {"a/c.yaml": scripts("s.sh"), "a/s.sh": "1", "a/other.sh": "2"})
    assert (run("import", "a/c.yaml", "--into", "out", "--copy-payload").status, Path("out").exists()) == (1, False)


@posix_only
def test_modes_are_kept_but_credentials_stay_private(project, run):
    users = [{"name": "u", "password": {"type": "plain-text-file", "value": "pw"}}]
    put(project, {"a/c.yaml": scripts("run.sh", "plain.sh", "key.sh") | {"os": {"users": users}}})
    put(project, {"a/run.sh": "x", "a/plain.sh": "x", "a/key.sh": "DB_PASSWORD=Zqxjkv77", "a/pw": "wombat"})
    for name, mode in {"run.sh": 0o755, "plain.sh": 0o644, "key.sh": 0o755, "pw": 0o644}.items():
        Path("a", name).chmod(mode)
    umask = os.umask(0o022)
    try:
        done = run("import", "a/c.yaml", "--into", "out", "--copy-payload")
    finally:
        os.umask(umask)
    modes = {name: Path("out", name).stat().st_mode & 0o777 for name in payload()}
    assert modes == {"run.sh": 0o755, "plain.sh": 0o644, "key.sh": 0o700, "pw": 0o600}
    assert "leaves out/key.sh and out/pw with fewer permissions" in done.err


@posix_only
def test_a_folder_with_a_link_is_not_copied_and_equals_no_other(project, run):
    put(project, {"a/c.yaml": {"os": {"additionalDirs": [{"source": "tree", "destination": "/"}]}}, "private": "x"})
    for name in "ab":
        Path(name, "tree").mkdir(parents=True)
        Path(name, "tree/link").symlink_to("../../private")
    assert "are not copied: `tree`." in run("import", "a/c.yaml", "--into", "out", "--copy-payload").err
    equal = EqualFiles()
    assert (payload(), equal.first("a/tree"), equal.first("b/tree")) == ({}, "a/tree", "b/tree")
