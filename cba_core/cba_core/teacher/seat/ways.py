"""Reads from a name or a label which way a number points, as in "Speed to the right"."""

import re
from typing import NamedTuple


class Way(NamedTuple):
    """The way that more of a number goes. `on_map` is a step of 1 on a map on which ahead and north are up."""

    words: str
    opposite: str
    on_map: complex = 0j

    @property
    def reverse(self) -> "Way":
        return Way(self.opposite, self.words, -self.on_map)


AHEAD = Way("ahead", "back", 1j)
LEFT = Way("left", "right", -1)
UP = Way("up", "down", 1j)
_NORTH = Way("north", "south", 1j)
_EAST = Way("east", "west", 1)
_CLOCKWISE = Way("clockwise", "anticlockwise")
_WAYS = {way.words: way for one in (AHEAD, LEFT, UP, _NORTH, _EAST, _CLOCKWISE) for way in (one, one.reverse)}
_WAYS |= {"forward": AHEAD, "behind": AHEAD.reverse, "upwards": UP, "downwards": UP.reverse}
_ENDING = re.compile(rf"(?:^|[ _]+)(?:to the )?({'|'.join(_WAYS)})$", re.IGNORECASE)


def way_of(title: str) -> tuple[str, Way | None]:
    """Return what a title is about, and the way with which it ends, if it does."""
    found = _ENDING.search(title)
    return (title[: found.start()], _WAYS[found[1].lower()]) if found else (title, None)
