"""What a learning method is: a pure function from lessons to a model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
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
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)
    detail: str = ""

    @property
    def choice(self) -> Choice | None:
        """The action with its values."""
        return Choice(self.action, self.parameters) if self.action else None

    def as_given(self, task: Task, state: Any) -> "Decision":
        """Return the decision as a program gets it: a place is a list, and an object its index in `state`."""
        if not (task.points_at_things and self.choice):
            return self
        rival = self.rival and task.choice_given(self.rival, state)
        return replace(self, parameters=task.values_given(self.choice, state), rival=rival)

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
    """What a robot knows besides its state.

    Args:
        recent: Its last steps in this episode, oldest first, each as a state and the choice that it made there.
        queue: The names of the other robots that are waiting for the teacher.
    """

    recent: Sequence[tuple[State, Choice]] = ()
    queue: Sequence[str] = ()

    def through(self, convert: Callable[[Sequence[State]], Sequence[State]]) -> "Context":
        """Return the context for a model that gets its states as `convert` makes them."""
        return Context(_Converted(self.recent, convert), self.queue) if self.recent else self


class _Converted(Sequence[tuple[State, Choice]]):
    """Converts past states only when they are read. A model seldom reads them, and it costs more than a decision."""

    def __init__(
        self, steps: Sequence[tuple[State, Choice]], convert: Callable[[Sequence[State]], Sequence[State]]
    ) -> None:
        self._steps = steps
        self._convert = convert
        self.choices: Sequence[Choice] = choices_in(steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[at:][0]
        steps = self._steps[at]
        return list(zip(self._convert([s for s, _ in steps]) if steps else (), self.choices[at], strict=True))


def choices_in(steps: Sequence[tuple[State, Choice]]) -> Sequence[Choice]:
    """Return the choices in a context's recent `steps`, without converting their states."""
    return steps.choices if isinstance(steps, _Converted) else [choice for _, choice in steps]


NO_CONTEXT = Context()
RECENT_STEPS = 40


@dataclass(frozen=True)
class Moment:
    """What a gate of your own is given. The gate returns whether to ask, or the reason to ask as a word.

    Args:
        task: Describes the state and the actions as the model gets them, so a list or an angle is a few numbers.
        state: The value of each of that task's features, in their order.
        probabilities: The model's belief in each action, with the likeliest first.
        autonomy: From 0, at which the teacher wants to be asked readily, to 1.
        lessons: All that the model was taught, oldest first.
        recent: The robot's last 40 steps in this episode, oldest first, each as a state and a choice.
        queue: The names of the other robots that are waiting for the teacher.
    """

    task: Task
    state: State
    probabilities: Mapping[str, float]
    autonomy: float
    lessons: Sequence[Lesson]
    recent: Sequence[tuple[State, Choice]]
    queue: Sequence[str]


class Model:
    """A fitted policy. It never changes, so one thread may use it while another fits the next.

    A plugin's model may be any object with `decide` and `predict`. To see a robot's `Context` too, subclass this
    and define `decide_all` and `predict`.
    """

    @property
    def notes(self) -> tuple[str, ...]:
        """What the fit has found out about the teaching, in sentences."""
        return ()

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        """Return a decision for each state.

        Args:
            states: One state for each robot that is to decide.
            autonomy: From 0, which asks readily, to 1, which hardly ever asks.
            contexts: What each of those robots knows besides its state.
        """
        raise NotImplementedError

    def predict(self, states: Sequence[State]) -> list[Choice]:
        """Return the best choice for each of `states`, whether or not it would ask there."""
        raise NotImplementedError

    def decide(self, state: State, autonomy: float) -> Decision:
        """Return the decision of a robot that has no past.

        Args:
            state: The value of each of the task's features, in their order.
            autonomy: From 0, which asks readily, to 1, which hardly ever asks.
        """
        return self.decide_all([state], autonomy, [NO_CONTEXT])[0]

    def beliefs(self, state: State) -> dict[str | None, float]:
        """Return its confidence in each choice in `state`. A model that knows only its best choice gives that."""
        decision = self.decide(state, DEFAULT_AUTONOMY)
        return {decision.choice: decision.confidence}


class Wrapper(Model):
    """A model around another, which it keeps as `model`. It hands on every call, with the states from `convert`.

    A subclass defines only what it changes. If its `model` can be None, it must decide by itself then.
    """

    model: Any

    def convert(self, states: Sequence[State]) -> Sequence[State]:
        """Return `states` in the form that the inner model takes."""
        return states

    @property
    def notes(self) -> tuple[str, ...]:
        return getattr(self.model, "notes", ())

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        pasts = [context.through(self.convert) for context in contexts]
        return self.model.decide_all(self.convert(states), autonomy, pasts)

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return self.model.predict(self.convert(states))

    def beliefs(self, state: State) -> dict[str | None, float]:
        return self.model.beliefs(self.convert([state])[0])


class Taught(Wrapper):
    """A model that brings the task with which it was taught, and so the rules that were stated then."""

    taught: Task


def layers(model: Model) -> Iterator[Model]:
    """Yield a model, and then each that lies inside it."""
    yield model
    if isinstance(model, Wrapper) and model.model is not None:
        yield from layers(model.model)


def with_states(
    lessons: Sequence[Lesson], convert: Callable[[Sequence[State]], Sequence[State]]
) -> list[Lesson]:
    """Return `lessons` with the states that `convert` makes of theirs."""
    states = convert([lesson.state for lesson in lessons])
    return [replace(lesson, state=state) for lesson, state in zip(lessons, states, strict=True)]


class Method(Protocol):
    """Fits lessons to a model. A plugin is built as `Method(task, seed, **options)`.

    It gets numbers and plain actions. Lists, angles, pictures and rules are dealt with before it, and so are actions
    with values, unless its class sets `takes_values = True`.

    Args:
        task: Describes its lessons: a feature for each number in a state, and the actions to choose from.
        seed: The seed of all that is random in a fit.
        options: The session's `method_options`, which are checked against its own keyword arguments.
    """

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        """Return the model for `lessons`, of which there is at least one, oldest first.

        Earlier calls may speed this up, but must not change its result. It may raise `errors.TooFewLessons`, and
        the robots then go on asking.
        """
