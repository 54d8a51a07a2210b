"""Says how far long work has got: with a bar on a terminal, and in plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
PERIOD = 3.0
_BAR, _BAR_PERIOD, _WIPE = 20, 0.3, "\r\033[K"


def tracked(rows: Iterable[T], doing: str, total: int | None = None, unit: str = "rows") -> Iterator[T]:
    bar = bool(total) and sys.stderr.isatty()
    period = _BAR_PERIOD if bar else PERIOD
    due = time.monotonic() + period
    try:
        for done, row in enumerate(rows, 1):
            if time.monotonic() >= due:
                due = time.monotonic() + period
                line = f"{doing}: {done:,}{f' of {total:,}' if total else ''} {unit}"
                drawn = (
                    f"{_WIPE}[{'#' * (_BAR * done // total):{_BAR}}] {line}\r"
                    if total and bar
                    else line + "\n"
                )
                print(drawn, end="", file=sys.stderr, flush=True)
            yield row
    finally:
        if bar:
            print(_WIPE, end="", file=sys.stderr, flush=True)


class Pulse:
    """Prints a line now and then during work whose end is not known. Short work prints nothing."""

    def __init__(self, period: float = 5 * PERIOD) -> None:
        self._period, self._due = period, time.monotonic() + period

    def __call__(self, line: Callable[[], str]) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._period
            print(_WIPE * sys.stderr.isatty() + line(), file=sys.stderr, flush=True)
