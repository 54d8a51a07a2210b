"""Names a call into a simulator that takes too long, so that nobody waits for it without a word."""

import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

PATIENCE = (
    10.0  # seconds, after which a call is first named. It is named again whenever its time has doubled.
)
A_STEP = "a step of the simulator"
_LOOKS = 10  # in that time
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@dataclass
class _Call:
    subject: str
    began: float
    told: float = 0.0  # how long it had taken when it was last named


_calls: dict[int, _Call] = {}  # by thread: the innermost that is under way
# Each hears a sentence about a slow call, on a thread of its own. The call may yet return.
listeners: list[Callable[[str], object]] = [lambda line: print(f"cba: {line}", file=sys.stderr, flush=True)]


@contextmanager
def watched(subject: str) -> Iterator[None]:
    """Tell the `listeners` if the body takes too long. `subject` names it, as in "the environment's step()"."""
    _start_watching()
    thread = threading.get_ident()
    outer = _calls.get(thread)
    _calls[thread] = _Call(subject, time.monotonic())
    try:
        yield
    finally:
        if outer:
            _calls[thread] = _Call(outer.subject, time.monotonic())
        else:
            del _calls[thread]


def overdue(now: float) -> list[str]:
    """Return a sentence for each call that is due to be named."""
    lines = []
    for thread, call in _calls.copy().items():
        if (taken := now - call.began) >= max(PATIENCE, 2 * call.told):
            call.told = taken
            lines.append(f"{call.subject} has not returned after {taken:.0f} s{_place(thread)}")
    return lines


def _place(thread: int) -> str:
    """Return where a thread is, outside Python's own library."""
    frame = sys._current_frames().get(thread)
    for one, line in traceback.walk_stack(frame) if frame else ():
        file = one.f_code.co_filename
        if "-packages" in file or not file.startswith((_STANDARD_LIBRARY, "<")):
            return f"; it is at line {line} of {file}"
    return ""


@cache
def _start_watching() -> None:
    def watch() -> None:
        while True:
            time.sleep(PATIENCE / _LOOKS)
            for line in overdue(time.monotonic()):
                for listener in listeners:
                    listener(line)

    threading.Thread(target=watch, daemon=True).start()
