import json

from hypothesis import given

from merge_core.base.cells import each, union
from merge_core.ide.table_labels import inner_text
from merge_core.model import emit
from merge_core.model.projection import plain
from merge_core.query.table import cell_table
from merge_core.workspace.reports import cell_json
from tests.support.images import ROOT, at_path, images, workspace_of
from tests.support.seeds import examples


def table(analysis, cells=None, max_values=64, columns=64, **filters):
    return cell_table(analysis, cells or analysis.space.selected, max_values, **filters).with_columns(columns)


def spelt(value):
    return json.dumps(value, sort_keys=True)


@examples(150)
@given(images(invalid=False))
def test_the_table_is_what_render_gives(layers):
    analysis = workspace_of(layers).analysis(ROOT)
    found = table(analysis)
    results = {cell: cell_json(analysis, cell) for cell in each(analysis.space.selected)}
    alike = {}
    for cell, result in results.items():
        alike.setdefault(spelt(result["config"]), []).append(cell)
    assert [list(each(column)) for column in found.columns] == list(alike.values())
    for row, entries in zip(found.rows, found.grid(), strict=True):
        assert len({spelt(at_path(result, row.key.at)) for result in results.values()}) > 1
        for entry, column in zip(entries, found.columns, strict=True):
            for cell in each(column):
                rendered = at_path(results[cell], row.key.at)
                if entry.kind == "inner":
                    assert isinstance(rendered[0], dict | list)
                else:
                    assert spelt(rendered) == spelt([plain(entry.value)] if entry.value else [])


FAMILY = """
    == image.yaml
    config:
      os:
        hostname: h-${arch}
        users: [{name: root, password: {type: plain-text, value: hunter-two}}]
        packages: {install: [curl, vim]}
    == by-tier/large.yaml
    config:
      os:
        users: {$replace: [{name: ops}, {name: root, password: {type: plain-text, value: hunter-three}}]}
        packages: {install: {$replace: [vim, git, curl]}}
    """


def text_of(row, entry):
    return emit.inline(entry.value) if entry.value else inner_text(row, entry) * (entry.kind == "inner")


def texts(found):
    return {
        str(row.key.at): [text_of(row, entry) for entry in own]
        for row, own in zip(found.rows, found.grid(), strict=True)
    }


def test_rows_name_items_tell_order_and_mask_secrets(project):
    [analysis] = project.write(FAMILY).session().everything()
    found = table(analysis, analysis.space.where("arch", "amd64"))
    assert texts(found) == {
        "config.os.users[name=root].password.value": ['"********"', '"********"'],
        "config.os.users[name=ops]": ["", "{name: ops}"],
        "config.os.packages.install": ["curl, vim", "vim, git, curl"],
        "config.os.packages.install[=git]": ["", "git"],
    }
    assert project.places([found.grid()[-1][1].write_in(found.columns[1]).source]) == ["large.yaml:4:git"]


def test_a_key_or_a_text_narrows_the_rows_and_so_the_columns(project):
    [analysis] = project.write(FAMILY).session().everything()
    for found in (table(analysis, key="os.hostname"), table(analysis, text="H-ARM")):
        assert texts(found) == {"config.os.hostname": ["h-amd64", "h-arm64"]}
    assert texts(table(analysis, key="os.users[name=ops].name")) == {"config.os.users[name=ops].name": ["", "ops"]}
    assert table(analysis, text="hunter").rows == []


def test_what_is_too_many_to_list_is_said(project):
    [analysis] = project.write(FAMILY).session().everything()
    found = table(analysis, columns=3)
    assert (len(found.columns), found.unlisted.bit_count()) == (3, 1)
    assert [found.has_more_columns(most) for most in (3, 4)] == [True, False]
    assert all(union(entry.cells for entry in row.entries) == found.cells for row in found.rows)
    [[entry]] = table(analysis, key="os.hostname", max_values=1).grid()
    assert (entry.kind, plain(entry.value), plain(entry.example)) == ("varies", "h-${arch}", "h-amd64")
