import pytest

from merge_core import api


def test_check(shop):
    shop.put("shop/by-tier/small.yaml", "config: {os: {hostname: other}}\n")
    found = api.check(path=shop.root, profile=None, heretic_home="")
    assert [diagnostic["code"] for diagnostic in found if diagnostic["severity"] == "error"] == ["scalar-conflict"]
    assert api.check() == api.check("shop") == found


def test_render(shop):
    cells = api.render(path="shop", select=["tier=large"])
    assert next(cells)["axes"] == {"tier": "large", "arch": "amd64"}
    assert len(list(api.render())) == 4


def test_profiles(agent):
    [masked] = api.render("app", profile="coder", heretic_home=str(agent.path("global")))
    [shown] = api.render("app", profile="coder", heretic_home=str(agent.path("global")), show_secrets=True)
    assert masked["config"]["env"]["API_TOKEN"] != shown["config"]["env"]["API_TOKEN"] == "made-up-value"


@pytest.mark.parametrize("function", [api.check, api.render])
def test_usage_errors(project, function):
    assert issubclass(api.UsageError, ValueError)
    with pytest.raises(api.UsageError):
        function("nowhere")
