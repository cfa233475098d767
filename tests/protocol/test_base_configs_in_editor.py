"""A chain of base configs is followed as its files are edited, through the real server."""


async def test_an_edit_of_a_base_or_a_list_reaches_those_that_build_on_it(editor, project):
    project.copy_example("servers")
    await editor.start()
    for name in ("common/tools.yaml", "common/base.yaml", "db.yaml"):
        editor.open(name)
    editor.replace("common/tools.yaml", "packages", "pakages")
    await editor.expect("common/tools.yaml", ("unknown-config-key", "pakages"))
    editor.change("common/tools.yaml", "packages: [jq]\n")
    await editor.expect("common/tools.yaml")
    assert "`jq`" in await editor.hover("db.yaml", "ins|tall")

    editor.replace("db.yaml", "os:\n", "os:\n  groups: [{name: db, gid: 70}]\n")
    editor.replace("common/base.yaml", "os:\n", "os:\n  groups: [{name: db}]\n")
    await editor.expect("db.yaml", ("config-fails-later", "70"))
