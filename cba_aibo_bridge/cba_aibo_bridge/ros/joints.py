"""The joints of a `sensor_msgs/JointState` topic, whose messages may list any of them in any order."""

import math
from copy import copy
from dataclasses import dataclass
from typing import Any

_QUANTITIES = ("position", "velocity", "effort")


@dataclass(frozen=True)
class _Joint:
    values: dict[str, float]  # by quantity
    expires: float


class Joints:
    """Keeps each joint in the place where it was first heard. An arm and its gripper may report separately."""

    def __init__(self) -> None:
        self._joints: dict[str, _Joint] = {}

    def merge(self, message: Any, now: float, expires: float) -> Any:
        """Return a message with every joint that has been heard. A value that is missing or stale is NaN."""
        if not len(message.name):
            return message
        columns = {quantity: getattr(message, quantity) for quantity in _QUANTITIES}
        # A list of another length does not say which joints it is for.
        complete = {key: column for key, column in columns.items() if len(column) == len(message.name)}
        for index, name in enumerate(message.name):
            self._joints[name] = _Joint(
                {key: float(column[index]) for key, column in complete.items()}, expires
            )
        merged = copy(message)
        merged.name = list(self._joints)
        fresh = [joint.values if now <= joint.expires else {} for joint in self._joints.values()]
        for quantity in _QUANTITIES:
            setattr(merged, quantity, [values.get(quantity, math.nan) for values in fresh])
        return merged
