"""How fast one page, or one address over HTTP, is served."""

import asyncio
import time

BYTES_PER_SECOND = 1024 * 1024
LEAST_BYTES = 2048
"""What a small message counts for, which makes 512 a second."""
BURST_SECONDS = 2.0


class RateLimit:
    def __init__(self) -> None:
        self._paid_until = 0.0

    @property
    def is_rested(self) -> bool:
        return self._paid_until <= time.monotonic()

    def charge(self, size: int) -> None:
        self._paid_until = max(self._paid_until, time.monotonic()) + max(size, LEAST_BYTES) / BYTES_PER_SECOND

    async def wait(self) -> None:
        """Until the next message may be read."""
        await asyncio.sleep(max(0.0, self._paid_until - time.monotonic() - BURST_SECONDS))
