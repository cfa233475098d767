import re
import shutil
from collections import Counter

import pytest

from merge_core.base.edits import Refusal
from merge_core.ide.actions import actions, verified_edits

IMAGE = """\
== image.yaml
params: {disk: sda}
config:
  own: ${disk}
  previewFeatures: [input-image-oci]
  os:
    hostname: one
    services: {enable: [chronyd]}
== lib/disk.yaml
bootType: efi
"""
LARGE = "by-tier/large.yaml"
# A broken file, and what the preferred fix makes of it. None where the fix moves or creates a file.
CASES = [
    (LARGE, "config:\n  os:\n    hostname: two  # why\n", "config:\n  os:\n    hostname:\n      $set: two  # why\n"),
    (LARGE, "config: {os: {hostname: two}}  # why\n", "config: {os: {hostname: {$set: two}}}  # why\n"),
    (
        LARGE,
        "config:\n  own: | # why\n    a\n\n    b\n  k: 1\n",
        "config:\n  own:\n    $set: | # why\n      a\n\n      b\n  k: 1\n",
    ),
    (
        LARGE,
        "config:\n  own: # why\n    a: 1\n    # how\n    b: 2\n",
        "config:\n  own:\n    $set: # why\n      a: 1\n      # how\n      b: 2\n",
    ),
    (LARGE, "config:\n  own:\n  - a\n", "config:\n  own:\n    $set:\n    - a\n"),
    (
        LARGE,
        "config:\n  own:\n    $include: lib/disk.yaml\n",
        "config:\n  own:\n    $set:\n      $include: lib/disk.yaml\n",
    ),
    (LARGE, "config:\n  os: # why\n", "config:\n  os: {} # why\n"),
    (LARGE, "config:\n  own: {$sett: 1}\n", "config:\n  own: {$set: 1}\n"),
    (LARGE, "config:\n  k: {$append: x}\n", "config:\n  k: {$append: [x]}\n"),
    (LARGE, "config:\n  k: {$include: 'lbi/dsk.yaml'}\n", "config:\n  k: {$include: 'lib/disk.yaml'}\n"),
    (LARGE, "config:\n  os:\n    services:\n      enable: {$include: new/units.yaml}\n", None),
    (LARGE, "config:\n  own: {$include: text.yaml}\n", None),
    (LARGE, "config:\n  k: a-${dsik}\n", "config:\n  k: a-${disk}\n"),
    (LARGE, "config:\n  os:\n    pakages: {}\n", "config:\n  os:\n    packages: {}\n"),
    (LARGE, "config:\n  os:\n    hostnam: $unset\n", "config:\n  os:\n    hostname: $unset\n"),
    (
        LARGE,
        "config: {os: {services: {enable: {$remove: [chrony]}}}}\n",
        "config: {os: {services: {enable: {$remove: [chronyd]}}}}\n",
    ),
    (LARGE, "config:\n  own:\n    $unset: false\n  k: 1\n", "config:\n  k: 1\n"),
    (LARGE, "config:\n  own: # why\n    $unset: false # how\n", "config: {}\n  # why\n  # how\n"),
    (LARGE, "config: {own: {$unset: false}, k: 1}\n", "config: {k: 1}\n"),
    (LARGE, "config:\n  own:\n    $unset: yes # why\n", "config:\n  own: $unset # why\n"),
    (
        LARGE,
        "# top\nos: # why\n  users: []\nskip: true\nscripts: {}\n",
        "# top\nconfig:\n  os: # why\n    users: []\n  scripts: {}\nskip: true\n",
    ),
    (LARGE, "scripts: {} # why\nconfig:\n    k: 1\n", "config:\n    k: 1\n    scripts: {} # why\n"),
    (LARGE, "{scripts: {}}\n", "{config: {scripts: {}}}\n"),
    (LARGE, "confg: {}\n", "config: {}\n"),
    (LARGE, "match: {arch: arm46}\n", "match: {arch: arm64}\n"),
    (
        LARGE,
        "base: {$set: {azureLinux: {version: 3.0, variant: v}}}\n",
        'base: {$set: {azureLinux: {version: "3.0", variant: v}}}\n',
    ),
    ("by-tier/large.yml", "skip: true # why\n", None),
    ("by-arch+tier/arm64+large.yaml", "skip: true\n", None),
    ("by-teir/larg.yaml", "skip: true\n", None),
    (".heretic/cli/x.yaml", "wrokdir: /a # why\n", "workdir: /a # why\n"),
    (".heretic/cli/x.yaml", "env: {N: 1}\n", 'env: {N: "1"}\n'),
    (".heretic/cli/x.yaml", "# why\n", "{}\n# why\n"),
    (".heretic/cli/x.yml", "{}\n", None),
    (
        ".heretic/cli/claude-settings.json",
        '{"permissions": {"deny": [\n  "B"\n]}}',
        '{"permissions": {"deny": [\n  "A",\n  "B"\n]}}',
    ),
]
PROFILE = """\
== ~/.heretic/agents/x.yaml
{image: a, runner: docker, claude_settings: ~/s.json, env: {A: a, TOKEN: t}, volumes: [{source: /a, target: /b}]}
== ~/s.json
{"permissions": {"deny": ["A"]}}
"""


def comments(project):
    return sorted(found for path in project.root.rglob("*.y*ml") for found in re.findall(r"# \w+", path.read_text()))


@pytest.mark.parametrize("newline", ["\n", pytest.param("\r\n", marks=pytest.mark.exhaustive)], ids=["lf", "crlf"])
@pytest.mark.parametrize(("name", "text", "fixed"), CASES, ids=range(len(CASES)))
def test_every_fix_solves_its_problem_and_breaks_nothing(project, name, text, fixed, newline):
    def offered():
        shutil.rmtree(project.root / "by-tier", ignore_errors=True)
        project.write(IMAGE + PROFILE).put(name, text.replace("\n", newline))
        return [
            action for action in actions(project.session(), str(project.path(name)), 0, 10_000) if action.diagnostic
        ]

    assert any(action.preferred for action in offered())
    for index in range(len(offered())):
        action, before, kept = offered()[index], project.diagnostics(), comments(project)
        project.apply(verified_edits(project.session(), action))
        assert (
            Counter(found.code for found in project.diagnostics())[action.diagnostic.code]
            < Counter(found.code for found in before)[action.diagnostic.code]
        )
        assert project.errors() == []
        assert comments(project) == kept
        if action.preferred and fixed is not None:
            assert project.text(name) == fixed.replace("\n", newline)
        for edit in action.fix.edits:
            if hasattr(edit, "path"):
                project.path(edit.path).unlink()


def override(project, fixture, **cell):
    project.write(fixture)
    path, offset = project.cursor
    offered = actions(project.session(**cell), path, offset, offset)
    [action] = [action for action in offered if action.fix.title.startswith("Override")]
    project.apply(action.fix.edits)
    return action.fix.title


def test_override_creates_the_cells_own_fragment(project):
    title = override(project, IMAGE.replace("hostname", "host$0name"), tier="large", arch="arm64")
    assert title == "Override `hostname` for tier=large, arch=arm64 in by-tier+arch/large+arm64.yaml"
    assert project.text("by-tier+arch/large+arm64.yaml") == "config:\n  os:\n    hostname:\n      $set: one\n"
    assert project.errors() == []


@pytest.mark.parametrize(
    ("existing", "result"),
    [
        (
            "config:\n  os:\n    users: [] # why\nskip: true\n",
            "config:\n  os:\n    users: [] # why\n"
            "    services:\n      enable:\n        $replace:\n          - chronyd\nskip: true\n",
        ),
        ("config: {k: 1}\n", "config: {k: 1, os: {services: {enable: {$replace: [chronyd]}}}}\n"),
        ("# why\n", "# why\nconfig:\n  os:\n    services:\n      enable:\n        $replace:\n          - chronyd\n"),
    ],
)
def test_override_adds_to_a_fragment_that_exists(project, existing, result):
    name = "by-tier+arch/small+amd64.yaml"
    override(project, f"{IMAGE.replace('chronyd', 'chro$0nyd')}== {name}\n{existing}")
    assert project.text(name) == result


@pytest.mark.parametrize(
    ("fixture", "titles", "left"),
    [
        (
            "== image.yaml\nconfig: {k: [a, v$0im]}",
            ["tier=large in by-tier/large.yaml", "arch=arm64 in by-arch/arm64.yaml"],
            [["a", "vim"], ["a"], ["a", "vim"], ["a"]],
        ),
        (
            "== image.yaml\nconfig: {k: [a]}\n== by-tier/large.yaml\nconfig: {k: [v$0im]}",
            ["tier=large, arch=arm64 in by-tier+arch/large+arm64.yaml"],
            [["a"], ["a"], ["a", "vim"], ["a"]],
        ),
        (
            "== image.yaml\nconfig: {k: [v$0im]}\n== by-tier+arch/small+arm64.yaml\nconfig: {k: {$set: none}}",
            ["tier=large in by-tier/large.yaml"],
            [["vim"], "none", [], []],
        ),
    ],
)
def test_an_item_is_removed_in_a_fragment_that_comes_after_it(project, fixture, titles, left):
    path, offset = project.write(fixture).cursor
    offered = actions(project.session(tier="large", arch="arm64"), path, offset, offset)
    removals = [action.fix for action in offered if action.fix.title.startswith("Remove")]
    assert [fix.title for fix in removals] == [f"Remove `vim` for {title}" for title in titles]
    project.apply(removals[-1].edits)
    assert [cell["config"]["k"] for cell in project.render()] == left


def test_override_in_a_profile_copies_what_is_replaced_whole_but_no_secret(project):
    local = "== .heretic/cli/x.yaml\nworkdir: /w\n"
    override(project, PROFILE.replace("target", "tar$0get") + local)
    assert project.text(".heretic/cli/x.yaml") == "workdir: /w\nvolumes:\n  - source: /a\n    target: /b\n"
    path, offset = project.write(PROFILE.replace("TOKEN", "TO$0KEN")).cursor
    assert actions(project.session(), path, offset, offset) == []


def offers(project, fixture, **cell):
    """The titles of the fixes, overrides and removals at the cursor, each with its action."""
    path, offset = project.write(fixture).cursor
    found = actions(project.session(**cell), path, offset, offset)
    return {action.fix.title: action for action in found if not action.fix.kind}


def take(project, offered, start):
    [action] = [action for title, action in offered.items() if title.startswith(start)]
    project.apply(verified_edits(project.session(), action))
    assert project.errors() == []


OWN = "by-tier+arch/small+amd64.yaml"
NEW_KEY = "config:\n  k:\n    $set: 1\n"


@pytest.mark.parametrize(
    ("existing", "result"),
    [
        ("config:\n  s: |+\n    a\n\n", "config:\n  s: |+\n    a\n\n  k:\n    $set: 1\n"),
        ("config:\n  s: |\n    a", "config:\n  s: |-\n    a\n  k:\n    $set: 1\n"),
        ("---\n...\n", f"---\n{NEW_KEY}...\n"),
        ("? skip\n: false\n", f"? skip\n: false\n{NEW_KEY}"),
        (
            "config:\n  l:\n  - a\n  # - b\nskip: false\n",
            "config:\n  l:\n  - a\n  # - b\n  k:\n    $set: 1\nskip: false\n",
        ),
        (
            "config:\n    l: 1\n# about skip\nskip: false",
            "config:\n    l: 1\n    k:\n        $set: 1\n# about skip\nskip: false",
        ),
    ],
)
def test_override_leaves_the_rest_of_a_fragment_as_it_is(project, existing, result):
    project.put(OWN, existing)
    take(project, offers(project, "== image.yaml\nconfig: {k$0: 1}\n"), "Override")
    assert project.text(OWN) == result


def test_nothing_is_written_into_a_value_that_an_alias_shares(project):
    fixture = f"== image.yaml\nconfig: {{iso: {{l: [a$0]}}}}\n== {OWN}\nconfig: {{iso: &live {{k: 1}}, pxe: *live}}\n"
    assert not [title for title in offers(project, fixture) if OWN in title]


def test_override_names_an_axis_of_one_value_only_to_come_last(project):
    image = "== image.yaml\nname: a\nmatrix: {tier: [small, large], arch: [amd64]}\nbase: {path: b}\nconfig: {k$0: 1}\n"
    assert list(offers(project, image)) == ["Override `k` for tier=small, arch=amd64 in by-tier/small.yaml"]
    offered = offers(project, image + "== by-arch/amd64.yaml\nconfig: {k: {$set: 2}}\n")
    assert list(offered) == ["Remove `k`", f"Override `k` for tier=small, arch=amd64 in {OWN}"]


def test_a_misspelt_key_is_mended_and_not_overridden(project):
    assert list(offers(project, "== image.yaml\nconfig: {os: {pak$0ages: {}}}\n")) == ["Change to `packages`"]


def test_a_password_is_not_copied(project):
    fixture = "== image.yaml\nconfig: {os: {users: [{na$0me: a, password: {type: plain-text, value: hunter2}}]}}\n"
    assert not [title for title in offers(project, fixture) if title.startswith(("Override", "Remove"))]


def test_an_item_that_one_cell_has_overridden_can_still_be_removed(project):
    fixture = f"== image.yaml\nconfig: {{k: [a, v$0im]}}\n== {OWN}\nconfig: {{k: {{$replace: [a, vim]}}}}\n"
    titles = list(offers(project, fixture))
    assert len(titles) == 2
    assert sum(title.endswith(f", except where {OWN} gives it again") for title in titles) == 1
    take(project, offers(project, f"== {OWN}\nconfig: {{k: {{$replace: [a, v$0im]}}}}\n"), "Remove")
    assert project.text(OWN) == "config: {k: {$replace: [a]}}\n"


@pytest.mark.parametrize(
    ("existing", "result"),
    [("[b]", "{$remove: [vim], $append: [b]}"), ("{$remove: [a]}", "{$remove: [a, vim]}")],
)
def test_a_removal_joins_what_the_fragment_says_of_the_list(project, existing, result):
    fixture = f"== image.yaml\nconfig: {{k: [a, v$0im]}}\n== by-tier/small.yaml\nconfig: {{k: {existing}}}\n"
    take(project, offers(project, fixture), "Remove `vim` for tier=small in")
    assert project.text("by-tier/small.yaml") == f"config: {{k: {result}}}\n"


def test_the_set_fix_covers_a_third_layer(project):
    fixture = (
        f"== image.yaml\nconfig: {{k: 1}}\n== {LARGE}\nconfig: {{k: 2$0}}\n== by-arch/arm64.yaml\nconfig: {{k: 1}}\n"
    )
    take(project, offers(project, fixture), "Override with `$set`, here and in by-arch/arm64.yaml")
    assert [cell["config"]["k"] for cell in project.render()] == [1, 1, 2, 1]


def test_a_corrected_item_keeps_its_anchor(project):
    fixture = f"== image.yaml\nconfig: {{k: [nginx]}}\n== {LARGE}\nconfig: {{k: {{$remove: [&r ngi$0nxx]}}}}\n"
    take(project, offers(project, fixture), "Change to `nginx`")
    assert "[&r nginx]" in project.text(LARGE)


def test_a_created_include_is_of_the_kind_that_its_place_takes(project):
    fixture = "== image.yaml\nconfig: {os: {kernelCommandLine: {extraCommandLine: {$include: ar$0gs.yaml}}}}\n"
    take(project, offers(project, fixture), "Create")
    assert project.text("args.yaml") == "[]\n"


def test_templates_in_brackets_get_their_quotes(project):
    fixture = (
        f"== image.yaml\n== {LARGE}\nconfig: {{a: {{$set: mini-$0${{arch}}}}, b: [${{tier}} x:${{arch}}, c]}} # why\n"
    )
    take(project, offers(project, fixture), "Put it in quotes")
    assert project.text(LARGE) == 'config: {a: {$set: "mini-${arch}"}, b: ["${tier} x:${arch}", c]} # why\n'


def test_a_fix_that_would_break_another_image_is_not_offered(project):
    fixture = "== shared.yaml\nk: ${ds$0ik}\n" + "".join(
        f"== {name}/image.yaml\nparams: {{{param}: x}}\nconfig: {{$include: ../shared.yaml}}\n"
        for name, param in (("a", "disk"), ("b", "dsik"))
    )
    assert "Change to `disk`" not in offers(project, fixture)


def test_an_action_that_would_change_another_image_is_refused(project):
    project.write("== b/image.yaml\nconfig: {k: 2}\n== a/by-tier+arch/large+arm64.yaml\n{}\n")
    project.path("b/by-tier+arch").symlink_to("../a/by-tier+arch", target_is_directory=True)
    with pytest.raises(Refusal, match=r"also change `config\.k`"):
        take(project, offers(project, "== a/image.yaml\nconfig: {k$0: 1}\n"), "Override")


@pytest.mark.parametrize(
    ("written", "meant"), [('dind: "true"', "dind: true"), ("mcp_override: no", "mcp_override: false")]
)
def test_text_where_a_profile_wants_a_boolean_has_a_fix(project, written, meant):
    local = ".heretic/cli/x.yaml"
    take(project, offers(project, f"{PROFILE}== {local}\n{written}$0  # why\n"), "Change to")
    assert project.text(local) == f"{meant}  # why\n"


def test_an_image_of_one_cell_offers_no_removal_for_that_cell(project):
    project.put("image.yaml", "name: a\nbase: {path: a.img}\nconfig: {k: [a, vim]}\n")
    path = str(project.path("image.yaml"))
    offset = project.text("image.yaml").index("vim")
    offered = actions(project.session(), path, offset, offset)
    assert not [action for action in offered if action.fix.title.startswith("Remove")]
