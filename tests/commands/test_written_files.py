"""Files that `render --out-dir` and `import` write are whole, have the right mode, and harm no other file."""

import os
import subprocess
import sys

import pytest

from tests.support.wire import COMMAND

IMAGE = "name: a\nbase: {path: base.vhdx}\noutputs: [{format: raw}]\n"
OUTPUT = "out/a_amd64_raw.yaml"
PASSWORD = "os: {users: [{name: u, password: {type: plain-text, value: Wombat77}}]}"

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes or resource limits")


def in_new_process(*arguments, umask=0o022, max_file_size=None):
    """This is Pyodide if MERGE_LS_COMMAND says so."""
    import resource

    def limit():
        if max_file_size:
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, umask=umask, preexec_fn=limit)


def modes(folder):
    return {path.name: path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.is_file()}


@posix_only
def test_links_in_the_folder_are_replaced_and_their_targets_are_kept(project):
    project.put("image.yaml", IMAGE + "matrix: {link: [soft, hard, dangling]}\nconfig: {k: 1}")
    project.put("notes.txt", "notes")
    project.path("out").mkdir()
    project.path("out/a_soft_amd64_raw.yaml").symlink_to("../notes.txt")
    project.path("out/a_hard_amd64_raw.yaml").hardlink_to(project.path("notes.txt"))
    project.path("out/a_dangling_amd64_raw.yaml").symlink_to("../new.txt")
    assert in_new_process("render", "--out-dir", "out").returncode == 0
    assert (project.text("notes.txt"), project.path("new.txt").exists()) == ("notes", False)
    assert [(path.is_symlink(), path.read_text()) for path in project.path("out").iterdir()] == [(False, "k: 1\n")] * 3


@posix_only
def test_a_full_disk_leaves_the_old_file(project):
    project.put("image.yaml", IMAGE + f"config: {{k: {'x' * 3_000_000}}}")
    project.put(OUTPUT, "old")
    done = in_new_process("render", "--out-dir", "out", max_file_size=2_000_000)
    assert (done.returncode, done.stderr.startswith(f"merge-ls: cannot write {OUTPUT}: ")) == (2, True)
    assert [path.read_text() for path in project.path("out").iterdir()] == ["old"]


@posix_only
def test_a_full_disk_leaves_no_part_of_an_import(project):
    project.put("a.yaml", "k: 1")
    project.put("b.yaml", f"k: {'x' * 300_000}")
    done = in_new_process("import", "a.yaml", "b.yaml", "--into", "new/image", max_file_size=200_000)
    assert (done.returncode, "Nothing was written" in done.stderr, project.path("new").exists()) == (1, True, False)


@posix_only
@pytest.mark.parametrize(("umask", "public"), [(0o002, 0o664), (0o027, 0o640)])
def test_rendered_files_obey_the_umask_and_keep_credentials_private(project, umask, public):
    project.put("image.yaml", IMAGE + "matrix: {login: [none, password]}")
    project.put("by-login/password.yaml", f"config: {{{PASSWORD}}}")
    project.put("out/a_password_amd64_raw.yaml", "an old file that all can read")
    assert in_new_process("render", "--out-dir", "out", "--show-secrets", umask=umask).returncode == 0
    assert modes(project.path("out")) == {"a_none_amd64_raw.yaml": public, "a_password_amd64_raw.yaml": 0o600}


@posix_only
@pytest.mark.parametrize(("name", "mode"), [("image.yaml", 0o600), ("image.yaml", 0o640), (OUTPUT, 0o600)])
def test_a_rendered_file_is_as_private_as_its_source_and_the_file_that_it_replaces(project, name, mode):
    project.put("image.yaml", IMAGE)
    project.put(OUTPUT, "old")
    project.path(name).chmod(mode)
    assert in_new_process("render", "--out-dir", "out").returncode == 0
    assert modes(project.path("out")) == {"a_amd64_raw.yaml": mode}


@posix_only
@pytest.mark.parametrize(
    ("mode", "secret"), [(0o644, PASSWORD), (0o644, "j: 2 # password=Wombat77"), (0o600, PASSWORD)]
)
def test_imported_files_are_private_if_their_source_is_or_they_hold_a_credential(project, mode, secret):
    project.put("a.yaml", "k: 1")
    project.put("b.yaml", f"k: 1\n{secret}")
    project.path("a.yaml").chmod(mode)
    assert in_new_process("import", "a.yaml", "b.yaml", "--into", "out").returncode == 0
    assert modes(project.path("out")) == {"image.yaml": mode, "b.yaml": 0o600}


@posix_only
def test_import_does_not_write_through_a_linked_subfolder(project, run):
    project.put("a.yaml", "k: 1")
    project.put("b.yaml", "k: 2")
    for folder in ("out", "elsewhere"):
        project.path(folder).mkdir()
    project.path("out/by-variant").symlink_to("../elsewhere")
    status, _, err = run("import", "a.yaml", "b.yaml", "--into", "out")
    assert (status, "is a link" in err, os.listdir("elsewhere")) == (2, True, [])


def test_a_credential_is_written_only_on_request(project, run):
    project.put("a/image.yaml", IMAGE)
    project.put("b/image.yaml", f"name: b\nbase: {{path: b}}\nconfig: {{{PASSWORD}}}")
    status, _, err = run("render", "--out-dir", "out")
    assert (status, "--show-secrets" in err, project.path("out").exists()) == (1, True, False)
    assert run("render", "--out-dir", "out", "--show-secrets").status == 0
    assert "Wombat77" in project.text("out/b_amd64_cosi.yaml")


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize(
    "reader",
    [
        f"config: {{os: {{packages: {{installLists: [{OUTPUT}]}}}}}}",
        f"config: {{scripts: {{postCustomization: [{{path: ./x/../{OUTPUT}}}]}}}}",
        "config: {os: {additionalDirs: [{source: out, destination: /etc}]}}",
        "rpmSources: [.]",
    ],
)
def test_an_input_is_neither_replaced_nor_created(project, run, reader, exists):
    project.put("image.yaml", IMAGE + reader)
    if exists:
        project.put(OUTPUT, "packages: [vim]")
    status, _, err = run("render", "--out-dir", "out")
    assert (status, "would change the input" in err) == (2, True)
    assert project.text(OUTPUT) == "packages: [vim]" if exists else not project.path("out").exists()


def test_a_plain_config_s_package_list_is_kept(project, run):
    project.put("vm.yaml", "os: {packages: {installLists: [lists/vm.yaml]}}")
    project.put("lists/vm.yaml", "packages: [vim]")
    assert (run("render", "vm.yaml", "--out-dir", "lists").status, project.text("lists/vm.yaml")) == (
        2,
        "packages: [vim]",
    )


@pytest.mark.parametrize(("folder", "status"), [("out", 1), ("base", 2)])
def test_a_workspace_file_and_an_unreadable_image_have_their_inputs_too(project, run, folder, status):
    toolchains = "toolchains: {default: a, entries: [{name: a, container: c}]}"
    project.put(
        "tailor.yaml", f"schemaVersion: 1\n{toolchains}\nbaseImages: [{{name: b, path: base/a_amd64_raw.yaml}}]"
    )
    project.put("a/image.yaml", IMAGE.replace("path: base.vhdx", "ref: b"))
    project.put("broken/image.yaml", "name: [")
    assert (run("render", "--out-dir", folder).status, project.path(folder).exists()) == (status, status == 1)


def test_the_input_of_an_image_with_an_error_is_kept(project, run):
    project.put("a/image.yaml", IMAGE)
    project.put("b/image.yaml", f"name: b\nconfig: {{os: {{packages: {{installLists: [../{OUTPUT}]}}}}}}")
    assert (run("render", "--out-dir", "out").status, project.path("out").exists()) == (2, False)


@posix_only
@pytest.mark.parametrize(("named", "folder"), [("link", "out"), ("out", "link"), ("out", "link/../out/.")])
def test_an_input_is_recognized_under_another_spelling(project, named, folder):
    project.put("image.yaml", IMAGE + f"config: {{os: {{packages: {{installLists: [{named}/a_amd64_raw.yaml]}}}}}}")
    project.put(OUTPUT, "packages: [vim]")
    project.path("link").symlink_to("out")
    assert (in_new_process("render", "--out-dir", folder).returncode, project.text(OUTPUT)) == (2, "packages: [vim]")
