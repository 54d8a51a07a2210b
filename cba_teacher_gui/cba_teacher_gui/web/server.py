"""Serves the page, and gives each open page a socket: topics out, commands in."""

from __future__ import annotations

import asyncio
import contextlib
import json
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from cba_core import limits
from cba_core.errors import InputError
from cba_core.teacher.rate_limit import RateLimit
from cba_teacher_gui.client import NO_REPLY, TeacherClient
from cba_teacher_gui.web import commands, payloads
from cba_teacher_gui.web.access import Access, add_headers
from cba_teacher_gui.web.mirror import LogMirror
from cba_teacher_gui.web.trend import Trend

STATIC = Path(__file__).parent / "static"
TOPICS = (*payloads.TOPICS, "trend", "revision")
PAGES = 64
MESSAGE_BYTES = 8192
HEARTBEAT_SECONDS = 1.0


class Page:
    """One open page. It is sent only the newest value of each topic, so a slow one holds nobody up."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.socket = socket
        self.stale = set(TOPICS)
        self.wake = asyncio.Event()
        self._rate = RateLimit()

    def admit_command(self) -> None:
        if not self._rate.admit():
            raise InputError(f"more than {limits.INPUTS_PER_SECOND} commands in a second")


class Console:
    def __init__(self, client: TeacherClient, log: LogMirror, access: Access) -> None:
        self._client, self._log = client, log
        self._trend = Trend()
        self._pages: set[Page] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._encoded: dict[str, str] = {}
        self.app = web.Application(middlewares=[access.guard], client_max_size=MESSAGE_BYTES)
        self.app.on_response_prepare.append(add_headers)
        self.app.router.add_get("/", self._index)
        self.app.router.add_get("/socket", self._socket)
        # Listed one by one: `colcon build --symlink-install` makes links, which a static route refuses.
        self._files = {path.name: path for path in STATIC.iterdir()}
        self.app.router.add_get("/static/{name}", self._file)

    def changed(self, topic: str) -> None:
        view = self._client.view
        topics = {topic, "queue", "fleet"} if topic == "session" else {topic}  # readings need the tasks
        if topic == "fleet" and self._trend.add(view.fleet, view.queue):
            topics.add("trend")
        for name in topics:
            self._encoded.pop(name, None)
        for page in self._pages:
            page.stale |= topics
            page.wake.set()

    async def _index(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(self._files["index.html"])

    async def _file(self, request: web.Request) -> web.FileResponse:
        if request.match_info["name"] not in self._files:
            raise web.HTTPNotFound
        return web.FileResponse(self._files[request.match_info["name"]])

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._pages) >= PAGES:
            raise web.HTTPServiceUnavailable(text=f"{PAGES} pages are open already.")
        page = Page(web.WebSocketResponse(max_msg_size=MESSAGE_BYTES, compress=False, heartbeat=20))
        await page.socket.prepare(request)
        self._pages.add(page)
        feed = asyncio.create_task(self._feed(page))
        try:
            async for message in page.socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    # Each in a task of its own, so that a stop never waits behind another command.
                    task = asyncio.create_task(self._reply(page, message.data))
                    self._tasks.add(task)
                    task.add_done_callback(self._tasks.discard)
        finally:
            self._pages.discard(page)
            feed.cancel()
        return page.socket

    async def _feed(self, page: Page) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                page.wake.clear()
                stale, page.stale = page.stale or {"connected"}, set()
                for topic in sorted(stale, key=TOPICS.index):
                    await page.socket.send_str(self._encode(topic))
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(page.wake.wait(), HEARTBEAT_SECONDS)

    def _encode(self, topic: str) -> str:
        if topic not in self._encoded:
            own = {"trend": self._trend.points, "revision": self._log.revision}
            data = own[topic] if topic in own else payloads.TOPICS[topic](self._client.view)
            self._encoded[topic] = json.dumps({"topic": topic, "data": data})
        return self._encoded[topic]

    async def _reply(self, page: Page, data: str | bytes) -> None:
        number = None
        try:
            fields = commands.parse(data)
            number = fields.pop("number")
            verb = commands.check(fields.pop("verb", None), fields)
            if verb != "stop_all":
                page.admit_command()
            reply = await self._run(verb, fields)
        except InputError as error:
            reply = {"accepted": False, "message": str(error)}
        with contextlib.suppress(ConnectionError):
            await page.socket.send_json({"number": number, **reply})

    async def _run(self, verb: str, fields: dict[str, Any]) -> dict[str, Any]:
        view = self._client.view
        if verb == "demonstrations":
            return {
                "accepted": True,
                **payloads.demonstrations(view, self._log.standing(), fields.get("filter", "")),
            }
        if verb == "history":
            pasts = await asyncio.wrap_future(self._client.history(fields.get("robot", "")))
            return (
                vars(NO_REPLY)
                if pasts is None
                else {"accepted": True, "decisions": payloads.decisions(view, pasts)}
            )
        return vars(await asyncio.wrap_future(self._client.send(verb, **fields)))
