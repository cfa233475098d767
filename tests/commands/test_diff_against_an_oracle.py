"""`diff --format slugs` under random changes to a repository, against fingerprints of every slug on both sides.

The oracle knows nothing of git or of the index of inputs. It renders each cell, follows the paths itself and hashes
what it finds on the disk.
"""

import hashlib
import json
import os
import random

import pytest

from tests.support.project import Project
from tests.support.seeds import seeds

ROUNDS = 8
TIERS = ["small", "large", "huge"]
# Each setting of the workspace, with the values that it can take. It starts with the first.
CHOICES = {
    "axis": ["tier", "size"],
    "side_axis": ["zone", "region"],
    "arch_first": [False, True],
    "tier_count": [2, 3],
    "excluded": [[], ["side"], ["top"], ["side", "top"]],
    "skip_side": [False, True],
    "skip_west": [False, True],
    "tag": ["1.0", "1.1"],
    "pull": ["missing", "always"],
    "depends_on": [["low"], []],
    "hostname": ["a", "b"],
    "large_package": ["vim", "nano"],
    "top_hostname": ["a", "b"],
    "included_locale": ["C", "en"],
    "base_script": ["one.sh", "two.sh"],
    "cosi_level": [3, 9],
    "low_extra_output": ["raw", "vhd"],
    "low_compressed": [False, True],
    "link_target": ["a", "b", "./a"],
    "comment": ["one", "two"],
}
PAYLOAD = [
    *(f"low/files/{name}" for name in [*TIERS, "a", "b", "unnamed"]),
    *("low/tree/leaf", "low/tree/deep/leaf", "shared/one.sh", "shared/two.sh", "shared/inner/deep.sh"),
    *("vendor/copied", "vendor/unnamed", "side/west.sh", "README"),
]
OPTIONAL = ["low/tree/extra", 'low/tree/deep/odd "ü\\\n', "vendor/tree/extra", "low/files/extra"]


def documents(state):
    axis, side_axis = state["axis"], state["side_axis"]
    matrix = [(axis, TIERS[: state["tier_count"]]), ("arch", ["amd64", "arm64"])]
    matrix = dict(reversed(matrix) if state["arch_first"] else matrix)
    toolchain = {"name": "ic", "container": "r/ic", "tag": state["tag"], "pull": state["pull"]}
    extra_output = {"format": state["low_extra_output"]} | ({"compression": "zstd"} if state["low_compressed"] else {})
    return {
        "tailor.yaml": {
            "schemaVersion": 1,
            "toolchains": {"default": "ic", "entries": [toolchain]},
            "images": {"exclude": state["excluded"]},
        },
        "low/image.yaml": {
            "name": "low",
            "matrix": matrix,
            "base": {"path": "base.img"},
            "outputs": [{"format": "cosi", "cosiCompressionLevel": state["cosi_level"]}, extra_output],
            "config": {"os": {"additionalFiles": [{"source": f"files/${{{axis}}}", "destination": "/a"}]}},
        },
        "low/by-arch/amd64.yaml": {"config": {"os": {"additionalDirs": [{"source": "tree", "destination": "/t"}]}}},
        "low/by-arch/arm64.yaml": {"config": {"os": {"hostname": state["hostname"]}}},
        f"low/by-{axis}/small.yaml": {"config": {"os": {"additionalFiles": [{"source": "link", "destination": "/l"}]}}},
        f"low/by-{axis}/large.yaml": {
            "config": {
                "baseConfigs": [{"path": "../shared/base.yaml"}],
                "os": {"packages": {"install": [state["large_package"]]}},
            }
        },
        "shared/base.yaml": {
            "baseConfigs": [{"path": "inner/base.yaml"}],
            "scripts": {"postCustomization": [{"path": state["base_script"]}]},
        },
        "shared/inner/base.yaml": {"scripts": {"postCustomization": [{"path": "deep.sh"}]}},
        "top/image.yaml": {
            "name": "top",
            "matrix": matrix,
            "base": {"image": "low", "output": "cosi"},
            "config": {"os": {"hostname": state["top_hostname"]}},
        },
        "side/image.yaml": {
            "name": "side",
            "skip": state["skip_side"],
            "matrix": {side_axis: ["east", "west"]},
            "base": {"path": "base.img"},
            "dependsOn": state["depends_on"],
        },
        f"side/by-{side_axis}/east.yaml": {"config": {"os": {"$include": "../vendor/os.yaml"}}},
        f"side/by-{side_axis}/west.yaml": {
            "skip": state["skip_west"],
            "config": {"scripts": {"postCustomization": [{"path": "west.sh"}]}},
        },
        "vendor/os.yaml": {
            "hostname": state["included_locale"],
            "additionalFiles": [{"source": "../vendor/copied", "destination": "/c"}],
            "additionalDirs": [{"source": "../vendor/tree", "destination": "/t"}],
        },
    }


def write_workspace(project, state):
    """Every document is written anew, so git must also tell a touched file from a changed one."""
    for path in project.root.glob("*/by-*/*.yaml"):
        path.unlink()
    for folder in project.root.glob("*/by-*"):
        folder.rmdir()
    for name, content in documents(state).items():
        comment = "" if name.startswith("shared") else f"# {state['comment']}\n"
        project.put(name, comment + json.dumps(content, indent=1))
    project.path("low/link").unlink(missing_ok=True)
    project.path("low/link").symlink_to(f"files/{state['link_target']}")


def change_something(project, state, rng):
    kind = rng.choice(["setting"] * 5 + ["content", "content", "mode", "line ends", "come or go", "touch"])
    path = project.path(rng.choice(PAYLOAD))
    data = path.read_bytes()
    if kind == "setting":
        name = rng.choice(list(CHOICES))
        state[name] = rng.choice([value for value in CHOICES[name] if value != state[name]])
        write_workspace(project, state)
        return name
    if kind == "content":
        path.write_bytes(data.swapcase())
    elif kind == "mode":
        path.chmod(path.stat().st_mode ^ 0o111)
    elif kind == "line ends":
        path.write_bytes(data.replace(b"\r\n", b"\n") if b"\r" in data else data.replace(b"\n", b"\r\n"))
    elif kind == "touch":
        os.utime(path, (1, 1))
    elif (path := project.path(rng.choice(OPTIONAL))).exists():
        path.unlink()
    else:
        path.write_bytes(b"\xff\0")
    return f"{kind}: {path.relative_to(project.root)}"


def on_disk(path):
    if path.is_symlink():
        return [os.readlink(path), on_disk(path.resolve())]
    if path.is_dir():
        return {inner.name: on_disk(inner) for inner in path.iterdir()}
    return [path.stat().st_mode & 0o100, hashlib.sha256(path.read_bytes()).hexdigest()]


def inputs_of(config, folder):
    system = config.get("os", {})
    for item in [*system.get("additionalFiles", []), *system.get("additionalDirs", [])]:
        yield on_disk(folder / item["source"])
    for script in config.get("scripts", {}).get("postCustomization", []):
        yield on_disk(folder / script["path"])
    for base in config.get("baseConfigs", []):
        path = folder / base["path"]
        yield [on_disk(path), *inputs_of(json.loads(path.read_text()), path.parent)]


def fingerprints(project, state):
    """Return a hash for each slug that `tailor build` would build."""
    found = {}
    for cell in sorted(project.render(show_secrets=True), key=lambda cell: cell["name"]):
        name, values = cell["name"], list(cell["axes"].values())
        if name == "side":
            if state["skip_side"] or (state["skip_west"] and values == ["west"]):
                continue
            values.append("amd64")
        if name in state["excluded"] or "outputs" not in cell:  # A base config is rendered too, but has no slug.
            continue
        producer = found["_".join(["low", *values, "cosi"])] if name == "top" else None
        inputs = list(inputs_of(cell["config"], project.path(name)))
        for output in cell["outputs"]:
            slug = "_".join([name, *values, output["format"]])
            facts = [slug, state["tag"], cell["config"], cell["base"], output, inputs, producer]
            found[slug] = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    return found


def commit(repository):
    repository.git("add", "-A")
    repository.git("commit", "-qm", "state", "--allow-empty")


@pytest.mark.parametrize("seed", seeds(1, of=6))
def test_the_slugs_are_exactly_those_whose_fingerprint_changes(project, run, seed):
    rng, state = random.Random(seed), {name: values[0] for name, values in CHOICES.items()}
    for name in [*PAYLOAD, "vendor/tree/leaf"]:
        project.put(name, f"{name}\nmore\n")
    write_workspace(project, state)
    submodule = Project(project.path("vendor")).commit()
    project.commit()
    before = fingerprints(project, state)
    for _ in range(ROUNDS):
        project.git("tag", "-f", "before")
        history = []
        for _ in range(rng.randint(1, 3)):
            history.append(change_something(project, state, rng))
            for repository in (submodule, project):
                history.append(step := rng.choice(["leave", "leave", "stage", "commit"]))
                if step == "commit":
                    commit(repository)
                elif step == "stage":
                    repository.git("add", "-A")
        after = fingerprints(project, state)
        status, out, err = run("diff", "--against", "before", "--format", "slugs", "--exit-zero")
        assert (status, err) == (0, ""), history
        assert sorted(out.split()) == sorted(slug for slug in after if after[slug] != before.get(slug)), history
        commit(submodule)
        commit(project)
        before = after
