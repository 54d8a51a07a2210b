"""The open pages: each has a seat, and is also shown the scene, the charts and the list of lessons."""

from typing import Any

from rclpy.node import Node

from cba_core.teacher.seat.lessons import listing, pictures_of
from cba_core.teacher.seat.seat import Seat
from cba_core.values import state_to_plain
from cba_core.vision.picture import Picture
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.inbox import Inbox
from cba_teacher_gui.web.explainer import Explainer
from cba_teacher_gui.web.server import Page
from cba_teacher_gui.web.trend import Trend
from cba_teacher_gui.window import Window


class Pages:
    """Use it only on the node's thread."""

    def __init__(self, node: Node) -> None:
        self._node, self._client = node, TeacherClient(node)
        self._windows: dict[Page, Window] = {}
        self._listed: dict[Page, object] = {}
        self._trend = Trend()
        self.pictures: dict[str, Picture] = {}  # of the lessons; a page fetches them as it scrolls
        # Rules take far longer than a map, which must not wait behind them.
        self._rules, self._maps = Explainer("summary_of_folder"), Explainer("map_of_folder")
        self._later = Inbox(node).later
        self._client.listeners.append(self._changed)

    def open(self, page: Page) -> None:
        self._windows[page] = Window(self._node, self._client, page.show, name="")
        page.show({"scene": self._client.view.scene, "trend": self._trend.points})

    def receive(self, page: Page, gesture: str | bytes) -> None:
        self._windows[page].receive(gesture)
        self._explain(page, self._windows[page].seat)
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
        if part in ("log", "fleet"):
            self._list_lessons()

    def _explain(self, page: Page, seat: Seat) -> None:
        folder, record = self._client.view.session.get("folder", ""), seat.focus.record
        if seat.curious:
            self._rules.ask(self, self._later(lambda learned: self._show_all(learned=learned)), folder)
        if seat.mapped and record:
            about = {"robot": seat.focus.name}
            self._maps.ask(
                page,
                lambda drawn: page.show({"map": drawn | about}),
                folder,
                record.policy,
                seat.mapped,
                state_to_plain(record.state),
            )
        seat.curious, seat.mapped = False, ()

    def _show_all(self, **parts: Any) -> None:
        for page in self._windows:
            page.show(parts)

    def _list_lessons(self) -> None:
        view = self._client.view
        for page, window in self._windows.items():
            search = window.seat.search
            source = (
                search,
                window.seat.listed,
                view.log,
                view.log.revision,
                view.fleet.conflicts,
                len(view.tasks),
            )
            if search is not None and source != self._listed.get(page):
                self._listed[page] = source
                for entry in view.log.labels.values():
                    if entry.policy in view.tasks:
                        self.pictures |= pictures_of(view.tasks[entry.policy], entry)
                page.show({"lessons": listing(view, search, window.seat.listed)})
