"""Orders in which the teacher is shown open requests. Each takes the line and returns its requests sorted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cba_core.records import Request
from cba_core.task import Task


@dataclass(frozen=True)
class Line:
    """What an order is given.

    Args:
        requests: The open requests, oldest first.
        served: The turn in which each robot was last answered. A later turn has a greater number.
        tasks: The task of each policy.
    """

    requests: Sequence[Request]
    served: Mapping[str, int]
    tasks: Mapping[str, Task]


Order = Callable[[Line], Sequence[Request]]


def first_in_first_out(line: Line) -> Sequence[Request]:
    """Serve the robot that has waited longest."""
    return line.requests


def round_robin(line: Line) -> Sequence[Request]:
    """Serve the robot that was answered longest ago."""
    return sorted(line.requests, key=lambda request: line.served.get(request.robot, 0))


def teachers_pick(line: Line) -> Sequence[Request]:
    """A steady list by name. The robot that the teacher picks stays first until another is picked."""
    return sorted(line.requests, key=lambda request: (len(request.robot), request.robot))
