import socket
import stat

import aiohttp
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.clients.web.access import Access, origin_of
from inkbus.clients.web.messages import Hangup
from tests.support.daemon import eventually
from tests.support.websocket import HungUpError, Socket, get

TEACHING = {"teach": {"label": "x", "strokes": SAMPLES["sun"]}, "forget": {"label": "x"}, "export": {}}


def refusal(page, type, **fields):
    page.send(type, id=77, **fields)
    return page.next("error", id=77)["code"]


def test_by_default_it_listens_on_loopback_alone(gateway):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", gateway.port))


def test_pages_come_with_a_strict_policy_and_only_under_the_gateways_own_names(gateway):
    status, headers = get(gateway.url, headers={"Host": f"localhost:{gateway.port}"})
    assert status == 200
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    for host in "rebound.example", "127.0.0.1.example", f"localhost.example:{gateway.port}":
        assert get(gateway.url, headers={"Host": host})[0] == 421
    assert get(f"{gateway.url}/static/..%2Funfit.txt")[0] == 404


def test_on_the_network_it_answers_to_the_given_name_and_to_addresses(tmp_path):
    access = Access(tmp_path, "Pads.example", kiosk=False)
    assert [access.answers_to(host) for host in ("pads.example", "192.0.2.1", "other.example")] == [1, 1, 0]


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null"])
def test_another_sites_page_gets_no_socket(gateway, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
        Socket(gateway, headers={"Origin": origin})
    assert refused.value.status == 403


def test_an_allowed_origin_is_spelt_as_browsers_spell_it():
    assert origin_of("HTTPS://App.Example:443/") == "https://app.example"
    assert origin_of("http://[::1]:5173") == "http://[::1]:5173"
    for vague in "*", "null", "app.example", "https://*.example", "https://app.example/page":
        with pytest.raises(ValueError, match="--allow-origin"):
            origin_of(vague)


@pytest.mark.parametrize("token", ["", "wrong é", "pad", "wall", "operator"])
@pytest.mark.parametrize("page", ["pad", "wall", "operator"])
def test_a_token_opens_its_own_page_and_the_operators_opens_all(network, page, token):
    given = network.token(token) if token.isalpha() else token
    if token in (page, "operator"):
        with Socket(network, page, token=given) as opened:
            assert opened.welcome["teach"] == ((page, token) == ("pad", "operator"))
    else:
        with pytest.raises(HungUpError, match=str(Hangup.REFUSED.value)):
            Socket(network, page, token=given)


def test_a_pads_token_draws_but_neither_teaches_nor_moderates(network):
    with Socket(network, "pad", token=network.token("pad")) as pad:
        assert pad.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"
        for type, fields in (TEACHING | {"list": {}}).items():
            assert refusal(pad, type, **fields) == "forbidden"
        assert refusal(pad, "moderate", icons=True) == "unknown_type"
        pad.send("describe")
        assert not {"status", "taught"} & set(pad.next("description"))


def test_on_this_machine_too_a_page_without_a_token_only_draws(gateway):
    with Socket(gateway, "pad") as pad:
        assert not pad.welcome["teach"]
        assert pad.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"
        for type, fields in (TEACHING | {"list": {}}).items():
            assert refusal(pad, type, **fields) == "forbidden"
    for page, token in ("wall", ""), ("operator", ""), ("pad", "a wrong one"):
        with pytest.raises(HungUpError, match=str(Hangup.REFUSED.value)):
            Socket(gateway, page, token=token)
    with Socket(gateway, "pad", token=gateway.token("pad")) as pad:
        assert pad.welcome["teach"]


def test_a_walls_token_only_watches(network):
    with Socket(network, "wall", token=network.token("wall")) as wall:
        for type, fields in (TEACHING | {"moderate": {"icons": True}, "close": {"canvas": "x"}}).items():
            assert refusal(wall, type, **fields) == "forbidden"


def test_a_pad_cannot_reach_another_canvas_by_its_name(network, client, name):
    other = client.open(name)
    other.add_stroke(SAMPLES["envelope"][0])
    with Socket(network, "pad", token=network.token("pad")) as pad:
        pad.send("close", canvas=name)
        pad.next("closed")
        pad.sync(SAMPLES["sun"], canvas=name)
        eventually(lambda: client.describe().canvases == 2)


def test_a_kiosk_teaches_nobody_and_keeps_visitors_from_the_other_pages(kiosk):
    for token in "", kiosk.token("operator"):
        with Socket(kiosk, "pad", token=token) as pad:
            for type, fields in TEACHING.items():
                assert refusal(pad, type, **fields) == "forbidden"
    for page in "wall", "operator":
        with pytest.raises(HungUpError, match=str(Hangup.REFUSED.value)):
            Socket(kiosk, page)


def test_unfit_guesses_reach_no_pad(gateway, kiosk, network):
    def guessed(server, **hello):
        with Socket(server, "pad", **hello) as pad:
            return {guess["label"] for guess in pad.sync(SAMPLES["sun"], labels=["rifle", "sun"])["labels"]}

    assert guessed(gateway) == guessed(kiosk) == guessed(network, token=network.token("pad")) == {"sun"}


def test_an_unfit_name_is_neither_offered_for_teaching_nor_taught_unseen(gateway, client):
    with Socket(gateway, "pad", token=gateway.token("operator")) as pad:
        pad.send("describe")
        assert {"rifle", "sun"} & set(pad.next("description")["labels"]) == {"sun"}
        assert refusal(pad, "teach", label="My Sword", strokes=SAMPLES["sun"]) == "forbidden"
        assert client.taught() == {}
        pad.send("teach", label="pizza slice", strokes=SAMPLES["sun"])
        assert pad.next("taught")["label"] == "pizza slice"
    client.forget("pizza slice")


def test_tokens_are_private_unlogged_and_the_same_after_a_restart(network):
    before = network.links
    assert not any(network.token(page) in network.log for page in ("pad", "wall", "operator"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in (network.folder / "state").iterdir()} == {0o600}
    assert network.stop() == 0
    network.start()
    assert network.links == before
