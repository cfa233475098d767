"""Each trap is reported under its conditions only, and its fix makes it go away."""

import pytest

from merge_core.ide.actions import actions, verified_edits

HEALTHY = "depends_on: {db: {condition: service_healthy}}"
DB = "\n  db: {image: db}"
# The code, the service in the base, the service in the override, and the override after the fix.
TRAPS = [
    (
        "port-still-published",
        "{ports: ['8080:80', '443:443']}",
        "{ports: ['80:80']}",
        "{ports: !override ['80:80', \"443:443\"]}",
    ),
    (
        "port-still-published",
        "{ports: ['8080:80']}",
        "\n    ports: # why\n      - 80:80",
        "\n    ports: !override # why\n      - 80:80",
    ),
    ("port-conflict", "{ports: ['80:80']}", "{ports: ['127.0.0.1:80:80']}", "{ports: !override ['127.0.0.1:80:80']}"),
    ("clears-nothing", "{ports: [80]}", "{ports: []}", "{ports: !reset []}"),
    ("clears-nothing", "{user: a}", "\n    user:", "\n    user: !reset null"),
    ("unset-no-match", "{ports: [80]}", "{ports: !overide [81]}", "{ports: !override [81]}"),
    ("unset-no-match", "{ports: [80]}", "{ports: [!reset 80]}", "{ports: !reset []}"),
    (
        "unset-no-match",
        "{cap_add: [A, B, C]}",
        "\n    cap_add:\n      - !reset B",
        "\n    cap_add: !override\n      - A\n      - C",
    ),
    (
        "unset-no-match",
        "{environment: [A=1, B=b]}",
        "{environment: {A: !reset null}}",
        "{environment: !override {B: b}}",
    ),
    ("dependency-reset", f"{{{HEALTHY}}}{DB}", "{depends_on: [db]}", "{}"),
    (
        "left-default-network",
        f"{{{HEALTHY}}}{DB}\nnetworks: {{n: {{}}}}",
        "{networks: [n]}",
        "{networks: [n, default]}",
    ),
    ("value-wiped", "{environment: {A: a}}", "{environment: [A, B=1]}", "{environment: [B=1]}"),
    ("host-variable", "{environment: {A: a}}", "{command: echo $A}", "{command: echo $$A}"),
    ("override-not-inherited", "{user: a}\n  copy: {extends: web}", "{user: b}", "{user: b}\n  copy:\n    user: b"),
    ("unknown-reference", "{}", "{volumes: [data:/a]}", "{volumes: [data:/a]}\nvolumes:\n  data: {}"),
    ("value-loses", "{environment: {A: a}}", "{environment: [A=b, A=a]}", None),
    ("value-loses", "{environment: {A: a}}", "{env_file: a.env}", None),
]
NO_TRAPS = [
    ("{ports: ['8080:80']}", "{ports: ['8080:80', '80:80']}"),
    ("{ports: ['8080:80', '9090:80']}", "{ports: ['53:80/udp']}"),
    ("{ports: ['${PORT:-8080}:80']}", "{ports: ['80:80']}"),
    ("{ports: ['127.0.0.1:80:80']}\n  db: {image: db, ports: ['127.0.0.2:80:80']}", "{}"),
    ("{ports: ['80:80'], profiles: [a]}\n  db: {image: db, ports: ['80:80'], profiles: [b]}", "{}"),
    (
        "{command: a, cap_add: [], networks: {default: {aliases: [a]}}}",
        "{command: [], cap_add: [], networks: [default]}",
    ),
    ("{user: a}", ""),
    ("{environment: {A: a}}", "{environment: {A: !reset null}}"),
    (f"{{depends_on: [db]}}{DB}", "{depends_on: [db]}"),
    (f"{{}}{DB}\nnetworks: {{n: {{}}}}", "{networks: [n]}"),
    ("{environment: {A: a}}", "{command: 'echo ${A:-x} $B'}"),
    ("{environment: {A: '${A}'}}", "{command: echo $A}"),
    ("{environment: {A: b}}", "{env_file: a.env}"),
    ("{environment: {A: a}, env_file: a.env}", "{}"),
    ("{user: a}\n  copy: {extends: web, user: c}", "{user: b}"),
]


def write(project, base, override):
    project.put("compose.yaml", f"services:\n  web: {base.replace('{', '{image: app, ', 1)}\n")
    project.put("compose.override.yaml", f"services:\n  web: {override}\n".replace(" \n", "\n"))
    project.put("a.env", "A=b\n")


def apply_fix(project, diagnostic):
    session, span = project.session(), diagnostic.span
    action = next(one for one in actions(session, span.path, span.start, span.end) if one.preferred)
    project.apply(verified_edits(session, action))


@pytest.mark.parametrize(("code", "base", "override", "fixed"), TRAPS)
def test_a_trap_and_its_fix(project, code, base, override, fixed):
    write(project, base, override)
    [found] = project.diagnostics()
    assert (found.code, found.span.path) == (code, str(project.path("compose.override.yaml")))
    if fixed:
        apply_fix(project, found)
        assert project.text("compose.override.yaml") == f"services:\n  web: {fixed}\n".replace(" \n", "\n")
        assert project.diagnostics() == []


@pytest.mark.parametrize(("base", "override"), NO_TRAPS)
def test_what_only_looks_like_a_trap(project, base, override):
    write(project, base, override)
    assert project.diagnostics() == []


def test_a_port_that_two_services_inherit(project):
    project.put("compose.yaml", "services:\n  web: {image: a, ports: ['80:80']}\n  copy:\n    extends: web\n")
    [found] = project.diagnostics()
    assert (found.code, found.span.text) == ("port-conflict", "copy")
    apply_fix(project, found)
    assert project.text("compose.yaml").endswith("    extends: web\n    ports: !reset []\n")


def test_traps_between_files(project):
    diagnostics = project.check("""
        == compose.yaml
        include: [a.yaml, b.yaml, a.yaml]
        services:
          web: {image: app, ports: [80]}
        == a.yaml
        services: {db: {image: a}}
        == b.yaml
        services: {db: {image: b}}
                               ^ warning value-loses
        == compose.override.yml
        x-closed: &closed {ports: !reset []}
                                  ^^^^^^ warning unset-no-match
        services:
          web: {<<: [*closed], user: !reset null}
                                     ^^^^^^ hint unset-no-match
        == compose.override.yaml
        services: {}
        ^^^^^^^^^^^^ warning ignored-file
        == ci/compose.yaml
        services:
          web: {volumes: [./cache:/cache, ./new:/new]}
                          ^^^^^^^^^^^^^^ warning misplaced-path
        == ci/cache/file
        == merge-ls.toml
        [compose.stacks]
        ci = ["compose.yaml", "ci/compose.yaml"]
    """)
    apply_fix(project, next(found for found in diagnostics if found.code == "misplaced-path"))
    assert "./ci/cache:/cache" in project.text("ci/compose.yaml")


@pytest.mark.parametrize("settings", [None, "ignore = []", '[compose.stacks] # ours\r\nb = ["compose.yaml"]\r\n'])
def test_a_guessed_stack_is_declared(project, settings):
    write(project, "{}", "{}")
    project.put("compose.prod.yaml", "services: {web: {user: a}}\n")
    if settings:
        project.put("merge-ls.toml", settings)
    [found] = project.diagnostics()
    apply_fix(project, found)
    assert 'prod = ["compose.yaml", "compose.prod.yaml"]' in project.text("merge-ls.toml")
    assert project.diagnostics() == []


def test_no_fix_copies_ports_that_another_stack_does_not_inherit(project):
    write(project, "{ports: ['8080:80']}", "{ports: ['443:443']}")
    project.put("prod.yaml", "services: {web: {ports: ['80:80']}}\n")
    stacks = 'a = ["compose.yaml", "prod.yaml"]\nb = ["compose.yaml", "compose.override.yaml", "prod.yaml"]\n'
    project.put("merge-ls.toml", f"[compose.stacks]\n{stacks}")
    [found] = project.diagnostics()
    assert (found.code, list(found.fixes)) == ("port-still-published", [])
