"""Too many connections, and connections whose other end is gone."""

import resource
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import zmq

from inkbus.clients import Client, Subscriber
from tests.support.daemon import Daemon, QuickDaemon, eventually
from tests.support.drawings import HOUSE

LOOPBACK = "--listen", "tcp://127.0.0.1:*", "--publish", "tcp://127.0.0.1:*"


def test_the_limit_on_files_is_raised_and_connections_beyond_it_are_turned_away():
    def low_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 600))

    with (
        Daemon("--publish", "tcp://127.0.0.1:*", preexec_fn=low_limit) as daemon,
        Client(daemon.listen) as early,
    ):
        early.describe()
        with ExitStack() as crowd:
            for _ in range(900):
                knock = crowd.enter_context(socket.socket(socket.AF_UNIX))
                with suppress(FileNotFoundError):
                    knock.connect(daemon.listen.removeprefix("ipc://"))
            eventually(lambda: "turning connections away" in daemon.log)
            assert early.recognize(HOUSE).labels[0].label == "house"
            assert daemon.metric("process_open_fds") > 300
            with socket.create_connection(("127.0.0.1", daemon.publish.rpartition(":")[2]), 30) as late:
                while late.recv(100):  # Until the daemon hangs up.
                    pass
        with Client(daemon.listen) as client:
            assert client.recognize(HOUSE).labels[0].label == "house"
        assert daemon.stop() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_both_ends_of_a_quiet_connection_will_soon_probe_it_and_neither_sends_heartbeats():
    def seconds_to_probes(address):
        port = f":{int(address.rpartition(':')[2]):04X}"
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        timers = [row[5].split(":") for row in rows if row[3] == "01" and port in row[1] + row[2]]
        return [int(ticks, 16) / 100 for kind, ticks in timers if kind == "02"]

    with QuickDaemon(*LOOPBACK) as daemon, Client(daemon.listen) as pen, Subscriber(daemon.publish) as wall:
        for client, address in (pen, daemon.listen), (wall, daemon.publish):
            eventually(lambda address=address: len(seconds_to_probes(address)) == 2)
            assert max(seconds_to_probes(address)) <= 10
            assert client._link.socket.getsockopt(zmq.HEARTBEAT_IVL) == 0
