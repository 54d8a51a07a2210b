"""A choice that is slow to make from lessons, such as which terms describe a list."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Generic, TypeVar

from cba_core.method import Lesson

T = TypeVar("T")
_keeping = ContextVar("keeping", default=False)
_one_at_a_time = (
    threading.Lock()
)  # A fleet with a policy for each robot would otherwise crowd out its own decisions.


@contextmanager
def keeping_choices() -> Iterator[None]:
    """Let the fits in here keep the costly choices of the fit before. They are quick, but are not the policy."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


class CostlyChoice(Generic[T]):
    """Calls `choose` with some lessons, unless it has lately done so with the same or has begun to."""

    def __init__(self, choose: Callable[[tuple[Lesson, ...]], T]) -> None:
        self._choose = lru_cache(2)(choose)
        self._last: T | None = None
        self._ahead: tuple[tuple[Lesson, ...], Future[T]] = (), Future()

    def __call__(self, lessons: Sequence[Lesson]) -> T:
        if self._last is None or not _keeping.get():
            wanted = tuple(lessons)
            begun_for, begun = self._ahead
            self._last = (
                begun.result() if begun_for == wanted and not begun.cancel() else self._choose(wanted)
            )
        return self._last

    def begin(self, lessons: Sequence[Lesson]) -> None:
        """Make a choice that a later fit will need, on a thread of its own. This changes no result."""
        wanted = tuple(lessons)
        if wanted != self._ahead[0] and not _keeping.get():
            self._ahead[1].cancel()
            self._ahead = wanted, Future()
            threading.Thread(target=self._work_ahead, args=self._ahead, daemon=False).start()

    def _work_ahead(self, lessons: tuple[Lesson, ...], future: Future[T]) -> None:
        with _one_at_a_time:
            if threading.main_thread().is_alive() and future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._choose(lessons))
                except Exception as error:
                    future.set_exception(error)
