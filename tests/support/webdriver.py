"""Firefox by WebDriver BiDi, which it speaks itself, and WebKitGTK by classic WebDriver.

Each gives `open(url)`, `evaluate(expression)` and `perform(actions)`.
"""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import aiohttp

from tests.support.daemon import eventually
from tests.support.programs import free_address
from tests.support.websocket import run

PATIENCE = 240


@contextmanager
def _family(*command, **options):
    """A program, which is ended with all that it starts."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _home(folder):
    return {"PATH": os.environ["PATH"], "HOME": str(folder)}


class Firefox:
    PROGRAMS = ("firefox-esr",)

    @classmethod
    @contextmanager
    def running(cls, folder):
        # Without names it cannot call home, and the pad is at a number.
        (folder / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
        command = "firefox-esr", "--headless", "--profile", folder, "--remote-debugging-port", "0"
        log = folder / "log"
        with log.open("w") as output, _family(*command, env=_home(folder), stdout=output, stderr=output):
            browser = cls(
                eventually(lambda: re.search(r"listening on (ws://\S+)\s", log.read_text()), PATIENCE)[1]
            )
            try:
                yield browser
            finally:
                run(browser._http.close())

    def __init__(self, address):
        async def connect():
            self._http = aiohttp.ClientSession()
            self._socket = await self._http.ws_connect(f"{address}/session")

        run(connect())
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        script = {"expression": f"JSON.stringify({expression})", "awaitPromise": False}
        return json.loads(
            self._ask("script.evaluate", target={"context": self._context}, **script)["result"]["value"]
        )

    def perform(self, actions):
        self._ask("input.performActions", context=self._context, actions=actions)

    def _ask(self, method, **params):
        async def ask():
            await self._socket.send_json({"id": 1, "method": method, "params": params})
            return await self._socket.receive_json()

        reply = run(ask(), PATIENCE)
        assert reply["type"] == "success", reply
        return reply["result"]


class WebKit:
    PROGRAMS = ("WebKitWebDriver", "Xvfb")

    @classmethod
    @contextmanager
    def running(cls, folder):
        address = free_address()
        host, port = address.split(":")

        def listens():
            with suppress(ConnectionError), socket.create_connection((host, port)):
                return True

        with _family("Xvfb", "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE) as screen:
            display = {"DISPLAY": f":{int(screen.stdout.readline())}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
            with _family("WebKitWebDriver", f"--port={port}", env=_home(folder) | display):
                eventually(listens, PATIENCE)
                yield cls(f"http://{address}/session")

    def __init__(self, url):
        self._url = url
        self._url += "/" + self._ask("", capabilities={})["sessionId"]

    def open(self, url):
        self._ask("/url", url=url)

    def evaluate(self, expression):
        return self._ask("/execute/sync", script=f"return {expression}", args=[])

    def perform(self, actions):
        self._ask("/actions", actions=actions)

    def _ask(self, path, **body):
        async def ask():
            async with aiohttp.request("POST", self._url + path, json=body) as response:
                assert response.ok, await response.text()
                return (await response.json())["value"]

        return run(ask(), PATIENCE)
