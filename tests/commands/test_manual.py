"""The examples of the README and the manual print what is shown, and the manual's links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.support.project import EXAMPLES

TOP = EXAMPLES.parents[1]
README = (TOP / "README.md").read_text(encoding="utf-8")
PAGES = [TOP / "README.md", *sorted(EXAMPLES.parent.glob("*.md"))]
# Each console block, with the paragraph that leads to it.
CONSOLE_BLOCK = re.compile(r"\n\n((?:[^`\n].*\n|`[^`].*\n)+)\n```console\n((?:.*\n)*?)```")
# For each page, the example that its commands run in.
EXAMPLE_OF_PAGE = {"tailor": "kiosk", "matrix": "kiosk", "customizer": "servers", "compose": "shop"}
TEXTS = {name: (EXAMPLES.parent / f"{name}.md").read_text(encoding="utf-8") for name in EXAMPLE_OF_PAGE}
SESSIONS = [(EXAMPLE_OF_PAGE[name], *block) for name, text in TEXTS.items() for block in CONSOLE_BLOCK.findall(text)]


def prepare(project, monkeypatch, example, paragraph):
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    project.commit()
    if edit := re.search(r"Change `(.*)` to `(.*)` in\s`(.*)`", paragraph):
        name = f"{example}/{edit[3]}"
        project.put(name, project.text(name).replace(edit[1], edit[2]))
    monkeypatch.chdir(project.root / example)


def test_every_command_of_these_pages_is_run():
    assert sum(text.count("$ merge-ls") for text in TEXTS.values()) == len(SESSIONS)


@pytest.mark.parametrize(
    ("example", "paragraph", "block"), SESSIONS, ids=[f"{example} {block.split()[2]}" for example, _, block in SESSIONS]
)
def test_console_blocks(project, run, monkeypatch, example, paragraph, block):
    prepare(project, monkeypatch, example, paragraph)
    for command, shown in re.findall(r"^\$ merge-ls (.*)\n((?:[^$\n].*\n|\n)*)", block, re.MULTILINE):
        done = run(*shlex.split(command))
        printed = (done.out + done.err).replace("\\", "/").strip()
        # A line of three dots stands for lines that are left out.
        pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.$", shown.strip(), flags=re.MULTILINE)))
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


def test_the_first_command(run, monkeypatch):
    monkeypatch.chdir(TOP)
    command, shown = re.search(r"bin/merge-ls (.*)\n```\n\n```text\n((?:.*\n)*?)```", README).groups()
    assert run(*command.split()).out.replace("\\", "/").strip() == shown.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    broken = []
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
