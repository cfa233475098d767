import textwrap

import pytest

from merge_core.ide import hints, lenses, navigation, symbols
from merge_core.ide.picker import next_question
from merge_core.ide.preview import preview


def definition(project, fixture):
    return project.write(fixture).places(navigation.definition(project.session(), *project.cursor))


def references(project, fixture):
    return sorted(project.write(fixture).places(navigation.references(project.session(), *project.cursor)))


@pytest.mark.parametrize(
    "include",
    [
        "a:\n    $include: pa$0rt.yaml",
        "a:\n    - $inc$0lude: part.yaml",
        "a:\n    $include: $0'part.yaml'",
        'a: [{$include: "./part.yaml$0"}]',
        "a: {$remove: [{$include: p$0art.yaml}]}",
    ],
)
def test_every_way_to_write_an_include_opens_the_file(project, include):
    assert definition(project, f"== part.yaml\nk: v\n== image.yaml\nconfig:\n  {include}\n") == ["part.yaml:1:k: v"]
    [link] = navigation.document_links(project.session(), project.cursor[0])
    assert link.span.text.endswith("part.yaml")


def test_a_pointer_lands_on_its_node(project):
    fixture = "== lib.yaml\na: 1\nb: [x, y]\n== image.yaml\nconfig: {k: {$include: 'lib.yaml#/b/1$0'}}\n"
    assert definition(project, fixture) == ["lib.yaml:2:y"]


LAYERS = """\
== image.yaml
config:
  list: [a, b]
  name: one
== by-tier/small.yaml
params: {p: s}
== by-tier/large.yaml
params: {p: l}
config: {name: {$set: two}, list: {$include: more.yaml}}
== more.yaml
- c
== by-arch/arm64.yaml
match: {tier: [small, large]}
config:
  name: {$set: "${p}-${tier}"}
  list: {$remove: [b]}
"""


@pytest.mark.parametrize(
    ("marked", "places"),
    [
        ('na$0me: {$set: "', ["large.yaml:2:name", "image.yaml:9:name"]),
        ("${p$0}", ["large.yaml:1:p", "small.yaml:1:p"]),
        ("${ti$0er}", ["image.yaml:3:tier"]),
        ("[small, lar$0ge]}", ["image.yaml:3:large"]),
        ("[$0b]", ["image.yaml:8:b"]),
    ],
)
def test_definition(project, marked, places):
    assert definition(project, LAYERS.replace(marked.replace("$0", ""), marked)) == places


@pytest.mark.parametrize(
    ("marked", "places"),
    [
        ("na$0me: one", ["arm64.yaml:3:name", "image.yaml:9:name", "large.yaml:2:name"]),
        ("${p$0}", ["arm64.yaml:3:p", "large.yaml:1:p", "small.yaml:1:p"]),
        ("[sm$0all, large]}", ["arm64.yaml:1:small", "image.yaml:3:small", "small.yaml:1:params: {p: s}"]),
        ("more$0.yaml}", ["large.yaml:2:more.yaml"]),
        ("$0- c", ["large.yaml:2:more.yaml"]),
    ],
)
def test_references(project, marked, places):
    assert references(project, LAYERS.replace(marked.replace("$0", ""), marked)) == places


WORKSPACE = """\
== tailor.yaml
schemaVersion: 1
toolchains: {default: ic, entries: [{name: ic, container: c}]}
== maker/image.yaml
name: maker
matrix: {kind: [min, full]}
base: {path: b}
== user/image.yaml
name: user
toolchain: ic
base: {image: maker, cell: {kind: min}}
inputs: [{name: disk, image: maker, cell: {kind: full}}]
config: {k: "${inputs.disk}"}
"""


@pytest.mark.parametrize(
    ("marked", "place"),
    [
        ("toolchain: i$0c", "tailor.yaml:2:ic"),
        ("{image: ma$0ker", "image.yaml:1:maker"),
        ("{kind: fu$0ll}", "image.yaml:2:full"),
        ("inputs.di$0sk", "image.yaml:4:disk"),
    ],
)
def test_names_across_a_workspace(project, marked, place):
    fixture = WORKSPACE.replace(marked.replace("$0", ""), marked)
    assert definition(project, fixture) == [place]
    assert place in references(project, fixture)


@pytest.mark.parametrize(
    ("local", "target"),
    [("extends: $0x", "x.yaml:1:"), ("env: {A$0: b}", "x.yaml:3:A"), ("opencode_settings: ~/o$0c.json", "oc.json:1:")],
)
def test_definition_in_a_profile(project, local, target):
    files = "== ~/.heretic/agents/x.yaml\nimage: a\nrunner: docker\nenv: {A: a}\n== ~/oc.json\n{}\n"
    assert definition(project, f"{files}== .heretic/cli/x.yaml\n{local}\n") == [target]


def hinted(project, name, **cell):
    text = project.text(name)
    for hint in reversed(hints.inlay_hints(project.session(**cell), str(project.path(name)), 0, len(text), str)):
        text = f"{text[: hint.offset]}«{hint.label}»{text[hint.offset :]}"
    return [line.strip() for line in text.splitlines() if "«" in line]


def test_inlay_hints_follow_the_chosen_cell_and_are_otherwise_quiet(project):
    project.copy_example("kiosk")
    assert hinted(project, "image.yaml") == [
        "platform: linux/${arch}«= amd64 | arm64»",
        "outputs:«overridden in tier=small, arch=arm64»",
        "hostname: kiosk«overridden in tier=large»",
        "selinux:«unset in tier=small, arch=arm64»",
        "mode: permissive«overridden in tier=large»",
        "- intel-microcode«removed in arch=arm64»",
        "- ${bootloader}«= grub2-efi-x64 | grub2-efi-aa64»",
    ]
    assert hinted(project, "image.yaml", tier="small", arch="amd64") == [
        "platform: linux/${arch}«= amd64»",
        "- ${bootloader}«= grub2-efi-x64»",
    ]
    assert hinted(project, "layouts/one-disk.yaml") == []


def test_a_hint_for_some_cells_says_which(project):
    project.write("""
        == image.yaml
        config: {k: "${p}"}
        == by-tier/large.yaml
        params: {p: x}
    """)
    assert hinted(project, "image.yaml") == ['config: {k: "${p}«= x in tier=large»"}']


def test_code_lenses_give_the_cells_and_the_place_in_the_order(project):
    session = project.copy_example("kiosk").session()
    titles = [
        lens.title
        for name in ("image.yaml", "by-arch/arm64.yaml", "layouts/one-disk.yaml")
        for lens in lenses.code_lenses(session, str(project.path(name)))
    ]
    assert titles == [
        "Preview · all 4 cells · layer 1 of 5",
        "Preview · arch=arm64 (2 of 4 cells) · layer 4 of 5, after by-tier/large.yaml",
        "Preview · all 4 cells · included at config.storage by image.yaml",
    ]


def test_symbols(project):
    session = project.copy_example("kiosk").session()
    [params, config] = symbols.document_symbols(session, str(project.path("by-arch/arm64.yaml")))
    assert (params.children[0].name, config.children[0].children[0].name) == ("bootloader", "packages")
    assert [found.name for found in symbols.workspace_symbols(session, "LARGE")] == ["tier=large"]
    assert project.places(found.span for found in symbols.workspace_symbols(session, "os.hostn")) == [
        "image.yaml:19:hostname",
        "large.yaml:3:hostname",
    ]


def test_the_preview_has_an_origin_for_each_line_and_admits_errors(project):
    project.write("""
        == image.yaml
        config: {a: 1, list: [x]}
        == by-tier/large.yaml
        config:
          a: 2
          list: [y1]
    """)
    result = preview(project.session().everything()[0], 3, annotate=True)
    lines = [" ".join(line.split()) for line in result.text.splitlines()]
    assert "\n".join(lines[:8]) == textwrap.dedent("""\
        # demo: tier=large, arch=arm64
        # 1 error: this is the best result so far, not one that can be built.
        # by-tier/large.yaml:2: `a` is `2` here, but `1` in image.yaml
        config:
        a: 1 # image.yaml:7
        list:
        - x # image.yaml:7
        - y1 # by-tier/large.yaml:3""")
    assert project.places([result.row(7).origin]) == ["large.yaml:3:y1"]


def test_the_picker_asks_only_what_is_left_to_choose(project):
    [analysis] = (
        project.write("== image.yaml\nselectors: {exclude: [{tier: small, arch: arm64}]}\n").session().everything()
    )
    assert next_question(analysis, {}) == ("tier", {"small": 1, "large": 2})
    assert next_question(analysis, {"tier": "large"}) == ("arch", {"amd64": 1, "arm64": 1})
    assert next_question(analysis, {"tier": "small"}) is None


@pytest.mark.parametrize("use", ["env: *sha$0red", "env: {<<: *sha$0red}", "env:\n  <<: [*sha$0red]"])
@pytest.mark.parametrize("name", [".heretic/cli/x.yaml", "~/.heretic/agents/x.yaml"])
def test_an_alias_in_a_profile_leads_to_its_anchor(project, name, use):
    project.write("== ~/.heretic/agents/x.yaml\nimage: a\n== .heretic/cli/x.yaml\nimage: b\n")
    [anchor] = definition(project, f"== {name}\nimage: a\nlabels: &shared\n  A: b\n{use}\n")
    assert anchor.startswith("x.yaml:2:&shared")
