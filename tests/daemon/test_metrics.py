import json
import shutil
import socket
import subprocess
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from inkbus.models import STAGES
from tests.support.daemon import eventually, fetch
from tests.support.drawings import HOUSE

needs_prometheus = pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")


def test_rebuilds_and_cache_hits_are_counted(daemon, client, name):
    def counts():
        client.describe()  # An event is counted after its answer is sent.
        fields = [
            daemon.metric("inkbus_field_updates_total", kind=kind) for kind in ("rebuild", "incremental")
        ]
        return [*fields, *(daemon.metric("inkbus_score_cache_total", result=r) for r in ("miss", "hit"))]

    before, canvas = counts(), client.open(name)
    for stroke in HOUSE:  # The door lies inside the frame.
        canvas.add_stroke(stroke)
    canvas.undo()
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 2, 3, 1]
    assert name not in fetch(f"http://{daemon.metrics}/metrics")


def test_sure_recognitions_are_counted(daemon, client):
    def counts():
        client.describe()
        return [daemon.metric("inkbus_recognitions_total", sure=value) for value in ("true", "false")]

    before = counts()
    sure = [
        client.recognize(ink, labels=["house", "cat"]).sure for ink in (HOUSE, [[(1, 1)]], [[(2, 2)]], [])
    ]
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [sum(sure), 3 - sum(sure)]


@needs_prometheus
def test_promtool_accepts_the_metrics(daemon, wire):
    wire.ask("paint")
    wire.ask("describe")
    text = fetch(f"http://{daemon.metrics}/metrics")
    assert 'inkbus_errors_total{code="unknown_type"}' in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


@needs_prometheus
def test_prometheus_gets_a_latency_for_every_stage(daemon, client, name, tmp_path):
    client.open(name).add_stroke(HOUSE[0])
    job = {"job_name": "inkbus", "scrape_interval": "1s", "static_configs": [{"targets": [daemon.metrics]}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def query(text):
        with suppress(OSError):
            return json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': text})}"))["data"][
                "result"
            ]

    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        try:
            stages = eventually(lambda: query("histogram_quantile(0.5, inkbus_stage_seconds_bucket) > 0"), 60)
            whole = query("histogram_quantile(0.5, inkbus_event_seconds_bucket) > 0")
        finally:
            prometheus.kill()
    assert {series["metric"]["stage"] for series in stages} == {"decode", "ink", *STAGES, "reply", "publish"}
    assert len(whole) == 1
