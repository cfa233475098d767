"""What the refactorings write, letter for letter. test_safe_refactorings.py holds them to `render` on random images."""

import textwrap

import pytest

from merge_core.base.edits import Delete, Refusal
from merge_core.ide.actions import actions, verified_edits
from tests.features.test_safe_edits import texts
from tests.support.project import HEADER

THREE_TIERS = HEADER.replace("small, large", "small, medium, large")
SMALL, LARGE = "by-tier/small.yaml", "by-tier/large.yaml"


def offered(project, fixture, kind):
    path, offset = project.write(fixture).cursor
    return [action for action in actions(project.session(), path, offset, offset) if action.fix.kind.endswith(kind)]


def result(project, fixture, kind, word=""):
    """All files after the action, as a fixture."""
    [action] = [action for action in offered(project, fixture, kind) if word in action.fix.title]
    project.apply(verified_edits(project.session(), action))
    assert project.errors() == []
    return "".join(f"== {name}\n{text.removeprefix(HEADER)}" for name, text in sorted(texts(project).items()))


def fixture_of(text):
    return textwrap.dedent(text).lstrip("\n").rstrip(" ")


def hints(project, fixture):
    found = [found for found in project.write(fixture).diagnostics() if found.code == "repeated-value"]
    return project.places(hint.span for hint in found)


@pytest.mark.parametrize(
    ("kind", "image", "large"),
    [
        ("removeValue", HEADER.replace("large", "lar$0ge"), "config: {own: same}\n"),
        ("up", HEADER, "config: {o$0wn: same}\n"),
    ],
)
def test_no_file_is_deleted_with_its_unsaved_changes(project, kind, image, large):
    fixture = f"== image.yaml\n{image}== {SMALL}\nconfig: {{own: same}}\n== {LARGE}\n{large}"
    path, offset = project.write(fixture).cursor

    def verified(buffer):
        session = project.session()
        session.workspace.set_text(str(project.path(LARGE)), buffer)
        [action] = [action for action in actions(session, path, offset, offset) if action.fix.kind.endswith(kind)]
        return verified_edits(session, action)

    with pytest.raises(Refusal, match=r"`large\.yaml` with its unsaved changes"):
        verified('config: {own: "same"}\n')
    assert Delete(str(project.path(LARGE))) in verified("config: {own: same}\r\n")


def test_up_takes_every_comment_along_and_leaves_nothing_empty(project):
    before = """
        == image.yaml
        config:
          os:
            hostname: one  # default
        == by-tier/small.yaml
        config:
          os:  # for the fleet
            # agreed with operations
            host$0name:
              $set: two
        == by-tier/large.yaml
        config:
          os:
            # agreed with operations
            hostname: {$set: two}  # see the wiki
            packages: {install: [vim]}
    """
    assert result(project, before, "move.up") == fixture_of("""
        == by-tier/large.yaml
        config:
          os:
            packages: {install: [vim]}
        == image.yaml
        config:
          os:
            # agreed with operations
            # see the wiki
            # for the fleet
            hostname: two  # default
    """)


@pytest.mark.parametrize(
    ("layers", "target"),
    [
        (["by-tier/small", "by-tier/medium", "by-tier/large"], "image.yaml"),
        (["by-tier/small", "by-tier/large"], "by-tier/small+large.yaml"),
        (["by-tier+arch/small+amd64", "by-tier+arch/small+arm64", "by-tier+arch/large+arm64"], SMALL),
        (["by-tier+arch/small+amd64", "by-tier/small"], SMALL),
        (["by-tier+arch/small+amd64", "by-tier+arch/large+arm64"], None),
    ],
)
def test_up_goes_to_the_widest_layer_that_fits(project, layers, target):
    fixture = f"== image.yaml\n{THREE_TIERS}" + "".join(f"== {name}.yaml\nconfig: {{k: 1}}\n" for name in layers)
    titles = [action.fix.title for action in offered(project, fixture.replace("{k", "{$0k", 1), "move.up")]
    assert [title.partition(",")[0] for title in titles] == ([f"Move `k` up to {target}"] if target else [])
    assert len(hints(project, "")) == len(titles)


def test_up_leaves_out_only_the_axis_that_makes_no_difference(project):
    fixture = """
        == image.yaml
        name: demo
        base: {path: base.img}
        matrix: {a: [a1, a2], b: [b1, b2], c: [c1, c2]}
        == by-a+b+c/a1+b1+c1.yaml
        config: {$0k: 1}
        == by-a+b+c/a1+b1+c2.yaml
        config: {k: 1}
    """
    [action] = offered(project, fixture, "move.up")
    assert action.fix.title.partition(",")[0] == "Move `k` up to by-a+b/a1+b1.yaml"


def test_up_takes_the_items_that_all_twins_start_with(project):
    before = f"""
        == image.yaml
        config:
          k: [a]
        == {SMALL}
        config:
          k:
            - $0b  # why
            - c
            - small
            - z
        == {LARGE}
        config:
          k: {{$prepend: [large], $append: [b, c, large, z]}}
    """
    after = result(project, before, "move.up")
    assert f"== {LARGE}\nconfig:\n  k: {{$prepend: [large], $append: [large, z]}}\n" in after
    assert f"== {SMALL}\nconfig:\n  k:\n    - small\n    - z\n" in after
    assert "# why" in project.text("image.yaml")
    assert project.config("tier=small,arch=amd64")["k"] == ["a", "b", "c", "small", "z"]
    # `z` would pass the items before it.
    assert hints(project, "") == []


@pytest.mark.parametrize(
    ("own", "between"), [("[a]", "[b]"), ("[a]", "{$remove: [a]}"), ("{$set: 1}", "2"), ("{a: 1}", "$unset")]
)
def test_nothing_moves_up_past_a_layer_that_it_would_meet_otherwise(project, own, between):
    fixture = f"== image.yaml\n== {LARGE}\nconfig: {{k: {between}}}\n== by-arch/amd64.yaml\nconfig: {{$0k: {own}}}\n"
    assert offered(project, f"{fixture}== by-arch/arm64.yaml\nconfig: {{k: {own}}}\n", "move.up") == []
    assert hints(project, "") == []


def test_up_makes_a_new_fragment_in_an_image_of_one_file(project):
    before = """
        == image.yaml
        fragments:
        - match: {tier: small, arch: amd64}
          config: {$0k: 1}
        - match: {tier: small, arch: arm64}
          config: {k: 1, own: 2}
    """
    assert result(project, before, "move.up") == fixture_of("""
        == image.yaml
        fragments:
        - match:
            tier: small
          config:
            k: 1
        - match: {tier: small, arch: arm64}
          config: {own: 2}
    """)


def test_the_hint_is_given_once_and_for_the_outermost_value(project):
    text = "config:\n  os:\n    selinux: {mode: enforcing}\n    hostname: one\n"
    assert hints(project, f"== image.yaml\n== {SMALL}\n{text}== {LARGE}\n{text}") == ["large.yaml:2:os"]
    [hint] = [found for found in project.diagnostics() if found.code == "repeated-value"]
    assert hint.message == f"`os` is the same in {SMALL}. Move it up to say it once, in image.yaml."
    assert project.places(other.span for other in hint.related) == ["small.yaml:2:os"]


@pytest.mark.parametrize(
    "text",
    [
        "config: {$include: shared.yaml}\nrpmSources: [NAME]\n== shared.yaml\n",
        "config: {os: {users: [{name: a, password: {type: plain-text, value: hunter2}}]}}\n",
        "config: {k: &a {one: 1}, NAME: *a}\n",
    ],
)
def test_no_hint_for_what_is_shared_or_secret(project, text):
    text = text.replace("$include: shared.yaml}", "k: {$include: shared.yaml}, NAME: {$include: shared.yaml}}")
    files = "".join(f"== by-tier/{name}.yaml\n{text.replace('NAME', name)}" for name in ("small", "large"))
    found = hints(project, f"== image.yaml\n{files}== shared.yaml\n{{a: 1, b: 2}}\n")
    assert found == (["large.yaml:1:k"] if "$include" in text else [])


def test_an_item_is_called_by_its_name_and_the_lines_that_only_shift_are_not_sent(project):
    before = f"""
        == image.yaml
        config:
          os:
            users:
              - na$0me: guest
                uid: 1000
        == {LARGE}
        config:
          os:
            users:
              - name: ops
                password: {{type: plain-text, value: hunter2}}
        == by-arch/arm64.yaml
        config:
          os:
            users:
              - name: arm
                password: {{type: plain-text, value: hunter3}}
    """
    moves = offered(project, before, "down")
    assert [move.fix.title for move in moves] == [
        f"Move `[name=guest]` down into the fragments of `{axis}`" for axis in ("tier", "arch")
    ]
    texts_sent = [edit.text for move in moves for edit in verified_edits(project.session(), move)]
    assert [text for text in texts_sent if "hunter" in text] == []


def test_down_is_offered_for_each_axis_and_drops_the_directives_that_it_makes_needless(project):
    before = f"""
        == image.yaml
        config:
          # why
          o$0s:
            hostname: one
            selinux: {{mode: permissive}}
            packages:
              install: [vim, curl]
        == {LARGE}
        config:
          os:
            hostname:
              $set: two  # bigger
            selinux: $unset
            packages:
              install:
                $remove: [curl]
                $append: [mesa]
    """
    # The fragments of `arch` would come after by-tier/large.yaml, and undo what that does.
    assert len(offered(project, before, "move.down")) == 1
    assert result(project, before, "move.down", "`tier`") == fixture_of(f"""
        == {LARGE}
        config:
          # why
          os:
            hostname: two  # bigger
            packages:
              install:
                $append: [vim, mesa]
        == {SMALL}
        config:
          # why
          os:
            hostname: one
            selinux: {{mode: permissive}}
            packages:
              install: [vim, curl]
        == image.yaml
    """)


@pytest.mark.parametrize(
    ("items", "axes", "written"),
    [
        ("[a, b, $0c]", ["tier"], "config: {k: [c, own]}\n"),
        ("[$0a, b, c]", ["tier", "arch"], "config: {k: {$prepend: [a], $append: [own]}}\n"),
        ("[a, $0b, c]", [], None),
    ],
)
def test_an_item_moves_down_only_where_it_keeps_its_place(project, items, axes, written):
    fixture = f"== image.yaml\nconfig: {{k: {items}}}\n== {LARGE}\nconfig: {{k: [own]}}\n"
    assert [action.fix.title.split("`")[-2] for action in offered(project, fixture, "move.down")] == axes
    if written:
        result(project, fixture, "move.down", "`tier`")
        assert project.text(LARGE) == written


def test_extract_replaces_every_repeat_and_keeps_their_comments(project):
    before = f"""
        == image.yaml
        config:
          iso:  # the key's own
            kernelCommandLine:
              extra$0CommandLine:
                # first
                - quiet

                - rd.info
                # - debug
        == {LARGE}
        config:
          own:
            $set:
              - quiet
              - rd.info  # second
    """
    assert result(project, before, "extract") == fixture_of(f"""
        == {LARGE}
        config:
          own:
            $set:
              $include: parts/extraCommandLine.yaml
        == image.yaml
        config:
          iso:  # the key's own
            kernelCommandLine:
              extraCommandLine:
                $include: parts/extraCommandLine.yaml
        == parts/extraCommandLine.yaml
        # first
        - quiet

        - rd.info  # second
        # - debug
    """)


@pytest.mark.parametrize("cursor", ["$0- name", "- $0name"])
def test_an_item_is_extracted_from_its_dash_or_its_first_key(project, cursor):
    before = f"== image.yaml\nconfig:\n  k:\n    {cursor}: a\n      uid: 1\n== parts/K-a.yaml\n{{}}\n"
    after = result(project, before, "extract")
    assert "  k:\n    - $include: parts/k-a-2.yaml\n" in after
    assert project.text("parts/k-a-2.yaml") == "name: a\nuid: 1\n"


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("k:\n    $in$0clude: x.yaml  # why", "# head\na: 1\n\nb: 2\n", "k:  # why\n    # head\n    a: 1\n\n    b: 2"),
        ("k:\n  - a\n  - $include: $0x.yaml\n  - d", "---\n- b # why\n- c\n", "k:\n  - a\n  - b # why\n  - c\n  - d"),
        ("k: [a, {$0$include: x.yaml}]", "- b\n- c, d\n", 'k: [a, b, "c, d"]'),
        ("k:\n  - $0$include: x.yaml\n  - d", "[]\n", "k:\n  - d"),
        ("k:\n  - $0$include: x.yaml", "a: 1\nb: 2\n", "k:\n  - a: 1\n    b: 2"),
        ("k: {$0$include: x.yaml}\n\n  j: 1", "|+\n    a # b\n\n", "k: |+\n    a # b\n\n  j: 1"),
        ("k: {$0$include: 'x.yaml#/a'}", "a: |\n  one\nb: 2\n", "k: |\n    one"),
    ],
)
def test_inline(project, before, content, after):
    result(project, f"== image.yaml\nconfig:\n  {before}\n== x.yaml\n{content}", "inline")
    assert project.text("image.yaml") == f"{HEADER}config:\n  {after}\n"
    assert project.text("x.yaml") == content


CONDITIONS = f"""\
== image.yaml
{THREE_TIERS.replace("small,", "sm$0all,")}selectors:
  exclude:
    - {{tier: small, arch: arm64}}
== by-arch/amd64.yaml
match: {{any: [{{tier: small}}, {{tier: [small, large]}}]}}
config: {{a: 1}}
== by-arch/arm64.yaml
match: {{not: {{tier: small}}}}
config: {{b: 1}}
== by-tier+arch/small+amd64.yaml
config: {{c: 1}}  # why
== by-tier/medium.yaml
config: {{k: [own]}}
== by-tier/small+large.yaml
config: {{d: 1}}
== by-tier/small+medium.yaml
# both
config: {{k: [shared]}}
"""


def test_remove_value(project):
    assert result(project, CONDITIONS, "removeValue") == fixture_of("""
        == by-arch/amd64.yaml
        match: {any: [{tier: [large]}]}
        config: {a: 1}
        == by-arch/arm64.yaml
        config: {b: 1}
        == by-tier/large.yaml
        config: {d: 1}
        == by-tier/medium.yaml
        # both
        config: {k: [shared, own]}
        == image.yaml
    """) + THREE_TIERS.replace("small, ", "")


def test_copy_value(project):
    result(project, CONDITIONS, "copyValue")
    assert "tier: [small, small-copy, medium, large]" in project.text("image.yaml")
    assert "- {tier: [small, small-copy], arch: arm64}" in project.text("image.yaml")
    assert project.text("by-tier+arch/small-copy+amd64.yaml") == "config: {c: 1}  # why\n"
    assert project.text("by-tier/small+small-copy+large.yaml") == "config: {d: 1}\n"
    assert project.config("tier=small-copy") == project.config("tier=small")


def test_the_last_value_stays_and_an_architecture_has_no_copy(project):
    fixture = f"== image.yaml\n{HEADER.replace('amd64, arm64', 'am$0d64')}"
    assert offered(project, fixture, "Value") == []


@pytest.mark.parametrize(
    ("kind", "cursor"), [("move.down", "$0k: 1"), ("extract", "$0k: 1"), ("removeValue", "sm$0all")]
)
def test_another_image_that_reads_the_files_is_not_changed(project, kind, cursor):
    own = f"{HEADER}config: {{$include: shared.yaml}}\n== a/shared.yaml\nk: 1\n== a/{SMALL}\nconfig: {{j: 1}}\n"
    other = f"== b/image.yaml\nconfig: {{k: {{$include: ../a/shared.yaml}}, j: {{$include: ../a/{SMALL}}}}}\n"
    found = offered(project, f"== a/image.yaml\n{own.replace(cursor.replace('$0', ''), cursor, 1)}{other}", kind)
    assert found
    for action in found:
        with pytest.raises(Refusal, match="That would"):
            verified_edits(project.session(), action)


def test_a_comment_that_is_indented_like_the_item_before_goes_with_the_item_that_it_describes(project):
    items = "  k:\n    - name: a\n      # uid: 1\n      # Runs the updates\n    - $0name: b\n"
    result(project, f"== image.yaml\nconfig:\n{items}", "move.down", "`tier`")
    assert project.text("image.yaml").endswith("- name: a\n      # uid: 1\n")
    assert project.text(SMALL) == "config:\n  k:\n    # Runs the updates\n    - name: b\n"


def test_a_feature_keeps_what_it_repeats(project):
    feature = "== by-feature/debug.yaml\nconfig: {k: 1}\n"
    assert hints(project, f"== image.yaml\nfeatures: [debug]\n{feature}== {SMALL}\nconfig: {{k: 1}}\n") == []
