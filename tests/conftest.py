import gc
import os
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from merge_ls.cli.main import main
from tests.support.project import Project


def pytest_configure(config):
    share = 100 if config.option.markexpr == "exhaustive" else 34
    options = {"derandomize": True, "database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    settings.register_profile("seeded", max_examples=share, **options)
    settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Let the exhaustive run repeat the Hypothesis tests, with all of their examples."""
    for item in items if config.option.markexpr == "exhaustive" else ():
        if is_hypothesis_test(item.function):
            item.add_marker("exhaustive")


def pytest_collection_finish():
    """Keep the garbage collector from scanning the imported modules and the collected tests again and again."""
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory. Files under `~/` go to a home folder of the test's own."""
    project = Project(tmp_path.resolve() / "work", tmp_path.resolve() / "home")
    monkeypatch.chdir(project.root)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(project.home))
    return project


@pytest.fixture(autouse=os.name == "nt")
def _skip_without_symbolic_links(tmp_path, monkeypatch):
    """Windows makes links only for some users, and Wine 8 only pretends to. pytest tries one for `tmp_path`."""

    def symlink(target, link, *arguments, create=os.symlink, **options):
        with suppress(OSError):
            create(target, link, *arguments, **options)
        if not os.path.islink(link):
            pytest.skip("This Windows makes no symbolic links.")

    monkeypatch.setattr(os, "symlink", symlink)


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(project, capsys):
    def run(*arguments):
        return Run(main(arguments), *capsys.readouterr())

    return run
