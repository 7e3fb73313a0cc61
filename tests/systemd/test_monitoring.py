import json
import math
import re
import shutil
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from inkbus.clients import Client
from inkbus.models import STAGES
from inkbus.models.retrieval.build import build
from tests.support.daemon import QuickDaemon, eventually, fetch
from tests.support.drawings import HOUSE, ROOT
from tests.support.gateway import Gateway
from tests.support.programs import free_address, running
from tests.support.websocket import Socket
from tests.support.wire import Wire

FOLDER = ROOT / "systemd"
pytestmark = pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")

TROUBLES = {
    "InkbusDown": {"up{}": "0x20"},
    "InkbusRestarting": {"process_start_time_seconds{}": "0+60x20"},
    "InkbusUnwell": {"inkbus_problems{}": "1x20"},
    "InkbusFaults": {'inkbus_errors_total{code="storage",}': "0x15 1x5"},
    "InkbusSlow": {
        f'inkbus_pen_up_seconds_bucket{{le="{le}",}}': f"0+{n}x20"
        for le, n in [(0.05, 97), (1, 100), ("+Inf", 100)]
    },
    "InkbusBusy": {
        "inkbus_busy_seconds_total{}": "0+55x20",
        "inkbus_coalesced_events_total{}": "0+50x20",
        "inkbus_event_seconds_count{}": "0+100x20",
    },
    "InkbusNearlyFull": {"inkbus_canvases{}": "950x20", "inkbus_canvas_limit{}": "1000x20"},
    "InkbusDroppingReplies": {"inkbus_dropped_replies_total{}": "0+100x20"},
    "InkbusRefusingKeys": {"inkbus_refused_connections_total{}": "0+2x20"},
    "InkbusNearMemoryCap": {
        "process_resident_memory_bytes{}": "1e9x20",
        "inkbus_search_memory_bytes{}": "1e9x20",
    },
}
"""A sample a minute, in promtool's notation."""


def test_each_alert_fires_on_its_trouble_alone(tmp_path):
    subprocess.run(["promtool", "check", "config", FOLDER / "prometheus.yml"], check=True)
    assert re.findall(r"alert: (\w+)", (FOLDER / "alerts.yml").read_text()) == list(TROUBLES)
    tests = [
        {
            "interval": "1m",
            "input_series": [
                {"series": s.replace("}", 'job="inkbus"}'), "values": v} for s, v in series.items()
            ],
            "promql_expr_test": [
                {
                    "expr": 'sum by (alertname) (ALERTS{alertstate="firing"})',
                    "eval_time": "20m",
                    "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}],
                }
            ],
        }
        for alert, series in TROUBLES.items()
    ]
    (tmp_path / "tests.yml").write_text(
        json.dumps({"rule_files": [str(FOLDER / "alerts.yml")], "tests": tests})
    )
    subprocess.run(["promtool", "test", "rules", tmp_path / "tests.yml"], check=True)


def test_every_panel_and_alert_gets_data_from_a_loaded_daemon(tmp_path):
    (tmp_path / "a.svg").write_text('<svg><circle r="9" stroke="red" fill="none"/></svg>')
    build([tmp_path / "a.svg"], tmp_path / "index")
    address = free_address()

    def ask(path, **fields):
        with suppress(OSError):
            return json.loads(fetch(f"http://{address}/api/v1/{path}?{urlencode(fields)}"))["data"]

    def has_data(query):
        for variable, value in ("$__rate_interval", "1m"), ("$instance", ".*"), ("$stage", "matching"):
            query = query.replace(variable, value)
        found = ask("query", query=query)
        return found and any(math.isfinite(float(series["value"][1])) for series in found["result"])

    dashboard = json.loads((FOLDER / "dashboard.json").read_text())
    waiting = {target["expr"] for panel in dashboard["panels"] for target in panel["targets"]}
    # Without its threshold, an alert's expression has a value on a healthy daemon too.
    waiting |= set(re.findall(r"expr: (.*) [>=]+ [\d.]+", (FOLDER / "alerts.yml").read_text()))
    assert len(waiting) > len(dashboard["panels"]) + len(TROUBLES)
    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"
    web = free_address()
    with (
        QuickDaemon("--index", tmp_path / "index") as daemon,
        Gateway(daemon, "--game", "--metrics", web) as gateway,
    ):
        config = (
            (FOLDER / "prometheus.yml").read_text().replace("15s", "250ms").replace("127.0.0.1:9346", web)
        )
        (tmp_path / "prometheus.yml").write_text(config.replace("127.0.0.1:9345", daemon.metrics))
        shutil.copy(FOLDER / "alerts.yml", tmp_path)
        with (
            running("prometheus", *flags, cwd=tmp_path, stderr=subprocess.DEVNULL),
            Client(daemon.listen, timeout=120) as client,
            Wire(daemon.listen) as wire,
            Socket(gateway, "pad") as pad,
        ):

            def load_and_look():
                canvas = client.open("loaded", retrieve=True)
                for stroke in HOUSE:
                    canvas.add_stroke(stroke, wait=False)
                canvas.retrieval()
                wire.ask("paint")
                pad.sync(HOUSE)
                pad.send("round", label="house", won=True, sure=True, seconds=1)
                time.sleep(0.2)
                waiting.difference_update([query for query in waiting if has_data(query)])
                return not waiting

            with suppress(AssertionError):
                eventually(load_and_look, 90)
            assert waiting == set()
            choices = {}
            for variable in dashboard["templating"]["list"][1:]:
                series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
                choices[variable["name"]] = ask(f"label/{label}/values", **{"match[]": series})
            assert choices["instance"] == [daemon.metrics]
            assert set(choices["stage"]) > set(STAGES)
            assert [alert for alert in ask("alerts")["alerts"] if alert["state"] == "firing"] == []
