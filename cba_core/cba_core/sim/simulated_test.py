"""Plays a test in a session's simulator, with the policies deployed as they would be if they were ready."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from cba_core.config.session import Session
from cba_core.domain import Domain
from cba_core.kinds.values import State
from cba_core.method import Decision, Model
from cba_core.methods.bold import BoldModel
from cba_core.readiness.background import Progress
from cba_core.readiness.ledger import Test
from cba_core.records import Ending, Request, Step
from cba_core.robot.group import learning_policy
from cba_core.robot.policy import Policy, inline
from cba_core.sim.careless import careless_play_passes
from cba_core.sim.evaluation import Models, Played, assess, evaluation_world, play
from cba_core.skills import skill_policies
from cba_core.storage.log import Log
from cba_core.teacher.spot_checks import AFTER_FAILURE, doubtful, standstills

Record = TypeVar("Record", Step, Request)
_FIRST_STREAM = 1000  # clear of the streams of the benchmarks
_FIRST_BATCH = 4
_LARGEST_BATCH = 64
_MOST_ROBOTS = 500
_MOST_UNBEGUN = 200  # episodes that are over before they begin, beyond ten for each one that counts
_KEPT_STEPS = 200  # of each episode that went well


def fitted(
    session: Session, log: Log, policies: Mapping[str, Policy] | None = None
) -> dict[str, Model | None]:
    """Return the model of each robot and taught skill, by `policies` if those have fitted most of the log."""
    policies = policies or {name: learning_policy(session, name) for name in session.policies}
    if not policies.keys() >= session.skills.keys():
        policies = {**policies, **skill_policies(session)}
    for policy in policies.values():
        policy.refresh(log, inline)
    return {robot: policies[session.policy_of(robot)].model for robot in (*session.names, *session.skills)}


def as_tested(models: Models) -> dict[str, Model | None]:
    """Return the models as a test runs them. Robots that shared one still do, so it decides for all at once."""
    bold = {id(model): model and BoldModel(model) for model in models.values()}
    return {robot: bold[id(model)] for robot, model in models.items()}


def as_deployed(session: Session, models: Models, test: Test, log: Log) -> dict[str, Model | None]:
    """Return the models as they run once they have passed the test."""
    deployed = {session.policy_of(robot): model for robot, model in models.items()}
    for policy, task in session.taught.items():
        if (model := deployed[policy]) and (region := test.covered(policy, task, log)):
            deployed[policy] = BoldModel(model, partial(region.contains, task))
    return {robot: deployed[session.policy_of(robot)] for robot in models}


def play_test(
    session: Session,
    test: Test,
    log: Log,
    policies: Mapping[str, Policy] | None = None,
    draw: bool = False,
    on_failure: Callable[[Played], None] | None = None,
) -> Iterator[Progress]:
    """Yields the test after each batch of episodes, and last as it has `ended`.

    `draw` gives spot checks scenes. A frozen policy is no bolder than it is deployed.
    """
    assert session.simulation
    domain = session.simulation
    models = fitted(session, log, policies)
    failed: deque[tuple[int, Played]] = deque(maxlen=_LARGEST_BATCH)
    fine: deque[Sequence[Step]] = deque(maxlen=_LARGEST_BATCH)
    decisions = episodes = 0
    first_stream = _FIRST_STREAM + (test.revision * 1000 + test.number) * 10**6
    while not (test.passed or test.hopeless):
        yield Progress(test, decisions=decisions)
        stream = first_stream + episodes
        played = assess(
            domain,
            models if session.frozen else as_tested(models),
            session.seed,
            stream,
            _batch(domain, test),
            None if session.frozen and session.when_unsure == "act" else 1.0,
            keep=True,
            side_by_side=domain.tested_side_by_side,
        ).episodes
        endings = [_ending(session, episodes + at, one) for at, one in enumerate(played)]
        test = test.after(*endings or [Ending(episodes, (0.0,), "a robot had not been shown anything")])
        test = test.having_met(session, [one.steps for one in played if any(one.attempts)])
        episodes += len(played) or 1
        if episodes > _MOST_UNBEGUN + 10 * len(test.endings):
            test = replace(test, flaw="its episodes were over before they began. Check what ends an episode")
        decisions += sum(len(episode.steps) for episode in played)
        for episode in played:
            if min(episode.attempts, default=1) < 1:
                failed.append((stream, episode))
                if on_failure:
                    on_failure(episode)
        fine += [episode.steps[-_KEPT_STEPS:] for episode in played if min(episode.attempts, default=0) >= 1]
    if test.passed and careless_play_passes(
        domain, session.seed, first_stream + episodes, test.ready.success
    ):
        test = replace(
            test, flaw="careless actions succeed as often as the target asks. Check what counts as a success"
        )
    notes = list(dict.fromkeys(note for model in models.values() if model for note in model.notes))
    if not test.passed and domain.advice:
        notes.insert(0, domain.advice)
    doubts = [] if test.passed else _doubts(session, [episode for _, episode in failed], fine, log)
    scenes = {doubt.id: _scene_of(doubt, session, as_tested(models), failed) for doubt in doubts if draw}
    yield Progress(test, True, decisions, doubts, notes, scenes=scenes)


def _scene_of(doubt: Request, session: Session, models: Models, failed: Iterable[tuple[int, Played]]) -> str:
    """Drawing every step would cost more than the test, so the one episode is played again."""
    assert session.simulation
    wanted = (doubt.robot, doubt.state)
    scenes = list[str]()

    def met_it(episode: Played) -> bool:
        records: list[Step | Request] = [*episode.steps, *episode.standstills]
        return any((one.robot, one.state) == wanted for one in records)

    def watch(robot: str, state: State, _: Decision) -> None:
        if (
            robot in (doubt.robot, doubt.policy)
            and state == doubt.state
            and not scenes
            and (scene := world.scene())
        ):
            scenes.append(scene.to_json())

    stream, episode = next(pair for pair in failed if met_it(pair[1]))
    world = evaluation_world(session.simulation, session.seed, stream, episode.number)
    next(play(session.simulation, models, [world], 1.0, watch))
    return "".join(scenes)


def _batch(domain: Domain, test: Test) -> int:
    """Batches grow, but hold no more episodes than a pass needs."""
    needed = math.ceil(test.left * len(test.endings) / len(test.scores)) if test.endings else _FIRST_BATCH
    largest = min(_LARGEST_BATCH, _MOST_ROBOTS // len(domain.robots))
    return max(min(max(3 * len(test.endings), _FIRST_BATCH), largest, needed), 1)


def _ending(session: Session, number: int, played: Played) -> Ending:
    return Ending(number, tuple(played.attempts), played.why, played.apart and session.apart)


def with_policy(session: Session, record: Record) -> Record:
    """Return a record of an evaluation under the name that its policy has in the session."""
    return replace(record, policy=session.policy_of(session.decider(record)))


def _doubts(
    session: Session, failed: Sequence[Played], fine: Sequence[Sequence[Step]], log: Log
) -> list[Request]:
    def named(steps: Sequence[Step]) -> list[Step]:
        return [with_policy(session, step) for step in steps if not step.resting]

    stood = [with_policy(session, request) for episode in failed for request in episode.standstills]
    return standstills(stood, log) or doubtful(
        [named(episode.steps) for episode in failed],
        named([step for steps in fine for step in steps]),
        log,
        AFTER_FAILURE,
        "it did this in a test that went wrong",
    )
