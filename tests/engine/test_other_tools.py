"""Other tools use the name image.yaml too."""

import pytest

FOREIGN = [
    "base: debian:12\n",
    "name: web\nbase: debian:12\n",
    "name: web\nbase: debian:12\npackages: [curl]\nconfig: {port: 80}\n",
    "from: alpine\nconfig:\n  Entrypoint: [sh]\n",
    "from: alpine\nconfig:\n  os: linux\n  architecture: amd64\n",
    "name: web\nconfig:\n  env: [A=1]\n  cmd: [sh]\n",
    "name: web\nversion: 1\nbase: {image: debian, tag: '12'}\nlabels: {a: b}\n",
    "base: {distro: ubuntu, release: noble}\n",
    "matrix: {python: ['3.11']}\nsteps: [build]\nregistry: r\n",
    "apiVersion: v1\nkind: Image\nconfig:\n  name: {{ .Values.name }\n",
    "name: x\nlayers: [\n",
    "- base\n- config\n",
]
OURS = [
    ("name: x\nconfig: [\n", "yaml-syntax"),
    ("name: x\nbase:\n\tpath: b\n", "yaml-syntax"),
    ("name: x\nconfig:\n  os:\n    hostname: a\n", "missing-base"),
    ("name: x\nmatrix: {tier: [a, b]}\n", "missing-base"),
    ("name: x\nbase: base.vhdx\n", "invalid-field"),
    ("name: x\nbase: debian:12\nconfig:\n  os: {hostname: a}\n", "invalid-field"),
    ("name: x\nbase: {pth: b}\n", "invalid-field"),
    ("base: {path: b}\n", "invalid-field"),
    ("name: x\nbase: {path: b}\nowner: me\n", "unknown-field"),
    ("name: x\nbase: {path: b.img}\nowner: me\nteam: us\nnotes: n\n", "unknown-field"),
    ("name: x\nbase: {path: b}\nos: {hostname: a}\nstorage: {}\n", "unknown-field"),
    ("{name: x, base: {path: b}, confg: {}}\n", "unknown-field"),
]


@pytest.mark.parametrize("text", FOREIGN)
def test_a_lone_file_of_another_shape_is_none_of_our_business(project, text):
    project.put("image.yaml", text)
    assert project.session().everything() == []


@pytest.mark.parametrize(("text", "code"), OURS)
def test_a_broken_image_of_ours_stays_ours(project, text, code):
    project.put("image.yaml", text)
    assert code in project.errors()


@pytest.mark.parametrize("neighbour", ["tailor.yaml", "a/by-tier/large.yaml"])
def test_beside_tailors_files_the_shape_does_not_matter(project, neighbour):
    project.put("a/image.yaml", "name: web\nbase: debian:12\n")
    project.put(neighbour, "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: c}]}\n")
    assert "invalid-field" in project.errors()
