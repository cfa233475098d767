import os

import pytest

from merge_core.workspace.workspace import Workspace
from tests.support.project import HEADER


def refusal(project, files):
    for name, text in files.items():
        project.put(name, HEADER + text if name == "image.yaml" and "name:" not in text else text)
    [found] = [found for found in project.diagnostics() if found.severity == "error"]
    assert found.code == "limit-exceeded"
    return found.message


def doubling(count, line):
    return "".join(line.format(n=n, last=n - 1) for n in range(1, count))


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        (
            "1,000,000 nodes",
            {"image.yaml": "config:\n  a0: &a0 [x]\n" + doubling(30, "  a{n}: &a{n} [*a{last}, *a{last}]\n")},
        ),
        (
            "1,000,000 nodes",
            {"image.yaml": "config: {a: {$include: 30.yaml}}\n", "0.yaml": "x"}
            | {f"{n}.yaml": f"{{a: {{$include: {n - 1}.yaml}}, b: {{$include: {n - 1}.yaml}}}}" for n in range(1, 31)},
        ),
        (
            "100 times",
            {"image.yaml": "config:\n  a0: &a0 [x]\n" + doubling(14, "  a{n}: &a{n} [*a{last}, *a{last}]\n")},
        ),
        (
            "4 MiB for a string",
            {"image.yaml": "params:\n  p0: xx\n" + doubling(60, '  p{n}: "${{p{last}}}${{p{last}}}"\n')},
        ),
        ("128 levels", {"image.yaml": "config: {a: " + "[" * 50_000 + "]" * 50_000 + "}\n"}),
        (
            "128 levels",
            {"image.yaml": "config: {a: {$include: 0.yaml}}\n"}
            | {f"{n}.yaml": f"$include: {n + 1}.yaml" for n in range(300)},
        ),
        ("4 MiB", {"image.yaml": "", "by-tier/large.yaml": "#" * (4 * 2**20 + 1)}),
        ("1,000,000 cells", {"image.yaml": "name: x\nbase: {path: b}\nmatrix:\n" + doubling(22, "  a{n}: [x, y]\n")}),
    ],
    ids=["aliases", "includes", "alias jumps", "params", "nesting", "include chain", "file", "matrix"],
)
def test_a_bomb_is_refused_by_name(project, limit, files):
    assert limit in refusal(project, files)


@pytest.mark.parametrize("name", ["image.yaml", "tailor.yaml", "config.yaml", "~/.heretic/agents/dev.yaml"])
@pytest.mark.parametrize(
    ("limit", "bomb"),
    [
        ("1,000,000 nodes", "a0: &a0 {x: y}\n" + doubling(30, "a{n}: &a{n} [*a{last}, *a{last}]\n")),
        ("1,000,000 nodes", "a0: &a0 {x: y}\n" + doubling(30, "a{n}: &a{n} {{<<: [*a{last}, *a{last}]}}\n")),
        ("64 MiB", f"a0: &a0 {'x' * 100_000}\n" + doubling(12, "a{n}: &a{n} [*a{last}, *a{last}]\n")),
    ],
    ids=["lists", "merge keys", "text"],
)
def test_an_alias_bomb_is_never_expanded(project, name, limit, bomb):
    project.put(name, (HEADER if name == "image.yaml" else "os: {hostname: one}\n") + bomb)
    workspace, path = Workspace(), str(project.path(name))
    roots = [workspace.plain_config(path)] if name == "config.yaml" else workspace.roots_reading(path)
    [analysis] = workspace.analyses(roots)
    [found] = analysis.diagnostics
    assert (found.code, limit in found.message) == ("limit-exceeded", True)
    assert max(len(analysis.writes), analysis.documents[path].size) < 200


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_never_opened(project):
    os.mkfifo(project.path("pipe.yaml"))
    assert "only regular files" in refusal(project, {"image.yaml": "config: {a: {$include: pipe.yaml}}\n"})


def test_params_that_double_nothing_are_no_bomb(project):
    project.put(
        "image.yaml",
        HEADER + 'config: {k: "${p59}"}\nparams:\n  p0: ""\n' + doubling(60, '  p{n}: "${{p{last}}}${{p{last}}}"\n'),
    )
    assert project.config() == {"k": ""}


TWO_MIB = "params:\n  p0: aaaaaaaa\n" + doubling(19, '  p{n}: "${{p{last}}}${{p{last}}}"\n')


def uses(count):
    return "config:\n  x:\n" + "  - ${p18}\n" * count


def tenfold(levels):
    lists = {f"i{n}.yaml": f"- {{$include: i{n + 1}.yaml}}\n" * 10 for n in range(levels)}
    return lists | {f"i{levels}.yaml": "- x\n"}


@pytest.mark.parametrize(
    "files",
    [
        {"image.yaml": TWO_MIB + uses(40)},
        {"image.yaml": TWO_MIB + uses(12), "by-tier/large.yaml": uses(12), "by-arch/arm64.yaml": uses(12)},
        {"image.yaml": TWO_MIB + "  q0: x${p18}\n" + doubling(40, "  q{n}: x${{q{last}}}\n")},
        {"image.yaml": "config:\n  x:\n" + "  - $include: text.yaml\n" * 70, "text.yaml": "a" * 2**20},
    ],
    ids=["one list", "layers that meet", "params", "includes"],
)
def test_the_text_of_one_cell_is_limited(project, files):
    assert "64 MiB" in refusal(project, files)


def test_the_limit_on_text_is_for_each_cell_and_names_them(project):
    project.put("image.yaml", HEADER + TWO_MIB)
    project.put("by-tier/small.yaml", uses(30))
    project.put("by-tier/large.yaml", uses(29))
    assert project.errors() == []
    project.put("by-arch/arm64.yaml", uses(2))
    [found] = [found for found in project.diagnostics() if found.severity == "error"]
    assert (found.cells, project.places([found.span])) == ("tier=small, arch=arm64", ["arm64.yaml:4:${p18}"])


def test_a_string_that_is_too_long_in_one_cell_of_many_is_found(project):
    values = ", ".join(f"v{n}" for n in range(200))
    project.put(
        "image.yaml",
        f"name: x\nbase: {{path: b}}\nmatrix: {{v: [{values}]}}\n{TWO_MIB}config: {{k: '${{q}}${{q}}${{v}}'}}",
    )
    for n in range(200):
        project.put(f"by-v/v{n}.yaml", "params: {q: '${p18}'}" if n == 150 else f"params: {{q: x{n}}}")
    assert [(found.code, found.cells) for found in project.diagnostics() if found.severity == "error"] == [
        ("limit-exceeded", "v=v150")
    ]


def test_the_limit_on_nodes_counts_all_layers_and_nothing_is_built(project):
    fragment = "config: {x: [{$include: i0.yaml}, {$include: i0.yaml}, {$include: i0.yaml}]}\n"
    names = ("by-tier/small.yaml", "by-tier/large.yaml", "by-arch/amd64.yaml", "by-arch/arm64.yaml")
    assert "1,000,000 nodes" in refusal(project, {"image.yaml": ""} | dict.fromkeys(names, fragment) | tenfold(5))
    [image] = project.session().everything()
    assert len(image.writes) < 100


def test_just_below_the_limits_all_works(project):
    items = "".join(f"  - item{n}\n" for n in range(20_000))
    removed = "".join(f"    - item{n}\n" for n in range(0, 20_000, 2))
    project.put("image.yaml", f"{HEADER}config:\n  deep: {'[' * 126}{']' * 126}\n  list:\n{items}")
    project.put("by-tier/large.yaml", f"config:\n  list:\n    $remove:\n{removed}")
    assert project.config()["list"] == [f"item{n}" for n in range(1, 20_000, 2)]


def test_a_matrix_of_a_million_cells_is_described_not_visited(project):
    axes = "".join(f"  a{n}: [{', '.join(f'v{v}' for v in range(10))}]\n" for n in range(6))
    project.put("image.yaml", f"name: x\nbase: {{path: b}}\nmatrix:\n{axes}")
    project.put("by-a0/v3.yaml", "config: {os: {hostname: a}}")
    project.put("by-a5/v7.yaml", "config: {os: {hostname: b}}")
    assert [found.cells for found in project.diagnostics()] == ["a0=v3, a5=v7"]


def test_links_that_loop_and_files_that_vanish_or_cannot_be_read(project, monkeypatch):
    project.write("""
        == image.yaml
        config: {a: {$include: loop.yaml}, b: {$include: gone.yaml}, c: {$include: locked.yaml}}
        == gone.yaml
        == locked.yaml
        == node_modules/x/image.yaml
        broken: [
    """)
    project.path("loop.yaml").symlink_to("loop.yaml")
    project.path("round").symlink_to(".")
    failures = {"gone.yaml": FileNotFoundError(2, "gone"), "locked.yaml": PermissionError(13, "Permission denied")}

    def failing_open(path, mode):
        if os.path.basename(path) in failures:
            raise failures[os.path.basename(path)]
        return open(path, mode)

    monkeypatch.setattr("merge_core.db.sources.open", failing_open, raising=False)
    assert project.errors() == ["unreadable-file", "include-not-found", "unreadable-file"]


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no final newline": lambda text: text.rstrip(),
    "other scripts": lambda text: "# настройка 設定 😀\n" + text,
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_give_the_same_result(project, form):
    clean = project.copy_example("kiosk").render()
    for path in project.root.rglob("*.yaml"):
        path.write_bytes(SAVED[form](path.read_text()).encode())
    assert project.render() == clean
    assert {found.code for found in project.diagnostics()} == ({"byte-order-mark"} if "mark" in form else set())


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "saved as UTF-16"), ("latin-1", "not UTF-8")])
def test_an_encoding_that_tailor_cannot_read_is_named(project, encoding, cause):
    project.put("image.yaml", (HEADER + "# café\n").encode(encoding))
    [found] = project.diagnostics()
    assert (found.code, found.severity) == ("unreadable-file", "error")
    assert cause in found.message
