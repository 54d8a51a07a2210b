"""Time limits that raise the built-in TimeoutError, which asyncio's own do only from Python 3.11."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")

if sys.version_info >= (3, 11):
    timeout = asyncio.timeout
else:
    from types import SimpleNamespace

    import async_timeout

    @asynccontextmanager
    async def timeout(seconds: float | None) -> AsyncIterator[SimpleNamespace]:
        """A cancel that comes just as the time is up is lost, so never go on moving after this has raised."""
        try:
            async with async_timeout.timeout(seconds) as limit:
                yield SimpleNamespace(reschedule=limit.update)
        except asyncio.TimeoutError:
            raise TimeoutError from None


@asynccontextmanager
async def timeout_on_demand() -> AsyncIterator[Callable[[], None]]:
    """Give a function that makes the time be up."""
    async with timeout(None) as limit:
        yield lambda: limit.reschedule(asyncio.get_running_loop().time())


async def within(awaitable: Awaitable[T], seconds: float) -> T:
    async with timeout(seconds):
        return await awaitable
