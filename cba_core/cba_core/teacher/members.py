"""What the teacher node keeps about each robot."""

import math
import statistics
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from cba_core.enums import Activity
from cba_core.kinds.values import State
from cba_core.records import Request, Step

RECENT_STEPS = 200
TIMED_STEPS = 9
OFFLINE = "its program is not running"


class Pace:
    """How long a robot's steps take: from the start of one until the robot next acts or asks."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._durations: deque[float] = deque(maxlen=TIMED_STEPS)

    @property
    def seconds(self) -> float:
        return round(statistics.median(self._durations), 3) if self._durations else 0.0

    def begin(self, time: float) -> None:
        self.end(time)
        self._began = time

    def end(self, time: float) -> None:
        # Messages that were held up arrive together, and say nothing about the robot.
        if self._began is not None and time > self._began:
            self._durations.append(time - self._began)
        self._began = None


@dataclass(frozen=True)
class Witnessed:
    step: Step
    time: float


@dataclass
class Member:
    name: str
    policy: str
    matches: deque[bool]  # whether each recent answer had been predicted
    online: bool = False
    boot_id: str = ""
    activity: Activity = Activity.OFFLINE
    hold: str = OFFLINE
    progress: str = ""  # of the skill that it runs
    revision: int = 0
    inputs: int = 0
    streak: int = 0  # steps alone since its last input or setback
    counted: Step | None = None  # its newest step, until a setback is put down to it
    blocked: list[Step] = field(default_factory=list)  # its steps since the last that was not blocked
    deciding: str = ""  # the policy that its `state` is of, which may be a taught skill
    state: State = ()
    action: str = ""
    newest_id: str = ""
    request: Request | None = None  # the last that it sent, kept while it is offline
    recent: OrderedDict[str, Witnessed] = field(default_factory=OrderedDict)
    pace: Pace = field(default_factory=Pace)

    @property
    def accuracy(self) -> float:
        return sum(self.matches) / len(self.matches) if self.matches else math.nan

    @property
    def newest_step(self) -> Step:
        return next(reversed(self.recent.values())).step

    def show(self, record: Request | Step) -> None:
        """Take the state of its newest request or step."""
        if record.policy != self.deciding:
            self.action = ""
        self.deciding = record.policy
        self.state = record.state

    def witness(self, witnessed: Witnessed) -> None:
        self.recent[witnessed.step.id] = witnessed
        self.show(witnessed.step)
        self.action = witnessed.step.action
        if len(self.recent) > RECENT_STEPS:
            self.recent.popitem(last=False)


def precedes(earlier: str, later: str) -> bool:
    """Return whether two request or decision ids come from one run of a learner, in this order."""
    (run, _, first), (other_run, _, second) = earlier.rpartition("-"), later.rpartition("-")
    return run == other_run and (len(first), first) < (len(second), second)
