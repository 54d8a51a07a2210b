"""Builds a method from a model and a gate, either of which its options may replace."""

import inspect
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

from cba_core import plugins
from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.errors import USERS_FAULTS, InputError, about, unknown
from cba_core.kinds.values import State
from cba_core.method import Context, Lesson, Moment
from cba_core.methods.column_task import as_task
from cba_core.methods.examples import Examples
from cba_core.methods.gated import Gate, GatedModel, Predictor
from cba_core.methods.schema import Schema
from cba_core.task import Task

# Each is imported only when it is used, since most need scikit-learn.
MODELS = {
    "committee": "default.model:CommitteeModel",
    "svm": "baselines.svm:SvmModel",
    "gmm": "baselines.gmm:GmmModel",
    "extra_trees": "baselines.ensemble:ExtraTreesModel",
    "sklearn": "baselines.estimator:EstimatorModel",
}
GATES = {
    "doubt": "default.gate:DoubtGate",
    "automatic": "baselines.gates:AutomaticGate",
    "agreement": "baselines.gates:AgreementGate",
    "unfamiliar": "baselines.gates:UnfamiliarGate",
    "threshold": "baselines.gates:ThresholdGate",
}


class ModelPart(ABC):
    """Fits the half of a method that says how likely each action is. It is built as `Part(schema, seed, **options)`."""

    @abstractmethod
    def fit(self, examples: Examples) -> Predictor: ...

    def fit_some(self, examples: Examples, chosen: Array) -> Predictor:
        """Fit the labels of only the `chosen` lessons, for cross-validation."""
        return self.fit(Examples(examples.schema, list(compress(examples.lessons, chosen))))


class GatePart(ABC):
    """Fits the half of a method that says whether to ask. It is built as `Part(schema, seed, **options)`."""

    @abstractmethod
    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> Gate: ...


class ModelAndGate:
    """Fits a model, and then a gate for it.

    A subclass names its own `model` and `gate`. Each other option goes to the parts that take it.
    """

    model: str
    gate: str
    takes_schema = True

    def __init__(
        self, schema: Schema, seed: int, model: Any = None, gate: Any = None, **options: Any
    ) -> None:
        self._schema = schema
        parts = _model(self.model if model is None else model), _gate(self.gate if gate is None else gate)
        taken = [list(_options(part)) for part in parts]
        if strangers := [key for key in options if key not in taken[0] + taken[1]]:
            raise InputError(unknown("option", strangers[0], ["model", "gate", *taken[0], *taken[1]]))
        self._model, self._gate = (
            plugins.construct(
                part, schema, seed, options={key: options[key] for key in keys if key in options}
            )
            for part, keys in zip(parts, taken, strict=True)
        )

    @classmethod
    def options(cls) -> dict[str, inspect.Parameter]:
        """Return the options that its own model and gate take."""
        return _options(_model(cls.model)) | _options(_gate(cls.gate))

    def fit(self, lessons: Sequence[Lesson]) -> GatedModel:
        examples = Examples(self._schema, lessons)
        predictor = self._model.fit(examples)
        return GatedModel(predictor, self._gate.fit(examples, predictor, self._model))


def _options(part: Any) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(part).parameters.items())[2:])


def _own(path: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{path}")


def _model(model: Any) -> Any:
    if type(model) is str and model in MODELS:
        return _own(MODELS[model])
    return partial(_own(MODELS["sklearn"]), classifier=model)


def _gate(gate: Any) -> Any:
    if type(gate) is str:
        if gate not in GATES:
            raise InputError(unknown("gate", gate, GATES) + "; or FILE.py:NAME in a session file")
        return _own(GATES[gate])
    with about("gate"):
        function = plugins.load("gate", gate) if isinstance(gate, str) else gate
        if not callable(function) or not (
            parameters := list(inspect.signature(function).parameters.values())
        ):
            raise InputError(f"expected a function that takes a moment, got {function!r}")
    part = partial(FunctionGate, function)
    # Its options are the function's own keyword arguments.
    first = list(inspect.signature(part).parameters.values())[:2]
    part.__signature__ = inspect.Signature(first + parameters[1:])  # type: ignore[attr-defined]
    return part


class FunctionGate(GatePart):
    """Makes a gate of a user's function, which takes a `Moment`."""

    def __init__(self, function: Callable[..., Any], schema: Schema, seed: int, /, **options: Any) -> None:
        self._function = function
        self._task = as_task(schema)
        self._options = options

    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> Gate:
        return _UsersGate(
            self._function, self._options, self._task, predictor.actions, tuple(examples.lessons)
        )


@dataclass(frozen=True, eq=False)
class _UsersGate:
    """Calls a user's function on each state, and turns its answer into a reason."""

    function: Callable[..., Any]
    options: Mapping[str, Any]
    task: Task
    actions: tuple[str, ...]
    lessons: Sequence[Lesson]

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        rows = zip(states, beliefs.tolist(), contexts, strict=True)
        return [self._reason(state, belief, autonomy, context) for state, belief, context in rows]

    def _reason(self, state: State, belief: list[float], autonomy: float, context: Context) -> str:
        chances = dict.fromkeys(self.task.actions, 0.0) | dict(zip(self.actions, belief, strict=True))
        ranked = dict(sorted(chances.items(), key=lambda item: -item[1]))
        moment = Moment(self.task, state, ranked, autonomy, self.lessons, context.recent, context.queue)
        name = getattr(self.function, "__name__", "the gate")
        try:
            answer = self.function(moment, **self.options)
        except USERS_FAULTS as error:
            raise InputError(f"{name} failed on {self.task.named(state)}: {error!r}") from error
        # A forgotten `return` must not pass for confidence.
        if answer is None:
            raise InputError(
                f"{name} returned None on {self.task.named(state)}; expected True to ask, or False"
            )
        return (answer if isinstance(answer, str) else "unsure") if answer else Reason.CONFIDENT
