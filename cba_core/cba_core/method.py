"""What a learning method is: a pure function from lessons to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from cba_core import plugins
from cba_core.task import State, Task

DEFAULT_AUTONOMY = 0.5


@dataclass(frozen=True)
class Lesson:
    """One input from the teacher."""

    state: State
    action: str
    correction: bool = False
    uncorrected: int = 0  # autonomous steps that the teacher let pass since the previous input
    step_seconds: float = 0.0  # how long the robot's recent steps took, or 0 if that is not known


@dataclass(frozen=True)
class Decision:
    action: str | None
    confidence: float
    ask: bool
    reason: str  # confident, untaught, unfamiliar, torn, or a word from a gate of your own
    rival: str | None = None  # the second-best action


UNTAUGHT = Decision(None, 0.0, True, "untaught")


class Model(Protocol):
    """A fitted policy. It never changes, so one thread may use it while another fits the next."""

    def decide(self, state: State, autonomy: float) -> Decision:
        """Choose an action and whether to ask. `autonomy` runs from 0 (ask readily) to 1 (hardly ever)."""

    def predict(self, states: Sequence[State]) -> list[str]:
        """The best action for each state."""


class Method(Protocol):
    """Built as `Method(task, seed, **options)`."""

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        """Fit at least one lesson. Earlier calls may speed this up, but must not change its result."""


@dataclass(frozen=True)
class Context:
    """What a robot knows besides its state."""

    recent: Sequence[tuple[State, str]] = ()  # its last steps in this episode, oldest first
    queue: Sequence[str] = ()  # the other robots that are waiting for the teacher


NO_CONTEXT = Context()
RECENT_STEPS = 20


@dataclass(frozen=True)
class Moment:
    """What a gate of your own is given. It returns whether to ask, or the reason as a word."""

    task: Task
    state: State
    probabilities: Mapping[str, float]  # by action, the likeliest first
    autonomy: float
    lessons: Sequence[Lesson]
    recent: Sequence[tuple[State, str]]
    queue: Sequence[str]


def make_method(name: str, task: Task, seed: int, options: Mapping[str, Any] | None = None) -> Method:
    from cba_core.methods.growth.method import Growing

    return Growing(task, partial(_method, name, seed, options or {}))


def _method(name: str, seed: int, options: Mapping[str, Any], task: Task) -> Method:
    if task.pictures:
        from cba_core.methods.sight.model import Seeing
        from cba_core.methods.sight.projected import Projected

        own = name == "default" and not options
        return Seeing(task) if own else Projected(task, partial(_method, name, seed, options))
    method: Method = plugins.construct(plugins.load("method", name), task, seed, options=options)
    return method
