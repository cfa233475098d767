import json


def test_explain(project, run):
    project.copy_example("kiosk")
    assert run("explain", ".", "config.os.selinux.mode").out == (
        "config.os.selinux.mode in kiosk\n"
        "\n"
        "Values\n"
        "  permissive  in tier=small, arch=amd64  # image.yaml:21\n"
        "  enforcing  in tier=large  # by-tier/large.yaml:6\n"
        "  not set  in tier=small, arch=arm64\n"
        "\n"
        "Writes, in merge order\n"
        "  image.yaml:21: permissive  in all cells\n"
        "      overridden by by-tier/large.yaml:6  in tier=large\n"
        "      unset by by-tier+arch/small+arm64.yaml:7  in tier=small, arch=arm64\n"
        "  by-tier/large.yaml:6: $set enforcing  in tier=large\n"
    )


def test_explain_finds_keys_with_dots_in_lists_and_without_their_section(project, run):
    project.write("== image.yaml\nconfig: {sysctl: {net.ipv4: 1}, list: [{id: a}, {id: b}]}\n")

    def values(key):
        return [found["values"][0]["value"] for found in json.loads(run("explain", ".", key, "--format", "json").out)]

    assert (values("sysctl.net.ipv4"), values("config.list[].id")) == ([1], ["a", "b"])
    status, _, err = run("explain", ".", "config.lst")
    assert (status, "did you mean `config.list`" in err) == (2, True)


REMOVED = """
    == image.yaml
    config: {os: {packages: {install: [vim, tar]}}}
    == by-tier/large.yaml
    config: {os: {packages: {install: {$remove: [vim], $append: [nano]}}}}
"""


def test_a_value_is_explained_in_the_cells_that_have_lost_it(project, run):
    project.write(REMOVED)
    status, out, _ = run("explain", ".", "vim", "-s", "tier=large")
    assert (status, "removed by by-tier/large.yaml:1" in out.replace("\\", "/")) == (0, True)


def test_a_write_that_edits_a_list_names_its_items(project, run):
    project.write(REMOVED)
    assert ": $remove [vim] $append [nano]  in tier=large" in run("explain", ".", "os.packages.install").out


def test_json_names_the_includers_of_a_value(project, run):
    includers = "".join(
        f"== by-tier/{tier}.yaml\nconfig: {{os: {{$include: p.yaml}}}}\n" for tier in ("small", "large")
    )
    project.write(f"== image.yaml\n{includers}== p.yaml\nhostname: h\n")
    [value] = json.loads(run("explain", ".", "os.hostname", "--format", "json").out)[0]["values"]
    assert {place["via"]["file"][-10:] for place in value["from"]} == {"small.yaml", "large.yaml"}


def test_a_list_that_cells_get_from_different_lines_says_whose_origins_it_shows(project, run):
    fragments = "".join(f"== by-tier/{tier}.yaml\nconfig: {{k: [a]}}\n" for tier in ("small", "large"))
    project.write(f"== image.yaml\n{fragments}")
    assert "  in all cells, with the origins of tier=small, arch=amd64:" in run("explain", ".", "k").out
