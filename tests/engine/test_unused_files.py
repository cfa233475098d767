from pathlib import Path

import pytest

SCRIPTS = """
    == a/image.yaml
    config: {scripts: {postCustomization: [{path: scripts/one.sh}]}}
    == a/scripts/one.sh
    true
    == a/scripts/two.sh
    true
"""


def unused(project):
    found = [one for one in project.diagnostics() if one.code == "unused-file"]
    assert all(one.severity == "hint" and not one.span.document.text for one in found)
    return [Path(one.span.path).relative_to(project.root).as_posix() for one in found]


def test_payload_and_yaml_beside_named_ones(project):
    project.write(SCRIPTS).write("""
        == a/by-tier/large.yaml
        config: {os: {$include: parts/os.yaml}}
        # $include: parts/old.yaml
        == a/parts/os.yaml
        hostname: h
        == a/parts/old.yaml
        hostname: o
        == a/parts/README.md
        == a/parts/.gitkeep
        == a/notes/alone.yaml
        == a/Makefile
    """)
    assert unused(project) == ["a/parts/old.yaml", "a/scripts/two.sh"]


def test_beside_the_definition_only_files_of_a_named_kind(project):
    project.write("""
        == image.yaml
        config: {os: {$include: os.yaml}}
        == os.yaml
        hostname: h
        == old.yaml
        == build.sh
    """)
    assert unused(project) == ["old.yaml"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a/scripts/one.sh", '. "$(dirname "$0")/two.sh"'),
        ("a/scripts/two.sh", "# merge-ls: ignore[unused-file]"),
        ("a/by-tier/large.yaml", "config: {scripts: {finalizeCustomization: [{content: sh /_c/scripts/two.sh}]}}"),
        ("a/by-tier/large.yaml", "config: {os: {additionalDirs: [{source: ./scripts/, destination: /s}]}}"),
        ("a/by-tier/large.yaml", "params: {n: two}\nconfig: {other: 'scripts/${n}.sh'}"),
        ("a/by-tier/large.yaml", "config: {scripts: [unclosed"),
        ("b/image.yaml", "name: b\nbase: {path: b}\nconfig: {x: {path: ../a/scripts/two.sh}}"),
        ("b/image.yaml", "name: b\nbase: {path: b}\nconfig: {x: '../a/scripts/${arch}.sh'}"),
        ("tailor.yaml", "baseImages: [{name: x, path: a/scripts/two.sh}]"),
    ],
)
def test_any_sign_of_use_counts(project, name, text):
    assert unused(project.write(SCRIPTS)) == ["a/scripts/two.sh"]
    project.put(name, text)
    assert unused(project) == []


def test_a_template_names_just_the_files_that_it_gives(project):
    values = [f"v{number}" for number in range(20)]
    scripts = "{postCustomization: [{path: 'scripts/${v}.sh'}]}"
    matrix = ", ".join(values)
    project.put("image.yaml", f"name: a\nbase: {{path: b}}\nmatrix: {{v: [{matrix}]}}\nconfig: {{scripts: {scripts}}}")
    for name in [*values, "v20"]:
        project.put(f"scripts/{name}.sh", "true")
    assert unused(project) == ["scripts/v20.sh"]
