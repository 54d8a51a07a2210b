"""Keeps a model in step with the log."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cba_core.errors import TooFewLessons
from cba_core.kinds.values import State
from cba_core.method import NO_CONTEXT, UNTAUGHT, Context, Decision, Lesson, Model, Taught, layers
from cba_core.methods.bold import BoldModel, Where, everywhere
from cba_core.methods.chain import Chain
from cba_core.methods.region import Region
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.statements import Statement

# Runs a slow job somewhere, then gives its result to a callback on the caller's own thread.
Worker = Callable[[Callable[[], Any], Callable[[Any], None]], None]


def inline(job: Callable[[], Any], done: Callable[[Any], None]) -> None:
    done(job())


class Policy:
    """One fit serves every robot of the process that has this policy."""

    def __init__(self, name: str, method: Chain | None, model: Model | None = None) -> None:
        """With no method, the policy is frozen at the given model."""
        self.name = name
        self.model = model
        self.revision = 0  # of the log that the model was fitted to
        self.fitting = False
        self.bold: Where | None = None  # where it runs as it does in a test, if anywhere
        self._tested: tuple[bool, str] = False, ""
        self._method = method
        self._taught: tuple[Sequence[Lesson], Sequence[Statement]] | None = None
        self._planned = (-1, 1)

    @property
    def taught(self) -> Task | None:
        """The task in its frozen file, if it has one."""
        frozen = layers(self.model) if self.model and self._method is None else ()
        return next((layer.taught for layer in frozen if isinstance(layer, Taught)), None)

    def refresh(self, log: Log, worker: Worker, max_new: int = 1) -> None:
        """Start a refit if one is due. Lessons are taken in whole batches of `max_new`."""
        self._follow_tests(log)
        if self.fitting:
            return
        plan = (max(log.changed.get(self.name, 0), log.restated), max_new)
        revision = log.revision
        if self._method is None or plan == self._planned:
            self.revision = revision
            return
        method = self._method
        lessons = self._lessons(log, method.task)
        taught = lessons[: len(lessons) - len(lessons) % max_new], list(log.said(method.task.name).values())

        def adopt(model: Model | None) -> None:
            self.model = model
            self.revision = revision
            self.fitting = False
            self._taught = taught
            self._planned = plan

        if taught == self._taught:
            adopt(self.model)
        elif not taught[0]:
            adopt(self._fit(method, *taught))  # rules alone take no time
        else:
            self.fitting = worker is not inline
            worker(lambda: self._fit(method, *taught), adopt)

    def _lessons(self, log: Log, task: Task) -> list[Lesson]:
        return log.lessons(self.name, task)

    def _fit(self, method: Chain, lessons: Sequence[Lesson], said: Sequence[Statement]) -> Model | None:
        try:
            return method.fit(lessons, said)
        except TooFewLessons:
            return None

    def _follow_tests(self, log: Log) -> None:
        tested = testing, region = log.test > 0, log.tested_region(self.name)
        if self._method is None or tested == self._tested:
            return
        self._tested = tested
        if testing:
            self.bold = everywhere
        elif region:
            self.bold = partial(Region.from_plain(json.loads(region)).contains, self._method.task)
        else:
            self.bold = None

    def decide(self, state: State, autonomy: float, context: Context = NO_CONTEXT) -> Decision:
        return self.decide_all([state], autonomy, [context])[0]

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        if self.model is None:
            return [UNTAUGHT] * len(states)
        model = BoldModel(self.model, self.bold) if self.bold else self.model
        return model.decide_all(states, autonomy, contexts)
