import os
import subprocess
import sys
import tempfile

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import LanguageClient

from tests.support import fork_server, wire
from tests.support.editor import SERVER, Editor


@pytest.fixture(autouse=sys.platform == "linux" and "MERGE_LS_COMMAND" not in os.environ, scope="session")
def _forked_servers():
    """Fork the servers of these tests. Those of `tests/released` and `tests/editors` start as a user's does."""
    with tempfile.TemporaryDirectory() as folder:
        script = [fork_server.__file__, os.path.join(folder, "socket")]
        with subprocess.Popen([sys.executable, "-P", *script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as forker:
            assert forker.stdout.readline() == b"ready\n"
            original, wire.SERVE[:] = wire.SERVE[:], [sys.executable, "-I", "-S", *script, "serve"]
            yield
            wire.SERVE[:] = original


@pytest.fixture(autouse=True)
def _home_before_the_server_starts(project):
    return project


@pytest_lsp.fixture(config=SERVER)
async def client(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()
    assert [log.message for log in lsp_client.log_messages if log.type == types.MessageType.Error] == []


@pytest.fixture
def editor(client, project):
    return Editor(client, project, "utf-16")


@pytest.fixture(params=["utf-16", *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("utf-8", "utf-32"))])
def any_editor(client, project, request):
    return Editor(client, project, request.param)
