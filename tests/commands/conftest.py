from typing import NamedTuple

import pytest

from merge_ls.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(project, capsys):
    def run(*arguments):
        return Run(main(arguments), *capsys.readouterr())

    return run
