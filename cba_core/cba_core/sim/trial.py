"""Plays a test in a session's simulator, with the policies deployed as they would be if they were ready."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cba_core.config.session import Session
from cba_core.domain import Domain
from cba_core.kinds.values import State
from cba_core.method import Decision, Model
from cba_core.methods.trusted import TrustedModel
from cba_core.readiness.background import Progress
from cba_core.readiness.ledger import Test
from cba_core.records import Ending, Request, Step
from cba_core.robot.group import learning_policy
from cba_core.robot.policy import Policy, inline
from cba_core.sim.evaluation import Models, Played, assess, evaluation_world, play
from cba_core.storage.log import Log
from cba_core.teacher.referee import why_it_stood
from cba_core.teacher.spot_checks import AFTER_FAILURE, doubtful, standstills

_FIRST_STREAM = 1000  # clear of the streams of the benchmarks
_FIRST_BATCH, _LARGEST_BATCH, _MOST_ROBOTS = 4, 64, 500
_KEPT_STEPS = 200  # of each episode that went well


def fitted(
    session: Session, log: Log, policies: Mapping[str, Policy] | None = None
) -> dict[str, Model | None]:
    """Each robot's model, by `policies` if there are some that have fitted most of the log already."""
    policies = policies or {name: learning_policy(session, name) for name in session.policies}
    for policy in policies.values():
        policy.refresh(log, inline)
    return {robot: policies[session.policy_of(robot)].model for robot in session.names}


def trusted(models: Mapping[str, Model | None]) -> dict[str, Model | None]:
    """Robots that had one model still have, so that it decides for them all at once."""
    wrapped = {id(model): model and TrustedModel(model) for model in models.values()}
    return {robot: wrapped[id(model)] for robot, model in models.items()}


def play_test(
    session: Session, test: Test, log: Log, policies: Mapping[str, Policy] | None = None, draw: bool = False
) -> Iterator[Progress]:
    """Yields the test after each batch of episodes, and last as it has `ended`. `draw` gives spot checks scenes."""
    assert session.simulation
    domain, models = session.simulation, fitted(session, log, policies)
    failed: deque[tuple[int, Played]] = deque(maxlen=_LARGEST_BATCH)
    fine: deque[Sequence[Step]] = deque(maxlen=_LARGEST_BATCH)
    decisions = 0
    while not (test.passed or test.hopeless):
        yield Progress(test, decisions=decisions)
        first = len(test.endings)
        stream = _FIRST_STREAM + (test.revision * 1000 + test.number) * 10**6 + first
        played = assess(
            domain, trusted(models), session.seed, stream, _batch(domain, test), 1.0, keep=True
        ).episodes
        untaught = [Ending(first, (0.0,), "a robot had not been shown anything")]
        test = test.after(*[_ending(session, first + at, one) for at, one in enumerate(played)] or untaught)
        decisions += sum(len(episode.steps) for episode in played)
        failed += [(stream, episode) for episode in played if episode.success < 1]
        fine += [episode.steps[-_KEPT_STEPS:] for episode in played if episode.success >= 1]
    notes = list(dict.fromkeys(note for model in models.values() if model for note in model.notes))
    doubts = [] if test.passed else _doubts(session, [episode for _, episode in failed], fine, log)
    scenes = {doubt.id: _scene_of(doubt, session, trusted(models), failed) for doubt in doubts if draw}
    yield Progress(test, True, decisions, doubts, notes, scenes=scenes)


def _scene_of(doubt: Request, session: Session, models: Models, failed: Iterable[tuple[int, Played]]) -> str:
    """Drawing every step would cost more than the test, so the one episode is played again."""
    assert session.simulation
    wanted, scenes = (doubt.robot, doubt.state), list[str]()

    def met_it(episode: Played) -> bool:
        records: list[Step | Request] = [*episode.steps, *episode.standstills]
        return any((one.robot, one.state) == wanted for one in records)

    def watch(robot: str, state: State, _: Decision) -> None:
        if (robot, state) == wanted and not scenes and (scene := world.scene()):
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
    stood = played.standstills and played.success < 1
    why = why_it_stood(played.standstills[0]) if stood else played.why
    return Ending(number, tuple(played.runs) or (played.success,), why, bool(played.runs) and session.apart)


def _doubts(
    session: Session, failed: Sequence[Played], fine: Sequence[Sequence[Step]], log: Log
) -> list[Request]:
    def named(steps: Sequence[Step]) -> list[Step]:
        return [replace(step, policy=session.policy_of(step.robot)) for step in steps if not step.resting]

    stood = [replace(r, policy=session.policy_of(r.robot)) for episode in failed for r in episode.standstills]
    return standstills(stood, log) or doubtful(
        [named(episode.steps) for episode in failed],
        named([step for steps in fine for step in steps]),
        log,
        AFTER_FAILURE,
        "it did this in a test that went wrong",
    )
