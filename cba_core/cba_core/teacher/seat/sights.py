"""What the last screens showed. A gesture means what its teacher saw, and not what has changed since."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass

_REMEMBERED = 100


@dataclass(frozen=True)
class Sight:
    robot: str = ""
    subject: str = ""  # the id of the request or decision
    seen: bool = False  # it had been on screen for long enough to be read
    epoch: int = 0


class Sights:
    """Gives each new sight a stamp, which a front end sends back with its gestures."""

    def __init__(self) -> None:
        self.newest_stamp = ""
        self.drawn_stamp = ""  # of the last sight that the front end has drawn
        self._by_stamp: OrderedDict[str, Sight] = OrderedDict()

    def at(self, stamp: str) -> Sight:
        """Return the sight with a stamp. One that is unknown or forgotten shows nothing."""
        return self._by_stamp.get(stamp, Sight())

    @property
    def newest(self) -> Sight:
        return self.at(self.newest_stamp)

    @property
    def drawn(self) -> Sight:
        return self.at(self.drawn_stamp)

    def note(self, sight: Sight) -> None:
        if sight == self._by_stamp.get(self.newest_stamp):
            return
        self.newest_stamp = secrets.token_hex(4)
        self._by_stamp[self.newest_stamp] = sight
        if len(self._by_stamp) > _REMEMBERED:
            self._by_stamp.popitem(last=False)
