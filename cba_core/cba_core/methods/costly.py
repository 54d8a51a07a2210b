"""A choice that is slow to make from lessons, such as which terms describe a list."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Generic, TypeVar

from cba_core.method import Lesson

T = TypeVar("T")
_keeping = ContextVar("keeping", default=False)


@contextmanager
def keeping_choices() -> Iterator[None]:
    """Let the fits in here keep the costly choices of the fit before. They are quick, but are not the policy."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


class CostlyChoice(Generic[T]):
    """Calls `choose` with some lessons, unless it has lately done so with the same."""

    def __init__(self, choose: Callable[[tuple[Lesson, ...]], T]) -> None:
        self._choose = lru_cache(2)(choose)
        self._last: T | None = None

    def __call__(self, lessons: Sequence[Lesson]) -> T:
        if self._last is None or not _keeping.get():
            self._last = self._choose(tuple(lessons))
        return self._last
