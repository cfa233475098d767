"""Every action, fix and rename on images in random styles.

The judge is `render`, compared as plain data: nothing here uses the comparison that the product tries its edits with.
"""

import copy
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from merge_core.ide.actions import actions, verified_edits
from merge_core.ide.rename import rename
from tests.support.project import Project
from tests.support.seeds import seeds
from tests.support.styled import Raw, comments_in, random_image, styled, write_image

_WORD = re.compile(r"[a-zA-Z][\w=]*")


def texts(project):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return {path.relative_to(project.root).as_posix(): path.read_bytes().decode() for path in files}


def configs(project):
    return {tuple(cell["axes"].items()): cell["config"] for cell in project.render()}


def restore(project, saved):
    current = texts(project)
    for name in current.keys() - saved.keys():
        project.path(name).unlink()
    for folder in sorted((path for path in project.root.rglob("*") if path.is_dir()), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()
    for name, text in saved.items() - current.items():
        project.put(name, text)


def disabled_items(files):
    """Each commented-out item, and whether the last line of content above it is indented like its list."""
    found = {}
    for text in files.values():
        column = 0
        for line in text.splitlines():
            content = line.lstrip()
            if content.startswith("# - c"):
                found[content] = column >= len(line) - len(content)
            elif content and not content.startswith("#"):
                column = len(line) - len(content)
    return found


def assert_sound(project, before):
    after = texts(project)
    assert project.errors() == []
    assert comments_in("\n".join(after.values())) == comments_in("\n".join(before.values()))
    assert all(disabled_items(after).values())
    for name, text in after.items():
        if text != before.get(name):
            list(YAML(typ="safe", pure=True).parse(text))
            assert "\r\n" not in text or "\n" not in text.replace("\r\n", ""), "mixed line ends"


def every_refactoring(project):
    session, found = project.session(), {}
    for name, text in texts(project).items():
        for word in _WORD.finditer(text):
            for action in actions(session, str(project.path(name)), word.start(), word.start()):
                if action.diagnostic is None and not action.fix.kind:  # the others have a test of their own
                    found.setdefault(action.fix.title, action)
    return session, found


def without_item(data, item):
    """The data with the item taken out of every list, to see that nothing else differs."""
    if isinstance(data, dict):
        return {key: without_item(value, item) for key, value in data.items()}
    if isinstance(data, list):
        return [without_item(value, item) for value in data if value != item]
    return data


def assert_only_removed(title, before, after):
    name, where = re.match(r"Remove `(.*)` for (.*) in by-", title, re.DOTALL).groups()
    chosen = {tuple(pair.split("=")) for pair in where.split(", ")}
    changed = [cell for cell in before if before[cell] != after[cell]]
    assert changed
    assert all(chosen <= set(cell) for cell in changed)
    for cell in changed:
        differing = differing_lists(before[cell], after[cell])
        [(old, new)] = differing
        [item] = {json.dumps(item) for item in old if old.count(item) > new.count(item)}
        assert without_item(old, json.loads(item)) == without_item(new, json.loads(item))
        assert name.startswith("{") or json.loads(item) == name


def differing_lists(old, new):
    if isinstance(old, dict):
        assert old.keys() == new.keys()
        return [pair for key in old for pair in differing_lists(old[key], new[key])]
    return [] if old == new else [(old, new)]


@pytest.mark.parametrize("seed", seeds(1, of=8))
def test_override_and_remove_change_only_what_they_say(project, seed):
    rng = random.Random(seed)
    write_image(project, random_image(rng), rng)
    saved, before = texts(project), configs(project)
    session, offered = every_refactoring(project)
    # What is listed must pass its trial, as a user who picks it would otherwise get a refusal.
    edits = {title: verified_edits(session, action) for title, action in offered.items()}
    for title, own in edits.items():
        project.apply(own)
        assert_sound(project, saved)
        if title.startswith("Override"):
            assert configs(project) == before, title
        else:
            assert_only_removed(title, before, configs(project))
        restore(project, saved)

    kinds = Counter(title.split()[0] for title in offered)
    assert kinds["Override"] >= 8
    assert kinds["Remove"] >= 8
    assert any(title.startswith("Override `hostname`") for title in offered)


def at(data, *keys):
    for key in keys:
        data = data.setdefault(key, {})
    return data


def rekeyed(data, old, new):
    entries = [(new if key == old else key, value) for key, value in data.items()]
    data.clear()
    data.update(entries)


def moved_to_top(fragment):
    fragment["scripts"] = fragment["config"].pop("scripts")


def all_moved_to_top(fragment):
    config = fragment.pop("config")
    fragment |= {"os": config.pop("os"), "rpmSources": fragment.pop("rpmSources"), **config}


# Each spoils a fragment in a way that its preferred fix must undo.
PROBLEMS = {
    "no $set": lambda data: at(data, "config", "os").update(hostname="two\n\n"),
    "misspelt $set": lambda data: rekeyed(at(data, "config", "os", "hostname"), "$set", "$sett"),
    "misspelt key": lambda data: rekeyed(at(data, "config", "os"), "packages", "pakages"),
    "misspelt field": lambda data: rekeyed(data, "config", "confg"),
    "misspelt param": lambda data: at(data, "config", "iso", "initramfsType").update({"$set": "full-${dsik}"}),
    "no quotes": lambda data: at(data, "config", "iso", "initramfsType").update({"$set": Raw("full-${disk}")}),
    "misspelt item": lambda data: at(data, "config", "os", "packages", "install").update({"$remove": ["nginxx"]}),
    "no list": lambda data: at(data, "config", "os", "packages", "install").update({"$append": "a, b"}),
    "misspelt path": lambda data: at(data, "config", "os", "services", "disable").update({"$include": "lib/unts.yaml"}),
    "$unset: false": lambda data: at(data, "config", "os").update(additionalFiles={"$unset": False}),
    "empty key": lambda data: at(data, "config").update(pxe=None),
    "stray key": moved_to_top,
    "stray keys": all_moved_to_top,
}
MEANT = {
    "config": {
        "os": {
            "hostname": {"$set": "two\n\n"},
            "packages": {"install": {"$remove": ["nginx"], "$append": ["a, b"]}},
            "services": {"disable": {"$include": "lib/units.yaml"}},
        },
        "iso": {"initramfsType": {"$set": "full-${disk}"}},
        "scripts": {"postCustomization": [{"content": "echo # no comment\n"}]},
    },
    "rpmSources": [],
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("seed", seeds(2, of=8))
def test_fixes_give_what_the_author_meant(tmp_path, problem, seed):
    rng = random.Random(f"{problem} {seed}")
    project, name = Project(tmp_path / str(seed)), "by-arch/amd64.yaml"
    write_image(project, random_image(rng), rng).put(name, json.dumps(MEANT))
    meant, invalid = configs(project), copy.deepcopy(MEANT)
    PROBLEMS[problem](invalid)
    project.put(name, styled(invalid, rng))

    saved, session = texts(project), project.session()
    fixes = [action for action in actions(session, str(project.path(name)), 0, 10**6) if action.diagnostic]
    fixes = [action for action in fixes if action.diagnostic.severity in ("error", "warning")]
    fixes = [action for action in fixes if action.diagnostic.code not in ("invalid-config", "invalid-config-value")]
    assert fixes, saved[name]
    for action, edits in [(action, verified_edits(session, action)) for action in fixes]:
        project.apply(edits)
        assert_sound(project, saved)
        if action.preferred:
            assert configs(project) == meant, saved[name]
        restore(project, saved)


@pytest.mark.parametrize("seed", seeds(3, of=12))
@pytest.mark.parametrize(("old", "new"), [("small", "1.0"), ("tier", "size"), ("disk", "on")])
def test_renames_change_only_the_name(project, seed, old, new):
    rng = random.Random(seed)
    write_image(project, random_image(rng), rng)
    saved, before = texts(project), json.dumps(list(configs(project).items()))
    plan = rename(project.session(), str(project.path("image.yaml")), re.search(old, saved["image.yaml"]).start(), new)
    project.apply(plan.edits)
    assert_sound(project, saved)
    after = configs(project)
    assert json.dumps(list(after.items())) == before.replace(old, new)
    assert all(Path(project.root, config["os"]["additionalFiles"][0]["source"]).is_file() for config in after.values())
    assert bool(plan.notes) == (old == "small")
