"""The clients and their commands, in a Python that lacks what Windows lacks."""

import subprocess
import sys

from tests.support.daemon import QuickDaemon

PROGRAM = """
import asyncio, os, signal, socket, sys
import filelock, platformdirs, typer, zmq.asyncio  # They work there, but ask the real platform.

for name in "fcntl", "grp", "pwd", "resource", "termios":
    sys.modules[name] = None
for module, names in (os, "getuid geteuid fchown fork O_NOFOLLOW"), (signal, "SIGHUP SIGKILL"):
    for name in names.split():
        delattr(module, name)

from inkbus.cli.main import app
from inkbus.clients import AsyncClient, AsyncSubscriber, Client

class Proactor(asyncio.SelectorEventLoop):
    add_reader, remove_reader = asyncio.AbstractEventLoop.add_reader, asyncio.AbstractEventLoop.remove_reader

async def draw(listen, publish):
    async with AsyncClient(listen) as client, AsyncSubscriber(publish) as updates:
        canvas = await client.open("windows")
        for x in range(1, 21):
            await canvas.add_stroke([(0, 0), (x, 9)])
        while (await updates.receive(30)).seq < 20:
            pass
        print("awaited", (await canvas.result()).seq)

with asyncio.Runner(loop_factory=Proactor) as runner:
    runner.run(draw(*sys.argv[1:]))
app(["status", "--connect", sys.argv[1]], standalone_mode=False)
sys.platform = "win32"
for attempt in Client, lambda: app(["serve"]):
    try:
        attempt()
    except ValueError as error:
        print(error)
"""


def test_the_clients_need_nothing_that_only_unix_has():
    with QuickDaemon("--listen", "tcp://127.0.0.1:*", "--publish", "tcp://127.0.0.1:*") as daemon:
        command = sys.executable, "-c", PROGRAM, daemon.listen, daemon.publish
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    for said in "awaited 20", "health    well", "give its address: tcp://", "use WSL":
        assert said in done.stdout, done.stderr
