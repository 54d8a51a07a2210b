"""What every source of a feature has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, ClassVar

from cba_aibo_bridge.ros.feeds import Feeds
from cba_core.task.feature import Feature

PLACE: dict[str, Callable[[Any], float]] = {
    "distance": lambda at: math.hypot(*at),
    "bearing": lambda at: math.atan2(at[1], at[0]),
    **{axis: itemgetter(index) for index, axis in enumerate("xyz")},
}
DEGREES = ("deg", "degrees", "°")


class Source(ABC):
    """It asks `feeds` for the topics and frames that it needs. They see to freshness, live and in a recording."""

    key: ClassVar[str]  # that marks it in the session file
    schema: ClassVar[dict[str, Any]]
    gives: ClassVar[str] = "number"  # or a picture, a list or a point
    origin: str  # the topic, for messages to people

    @abstractmethod
    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None: ...

    @abstractmethod
    def read(self) -> Any:
        """The feature's value now, or None if there is none."""

    def advice(self) -> str:
        """Return a warning for `cba doctor`, or nothing."""
        return ""


def measure(value: str, feature: Feature, at: Any) -> float:
    """Return one of the numbers in `PLACE` for a point, in the unit of a feature."""
    in_degrees = value == "bearing" and feature.unit in DEGREES
    return math.degrees(PLACE[value](at)) if in_degrees else float(PLACE[value](at))
