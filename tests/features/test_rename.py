import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.base.findings import Move
from merge_core.ide.rename import Refusal, follow_moves, rename
from merge_core.workspace.reports import cell_json
from merge_core.workspace.session import Session
from tests.support.images import ROOT, images, workspace_of

FILES = """\
== image.yaml
selectors: {exclude: [{tier: small, arch: arm64}]}
params: {disk: "${tier}-disk"}
config: {k: "${disk}", large: large}
== by-tier/large.yaml
config: {part: {$include: ./by-tier/part.txt}}
== by-tier/part.txt
size: ${disk}
== by-tier+arch/large+arm64.yaml
match: {not: {tier: ['small']}}
== by-tier/small+large.yaml
match: {tier: large}
"""


def renamed(project, marked, name, files=FILES):
    project.write(files.replace(marked.replace("$0", ""), marked, 1))
    project.apply(rename(project.session(), *project.cursor, name))
    assert project.errors() == []


def names(project):
    return sorted(str(path.relative_to(project.root).as_posix()) for path in project.root.glob("by-*/*"))


def test_a_value_with_its_files_and_conditions(project):
    renamed(project, "{tier: lar$0ge}", "3.0")
    assert names(project) == [
        "by-tier+arch/3.0+arm64.yaml",
        "by-tier/3.0.yaml",
        "by-tier/part.txt",
        "by-tier/small+3.0.yaml",
    ]
    assert project.text("by-tier/small+3.0.yaml") == 'match: {tier: "3.0"}\n'
    assert project.config("tier=3.0,arch=arm64") == {"k": "3.0-disk", "large": "large", "part": {"size": "3.0-disk"}}


def test_an_axis_with_its_folders_and_the_includes_that_lead_into_them(project):
    renamed(project, "${ti$0er}", "size")
    assert {name.partition("/")[0] for name in names(project)} == {"by-size", "by-size+arch"}
    assert project.text("by-size/large.yaml") == "config: {part: {$include: ./by-size/part.txt}}\n"


def test_a_param_in_every_image_that_shares_a_file(project):
    files = "== shared.yaml\nk: ${p}\n" + "".join(
        f"== {name}/image.yaml\nparams: {{p: {name}}}\nconfig: {{$include: ../shared.yaml}}\n" for name in "ab"
    )
    renamed(project, "{p$0: a}", "q", files)
    assert "{q: b}" in project.text("b/image.yaml")


@pytest.mark.parametrize(
    ("marked", "name", "reason"),
    [
        ("{tier: lar$0ge}", "small", "The value `small` is already declared at image.yaml:3"),
        ("{di$0sk:", "tier", "The axis `tier` is already declared"),
        ("${ti$0er}", "a+b", "may hold only"),
        ("${ti$0er}", "feature", "would cause an error"),
        ("ar$0ch: arm64", "cpu", "architecture"),
        ("{k$0:", "other", "Only a param"),
    ],
)
def test_a_refusal_gives_its_reason(project, marked, name, reason):
    with pytest.raises(Refusal, match=reason):
        renamed(project, marked, name)


@settings(max_examples=60)
@given(
    images(faulty=False), st.sampled_from(["a", "b", "a1", "a2", "a3", "b1", "p", "f"]), st.sampled_from(["Aq7", "zq7"])
)
def test_a_rename_changes_no_cell_beyond_the_renamed_text(layers, old, new):
    workspace = workspace_of(layers)
    before = workspace.analysis(ROOT)
    span = next(mention.span for mention in before.mentions if mention.defines and mention.symbol.name == old)
    try:
        changes = rename(Session(workspace, {ROOT: None}), span.path, span.start, new)
    except Refusal as refusal:
        assert "as such files go by their names" in str(refusal)
        return
    after = workspace.with_edits(changes).analysis(ROOT)
    assert not after.failed
    assert old not in [mention.symbol.name for mention in [*after.mentions, *after.path_mentions]]
    for cell in each(before.space.selected):
        ours, theirs = (cell_json(analysis, cell, reveal=False) for analysis in (after, before))
        assert json.dumps([ours["axes"], ours["config"]]).replace(new, old) == json.dumps(
            [theirs["axes"], theirs["config"]]
        )


@pytest.mark.parametrize(
    ("old", "new", "paths"),
    [
        ("img/lib/a.yaml", "img/my parts/b.yaml", ["my parts/b.yaml#/k", "../c.yaml"]),
        ("img/lib", "common", ["../common/a.yaml#/k", "../c.yaml"]),
        ("img", "deep/img", ["lib/a.yaml#/k", "../../c.yaml"]),
    ],
)
def test_includers_follow_a_move(project, old, new, paths):
    project.write("""
        == img/image.yaml
        config: {a: {$include: "lib/a.yaml#/k"}, c: {$include: ../c.yaml}}
        == img/lib/a.yaml
        k: 1
        == c.yaml
        2
    """)
    move = Move(str(project.path(old)), str(project.path(new)))
    project.apply([*follow_moves(project.session(), [move]), move])
    assert project.config() == {"a": 1, "c": 2}
    assert [link.span.text for link in project.session().everything()[0].links] == paths
