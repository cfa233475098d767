import pytest


def test_layers_come_in_tailors_order(project):
    project.write("""
        == image.yaml
        features: [z, a]
        fragments:
          - {match: {arch: arm64}, config: {}}
        == by-tier+arch/large+arm64.yaml
        == by-feature/a.yaml
        == by-feature/z.yaml
        == by-arch/arm64.yaml
        == by-tier/large.yaml
        == by-tier/small+large.yaml
    """)
    assert project.render("tier=large,arch=arm64")[0]["order"] == [
        "image.yaml",
        "image.yaml#/fragments/0",
        "by-tier/small+large.yaml",
        "by-tier/large.yaml",
        "by-arch/arm64.yaml",
        "by-feature/z.yaml",
        "by-feature/a.yaml",
        "by-tier+arch/large+arm64.yaml",
    ]


@pytest.mark.parametrize(
    ("match", "cells"),
    [
        ("{arch: arm64}", [1, 3]),
        ("{not: {any: [{arch: arm64}, {tier: small}]}}", [2]),
        ("{all: [{feature: f}, {tier: [large]}]}", [2, 3]),
        ("{any: [{feature: other}, {nothing: x}]}", []),
        ("{}", [0, 1, 2, 3]),
    ],
)
def test_match(project, match, cells):
    project.write(f"== image.yaml\nfeatures: [f]\n== by-feature/f.yaml\nmatch: {match}\nskip: true\n")
    assert [index for index, cell in enumerate(project.render()) if cell["skip"]] == cells


def test_fragment_paths(project):
    project.check("""
        == image.yaml
        config: {a: "${p}"}
        == by-teir/large.yaml
        params: {p: 1}
        ^^^^^^^^^^^^^^ unknown-axis
        == by-tier/huge.yaml
        {}
        ^^ unknown-axis-value
        == by-arch+tier/arm64+large.yaml
        {}
        ^^ fragment-path
        == by-tier/large+small.yaml
        {}
        ^^ fragment-path
        == by-tier/small.yml
        {}
        ^^ warning ignored-file
    """)


def test_matrix_and_selectors(project):
    project.check("""
        == one/image.yaml
        name: one
        matrix:
          tier: []
          ^^^^ empty-axis
          arch: [amd64, x86]
                        ^^^ invalid-field
        base: {path: b}
        == one/by-tier/small.yaml
        {}
        == two/image.yaml
        selectors:
          include:
            - {teir: small}
               ^^^^ unknown-axis
            - {tier: [small, huge]}
                             ^^^^ unknown-axis-value
            - {arch: 64}
                     ^^ invalid-field
        == three/image.yaml
        selectors: {exclude: [{}]}
        ^^^^^^^^^ empty-selection
    """)


def test_fields(project):
    project.check("""
        == image.yaml
        operaton: convert
        ^^^^^^^^ unknown-field
        skip: yes
              ^^^ invalid-field
        outputs: {$append: []}
                  ^^^^^^^ misplaced-directive
        params:
          p: 1
          p: 2
          ^ warning duplicate-key
        extraParams: [{param: --log-level}]
                              ^^^^^^^^^^^ invalid-field
        config: {a: 1, a: 2}
                       ^ duplicate-key
        == by-tier/large.yaml
        rpmSources: {$set: []}
                     ^^^^ misplaced-directive
        match: {arch: 64}
                      ^^ invalid-field
        signing: true
        ^^^^^^^ warning ignored-key
    """)


def test_variables(project):
    found = project.check(
        """
        == image.yaml
        params:
          loop: ${back}
          back: x${loop}
                 ^^^^^^^ param-cycle
          fixed: 1
        config:
          some: ${little}
                ^^^^^^^^^ undefined-variable
          script: |
            echo ${HOME}
                 ^^^^^^^ undefined-variable
          open: "${tier"
                 ^^^^^^ unterminated-variable
          replaced: ${nothing}
          leaks: ${inputs.disk}
                 ^^^^^^^^^^^^^^ warning undefined-variable
        == by-tier/small+large.yaml
        config: {replaced: $unset}
        == by-tier/small.yaml
        params: {little: 1, fixed: 2}
                                   ^ param-conflict
    """,
        also=["unused-param", "unused-param", "overridden-value"],
    )
    assert [item.cells for item in found if "little" in item.message] == ["tier=large"]


def test_params_become_text_as_rust_prints_them(project):
    project.write("""
        == image.yaml
        params: {a: 3.0, b: 1e21, c: True, d: 0x10, e: 1e-7, dollar: $}
        config: {k: "${a} ${b} ${c} ${d} ${e} ${dollar}{HOME}"}
    """)
    assert project.config()["k"] == "3 1000000000000000000000 true 16 0.0000001 ${HOME}"


def test_a_long_chain_of_params_and_a_cycle_that_no_cell_has(project):
    chain = "".join(f'  p{n}: "${{p{n + 1}}}"\n' for n in range(3000))
    project.check(f"""
== image.yaml
params:
{chain}  p3000: "${{x}}"
config: {{k: "${{p0}}"}}
== by-tier/small.yaml
params: {{x: "${{y}}", y: s}}
== by-tier/large.yaml
params: {{y: "${{x}}", x: l}}
""")
    assert project.config()["k"] == "l"


def test_base_and_outputs(project):
    project.check("""
        == image.yaml
        name: demo
        ^^^^ missing-base
        matrix: {n: [a, b, c, d, e], arch: [arm64]}
        == by-n/a.yaml
        base: {path: x, oci: {uri: y}}
                        ^^^ ambiguous-base
        == by-n/b.yaml
        base: {oci: {uri: y, platform: linux/amd64}}
                                       ^^^^^^^^^^^ arch-mismatch
        outputs: [{format: cosi, compression: zstd}, {name: x}]
                                 ^^^^^^^^^^^ invalid-field
                                                     ^^^^^^^^^ invalid-field
        == by-n/c.yaml
        base: {azureLinux: {version: 3.0, variant: core}, arch: arm64}
                                     ^^^ invalid-field
                                                          ^^^^ warning ignored-key
        == by-n/d.yaml
        base: {path: x, arch: amd64}
                              ^^^^^ warning arch-mismatch
    """)


def test_a_cells_targets(project):
    project.write("""
        == image.yaml
        name: demo
        matrix: {size: [s, x_l]}
        base: {path: "${size}.img", arch: arm64}
        rpmSources: [2024]
        == by-size/x_l.yaml
        outputs: [{format: raw, name: null}, {format: iso}]
        rpmSources: [more]
    """)
    small, large = project.render()
    assert (small["outputs"], small["slugs"]) == ([{"format": "cosi"}], ["demo_s_arm64_cosi"])
    assert large["base"] == {"path": "x_l.img", "arch": "arm64"}
    assert (large["outputs"], large["rpmSources"]) == ([{"format": "raw"}, {"format": "iso"}], ["2024", "more"])
    assert project.session().everything()[0].cells_named("demo_x_l_arm64_iso") == 0b10
