"""Random configs come back from `merge-ls import` as they went in."""

import json
import random

import pytest

from tests.support import styled
from tests.support.importing import disk, imported, texts
from tests.support.project import Project
from tests.support.seeds import seeds


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def round_trip(project, run, rng, cells, *options):
    """Imports configs in random styles. The cells are pairs of axis values and a config."""
    arguments, comments = [], set()
    for number, (axes, config) in enumerate(cells):
        text = styled.styled(config, rng)
        project.put(f"plain/{number}.yaml", text)
        comments.update(styled.comments_in(text))
        arguments.append(f"plain/{number}.yaml:{','.join(map('='.join, axes.items()))}")
    configs = imported(run, *arguments, *options, into="plain")
    written = [text for name, text in texts("plain").items() if not name[0].isdigit()]
    assert set(styled.comments_in("\n".join(written))) == comments
    return configs


def exact(data):
    """Tells 1 from 1.0 and from true."""
    return json.dumps(data, sort_keys=True)


@pytest.mark.parametrize("seed", seeds(4, of=15))
def test_the_cells_of_a_random_image_come_back(project, run, seed):
    rng = random.Random(seed)
    original = styled.write_image(Project(project.root / "original"), styled.random_image(rng), rng)
    cells = [(cell["axes"], cell["config"]) for cell in original.render()]
    assert exact(round_trip(project, run, rng, cells)) == exact([config for _, config in cells])


LEAVES = [1, 1.5, True, None, "1", "x", "z", "a1", "${HOME}", "$unset", "a: b", "one\ntwo\n", "end\n\n", "", [], {}]


def random_value(rng, depth):
    kind = rng.choice(["leaf", "list", "map", "map"]) if depth else "leaf"
    if kind == "list":
        return [random_value(rng, depth - 1) for _ in range(rng.randint(1, 5))]
    if kind == "map":
        return {key: random_value(rng, depth - 1) for key in rng.sample("abcde", rng.randint(1, 4))}
    return rng.choice(LEAVES)


def drifted(value, rng):
    """A copy with a few changes."""
    if rng.random() < 0.03:
        return random_value(rng, 2)
    if isinstance(value, dict):
        return {key: drifted(inner, rng) for key, inner in value.items() if rng.random() > 0.05}
    if not isinstance(value, list):
        return value
    items = [drifted(item, rng) for item in value if rng.random() > 0.08]
    if rng.random() < 0.2:
        items.insert(rng.randint(0, len(items)), rng.choice([*items, "new"]))
    return items


def random_copies(rng):
    """Each file is copied from an earlier one, as happens."""
    configs = [{key: random_value(rng, 3) for key in "klm"} | {"storage": disk(1, 2, 3, 4)}]
    matrix = [{"p": p, "q": q, "r": r} for p in ("a1", "a2", "a3") for q in ("b1", "b2") for r in ("c1", "c2")]
    axes = rng.sample(matrix, rng.randint(2, 9))
    for _ in axes[1:]:
        configs.append({key: drifted(value, rng) for key, value in rng.choice(configs).items()})
    return list(zip(axes, configs, strict=True))


@pytest.mark.parametrize("seed", seeds(8, of=40))
def test_random_copies_come_back(project, run, seed):
    rng = random.Random(seed)
    cells = random_copies(rng)
    assert exact(round_trip(project, run, rng, cells)) == exact([config for _, config in cells])


@pytest.mark.parametrize("seed", seeds(4, of=15))
def test_random_packages_come_back_in_some_order(project, run, seed):
    rng = random.Random(seed)
    lists = [[name for name in rng.sample("aabcdefgh", 9) if rng.random() < 0.85] for _ in range(8)]
    cells = [
        ({"p": f"a{number % 4}", "q": f"b{number // 4}"}, {"os": {"packages": {"install": names}}})
        for number, names in enumerate(lists)
    ]
    configs = round_trip(project, run, rng, cells, "--unordered")
    assert [sorted(config["os"]["packages"]["install"]) for config in configs] == list(map(sorted, lists))
