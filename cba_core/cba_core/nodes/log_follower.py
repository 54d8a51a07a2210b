"""Keeps a copy of the log up with the teacher node's."""

from collections.abc import Callable
from typing import Any

from cba_core.nodes.calls import Calls
from cba_core.nodes.convert import to_record
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.rows import Row, from_row
from cba_msgs.srv import LogSince

_SERVICE = "teacher/log_since"


class LogFollower:
    """`known` gives the copy's revision. `take` gets the entries after it, and the newest revision."""

    def __init__(
        self, calls: Calls, known: Callable[[], int], take: Callable[[list[Entry], int], None]
    ) -> None:
        self._calls = calls
        self._known = known
        self._take = take
        self._session = ""
        calls.connect(LogSince, _SERVICE)

    def hear(self, revision: Any) -> None:
        """Take a message from teacher/revision."""
        self._session = revision.session
        self._extend(revision.newest, revision.revision)

    def _extend(self, entries: Any, newest: int) -> None:
        known = self._known()
        self._take([from_row(to_record(entry, Row)) for entry in entries if entry.revision > known], newest)
        if self._known() < newest and self._calls.waited(_SERVICE) is None:
            self._calls.call(_SERVICE, LogSince.Request(revision=self._known()), self._on_page)

    def _on_page(self, page: Any) -> None:
        if page.session == self._session:
            self._extend(page.entries, page.revision)
