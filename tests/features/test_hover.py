import re

import pytest

from merge_core.ide.hover import hover


def shown(project, fixture, **cell):
    project.write(fixture)
    found = hover(project.session(**cell), *project.cursor, lambda path: "file")
    return found and re.sub(r"\]\([^)]*\)", "]", found.markdown)


LAYERS = """
    == image.yaml
    config:
      os:
        host$0name: one
    == by-tier/large.yaml
    config: {os: {hostname: {$set: "big-${arch}"}}}
    == by-tier+arch/small+arm64.yaml
    config: {os: $unset}
"""


def test_each_value_with_its_cells_and_origin_and_what_was_overridden(project):
    text = shown(project, LAYERS)
    assert text.startswith(
        "**`config.os.hostname`**\n\n"
        "- `one` in tier=small, arch=amd64 · [image.yaml:9]\n"
        "- `big-amd64` in tier=large, arch=amd64 · [by-tier/large.yaml:1] `$set`\n"
        "- `big-arm64` in tier=large, arch=arm64 · [by-tier/large.yaml:1] `$set`\n"
        "- *not set* in tier=small, arch=arm64\n\n"
        "Overridden\n"
        "- this value: overridden by [by-tier/large.yaml:1] in tier=large; "
        "unset by [by-tier+arch/small+arm64.yaml:1] in tier=small, arch=arm64"
    )


def test_the_chosen_cell_comes_first(project):
    rows = [row for row in shown(project, LAYERS, tier="large", arch="arm64").splitlines() if row.startswith("- ")]
    assert rows[0].startswith("- `big-arm64`")
    assert rows[0].endswith("**chosen cell**")


def test_a_list_shows_each_items_origin(project):
    text = shown(
        project,
        """
        == image.yaml
        config: {list: [a, b, "${arch}"]}
        == by-tier/large.yaml
        config:
          li$0st: {$remove: [b], $prepend: [first]}
    """,
    )
    assert text == (
        "**`config.list`**\n\n"
        "3 items in tier=large, arch=amd64 · [image.yaml:7], [by-tier/large.yaml:2] `$remove` `$prepend`\n\n"
        "- `first` · [by-tier/large.yaml:2]\n"
        "- `a`, `amd64` · [image.yaml:7]\n\n"
        "Other cells\n"
        "- **tier=small**\n  - lacks `first`\n  - adds `b` · [image.yaml:7]\n"
        "- **arch=arm64**\n  - lacks `amd64`\n  - adds `arm64` · [image.yaml:7]\n\n"
        "Overridden\n"
        "- `b` from [image.yaml:7]: removed by [by-tier/large.yaml:2] in tier=large"
    )


def test_too_many_values_give_the_template_and_an_example(project):
    values = ", ".join(f"v{n}" for n in range(30))
    text = shown(
        project, f'== image.yaml\nname: x\nmatrix: {{a: [{values}], b: [{values}]}}\nconfig: {{k$0: "${{a}}-${{b}}"}}\n'
    )
    assert "\n- `${a}-${b}` in all cells, such as `v0-v0` · [image.yaml:3]\n" in text


def test_a_long_list_is_capped(project):
    items = ", ".join(f"item{n}" for n in range(5000))
    text = shown(project, f"== image.yaml\nconfig: {{k$0: [{items}]}}\n")
    assert "5,000 items" in text
    assert len(text) < 1000


def test_a_list_that_is_too_long_to_compare_is_not_called_the_same(project):
    items = ", ".join(f"item{n}" for n in range(1001))
    text = shown(project, f"== image.yaml\nconfig: {{k$0: [{items}]}}\n== by-tier/large.yaml\nconfig: {{k: [z]}}\n")
    assert "`item79` and 921 more" in text
    assert text.endswith("- too large to compare here: `k`")


def test_a_key_in_an_included_file_has_each_of_its_paths(project):
    text = shown(
        project,
        """
        == image.yaml
        config: {a: {$include: part.yaml}}
        == by-tier/large.yaml
        config: {b: [{$include: part.yaml}]}
        == part.yaml
        si$0ze: 1
    """,
    )
    assert "**`config.a.size`**\n\n- `1` in all cells" in text
    assert "**`config.b[0].size`**\n\n- `1` in tier=large" in text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("config: {k: {$pre$0pend: [a]}}", "**`$prepend`** Adds items before"),
        ("config: {k: $un$0set}", "**`$unset`** Removes the inherited key"),
        ("config: {k: {$include: pa$0rt.yaml}}", "[part.yaml:1]\n```yaml\nsize: 1\n```"),
        ('config: {k: "a $$0{p}"}', "- `amd64!` in arch=amd64 · [image.yaml:7]"),
        ('config: {k: "${ti$0er}"}', "- `large` in 2 cells"),
        ("config: {o$0s: {hostname: h}}", "- `hostname: h` · [image.yaml:8]"),
        ("config: {os: {selinux: {$set: {mo$0de: disabled}}}}", "[Documentation]"),
        ("operat$0ion: convert", "One of `customize` or `convert`."),
        ("config:\n  k$0: 1\n  half\n", "- `1` in all cells"),
    ],
)
def test_hover_on(project, line, expected):
    assert expected in shown(project, f'== part.yaml\nsize: 1\n== image.yaml\nparams: {{p: "${{arch}}!"}}\n{line}\n')


def test_nothing_on_a_comment(project):
    assert shown(project, "== image.yaml\nconfig:\n  a: 1\n  # no$0te\n  b: 2\n") is None


def test_users_text_stays_text(project):
    project.write("""
        == image.yaml
        name: x
        matrix: {a: ["[x](http://a)", "<b>", www.a.example]}
        config: {k$0: "`` [y](command:z) ${a}\\n# h\\e"}
    """)
    text = hover(project.session(), *project.cursor, lambda path: "file").markdown
    assert "- ``` `` [y](command:z) <b> (2 lines) ``` in a=\\<b\\>" in text
    assert "\x1b" not in text
    assert "in a=www\\.a.example" in text
    assert 'a="\\[x\\](http\\://a)"' in text


def test_a_profile_shows_the_strategy_and_what_is_dropped(project):
    text = shown(
        project,
        """
        == ~/.heretic/agents/x.yaml
        {image: a, runner: docker, volumes: [{source: /cache, target: /c}]}
        == .heretic/cli/x.yaml
        volu$0mes: [{source: /data, target: /d}]
    """,
    )
    assert "Folders to mount. Replace: a local value replaces" in text
    assert "- `{source: /data, target: /d}` · [.heretic/cli/x.yaml:1]" in text
    assert "`[{source: /cache, target: /c}]` from [\\~/.heretic/agents/x.yaml:1]: overridden by" in text


DISKS = """
    == image.yaml
    config:
      storage:
        disks:
          - partitionTableType: gpt
            partitions: [{id: esp, size: 8M}, {id: root, size: 1G}]
    == by-tier/large.yaml
    config:
      storage:
        disks:
          $set:
            - partitionTableType: gpt
              partitions: [{id: boot, size: 2G}, {id: esp, size: 32M}, {id: root}]
"""


def at(fixture, text):
    """Puts the cursor at the last such text."""
    before, _, after = fixture.rpartition(text)
    return f"{before}$0{text}{after}"


def rows(text):
    return [line.partition(" · ")[0] for line in text.partition("Overridden")[0].splitlines() if "- " in line[:4]]


def test_an_item_is_the_same_in_all_layers_by_its_name(project):
    text = shown(project, at(DISKS, "size: 32M"))
    assert text.startswith("**`config.storage.disks[0].partitions[id=esp].size`**")
    assert rows(text) == ["- `32M` in tier=large", "- `8M` in tier=small"]


def test_a_missing_item_is_told_from_a_missing_key(project):
    assert rows(shown(project, at(DISKS, "size: 2G"))) == ["- `2G` in tier=large", "- *no such item* in tier=small"]
    assert rows(shown(project, at(DISKS, "size: 1G"))) == ["- `1G` in tier=small", "- *not set* in tier=large"]


def test_a_list_of_maps_gives_names_and_differences(project):
    assert rows(shown(project, at(DISKS, "partitions"))) == [
        "- `{id: boot, size: 2G}`",
        "- `{id: esp, size: 32M}`",
        "- `{id: root}`",
        "- **tier=small**",
        "  - has `partitions[id=esp].size: 8M`",
        "  - adds `size: 1G` to `partitions[id=root]`",
        "  - lacks `boot`",
    ]


def test_a_value_that_comes_back_is_not_called_overridden(project):
    assert "Overridden" not in shown(project, at(DISKS, "partitionTableType"))


def test_a_replaced_list_is_one_row(project):
    old = ", ".join(f"p{n}" for n in range(37))
    text = shown(
        project, f"== image.yaml\nconfig: {{k: [{old}]}}\n== by-tier/large.yaml\nconfig: {{k$0: {{$set: [p1]}}}}"
    )
    assert text.endswith(
        "Overridden\n- a list of 37 items from [image.yaml:7]: overridden by [by-tier/large.yaml:1] in tier=large"
    )


def test_a_plain_item_names_the_other_cells_that_get_it(project):
    fixture = "== image.yaml\n== by-arch/arm64.yaml\nconfig: {k: [vim]}\n== by-tier/large.yaml\nconfig: {k: [v$0im]}\n"
    assert rows(shown(project, fixture)) == [
        "- `vim` in tier=large",
        "- `vim` in arch=arm64",
        "- *absent* in tier=small, arch=amd64",
    ]


def test_a_map_names_only_the_layers_that_have_a_part_in_this_files_cells(project):
    text = shown(
        project,
        """
        == image.yaml
        == by-tier/small.yaml
        config: {os: {a: 1}}
        == by-tier/large.yaml
        config: {o$0s: {a: 2}}
    """,
    )
    assert "\n\n1 key in tier=large · [by-tier/large.yaml:1]\n\n" in text


def test_the_keys_of_an_item_to_remove_say_what_is_removed(project):
    fixture = "== image.yaml\nconfig: {k: [{a: 1}]}\n== by-tier/large.yaml\nconfig: {k: {$remove: [{a$0: 1}]}}\n"
    assert shown(project, fixture) == "**`config.k[]`**\n\nRemoves the item from\n- [image.yaml:7] in tier=large"


def many_hostnames():
    values = [f"v{n}" for n in range(14)]
    fragments = "".join(f"== by-v/{value}.yaml\nconfig: {{os: {{hostname: h{value}}}}}\n" for value in values)
    return at(f"== image.yaml\nname: x\nmatrix: {{v: [{', '.join(values)}]}}\n{fragments}", "hostname")


def test_among_too_many_values_the_files_own_is_first(project):
    found = rows(shown(project, many_hostnames()))
    assert found[0] == "- `hv13` in v=v13"
    assert found[-1].startswith("- … other values in v")


def test_only_a_hover_with_more_than_fits_links_to_the_matrix(project):
    def title(fixture):
        found = hover(project.write(fixture).session(), *project.cursor, str, lambda key: f"matrix:{key}")
        return found.markdown.partition("\n")[0]

    assert title(many_hostnames()).endswith("[Show all in the matrix](matrix:config.os.hostname)")
    assert title("== image.yaml\nconfig: {k$0: 1}\n") == "**`config.k`**"


LAYOUT = """
    == image.yaml
    config:
      storage:
        disks: [{partitionTableType: gpt, partitions: [{id: esp, size: 8M}]}]
    == by-arch/amd64.yaml
    config: {storage: {filesystems: [{deviceId: esp, type: fat32, mountPoint: /boot/efi}]}}
    == by-arch/arm64.yaml
    config: {storage: {filesystems: [{deviceId: esp, type: fat32, mountPoint: /boot/efi}]}}
"""


def test_a_disk_has_its_table_for_all_cells_that_share_it(project):
    text = shown(project, at(LAYOUT, "disks")).replace("&emsp;", "").replace("&nbsp;", " ")
    assert "In all cells:\n\n|Partition|Start|Size|File system|Mount|" in text
    assert "|esp|1M|8M|fat32|/boot/efi|" in text


def test_a_partitions_id_shows_the_partition_and_its_uses(project):
    assert "\n- `{id: esp, size: 8M}` in arch=arm64 · [image.yaml:9]" in shown(project, at(LAYOUT, "esp"))
    assert "Used in [by-arch/amd64.yaml:1], [by-arch/arm64.yaml:1]" in shown(project, at(LAYOUT, "esp, size"))


def test_a_list_says_that_other_cells_have_the_same(project):
    assert "\n- *the same* in arch=amd64 · [by-arch/amd64.yaml:1]" in shown(project, at(LAYOUT, "filesystems"))


def test_scripts_that_start_alike_are_told_by_a_line_of_their_own(project):
    fixture = r"""
        == image.yaml
        config: {scripts: {postCustomization: [{content: "# Our banner\necho one"}]}}
        == by-tier/large.yaml
        config: {scripts: {postCustomization$0: [{content: "# Our banner\necho two"}]}}
    """
    assert rows(shown(project, fixture)) == [
        "- `{content: echo one (2 lines)}`",
        "- `{content: echo two (2 lines)}`",
        "- **tier=small** lacks `echo two`",
    ]


def test_masked_values_that_differ_are_not_called_the_same(project):
    fixture = """
        == image.yaml
        == by-tier/small.yaml
        config: {os: {users: [{name: a, password: {type: plain-text, value: hunter1}}]}}
        == by-tier/large.yaml
        config: {os: {users: [{name: a, password$0: {type: plain-text, value: hunter2}}]}}
    """
    assert rows(shown(project, fixture))[1:] == [
        '- `value: "********"`',
        '- **tier=small** has `value: "********"`',
    ]


def test_a_map_is_not_called_the_same_in_cells_whose_masked_templates_differ(project):
    text = shown(project, '== image.yaml\nconfig: {db$0: {password: "hunter2-${tier}"}}\n')
    assert "1 key in tier=small · " in text
    assert "hunter2" not in text


def test_a_row_that_is_cut_off_starts_as_the_whole_value_does(project):
    items = ", ".join(f"{{name: user{n}, groups: [wheel, audio]}}" for n in range(40))
    text = shown(project, f"== image.yaml\nconfig: {{k$0: {{users: [{items}]}}}}\n")
    assert f"- `users: [{items[:58]}…` (40 items)" in text


def test_a_hover_admits_errors(project):
    text = shown(project, "== image.yaml\nconfig: {k: 1}\n== by-tier/large.yaml\nconfig: {k$0: 2}\n")
    assert text.endswith("*There are errors, so this is the best result so far.*")


def test_a_dash_stands_for_its_item(project):
    text = shown(project, at(DISKS, "- partitionTableType"))
    assert text.startswith("**`config.storage.disks[0]`**")
    assert "\n\n2 keys in tier=large · [by-tier/large.yaml:5]" in text


def test_the_chosen_cells_list_is_shown_whole(project):
    text = hover_in_kiosk(project, "install", tier="small", arch="amd64")
    [cell] = project.render("tier=small,arch=amd64")
    headline, items = text.split("\n\n")[1:3]
    assert headline.startswith("4 items in tier=small, arch=amd64 · **chosen cell**")
    assert re.findall("`(.*?)`", items) == cell["config"]["os"]["packages"]["install"]


def hover_in_kiosk(project, word, **cell):
    offset = project.copy_example("kiosk").text("image.yaml").index(f"{word}:")
    return hover(project.session(**cell), str(project.path("image.yaml")), offset, str).markdown


def test_a_chosen_cell_without_the_list_is_said_first(project):
    text = shown(project, "== image.yaml\n== by-tier/large.yaml\nconfig: {k$0: [a]}\n", tier="small", arch="amd64")
    assert text.split("\n\n")[1:] == [
        "*The chosen cell does not use this line, which is for tier=large.*",
        "- *not set* in tier=small · **chosen cell**",
        "Elsewhere: 1 item in tier=large · [by-tier/large.yaml:1]",
        "- `a` · [by-tier/large.yaml:1]",
    ]


def test_a_plain_value_in_other_cells_stands_apart_from_a_map(project):
    fixture = "== image.yaml\nconfig: {k$0: {path: /a}}\n== by-tier/large.yaml\nconfig: {k: {$set: /b}}\n"
    assert "- `path: /a` · [image.yaml:7]\n\nOther cells\n- `/b` in tier=large" in shown(project, fixture)


@pytest.mark.parametrize(("other", "is_reordered"), [("[b, a]", True), ("[a, c, b]", False)])
def test_another_order_is_a_difference(project, other, is_reordered):
    fixture = f"== image.yaml\nconfig: {{k$0: [a, b]}}\n== by-tier/large.yaml\nconfig: {{k: {{$set: {other}}}}}\n"
    assert ("**tier=large** has another order in `k`" in shown(project, fixture)) == is_reordered


def test_the_hovered_value_is_not_called_overridden_where_it_comes_back(project):
    assert "Overridden" not in shown(project, DISKS.replace("partitionTableType", "$0partitionTableType", 1))


def test_a_disks_table_comes_before_its_value(project):
    text = shown(project, at(LAYOUT, "disks"))
    assert text.index("|Partition") < text.index("1 item")


def test_in_a_shared_file_the_image_that_uses_the_text_is_named(project):
    images = "".join(
        f"== {name}/image.yaml\nname: {name}\nbase: {{path: b}}\nconfig: {{k: {{$include: ../all.yaml#/{name}}}}}\n"
        for name in ("one", "two")
    )
    assert shown(project, f"{images}== all.yaml\none: 1\ntw$0o: 2\n").startswith("In two\n\n**`config.k`**")


def test_a_plain_item_that_no_cell_has_twice_takes_one_row(project):
    fixture = "== image.yaml\n== by-tier/small.yaml\nconfig: {k: [vim]}\n== by-tier/large.yaml\nconfig: {k: [v$0im]}\n"
    assert shown(project, fixture).endswith("\n\n- `vim` in all cells · [by-tier/large.yaml:1], [by-tier/small.yaml:1]")


def test_cells_that_an_earlier_row_covers_are_said_to_differ_further(project):
    fixture = """
        == image.yaml
        config: {k$0: [a]}
        == by-tier/large.yaml
        config: {k: [b]}
        == by-tier+arch/large+arm64.yaml
        config: {k: [c]}
    """
    assert rows(shown(project, fixture)) == [
        "- `a`",
        "- **tier=large** adds `b`",
        "- **tier=large, arch=arm64**, besides the above, adds `c`",
    ]


@pytest.mark.parametrize(("count", "is_announced"), [(8, False), (9, True)])
def test_the_headline_announces_other_cells_that_a_long_outline_pushes_out_of_view(project, count, is_announced):
    members = ", ".join(f"m{number}: 1" for number in range(count))
    fixture = f"== image.yaml\nconfig: {{k$0: {{{members}}}}}\n== by-tier/large.yaml\nconfig: {{k: {{extra: 1}}}}\n"
    text = shown(project, fixture)
    assert "Other cells" in text
    assert ("other cells are compared below" in text) == is_announced


def test_a_plain_value_comes_before_the_table_of_its_disk(project):
    text = shown(project, at(LAYOUT, "partitionTableType"))
    assert text.index("- `gpt`") < text.index("|Partition")


def test_a_condition_says_which_cells_it_leaves(project):
    text = shown(project, "== image.yaml\nfragments:\n  - ma$0tch: {not: {tier: small}}\n    config: {}\n")
    assert text.startswith("**`fragments[].match`**")
    assert text.endswith("This layer applies to tier=large.")


def test_the_first_key_of_a_global_profile_is_a_key(project):
    fixture = "== ~/.heretic/agents/x.yaml\nim$0age: a\nrunner: docker\n== .heretic/cli/x.yaml\nenv: {A: b}\n"
    assert shown(project, fixture).startswith("**`image`**\n\n- `a`")


def test_a_map_is_shown_in_a_cell_that_keeps_the_hovered_text(project):
    fixture = "== image.yaml\nconfig: {k$0: {a: 1}}\n== by-tier/small.yaml\nconfig: {k: {a: {$set: 2}}}\n"
    assert "\n\n1 key in tier=large · [image.yaml:7]\n\n- `a: 1`" in shown(project, fixture)
