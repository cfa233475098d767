"""A dialect that only describes its files gets every feature, with no change to the core."""

import json
from pathlib import Path

import pytest

from merge_core.dialects import registry
from merge_core.ide.hover import hover
from tests.support import helm_dialect

PASSWORD = "Wombat77"
CHART = f"""
    == web/values.yaml
    repli$0cas: 1
    image: {{name: web, tag: latest}}
    hosts: [localhost]
    debug: {{port: 9000}}
    == web/values-dev.yaml
    image: {{tag: nightly}}
    == web/values-prod.yaml
    replicas: 3
    hosts: [web.example]
    debug: null
    database: {{password: {PASSWORD}}}
"""


@pytest.fixture(autouse=True)
def chart(project, monkeypatch):
    monkeypatch.setattr(registry, "DIALECTS", [*registry.DIALECTS, helm_dialect.HelmDialect])
    project.write(CHART)


def test_the_dialect_is_short():
    assert len(Path(helm_dialect.__file__).read_text(encoding="utf-8").splitlines()) < 100


def test_render_merges_deeply_replaces_lists_and_deletes_on_null(run):
    dev, prod = json.loads(run("render", "--format", "json", "--show-secrets").out)
    assert (dev["axes"], dev["slugs"], dev["order"]) == (
        {"env": "dev"},
        ["web_dev"],
        ["values.yaml", "values-dev.yaml"],
    )
    assert dev["config"] == {
        "replicas": 1,
        "image": {"name": "web", "tag": "nightly"},
        "hosts": ["localhost"],
        "debug": {"port": 9000},
    }
    assert prod["config"] == {
        "replicas": 3,
        "image": {"name": "web", "tag": "latest"},
        "hosts": ["web.example"],
        "database": {"password": PASSWORD},
    }


def test_explain_gives_each_value_with_its_cells_and_origin(run):
    [explained] = json.loads(run("explain", "web", "replicas", "--format", "json").out)
    values = [(value["value"], value["cells"], Path(value["from"][0]["file"]).name) for value in explained["values"]]
    assert values == [(1, "env=dev", "values.yaml"), (3, "env=prod", "values-prod.yaml")]


def test_table_shows_what_differs(run):
    table = run("table").out
    assert all(text in table for text in ("env=dev", "env=prod", "tag", "nightly", "latest"))
    assert "name" not in table


def test_diff_names_the_change_and_the_cells_to_rebuild(project, run):
    project.commit().put("web/values.yaml", project.text("web/values.yaml").replace("latest", "stable"))
    assert "config.image.tag: latest → stable" in run("diff").out
    assert run("diff", "--format", "slugs").out == "web_prod\n"


def test_hover_shows_the_help_and_the_override(project):
    markdown = hover(project.session(), *project.cursor, str).markdown
    assert all(part in markdown for part in ("How many pods run", "env=prod", "values-prod.yaml"))


def test_the_schema_is_checked(project, run):
    assert run("check", "--strict").status == 0
    project.put("web/values-dev.yaml", "replicas: many\n")
    [found] = json.loads(run("check", "--format", "json").out)
    assert (Path(found["file"]).name, found["code"], found["cells"]) == ("values-dev.yaml", "invalid-field", "env=dev")


@pytest.mark.parametrize("command", [["render"], ["table"], ["explain", "web", "database"], ["find", "password"]])
def test_secrets_are_masked_unless_asked_for(run, command):
    assert PASSWORD not in run(*command).out
    assert PASSWORD in run(*command, "--show-secrets").out


def test_hover_masks_secrets(project):
    path = project.path("web/values-prod.yaml")
    markdown = hover(
        project.session(), str(path), project.text(path.relative_to(project.root).as_posix()).index("password"), str
    ).markdown
    assert "password" in markdown
    assert PASSWORD not in markdown
