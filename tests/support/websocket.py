"""A blocking WebSocket client of the gateway."""

import asyncio
import io
import json
import threading

import aiohttp

_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, daemon=True).start()


def run(coroutine, seconds=30):
    """On a thread of its own, since Playwright holds this one's event loop."""
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(coroutine, seconds), _loop).result()


def get(url, **options):
    """The status and the headers."""

    async def ask():
        async with aiohttp.ClientSession() as session, session.get(url, **options) as response:
            return response.status, response.headers

    return run(ask())


def call(gateway, path, body=None, token=None, headers=None, method=None):
    """The status, the answer as JSON or text, and the headers. A body that is not bytes is sent as JSON."""
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    data = io.BytesIO(body) if isinstance(body, bytes) else None if body is None else json.dumps(body)

    async def ask():
        verb = method or ("GET" if body is None else "POST")
        async with aiohttp.request(verb, gateway.url + path, data=data, headers=headers) as response:
            is_json = response.content_type == "application/json"
            return response.status, await (response.json() if is_json else response.text()), response.headers

    return run(ask(), 120)


class HungUpError(Exception):
    """Its argument is the code."""


class Socket:
    def __init__(self, gateway, page=None, headers=None, **hello):
        """With a `page`, it says hello and waits until the daemon is up."""
        self._frames = asyncio.Queue()
        run(self._connect(f"{gateway.url}/socket", headers))
        if page is not None:
            self.send("hello", page=page, **hello)
            try:
                self.welcome = self.next("welcome")
            except HungUpError:
                self.close()
                raise
            self.next("daemon", up=True)

    async def _connect(self, url, headers):
        self._session = aiohttp.ClientSession()
        try:
            self._socket = await self._session.ws_connect(url, headers=headers)
        except aiohttp.ClientError:
            await self._session.close()
            raise
        self._reading = asyncio.create_task(self._read())

    async def _read(self):
        """All the time, since only a socket that is read answers the gateway's pings."""
        async for frame in self._socket:
            self._frames.put_nowait(frame)
        self._frames.put_nowait(None)

    def stop_reading(self):
        _loop.call_soon_threadsafe(self._reading.cancel)

    def send(self, type, **fields):
        self.send_text(json.dumps({"type": type, **fields}))

    def send_text(self, text):
        run(self._socket.send_str(text))

    def until(self, type, **fields):
        """Every message up to the first one that has these fields."""
        seen = []
        while not seen or not {"type": type, **fields}.items() <= seen[-1].items():
            frame = run(self._frames.get())
            if frame is None or frame.type != aiohttp.WSMsgType.TEXT:
                raise HungUpError(self._socket.close_code)
            seen.append(frame.json())
        return seen

    def next(self, type, **fields):
        return self.until(type, **fields)[-1]

    def sync(self, strokes, epoch="e", seq=1, **options):
        held = [{"stroke": number, "points": points} for number, points in enumerate(strokes)]
        self.send("sync", epoch=epoch, seq=seq, strokes=held, **options)
        return self.next("recognition", epoch=epoch, seq=seq)

    def close(self):
        run(self._socket.close())
        run(self._session.close())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
