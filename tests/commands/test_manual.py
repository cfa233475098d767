"""The README's examples print what it shows, and the manual's links lead somewhere."""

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
BLOCKS = CONSOLE_BLOCK.findall(README)
CUSTOMIZER = (EXAMPLES.parent / "customizer.md").read_text(encoding="utf-8")
COMPOSE = (EXAMPLES.parent / "compose.md").read_text(encoding="utf-8")
# The same, after the example that its commands run in.
SESSIONS = [("kiosk", *block) for block in BLOCKS] + [
    ("servers", *block) for block in CONSOLE_BLOCK.findall(CUSTOMIZER)
]
SESSIONS += [("shop", *block) for block in CONSOLE_BLOCK.findall(COMPOSE)]


def prepare(project, monkeypatch, example, paragraph):
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    project.commit()
    if edit := re.search(r"Change `(.*)` to `(.*)` in\s`(.*)`", paragraph):
        name = f"{example}/{edit[3]}"
        project.put(name, project.text(name).replace(edit[1], edit[2]))
    monkeypatch.chdir(project.root / example)


def test_the_readme_shows_every_command():
    shown = set(re.findall(r"^\$ merge-ls (\w+)", "".join(block for _, block in BLOCKS), re.MULTILINE))
    assert shown == {"check", "diff", "render", "find", "compare", "table", "import"}


@pytest.mark.parametrize(("page", "name"), [(CUSTOMIZER, "servers"), (COMPOSE, "shop")], ids=["customizer", "compose"])
def test_every_command_of_a_tool_is_run(page, name):
    assert page.count("$ merge-ls") == sum(example == name for example, *_ in SESSIONS) > 0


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
