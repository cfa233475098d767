import json
import shutil

import pytest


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
        "@@ new: tier=huge, arch=amd64 (1 cell), the same as tier=small @@\n"
        "@@ new: tier=huge, arch=arm64 (1 cell), compared with tier=small @@\n"
        "+ config.os.selinux.mode: permissive  # image.yaml:21\n"
        "~ outputs[0].format: raw → vhdx  # by-tier+arch/small+arm64.yaml:3 → image.yaml:13\n"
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
    project.copy_example("kiosk").git("version")
    assert "not in a git repository" in run("diff").err
    project.commit()
    assert run("diff", "--against=--output=x")[::2] == (2, "merge-ls: git has no revision --output=x\n")
    assert not project.path("x").exists()


def changes(run, *arguments):
    return json.loads(run("diff", "--format", "json", *arguments).out)


def summary(run, *fields):
    return [tuple(change.get(name) for name in fields) for change in changes(run)]


def test_the_field_inside_an_item_is_told_at_its_own_line(project, run):
    partitions = "".join(f"      - id: p{number}\n        size: 8G\n" for number in range(6))
    project.write(f"== image.yaml\nconfig:\n  storage:\n    disks:\n    - partitions:\n{partitions}").commit()
    edit(project, "image.yaml", "p5\n        size: 8G", "p5\n        size: 64G")
    assert "~ config.storage.disks[0].partitions[id=p5].size: 8G → 64G  # image.yaml:22\n" in run("diff").out
    assert summary(run, "key", "old", "new") == [("config.storage.disks[].partitions[].size", "8G", "64G")]


def test_a_change_that_two_fragments_make_has_both_origins(project, run):
    fragments = "== by-tier/small.yaml\nconfig:\n  k:\n  - a\n== by-tier/large.yaml\nconfig:\n  k:\n  - a\n"
    project.write(f"== image.yaml\n{fragments}").commit().write(fragments.replace("- a\n", "- a\n  - b\n"))
    [change] = changes(run)
    assert change["cells"] == "all cells"
    assert sorted((place["file"], place["line"]) for place in change["origins"]) == [
        ("by-tier/large.yaml", 4),
        ("by-tier/small.yaml", 4),
    ]
    assert all(f"by-tier/{name}.yaml:4" in run("diff").out for name in ("small", "large"))


def test_a_script_is_told_by_its_changed_lines(project, run):
    script = "".join(f"        echo {number}\n" for number in range(1, 41))
    project.write(f"== image.yaml\nconfig:\n  scripts:\n    postCustomization:\n    - content: |\n{script}").commit()
    edit(project, "image.yaml", "echo 31\n", "echo thirty-one\n")
    edit(project, "image.yaml", "echo 40\n", "echo 40 \n")
    lines = run("diff").out.splitlines()
    assert lines[2:9] == [
        "~ config.scripts.postCustomization[0].content:  # image.yaml:10",
        "    ⋮ line 31  # image.yaml:41",
        "      echo 28",
        "      echo 29",
        "      echo 30",
        "-     echo 31",
        "+     echo thirty-one",
    ]
    assert lines[-3:-1] == ['-     "echo 40"', '+     "echo 40 "']
    assert changes(run)[0]["new"].endswith("echo 39\necho 40 \n")
    edit(project.commit(), "image.yaml", "content: |", "content: |-")
    assert run("diff").out.splitlines()[3:-1] == ["    ⋮ its last line break is gone"]


def test_a_long_line_is_cut_only_where_both_sides_agree(project, run):
    project.write(f"== image.yaml\nconfig: {{k: {'a' * 300}-old-{'b' * 300}}}\n").commit()
    edit(project, "image.yaml", "-old-", "-new-")
    assert f"…{'a' * 39}-old-{'b' * 39}… → …{'a' * 39}-new-{'b' * 39}…" in run("diff").out


def test_items_that_move_or_come_say_where(project, run):
    project.write("== image.yaml\nconfig: {scripts: {postCustomization: [{path: a}, {path: b}, {path: c}]}}\n").commit()
    edit(project, "image.yaml", "{path: a}, {path: b}, {path: c}", "{path: c}, {path: a}, {path: n}, {path: b}")
    assert run("diff").out.splitlines()[2:4] == [
        '+ config.scripts.postCustomization[path=n]: {path: "n"} (after a)  # image.yaml:7',
        "~ config.scripts.postCustomization: moved c: now first, was after b  # image.yaml:7",
    ]
    added, reordered = changes(run)
    assert added["after"] == {"path": "a"}
    assert [[item["path"] for item in reordered[side]] for side in ("old", "new")] == [list("abc"), list("cab")]


def test_items_that_move_together_take_one_line(project, run):
    project.write("== image.yaml\nconfig: {k: [a, b, c, d, e]}\n").commit()
    edit(project, "image.yaml", "a, b, c, d, e", "c, d, e, a, b")
    assert run("diff").out.splitlines()[2:-1] == ["~ config.k: moved a and b: now after e, was first  # image.yaml:7"]


def test_an_item_that_follows_different_ones_is_still_one_change(project, run):
    project.write("== image.yaml\nconfig: {k: ['${arch}']}\n").commit()
    edit(project, "image.yaml", "'${arch}'", "first, '${arch}', last")
    first, last = changes(run)
    assert (first["after"], last["after"], last["cellCount"]) == (None, "amd64", 4)
    assert last["afterElsewhere"] == [{"after": "arm64", "cells": "arch=arm64", "cellCount": 2}]


def wide(values, text):
    matrix = f"{{v: [{', '.join(f'v{n}' for n in range(values))}], w: [w0, w1, w2, w3]}}"
    return f"name: wide\nmatrix: {matrix}\nbase: {{path: b}}\n{text}\n"


@pytest.mark.parametrize("values", [5, 25])
def test_templates_of_many_values_are_compared_exactly(project, run, values):
    project.put("image.yaml", wide(values, "params: {p: '${v}-${w}'}\nconfig: {a: '${p}-v0', b: [x, '${p}']}"))
    project.commit()
    project.put("image.yaml", wide(values, "params: {q: '${v}-${w}'}\nconfig: {a: '${q}-v0', b: [x, '${q}']}"))
    assert run("diff")[:2] == (0, "")
    edit(project, "image.yaml", "-v0'", "-${v}'")
    assert sum(change["cellCount"] for change in changes(run)) == 4 * (values - 1)


def test_infinity_is_not_null(project, run):
    project.write("== image.yaml\nconfig: {k: .inf}\n").commit()
    edit(project, "image.yaml", ".inf", "null")
    assert "~ config.k: .inf → null" in run("diff").out


def test_a_renamed_axis_is_told_with_what_else_it_changes(project, run):
    project.write("== image.yaml\nconfig: {a: '${tier}'}\n== by-tier/large.yaml\nconfig: {b: 1}\n").commit()
    edit(project, "image.yaml", "tier", "size")
    project.path("by-tier").rename(project.path("by-size"))
    assert summary(run, "kind", "old", "new") == [("axis-renamed", "tier", "size")]
    assert run("diff", "--format", "slugs").out == ""
    edit(project, "by-size/large.yaml", "1", "2")
    assert summary(run, "kind", "cells", "cellCount")[1:] == [("changed", "size=large", 2)]


def test_an_axis_that_goes_leaves_todays_cells(project, run):
    project.write("== image.yaml\nconfig: {a: 1}\n== by-tier/large.yaml\nconfig: {b: 1, c: 1}\n").commit()
    edit(project, "image.yaml", "tier: [small, large]", "zone: [east, west, north]")
    edit(project, "image.yaml", "a: 1", "a: 2, b: 1, c: 1")
    shutil.rmtree(project.path("by-tier"))
    assert summary(run, "kind", "cellCount") == [("axis-added", 0), ("axis-removed", 0), ("changed", 6)]
    assert "compared with those of tier=large" in run("diff").out
    assert len(run("diff", "--format", "slugs").out.split()) == 6


def test_new_cells_are_told_by_their_nearest_sibling(project, run):
    project.write("""
        == image.yaml
        == by-tier/small.yaml
        config: {os: {users: [{name: a}], hostname: s}}
        == by-tier/large.yaml
        config: {os: {users: [{name: b}], hostname: l, services: {enable: [x]}}}
        """).commit()
    edit(project, "image.yaml", "[small, large]", "[huge, small, large]")
    project.put("by-tier/huge.yaml", "config: {os: {hostname: l, services: {enable: [x]}}}\n")
    [[kin]] = [change["siblings"] for change in changes(run)]
    assert (kin["cells"], kin["sibling"]) == ("tier=huge", "tier=large")
    assert [(change["kind"], change["at"]) for change in kin["changes"]] == [("removed", "config.os.users[name=b]")]
    assert [lack["at"] for lack in kin["lacks"]] == ["config.os.users"]
    assert run("diff").out.splitlines()[2] == "~ in tier=huge there is no config.os.users, unlike in tier=large"


def test_a_renamed_value_is_compared_with_what_it_was(project, run):
    project.write("== image.yaml\n== by-tier/small.yaml\nconfig: {a: 1}\n").commit()
    edit(project, "image.yaml", "[small, large]", "[mini, large]")
    project.path("by-tier/small.yaml").rename(project.path("by-tier/mini.yaml"))
    assert run("diff").out.splitlines()[1:4] == [
        "+ 2 cells added: tier=mini",
        "- 2 cells removed: tier=small",
        "@@ new: tier=mini (2 cells), the same as what tier=small was @@",
    ]


@pytest.mark.parametrize("style", ["text", "json", "markdown"])
def test_a_changed_password_is_told_but_not_shown(project, run, style):
    user = "{name: a, password: {type: plain-text, value: hunter-one}}"
    project.write(f"== image.yaml\nconfig: {{os: {{users: [{user}]}}}}\n").commit()
    edit(project, "image.yaml", user, f"{user.replace('one', 'two')}, {user.replace('name: a', 'name: b')}")
    edit(project, "image.yaml", "[small, large]", "[small, large, huge]")
    status, out, _ = run("diff", "--format", style)
    assert (status, "users[name=a].password.value" in out, "hunter" in out) == (1, True, False)
    assert "hunter-two" in run("diff", "--format", style, "--show-secrets").out


def test_markdown_fits_into_a_comment_and_keeps_text_as_text(project, run):
    project.write("".join(f"== i{number}/image.yaml\nconfig: {{k: []}}\n" for number in range(60))).commit()
    edit(project, "i0/image.yaml", "[]", "['```', '@all <b>']")
    for number in range(1, 60):
        edit(project, f"i{number}/image.yaml", "[]", str([f"größe-{number}-{item}" for item in range(60)]))
    status, out, _ = run("diff", "--format", "markdown", "--exit-zero")
    assert (status, 50_000 < len(out.encode()) < 65_536) == (0, True)
    assert "**240 cells to rebuild**" in out
    assert '````diff\n@@ all cells (4 cells) @@\n+ config.k[]: "```" (first)' in out
    assert out.count("<details>") == out.count("</details>")
    assert "There is no room for the other" in out


def test_exit_zero_fails_only_on_errors(project, run):
    project.write("== image.yaml\nconfig: {k: 1}\n").commit()
    edit(project, "image.yaml", "k: 1", "k: 2")
    assert [run("diff").status, run("diff", "--exit-zero").status] == [1, 0]
    edit(project, "image.yaml", "k: 2", "k: [")
    status, out, err = run("diff", "--exit-zero", "--format", "slugs")
    assert (status, out, "demo cannot be compared" in err) == (1, "", True)


def test_an_image_past_the_size_limit_is_an_error_and_not_removed(project, run):
    project.write("== a/image.yaml\nconfig: {k: 1}\n== b/image.yaml\nconfig: {k: 1}\n").commit()
    project.put("b/image.yaml", project.text("b/image.yaml") + "#" * (4 << 20))
    status, out, _ = run("check")
    assert (status, "limit-exceeded" in out) == (1, True)
    assert (summary(run, "path", "kind"), run("diff", "--exit-zero").status) == ([("b", "error")], 1)
