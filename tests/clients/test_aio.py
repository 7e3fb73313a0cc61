import asyncio
import signal

import numpy as np
import pytest

from inkbus.clients import AsyncClient, AsyncSubscriber, Closed, ProtocolError, UnavailableError
from tests.support.daemon import QuickDaemon
from tests.support.drawings import HOUSE, guesses, random_drawing
from tests.support.symbols import RUNE


def test_many_tasks_share_a_client_without_losing_a_wake_up(daemon, model, name, monkeypatch):
    # With retries, a lost wake-up would only be slow.
    monkeypatch.setattr("inkbus.clients.link.FIRST_RETRY", 10**6)
    rng = np.random.default_rng(0)
    drawings = [random_drawing(rng) for _ in range(40)]

    async def draw(client, number):
        async with await client.open(f"{name}-{number}") as canvas:
            for stroke in drawings[number]:
                await canvas.add_stroke(stroke, wait=bool(number % 2))
            return await asyncio.gather(canvas.result(), client.recognize(drawings[number]))

    async def main():
        async with asyncio.timeout(60), AsyncClient(daemon.listen, timeout=10**6) as client:
            return await asyncio.gather(*(draw(client, number) for number in range(40)))

    for results, strokes in zip(asyncio.run(main()), drawings, strict=True):
        assert list(map(guesses, results)) == [guesses(model.recognize(strokes))] * 2


def test_a_refusal_goes_to_the_task_that_caused_it(daemon, name):
    async def main():
        async with AsyncClient(daemon.listen) as client:
            canvas = await client.open(name, top=2)
            calls = canvas.configure(labels=["unicorn"]), canvas.add_stroke(HOUSE[0]), client.describe()
            return await asyncio.gather(*calls, return_exceptions=True)

    refusal, result, description = asyncio.run(main())
    assert (type(refusal), refusal.code) == (ProtocolError, "unknown_label")
    assert (len(result.labels), description.protocol) == (2, 1)


def test_cancelled_calls_and_an_outage_lose_nothing(model):
    async def main(daemon):
        async with (
            AsyncClient(daemon.listen, timeout=60) as client,
            AsyncSubscriber(daemon.publish) as updates,
        ):
            await client.teach("rune", RUNE)
            canvas = await client.open("a", exclude=["rune"])
            daemon.stop(signal.SIGKILL)
            for call in canvas.add_stroke(HOUSE[0]), client.describe(), updates.receive():
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(call, 0.02)
            assert await updates.receive(0) is None
            rest = asyncio.gather(*map(canvas.add_stroke, HOUSE[1:]))
            await asyncio.to_thread(daemon.start)
            await rest
            await client.forget("rune", "no such example")
            assert [each.label async for each in client.export()] == ["rune"]
            result = await canvas.result()
            assert await updates.receive(30) == result
            await canvas.close()
            async for update in updates:
                if isinstance(update, Closed):
                    return result

    with QuickDaemon() as daemon:
        found = dict(guesses(asyncio.run(main(daemon))))
    assert found == pytest.approx(dict(guesses(model.recognize(HOUSE))))


def test_silence_and_closing_end_a_wait(short_folder):
    async def main():
        client = AsyncClient(f"ipc://{short_folder}/nobody", timeout=0.05)
        with pytest.raises(UnavailableError):
            await client.describe()
        await client.close()
        updates = AsyncSubscriber(f"ipc://{short_folder}/nobody")
        waiting = asyncio.create_task(updates.receive())
        await asyncio.sleep(0)
        updates.close()
        with pytest.raises(ValueError, match="closed"):
            await waiting

    asyncio.run(main())
