"""How often a session says "ready" of robots that are just below the target, under a teacher who tries to make it.

python -m cba_experiments.benchmarks.false_ready --sessions 1000

The robots are synthetic, and everything that hears them is the teacher node's own. The teacher stops or gives
up each episode that goes badly, marks the rest as good, teaches, and tests again.
"""

import json
from itertools import count
from pathlib import Path

import click
import numpy as np

from cba_core.config.session import RobotSpec, Session
from cba_core.enums import Activity, Mark, SettingKey, StopCommand, Switch
from cba_core.readiness.examiner import Examiner
from cba_core.records import Request, Status, Step
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState
from cba_core.terminal.progress import tracked

_TASK = Task([Feature("x")], ["go"])
_INTERRUPTIONS = (StopCommand.STOP_ALL, StopCommand.PAUSE, StopCommand.NEW_EPISODE)


def ever_ready(seed: int, success: float, tests: int = 20) -> bool:
    """Return whether a session of 1 to 3 robots is ever ready, if each run succeeds with the chance `success`."""
    rng = np.random.default_rng(seed)
    serials = count()
    robots = tuple(RobotSpec(f"r{n}", "hardware", task=_TASK) for n in range(1 + seed % 3))
    teaching = TeachingState(Session(Path("session.yaml"), robots), Store.in_memory())
    recorder = InputRecorder(teaching)
    log = teaching.log
    examiner = Examiner(teaching, recorder)
    for robot in robots:
        teaching.hear_status(Status(robot.name, "boot", Activity.ACTING))

    def episode() -> bool:
        teaching.command(StopCommand.RELEASE)
        teaching.command(StopCommand.RESUME)
        for robot in robots:
            name = f"{robot.name}-boot-{next(serials)}"
            number = teaching.control.episode
            teaching.hear_step(Step(name, robot.name, "task", (0.0,), "go", 1, log.revision, episode=number))
        if not (well := bool((rng.random(len(robots)) < success).all())):
            teaching.command(_INTERRUPTIONS[rng.integers(3)])
            teaching.advance(1)
        recorder.configure("", "", SettingKey.MARK, Mark.GOOD)
        return well

    for _ in range(tests):
        teaching.hear_request(request := Request(f"r0-boot-{next(serials)}", "r0", "task", (rng.random(),)))
        recorder.demonstrate("", request.id, "go")
        recorder.configure("", "", SettingKey.TEST, Switch.ON)
        patience = 1 + rng.integers(2)  # the bad episodes after which the teacher begins again
        while log.test and patience:
            patience -= not episode()
        if examiner.verdict.ready:
            return True
        recorder.configure("", "", SettingKey.TEST, Switch.OFF)
    return False


@click.command()
@click.option("--sessions", default=1000, show_default=True)
@click.option("--success", default=0.899, show_default=True, help="The true chance that a run succeeds.")
def main(sessions: int, success: float) -> None:
    ready = sum(ever_ready(seed, success) for seed in tracked(range(sessions), "Sessions", sessions, "run"))
    click.echo(json.dumps({"sessions": sessions, "ready": ready}))


if __name__ == "__main__":
    main()
