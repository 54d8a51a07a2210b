"""Orders in which the teacher is shown open requests. Each takes the line and returns its requests sorted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cba_core.records import Request
from cba_core.task import Task


@dataclass(frozen=True)
class Line:
    requests: Sequence[Request]  # oldest first
    served: Mapping[str, int]  # the turn in which each robot was last answered
    tasks: Mapping[str, Task]  # by policy


Order = Callable[[Line], Sequence[Request]]


def first_in_first_out(line: Line) -> Sequence[Request]:
    return line.requests


def round_robin(line: Line) -> Sequence[Request]:
    return sorted(line.requests, key=lambda request: line.served.get(request.robot, 0))


def teachers_pick(line: Line) -> Sequence[Request]:
    """A steady list by name. The robot that the teacher picks stays first until another is picked."""
    return sorted(line.requests, key=lambda request: (len(request.robot), request.robot))
