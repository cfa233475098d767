"""Every refactoring that is offered, on random images in random styles whose layers often repeat each other.

The judge is `render`, compared as plain data.
"""

import random
import re
from collections import Counter

import pytest

from merge_core.base.edits import Refusal
from merge_core.ide.actions import actions, verified_edits
from tests.features.test_safe_edits import restore, texts
from tests.support.styled import comments_in, styled

KINDS = ("move.up", "move.down", "extract", "inline", "rewrite.removeValue", "rewrite.copyValue")
_WORD = re.compile(r"[a-zA-Z][\w=]*")
_LABELS = (
    *("by-tier/small", "by-tier/medium", "by-tier/large", "by-tier/small+medium", "by-arch/amd64", "by-arch/arm64"),
    *("by-tier+arch/large+amd64", "by-tier+arch/large+arm64", "by-tier+arch/small+arm64"),
)
_MATCHES = (
    {"tier": "small"},
    {"tier": "large"},
    {"tier": ["small", "medium"]},
    {"tier": "large", "arch": "amd64"},
    {"tier": "large", "arch": "arm64"},
    {"not": {"tier": "small"}},
    {"any": [{"tier": "medium"}, {"arch": "arm64"}]},
    {"all": [{"not": {"tier": "large"}}, {"arch": "amd64"}]},
)
_SELECTORS = (
    {"exclude": [{"tier": "medium", "arch": "arm64"}]},
    {"include": [{"tier": ["small", "large"]}, {"tier": "medium", "arch": "amd64"}]},
)
_SCRIPT = {"content": "echo a # b\n\nexit 0\n", "name": "one"}


def _choices(name):
    """For each key path, what a fragment may say there. None of it conflicts, and the first is the likeliest."""
    return {
        "config.os.hostname": [{"$set": "two"}, {"$set": name}, "$unset"],
        "config.os.selinux": [{"mode": "enforcing"}, {"$set": {"mode": "enforcing"}}],
        "config.os.packages.install": [
            ["tar", "git", name],
            ["tar"],
            {"$prepend": [name, "zsh"]},
            {"$remove": ["vim"], "$append": ["tar"]},
            {"$replace": ["tar", name]},
            [name, {"$include": "lib/tools.yaml"}],
        ],
        "config.os.services.enable": [["sshd", "chronyd"], {"$include": "lib/tools.yaml"}, {"$append": [name]}],
        "config.scripts.postCustomization": [[_SCRIPT], [_SCRIPT, {"content": "true\n\n"}]],
        "config.iso": [{"$include": "lib/live.yaml"}, {"kernelCommandLine": {"extraCommandLine": ["quiet"]}}],
        "params.unit": ["getty"],
        "rpmSources": [["rpms"], ["rpms", name]],
    }


def _layer(rng, name, paths):
    data = {}
    for path, choices in _choices(name).items():
        if path in paths and rng.random() < 0.85:
            *outer, last = path.split(".")
            holder = data
            for key in outer:
                holder = holder.setdefault(key, {})
            holder[last] = choices[0] if rng.random() < 0.6 else rng.choice(choices)
    return data


def repetitive_image(rng):
    system = {"hostname": "one", "packages": {"install": ["curl", "vim"]}, "modules": [{"name": "a"}, {"name": "b"}]}
    definition = {
        "name": "demo",
        "matrix": {"tier": ["small", "medium", "large"], "arch": ["amd64", "arm64"]},
        "base": {"path": "base.img"},
        "config": {"os": system, "pxe": {"$include": "lib/live.yaml"}, "scripts": {"finalizeCustomization": [_SCRIPT]}},
    }
    if rng.random() < 0.4:
        definition["selectors"] = rng.choice(_SELECTORS)
    files = {
        "image.yaml": definition,
        "lib/tools.yaml": ["jq", "less"],
        "lib/live.yaml": {"kernelCommandLine": {"extraCommandLine": ["rd.info"]}},
    }
    paths = rng.sample(sorted(_choices("")), 3)
    if rng.random() < 0.25:
        matches = rng.sample(_MATCHES, 4)
        definition["fragments"] = [{"match": match, **_layer(rng, f"in{n}", paths)} for n, match in enumerate(matches)]
        return files
    for number, label in enumerate(rng.sample(_LABELS, rng.randint(3, 5))):
        files[f"{label}.yaml"] = _layer(rng, f"own{number}", paths)
        if label.startswith("by-arch") and rng.random() < 0.3:
            files[f"{label}.yaml"]["match"] = rng.choice(_MATCHES)
    return files


def results(project):
    fields = ("config", "base", "outputs", "rpmSources")
    return {tuple(cell["axes"].values()): [cell.get(name) for name in fields] for cell in project.render()}


def every_offer(project, session):
    found = {}
    for name, text in texts(project).items():
        for word in _WORD.finditer(text):
            for action in actions(session, str(project.path(name)), word.start(), word.start()):
                if action.fix.kind.removeprefix("refactor.") in KINDS:
                    found.setdefault((name, action.fix.title), action)
    return found


def some_of_each_kind(offers, rng, most):
    for kind in KINDS:
        own = [offer for offer in offers.items() if offer[1].fix.kind == f"refactor.{kind}"]
        yield from own if most is None or len(own) <= most else rng.sample(own, most)


def expected(action, before):
    change = action.fix.intent.axis_change
    if change is None:
        return before
    if change.copy_of is None:
        return {cell: result for cell, result in before.items() if change.value not in cell}
    return before | {(change.value, cell[1]): result for cell, result in before.items() if cell[0] == change.copy_of}


def try_all(project, seed, most=5):
    """Returns how many of each kind were applied, and the reasons for those that were listed and then refused."""
    rng = random.Random(seed)
    for name, data in repetitive_image(rng).items():
        project.put(name, styled(data, rng))
    saved, before, session = texts(project), results(project), project.session()
    offers = every_offer(project, session)
    hints = [found for found in project.diagnostics() if found.code == "repeated-value"]
    for hint in hints:
        there = actions(session, hint.span.path, hint.span.start, hint.span.start)
        assert "refactor.move.up" in [action.fix.kind for action in there], (seed, hint.message)

    tried, refusals = [], []
    for (name, title), action in some_of_each_kind(offers, rng, most):
        try:
            tried.append((title, action, verified_edits(session, action)))
        except Refusal as refusal:
            refusals.append((seed, name, title, str(refusal)))
    for title, action, edits in tried:
        project.apply(edits)
        after = texts(project)
        assert results(project) == expected(action, before), (seed, title)
        if not action.fix.kind.endswith("removeValue"):
            assert set(comments_in("\n".join(after.values()))) == set(comments_in("\n".join(saved.values())))
        assert not any("\r\n" in text and "\n" in text.replace("\r\n", "") for text in after.values()), (seed, title)
        restore(project, saved)
    return Counter(action.fix.kind.removeprefix("refactor.") for _, action, _ in tried), refusals


@pytest.mark.exhaustive
def test_no_refactoring_changes_a_cell(project):
    applied = Counter()
    for seed in range(8):
        restore(project, {})
        counts, refusals = try_all(project, seed)
        applied += counts
        # Listing reads no text, so only an anchor or a merge of two fragments may still stand in the way.
        assert [found for found in refusals if not re.search("anchor|alias|would have to be merged", found[-1])] == []
    assert all(applied[kind] >= 8 for kind in KINDS), applied
