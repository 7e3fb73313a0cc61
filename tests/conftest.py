import os
import tempfile

import pytest

from inkbus.clients import Client
from inkbus.models import Model
from tests.support.cluster import cluster  # noqa: F401 (a fixture)
from tests.support.daemon import Daemon
from tests.support.wire import Wire


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """No daemon of the tests keeps anything among the real user's state."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", os.fspath(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def model():
    return Model.load()


@pytest.fixture
def short_folder():
    """pytest's own folders can be too long for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.fixture(scope="session")
def daemon():
    """Shared, so a test that stops a daemon or fills it starts its own."""
    with Daemon() as running:
        yield running


@pytest.fixture
def client(daemon):
    with Client(daemon.listen) as connected:
        yield connected


@pytest.fixture
def wire(daemon):
    with Wire(daemon.listen) as connected:
        yield connected


@pytest.fixture
def name(request):
    """A canvas's name that no other test uses."""
    return f"canvas-{abs(hash(request.node.nodeid))}"
