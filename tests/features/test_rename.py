import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.base.edits import Move, Refusal
from merge_core.db.sources import Disk
from merge_core.ide.file_moves import follow_moves
from merge_core.ide.move_history import MoveHistory
from merge_core.ide.rename import rename
from merge_core.workspace.reports import cell_json
from merge_core.workspace.session import Session
from tests.support.images import ROOT, images, workspace_of
from tests.support.seeds import examples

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
    plan = rename(project.session(), *project.cursor, name)
    project.apply(plan.edits)
    assert project.errors() == []
    return plan.notes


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
        ("${ti$0er}", "a+b", "may contain only"),
        ("${ti$0er}", "feature", "would cause an error"),
        ("ar$0ch: arm64", "cpu", "architecture"),
        ("{k$0:", "other", "no name here"),
    ],
)
def test_a_refusal_gives_its_reason(project, marked, name, reason):
    with pytest.raises(Refusal, match=reason):
        renamed(project, marked, name)


@examples(60)
@given(
    images(invalid=False),
    st.sampled_from(["a", "b", "a1", "a2", "a3", "b1", "p", "f"]),
    st.sampled_from(["Aq7", "zq7"]),
)
def test_a_rename_changes_no_cell_beyond_the_renamed_text(layers, old, new):
    workspace = workspace_of(layers)
    before = workspace.analysis(ROOT)
    span = next(
        occurrence.span for occurrence in before.occurrences if occurrence.defines and occurrence.symbol.name == old
    )
    try:
        changes = rename(Session(workspace, {ROOT: None}), span.path, span.start, new).edits
    except Refusal as refusal:
        assert "name decides both its cells" in str(refusal)
        return
    after = workspace.with_edits(changes).analysis(ROOT)
    assert not after.failed
    assert old not in [occurrence.symbol.name for occurrence in [*after.occurrences, *after.path_occurrences]]
    for cell in each(before.space.selected):
        ours, theirs = (cell_json(analysis, cell) for analysis in (after, before))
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
    project.apply([*follow_moves(project.session(), [move]).edits, move])
    assert project.config() == {"a": 1, "c": 2}
    assert [link.span.text for link in project.session().everything()[0].links if link.target] == paths


TIERED = """\
== image.yaml
params: {home: "files/${tier}"}
config:
  os:
    hostname: h-${tier}
    additionalFiles:
      - {source: "${home}/${tier}.conf", destination: /a}
      - {source: files/small/motd, destination: /b}
== by-tier/small.yaml
match: {tier: small}
== files/small/small.conf
== files/small/motd
== files/large/large.conf
"""


def test_payload_follows_a_value_and_the_user_is_told_what_changes(project):
    notes = renamed(project, "{tier: sm$0all}", "tiny", TIERED)
    assert sorted(path.name for path in project.path("files/tiny").iterdir()) == ["motd", "tiny.conf"]
    system = project.config("tier=tiny,arch=arm64")["os"]
    assert [entry["source"] for entry in system["additionalFiles"]] == ["files/tiny/tiny.conf", "files/tiny/motd"]
    assert notes == [
        "In demo, this also changes `config.os.hostname` and `config.os.additionalFiles[].source`.",
        "It renames `files/small/small.conf` and `files/small` to match.",
    ]


def test_payload_that_another_image_needs_is_not_taken_away(project):
    own = 'config: {os: {additionalFiles: [{source: "../files/${tier}/motd", destination: /a}]}}\n'
    files = f"== a/image.yaml\n{own}== a/by-tier/small.yaml\nmatch: {{tier: small}}\n== b/image.yaml\n{own}"
    with pytest.raises(Refusal, match=r"would move `\.\./files/small/motd`"):
        renamed(project, "{tier: sm$0all}", "tiny", files + "== files/small/motd\n")


@pytest.mark.parametrize(("marked", "name"), [("{tier: sm$0all}", "tiny"), ("{ti$0er: small}", "size")])
def test_fragments_that_another_image_links_to_keep_their_names(project, marked, name):
    project.write("== b/image.yaml\n").path("b/by-tier").symlink_to("../a/by-tier", target_is_directory=True)
    with pytest.raises(Refusal, match="That would"):
        renamed(
            project,
            marked,
            name,
            "== a/image.yaml\nselectors: {include: [{tier: small}]}\n== a/by-tier/small.yaml\nconfig: {k: 1}\n",
        )


def moved(project, old, new):
    before = [cell["config"] for cell in project.render()]
    move = Move(str(project.path(old)), str(project.path(new)))
    plan = follow_moves(project.session(), [move])
    project.apply([*plan.edits, move])
    assert project.errors() == []
    assert [cell["config"] for cell in project.render()] == before
    return plan.notes


def test_an_image_that_moves_away_from_shared_nested_includes_gets_its_own(project):
    image = "config: {$include: ../lib/top.yaml}\n"
    project.write(f"== a/image.yaml\n{image}== b/image.yaml\n{image}")
    project.write("== lib/top.yaml\nk: {$include: ../lib/inner.yaml} # why\n== lib/inner.yaml\n1\n")
    [note] = moved(project, "a", "a0/deep")
    assert "its own copy of `../lib/top.yaml`" in note
    assert project.text("a0/deep/top.yaml") == "k: {$include: ../../lib/inner.yaml} # why\n"


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [("link.yaml", "other.yaml", "other.yaml"), ("real.yaml", "other.yaml", "other.yaml")],
)
def test_an_include_that_is_a_link_follows(project, old, new, path):
    project.write("== image.yaml\nconfig: {$include: link.yaml}\n== real.yaml\nk: 1\n")
    project.path("link.yaml").symlink_to("real.yaml")
    moved(project, old, new)
    assert f"{{$include: {path}}}" in project.text("image.yaml")


def test_a_path_with_a_variable_follows_its_folder(project):
    project.write(TIERED.replace("${home}", "files/${tier}"))
    move = Move(str(project.path("files")), str(project.path("my, files")))
    project.apply([*follow_moves(project.session(), [move]).edits, move])
    sources = [entry["source"] for entry in project.config()["os"]["additionalFiles"]]
    assert sources == ["my, files/large/large.conf", "my, files/small/motd"]


@pytest.mark.parametrize(("axis", "pin"), [("ki$0nd: [min, full]", "new: min"), ("kind: [m$0in, full]", "kind: new")])
def test_a_rename_follows_into_the_base_of_another_image(project, axis, pin):
    path, offset = project.write(f"""
        == tailor.yaml
        schemaVersion: 1
        toolchains: {{default: ic, entries: [{{name: ic, container: registry.example/ic}}]}}
        == maker/image.yaml
        name: maker
        matrix: {{{axis}}}
        base: {{path: base.img}}
        outputs: [{{format: raw}}]
        == user/image.yaml
        name: user
        base: {{image: maker, cell: {{kind: min}}}}
    """).cursor
    project.apply(rename(project.session(), path, offset, "new").edits)
    assert f"cell: {{{pin}}}" in project.text("user/image.yaml")
    assert project.errors() == []


@pytest.mark.parametrize(
    ("old", "new", "folder", "path"),
    [("lib/a.yaml", "lib/b, c.yaml", "img", '"../lib/b, c.yaml"'), ("img", "deep/img", "deep/img", "../../lib/a.yaml")],
)
def test_paths_follow_the_undo_and_redo_of_a_move(project, old, new, folder, path):
    project.write("== img/image.yaml\nconfig: {own: {$include: ../lib/a.yaml}}\n== lib/a.yaml\nx: 1\n")
    history, forth = MoveHistory(), Move(str(project.path(old)), str(project.path(new)))
    original = project.text("img/image.yaml")

    def completed(move):
        project.apply([move])
        edits = history.complete([move], Disk())
        project.apply(edits)
        return len(edits)

    edits = follow_moves(project.session(), [forth]).edits
    history.announce([forth], edits)
    project.apply(edits)
    assert completed(forth) == 0
    project.put(f"{folder}/image.yaml", "# typed since\n" + project.text(f"{folder}/image.yaml"))
    assert completed(Move(forth.new, forth.old)) == 1
    assert project.text("img/image.yaml") == "# typed since\n" + original
    assert completed(forth) == 1
    assert f"$include: {path}}}" in project.text(f"{folder}/image.yaml")
    # This time the editor has restored the text itself.
    project.put(f"{folder}/image.yaml", original)
    assert completed(Move(forth.new, forth.old)) == 0
