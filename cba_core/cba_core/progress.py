"""Says how far long work has got: with a bar on a terminal, and in plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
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
