import json

import pytest


@pytest.fixture
def layers(project):
    """Write one stack of files that each give the fields of the service `web`, and return that service's result."""

    def merged(*fields, **files):
        names = [f"{number}.yaml" for number in range(len(fields))]
        for number, (name, own) in enumerate(zip(names, fields, strict=True)):
            project.put(name, f"services:\n  web: {{{'image: app, ' * (number == 0)}{own}}}\n")
        project.put("merge-ls.toml", f"[compose.stacks]\nall = {json.dumps(names)}\n")
        for name, text in files.items():
            project.put(f".{name}", text)
        rendered = project.render(show_secrets=True)
        if not rendered:
            return project.errors()
        service = rendered[0]["config"]["services"]["web"]
        return {name: value for name, value in service.items() if (name, value) != ("image", "app")}

    return merged
