"""Each folder of a workspace has its own settings."""

from tests.support.wire import PUBLISH, Wire


def test_folders_have_their_own_settings_from_the_first_diagnostic_on(project):
    project.write("""
        == a/image.yaml
        config: {os: {hostname: a_b}}
        == a/nested/image.yaml
        config: {os: {hostname: a_b}}
        == a/empty.yaml
        == b/empty.yaml
        == b/.heretic/cli/own.yaml
        extends: own
        == elsewhere/agents/own.yaml
        image: registry.example/agent
    """)
    a, nested, b = (project.path(name).as_uri() for name in ("a", "a/nested", "b"))
    settings = {
        a: {"configChecks": False},
        b: {"hereticHome": str(project.path("elsewhere")), "plainConfigs": ["empty.yaml"]},
    }
    with Wire(settings=settings) as wire:
        folders = [{"uri": uri, "name": uri} for uri in (a, nested, b)]
        wire.start(project.root, {"workspace": {"configuration": True}}, workspaceFolders=folders)
        profile = project.path("b/.heretic/cli/own.yaml")
        wire.open(profile, profile.read_text())
        wire.receive(lambda message: message.get("method") == PUBLISH and message["params"]["uri"] == profile.as_uri())
        assert wire.codes(profile) == []
        wire.until(lambda: wire.codes(project.path("b/empty.yaml")) and wire.codes(project.path("a/nested/image.yaml")))
        wire.request("workspace/symbol", {"query": "waits for the index"})
        assert wire.codes(project.path("a/image.yaml")) == wire.codes(project.path("a/empty.yaml")) == []

        del settings[a]
        wire.notify("workspace/didChangeConfiguration", {"settings": None})
        wire.until(lambda: wire.codes(project.path("a/image.yaml")))
