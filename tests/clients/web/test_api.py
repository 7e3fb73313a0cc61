import gzip
import json
import os
import signal
import socket
from contextlib import ExitStack

import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.clients.web.api import MAX_FILE_BYTES, MAX_FROM_ONE_ADDRESS
from inkbus.models.retrieval.build import build
from inkbus.protocol.limits import MAX_MESSAGE_BYTES
from tests.support.daemon import QuickDaemon, eventually
from tests.support.drawing_files import png, svg
from tests.support.gateway import Gateway, has_ended
from tests.support.websocket import Socket, call

SITE = "http://app.example:5173"
SUN = {"strokes": SAMPLES["sun"]}
LINE = json.dumps({"word": "x", "drawing": [list(zip(*stroke, strict=True)) for stroke in SAMPLES["sun"]]})


@pytest.fixture(scope="module")
def searching(tmp_path_factory):
    """A daemon with an index, and a gateway that admits another site."""
    folder = tmp_path_factory.mktemp("things")
    for name, label in ("sun", "sun"), ("umbrella", "umbrella"), ("sword", "sun"):
        (folder / f"{name}.svg").write_bytes(svg(SAMPLES[label]))
    build([folder], index := tmp_path_factory.mktemp("index") / "things")
    with QuickDaemon("--index", index) as daemon, Gateway(daemon, "--allow-origin", SITE) as gateway:
        yield daemon, gateway


def test_json_gets_the_daemons_own_result_whatever_its_content_type(gateway, client):
    expected = client.recognize(SAMPLES["sun"], top=2, target="cat")
    for kind in "application/json", "application/x-www-form-urlencoded":
        body = SUN | {"top": 2, "target": "cat", "id": 7, "type": "forget"}
        status, result, _ = call(gateway, "/v1/recognize", body, headers={"Content-Type": kind})
        assert (status, result["type"], result["id"]) == (200, "recognition", 7)
        assert [tuple(g.values()) for g in result["labels"]] == [
            (g.label, g.probability) for g in expected.labels
        ]
        assert result["target"]["rank"] == expected.target.rank


def test_a_scenes_options_and_objects_pass_through_socket_and_http(kiosk):
    strokes = [*SAMPLES["house"], *([(x + 400, y) for x, y in stroke] for stroke in SAMPLES["sun"])]
    groups = [list(range(len(SAMPLES["house"]))), list(range(len(SAMPLES["house"]), len(strokes)))]
    options = {"mode": "scene", "prior": "even", "groups": groups}
    with Socket(kiosk, "pad") as pad:
        for result in (
            call(kiosk, "/v1/recognize?mode=scene", {"strokes": strokes, "groups": groups})[1],
            pad.sync(strokes, **options),
        ):
            found = [(each["strokes"], each["labels"][0]["label"]) for each in result["objects"]]
            assert found == list(zip(groups, ["Gebäude", "sun"], strict=True))
    assert call(kiosk, "/v1/recognize", {"strokes": strokes, "prior": "odd"})[1]["field"] == "prior"


def test_a_diagram_is_tidied_through_socket_and_http(gateway):
    box = {"strokes": [[(0, 0), (100, 2), (200, 0), (201, 100), (100, 99), (0, 101), (1, 3)]]}
    with Socket(gateway, "pad") as pad:
        pad.send("tidy", **box, format="excalidraw")
        for tidied in call(gateway, "/v1/tidy?format=excalidraw", box)[1], pad.next("tidied"):
            assert [each["type"] for each in json.loads(tidied["document"])["elements"]] == ["rectangle"]


def test_a_file_is_read_in_another_process_with_options_from_the_query(gateway):
    for file in svg(SAMPLES["sun"]), png(SAMPLES["sun"]), LINE.encode():
        status, result, _ = call(gateway, "/v1/recognize?top=2&labels=sun&labels=cat&labels=key", file)
        assert (status, result["labels"][0]["label"], len(result["labels"])) == (200, "sun", 2)
    (reader,) = gateway.children
    os.kill(reader, signal.SIGKILL)
    eventually(lambda: call(gateway, "/v1/recognize", LINE.encode())[0] == 200)
    (reader,) = gateway.children
    gateway.stop(signal.SIGKILL)
    gateway.start()
    eventually(lambda: has_ended(reader))


@pytest.mark.parametrize(
    ("query", "body", "status", "cause"),
    [
        ("", b"", 400, "the body is empty"),
        ("", b'{"strokes": [[[1, 2]', 400, "not a JSON object"),
        ("", b'{"strokes": [[[NaN, 2]]]}', 400, "not a JSON object"),
        ("", {"strokes": [[["a", 2]]]}, 400, "strokes: "),
        ("", {"stroke": []}, 400, "the body is neither"),
        ("", b"\x89PNG broken", 400, "the body is neither"),
        ("", f"{LINE}\n{LINE}".encode(), 400, "several"),
        ("?top=many", SUN, 400, "top"),
        ("?label=sun", SUN, 400, "label: no such option"),
        ("?target=nothing", SUN, 400, "nothing"),
        ("", {"strokes": [[[1, 2]] * 60_000]}, 413, "50000"),
        ("", b'{"strokes": []' + b" " * MAX_MESSAGE_BYTES + b"}", 413, "larger than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_refused_by_its_cause(gateway, query, body, status, cause):
    got, error, _ = call(gateway, f"/v1/recognize{query}", body)
    assert (got, error["type"]) == (status, "error")
    assert cause in error["message"]


def test_a_body_is_limited_after_it_is_unzipped(gateway):
    zipped = gzip.compress(bytes(2 * MAX_FILE_BYTES), 1)
    assert call(gateway, "/v1/recognize", zipped, headers={"Content-Encoding": "gzip"})[0] == 413


def test_bearers_have_the_pages_rights(gateway, network):
    for server, token, status in [
        *((gateway, token, status) for token, status in [(None, 200), ("wrong", 401)]),
        *((network, token, 401) for token in (None, "wrong")),
        *((network, network.token(role), status) for role, status in [("pad", 200), ("wall", 403)]),
    ]:
        got, _, headers = call(server, "/v1/recognize", SUN, token)
        assert (got, "WWW-Authenticate" in headers) == (status, status == 401)
    assert call(network, "/v1/describe")[0] == 401
    for role in "pad", "operator":
        described = call(network, "/v1/describe", token=network.token(role))[1]
        assert ("sun" in described["labels"], "status" in described) == (True, role == "operator")
    assert call(network, "/healthz")[:2] == (200, {"ok": True})


def test_one_address_has_only_so_many_requests_under_way(network):
    head = (
        f"POST /v1/recognize HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {network.token('pad')}\r\n"
    )
    with ExitStack() as stack:
        for _ in range(MAX_FROM_ONE_ADDRESS):
            slow = stack.enter_context(socket.create_connection(("127.0.0.1", network.port)))
            slow.sendall(f"{head}Content-Length: 9\r\n\r\n".encode())
        eventually(lambda: call(network, "/v1/recognize", SUN, network.token("pad"))[0] == 429)
    eventually(lambda: call(network, "/v1/recognize", SUN, network.token("pad"))[0] == 200)


def test_a_search_leaves_out_what_is_unfit_and_its_results_can_be_fetched(searching):
    _, gateway = searching
    for body in SUN, svg(SAMPLES["sun"]):
        results = call(gateway, "/v1/search", body)[1]["results"]
        assert [result["name"].removesuffix(".svg") for result in results] == ["sun", "umbrella"]
    item = call(gateway, f"/v1/fetch?index={results[0]['index']}&item={results[0]['item']}")[1]
    assert len(item["strokes"]) == len(SAMPLES["sun"])
    assert call(gateway, f"/v1/fetch?index={results[0]['index']}&item=none")[0] == 404


def test_only_a_named_origin_is_admitted(searching):
    _, gateway = searching
    for path, method, token, status in [
        ("/v1/recognize", "OPTIONS", None, 204),
        ("/v1/describe", "GET", None, 200),
        ("/v1/describe", "GET", "wrong", 401),
        ("/static/shared/base.css", "GET", None, 200),
    ]:
        got, _, headers = call(gateway, path, None, token, {"Origin": SITE}, method)
        assert (got, headers["Access-Control-Allow-Origin"]) == (status, SITE)
        got, _, headers = call(gateway, path, None, token, {"Origin": f"{SITE}0"}, method)
        assert (got, headers.get("Access-Control-Allow-Origin")) == (403, None)
    with Socket(gateway, "pad", headers={"Origin": SITE}) as pad:
        assert not pad.welcome["teach"]


def test_health_follows_the_daemon(searching):
    daemon, gateway = searching
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert call(gateway, "/healthz")[0] == 503
    finally:
        daemon.stop(signal.SIGKILL)
    assert call(gateway, "/v1/recognize", SUN)[1]["code"] == "unavailable"
    daemon.start()
    eventually(lambda: call(gateway, "/healthz")[0] == 200)
