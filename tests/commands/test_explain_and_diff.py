import json
import shutil


def test_explain(project, run):
    project.copy_example("kiosk")
    assert run("explain", ".", "config.os.selinux.mode").out == (
        "config.os.selinux.mode in kiosk\n"
        "\n"
        "Values\n"
        "  permissive  in tier=small, arch=amd64  # image.yaml:21\n"
        "  enforcing  in tier=large  # by-tier/large.yaml:6\n"
        "  not set  in tier=small, arch=arm64\n"
        "\n"
        "Writes, in merge order\n"
        "  image.yaml:21: permissive  in all cells\n"
        "      overridden by by-tier/large.yaml:6  in tier=large\n"
        "      unset by by-tier+arch/small+arm64.yaml:7  in tier=small, arch=arm64\n"
        "  by-tier/large.yaml:6: $set enforcing  in tier=large\n"
    )


def test_explain_finds_keys_with_dots_in_lists_and_without_their_section(project, run):
    project.write("== image.yaml\nconfig: {sysctl: {net.ipv4: 1}, list: [{id: a}, {id: b}]}\n")

    def values(key):
        return [found["values"][0]["value"] for found in json.loads(run("explain", ".", key, "--format", "json").out)]

    assert (values("sysctl.net.ipv4"), values("config.list[].id")) == ([1], ["a", "b"])
    status, _, err = run("explain", ".", "config.lst")
    assert (status, "did you mean `config.list`" in err) == (2, True)


def edit(project, name, old, new):
    assert old in project.text(name)
    project.put(name, project.text(name).replace(old, new))


def test_diff_gives_each_change_once_with_its_cells_and_touches_nothing(project, run):
    project.copy_example("kiosk").commit()
    assert run("diff")[:2] == (0, "")
    edit(project, "image.yaml", "hostname: kiosk", "hostname: stand")
    edit(project, "image.yaml", "        - chrony\n", "")
    edit(project, "image.yaml", "[small, large]", "[small, large, huge]")
    edit(project, "by-arch/arm64.yaml", "aa64", "arm")
    state = project.git("status", "--porcelain")
    assert run("diff", "--against", "HEAD")[:2] == (
        1,
        "kiosk (.)\n"
        "+ 2 cells added: tier=huge\n"
        "@@ all cells (4 cells) @@\n"
        "- config.os.packages.install[]: chrony  # was in image.yaml:25\n"
        "@@ arch=arm64 (2 cells) @@\n"
        "- config.os.packages.install[]: grub2-efi-aa64  # was in image.yaml:27\n"
        "+ config.os.packages.install[]: grub2-efi-arm  # image.yaml:26\n"
        "@@ tier=small (2 cells) @@\n"
        "~ config.os.hostname: kiosk → stand  # image.yaml:19\n"
        "\n",
    )
    assert project.git("status", "--porcelain") == state
    [hostname] = [found for found in json.loads(run("diff", "--format", "json").out) if found["kind"] == "changed"]
    assert (hostname["old"], hostname["new"], hostname["cells"], hostname["line"]) == (
        "kiosk",
        "stand",
        "tier=small",
        19,
    )


def test_a_refactoring_is_no_difference(project, run):
    project.copy_example("kiosk")
    project.path("link.yaml").symlink_to("layouts/one-disk.yaml")
    edit(project, "image.yaml", "layouts/one-disk.yaml", "link.yaml")
    project.commit()
    edit(project, "image.yaml", "link.yaml", "layouts/one-disk.yaml")
    edit(project, "image.yaml", "${bootloader}", "grub2-efi-${suffix}")
    for name in ("by-arch/amd64.yaml", "by-arch/arm64.yaml"):
        edit(project, name, "bootloader: grub2-efi-", "suffix: ")
    assert run("diff")[:2] == (0, "")


def test_diff_of_order_axes_images_and_errors(project, run):
    project.write("".join(f"== {name}/image.yaml\nconfig: {{k: [a, b]}}\n" for name in "abc")).commit()
    edit(project, "a/image.yaml", "[a, b]", "[b, a]")
    edit(project, "a/image.yaml", "matrix:\n", "matrix:\n  zone: [x, y]\n")
    edit(project, "b/image.yaml", "[a, b]", "[a, b")
    shutil.move(project.path("c"), project.path("d"))
    found = json.loads(run("diff", "--format", "json").out)
    assert [(change["path"], change["kind"]) for change in found] == [
        ("a", "axis-added"),
        ("a", "reordered"),
        ("b", "error"),
        ("d", "cells-added"),
        ("c", "cells-removed"),
    ]


def test_diff_names_what_is_wrong_with_the_request(project, run):
    project.copy_example("kiosk")
    assert "not in a git repository" in run("diff").err
    project.commit()
    assert run("diff", "--against=--output=x")[::2] == (2, "merge-ls: git has no revision --output=x\n")
    assert not project.path("x").exists()
