"""Open requests, and closed ones that a late answer may still name."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass

from cba_core import plugins
from cba_core.arbitration import Line
from cba_core.enums import RequestFate
from cba_core.errors import InputError
from cba_core.records import Request
from cba_core.storage.entries.lessons import Label
from cba_core.storage.timeline import Timeline
from cba_core.task import Task

REMEMBERED_REQUESTS = 5000


@dataclass(frozen=True)
class QueueItem:
    """A request as front ends see it, with the lessons that are most like its state."""

    request: Request
    waited: float
    similar: tuple[Label, ...] = ()


class RequestQueue:
    def __init__(self, timeline: Timeline) -> None:
        self.picked = ""
        self.version = 0  # grows with every change
        self._timeline = timeline
        self._open: dict[str, tuple[float, Request]] = {}
        self._known: OrderedDict[str, Request] = OrderedDict()
        self._served: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._open)

    def find(self, request_id: str) -> Request | None:
        return self._known.get(request_id)

    def open_for(self, robot: str) -> Request | None:
        return self._open[robot][1] if robot in self._open else None

    def waited(self, request: Request) -> float:
        return self._timeline.time - self._open[request.robot][0]

    def pick(self, robot: str) -> None:
        """Put a robot's request first, or with no robot go back to the order that is set."""
        self.picked = robot
        self.version += 1

    def remember(self, request: Request) -> None:
        self._known[request.id] = request
        if len(self._known) > REMEMBERED_REQUESTS:
            self._known.popitem(last=False)

    def put(self, request: Request) -> None:
        """Open a request, or refresh the suggestion of one that is open."""
        current = self.open_for(request.robot)
        if current and current.id == request.id:
            since = self._open[request.robot][0]
        else:
            self.close(request.robot, RequestFate.DROPPED)
            self._timeline.note("request", request.robot, id=request.id, reason=request.reason)
            since = self._timeline.time
        self._open[request.robot] = since, request
        self.remember(request)
        self.version += 1

    def close(self, robot: str, fate: RequestFate) -> None:
        if request := self.open_for(robot):
            self._timeline.note("closed", robot, id=request.id, waited=self.waited(request), outcome=fate)
            del self._open[robot]
            self.version += 1
            if fate == RequestFate.ANSWERED:
                self._served[robot] = self.version

    def ordered(self, arbitration: str, tasks: Mapping[str, Task]) -> list[Request]:
        # Ties go by name, so that the order does not depend on which message arrived first.
        oldest_first = sorted(self._open.values(), key=lambda item: (item[0], item[1].robot))
        line = Line([request for _, request in oldest_first], self._served, tasks)
        requests = list(plugins.load("arbitration", arbitration)(line) or ())
        # A request that is left out would wait for ever.
        if sorted(map(id, requests)) != sorted(id(request) for _, request in oldest_first):
            raise InputError(f"arbitration: {arbitration} must return each of line.requests once")
        return sorted(requests, key=lambda request: request.robot != self.picked)
