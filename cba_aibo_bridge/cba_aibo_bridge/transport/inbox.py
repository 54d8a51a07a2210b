"""Lets coroutines wait for a robot's next message of some kind."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any

from cba_aibo_bridge.driver import LinkError


class Inbox:
    """Nothing is queued, so whoever waits gets only what arrives afterwards."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[Any], tuple[Hashable, Callable[[Any], bool]]] = {}
        self._failure = ""

    def put(self, kind: Hashable, message: Any) -> None:
        for future, (wanted, accept) in self._waiting.items():
            if wanted == kind and not future.done() and accept(message):
                future.set_result(message)

    def fail(self, reason: str) -> None:
        self._failure = self._failure or reason
        for future in self._waiting:
            if not future.done():
                future.set_result(None)

    async def next(self, kind: Hashable, accept: Callable[[Any], bool] = lambda _: True) -> Any:
        future = asyncio.get_running_loop().create_future()
        self._waiting[future] = kind, accept
        try:
            message = None if self._failure else await future
        finally:
            del self._waiting[future]
        if self._failure:
            raise LinkError(self._failure)
        return message
