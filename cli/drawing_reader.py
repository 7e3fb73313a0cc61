"""Reads the drawing files that are sent to the gateway, in a process of its own.

Reading holds the GIL, for seconds at worst, so no thread would do. The child runs this module. It is started
for the first file, and ends when the pipe from its parent closes.
"""

import asyncio
import os
import struct
import sys
from contextlib import suppress
from itertools import islice

import msgspec

from inkbus.protocol.errors import Code, ProtocolError

_LENGTH = struct.Struct("!Q")


class _ReadResult(msgspec.Struct, array_like=True):
    fault: str | None
    strokes: msgspec.Raw
    """They stay encoded on their way to the daemon."""


class DrawingReader:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._lock = asyncio.Lock()

    async def read(self, content: bytes) -> msgspec.Raw:
        """Cancelling the call stops the work too."""
        async with self._lock:
            try:
                result = msgspec.msgpack.decode(await self._exchange(content), type=_ReadResult)
            except (OSError, EOFError):
                await self.aclose()
                raise ProtocolError(Code.INTERNAL, "the process that reads files ended") from None
            except asyncio.CancelledError:
                await self.aclose()
                raise
        if result.fault is not None:
            raise ProtocolError(
                Code.BAD_MESSAGE, f'the body is neither {{"strokes": …}} nor one drawing: {result.fault}'
            )
        return result.strokes

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _exchange(self, content: bytes) -> bytes:
        if self._process is None or self._process.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
            )
        asking, answering = self._process.stdin, self._process.stdout
        assert asking is not None
        assert answering is not None
        asking.writelines([_LENGTH.pack(len(content)), content])
        await asking.drain()
        return await answering.readexactly(*_LENGTH.unpack(await answering.readexactly(_LENGTH.size)))


def _read(content: bytes) -> tuple[str | None, list[object]]:
    from inkbus.models.errors import InkError
    from inkbus.models.ink import read_bytes

    try:
        drawings = list(islice(read_bytes(content, "body"), 2))
    except InkError as error:
        return str(error), []
    if len(drawings) != 1:
        return "the file holds several; send one at a time" if drawings else "the file holds none", []
    return None, [stroke[:, :2].tolist() for stroke in drawings[0].strokes]


def _serve() -> None:
    os.nice(5)  # Live pens come first.
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while head := requests.read(_LENGTH.size):
        answer = msgspec.msgpack.encode(_read(requests.read(*_LENGTH.unpack(head))))
        answers.write(_LENGTH.pack(len(answer)) + answer)
        answers.flush()


if __name__ == "__main__":
    _serve()
