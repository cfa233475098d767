from merge_core.ide.matrix import MAX_COLUMNS, Filter, matrix

IMAGE = """
    == image.yaml
    config:
      os:
        hostname: plain
        packages: {install: [vim]}
    == by-tier/large.yaml
    config:
      os:
        hostname: {$set: grand}
        packages: {install: [mesa]}
    == by-arch/arm64.yaml
    config:
      os:
        selinux: {mode: enforcng}
"""


def drawn(project, axes=None, text="", key=""):
    [analysis] = project.session().everything()
    return analysis, matrix(analysis, Filter(axes or {}, text, key))


def labels(found):
    return {line.name: [box.label for box in line.values] for line in found.rows}


def test_equal_values_share_a_colour_and_each_has_its_origin(project):
    analysis, found = drawn(project.write(IMAGE), text="HOSTNAME")
    assert [column.cells for column in found.columns] == ["tier=small", "tier=large"]
    analysis, found = drawn(project)
    boxes = next(line.values for line in found.rows if line.path == "config.os.hostname")
    assert [(box.label, box.colour) for box in boxes] == [("plain", 0), ("plain", 0), ("grand", 1), ("grand", 1)]
    assert [analysis.place(box.origin) for box in boxes[1:3]] == ["image.yaml:9", "by-tier/large.yaml:3"]
    assert labels(found)["packages.install[=mesa]"] == ["·", "·", "✓", "✓"]


def test_filters_by_axis_and_key(project):
    _, found = drawn(project.write(IMAGE), axes={"tier": ["large"], "gone": ["x"], "arch": ["renamed"]})
    assert labels(found) == {"selinux.mode": ["·", "enforcng"]}
    assert labels(drawn(project, key="config.os.packages")[1]) == {
        "packages.install[=vim]": ["✓", "✓"],
        "packages.install[=mesa]": ["·", "✓"],
    }
    assert found.axes == [
        {"name": "tier", "values": ["small", "large"]},
        {"name": "arch", "values": ["amd64", "arm64"]},
    ]


def test_a_search_finds_what_all_cells_have(project):
    assert labels(drawn(project.write(IMAGE), text="vim")[1]) == {"packages.install[=vim]": ["✓"]}
    assert labels(drawn(project, text="nosuchpkg")[1]) == {}


def test_an_included_script_is_named_by_its_include(project):
    project.write(r"""
        == scripts.yaml
        {first: "# One\na", second: "# Two\nb"}
        == image.yaml
        config: {scripts: {postCustomization: [{content: {$include: scripts.yaml#/first}}]}}
        == by-tier/large.yaml
        config: {scripts: {postCustomization: {$prepend: [{content: {$include: scripts.yaml#/second}}]}}}
    """)
    assert labels(drawn(project)[1]) == {"postCustomization[content=second]": ["·", "✓"]}


def test_a_problem_marks_its_value_and_its_columns_only(project):
    _, found = drawn(project.write(IMAGE))
    assert [len(column.problems) for column in found.columns] == [0, 1, 0, 1]
    marked = {line.name: [len(box.problems) for box in line.values] for line in found.rows}
    assert marked == {"hostname": [0] * 4, "packages.install[=mesa]": [0] * 4, "selinux.mode": [0, 1, 0, 1]}
    assert drawn(project, axes={"arch": ["amd64"]})[1].diagnostics == []


def test_secrets_are_masked_and_still_told_apart(project):
    project.write("""
        == image.yaml
        config: {os: {users: [{name: a, password: {type: plain-text, value: "first-${tier}"}}]}}
    """)
    _, found = drawn(project)
    [line] = found.rows
    assert "first" not in repr([(box.label, box.whole) for box in line.values])
    assert len({box.label for box in line.values}) == 2
    assert drawn(project, text="first")[1].rows == []


def test_independent_axes_give_each_row_its_own_groups(project):
    axes = [f"a{number}" for number in range(17)]
    project.put("image.yaml", f"name: wide\nbase: {{path: b}}\nmatrix: {{{', '.join(f'{a}: [x, y]' for a in axes)}}}\n")
    for axis in axes:
        project.put(f"by-{axis}/y.yaml", f"config: {{os: {{packages: {{install: [{axis}]}}}}}}\n")
    _, found = drawn(project)
    assert found.columns == []
    line = next(line for line in found.rows if line.name == "packages.install[=a3]")
    assert [(box.label, box.cells) for box in line.values] == [("✓", "a3=y"), ("·", "a3=x")]
    _, narrowed = drawn(project, axes={axis: ["y"] for axis in axes[3:]})
    assert len(narrowed.columns) == 8 <= MAX_COLUMNS


def test_a_search_finds_one_of_more_values_than_a_row_lists(project):
    values = ", ".join(f"v{number}" for number in range(MAX_COLUMNS + 6))
    project.put("image.yaml", f"name: a\nbase: {{path: b}}\nmatrix: {{x: [{values}]}}\nconfig: {{h: 'at-${{x}}'}}\n")
    [row] = drawn(project, text="at-v27")[1].rows
    assert ("at-v27", "x=v27") in [(box.label, box.equal_cells) for box in row.values]
