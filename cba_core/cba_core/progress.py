"""Says how far long work has got, in plain lines that suit a terminal and a log alike."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
PERIOD = 3.0


def tracked(rows: Iterable[T], doing: str, total: int | None = None, unit: str = "rows") -> Iterator[T]:
    due = time.monotonic() + PERIOD
    for done, row in enumerate(rows, 1):
        if time.monotonic() >= due:
            due = time.monotonic() + PERIOD
            print(f"{doing}: {done:,}{f' of {total:,}' if total else ''} {unit}", file=sys.stderr, flush=True)
        yield row
