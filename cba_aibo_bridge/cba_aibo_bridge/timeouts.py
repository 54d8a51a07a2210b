"""Time limits that raise the built-in TimeoutError, which asyncio's own do only from Python 3.11."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")

if sys.version_info >= (3, 11):
    timeout = asyncio.timeout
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


async def within(awaitable: Awaitable[T], seconds: float) -> T:
    async with timeout(seconds):
        return await awaitable
