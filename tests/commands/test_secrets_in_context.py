"""A value is judged with the fields beside it, wherever they come from. Each secret here has `Wombat` in it."""

import json

import pytest

from merge_core.ide.completion import complete
from merge_core.ide.hover import hover
from merge_core.ide.preview import preview

GLOBAL, LOCAL = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml"
COMMANDS = [["render"], ["render", "--format", "json"], ["check"], ["find", "o"], ["table"]]
COMMANDS += [["explain", ".", key] for key in ("config", "params", "extraParams", "claudeSettings")]


def everything_shown(project, run):
    shown = [text for command in COMMANDS for text in run(*command)[1:]]
    session = project.session()
    for analysis in session.everything():
        shown += [preview(analysis, analysis.space.nearest({}), annotate=False).text] if analysis.space.selected else []
        for path, root in analysis.documents.items():
            offsets = range(0, len(root.document.text), 4)
            shown += [found.markdown for at in offsets if (found := hover(session, path, at, str))]
    return "\n".join(shown)


def leaks(project, run):
    return [line for line in everything_shown(project, run).splitlines() if "Wombat" in line]


def file_with(destination, content):
    return f"config: {{os: {{additionalFiles: [{{destination: '{destination}', content: {content}}}]}}}}"


def script_with(fields):
    return f"config: {{scripts: {{postCustomization: [{{{fields}}}]}}}}"


@pytest.mark.parametrize(
    "image",
    [
        "extraParams: [{param: --registry-password, value: Wombat77}]",
        "extraParams: [{value: a Wombat, param: --token}]",
        "extraParams: [{param: --password}, {param: Wombat77}]",
        "extraParams: [{param: --password=a Wombat}]",
        "extraParams: [{param: --user, value: 'bob:Wombat77'}]",
        "extraParams: [{param: --password}]\n== by-tier/large.yaml\nextraParams: [{param: Wombat77}]",
        file_with("/etc/app/db_password", "Wombat77"),
        file_with("/etc/app/token.txt", '"a\\nWombat"'),
        file_with("/run/secrets/db", "Wombat77"),
        file_with("/root/.ssh/id_rsa", "Wombat77"),
        file_with("/etc/tls/server.key", "Wombat77"),
        file_with("/etc/nginx/.htpasswd", "'bob:Wombat77'"),
        file_with("/etc/app/db_password", "{$include: word.yaml}") + "\n== word.yaml\nWombat77",
        file_with("/etc/app/db_password", "'${a}'") + "\nparams: {a: '${b}', b: Wombat77}",
        file_with("/etc/app/${name}", "Wombat77") + "\nparams: {name: db_password}",
        file_with("/a", "'password = ${a}'") + "\nparams: {a: Wombat77}",
        file_with("/a", "'${a} = Wombat77'") + "\nparams: {a: password}",
        file_with("/a", "'postgres://${a}@db/app'") + "\nparams: {a: 'bob:Wombat77'}",
        file_with("/a", "{$include: 'w.yaml#/db_password'}") + "\n== w.yaml\ndb_password: Wombat77",
        file_with("/a", "{$include: 'w.yaml#/motd'}") + "\n== w.yaml\nmotd: hello\napi_token: Wombat77",
        file_with("/etc/token", "'${a}'") + "\n== by-tier/small.yaml\nparams: {a: Wombat1}\n"
        "== by-tier/large.yaml\nparams: {a: Wombat2}",
        file_with("/etc/token", "Wombat77") + "\n== by-tier/large.yaml\nconfig: {os: {additionalFiles: {$set: []}}}",
        "config: {os: {additionalFiles: [{destination: {$include: d.yaml}, content: Wombat77}]}}\n== d.yaml\n/token",
        "config: {os: {additionalFiles: {$include: f.yaml}}}\n== f.yaml\n- {destination: /token, content: Wombat77}",
        "config: {os: {additionalFiles: {$remove: [{destination: /etc/token, content: Wombat77}]}}}",
        "config: {os: {users: [{name: a, password: {type: hashed-file, value: Wombat77}}]}}",
        "config: {os: {modules: [{name: a, options: {key: Wombat77}}]}}",
        "config: {os: {kernelCommandLine: {extraCommandLine: [quiet, rd.iscsi.password=a Wombat]}}}",
        "fragments: [{match: {feature: none}, extraParams: [{param: --token, value: Wombat77}]}]",
        script_with("path: /usr/bin/sshpass, arguments: [-p, a Wombat]"),
        script_with("interpreter: mysql, content: x, arguments: [-pWombat77]"),
        script_with("content: x, arguments: ['${flag}', Wombat77]") + "\nparams: {flag: --password}",
        script_with("content: x, arguments: [--password, '${a}']") + "\nparams: {a: Wombat77}",
        script_with("content: x, arguments: [--token, {$include: word.yaml}]") + "\n== word.yaml\nWombat77",
        script_with("content: 'sshpass -p ${a} ssh b'") + "\nparams: {a: Wombat77}",
        # These do not parse.
        "extraParams:\n  - param: --registry-password\n    value: Wombat77: x",
        "extraParams:\n  - value: 'Wombat77\n    param: --registry-password",
        "config:\n  os:\n    additionalFiles:\n    - destination: /etc/db_password\n      content: @Wombat77",
    ],
)
def test_an_image_shows_no_secret(project, run, image):
    project.write(f"== image.yaml\n{image}\n")
    assert leaks(project, run) == []


@pytest.mark.parametrize(
    "local",
    [
        "mcp: [{name: a, command: sshpass, args: [-p, Wombat25, ssh, b]}]",
        "mcp: [{name: a, args: [-v, -p, a Wombat], command: /usr/bin/sshpass}]",
        "mcp: [{name: a, command: mysql, args: [-u, root, -pWombat25]}]",
        "mcp: [{name: a, command: redis-cli, args: [-a, 'no Wombat']}]",
        "mcp: [{name: a, command: docker, args: [run, -e, DB_PASSWORD=a Wombat, b]}]",
        "mcp: [{name: a, command: docker login, args: [-p, 'a;Wombat']}]",
        "mcp: [{name: a, command: mysql, args: -pWombat25}]",
        "command: [sshpass, -p, Wombat25]",
        "compose: {services: {db: {environment: [MYSQL_PASSWORD=a Wombat b=Wombat]}}}",
        "compose: {services: {db: {entrypoint: [sshpass], command: [-p, Wombat25]}}}",
        "compose: {services: {db: {entrypoint: [sshpass], command: -p Wombat25}}}",
        "compose: {services: {db: {healthcheck: {test: [CMD, mysqladmin, ping, -pWombat25]}}}}",
        "x-base: &base {command: sshpass}\nmcp: [{<<: *base, name: a, args: [-p, Wombat25]}]",
        "ssh: {host: h, password: Wombat25}",
        "mcp_file: mcp.json\n== mcp.json\n" + '{"a": {"command": "sshpass", "args": ["-p", "Wombat25"]},}',
        'claude_settings: s.json\n== s.json\n{"apiKeyHelper": "echo Wombat25"}',
        "claude_settings: s.json\n== s.json\n{\"apiKeyHelper\": \"printf '%s' 'a Wombat'\"}",
    ],
)
def test_a_profile_shows_no_secret(project, run, local):
    project.write(f"== {GLOBAL}\nimage: a\nrunner: docker\n== {LOCAL}\n{local}\n")
    assert leaks(project, run) == []


@pytest.mark.parametrize(
    "image",
    [
        "extraParams: [{param: --colour, value: never}, {param: --password-file, value: pw}]",
        file_with("/etc/pam.d/password-auth", "auth required pam_unix.so"),
        file_with("/etc/ssh/sshd_config.d/50-password.conf", "PasswordAuthentication no"),
        file_with("/etc/systemd/system/regen-keys.service", "'[Unit]'"),
        file_with("/root/.ssh/authorized_keys", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoq bob"),
        file_with("/opt/rotate-token", '"#!/bin/sh\\nexit"'),
        file_with("/a", "'${ssh_key}'") + "\nparams: {ssh_key: ssh-rsa AAAAB3NzaC1yc2E bob}",
        "config: {os: {users: [{name: a, password: {type: hashed-file, value: files/hash}}]}}",
        "config: {os: {users: {$include: u.yaml}}}\n== u.yaml\n- {name: a, password: {type: locked}}",
        "config: {os: {packages: {install: {$include: 'p.yaml#/auth'}}}}\n== p.yaml\nauth: [pam, sssd]",
        script_with("name: set-password, content: {$include: 's.yaml#/new-keys'}") + "\n== s.yaml\nnew-keys: |\n  a b",
        script_with("path: mkdir, arguments: [-p, out]"),
        script_with("content: 'read -p \"Password: \" answer'"),
    ],
)
def test_ordinary_values_of_an_image_are_written(project, run, image):
    project.write(f"== image.yaml\n{image}\n")
    rendered = run("render")
    assert (rendered.status, rendered.err, "****" in rendered.out) == (0, "", False)
    assert run("render", "--out-dir", "out").status == 0


def test_only_the_secret_part_of_a_template_is_masked(project):
    image = file_with("/a", "'${url} mysql -h ${host} -p${word}'")
    project.write(f"== image.yaml\n{image}\nparams: {{host: db, word: Wombat, url: 'https://a:Wombat@${{host}}/b'}}\n")
    [file] = project.config()["os"]["additionalFiles"]
    assert file["content"] == "https://a:********@db/b mysql -h db -p********"


def test_a_flag_is_found_among_more_layers_than_are_searched_one_by_one(project, run):
    axes = {f"a{number}": ["x", "y"] for number in range(8)}
    project.put("image.yaml", json.dumps({"name": "d", "matrix": axes, "base": {"path": "b"}}))
    words = [*(f"--option{number}" for number in range(6)), "--password", "Wombat77"]
    for axis, word in zip(axes, words, strict=True):
        project.put(f"by-{axis}/y.yaml", json.dumps({"extraParams": [{"param": word}]}))
    rendered = run("render").out
    assert ("Wombat" in rendered, "--option3" in rendered) == (False, True)


@pytest.mark.parametrize("name", ["OPENAI_PROJECT_KEY", "PAT_GITHUB", "MIN_IO_SECRET", "NO_PROXY_PASSWORD", "REGION"])
def test_completion_offers_no_secret_of_the_global_file(project, name):
    project.write(f"== {GLOBAL}\nimage: a\nrunner: docker\nenv: {{{name}: Wombat}}\n== {LOCAL}\nenv:\n  {name}: $0\n")
    assert ("Wombat" in str(complete(project.session(), *project.cursor))) == (name == "REGION")


@pytest.mark.parametrize("value", [file_with("/etc/token", "'${$0'"), file_with("/a", "'password=${$0}'")])
def test_completion_does_not_describe_a_param_whose_only_use_is_being_retyped(project, value):
    project.write(f"== image.yaml\nparams: {{word: Wombat}}\n{value}\n")
    offered = str(complete(project.session(), *project.cursor))
    assert ("word" in offered, "Wombat" in offered) == (True, False)


def test_a_changed_secret_is_a_change_and_stays_masked(project, run):
    project.write(f"== image.yaml\n{file_with('/etc/token', 'Wombat1')}\n").commit()
    project.write(f"== image.yaml\n{file_with('/etc/token', 'Wombat2')}\n")
    assert len(run("diff", "--format", "slugs").out.split()) == 4
    assert "Wombat" not in run("diff", "--format", "markdown").out
    assert "Wombat2" in run("diff", "--show-secrets").out


def test_render_masks_a_value_that_its_key_has_swallowed(project, run):
    project.write("== image.yaml\n" + script_with("content: a, environmentVariables: {API_KEY=Wombat, B: '${tier}'}"))
    for rendered in (run("render"), run("render", "--format", "json")):
        assert ("API_KEY=********" in rendered.out, "Wombat" in rendered.out) == (True, False)
        assert "masked 1 credential" in rendered.err


def test_render_counts_what_it_masks(project, run):
    image = file_with("/etc/token", "Wombat1") + "\n== by-tier/large.yaml\nextraParams: [{param: --token, value: a}]"
    project.write(f"== image.yaml\n{image}\n")
    assert "masked 2 credentials" in run("render").err
    assert "masked 1 credential;" in run("render", "-s", "tier=small").err
    assert run("render", "--show-secrets").err == ""
    assert "Wombat" not in str(project.render())
    assert "Wombat1" in str(project.render(show_secrets=True))
