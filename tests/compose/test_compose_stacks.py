"""Which folders are projects, and which stacks they have."""

import os

import pytest

from merge_core import api

BASE = "== compose.yaml\nservices: {web: {image: app}}\n"


def stacks(path):
    return {(cell["name"], cell["axes"]["stack"], cell.get("note")): cell["order"] for cell in api.render(path)}


def test_guesses_raise_no_error(project):
    project.check(
        BASE
        + """== compose.prod.yaml
services: {web: {networks: [back]}}
                            ^^^^ info unknown-reference
== docker-compose-tools.yml
services: {tool: {extends: {file: compose.common.yaml, service: base}}}
== compose.common.yaml
services: {base: {image: a}}
""",
        also=["guessed-stack"] * 2,
    )
    name = project.root.name
    assert stacks(project.root) == {
        (name, "default", None): ["compose.yaml"],
        (name, "prod", "guessed"): ["compose.yaml", "compose.prod.yaml"],
        (name, "tools", "guessed"): ["docker-compose-tools.yml"],
    }


def test_compose_file_replaces_the_base_and_its_override(project):
    project.write(f"{BASE}== extra.yaml\nname: a\n== compose.override.yaml\nname: b\n")
    project.put(".env", f"COMPOSE_FILE=compose.yaml{os.pathsep}extra.yaml\n")
    assert list(stacks(project.root).values()) == [["compose.yaml", "extra.yaml"]]
    assert [found.code for found in project.diagnostics()] == ["ignored-file"]


def test_an_error_fails_only_its_stacks_and_says_how_to_declare_them(project):
    project.write("== compose.yaml\nservices: {web: {user: a}}\n== prod.yaml\nservices: {web: {image: a}}\n")
    declared = '[compose.stacks]\nprod = ["compose.yaml", "prod.yaml"]\n'
    project.put("merge-ls.toml", declared)
    [found] = project.diagnostics()
    assert (found.cells, "default-stack = false" in found.advice) == ("stack=default", True)
    assert [stack for _, stack, _ in stacks(project.root)] == ["prod"]
    project.put("merge-ls.toml", f"[compose]\ndefault-stack = false\n{declared}")
    assert project.diagnostics() == []


def test_a_named_file_is_a_project_only_if_its_folder_is_named(project):
    project.put("compose.yaml", "include: [db/compose.yaml]\n")
    for folder in ("db", "other", ".heretic/cli"):
        project.put(f"{folder}/compose.yaml", "services: {db: {image: db}}\n")
    projects = {root.path for root in project.session().roots if root.dialect == "compose"}
    assert projects == {str(project.root), str(project.path("other"))}
    assert list(stacks(project.path("db"))) == [("db", "default", None)]


def test_a_clean_checkout_raises_no_alarm(project):
    project.check(
        """
        == compose.yaml
        include: [{path: "${EXTRA}"}]
        services:
          web: {image: "${IMAGE:?}", env_file: local.env, volumes: ["${DATA}:/data"], networks: ["${NET}"]}
        == merge-ls.toml
        [compose.stacks]
        ci = { files = ["compose.yaml"], env-files = ["ci.env"] }
    """,
        also=["not-read", "file-not-found", "file-not-found"],
    )


def test_a_broken_file_hides_what_follows_from_it(project):
    project.check("""
        == compose.yaml
        services: {web: {depends_on: [db]}}
        == .env
        A=1
        MY KEY=2
        ^^ env-syntax
    """)


@pytest.mark.parametrize("target", ["not-checked-in", os.devnull])
@pytest.mark.parametrize("link", [".env", "compose.yaml", "compose.override.yaml", "compose.prod.yaml", "db/.env"])
def test_a_link_that_leads_nowhere_is_no_file(project, link, target):
    project.put("docker-compose.yml", "include: [db/compose.yaml]\n")
    project.put("db/compose.yaml", "services: {db: {image: db}}\n")
    project.path(link).symlink_to(target)
    assert project.diagnostics() == []
    assert list(stacks(project.root).values()) == [["docker-compose.yml"]]


def test_an_env_file_behind_a_link_is_missing_until_its_target_exists(project):
    project.put("compose.yaml", "services: {web: {image: app, env_file: [web.env]}}\n")
    project.path("web.env").symlink_to("generated.conf")
    [found] = project.diagnostics()
    assert (found.severity, found.message) == ("info", "`web.env` is a link to a file that does not exist yet.")
    project.put("generated.conf", "MODE=fast\n")
    assert project.render()[0]["config"]["services"]["web"]["environment"] == {"MODE": "fast"}


@pytest.mark.parametrize(
    ("make", "state"),
    [
        (lambda path: None, "does not exist yet"),
        (lambda path: path.symlink_to("generated.conf"), "is a link to a file that does not exist yet"),
        (lambda path: path.mkdir(), "is a folder"),
    ],
)
def test_the_env_file_of_an_include_is_called_what_it_is(project, make, state):
    project.put("compose.yaml", "include: [{path: db.yaml, env_file: db.env}]\n")
    project.put("db.yaml", "services: {db: {image: db}}\n")
    make(project.path("db.env"))
    assert [found.cause for found in project.diagnostics()] == [f"`db.env` {state}"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="This system has no pipes in its folders.")
@pytest.mark.parametrize("name", [".env", "web.env"])
def test_an_env_file_that_is_a_pipe_is_no_error_and_hides_no_other(project, name):
    project.put("compose.yaml", "services: {web: {image: app, env_file: [{path: web.env, required: false}]}, db: {}}\n")
    os.mkfifo(project.path(name))
    assert {(found.severity, found.code) for found in project.diagnostics()} == {
        ("info", "not-read"),
        ("error", "invalid-model"),
    }


def test_an_env_file_from_powershell_is_refused_for_its_encoding(project):
    project.write(BASE).path(".env").write_bytes("TAG=1\r\n".encode("utf-16"))
    [found] = project.diagnostics()
    assert (found.severity, "saved as UTF-16" in found.message) == ("error", True)


@pytest.mark.parametrize("namesake", ["", "== docs/.env\nB=2\n"])
def test_a_sample_is_to_be_copied_and_not_named_instead(project, namesake):
    project.write(
        f"== compose.yaml\nservices: {{web: {{image: app, env_file: .env}}}}\n== .env.example\nA=1\n{namesake}"
    )
    [found] = project.diagnostics()
    assert (found.advice, list(found.fixes)) == ("You can start it from a copy of `.env.example`.", [])
