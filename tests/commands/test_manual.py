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
BLOCKS = re.findall(r"\n\n((?:[^`\n].*\n|`[^`].*\n)+)\n```console\n((?:.*\n)*?)```", README)


def prepare(project, monkeypatch, paragraph):
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    project.commit()
    if edit := re.search(r"Change `(.*)` to `(.*)` in\s`(.*)`", paragraph):
        name = f"kiosk/{edit[3]}"
        project.put(name, project.text(name).replace(edit[1], edit[2]))
    monkeypatch.chdir(project.root / "kiosk")


def test_the_readme_shows_every_command():
    shown = set(re.findall(r"^\$ merge-ls (\w+)", "".join(block for _, block in BLOCKS), re.MULTILINE))
    assert shown == {"check", "diff", "render", "find", "compare", "table", "import"}


@pytest.mark.parametrize(("paragraph", "block"), BLOCKS, ids=[block.split()[2] for _, block in BLOCKS])
def test_console_blocks(project, run, monkeypatch, paragraph, block):
    prepare(project, monkeypatch, paragraph)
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
