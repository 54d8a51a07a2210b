"""Full evaluations: of a policy at checkpoints while it is taught, and of a frozen one."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count, takewhile

from cba_core.config.session import Session
from cba_core.errors import InputError
from cba_core.frozen import frozen_policies
from cba_core.kinds.values import State
from cba_core.method import Decision
from cba_core.sim.offline import OfflineSession
from cba_core.sim.scripted_teacher import teacher_seconds
from cba_core.sim.simulated_test import fitted
from cba_core.sim.stopping_rule import report_on
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.summary import summarize
from cba_experiments.benchmarks.over_seeds import Result


def _usual_checkpoints() -> Iterator[int]:
    """Return checkpoints that are the same whatever the budget, so that any two curves can be paired."""
    yield 5
    yield from (step * 10**power for power in count() for step in (10, 15, 20, 30, 50, 70))


def learning_curve(session: Session, store: Store, checkpoints: Sequence[int]) -> Result:
    """Teach to the budget, whatever the success. Every checkpoint, and every method, meets the same episodes."""
    offline = OfflineSession(session, store)
    teaching = offline.teaching
    script = session.script
    budget = session.budget
    wanted = [*takewhile(lambda inputs: inputs < budget, checkpoints or _usual_checkpoints()), budget]
    curve: list[Result] = []
    for checkpoint in [inputs for inputs in wanted if inputs >= teaching.log.inputs]:
        if not curve or curve[-1]["inputs"] == curve[-1]["checkpoint"]:
            _teach_to(offline, checkpoint)
            tally = teaching.timeline.tally
            figures = summarize(teaching.log, tally, teaching.timeline.time) | {"wrong_steps": tally.wrong}
            figures["teacher_seconds"] = teacher_seconds(script, teaching.log, teaching.tasks)
            figures |= report_on(session, fitted(session, teaching.log, offline.group.policies))
        curve.append({"checkpoint": checkpoint} | figures)
    if not curve:
        raise InputError(
            f"start_from gives {teaching.log.inputs} inputs, which is past the budget of {budget}"
        )
    teaching.timeline.save()
    return figures | {"curve": curve}


def _teach_to(offline: OfflineSession, inputs: int) -> None:
    """Teach up to the checkpoint, or until the session's patience has run out."""
    log = offline.teaching.log
    teaching = offline.teaching
    given = log.inputs
    episode = teaching.control.episode
    while log.inputs < inputs and teaching.control.episode - episode <= teaching.session.script.patience:
        offline.step(examine=False)
        if log.inputs > given:
            given = log.inputs
            episode = teaching.control.episode


def score_frozen(session: Session) -> Result:
    """Agreement is over the steps that the policy takes when it always acts."""
    acceptable = session.acceptable
    actions = {a: {"steps": 0, "agreed": 0} for task in session.policies.values() for a in task.actions}

    def compare(robot: str, state: State, decision: Decision) -> None:
        if robot in session.skills:
            return
        accepted = acceptable(robot, state)
        task = session.tasks[robot]
        counts = actions[task.action(accepted[0]).name]
        counts["steps"] += 1
        counts["agreed"] += task.accepts(accepted, decision.choice)

    if session.simulation is None:
        raise InputError("a frozen policy is scored in a simulated domain, and this session has none")
    with closing(session.simulation):
        models = fitted(session, Log((), session.first_settings), frozen_policies(session))
        figures = report_on(session, models, compare)
    agreed, steps = (sum(counts[key] for counts in actions.values()) for key in ("agreed", "steps"))
    shares = {f"agreement.{a}": c["agreed"] / c["steps"] if c["steps"] else None for a, c in actions.items()}
    return figures | {"agreement": agreed / max(steps, 1), **shares, "actions": actions}
