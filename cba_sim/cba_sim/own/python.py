"""`domain: python`: the body is a class that the session file names."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from cba_core.config.user_code import load_object
from cba_core.errors import InputError, about
from cba_core.task import Task
from cba_sim.own.bodies import Body, SeparateBodies


class PythonBodies(SeparateBodies):
    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        folder: Path,
        body: str = "",
        seconds: float = 0.5,
        max_steps: int = 500,
    ) -> None:
        super().__init__(robots, tasks, seconds, max_steps)
        if set(robots) - set(tasks):
            raise InputError("needs a 'task' that lists the body's features and actions")
        with about("options.body"):
            self._body = load_object(body, folder)

    def body(self, robot: str, rng: np.random.Generator) -> Body:
        body: Body = self._body(rng)
        return body
