"""The merged model and its errors. Docker Compose 5.5.1 gives the same verdicts and equivalent values."""

import pytest

LONG_PORT = '{target: 80, published: "8080", name: http}'
MERGES = [
    (["command: [a]", "command: b c"], {"command": "b c"}),
    (["command: [a], user: a", "command: null, user: null"], {"command": None, "user": "a"}),
    (["environment: [A=1, B=2]", "environment: {B: 3, C: null}"], {"environment": {"A": "1", "B": 3, "C": None}}),
    (["environment: [A=1]", "environment: [A=2, A=1]"], {"environment": {"A": "2"}}),
    (["environment: [A=1]", "environment: B=2"], {"environment": {"A": "1", "B": "2"}}),
    (
        ["environment: [A=1]", "environment: {A: [], B: {z: 1, a: [$$, null]}, C: [a, [1, true]], D: [null]}"],
        {"environment": {"A": "1", "B": "map[a:[$$ <nil>] z:1]", "C": "[1 true]", "D": "<nil>"}},
    ),
    (["dns: a", "dns: {b: {c: d}, e: []}"], {"dns": ["a", "b=map[c:d]"]}),
    (["labels: {a: 0755, b: 2024-01-02}"], {"labels": {"a": 493, "b": "2024-01-02 00:00:00 +0000 UTC"}}),
    (["labels: [x-a=1, '${UNSET}.b=2']"], {"labels": ["x-a=1", "${UNSET}.b=2"]}),
    (["labels: {x-a: $$1}", "labels: {b: null}"], {"labels": ["x-a=$$1", "b"]}),
    (["environment: [A=1]", "extends: {file: .lib, service: a}, environment: [A=1]"], {"environment": {"A": "2"}}),
    (["ports: ['8080:80']", "ports: ['0.0.0.0:8080:80', 81]"], {"ports": ["0.0.0.0:8080:80", 81]}),
    (["ports: ['80-81:80-81', 90-99]", "ports: ['81:81/tcp']"], {"ports": ["80:80", "81:81/tcp", "90-99"]}),
    ([f"ports: [{LONG_PORT}]", f"ports: ['8080:80', {LONG_PORT}]"], {"ports": ["8080:80"]}),
    (["volumes: [./a:/x, ./b:/y]", "volumes: [./c:/x/]"], {"volumes": ["./c:/x/", "./b:/y"]}),
    (["volumes: [./a:/x, ./b:/x/, ./c:/x]"], {"volumes": ["./b:/x/"]}),
    (["security_opt: [a]", "security_opt: [b, a, b]"], {"security_opt": ["a", "b"]}),
    (["dns: a", "dns: [b, a]"], {"dns": ["a", "b"]}),
    (["extra_hosts: [a=1.1.1.1]", "extra_hosts: {a: 2.2.2.2}"], {"extra_hosts": ["a=1.1.1.1", "a=2.2.2.2"]}),
    (["build: {context: a, target: t}", "build: b"], {"build": {"context": "b", "target": "t"}}),
    (["logging: {driver: a, options: {k: v}}", "logging: {driver: b}"], {"logging": {"driver": "b"}}),
    (["ulimits: {a: {soft: 1, hard: 4}}", "ulimits: {a: {soft: 2}}"], {"ulimits": {"a": {"soft": 2, "hard": 4}}}),
    (["ports: [80], user: a", "ports: !reset [81], user: !override 1"], {"user": "1"}),
    (["environment: {A: a}", "environment: {A: !reset null}"], {"environment": {}}),
    (["environment: {A: a}", "environment: {}", "environment: {A: !reset null}"], {"environment": {"A": "a"}}),
    (["stop_grace_period: often", "stop_grace_period: 1s"], {"stop_grace_period": "1s"}),
    (["ports: ['${PORT}:80'], tty: '${TTY:?}'"], {"ports": ["${PORT}:80"], "tty": "${TTY:?}"}),
]
ERRORS = [
    (["ports: [80]", "ports: {a: 80}"], "type-conflict"),
    (["logging: {driver: a}", "logging: null"], "type-conflict"),
    (["build: {ssh: [default]}", "build: {ssh: [default]}"], "type-conflict"),
    (["ports: '80'", "ports: !override [80]"], "invalid-field"),
    (["tty: maybe", "tty: true"], "invalid-field"),
    (["ports: ['${PORT:-http}']"], "invalid-field"),
    (["volumes: ['./a:/b:ro:z']"], "invalid-field"),
    (["security_opt: [a, a]"], "invalid-field"),
    (["mem_limit: lots"], "invalid-field"),
    (["hostname: '${A/b/c}'", "hostname: fine"], "invalid-interpolation"),
    (["user: a", "image: !reset null, imgae: app"], "unknown-field"),
    (["user: a", "image: !reset null"], "invalid-model"),
    (["command: 'echo \"hi'"], "invalid-model"),
    (["tmpfs: /a", "volumes: [./a:/a]"], "invalid-model"),
    (["container_name: one", "scale: 2"], "invalid-model"),
    (["mem_limit: 1g", "deploy: {resources: {limits: {cpus: 1}}}"], "invalid-model"),
    (["networks: [back]"], "unknown-reference"),
    (["depends_on: [web]"], "dependency-cycle"),
]
VALUES = [
    ("${SET:-x} ${EMPTY:-x} ${EMPTY-x}.", "v x ."),
    ("${SET:+x} ${EMPTY:+x} ${EMPTY+x}", "x  x"),
    ("${UNSET:-${SET}} $UNSET$SET ${UNSET:?why}", "${UNSET:-v} ${UNSET}v ${UNSET:?why}"),
    ("$$SET $${SET} $(date) ${PRICE}x ${QUOTED}", "$$SET $${SET} $(date) 5$$x $$SET"),
    ("${TWICE} ${EARLY} ${LATE}", "a-b ${LATE-} late"),
]
DOTENV = (
    "SET=v # note\r\nEMPTY=\nPRICE=5$\nexport QUOTED = '$SET'\nTWICE=a\nTWICE=\"${TWICE}-b\"\nEARLY=$LATE\nLATE: late"
)


@pytest.mark.parametrize(("fields", "expected"), MERGES)
def test_layers_merge(layers, fields, expected):
    assert layers(*fields, lib="services: {a: {environment: [A=2]}}") == expected


@pytest.mark.parametrize(("fields", "code"), ERRORS)
def test_one_mistake_gives_one_error(layers, fields, code):
    assert set(layers(*fields)) == {code}


@pytest.mark.parametrize(("template", "expected"), VALUES)
def test_only_what_the_shell_knows_stays_symbolic(layers, template, expected):
    assert layers(f"user: '{template}'", env=DOTENV) == {"user": expected}


def test_env_files_are_folded_beneath_environment(layers):
    files = {"env": "PORT=5432\nBARE=dot\n", "a": "A=a\nB=a\nC=a\n", "b": "B=b\nURL=db:${PORT}/$C\nPORT\n"}
    result = layers("env_file: .a, environment: [C=own, BARE]", "env_file: [.b, .missing]", **files)
    assert result["environment"] == {
        "A": "a",
        "B": "b",
        "C": "own",
        "BARE": "dot",
        "URL": "db:5432/own",
        "PORT": "5432",
    }


def test_extends_and_include_keep_their_own_paths_and_variables(project):
    project.write("""
        == compose.yaml
        include: [db/compose.yaml]
        services:
          web:
            extends: {file: lib/base.yaml, service: app}
            user: ${TAG}
            ports: !reset []
          db: {restart: always}
        == compose.override.yaml
        services:
          db:
            extends: {file: lib/base.yaml, service: quiet}
            logging: {driver: local}
        == lib/base.yaml
        services:
          app: {build: ., ports: [80], volumes: ["./${DIR}:/data"]}
          quiet: {logging: {driver: none}}
        == db/compose.yaml
        services:
          db: {image: "db:${TAG}", build: {target: t}, logging: {driver: local, options: {k: v}}}
        == db/.env
        TAG=17
        == .env
        DIR=data
    """)
    assert project.config("stack=default")["services"] == {
        "web": {"build": {"context": "./lib"}, "volumes": ["./lib/./data:/data"], "user": "${TAG}"},
        "db": {
            "image": "db:17",
            "build": {"target": "t", "context": "db"},
            "logging": {"driver": "local", "options": {"k": "v"}},
            "restart": "always",
        },
    }


def test_each_document_is_a_layer_with_the_anchors_of_the_earlier_ones(project):
    project.put("compose.yaml", "\ufeffx-a: &a {image: a}\r\n---\r\nservices: {web: {<<: *a, user: u}}\r\n")
    assert project.config("stack=default")["services"] == {"web": {"image": "a", "user": "u"}}


def test_a_remote_include_is_not_read_and_may_define_anything(project):
    project.check("""
        == compose.yaml
        include:
          - oci://registry.example/stack
            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^ info not-read
        services:
          web: {depends_on: [db], networks: [back], usr: a}
                                                    ^^^ unknown-field
          copy: {extends: db}
    """)


def _bomb(levels):
    lines = [f"x-{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(levels)]
    return {"compose.yaml": "x-0: &a0 a\n" + "".join(lines)}


def _diamond():
    files = {f"{number}.yaml": f"include: [{number + 1}.yaml, {number + 1}.yaml]\n" for number in range(40)}
    return files | {"compose.yaml": "include: [0.yaml]\n", "40.yaml": "services: {web: {image: a}}\n"}


def _chain():
    services = "".join(f"  s{number}: {{extends: s{number + 1}}}\n" for number in range(2000))
    return {"compose.yaml": f"services:\n{services}  s2000: {{image: a}}\n"}


RUNAWAYS = [
    (_bomb(9), "limit-exceeded"),
    (_bomb(5), "limit-exceeded"),
    (_diamond(), "limit-exceeded"),
    (_chain(), "limit-exceeded"),
    ({"compose.yaml": f"include: {['a'] * 999}\n", "a": "services: {web: {image: a}}\n"}, "limit-exceeded"),
    ({"compose.yaml": "name: a\n", ".env": "A=aaaa\n" + "A=$A$A\n" * 60}, "limit-exceeded"),
    ({"compose.yaml": f"name: '{'${A:-' * 3000}{'}' * 3000}'\n"}, "limit-exceeded"),
    ({"compose.yaml": "include: [a.yaml]\n", "a.yaml": "include: [compose.yaml]\n"}, "include-cycle"),
    ({"compose.yaml": "services: {a: {extends: {file: compose.yaml, service: a}}}\n"}, "dependency-cycle"),
]


@pytest.mark.parametrize(("files", "code"), RUNAWAYS, ids=range(len(RUNAWAYS)))
def test_runaway_input_is_refused(project, files, code):
    for name, text in files.items():
        project.put(name, text)
    assert set(project.errors()) == {code}


def test_an_extended_file_settles_its_own_repeats_first(layers):
    library = "services: {a: {volumes: [/x, ./b:/x]}, b: {extends: a, volumes: [/x]}}"
    assert layers("extends: {file: .lib, service: b}", lib=library) == {"volumes": ["/x"]}
    assert layers("extends: {file: .lib, service: a}", lib="services: {a: {}, b: {build: null}}") == ["invalid-field"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("compose.yaml", "&user me", "&user 1"),
        (".env", "always", "often"),
        ("compose.yaml", "soft: 1, hard: 2", "soft: 1, hard: x"),
        ("compose.yaml", "ulimits: {nofile:", "ulimits: {nproc:"),
    ],
)
def test_a_service_that_has_passed_is_checked_again_if_what_it_builds_on_changes(project, name, old, new):
    web = "web: {image: a, pull_policy: $PULL, ulimits: {nofile: {soft: 1, hard: 2}}}"
    project.put("compose.yaml", f"x-user: &user me\nservices:\n  {web}\n  db: {{image: a, user: *user}}\n")
    project.put("compose.override.yaml", "services:\n  web: {ulimits: {nofile: {soft: 2}}}\n")
    project.put(".env", "PULL=always\n")
    assert not project.errors()
    project.put(name, project.text(name).replace(old, new))
    assert project.errors()
