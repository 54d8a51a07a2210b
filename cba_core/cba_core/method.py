"""What a learning method is: a pure function from lessons to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.choice import Choice

DEFAULT_AUTONOMY = 0.5


@dataclass(frozen=True)
class Lesson:
    """One input from the teacher, as a method learns from it.

    Args:
        state: The value of each of the task's features, in their order.
        action: What the robot should do there. It may be given as text.
        correction: Whether the robot had acted alone there, and wrongly.
        uncorrected: How many steps the teacher had watched and let pass since the previous input.
        step_seconds: How long the robot's recent steps took, or 0 if that is not known.
        share: Its share of one input, if a symmetry has made several lessons of that.
    """

    state: State
    action: Choice
    correction: bool = False
    uncorrected: int = 0
    step_seconds: float = 0.0
    share: float = 1.0

    def __post_init__(self) -> None:
        if type(self.action) is not Choice:
            object.__setattr__(self, "action", Choice.parse(str(self.action)))


@dataclass(frozen=True)
class Decision:
    """What a policy would do in a state, and whether it asks the teacher first.

    Args:
        action: The name of the best action, or None if it knows none that the rules allow.
        confidence: Its belief in that action, from 0 to 1.
        ask: Whether the robot should stand still and ask.
        reason: Why it asks or acts. A gate of your own may give any word.
        rival: The second-best choice.
        parameters: The action's values, if it takes any.
        detail: Why it asks, where the reason alone does not say.
    """

    action: str | None
    confidence: float
    ask: bool
    reason: str
    rival: Choice | None = None
    parameters: Mapping[str, float] = field(default_factory=dict, hash=False)
    detail: str = ""

    @property
    def choice(self) -> Choice | None:
        """The action with its values."""
        return Choice(self.action, self.parameters) if self.action else None

    @classmethod
    def of(
        cls, choice: Choice | None, confidence: float, ask: bool, reason: str, detail: str = ""
    ) -> "Decision":
        """Return a decision for a choice, with no rival."""
        if choice is None:
            return cls(None, confidence, ask, reason, detail=detail)
        return cls(choice.action, confidence, ask, reason, None, dict(choice.values), detail)


UNTAUGHT = Decision(None, 0.0, True, Reason.UNTAUGHT)


@dataclass(frozen=True)
class Context:
    """What a robot knows besides its state."""

    recent: Sequence[tuple[State, Choice]] = ()  # its last steps in this episode, oldest first
    queue: Sequence[str] = ()  # the other robots that are waiting for the teacher

    def through(self, convert: Callable[[Sequence[State]], Sequence[State]]) -> "Context":
        """For a model that gets its states in another form."""
        return Context(_Converted(self.recent, convert), self.queue) if self.recent else self


class _Converted(Sequence[tuple[State, Choice]]):
    """A model seldom looks at past states, and converting them would cost many times what a decision does."""

    def __init__(
        self, steps: Sequence[tuple[State, Choice]], convert: Callable[[Sequence[State]], Sequence[State]]
    ) -> None:
        self._steps, self._convert = steps, convert
        self.choices: Sequence[Choice] = choices_in(steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[at:][0]
        steps = self._steps[at]
        return list(zip(self._convert([s for s, _ in steps]) if steps else (), self.choices[at], strict=True))


def choices_in(steps: Sequence[tuple[State, Choice]]) -> Sequence[Choice]:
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
    recent: Sequence[tuple[State, Choice]]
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

    def predict(self, states: Sequence[State]) -> list[Choice]:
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

    def predict(self, states: Sequence[State]) -> list[Choice]:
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
