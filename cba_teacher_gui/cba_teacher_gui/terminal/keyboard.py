"""Single keys from a terminal."""

from __future__ import annotations

import contextlib
import os
import re
import select
import termios
import tty
from collections.abc import Iterator

NAMES = {"\r": "enter", "\n": "enter", "\x1b": "escape", "\x04": "q"}
ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
KEY = re.compile(r"\x1b[\[O][0-?]*[ -/]*[@-~]|\x1b[^\x1b]|.", re.DOTALL)
FIRST_REPEAT_SECONDS = 1.0
REPEAT_SECONDS = 0.12
TYPED_AT_ONCE = 3  # more different keys than this are pasted text, or a hand on the keyboard
REPEATABLE = ("up", "down", "left", "right", ";", ">", "x")  # these move no robot


@contextlib.contextmanager
def unbuffered(descriptor: int) -> Iterator[None]:
    before = termios.tcgetattr(descriptor)
    tty.setcbreak(descriptor)  # also drops whatever was typed ahead
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal may have gone
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


def read_keys(descriptor: int) -> list[str]:
    if not select.select([descriptor], [], [], 0)[0]:
        return []
    data = os.read(descriptor, 4096)
    if not data:
        raise EOFError
    keys = [_name(key) for key in KEY.findall(data.decode(errors="ignore"))]
    if len(set(keys) - set(REPEATABLE)) > TYPED_AT_ONCE:
        return ["x"] if "x" in keys else []
    return keys


def _name(key: str) -> str:
    if len(key) > 2 and key[-1] in ARROWS:
        return ARROWS[key[-1]]
    return NAMES.get(key, key.lower())


class RepeatFilter:
    """Lets a held key count once.

    A terminal does not report that a key has come up. So a key that may be the first repeat of the one before
    is held back for a moment, and dropped if more follow at the pace of a keyboard's repeat.
    """

    def __init__(self) -> None:
        self._key = ""
        self._time = float("-inf")
        self._doubtful = False

    def feed(self, keys: list[str], now: float) -> list[tuple[str, float]]:
        """Return the presses that are now certain, each with its time."""
        presses = []
        if self._doubtful and now - self._time >= REPEAT_SECONDS:
            presses.append((self._key, self._time))
            self._doubtful = False
        for key in keys:
            gap = now - self._time
            if key != self._key and self._doubtful:
                presses.append((self._key, self._time))
            fresh = key != self._key or gap > FIRST_REPEAT_SECONDS or key in REPEATABLE
            if fresh:
                presses.append((key, now))
            self._key = key
            self._time = now
            self._doubtful = not fresh and gap >= REPEAT_SECONDS
        return presses
