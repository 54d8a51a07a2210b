"""The open pages: each has a seat, and is also shown the scene, the charts and the list of lessons."""

from functools import partial
from typing import Any

from rclpy.node import Node

from cba_core.teacher.seat.lessons import listing, opened, pictures_of
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.statements import statements
from cba_core.vision.picture import Picture
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.explainer import Explainer
from cba_teacher_gui.web.server import Page
from cba_teacher_gui.web.trend import Trend
from cba_teacher_gui.window import Window

_WORTH_EXPLAINING = 20  # lessons


class Pages:
    """Use it only on the node's thread."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._client = TeacherClient(node)
        self._windows: dict[Page, Window] = {}
        self._listed: dict[Page, object] = {}
        self._shown: dict[Page, dict[str, Any]] = {}
        self._stated: dict[Page, object] = {}
        self._trend = Trend()
        self.pictures: dict[str, Picture] = {}  # of the lessons; a page fetches them as it scrolls
        # Rules take far longer than a map or a reason, which must not wait behind them.
        self._rules = Explainer()
        self._explained: object = None  # the lessons of which the rules were last asked for
        self._learned: dict[str, Any] | None = None
        self._client.listeners.append(self._changed)

    def open(self, page: Page) -> None:
        def show(parts: dict[str, Any]) -> None:
            page.show(parts)
            self._show_scenes(page)

        self._windows[page], self._shown[page] = Window(self._node, self._client, show, name=""), {}
        page.show({"trend": self._trend.points, "learned": self._learned})

    def receive(self, page: Page, gesture: str | bytes) -> None:
        self._windows[page].receive(gesture)
        self._explain(page, self._windows[page].seat)
        self._list_lessons()
        self._show_scenes(page)

    def close(self, page: Page) -> None:
        self._windows.pop(page).close()
        self._listed.pop(page, None)
        self._stated.pop(page, None)
        del self._shown[page]

    def _changed(self, part: str) -> None:
        view = self._client.view
        if part in ("scene", "reply", "log"):
            for page in self._windows:
                self._show_scenes(page)
        elif part == "fleet" and self._trend.add(view.fleet, view.queue):
            self._show_all(trend=self._trend.points)
        if part in ("log", "fleet", "reply"):
            self._list_lessons()
            self._learn()

    def _show_scenes(self, page: Page) -> None:
        """Show a page the scene of its robot, and that of its open lesson."""
        seat = self._windows[page].seat
        view = self._client.view
        entry = view.log.label(seat.tabs.lessons.opened)
        lesson = (
            entry and entry.policy in view.tasks and opened(view, entry, seat.details.scene(entry.ref, entry))
        )
        before, self._shown[page] = (
            self._shown[page],
            {"scene": view.scene_of(seat.focus.name), "lesson": lesson},
        )
        if changes := {key: part for key, part in self._shown[page].items() if part != before.get(key, ())}:
            page.show(changes)

    def _explain(self, page: Page, seat: Seat) -> None:
        about = {"robot": seat.focus.name}
        if seat.tabs.learned.map_axes and (record := seat.focus.record):
            self._client.explain(
                page,
                "drawn_map",
                record,
                seat.tabs.learned.map_axes,
                lambda drawn: page.show({"map": drawn | about}),
            )
        seat.tabs.learned.map_axes = ()
        self._learn()

    def _learn(self) -> None:
        """The rules are kept until the policy changes, and then worked out again if a page is showing them."""
        view = self._client.view
        log = self._client.view.log
        lessons = view.session.get("id"), max([log.restated, *log.changed.values()])
        # Asking once in good time has the process started before anybody waits for it.
        early = self._explained is None and log.inputs >= _WORTH_EXPLAINING and self._windows
        if (
            view.connected
            and lessons != self._explained
            and (early or any(w.seat.tabs.learned.is_open for w in self._windows.values()))
        ):
            self._explained = lessons
            self._show_all(learning=True)
            self._rules.ask(
                self,
                self._client.later(partial(self._tell, lessons)),
                "rules",
                view.session["folder"],
                view.session["frozen"],
            )

    def _tell(self, lessons: object, learned: dict[str, Any]) -> None:
        self._learned = learned
        self._show_all(learned=learned, learning=lessons != self._explained)

    def _show_all(self, **parts: Any) -> None:
        for page in self._windows:
            page.show(parts)

    def _list_lessons(self) -> None:
        view = self._client.view
        for page, window in self._windows.items():
            tabs = window.seat.tabs
            stated = tabs.draft, tabs.stated, window.seat.focus.task, view.log, view.log.revision
            if tabs.draft and stated != self._stated.get(page):
                self._stated[page] = stated
                page.show({"statements": statements(window.seat)})
            search = tabs.lessons.search
            source = (
                search,
                tabs.lessons.most_listed,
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
                page.show({"lessons": listing(view, search, tabs.lessons.most_listed)})
