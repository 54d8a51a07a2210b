"""A copy of the session's log, for the list of demonstrations."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from rclpy.node import Node

from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED
from cba_core.records import Entry
from cba_core.storage.log import Log
from cba_msgs import msg
from cba_teacher_gui.calls import Calls


class LogMirror:
    def __init__(self, node: Node, calls: Calls, on_change: Callable[[str], None]) -> None:
        self._calls, self._on_change = calls, on_change
        self._lock = threading.Lock()  # ROS writes the log while the server reads it
        self._log = Log()
        self._session, self._newest = "", 0
        self._fetching = False
        node.create_subscription(msg.Revision, "teacher/revision", self._on_revision, LATCHED)

    @property
    def revision(self) -> int:
        return self._log.revision

    def standing(self) -> list[Entry]:
        with self._lock:
            return self._log.standing()

    def _on_revision(self, message: msg.Revision) -> None:
        if message.session != self._session or message.revision < self._newest:
            self._session, self._log = message.session, Log()
            self._on_change("revision")
        self._newest = message.revision
        self._extend(message.newest)

    def _extend(self, entries: Sequence[msg.Entry]) -> None:
        with self._lock:
            taken = [self._log.append(to_record(e, Entry)) for e in entries if e.revision > self.revision]
        if any(taken):
            self._on_change("revision")
        if self.revision < self._newest and not self._fetching:
            self._fetching = True
            self._calls.start("log_since", revision=self.revision).add_done_callback(self._on_page)

    def _on_page(self, page: Future[Any]) -> None:
        self._fetching = False
        if (reply := page.result()) and reply.session == self._session and reply.entries:
            self._extend(reply.entries)
