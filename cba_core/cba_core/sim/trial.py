"""Tests a stored session's policies in its simulator, deployed as they would be if they were ready."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.config.session import RobotSpec, Session
from cba_core.method import Decision, make_method
from cba_core.robot.policy import TrustedModel
from cba_core.sim.evaluation import assess
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.timeline import Timeline
from cba_core.task import State
from cba_core.teacher.readiness import Readiness, judge, overall

_FIRST_STREAM = 1000  # clear of the streams of the benchmarks
# It gives up on a policy that looks too poor to pass within these many episodes and decisions.
_HOPELESS, _MOST_EPISODES, _MOST_DECISIONS = 0.93, 600, 400_000
_FIRST_BATCH, _LARGEST_BATCH = 5, 40


def simulator_of(session: Session) -> dict[str, Any] | None:
    """What a trial needs besides the store. A simulator says nothing of real robots, so they have none."""
    installed = type(session.domain) is str and session.simulated == session.names and not session.frozen
    if not (installed and session.simulation and session.simulation.virtual):
        return None
    robots = {robot.name: robot.driver_options for robot in session.robots}
    return {"domain": session.domain, "options": session.options, "robots": robots}


def subject(store: Store, log: Log) -> list[Any]:
    """All that a trial's verdict depends on."""
    return [max(log.changed.values(), default=0), *map(store.get, ("recipe", "tasks", "simulator"))]


def stored_trial(store: Store, log: Log) -> Readiness | None:
    kept = store.get("trial", {})
    return Readiness(**kept["verdict"]) if kept.get("subject") == subject(store, log) else None


def run_trial(store: Store, recipe: Mapping[str, Any]) -> dict[str, Any]:
    """The value to store as `trial`."""
    log, simulator, tasks, policies = (
        Log(store.entries()),
        store.get("simulator"),
        store.tasks(),
        store.get("robots"),
    )
    about = subject(store, log)
    robots = (RobotSpec(r, driver_options=o, task=tasks[policies[r]]) for r, o in simulator["robots"].items())
    domain = Session(
        Path(), tuple(robots), domain=simulator["domain"], options=simulator["options"]
    ).simulation
    lessons = {policies[robot]: log.lessons(policies[robot]) for robot in simulator["robots"]}
    if not (domain and domain.virtual and all(lessons.values())):
        return {"subject": about, "verdict": asdict(Readiness(source="simulated"))}
    method, seed, options = recipe["method"], recipe["seed"], recipe["method_options"]
    fitted = {
        n: TrustedModel(make_method(method, tasks[n], seed, options).fit(own)) for n, own in lessons.items()
    }
    models = {robot: fitted[policies[robot]] for robot in domain.robots}
    asks: Counter[bool] = Counter()

    def watch(robot: str, state: State, decision: Decision) -> None:
        asks[decision.ask] += 1

    outcomes: list[float] = []
    verdict = Readiness()
    while not verdict.ready and len(outcomes) < _MOST_EPISODES and asks.total() < _MOST_DECISIONS:
        stream = _FIRST_STREAM + about[0] * _MOST_EPISODES + len(outcomes)
        size = min(max(len(outcomes), _FIRST_BATCH), _LARGEST_BATCH)
        outcomes += assess(domain, models, seed, stream, size, 1.0, watch).episodes
        verdict = judge(outcomes, about[0], "simulated")
        if verdict.success < _HOPELESS - 1 / len(outcomes):
            break
    return {
        "subject": about,
        "verdict": asdict(replace(verdict, missing=_missing(verdict, outcomes, asks[True]))),
    }


def _missing(verdict: Readiness, outcomes: list[float], standstills: int) -> list[str]:
    if verdict.ready:
        return []
    missing = [
        f"It fell short in {np.count_nonzero(np.less(outcomes, 1))} test episodes: watch for mistakes."
    ]
    return missing + [f"It stood still {standstills} times, in states unlike any shown."] * bool(standstills)


def trial_of_folder(folder: Path, recipe: Mapping[str, Any]) -> dict[str, Any]:
    with Store.read(folder) as store:
        return run_trial(store, recipe)


def final_verdict(store: Store, recipe: Mapping[str, Any]) -> Readiness:
    """Runs the trial if the session has a simulator, and has not tried the policy as it now is."""
    log, trial = Log(store.entries()), None
    if store.get("simulator"):
        trial = stored_trial(store, log) or Readiness(**run_trial(store, recipe)["verdict"])
    return overall(log, store.tasks(), Timeline(store).tally.unaided, trial)
