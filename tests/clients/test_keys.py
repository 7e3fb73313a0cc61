import asyncio

import pytest

from inkbus.clients import AsyncClient, Client, ProtocolError, Subscriber, UnavailableError
from inkbus.daemon.transport import keyring
from tests.support.daemon import QuickDaemon, eventually, inkbus, make_key
from tests.support.drawings import HOUSE


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    ring = tmp_path_factory.mktemp("keys") / "ring.toml"
    keys = {right: make_key(ring, right, right) for right in ("draw", "watch")}
    keys["revoked"] = make_key(ring, "revoked")
    keyring.revoke(ring, "revoked")
    with QuickDaemon("--keys", ring) as daemon:
        yield daemon, keys, ring


def test_keys_let_a_pen_draw_and_a_subscriber_watch(guarded):
    daemon, keys, _ = guarded
    with (
        Client(daemon.listen, key=keys["draw"]) as pen,
        Subscriber(daemon.publish, key=keys["watch"]) as wall,
    ):
        assert pen.open("a").add_stroke(HOUSE[0]) == wall.receive(30)
        with pytest.raises(ProtocolError) as refusal:
            pen.teach("house", HOUSE)
    assert refusal.value.code == "forbidden"
    assert inkbus("taught", "--connect", daemon.listen, "--key", keys["draw"]).returncode == 0


def test_a_refused_key_is_named(guarded):
    daemon, keys, _ = guarded

    async def ask():
        async with AsyncClient(daemon.listen, key=keys["revoked"]) as client:
            await client.describe()

    with pytest.raises(ProtocolError, match="key 'revoked' connect"):
        asyncio.run(ask())
    with Subscriber(daemon.publish, key=keys["draw"]) as wall, pytest.raises(ProtocolError, match="watch"):
        wall.receive(30)
    with Client(daemon.listen, timeout=0.1) as client, pytest.raises(UnavailableError, match="need a key"):
        client.describe()


def test_a_client_goes_on_once_its_key_is_allowed(guarded):
    daemon, _, ring = guarded
    before = ring.read_bytes()
    key = make_key(ring, "late")
    after = ring.read_bytes()
    ring.write_bytes(before)
    daemon.reload("")

    def is_allowed():
        try:
            return client.describe()
        except ProtocolError:
            return None

    with Client(daemon.listen, key=key) as client:
        assert not is_allowed()
        ring.write_bytes(after)
        assert eventually(is_allowed).protocol == 1
