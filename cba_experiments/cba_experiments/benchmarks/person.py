"""What teaching costs the modelled person, and people with habits."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from cba_core.config.session import Session
from cba_core.config.session_file import merged
from cba_core.readiness.ledger import Test
from cba_core.sim.evaluation import assess
from cba_core.sim.offline import OfflineSession
from cba_core.sim.scripted_teacher import teacher_seconds, watching_seconds
from cba_core.sim.simulated_test import as_deployed, as_tested, fitted
from cba_core.sim.stopping_rule import REPORTING_STREAM, STOPPING_STREAM
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_experiments.benchmarks.over_seeds import Result
from cba_experiments.benchmarks.teaching import scripted_session
from cba_sim.beacon import Beacon

DEPLOYED_EPISODES = 100


def to_ready(name: str, seed: int, **overrides: Any) -> Result:
    """Teach until the session says "ready", and until hidden tests of `success` and `success_alone` pass."""
    offline = OfflineSession(_session(name, seed, overrides))
    return _course(offline, ("success", "alone", "ready"))


def to_ready_only(name: str, seed: int, episodes: int, **overrides: Any) -> Result:
    """Teach until "ready" with no hidden test, and then score the policy as deployed on so many `episodes`."""
    return _course(OfflineSession(_session(name, seed, overrides)), ("ready",), episodes)


def with_no_simulator(name: str, seed: int, **overrides: Any) -> Result:
    """Teach until "ready" as on real robots, where each test is made in the session's own episodes."""
    return _course(OfflineSession(_session(name, seed, overrides | {"simulated": False})), ("ready",))


def to_success(name: str, seed: int, **overrides: Any) -> Result:
    return _course(OfflineSession(_session(name, seed, overrides)), ("success",))


def rule_changed(name: str, swapped: Sequence[str], seed: int, **overrides: Any) -> Result:
    """Teach the rule, and then teach it again to robots that have as many lessons with two actions swapped."""
    first = OfflineSession(_session(name, seed, overrides))
    before = _course(first, ("success",))["inputs.success"]
    other = dict(zip(swapped, reversed(swapped), strict=True))
    store = Store.in_memory()
    for revision, label in enumerate(first.teaching.log.standing(), 1):
        name = f"old{revision}"
        action = other.get(label.action, label.action)
        store.append(
            replace(label, revision=revision, input_id=name, ref=name, action=action, predicted="", time=0.0)
        )
    again = _course(OfflineSession(_session(name, seed + 10**6, overrides), store), ("success",))
    return {"converged": again["converged"], "ratio": (again["inputs.success"] - before) / before}


def always_looks_right(state: Mapping[str, float]) -> list[str]:
    """Teach seven beacon robots with a habit that breaks the declared mirror symmetry."""
    wanted = _beacon().acceptable("", tuple(state.values()))
    return ["Right" if action == "Search" else action for action in wanted]


@cache
def _beacon() -> Beacon:
    return Beacon([f"robot{number}" for number in range(7)])


def _session(name: str, seed: int, overrides: Mapping[str, Any]) -> Session:
    return scripted_session(name, seed, "", merged({"script": {"person": True}}, overrides))


def _course(offline: OfflineSession, goals: Collection[str], episodes: int = DEPLOYED_EPISODES) -> Result:
    """Return the inputs and the teacher's seconds at which each goal was reached, or else at the budget."""
    teaching = offline.teaching
    rule = offline.stopping_rule
    log = teaching.log
    open_ = set(goals)
    examined = teaching.log.inputs
    result: Result = {}

    def reach(goals: Collection[str]) -> None:
        for goal in open_ & set(goals):
            open_.remove(goal)
            result[f"inputs.{goal}"] = log.inputs
            result[f"seconds.{goal}"] = teacher_seconds(teaching.session.script, log, teaching.tasks)
            result[f"watching.{goal}"] = watching_seconds(
                teaching.session.script, log, teaching.tasks, teaching.timeline.time
            )

    while open_ and not rule.exhausted:
        offline.step(examine=False)
        # Also where only success is measured, since the tests lead to spot checks.
        rule.pursue_verdict()
        ready = rule.readiness.verdict.ready
        if ready and "ready" in open_ and (passed := rule.readiness.passed):
            reach(["ready"])
            result["success_alone"] = _deployed(offline, passed, episodes) if episodes else None
        # The inputs of a good policy may never grow enough for another exam.
        due = ready or rule.exhausted or log.inputs >= math.ceil(examined * teaching.session.script.growth)
        if open_ - {"ready"} and due and log.inputs > examined:
            examined = log.inputs
            reach(_passed(offline, open_))
    verdicts = {"converged": "success" not in open_, "ready": "success_alone" in result}
    script = teaching.session.script
    budget = teaching.session.budget
    for goal in open_:
        result[f"inputs.{goal}"] = max(log.inputs, budget)
        result[f"seconds.{goal}"] = max(teacher_seconds(script, log, teaching.tasks), budget * script.seconds)
        result[f"watching.{goal}"] = watching_seconds(script, log, teaching.tasks, teaching.timeline.time)
    return (
        result
        | verdicts
        | {"wrong_autonomous": teaching.timeline.tally.wrong / (teaching.timeline.tally.judged or 1)}
    )


def _passed(offline: OfflineSession, goals: Collection[str]) -> list[str]:
    """Return the hidden tests. That of `success_alone` deploys the policy as if it were known to be ready."""
    session = offline.teaching.session
    assert session.simulation
    models = as_tested(fitted(session, offline.teaching.log, offline.group.policies))
    passed = []
    target = session.script.target
    for goal, autonomy in (("alone", 1.0), ("success", None)):
        if goal in goals:
            score = assess(
                session.simulation, models, session.seed, STOPPING_STREAM, None, autonomy, None, target
            )
            passed += [goal] * (score.success >= target)
            if not score.asked:  # then the other test would be the same
                return ["alone", "success"] if passed and autonomy else passed
    return passed


def _deployed(offline: OfflineSession, passed: Test, episodes: int) -> float:
    session = offline.teaching.session
    log = Log(offline.teaching.log.entries[: passed.revision])
    assert session.simulation
    models = as_deployed(session, fitted(session, log, offline.group.policies), passed, log)
    return assess(
        session.simulation,
        models,
        session.seed,
        REPORTING_STREAM,
        episodes,
        session.autonomy,
        side_by_side=session.simulation.tested_side_by_side,
    ).success
