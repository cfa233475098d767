"""The effective config equals the reference's, over random chains, alone and under tailor's fragments."""

import json
import posixpath
import random

import pytest

from merge_core import api
from merge_core.ide.render import RenderOptions, results
from tests.support import chain_reference as reference
from tests.support.seeds import seeds

CONFIGS = ["a.yaml", "b.yaml", "sub/c.yaml", "sub/deep/d.yaml", "other/e.yaml"]
LISTS = ["one.yaml", "sub/two.yaml", "other/three.yaml"]
PACKAGES = ["vim", "git", "curl", "small", "large"]
SERVICES = ["sshd", "sshd.service", "small", "cron"]
PATHS = ["x.img", "./files/y", "../z", "/abs/w"]
FILES = [{"source": path, "destination": "/d"} for path in PATHS] + [{"content": "c", "destination": "/d"}]
SCALARS = {
    "os.hostname": ["one", "two", ""],
    "os.selinux.mode": ["enforcing", "disabled", ""],
    "os.imageHistory": ["none", ""],
    "os.bootloader.resetType": ["hard-reset", ""],
    "os.packages.removePackageManager": [True, False],
    "os.packages.updateExistingPackages": [True, False],
    "os.packages.snapshotTime": ["2025-01-01T00:00:00Z", ""],
    "output.image.path": [*PATHS, ""],
    "output.image.format": ["vhd", "iso", ""],
    "output.image.cosi.compression.level": [1, 22],
    "output.artifacts.path": PATHS,
    "output.selinuxPolicyPath": PATHS,
    "iso.initramfsType": ["bootstrap", "full-os"],
    "pxe.kdumpBootFiles": ["keep", "none"],
    "pxe.bootstrapBaseUrl": ["http://a", ""],
    "pxe.bootstrapFileUrl": ["http://b"],
    "os.uki": [{}, {"mode": "create"}, {"mode": "modify"}],
    "input.image": [{}, {"path": ""}, {"path": "in.img"}, {"oci": {"uri": "a/b"}}, {"azureLinux": {"variant": "v"}}],
    "storage": [{}, {"disks": []}, {"bootType": "efi", "disks": [{"maxSize": "1G"}]}, {"reinitializeVerity": "all"}],
}
ITEMS = {
    **{f"os.packages.{name}": PACKAGES for name in ("install", "remove", "update")},
    **{f"os.services.{name}": SERVICES for name in ("enable", "disable")},
    **{f"{section}.kernelCommandLine.extraCommandLine": ["quiet", "ro"] for section in ("os", "iso", "pxe")},
    **{f"{section}.additionalFiles": FILES for section in ("os", "iso", "pxe")},
    **{f"scripts.{name}Customization": [{"path": "s/run.sh"}, {"content": "ls"}] for name in ("post", "finalize")},
    "os.additionalDirs": FILES[:2],
    "os.groups": [{"name": "g"}, {"name": "h", "gid": 7}],
    "os.users": [
        {"name": "u", "sshPublicKeyPaths": PATHS},
        {"name": "u", "password": {"type": "hashed-file", "value": "hash.txt"}},
        {"name": "v", "password": {"type": "hashed", "value": "hash.txt"}},
    ],
    "os.modules": [{"name": "m"}, {"name": "m", "options": {"a": "1"}}],
    "os.overlays": [{"mountPoint": "/etc"}],
    "previewFeatures": ["base-configs", "uki", "small"],
    "output.artifacts.items": ["ukis", "shim"],
}


def random_config(rng, name, bases, in_fragment=False):
    """In a fragment, values are set over those of earlier layers, and may depend on the cell."""
    config, folder = {}, posixpath.dirname(name) or "."
    for path, choices in SCALARS.items():
        if rng.random() < 0.25:
            value = rng.choice([*choices, None, *(["${name}"] if in_fragment and "" in choices else [])])
            reference.put(config, path, rng.choice([{"$set": value}] * 5 + ["$unset"]) if in_fragment else value)
    named = {
        "baseConfigs": [{"path": posixpath.relpath(base, folder)} for base in bases],
        **{
            f"os.packages.{key}Lists": [posixpath.relpath(one, folder) for one in LISTS]
            for key in ("install", "remove", "update")
        },
    }
    for path, choices in (ITEMS | named).items():
        if choices and rng.random() < (0.6 if path == "baseConfigs" else 0.15 if path in named else 0.4):
            templates = ["${tier}"] if "small" in choices else [{"path": "${base}"}] if path == "baseConfigs" else []
            pool = [*choices, None, *(templates if in_fragment else [])]
            value = json.loads(json.dumps(rng.sample(pool, rng.randint(0, 2))))
            directive = rng.choice(["$append", "$append", "$prepend", "$replace", "$remove"])
            reference.put(config, path, {directive: value} if in_fragment else value)
    return config


def write_files(project, rng):
    files = {name: random_config(rng, name, CONFIGS[index + 1 :]) for index, name in enumerate(CONFIGS)}
    files |= {name: rng.choice([{}, *[{"packages": rng.sample([*PACKAGES, None], 2)}] * 4]) for name in LISTS}
    for name, content in files.items():
        project.put(name, json.dumps(content, indent=1))
    return files


def compare(project, path, files):
    """Return how many cells have a chain that Image Customizer takes."""
    compared = 0
    cells = list(api.render(project.path(path), show_secrets=True))
    for cell in cells:
        config = cell["config"]
        keys = ["baseConfigs", *(f"os.packages.{key}Lists" for key in ("install", "remove", "update"))]
        assert ("effective" in cell) == any(reference.get(config, key) is not None for key in keys)
        try:
            expected = reference.effective(config, files)
        except ValueError:
            assert any("reached twice" in found["message"] for found in api.check(project.path(path)))
            continue
        if "effective" in cell:
            assert reference.pruned(cell["effective"]) == expected, cell["axes"]
            compared += 1
    return compared


@pytest.mark.parametrize("seed", seeds(1, of=2))
def test_a_plain_config(project, seed):
    rng, compared = random.Random(seed), 0
    for _ in range(12):
        files, top = write_files(project, rng), random_config(rng, "top.yaml", CONFIGS)
        top.setdefault("baseConfigs", [{"path": "a.yaml"}])
        project.put("top.yaml", json.dumps(top))
        [rendered] = api.render(project.path("top.yaml"), show_secrets=True)
        assert rendered["config"] == top
        compared += compare(project, "top.yaml", files)
    assert compared >= 6


@pytest.mark.parametrize("seed", seeds(1, of=2))
def test_under_fragments(project, seed):
    rng, compared = random.Random(seed), 0
    for _ in range(8):
        files = write_files(project, rng)
        image = {"name": "demo", "matrix": {"tier": ["small", "large"], "arch": ["amd64", "arm64"]}}
        image |= {"base": {"path": "base.img"}, "config": random_config(rng, "image.yaml", CONFIGS, True)}
        project.put("image.yaml", json.dumps(image))
        for name in ("by-tier/small.yaml", "by-tier/large.yaml", "by-arch/arm64.yaml"):
            fragment = {"config": random_config(rng, "image.yaml", CONFIGS, True)}
            if "tier" in name:
                fragment["params"] = {"base": rng.choice(CONFIGS), "name": rng.choice(["", "three"])}
            project.put(name, json.dumps(fragment))
        compared += compare(project, "image.yaml", files)
        # The command line prints all cells by another route than the Python interface.
        [analysis] = [found for found in project.session().everything() if found.name == "demo"]
        printed = map(json.loads, results(analysis, analysis.space.selected, RenderOptions(as_json=True)))
        assert list(printed) == list(api.render(project.path("image.yaml")))
    assert compared >= 12
