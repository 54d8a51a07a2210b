"""Serves the page, and gives each open page a socket: its screen out, its gestures in."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from cba_core.vision.picture import Picture
from cba_teacher_gui.web.access import Access, add_headers

STATIC = Path(__file__).parent / "static"
PAGES = 64
MESSAGE_BYTES = 8192
HEARTBEAT_SECONDS = 1.0


class Page:
    """One open page. It is sent only the newest value of each part, so a slow one holds nobody up."""

    def __init__(self) -> None:
        self.socket = web.WebSocketResponse(max_msg_size=MESSAGE_BYTES, compress=False, heartbeat=20)
        self._loop = asyncio.get_running_loop()
        self._unsent: dict[str, Any] = {}
        self._wake = asyncio.Event()

    def show(self, parts: dict[str, Any]) -> None:
        """Call from any thread."""
        self._loop.call_soon_threadsafe(self._keep, parts)

    def _keep(self, parts: dict[str, Any]) -> None:
        self._unsent.update(parts)
        self._wake.set()

    async def feed(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), HEARTBEAT_SECONDS)
                self._wake.clear()
                parts, self._unsent = self._unsent, {}
                await self.socket.send_json(parts)


class Server:
    """The three callbacks run on the server's thread."""

    def __init__(
        self,
        access: Access,
        opened: Callable[[Page], object],
        received: Callable[[Page, str | bytes], object],
        closed: Callable[[Page], object],
        pictures: Mapping[str, Picture],
    ) -> None:
        self._opened = opened
        self._received = received
        self._closed = closed
        self._pages = 0
        self._pictures = pictures
        self.app = web.Application(middlewares=[access.guard], client_max_size=MESSAGE_BYTES)
        self.app.on_response_prepare.append(add_headers)
        # Listed one by one: `colcon build --symlink-install` makes links, which a static route refuses.
        self._files = {path.name: path for path in STATIC.iterdir()}
        self.app.router.add_get("/", self._file)
        self.app.router.add_get("/static/{name}", self._file)
        self.app.router.add_get("/pictures/{name}", self._picture)
        self.app.router.add_get("/socket", self._socket)

    async def _file(self, request: web.Request) -> web.FileResponse:
        if (path := self._files.get(request.match_info.get("name", "index.html"))) is None:
            raise web.HTTPNotFound
        return web.FileResponse(path)

    async def _picture(self, request: web.Request) -> web.Response:
        if (picture := self._pictures.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(body=picture.jpeg, content_type="image/jpeg")

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        if self._pages >= PAGES:
            raise web.HTTPServiceUnavailable(text=f"{PAGES} pages are open already.")
        page = Page()
        await page.socket.prepare(request)
        self._pages += 1
        self._opened(page)
        feed = asyncio.create_task(page.feed())
        try:
            async for message in page.socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    self._received(page, message.data)
        finally:
            self._pages -= 1
            self._closed(page)
            feed.cancel()
        return page.socket
