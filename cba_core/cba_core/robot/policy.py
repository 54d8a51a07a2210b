"""Keeps a model in step with the log."""

from collections.abc import Callable, Sequence
from typing import Any

from cba_core.method import UNTAUGHT, Decision, Lesson, Method, Model
from cba_core.storage.log import Log
from cba_core.task import State

# Runs a slow job somewhere, then gives its result to a callback on the caller's own thread.
Worker = Callable[[Callable[[], Any], Callable[[Any], None]], None]


def inline(job: Callable[[], Any], done: Callable[[Any], None]) -> None:
    done(job())


class Policy:
    """One fit serves every robot of the process that has this policy."""

    def __init__(self, name: str, method: Method | None, model: Model | None = None) -> None:
        """With no method, the policy is frozen at the given model."""
        self.name = name
        self.model = model
        self.revision = 0  # of the log that the model was fitted to
        self.fitting = False
        self._method = method
        self._lessons: Sequence[Lesson] = ()
        self._planned = (0, 1)

    def refresh(self, log: Log, worker: Worker, max_new: int = 1) -> None:
        """Start a refit if one is due. Lessons are taken in whole batches of `max_new`."""
        if self.fitting:
            return
        plan, revision = (log.changed.get(self.name, 0), max_new), log.revision
        if self._method is None or plan == self._planned:
            self.revision = revision
            return
        self._planned = plan
        method, lessons = self._method, log.lessons(self.name)
        lessons = lessons[: len(lessons) - len(lessons) % max_new]

        def adopt(model: Model | None) -> None:
            self.model, self.revision, self._lessons, self.fitting = model, revision, lessons, False

        if lessons == self._lessons or not lessons:
            adopt(self.model if lessons else None)
        else:
            self.fitting = True
            worker(lambda: method.fit(lessons), adopt)

    def decide(self, state: State, autonomy: float) -> Decision:
        return self.model.decide(state, autonomy) if self.model else UNTAUGHT
