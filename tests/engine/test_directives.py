import pytest


@pytest.mark.parametrize(
    ("inherited", "written", "merged"),
    [
        ("{a: 1}", "{b: 2}", {"a": 1, "b": 2}),
        ("[a]", "[b, a]", ["a", "b", "a"]),
        ("16", "0x10", 16),
        ("a", "{$set: {b: [c]}}", {"b": ["c"]}),
        ("[a]", "{$replace: []}", []),
        ("[a, b, a]", "{$remove: [a], $prepend: [p], $append: [a]}", ["p", "b", "a"]),
        ('[1, "1", true, 1.0]', "{$remove: [1]}", ["1", True, 1.0]),
        ("[{x: 1, y: 2}]", "{$remove: [{y: 2, x: 1}]}", []),
        ("[{x: {$set: 1}}]", "{$remove: [{x: 1}]}", []),
        ("{a: 1, b: 2}", "{a: $unset, b: {$unset: true}}", {}),
        ("a", '{$set: "${tier}-${arch}"}', "large-arm64"),
        ("a", '{$set: !keep "${nothing}"}', {"!keep": "${nothing}"}),
    ],
)
def test_merge(project, inherited, written, merged):
    project.write(f"== image.yaml\nconfig:\n  k: {inherited}\n== by-tier/large.yaml\nconfig:\n  k: {written}\n")
    assert repr(project.config()["k"]) == repr(merged)


def test_set_keeps_a_keys_place_and_unset_gives_it_up(project):
    project.write("""
        == image.yaml
        config: {a: 1, b: 2, c: 3}
        == by-tier/large.yaml
        config: {a: $unset, b: {$set: 4}}
        == by-arch/arm64.yaml
        config: {a: 1}
    """)
    assert list(project.config()) == ["b", "c", "a"]
    assert list(project.config("tier=small,arch=arm64")) == ["a", "b", "c"]


def test_a_plain_value_after_a_set_is_one_error_linked_to_the_set(project):
    [found] = project.check("""
        == image.yaml
        config: {os: {hostname: one}}
        == by-tier/large.yaml
        config: {os: {hostname: {$set: two}}}
        == by-arch/arm64.yaml
        config: {os: {hostname: one}}
                                ^^^ scalar-conflict
    """)
    assert found.cells == "tier=large, arch=arm64"
    assert project.places(other.span for other in found.related) == ["large.yaml:1:two"]
    assert "`one` here, but `two` in by-tier/large.yaml (in tier=large, arch=arm64). Use `$set`" in found.message


def test_every_independent_problem_is_reported(project):
    project.check("""
        == image.yaml
        config: {map: {a: 1}, text: t, list: [a]}
        == by-tier/large.yaml
        config:
          map:
          ^^^ type-conflict
          text:
            $append: [x]
            ^^^^^^^ misplaced-directive
          list:
            $set: []
            $append: []
            ^^^^^^^ exclusive-directives
          a: {$set: 1, b: 2}
              ^^^^ directive-not-sole
          b: {$unset: false}
                      ^^^^^ invalid-unset
          c: [$unset]
              ^^^^^^ misplaced-directive
          d: {$remove: x}
                       ^ directive-value
          e: {$apend: []}
              ^^^^^^ unknown-directive
          f: {$select: {}}
              ^^^^^^^ reserved-directive
    """)


def test_what_tailor_lets_through(project):
    project.check("""
        == image.yaml
        config:
          shared: &shared {a: 1}
          text: t
          list: [vim, "${arch}-tools", a]
          gone: 1
          ^^^^^^^ hint overridden-value
        == by-tier/small+large.yaml
        config:
          gone: $unset
        == by-tier/large.yaml
        os: {}
        ^^ warning ignored-key
        params: {idle: 1}
                 ^^^^ hint unused-param
        config:
          $set: {}
          ^^^^ warning misplaced-directive
          text: {$replace: [x]}
                 ^^^^^^^^ warning misplaced-directive
          fresh: {$set: 1}
                  ^^^^ hint redundant-set
          never: $unset
          ^^^^^ warning unset-no-match
          other:
            <<: {a: 1}
            ^^ warning merge-key
          list:
            $append: [a]
                      ^ info duplicate-item
            $remove: [vmi]
                      ^^^ warning remove-no-match
    """)


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ("vmi", "Did you mean `vim`?"),
        ("arm64-tools", "write `${arch}-tools`"),
        ("late", "by-arch/arm64.yaml adds it only afterwards"),
        ('"7"', "The inherited one is a number"),
        ("{id: 1}", "repeated whole"),
        ("little", "only for tier=small"),
    ],
)
def test_a_removal_that_misses_says_why(project, item, reason):
    project.write(f"""
        == image.yaml
        config: {{list: [vim, "${{arch}}-tools", 7, {{id: 1, size: 2}}]}}
        == by-tier/small.yaml
        config: {{list: [little]}}
        == by-tier/large.yaml
        config: {{list: {{$remove: [{item}]}}}}
        == by-arch/arm64.yaml
        config: {{list: [late]}}
    """)
    [found] = [found for found in project.diagnostics() if found.code == "remove-no-match"]
    assert reason in found.message


def test_a_comment_silences_anything_but_an_error(project):
    project.check(
        """
        == image.yaml
        config:
          # merge-ls: ignore[unset-no-match]
          a: $unset
          b: $unset  # merge-ls: ignore[redundant-set, unset-no-match]
          c: $unset
          ^ warning unset-no-match
          d: {$unset: 0}  # merge-ls: ignore[invalid-unset]
                      ^ invalid-unset
    """
    )


def test_includes_nest_splice_and_start_from_the_image(project):
    project.check("""
        == image.yaml
        config:
          list: [a, {$include: lib/list.yaml}, {$include: lib/map.yaml}]
          part: {$include: "lib/map.yaml#/k/1"}
                           ^^^^^^^^^^^^^^^^^^^ info unreleased-syntax
        == lib/list.yaml
        [b, {$include: lib/more.yaml}]
        == lib/more.yaml
        - ${arch}
        == lib/map.yaml
        k: [1, 2]
    """)
    assert project.config() == {"list": ["a", "b", "arm64", {"k": [1, 2]}], "part": 2}


def test_include_problems_stand_where_they_are_written(project):
    found = project.check("""
        == image.yaml
        config:
          a: {$include: lib/a.yaml}
          again: {$include: lib/a.yaml}
          b: {$include: lib/nothing.yaml}
                        ^^^^^^^^^^^^^^^^ include-not-found
          c: {$include: [x]}
                        ^^^ directive-value
          d: 1
        == lib/a.yaml
        loop: {$include: lib/b.yaml}
        == lib/b.yaml
        back: {$include: lib/a.yaml}
                         ^^^^^^^^^^ include-cycle
        == by-tier/large.yaml
        config: {$include: lib/large.yaml}
        outputs: {$include: lib/a.yaml}
                  ^^^^^^^^ misplaced-directive
        == lib/large.yaml
        d: 2
           ^ scalar-conflict
    """)
    assert any("lib/a.yaml → lib/b.yaml → lib/a.yaml" in item.message for item in found)


def test_a_fragment_that_no_cell_uses_is_an_error_only_if_malformed(project):
    project.check("""
        == image.yaml
        selectors: {exclude: [{tier: large}]}
        == by-tier/large.yaml
        config:
        ^^^^^^^ warning unused-fragment
          a: {$include: nothing.yaml}
                        ^^^^^^^^^^^^ warning include-not-found
          b: "${nothing}"
          c: {$sett: 1}
              ^^^^^ unknown-directive
    """)


def test_a_file_that_does_not_parse_hides_only_what_depends_on_it(project):
    project.check("""
        == image.yaml
        config: {a: "${p}", b: 1}
        == by-tier/small.yaml
        params: {p: 1}
        config: {b: 2}
                    ^ scalar-conflict
        == by-tier/large.yaml
        params: {p: "1}
                    ^^^ yaml-syntax
    """)


def test_a_problem_in_a_shared_file_names_each_image(project):
    [found] = project.check("""
        == one/image.yaml
        config: {os: {$include: ../shared.yaml}}
        == two/image.yaml
        name: second
        matrix: {size: [s, m]}
        base: {path: b}
        == two/by-size/m.yaml
        config: {os: {$include: ../shared.yaml}}
        == shared.yaml
        hostname: ${nothing}
                  ^^^^^^^^^^ undefined-variable
    """)
    assert found.cells == "all cells of demo; size=m of second"


def overridden(project):
    return [found.span.text for found in project.diagnostics() if found.code == "overridden-value"]


@pytest.mark.parametrize(
    "twice",
    [
        "== image.yaml\nconfig: {a: &both {k: 1}, b: *both}\n",
        "== image.yaml\nconfig: {a: {$include: both.yaml}, b: {$include: both.yaml}}\n== both.yaml\nk: 1\n",
    ],
)
def test_text_that_counts_in_one_of_its_uses_is_not_called_overridden(project, twice):
    later = "".join(f"== by-tier/{tier}.yaml\nconfig: {{a: {{k: {{$set: 2}}}}}}\n" for tier in ("small", "large"))
    assert overridden(project.write(twice + later)) == []
    assert overridden(project.write(later.replace("{a: ", "{b: {k: $unset}, a: "))) == ["k: 1"]


def test_a_linked_fragment_that_counts_under_one_name_is_not_called_overridden(project):
    project.write("== image.yaml\n== by-tier/small.yaml\nconfig: {k: 1}\n")
    project.put("by-tier+arch/small+amd64.yaml", "config: {k: $unset}\n")
    project.put("by-tier+arch/small+arm64.yaml", "config: {k: $unset}\n")
    assert overridden(project) == ["k: 1"]
    project.path("by-tier/large.yaml").symlink_to("small.yaml")
    assert overridden(project) == []
