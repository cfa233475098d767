import pytest
from ruamel.yaml import YAML

from tests.support.completing import accepted, is_listed, items_at

IMAGE = """\
== image.yaml
features: [fips]
params: {disk: sda}
config:
  own: {inner: 1}
  os:
    hostname: one
    selinux: {mode: disabled}
    packages:
      install: [vim, "${arch}-tools", 12]
    kernelCommandLine:
      extraCommandLine: ['dyndbg="+p"', "console=ttyS0,115200", "it's"]
== layouts/disk.yaml
bootType: efi
== layouts/notes.txt
== layouts/a,b.yaml
== my parts/x #1.yaml
list: [a]
"""


def offered(project, text, file="by-tier/large.yaml", others=IMAGE):
    project.write(f"{others}== {file}\n{text}")
    return items_at(project.session(), *project.cursor)


def after_accepting(project, text, label):
    item = offered(project, text)[label]
    assert is_listed(item, project.cursor[1])
    text, cursor = accepted(item)
    return f"{text[:cursor]}$0{text[cursor:]}"


def directives(items):
    return {label for label in items if label.startswith("$") and "{" not in label}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("config:\n  os:\n    hostname:\n      $$0", {"$set", "$unset", "$include"}),
        ("config:\n  os:\n    hostname: $0", {"$set", "$unset", "$include"}),
        (
            "config:\n  os:\n    packages:\n      install:\n        $0",
            {"$set", "$unset", "$include", "$append", "$prepend", "$remove", "$replace"},
        ),
        ("config:\n  os:\n    packages:\n      install:\n        $remove: []\n        $$0", {"$append", "$prepend"}),
        ("config:\n  os:\n    packages:\n      install:\n        - $$0", {"$include"}),
        ("config:\n  os:\n    hostname: x\n    $$0", set()),
        ("config:\n  $$0", {"$include"}),
        ("base:\n  $$0", {"$set"}),
        ("params:\n  $$0", set()),
    ],
)
def test_only_the_directives_that_are_valid_there(project, text, names):
    assert directives(offered(project, text)) == names


OS = "config:\n  os:\n    "
INSTALL = OS + "packages:\n      install:"
ARGUMENTS = OS + "kernelCommandLine:\n      extraCommandLine:\n        $remove:"
STORAGE = "config:\n  storage:"


@pytest.mark.parametrize(
    ("above", "typed", "label", "result"),
    [
        # Keys lead into their values.
        ("", "conf$0", "config", "config:\n  $0"),
        ("config:\n  own:\n    ", "in$0\nskip: true\n", "inner", "inner: $0\nskip: true\n"),
        (OS, "sel$0: {}\n", "selinux", "selinux$0: {}\n"),
        (OS, "sel$0\n      mode: disabled\n", "selinux", "selinux:$0\n      mode: disabled\n"),
        (OS, "sel$0  # why\n", "selinux", "selinux:\n      $0  # why\n"),
        (OS, '"host$0"', "hostname", '"hostname": $0'),
        (OS, "us$0", "users", "users:\n      - $0"),
        (OS + "users:\n      - ", "pass$0", "password", "password:\n          $0"),
        (OS + "packages:\n      ", "ins$0", "install", "install:\n        $0"),
        (OS + "selinux:\n      $set:\n        ", "mo$0", "mode", "mode: $0"),
        ("config:\n    os:\n        ", "sel$0", "selinux", "selinux:\n            $0"),
        ("config:\r\n  ", "o$0\r\n", "os", "os:\r\n    $0\r\n"),
        ("config:\n  os:", " sel$0", "selinux", "\n    selinux:\n      $0"),
        ("config: {", "o$0}", "os", "os: {$0}}"),
        ("config: {os: {users: ", "[$0]}}", "name", "[{name: $0}]}}"),
        ("config: {os: {users: ", "$0}}", "name", "[{name: $0}]}}"),
        (OS + "users:\n      ", "na$0", "name", "- name: $0"),
        ("match:\n  not:\n    ", "ar$0", "arch", "arch: $0"),
        # So do directives.
        (OS + "hostname:", " $$0", "$set", "\n      $set: $0"),
        (OS + "hostname:", " $$0", "$unset", " $unset$0"),
        ("config: {os: {hostname: ", "$$0}}", "$set", "{$set: $0}}}"),
        (INSTALL, "\n        $r$0", "$remove", "\n        $remove:\n          - $0"),
        (INSTALL, "\n        $0\n        - a", "$append", "\n        $append:$0\n        - a"),
        (INSTALL, "\n        $0", "-", "\n        - $0"),
        # Values.
        ("match: {arch: [amd64, ", "$0]}", "arm64", "arm64$0]}"),
        ("match: {arch: [amd64,", "$0]}", "arm64", "arm64$0]}"),
        ("match:\n  feature: ", "$0", "fips", "fips$0"),
        ("outputs:\n  - format: ", "&f r$0aww # c", "raw", "&f raw$0 # c"),
        ("skip: ", '"$0"', "true", "true$0"),
        (INSTALL + "\n        $remove:", "\n          - $0", "vim", "\n          - vim$0"),
        (INSTALL + "\n        $remove:", " $0", "vim", "\n          - vim$0"),
        (INSTALL + " {$remove: [vim, ", "$0]}", "${arch}-tools", '"${arch}-tools"$0]}'),
        (INSTALL + " {$remove: [", '"$0"]}', "12", "12$0]}"),
        # A value that would conflict brings its `$set`.
        (OS + "selinux:\n      mode:", " enf$0 # c", "enforcing", "\n        $set: enforcing$0 # c"),
        (OS + "selinux:\n      mode:\n        ", "enf$0", "enforcing", "$set: enforcing$0"),
        (OS + "selinux: {mode: ", "'enf$0'}", "enforcing", "{$set: 'enforcing'$0}}"),
        (OS + "selinux: {mode: ", "d$0}", "disabled", "disabled$0}"),
        (OS + "selinux: {mode: {$set: ", "$0}}", "enforcing", "enforcing$0}}"),
        (OS + "selinux: {$set: {mode: ", "$0}}", "enforcing", "enforcing$0}}"),
        # Punctuation, and quotes.
        (ARGUMENTS + "\n          - ", '"dyn$0"', 'dyndbg="+p"', '"dyndbg=\\"+p\\"$0"'),
        (ARGUMENTS + "\n          - ", '"dyndbg=\\"$0', 'dyndbg="+p"', '"dyndbg=\\"+p\\""$0'),
        (ARGUMENTS + "\n          - ", 'dyndbg="$0', 'dyndbg="+p"', 'dyndbg="+p"$0'),
        (ARGUMENTS + "\n          - ", "'i$0'", "it's", "'it''s$0'"),
        (ARGUMENTS + "\n          - ", "console=ttyS0,11$0", "console=ttyS0,115200", "console=ttyS0,115200$0"),
        (ARGUMENTS + " [", "console=ttyS0,11$0]", "console=ttyS0,115200", '"console=ttyS0,115200"$0]'),
        # Paths.
        (STORAGE + "\n    $include: ", "lay$0", "layouts/", "layouts/$0"),
        (STORAGE + "\n    $include: ", "lay$0out/disk.yaml", "layouts/", "layouts/$0disk.yaml"),
        (STORAGE + " {$include: ", '"layouts/$0', "disk.yaml", '"layouts/disk.yaml"$0'),
        (STORAGE + " {$include: ", '"lay$0}', "layouts/", '"layouts/$0"}'),
        (STORAGE + " {$include: ", "layouts/$0}", "a,b.yaml", '"layouts/a,b.yaml"$0}'),
        (STORAGE + "\n    $include: ", "my parts/$0", "x #1.yaml", '"my parts/x #1.yaml"$0'),
        (STORAGE + "\n    $include: ", "layouts/disk.yaml#/$0", "bootType", "layouts/disk.yaml#/bootType$0"),
        (STORAGE + "\n    $include: ", "'my parts/x #1.yaml#/list/$0'", "0", "'my parts/x #1.yaml#/list/0$0'"),
        # Variables.
        ("config:\n  k: ", '"a ${d$0', "disk", '"a ${disk}$0"'),
        ("config:\n  k: ", "a-$$0", "${disk}", "a-${disk}$0"),
        ("config:\n  k: |\n    echo ", "${$0} b\n", "arch", "${arch}$0 b\n"),
        (OS + "hostname: {$set: ", "mini-${$0}}", "arch", '"mini-${arch}$0"}'),
        (OS + "hostname: {$set: ", "mini-${$0}", "arch", '"mini-${arch}$0"}'),
        (OS + "hostname: {$set: ", "${tier}-${a$0}-x}", "arch", '"${tier}-${arch}$0-x"}'),
        # Problems elsewhere.
        ("config: {os: {selinux: {mode: ", "dis$0", "disabled", "disabled$0"),
        ("params: [broken\n" + OS, "hostn$0", "hostname", "hostname: $0"),
        (OS + "selinux:\n      mode: ", '"dis$0"\nparams: [broken', "disabled", '"disabled$0"\nparams: [broken'),
    ],
)
def test_accepting(project, above, typed, label, result):
    assert after_accepting(project, above + typed, label) == above + result


def test_a_whole_fragment_is_written_by_accepting_alone(project):
    text = "$0"
    for label in ("config", "os", "packages", "install", "$remove", "${arch}-tools"):
        item = offered(project, text)[label]
        assert item.offer.goes_on == (item.offer.kind != "value")
        text = after_accepting(project, text, label)
    project.put("by-tier/large.yaml", text.replace("$0", ""))
    assert project.config()["os"]["packages"]["install"] == ["vim", 12]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("config:\n  os:\n    hostname: x\n    $0", "hostname"),
        ("config:\n  os:\n    packages:\n      install: {$remove: [vim, $0]}", "vim"),
        ("config:\n  storage:\n    $include: layouts/$0", "notes.txt"),
        ("config:\n  storage:\n    $include: $0", "bootType"),
        ("config:\n  os:\n    users:\n      - name: $0", "$set"),
        ("match: {arch: $0}", "small"),
        ("rpmSources:\n  - ${$0", "arch"),
        ("config:\n  # o$0", "os"),
        ("config:\n  os: $0\n    hostname: x\n", "$set"),
        ("config:\n  os:$0\n    hostname: x\n", "iso"),
        ("config:\n  os:\n    hostname: $0# why\n", "$set"),
        ("config:\n  storage:\n    $include: ${$0", "arch"),
        ("match: {arch: [amd64, $0]}", "amd64"),
    ],
)
def test_does_not_offer(project, text, label):
    assert label not in offered(project, text)


def test_in_an_included_file(project):
    others = "== image.yaml\nconfig: {storage: {$include: disk.yaml}}\n"
    assert "bootType" in offered(project, "$0", "disk.yaml", others)
    assert "deviceId" in offered(project, "filesystems:\n  - dev$0", "disk.yaml", others)


def test_in_image_yaml_and_its_own_fragments(project):
    assert "large" in offered(project, "selectors:\n  exclude:\n    - tier: $0", "image.yaml", "")
    assert "convert" in offered(project, "operation: $0", "image.yaml", "")
    assert directives(offered(project, "outputs:\n  $$0", "image.yaml", "")) == set()
    text = "config: {k: [a]}\nfragments:\n  - config:\n      k:\n        $remove:\n          - $0"
    assert "a" in offered(project, text, "image.yaml", "")


def test_the_partitions_of_this_layers_cells(project):
    others = """\
== image.yaml
== by-tier/small.yaml
config: {storage: {disks: [{partitions: [{id: esp}, {id: small-root}]}]}}
== by-tier/large.yaml
config: {storage: {disks: [{partitions: [{id: esp}, {id: large-root}]}]}}
"""
    items = offered(
        project, STORAGE + "\n    filesystems:\n      - deviceId: $0", "by-tier+arch/large+arm64.yaml", others
    )
    assert set(items) == {"esp", "large-root", "$include"}


def test_names_of_a_workspace(project):
    others = """\
== tailor.yaml
schemaVersion: 1
toolchains: {default: ic, entries: [{name: ic, container: c}]}
== maker/image.yaml
name: maker
"""
    assert "ic" in offered(project, "toolchain: $0", "user/image.yaml", others)
    assert "maker" in offered(project, "dependsOn: [$0]", "user/image.yaml", others)


def test_in_a_profile(project):
    others = "== ~/.heretic/agents/x.yaml\n{image: a, runner: docker, env: {REGION: n, API_KEY: hunter2}}\n"
    local = ".heretic/cli/x.yaml"
    assert "volumes" in offered(project, "vol$0", local, others)
    assert "REGION" in offered(project, "env:\n  $0", local, others)
    assert set(offered(project, "runner: $0", local, others)) == {"docker", "compose", "custom"}
    assert offered(project, "env:\n  API_KEY: $0", local, others) == {}


def test_a_param_is_offered_only_where_it_has_a_value(project):
    others = "== image.yaml\ninputs: [{name: kit, image: x}]\n== by-tier/small.yaml\nparams: {own: 1}\n"
    assert set(offered(project, "config: {k: '${$0'}", others=others)) == {"tier", "arch", "inputs.kit"}
    assert set(offered(project, "base: {path: '${$0'}", others=others)) == {"tier", "arch"}
    project.put("by-tier/large.yaml", "")
    items = offered(project, "config: {k: '${$0'}", "by-arch/arm64.yaml", others)
    assert items["own"].offer.detail == "param, not defined in tier=large, arch=arm64"


def test_a_misspelt_key_of_another_layer_is_not_passed_on(project):
    items = offered(project, OS + "$0", others="== image.yaml\nconfig: {os: {pakages: {}, future: 1}}\n")
    assert "future" in items and "pakages" not in items


def test_no_secret_of_an_image_is_offered(project):
    others = """\
== image.yaml
params: {pw: hunter2}
config: {os: {users: [{name: a, password: {type: plain-text, value: swordfish1}}, {name: b}]}}
"""
    assert set(offered(project, OS + "users: {$remove: [$0]}", others=others)) == {"{name: b}", "$include"}
    items = offered(project, OS + "users: [{name: c, password: {value: '${pw$0}'}}]", others=others)
    assert items["pw"].offer.detail == "param"


@pytest.mark.parametrize(
    ("typed", "fixed"),
    [
        ("k: {$set: mini-${arch}}", 'k: {$set: "mini-${arch}"}'),
        (
            "k: [a b, &n ${tier} x:y , '${tier}', ${arch}\\]  # ${c}",
            """k: [a b, &n "${tier} x:y" , '${tier}', '${arch}\\']  # ${c}""",
        ),
    ],
)
def test_a_variable_typed_inside_brackets_has_a_fix(project, typed, fixed):
    project.write(f"== image.yaml\nconfig:\n  {typed}\n")
    [problem] = [found for found in project.diagnostics() if found.severity == "error"]
    project.apply(problem.fixes[0].edits)
    assert project.text("image.yaml").endswith(f"  {fixed}\n")
    assert project.errors() == []


@pytest.mark.parametrize("typed", ["", "s", "-"])
@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("is_last", [True, False])
def test_every_column_of_a_list_offers_only_what_is_valid_there(project, typed, indent, is_last):
    dash = " " * (6 + 2 * indent)
    above = f"config:\n  storage:\n    disks:\n{' ' * (4 + indent)}- partitions:\n{dash}- id: esp\n"
    below = "" if is_last else f"{dash}- id: root\n"
    for column in range(len(dash) + 5):
        items = offered(project, f"{above}{' ' * column}{typed}$0\n{below}")
        assert ("size" in items) == (column == len(dash) or (column == len(dash) + 2 and typed != "-"))
        for item in items.values():
            assert item.insertion.span.start <= project.cursor[1] <= item.insertion.span.end
            data = YAML(typ="safe").load(accepted(item)[0])
            partitions = data["config"]["storage"]["disks"][0]["partitions"]
            assert is_last or partitions[-1] == {"id": "root"}
        if column == len(dash):
            assert accepted(items["size"])[0] == f"{above}{dash}{'- ' if typed == '-' else '  '}size: \n{below}"
            assert accepted(items["id"])[0] == f"{above}{dash}- id: \n{below}"


@pytest.mark.parametrize("typed", ["\n  $0", " $0", "\n  o$0"])
def test_a_new_image_outside_a_workspace_gets_the_kinds_of_base(project, typed):
    assert "oci" in offered(project, f"name: new\nbase:{typed}\n", "image.yaml", others="")
