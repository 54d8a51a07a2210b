"""The open pages: each has a seat, and is also shown the scene, the charts and the list of lessons."""

from typing import Any

from rclpy.node import Node

from cba_core.nodes.log_follower import LogFollower
from cba_core.nodes.qos import LATCHED
from cba_core.records import Entry
from cba_core.storage.log import Log
from cba_core.teacher.seat.lessons import listing
from cba_msgs import msg
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.web.server import Page
from cba_teacher_gui.web.trend import Trend
from cba_teacher_gui.window import Window


class Pages:
    """Use it only on the node's thread."""

    def __init__(self, node: Node) -> None:
        self._node, self._client = node, TeacherClient(node)
        self._windows: dict[Page, Window] = {}
        self._listed: dict[Page, object] = {}
        self._trend, self._log, self._session = Trend(), Log(), ""
        self._follower = LogFollower(self._client.calls, lambda: self._log.revision, self._take)
        self._client.listeners.append(self._changed)
        node.create_subscription(msg.Revision, "teacher/revision", self._on_revision, LATCHED)

    def open(self, page: Page) -> None:
        self._windows[page] = Window(self._node, self._client, page.show)
        page.show({"scene": self._client.view.scene, "trend": self._trend.points})

    def receive(self, page: Page, gesture: str | bytes) -> None:
        self._windows[page].receive(gesture)
        self._list_lessons()

    def close(self, page: Page) -> None:
        self._windows.pop(page).close()
        self._listed.pop(page, None)

    def _changed(self, part: str) -> None:
        view = self._client.view
        if part == "scene":
            self._show_all(scene=view.scene)
        elif part == "fleet" and self._trend.add(view.fleet, view.queue):
            self._show_all(trend=self._trend.points)

    def _show_all(self, **parts: Any) -> None:
        for page in self._windows:
            page.show(parts)

    def _on_revision(self, message: msg.Revision) -> None:
        if message.session != self._session or message.revision < self._log.revision:
            self._session, self._log = message.session, Log()
        self._follower.hear(message)

    def _take(self, entries: list[Entry], newest: int) -> None:
        for entry in entries:
            self._log.append(entry)
        self._list_lessons()

    def _list_lessons(self) -> None:
        view = self._client.view
        for page, window in self._windows.items():
            search = window.seat.search
            source = (search, self._log, self._log.revision, view.fleet.conflicts, len(view.tasks))
            if search is not None and source != self._listed.get(page):
                self._listed[page] = source
                page.show({"lessons": listing(view, self._log.standing(), search)})
