"""From lessons to a decision. Each link prepares the lessons and states for the next, if the task needs it to."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from cba_core import plugins
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import State
from cba_core.method import Build, Context, Decision, Lesson, Method, Model
from cba_core.methods.circles import AnglesAsCircles
from cba_core.methods.columns import InColumns
from cba_core.methods.growth.method import Growing
from cba_core.methods.mirroring import Mirrored
from cba_core.methods.objects.lists import find_lists
from cba_core.methods.sight.model import Seeing, pictures_in
from cba_core.methods.stated.method import Stating
from cba_core.methods.thinning import Thinned
from cba_core.task import Task
from cba_core.task.choice import Choice


def make_method(name: str, task: Task, seed: int, options: Mapping[str, Any] | None = None) -> Stating:
    chosen = _Chosen(name, seed, options or {})
    links: list[Callable[..., Method]] = [
        Growing,  # completes the lessons from before the task gained a feature
        _mirroring,  # adds each lesson's images, if a symmetry is of lists, angles or real values
        _thinning,  # keeps a few hundred lessons, if they are slow to learn from
        chosen.in_terms,  # says of each list of objects what best explains the lessons
        _on_circles,  # turns each angle into a point on a circle
        chosen.in_columns,  # turns the other values that the method cannot take into numbers
        chosen.with_values,  # turns actions with real values into a few plain ones, and adds the values
    ]
    build: Build = chosen.method  # a model and its gate, or a whole method from a plugin
    for link in reversed(links):
        build = partial(link, build=build)
    return Stating(task, build)  # leaves out what rules decide, and adds the defined features


def _link(path: str) -> Callable[[Task, int, Build], Method]:
    """Imported only when it is used, since it needs scipy and a frozen policy must not."""
    link: Callable[[Task, int, Build], Method] = pkgutil.resolve_name(f"{__package__}.{path}")
    return link


def _mirroring(task: Task, build: Build) -> Method:
    unfoldable = task.parameters or any(feature.each or feature.kind.period for feature in task.features)
    return Mirrored(task, build) if task.symmetries and unfoldable else build(task)


def _on_circles(task: Task, build: Build) -> Method:
    has_angles = any(feature.kind.period for feature in task.features)
    return AnglesAsCircles(task, build) if has_angles else build(task)


def _thinning(task: Task, build: Build) -> Method:
    return Thinned(task, build(task)) if task.heavy else build(task)


@dataclass(frozen=True)
class _Chosen:
    name: str
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def whole(self) -> bool:
        """`default` has its own ways with pictures and objects, unless the options name a model or a gate."""
        return self.name == "default" and not self.options.keys() & {"model", "gate"}

    def in_terms(self, task: Task, build: Build) -> Method:
        if not self.whole or not find_lists(task)[1]:
            return build(task)
        return _link("objects.method:FindingTerms")(task, self.seed, build)

    def with_values(self, task: Task, build: Build) -> Method:
        if not task.parameters or getattr(plugins.load("method", self.name), "takes_values", False):
            return build(task)
        return _link("values.method:WithValues")(task, self.seed, build)

    def in_columns(self, task: Task, build: Build) -> Method:
        seen = pictures_in(task) if self.whole and not task.parameters else ()
        places = [at for at in task.not_numbers if at not in seen]
        return InColumns(task, places, build) if places else build(task)

    def method(self, task: Task) -> Method:
        factory = plugins.load("method", self.name)
        if pictures_in(task):
            self._refuse_changed(factory.options())
            return Seeing(task)
        method = plugins.construct(factory, task, self.seed, options=self.options)
        return method if type(method).__module__.startswith(f"{__package__}.") else _Plugin(task, method)

    def _refuse_changed(self, usual: Mapping[str, inspect.Parameter]) -> None:
        for key, value in self.options.items():
            if key not in usual:
                raise InputError(unknown("option", key, ["model", "gate", *usual]))
            if (tuple(value) if isinstance(value, list) else value) != usual[key].default:
                raise InputError(
                    f"{key}: this option is for the committee, which does not look at pictures. Leave it out, or "
                    "add 'model: committee' to give the committee each picture as a few numbers"
                )


@dataclass(frozen=True)
class _Plugin:
    """A whole method of the user's own, whose models need only `decide` and `predict`."""

    task: Task
    method: Any

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return _PluginModel(self.task, self.method.fit(lessons))


@dataclass(frozen=True, eq=False)
class _PluginModel(Model):
    """Makes choices of the text that a user's model gives."""

    task: Task
    model: Any

    @property
    def notes(self) -> tuple[str, ...]:
        return getattr(self.model, "notes", ())

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        if getattr(type(self.model), "decide_all", Model.decide_all) is Model.decide_all:
            decisions = [self.model.decide(state, autonomy) for state in states]
        else:
            decisions = self.model.decide_all(states, autonomy, contexts)
        return [replace(one, rival=self.task.parse(one.rival)) if one.rival else one for one in decisions]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [choice and self.task.parse(choice) for choice in self.model.predict(states)]
