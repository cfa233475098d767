"""Choosing and comparing cells in an editor that cannot ask questions."""

from tests.support.wire import Wire


def test_any_two_cells_of_a_large_matrix_can_be_compared(project):
    values = ", ".join(f"v{number}" for number in range(20))
    text = f"name: a\nbase: {{path: b}}\nmatrix: {{x: [{values}], y: [p, q]}}\nconfig: {{h: '${{x}}-${{y}}'}}\n"
    project.put("image.yaml", text)
    with Wire() as wire:
        wire.start(project.root)
        wire.open(project.path("image.yaml"), text)

        def menu():
            start = {"line": 0, "character": 0}
            params = {
                "textDocument": {"uri": project.path("image.yaml").as_uri()},
                "range": {"start": start, "end": start},
                "context": {"diagnostics": [], "only": ["source"]},
            }
            return {one["title"]: one["command"] for one in wire.request("textDocument/codeAction", params)["result"]}

        def act(title):
            command = menu()[title]
            return wire.request("workspace/executeCommand", {name: command[name] for name in ("command", "arguments")})

        assert "Choose x=v10" not in menu()
        for title in ("Mark x=v0, y=p to compare it later", "Choose x=v5", "Choose x=v10", "Choose y=q"):
            act(title)
        assert "v10-q → v0-p" in act("Compare x=v10, y=q with x=v0, y=p")["result"]["text"]
        act("Choose no cell")
        assert "Choose no cell" not in menu()
