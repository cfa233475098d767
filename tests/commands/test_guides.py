"""The pages on heretic and on import: their commands, run in order, print what is shown, and their tables are true."""

import argparse
import re
import shlex
import shutil
from pathlib import Path

import pytest

from merge_core.dialects.heretic.format.fields import GLOBAL
from merge_ls.cli import import_configs
from tests.support.project import EXAMPLES

PAGES = {name: (EXAMPLES.parent / f"{name}.md").read_text(encoding="utf-8") for name in ("heretic", "import")}
STEP = re.compile(
    r"^\$ (?P<command>.*)\n(?P<output>(?:(?!\$ |```).*\n)*)"
    r"|^```yaml\n# (?P<file>.*)\n(?P<content>(?:(?!```).*\n)*)"
    r"|Change `(?P<old>.*)` to `(?P<new>.*)` in\s`(?P<edited>.*)`",
    re.MULTILINE,
)
LOCAL = "project/.heretic/cli"


def expanded(word):
    return sorted(path.name for path in Path().glob(word)) if "*" in word else [word]


@pytest.mark.parametrize("name", PAGES)
def test_a_reader_who_follows_the_page_sees_what_it_shows(project, run, monkeypatch, name):
    shutil.copytree(EXAMPLES, project.root / "docs/examples")
    monkeypatch.chdir(project.root)
    for step in STEP.finditer(PAGES[name]):
        if step["file"]:
            assert Path(step["file"]).read_text(encoding="utf-8") == step["content"]
        elif step["edited"]:
            file = Path(step["edited"])
            file.write_text(file.read_text(encoding="utf-8").replace(step["old"], step["new"]), encoding="utf-8")
        elif step["command"].startswith("cd "):
            monkeypatch.chdir(step["command"].removeprefix("cd "))
        else:
            done = run(*(one for word in shlex.split(step["command"])[1:] for one in expanded(word)))
            # A line of three dots stands for lines that are left out.
            pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", step["output"], flags=re.MULTILINE)))
            assert done.status == 0 and re.fullmatch(pattern, done.out + done.err, re.DOTALL), done.out + done.err


def test_every_option_of_import_is_listed():
    parser = argparse.ArgumentParser(add_help=False)
    import_configs.add_arguments(parser)
    listed = re.findall(r"^\| `(--[\w-]+)", PAGES["import"], re.MULTILINE)
    assert set(listed) == set(re.findall(r"--[\w-]+", parser.format_usage()))


@pytest.fixture
def agent(project, monkeypatch):
    shutil.copytree(EXAMPLES / "agent", project.root, dirs_exist_ok=True)
    monkeypatch.chdir(project.root)


def rows(heading):
    section = PAGES["heretic"].partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][2:]


@pytest.mark.parametrize(
    ("file", "example"),
    [
        *(("claude-settings.json", example) for _, example in rows("Claude settings")),
        *(("reviewer.yaml", example) for _, example in rows("What is checked in a profile")),
    ],
)
def test_each_example_of_a_mistake_gets_one_warning(project, agent, run, file, example):
    project.put(f"{LOCAL}/{file}", example.strip("`"))
    project.put(
        "global/reviewer-settings.json", '{"permissions": {"deny": ["WebFetch"]}}' if "allow" in example else "{}"
    )
    assert run("check", "project", "--heretic-home", "global").err == "Checked 1 merged result: 1 warning.\n"


def test_the_table_of_strategies_agrees_with_explain(project, agent, run):
    documented = {key: row[0] for row in rows("Merge strategies") for key in re.findall("`(.*?)`", row[1])}
    assert documented.keys() == {*GLOBAL.fields, "extra.labels"}
    project.put("global/agents/all.yaml", "".join(f"{name}: {{labels: {{a: b}}}}\n" for name in GLOBAL.fields))
    for key, strategy in documented.items():
        explained = run("explain", "project", key, "--profile", "all", "--heretic-home", "global").out
        assert explained.splitlines()[1].startswith(strategy), key
