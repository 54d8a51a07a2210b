"""What a learning method is: a pure function from lessons to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.action import as_text

DEFAULT_AUTONOMY = 0.5
CONFIDENT, TORN, UNFAMILIAR, CIRCLING = "confident", "torn", "unfamiliar", "circling"
STATED, FORBIDDEN = "stated", "forbidden"  # a rule says what to do; a rule is against what it would do


@dataclass(frozen=True)
class Lesson:
    """One input from the teacher."""

    state: State
    action: str  # with its values, if it has parameters: `drive(steer=0.4)`
    correction: bool = False
    uncorrected: int = 0  # autonomous steps that the teacher let pass since the previous input
    step_seconds: float = 0.0  # how long the robot's recent steps took, or 0 if that is not known
    share: float = 1.0  # of one input, if a symmetry has made several lessons of it


@dataclass(frozen=True)
class Decision:
    action: str | None
    confidence: float
    ask: bool
    reason: str  # confident, untaught, unfamiliar, torn, or a word from a gate of your own
    rival: str | None = None  # the second-best choice
    parameters: Mapping[str, float] = field(
        default_factory=dict, hash=False
    )  # the action's values, if it has any
    detail: str = ""  # why it asks, where the reason alone does not say

    @property
    def choice(self) -> str | None:
        """The action with its values, as text."""
        return self.action and as_text(self.action, self.parameters)


UNTAUGHT = Decision(None, 0.0, True, "untaught")


@dataclass(frozen=True)
class Context:
    """What a robot knows besides its state."""

    recent: Sequence[tuple[State, str]] = ()  # its last steps in this episode, oldest first
    queue: Sequence[str] = ()  # the other robots that are waiting for the teacher

    def through(self, convert: Callable[[Sequence[State]], Sequence[State]]) -> "Context":
        """For a model that gets its states in another form."""
        return Context(_Converted(self.recent, convert), self.queue) if self.recent else self


class _Converted(Sequence[tuple[State, str]]):
    """A model seldom looks at past states, and converting them would cost many times what a decision does."""

    def __init__(
        self, steps: Sequence[tuple[State, str]], convert: Callable[[Sequence[State]], Sequence[State]]
    ) -> None:
        self._steps, self._convert = steps, convert
        self.choices: Sequence[str] = choices_in(steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[at:][0]
        steps = self._steps[at]
        return list(zip(self._convert([s for s, _ in steps]) if steps else (), self.choices[at], strict=True))


def choices_in(steps: Sequence[tuple[State, str]]) -> Sequence[str]:
    return steps.choices if isinstance(steps, _Converted) else [choice for _, choice in steps]


NO_CONTEXT = Context()
RECENT_STEPS = 40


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


class Model:
    """A fitted policy. It never changes, so one thread may use it while another fits the next.

    A plugin's model may be any object with `decide` and `predict`.
    """

    @property
    def notes(self) -> tuple[str, ...]:
        """What the fit has found out about the teaching, in sentences."""
        return ()

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        """For each state, an action and whether to ask. `autonomy` runs from 0 (ask readily) to 1 (hardly ever)."""
        raise NotImplementedError

    def predict(self, states: Sequence[State]) -> list[str]:
        """The best choice for each state."""
        raise NotImplementedError

    def decide(self, state: State, autonomy: float) -> Decision:
        return self.decide_all([state], autonomy, [NO_CONTEXT])[0]

    def beliefs(self, state: State) -> dict[str | None, float]:
        """Its confidence in each action that it can tell of."""
        decision = self.decide(state, DEFAULT_AUTONOMY)
        return {decision.choice: decision.confidence}


class Converting(Model):
    """Hands each state, in another form, to the next `model`."""

    model: Model

    def convert(self, states: Sequence[State]) -> Sequence[State]:
        raise NotImplementedError

    @property
    def notes(self) -> tuple[str, ...]:
        return self.model.notes

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        pasts = [context.through(self.convert) for context in contexts]
        return self.model.decide_all(self.convert(states), autonomy, pasts)

    def predict(self, states: Sequence[State]) -> list[str]:
        return self.model.predict(self.convert(states))


def with_states(
    lessons: Sequence[Lesson], convert: Callable[[Sequence[State]], Sequence[State]]
) -> list[Lesson]:
    states = convert([lesson.state for lesson in lessons])
    return [replace(lesson, state=state) for lesson, state in zip(lessons, states, strict=True)]


class Method(Protocol):
    """Built as `Method(task, seed, **options)`."""

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        """Fit at least one lesson. Earlier calls may speed this up, but must not change its result."""


Build = Callable[[Task], Method]
