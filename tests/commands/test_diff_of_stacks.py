"""`diff` on a Compose project."""


def test_a_change_in_an_env_file_shows_where_it_lands(project, run):
    project.copy_example("shop").commit()
    project.put(".env", "TAG=1.5\nDB_PASSWORD=Wombat77x\n")
    printed = run("diff").out
    assert "shop-web:1.5" in printed and "POSTGRES_PASSWORD" in printed
    assert "Wombat" not in printed and "made-up" not in printed


def test_a_refused_stack_does_not_hide_the_changes_of_another(project, run):
    project.write("""
        == compose.yaml
        services: {web: {secrets: [key]}}
        secrets: {key: {file: key.txt}}
        == prod.yaml
        services: {web: {image: one}}
        == key.txt
        Wombat77x
        == merge-ls.toml
        [compose.stacks]
        prod = ["compose.yaml", "prod.yaml"]
    """).commit()
    project.put("prod.yaml", "services: {web: {image: two}}\n")
    project.put("key.txt", "Wombat88x\n")
    printed = run("diff").out
    assert "one → two" in printed and "key.txt" in printed and "stack=default cannot be compared" in printed
    assert "Wombat" not in printed
