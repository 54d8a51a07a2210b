"""Time limits that raise the built-in TimeoutError, which asyncio's own do only from Python 3.11."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")

if sys.version_info >= (3, 11):
    timeout = asyncio.timeout

    @asynccontextmanager
    async def timeout_on_demand() -> AsyncIterator[Callable[[], None]]:
        """Give a function that makes the time be up."""
        async with timeout(None) as limit:
            yield lambda: limit.reschedule(asyncio.get_running_loop().time())

else:
    import async_timeout

    @asynccontextmanager
    async def timeout(seconds: float) -> AsyncIterator[None]:
        """A cancel that comes just as the time is up is lost, so never go on moving after this has raised."""
        try:
            async with async_timeout.timeout(seconds):
                yield
        except asyncio.TimeoutError:
            raise TimeoutError from None

    @asynccontextmanager
    async def timeout_on_demand() -> AsyncIterator[Callable[[], None]]:
        """Ubuntu 22.04's async_timeout can be moved only from within its own task."""
        task = asyncio.current_task()
        assert task
        expiries: list[bool] = []
        try:
            yield lambda: expiries.append(task.cancel())
        except asyncio.CancelledError:
            if expiries:
                raise TimeoutError from None
            raise


async def within(awaitable: Awaitable[T], seconds: float) -> T:
    async with timeout(seconds):
        return await awaitable
