"""Tests a session's policies in its simulator, deployed as they would be if they were ready."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cba_core.config.session import RobotSpec, Session
from cba_core.domain import Domain
from cba_core.method import Model
from cba_core.methods.chain import make_method
from cba_core.methods.trusted import TrustedModel
from cba_core.records import Request, Step
from cba_core.sim.evaluation import Played, assess
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.timeline import Timeline
from cba_core.teacher.readiness import Readiness, judge, overall, still_needed
from cba_core.teacher.spot_checks import AFTER_FAILURE, doubtful

_FIRST_STREAM = 1000  # clear of the streams of the benchmarks
# It gives up on a policy that looks too poor to pass within these many episodes and decisions.
_HOPELESS, _MOST_EPISODES, _MOST_DECISIONS = 0.95, 600, 250_000
_FIRST_BATCH, _LARGEST_BATCH = 4, 64


@dataclass(frozen=True)
class Trial:
    verdict: Readiness
    doubts: Sequence[Request] = ()  # spot checks, from the episodes that went wrong
    decisions: int = 0
    ended: bool = True

    def stands(self, log: Log) -> bool:
        """Answers that only confirm a ready policy leave it ready. Any lesson may mend one that is not."""
        changed = log.last_surprise if self.verdict.ready else max(log.changed.values(), default=0)
        return changed <= (self.verdict.revision or 0)


def simulator_of(session: Session) -> dict[str, Any] | None:
    """What a trial needs besides the store. A simulator says nothing of real robots, so they have none."""
    installed = type(session.domain) is str and session.simulated == session.names and not session.frozen
    if not (installed and session.simulation and session.simulation.virtual):
        return None
    robots = {robot.name: robot.driver_options for robot in session.robots}
    return {"domain": session.domain, "options": session.options, "robots": robots}


def stored_domain(store: Store) -> Domain | None:
    simulator, tasks, policies = store.get("simulator"), store.tasks(), store.get("robots")
    if not simulator:
        return None
    robots = (RobotSpec(r, driver_options=o, task=tasks[policies[r]]) for r, o in simulator["robots"].items())
    domain = Session(
        Path(), tuple(robots), domain=simulator["domain"], options=simulator["options"]
    ).simulation
    return domain if domain and domain.virtual else None


def _subject(store: Store) -> list[Any]:
    """All that a verdict depends on, besides the log."""
    return list(map(store.get, ("recipe", "tasks", "simulator")))


def keep_trial(store: Store, trial: Trial) -> None:
    store.set(trial={"subject": _subject(store), "verdict": asdict(trial.verdict)})


def stored_trial(store: Store, log: Log) -> Trial | None:
    kept = store.get("trial", {})
    trial = Trial(Readiness(**kept["verdict"])) if kept.get("subject") == _subject(store) else None
    return trial if trial and trial.stands(log) else None


def trial_of_store(store: Store, recipe: Mapping[str, Any]) -> Trial:
    log, domain, tasks = Log(store.entries()), stored_domain(store), store.tasks()
    policies = {robot: store.get("robots")[robot] for robot in domain.robots} if domain else {}
    method, seed, options = recipe["method"], recipe["seed"], recipe["method_options"]
    taught = {name: lessons for name in policies.values() if (lessons := log.lessons(name))}
    models = {name: make_method(method, tasks[name], seed, options).fit(own) for name, own in taught.items()}
    *_, trial = run_trial(domain, policies, models, log, seed)
    return trial


def trial_of_folder(folder: Path, recipe: Mapping[str, Any]) -> Trial:
    with Store.read(folder) as store:
        return trial_of_store(store, recipe)


def run_trial(
    domain: Domain | None,
    policies: Mapping[str, str],
    models: Mapping[str, Model | None],
    log: Log,
    seed: int,
) -> Iterator[Trial]:
    """Yields the trial so far after each batch of episodes, and last the one that has `ended`.

    `policies` names each robot's policy, and `models` holds those as fitted to the log.
    """
    verdict = Readiness(source="simulated", revision=log.revision)
    trusted = {name: TrustedModel(model) for name, model in models.items() if model}
    if domain is None or set(policies.values()) - set(trusted):
        yield Trial(verdict)
        return
    by_robot = {robot: trusted[policies[robot]] for robot in domain.robots}
    played: list[Played] = []
    decisions, taught = 0, max(log.changed.values())
    while not verdict.ready and len(played) < _MOST_EPISODES and decisions < _MOST_DECISIONS:
        yield Trial(verdict, (), decisions, ended=False)
        stream = _FIRST_STREAM + taught * _MOST_EPISODES + len(played)
        outcomes = [episode.success for episode in played]
        size = min(
            max(3 * len(played), _FIRST_BATCH), _LARGEST_BATCH, max(still_needed(outcomes, taught), 10)
        )
        played += assess(domain, by_robot, seed, stream, size, 1.0, keep=True).episodes
        decisions = sum(len(episode.steps) for episode in played)
        verdict = judge([episode.success for episode in played], taught, "simulated")
        if verdict.success < _HOPELESS - 1 / len(played):
            break
    notes = [note for model in models.values() if model for note in model.notes]
    missing, doubts = ([], []) if verdict.ready else _shortcomings(played, policies, log)
    yield Trial(replace(verdict, revision=log.revision, missing=missing + notes), doubts, decisions)


def _shortcomings(
    played: Sequence[Played], policies: Mapping[str, str], log: Log
) -> tuple[list[str], list[Request]]:
    """What is missing, in words and as spot checks."""
    failed, fine = ([e for e in played if (e.success < 1) == kind] for kind in (True, False))
    standstills = [request for episode in failed for request in episode.standstills]
    missing = [
        f"It fell short in {len(failed)} test episodes: answer the spot checks, and watch for mistakes."
    ]
    missing += [f"It stood still {len(standstills)} times."] * bool(standstills)

    def named(steps: Sequence[Step]) -> list[Step]:
        return [replace(step, policy=policies[step.robot]) for step in steps if not step.resting]

    stood = named([Step("", r.robot, "", r.state, r.suggestion) for r in standstills])
    doubts = doubtful([stood], (), log, AFTER_FAILURE, "it stood still here in a test") or doubtful(
        [named(episode.steps) for episode in failed],
        named([step for episode in fine[:_LARGEST_BATCH] for step in episode.steps[-200:]]),
        log,
        AFTER_FAILURE,
        "it did this in a test that went wrong",
    )
    return missing, doubts


def final_verdict(store: Store, recipe: Mapping[str, Any]) -> Readiness:
    """Runs the trial if the session has a simulator, and has not tried the policy as it now is."""
    log = Log(store.entries())
    trial = stored_trial(store, log) or (trial_of_store(store, recipe) if store.get("simulator") else None)
    return overall(log, store.tasks(), Timeline(store).tally.unaided, trial.verdict if trial else None)
