"""The editor's features on the manual's example."""

import re

import pytest

from merge_core.ide.hints import inlay_hints
from merge_core.ide.hover import hover
from merge_core.ide.navigation import definition, references
from tests.support.completing import items_at


@pytest.fixture
def shop(project):
    return project.copy_example("shop")


def at(project, name, text):
    """Return the arguments of a request at the `|` in a piece of a file."""
    offset = project.text(name).index(text.replace("|", "")) + text.index("|")
    return project.session(), str(project.path(name)), offset


def shown(project, name, text):
    found = hover(*at(project, name, text), lambda path: "file")
    return found and re.sub(r"\]\([^)]*\)", "]", found.markdown)


HOVERS = [
    ("compose.override.yaml", "LOG_|LEVEL", ["`debug` in stack=default", "`warning` in stack=prod", "compose.yaml:9"]),
    ("compose.yaml", "por|ts", ["8080:80", "80:80", "`!override` replaces it"]),
    ("compose.yaml", "${T|AG}", ["variable", "1.4", ".env:1"]),
    (".env", "T|AG", ["1.4", "Used in [compose.yaml:5]"]),
    (".env", "DB_|PASSWORD", ["********", "compose.yaml:10"]),
    ("compose.prod.yaml", "w|eb", ["config.services.web"]),
]


@pytest.mark.parametrize(("name", "text", "parts"), HOVERS)
def test_hover_gives_values_with_origins(shop, name, text, parts):
    markdown = shown(shop, name, text)
    assert [part for part in parts if part not in markdown] == []


@pytest.mark.parametrize("text", ["ima|ge: postgres", "health|check", "- ord|ers:", "POSTGRES_|USER: shop", "na|me"])
def test_hover_is_silent_where_layering_adds_nothing(shop, text):
    shop.put("compose.tools.yaml", "services: {tool: {image: a}}\n")
    assert shown(shop, "compose.yaml", text) is None


def test_hints(shop):
    hints = inlay_hints(shop.session(), str(shop.path("compose.yaml")), 0, 10_000, lambda path: "file")
    assert [hint.label for hint in hints] == [
        "= 1.4",
        "overridden in stack=prod",
        "overridden in all cells",
        *["= ********"] * 2,
    ]


def test_definitions_and_references(shop):
    assert shop.places(definition(*at(shop, "compose.yaml", "${T|AG}"))) == [".env:1:TAG"]
    assert shop.places(definition(*at(shop, "compose.yaml", "- ord|ers"))) == ["compose.yaml:26:orders"]
    assert shop.places(definition(*at(shop, "compose.override.yaml", "LOG_|LEVEL"))) == ["compose.yaml:9:LOG_LEVEL"]
    uses = shop.places(references(*at(shop, ".env", "DB_|PASSWORD"), with_definitions=False))
    assert uses == ["compose.yaml:10:DB_PASSWORD", "compose.yaml:19:DB_PASSWORD"]
    assert len(references(*at(shop, "compose.prod.yaml", "d|b:"))) == 4


def test_a_bare_key_is_a_use_of_its_variable(shop):
    shop.put("compose.prod.yaml", "services: {web: {environment: [TAG]}}\n")
    assert shop.places(definition(*at(shop, "compose.prod.yaml", "T|AG"))) == [".env:1:TAG"]


def test_the_definition_of_a_base_in_another_file(project):
    project.put("compose.yaml", "services: {web: {extends: {file: lib.yaml, service: web}}}\n")
    project.put("lib.yaml", "\nservices: {web: {image: a}}\n")
    assert project.places(definition(*at(project, "compose.yaml", "service: w|eb"))) == ["lib.yaml:2:web"]
    assert project.places(definition(*at(project, "compose.yaml", "li|b"))) == ["lib.yaml:1:"]


COMPLETIONS = [
    ("services:\n  web:\n    depends_on:\n      - $0\n", {"db", "web"}),
    ("services:\n  web:\n    volumes:\n      - $0\n", {"orders"}),
    ("services:\n  web:\n    user: ${$0\n", {"TAG", "DB_PASSWORD", "COMPOSE_PROJECT_NAME"}),
    ("services:\n  $0\n", {"web", "db"}),
    ("services:\n  web:\n    env_file: $0\n", {"app.env"}),
]


@pytest.mark.parametrize(("text", "names"), COMPLETIONS)
def test_completion_offers_the_names_of_other_files(shop, text, names):
    shop.write(f"== app.env\n== compose.prod.yaml\n{text}")
    offered = items_at(shop.session(), *shop.cursor)
    assert names <= offered.keys() and "stack" not in offered


SECRET_USES = [
    "environment: [DB_PASSWORD=$WORD]",
    "environment: {DB_PASSWORD: '${WORD:?}'}",
    "environment: ['DB_PASSWORD=${OTHER:-Wombat77x}']",
    "environment: ['DB_PASSWORD=${UNSET:-Wombat77x}']",
    "environment: ['DB_PASSWORD=${OTHER:+Wombat77x}']",
    "environment: ['URL=postgres://me:${WORD:-none}@${OTHER}/db']",
    "environment: [API_TOKEN], labels: ['a.${API_TOKEN}=b']",
    "command: [mysql, --password, $WORD]",
    "command: 'mysql -p$WORD'",
    "healthcheck: {test: [CMD, redis-cli, -a, '${WORD:-none}', ping]}",
    "env_file: app.env",
    "environment: [DB_PASSWORD=$WORD], labels: ['a.${WORD}=b', $WORD]",
    "environment: [DB_PASSWORD=$WORD], labels: ['a.${COPY}=b']",
    "environment: [DB_PASSWORD=$WORD], networks: [$WORD], depends_on: [$WORD]",
    "command: 'mysql -p$WORD', environment: ['${WORD}_HOME=b'], build: {args: [$COPY=1]}",
    "env_file: app.env, sysctls: [$WORD=1]",
    "environment: [x-a=1, DB_PASSWORD=$WORD, API_TOKEN], env_file: app.env",
]


@pytest.mark.parametrize("fields", SECRET_USES)
def test_a_variable_that_goes_into_a_credential_is_masked(project, fields):
    project.put("compose.yaml", f"services:\n  web: {{image: a, {fields}}}\n")
    project.put(
        ".env",
        "OTHER=host\nAPI_TOKEN=Wombat77x\n" + "WORD=Wombat77x\nCOPY=$WORD\n" * bool(re.search(r"\bWORD|app", fields)),
    )
    project.put("app.env", "SMTP_PASSWORD=$WORD\nADMIN_PASSWORD=Wombat77x\n")
    texts = [str(project.render()), shown(project, ".env", "API_|TOKEN")]
    if "\nWORD=" in project.text(".env"):
        texts.append(shown(project, ".env", "WO|RD="))
    texts += [shown(project, "compose.yaml", f"{fields[:1]}|{fields[1:5]}") or ""]
    assert [text for text in texts if "Wombat" in text] == []
    assert "host" in texts[0] or "${OTHER}" not in fields


def test_a_project_name_that_is_made_from_a_secret_is_masked(project):
    fields = "environment: [DB_PASSWORD=$WORD], hostname: $COMPOSE_PROJECT_NAME, labels: [$COMPOSE_PROJECT_NAME=a]"
    project.put("compose.yaml", f"name: $WORD\nservices:\n  web: {{image: a, {fields}}}\n")
    project.put(".env", "WORD=Wombat77x\n")
    [result] = project.render()
    assert "web" in result["config"]["services"] and "ombat" not in str(result)


def test_a_credential_in_a_map_that_compose_prints_is_masked(project):
    project.put("compose.yaml", "services:\n  web: {image: a, environment: {A: b}}\n")
    project.put("compose.override.yaml", "services:\n  web: {environment: {DB: {name: TOKEN, value: Wombat77x}}}\n")
    [result] = project.render()
    assert result["config"]["services"]["web"]["environment"] == {"A": "b", "DB": "********"}
