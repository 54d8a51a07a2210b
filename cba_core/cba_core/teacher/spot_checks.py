"""States that are offered to the teacher while no robot is asking. No robot waits for the answer."""

import hashlib
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.values import State, Unrecorded, is_number, numbers
from cba_core.records import Ending, Request, Step
from cba_core.storage.entries.lessons import Correction
from cba_core.storage.field_record import Standstill
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.feature import Feature

AFTER_FAILURE = 3  # checks at a time: the next failure is a better guide than a fourth guess
_MOST_STATES = 2000  # of each kind, which bounds the time of a choice
_FIRST_ROUTINE = (
    100  # steps alone until a routine check; the gap doubles while the answers confirm the policy
)
_CATEGORIES = 6  # a feature with fewer whole values is taken for categories
_SURE = 0.02  # even a step that it was sure of may be wrong
_LAST = 8  # a mistake often ends its episode, so the last step counts this much more
_LATEST, _ALIKE = 10, 0.2  # the inputs whose mistakes are traced to a lesson, and how near that must be
_WHY: dict[str, str] = {Reason.BLOCKED: "was blocked", Reason.FAILED: "failed"}


class SpotChecks:
    """Picks checks from misleading lessons, the field record and failed episodes, and routine ones on real robots."""

    def __init__(
        self, standstills: Sequence[Standstill], tasks: Mapping[str, Task], robots: Mapping[str, str]
    ):
        self._robots = robots
        self._tasks = tasks
        self._field = {}
        for standstill in standstills:
            learners = [robot for robot, policy in robots.items() if policy == standstill.policy]
            learners = learners or list(robots)  # It is of a taught skill.
            robot = standstill.robot if standstill.robot in learners else learners[0]
            state = tasks[standstill.policy].check_state(standstill.state)
            times = "once" if standstill.times == 1 else f"{standstill.times} times"
            detail = f"in the field it {_WHY.get(standstill.reason, 'was unsure')} here {times}"
            name = repr((standstill.policy, sorted(standstill.state.items())))
            request = _check(
                "field", name, Step("", robot, standstill.policy, state, standstill.action), detail
            )
            self._field[request] = standstill.weight
        self.suggested: Sequence[Request] = ()
        self._suggested_at = math.inf
        self._skipped: set[str] = set()
        self._next: tuple[int, Request | None] = -1, None
        self._alone: deque[Step] = deque(maxlen=_MOST_STATES)
        self._fine: deque[Step] = deque(maxlen=_MOST_STATES)
        self._unsurprised = 0, 0  # the revision of the last surprise, and the steps since

    def next(self, log: Log) -> Request | None:
        if self._next[0] != log.revision:
            field = self._open(self._field, log)
            best = [field[index] for index in _choose(field, [self._field[r] for r in field], log, 1)]
            misleading = filter(None, [_misleading(log, self._robots, self._tasks)])
            self._next = (
                log.revision,
                next(iter(self._open([*misleading, *best, *self._unanswered(log)], log)), None),
            )
        return self._next[1]

    def _unanswered(self, log: Log) -> Iterator[Request]:
        """Yield the suggested checks, but none whose world the teacher has been asked about since the test began."""
        for check in self.suggested:
            features = self._tasks[check.policy].features
            newer = (
                one for one in log.standing(check.policy)[-_LATEST:] if one.revision > self._suggested_at
            )
            if not any(_is_same_world(features, one.state, check.state) for one in newer):
                yield check

    def _open(self, checks: Iterable[Request], log: Log) -> list[Request]:
        return [one for one in checks if one.id not in log.labels and one.id not in self._skipped]

    def skip(self, id: str) -> None:
        if self._next[1] and self._next[1].id == id:
            self._skipped.add(id)
            self._next = -1, None

    def suggest(self, requests: Sequence[Request], revision: float = math.inf) -> None:
        """These replace the earlier suggestions. If they come from a test, `revision` is that of its policy."""
        self.suggested, self._suggested_at = requests, revision
        self._next = (-1, None)

    def hear(self, step: Step, log: Log, routine: bool) -> None:
        """Take a step that a robot chose itself."""
        self._alone.append(step)
        since, steps = self._unsurprised
        steps = steps + 1 if since == log.last_surprise else 1
        self._unsurprised = log.last_surprise, steps
        if routine and steps % _FIRST_ROUTINE == 0 and (steps // _FIRST_ROUTINE).bit_count() == 1:
            self.suggest(doubtful([list(self._alone)[-steps:]], (), log, 1, "it handled this alone"))

    def end_episode(self, ending: Ending, corrected: bool, stood: Sequence[Request], log: Log) -> None:
        """A failure that nobody corrected holds a mistake that nobody saw."""
        if stood:
            self.suggest(standstills(stood, log))
        elif ending.success >= 1:
            self._fine.extend(self._alone)
        elif ending.runs and self._alone and not corrected:
            detail = "it did this in an episode that went wrong"
            self.suggest(doubtful([self._alone], self._fine, log, AFTER_FAILURE, detail))
        self._alone.clear()


def _is_same_world(features: Sequence[Feature], one: State, other: State) -> bool:
    values = zip(features, one, other, strict=True)
    return all(
        mine == theirs or f.gap(mine, theirs) <= f.kind.tolerance(mine, 0) for f, mine, theirs in values
    )


def _misleading(log: Log, robots: Mapping[str, str], tasks: Mapping[str, Task]) -> Request | None:
    """Return a lesson that led to a mistake right beside it. It may be a slip, an old rule or the last word before a
    threshold, and only the teacher knows which. So it is asked once more, and never dropped unasked."""
    for mistake in reversed(log.standing()[-_LATEST:]):
        was_sure = isinstance(mistake, Correction) or mistake.ref.startswith("check-")
        if not was_sure or log.foreseen(mistake) or robots.get(mistake.robot) != mistake.policy:
            continue
        lessons = log.standing(mistake.policy)[-_MOST_STATES:]
        states = [lesson.state for lesson in lessons]
        agree = tasks[mistake.policy].agree
        blamed = [
            agree(one.action, mistake.predicted or None) and one.revision < mistake.revision
            for one in lessons
        ]
        gaps = np.where(blamed, _gaps(states, [mistake.state])[0], np.inf)
        old = lessons[gaps.argmin()]
        whole = not any(isinstance(value, Unrecorded) for value in old.state)
        if gaps.min() < _ALIKE and whole and states.count(old.state) == 1:
            step = Step(old.ref, mistake.robot, old.policy, old.state, old.action)
            return _check("check", old.ref, step, "an earlier lesson, which led to a mistake close by")
    return None


def standstills(requests: Sequence[Request], log: Log) -> list[Request]:
    steps = [Step(one.id, one.robot, one.policy, one.state, one.suggestion) for one in requests]
    return doubtful([steps], (), log, AFTER_FAILURE, "it stood still here in a test")


def doubtful(
    episodes: Sequence[Sequence[Step]], fine: Sequence[Step], log: Log, count: int, detail: str
) -> list[Request]:
    """Return the likeliest mistakes: unsure steps that are far from every lesson and from all that went `fine`."""
    weighed = [
        ((_SURE + 1 - step.confidence) * (1 + _LAST * 0.5**back), step)
        for steps in episodes
        for robot in sorted({step.robot for step in steps})
        for back, step in enumerate(step for step in reversed(steps) if step.robot == robot)
    ]
    weighed = sorted(weighed, key=lambda pair: -pair[0])[:_MOST_STATES]
    weights = np.array([weight for weight, _ in weighed])
    suspects = [step for _, step in weighed]
    fine = sorted(fine, key=lambda step: (step.robot, *filter(is_number, step.state)))[
        :: len(fine) // _MOST_STATES + 1
    ]
    for kind in set(map(_kind, suspects)) if fine else ():
        own = [index for index, step in enumerate(suspects) if _kind(step) == kind]
        known = [step.state for step in fine if _kind(step) == kind]
        weights[own] *= _gaps([suspects[index].state for index in own], known)[0]
    chosen = (suspects[index] for index in _choose(suspects, weights, log, count))
    return [_check("check", repr((s.policy, s.state, log.last_surprise)), s, detail) for s in chosen]


def _kind(step: Step) -> tuple[str, str]:
    """Return a step's policy and its action, whatever values that was given."""
    return step.policy, step.action.partition("(")[0]


def _choose(
    states: Sequence[Request | Step], weights: Sequence[float] | Array, log: Log, count: int
) -> list[int]:
    """Choose states in turn, each by its weight times its distance from the lessons and the earlier choices."""
    policies = np.array([one.policy for one in states])
    gaps = np.zeros(len(states))
    points: dict[str, Array] = {}
    for policy in set(policies.tolist()):
        lessons = [entry.state for entry in log.standing(policy)[-_MOST_STATES:]]
        own = [one.state for one in states if one.policy == policy]
        gaps[policies == policy], points[policy] = _gaps(own, lessons)
    chosen: list[int] = []
    while len(chosen) < min(count, len(states)):
        # A state that has its lesson comes last, but is still asked: the lesson may have been a slip.
        scores = np.multiply(weights, gaps + 1e-3)
        scores[chosen] = -1
        chosen.append(best := int(scores.argmax()))
        same = policies == policies[best]
        others = points[policies[best]]
        gaps[same] = np.minimum(gaps[same], np.linalg.norm(others - others[same[:best].sum()], axis=1))
    return chosen


def _gaps(states: Sequence[State], known: Sequence[State]) -> tuple[Array, Array]:
    """Return how far each state is from the nearest known one, and the states on the scale that was used."""
    every = _flat([*states, *known])
    spans = np.ptp(every, axis=0).clip(1e-12)
    # Neighbouring categories are as different as any.
    every = (every - every[0]) / np.where((every % 1 == 0).all(axis=0) & (spans < _CATEGORIES), 1, spans)
    points = every[: len(states)]
    return np.sqrt(squared_distances(points, every[len(states) :]).min(axis=1, initial=1)), points


def _flat(states: Sequence[State]) -> Array:
    """Return the numbers of each state, with those of its points. A list has no fixed columns, and is left out."""
    points = [at for at, x in enumerate(states[0]) if all(_is_point(state[at]) for state in states)]
    return np.hstack([numbers(states), *(np.array([state[at] for state in states]) for at in points)])


def _is_point(value: object) -> bool:
    return isinstance(value, tuple) and len(value) > 0 and isinstance(value[0], float)


def _check(kind: str, name: str, step: Step, detail: str) -> Request:
    id_ = f"{kind}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    request = Request(
        id_, step.robot, step.policy, step.state, step.action, reason=Reason.SPOT_CHECK, detail=detail
    )
    return replace(request, decision_id=step.id)
