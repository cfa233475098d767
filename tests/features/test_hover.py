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


def test_each_value_with_its_cells_and_origin_and_what_was_displaced(project):
    text = shown(project, LAYERS)
    assert text.startswith("**`config.os.hostname`**")
    assert text.endswith(
        "- `one` in tier=small, arch=amd64 · [image.yaml:9]\n"
        "- `big-amd64` in tier=large, arch=amd64 · [by-tier/large.yaml:1] `$set`\n"
        "- `big-arm64` in tier=large, arch=arm64 · [by-tier/large.yaml:1] `$set`\n"
        "- *not set* in tier=small, arch=arm64\n\n"
        "Displaced\n"
        "- `one` from [image.yaml:9]: overridden by [by-tier/large.yaml:1] in tier=large; "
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
    assert "- `first` in tier=large · [by-tier/large.yaml:2]\n- `a` · [image.yaml:7]\n- `b` in tier=small" in text
    assert "`${arch}` (`amd64` or `arm64`)" in text
    assert "`b` from [image.yaml:7]: removed by [by-tier/large.yaml:2] in tier=large" in text


def test_too_many_values_give_the_template_and_an_example(project):
    values = ", ".join(f"v{n}" for n in range(30))
    text = shown(
        project, f'== image.yaml\nname: x\nmatrix: {{a: [{values}], b: [{values}]}}\nconfig: {{k$0: "${{a}}-${{b}}"}}\n'
    )
    assert text.endswith("- `${a}-${b}` in all cells, such as `v0-v0` · [image.yaml:3]")


def test_a_long_list_is_capped(project):
    items = ", ".join(f"item{n}" for n in range(5000))
    text = shown(project, f"== image.yaml\nconfig: {{k$0: [{items}]}}\n")
    assert "and 4,994 more" in text
    assert len(text) < 300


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
    assert "**`config.b[].size`**\n\n- `1` in tier=large" in text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("config: {k: {$pre$0pend: [a]}}", "**`$prepend`** Adds items before"),
        ("config: {k: $un$0set}", "**`$unset`** Removes the inherited key"),
        ("config: {k: {$include: pa$0rt.yaml}}", "[part.yaml:1]\n```yaml\nsize: 1\n```"),
        ('config: {k: "a $$0{p}"}', "- `amd64!` in arch=amd64 · [image.yaml:7]"),
        ('config: {k: "${ti$0er}"}', "- `large` in 2 cells"),
        ("config: {o$0s: {hostname: h}}", "In all cells\n```yaml\nhostname: h\n```"),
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
        matrix: {a: ["[x](http://a)", "<b>"]}
        config: {k$0: "`` [y](command:z) ${a}\\n# h\\e"}
    """)
    text = hover(project.session(), *project.cursor, lambda path: "file").markdown
    assert '- ```"`` [y](command:z) <b>\\n# h\\x1b"``` in a=\\<b\\>' in text
    assert "a=\\[x\\](http\\://a)" in text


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
    assert text.startswith("**`volumes`**\n\nFolders to mount. Replace: a local value takes the place")
    assert "- `{source: /data, target: /d}` · [.heretic/cli/x.yaml:1]" in text
    assert "`{source: /cache, target: /c}` from [\\~/.heretic/agents/x.yaml:1]: overridden by" in text
