import pytest

from merge_core.ide.completion import complete

IMAGE = """\
== image.yaml
features: [fips]
params: {disk: sda}
config:
  own: {inner: 1}
  os:
    hostname: one
    packages:
      install: [vim, "${arch}-tools"]
== layouts/disk.yaml
bootType: efi
== layouts/notes.txt
"""


def offered(project, text, file="by-tier/large.yaml", others=IMAGE):
    project.write(f"{others}== {file}\n{text}")
    found = complete(project.session(), *project.cursor)
    return {item.label: item for item in found.items} if found else {}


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


@pytest.mark.parametrize(
    ("text", "label", "inserted"),
    [
        ("conf$0", "config", "config:"),
        ("config:\n  own:\n    in$0\nskip: true\n", "inner", "inner: "),
        ("config:\n  os:\n    sel$0: {}\n", "selinux", "selinux"),
        ("config: {os: {selinux: {mode: enf$0", "enforcing", "enforcing"),
        ("config:\n  os:\n    selinux:\n      $set:\n        mo$0", "mode", "mode: "),
        ("config:\n  storage:\n    disks:\n      - partitions:\n          - ty$0", "type", "type: "),
        ("config:\n  os:\n    hostname: $$0", "$set", "{\\$set: $0}"),
        ("config:\n  os:\n    packages:\n      install:\n        $remove:\n          - $0", "vim", "vim"),
        ("config:\n  os:\n    packages:\n      install: {$remove: [vim, $0]}", "${arch}-tools", '"${arch}-tools"'),
        ("config:\n  storage:\n    $include: lay$0", "layouts/", "layouts/"),
        ('config:\n  storage: {$include: "layouts/$0', "disk.yaml", "disk.yaml"),
        ("config:\n  storage:\n    $include: layouts/disk.yaml#/$0", "bootType", "bootType"),
        ('config:\n  k: "a ${d$0', "disk", "disk}"),
        ("config:\n  k: |\n    echo ${$0}\n", "arch", "arch"),
        ("match:\n  not:\n    ar$0", "arch", "arch: "),
        ("match: {arch: [amd64, $0]}", "arm64", "arm64"),
        ("match:\n  feature: $0", "fips", "fips"),
        ("outputs:\n  - format: $0", "raw", "raw"),
        ("params: [broken\nconfig:\n  os:\n    hostn$0", "hostname", "hostname: "),
    ],
)
def test_offers(project, text, label, inserted):
    assert offered(project, text)[label].text == inserted


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("config:\n  os:\n    hostname: x\n    $0", "hostname"),
        ("config:\n  os:\n    packages:\n      install: {$remove: [vim, $0]}", "vim"),
        ("config:\n  storage:\n    $include: layouts/$0", "notes.txt"),
        ("match: {arch: $0}", "small"),
        ("rpmSources:\n  - ${$0", "arch"),
        ("config:\n  # o$0", "os"),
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
