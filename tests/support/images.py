"""Generated images, held in memory."""

import itertools
import json
import os
from functools import cache

from hypothesis import strategies as st

from merge_core.db.sources import MISSING
from merge_core.model.analysis import Root, Settings
from merge_core.workspace.workspace import Workspace

FOLDER = os.path.abspath("/generated")
AXES = {"a": ["a1", "a2", "a3"], "b": ["b1", "b2"]}
# In merge order, each with the condition that its path stands for.
FRAGMENTS = {
    "by-a/a1+a2.yaml": {"a": ["a1", "a2"]},
    "by-a/a2+a3.yaml": {"a": ["a2", "a3"]},
    "by-a/a1.yaml": {"a": ["a1"]},
    "by-a/a3.yaml": {"a": ["a3"]},
    "by-b/b1.yaml": {"b": ["b1"]},
    "by-b/b2.yaml": {"b": ["b2"]},
    "by-feature/f.yaml": {},
    "by-a+b/a2+b1.yaml": {"a": ["a2"], "b": ["b1"]},
}


def _reordered(entries, rank):
    """Return the entries in one of their orders. `flatmap` could do this, but builds a strategy for every draw."""
    orders = list(itertools.permutations(entries.items()))
    return dict(orders[rank % len(orders)])


# Building and validating a strategy costs more than drawing from it.
@cache
def configs(invalid):
    """Keys named for a kind mostly hold it, so that many images merge without a problem."""
    scalars = st.sampled_from([1, True, "1", "x", "x", "${a}", "v${p}", *(["${q}", 1.5, None] if invalid else [])])
    items = st.lists(scalars | st.fixed_dictionaries({"id": scalars | st.just({"$set": "x"})}), max_size=3)
    unset = st.sampled_from(["$unset", {"$unset": True}])
    edits = st.dictionaries(st.sampled_from(["$remove", "$prepend", "$append"]), items, min_size=1)
    lists = items | edits | edits | items.map(lambda v: {"$replace": v}) | unset
    overriding = scalars.map(lambda v: {"$set": v}) | unset
    wrong = st.sampled_from([{"$unset": False}, {"$set": 1, "$append": []}]) | scalars | lists

    def maps(inner):
        keys = {"s": overriding | scalars if invalid else overriding, "t": overriding, "l": lists}
        if inner is not None:
            keys["m"] = inner | inner | inner.map(lambda v: {"$set": v}) | unset
        if invalid:
            keys["any"] = wrong | (inner if inner is not None else wrong)
        return st.builds(_reordered, st.fixed_dictionaries({}, optional=keys), st.integers(0, 119))

    return maps(maps(maps(None)))


PARAMS = st.dictionaries(st.sampled_from("pq"), st.sampled_from(["k", "${b}", "${q}", "${p}-"]), max_size=2)


@st.composite
def images(draw, invalid):
    layers = {
        "image.yaml": {
            "name": "demo",
            "matrix": AXES,
            "features": ["f"],
            "base": {"path": "b.img"},
            "selectors": {"exclude": draw(st.sampled_from([[], [{"a": "a3", "b": "b2"}]]))},
            "params": draw(PARAMS) if invalid else {"p": draw(st.sampled_from(["k", "${b}"]))},
            "config": draw(configs(invalid)),
        }
    }
    for name in FRAGMENTS:
        if draw(st.booleans()):
            layers[name] = {"config": draw(configs(invalid)), "params": draw(PARAMS) if invalid else {}}
            if name.startswith(("by-a/", "by-feature")) and draw(st.booleans()):
                layers[name]["match"] = {"not": {"b": "b2"}}
    return layers


def cells_of(layers):
    """Each cell's axis values, with the names of its layers."""
    for values in itertools.product(*AXES.values()):
        axes = dict(zip(AXES, values, strict=True))
        if axes not in layers["image.yaml"]["selectors"]["exclude"]:
            yield (
                axes,
                [
                    name
                    for name, layer in layers.items()
                    if all(axes[axis] in allowed for axis, allowed in FRAGMENTS.get(name, {}).items())
                    and not ("match" in layer and axes["b"] == "b2")
                ],
            )


class Nowhere:
    def real(self, path):
        return os.path.normpath(path)

    def read(self, path):
        return MISSING

    def entries(self, folder):
        return {}


ROOT = Root("tailor", os.path.join(FOLDER, "image.yaml"))


def workspace_of(layers):
    """Each key is written on a line of its own."""
    workspace = Workspace(Settings(image_customizer=False), Nowhere())
    for name, layer in layers.items():
        text = "".join(f"{key}: {json.dumps(value, indent=1)}\n" for key, value in layer.items())
        workspace.set_text(os.path.join(FOLDER, *name.split("/")), text)
    return workspace


def at_path(result, at):
    """What a path with named items leads to in a rendered cell: a list of one value, or of none."""
    found = [result]
    for step in at.steps:
        if isinstance(step, str):
            found = [value[step] for value in found if isinstance(value, dict) and step in value]
            continue
        items = [item for value in found if isinstance(value, list) for item in value]
        if step.value is not None:
            items = [item for item in items if _name_of(item, step.field) == step.value]
        found = items[step.position or 0 :][:1]
    return found


def _name_of(item, field):
    if field:
        item = item.get(field, []) if isinstance(item, dict) else []
    if isinstance(item, dict | list):
        return None
    return item if isinstance(item, str) else json.dumps(item)
