"""The session clock, and the events that reports are made from.

A crash loses up to 0.5 s of events. Inputs are in the log, which loses none.
"""

import time
from collections.abc import Callable

from cba_core.records import Event
from cba_core.storage.store import Store
from cba_core.storage.summary import Tally

# While the disk is full, events are given up so that memory stays bounded. The log never is.
_MOST_UNSAVED = 100_000


class Timeline:
    def __init__(self, store: Store, wall: Callable[[], float] = time.time) -> None:
        self.time = 0.0
        self.tally = Tally()
        self._store = store
        self._wall = wall
        self._unsaved: list[Event] = []
        for event in store.events():
            self.tally.add(event)
            self.time = event.time

    def note(self, kind: str, robot: str = "", /, **data: object) -> None:
        event = Event(self.time, self._wall(), kind, robot, data)
        self.tally.add(event)
        if len(self._unsaved) < _MOST_UNSAVED:
            self._unsaved.append(event)

    def save(self) -> None:
        if self._unsaved:
            self._store.record(self._unsaved)
            self._unsaved = []
