"""A session's tests. Each is declared before it is seen, and all share one risk."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, reduce
from itertools import groupby
from operator import or_
from typing import Any

from cba_core.config.session import Ready, Session
from cba_core.enums import EvidenceSource
from cba_core.errors import Failure
from cba_core.kinds.values import State, state_from_plain, state_to_plain
from cba_core.methods.region import Region
from cba_core.readiness.bound import share_of_risk, still_needed, wealth
from cba_core.records import Ending, Step
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.feature import Feature

_SIMULATORS = (EvidenceSource.BACKGROUND, EvidenceSource.LIVE, EvidenceSource.ROS_SIMULATOR)
_NOISE = 0.01  # of a feature's range
_KEPT = 6
_PATIENCE = 15  # times the episodes of a flawless first test


@dataclass(frozen=True)
class Test:
    source: EvidenceSource
    subject: Mapping[str, str]  # a digest of each thing that was tested, besides the lessons
    revision: int  # of the log
    ready: Ready
    risk: float
    number: int = 0  # among the session's tests
    endings: tuple[Ending, ...] = ()
    under_way: bool = False  # robots have set off, so the episode counts even if nothing more is heard of it
    regions: Mapping[str, Region] = field(default_factory=dict)  # by policy: where its good episodes went
    courses: tuple[str, ...] = ()  # a digest of each different episode, until there are two
    flaw: str = ""  # why its episodes prove nothing, if the simulator has shown that

    def after(self, *endings: Ending) -> "Test":
        """An ending replaces an earlier one of the same episode."""
        known = {ending.episode: ending for ending in (*self.endings, *endings) if ending.runs}
        return replace(self, endings=tuple(known.values()), under_way=False)

    def having_met(self, session: Session, episodes: Iterable[Iterable[Step]]) -> "Test":
        """Return the test with the steps of some more episodes that went well."""
        courses = dict.fromkeys(self.courses)
        states: dict[str, list[State]] = defaultdict(list)
        for episode in episodes:
            steps = sorted(episode, key=lambda step: step.robot)
            if len(courses) < 2 and self.source == EvidenceSource.ROS_SIMULATOR:
                courses[_rough_course(session, steps, next(iter(courses), ""))] = None
            elif len(courses) < 2:
                courses[_course(session, steps)] = None
            for step in steps:
                if step.robot in session.tasks:
                    states[session.policy_of(session.decider(step))].append(step.state)
        regions = dict(self.regions)
        for policy, met in states.items():
            region = Region.around(session.taught[policy], met)
            regions[policy] = regions[policy] | region if policy in regions else region
        return replace(self, regions=regions, courses=tuple(courses))

    def covered(self, policy: str, task: Task, log: Log) -> Region | None:
        """Return where this test and the policy's lessons have been."""
        regions = [self.regions[policy]] if policy in self.regions else []
        if taught := [entry.state for entry in log.standing(policy)]:
            regions.append(Region.around(task, taught))
        return reduce(or_, regions) if regions else None

    @cached_property
    def scores(self) -> list[float]:
        """Runs that may depend on each other give one score between them."""
        if self.ready.of == "team":
            return [float(ending.success >= 1) for ending in self.endings]
        return [x for ending in self.endings for x in (ending.scores if ending.apart else [ending.success])]

    @cached_property
    def left(self) -> int:
        # It takes two episodes to see whether a simulator's episodes differ.
        least = 2 - len(self.endings) if self.source in _SIMULATORS else 0
        return max(still_needed(self.scores, self.ready.success, self.risk), least)

    @property
    def proves_nothing(self) -> str:
        """Why its episodes are no evidence, however many of them succeed."""
        flawless = all(score == 1 for score in self.scores)
        if self.source in _SIMULATORS and not self.left and flawless and len(self.courses) == 1:
            return "every episode was the same. Let the simulator vary how they begin"
        return self.flaw

    @property
    def passed(self) -> bool:
        return not self.left and not self.proves_nothing

    @property
    def hopeless(self) -> bool:
        """It has failed at over half the rate that the target allows, or has too far to go even if no more fail."""
        count = len(self.scores)
        target = self.ready.success
        longest = _PATIENCE * still_needed([], target, share_of_risk(0, False))
        too_many_failures = count - sum(self.scores) > 1 + count * (1 - target) / 2
        too_long = count + self.left > longest + 1
        return not self.passed and (too_many_failures or too_long or bool(self.proves_nothing))

    @property
    def follows_a_loss(self) -> bool:
        """Whether an earlier test has used up some of the risk, which makes this one longer."""
        return self.risk < share_of_risk(0, self.source == EvidenceSource.BACKGROUND)

    @property
    def spent(self) -> bool:
        """One that ends with no loss hands its share of the risk on to the next."""
        return wealth(self.scores, self.ready.success) < -1e-9


class Ledger:
    def __init__(self, store: Store) -> None:
        kept = store.get("tests", {})
        self.tests = list(map(_from_plain, kept.get("newest", ())))
        self._spent: dict[str, int] = kept.get("spent", {"background": 0, "live": 0})  # by older tests
        self._store = store

    def declare(
        self, source: EvidenceSource, subject: Mapping[str, str], log: Log, ready: Ready, kept: bool = True
    ) -> Test:
        """Return the next test.

        One that will not be `kept` cannot be counted, so the log's length tells it from others.
        """
        background = source == EvidenceSource.BACKGROUND
        spent = self._spent[_pool(source)] + sum(
            t.spent for t in self.tests if _pool(t.source) == _pool(source)
        )
        spent += log.revision if background and (spent or not kept) else 0
        number = self.tests[-1].number + 1 if self.tests else 0
        return Test(source, subject, log.revision, ready, share_of_risk(spent, background), number)

    def keep(self, test: Test) -> None:
        """Add a test, or bring it up to date."""
        self.tests = list(({known.number: known for known in self.tests} | {test.number: test}).values())
        if len(self.tests) > _KEPT:
            # A pass is kept while it is the newest, since undoing a lesson may bring it back.
            best = max((known.number for known in self.tests if known.passed), default=None)
            oldest = self.tests.pop(int(self.tests[0].number == best))
            self._spent[_pool(oldest.source)] += oldest.spent
        with suppress(Failure):  # the next write saves it all
            self._store.set(tests={"newest": list(map(_to_plain, self.tests)), "spent": self._spent})


def _course(session: Session, steps: Sequence[Step]) -> str:
    """Return a digest that episodes share if they differ only by a little noise."""
    steps = [step for step in steps if step.robot in session.tasks]
    actions = [(step.robot, session.task_in(step).action(step.action).name) for step in steps]
    states = [list(map(_rounded, session.task_in(step).features, step.state)) for step in _samples(steps)]
    return hashlib.sha256(repr((actions, states)).encode()).hexdigest()[:16]


def _rough_course(session: Session, steps: Sequence[Step], first: str) -> str:
    """Return the states of an episode, or the `first` episode's if they are much the same.

    Over ROS, the timing of messages makes even equal episodes differ by a step or two.
    """
    samples = _samples(steps)
    then = [state_from_plain(state) for state in json.loads(first or "[]")]
    is_same = len(then) == len(samples) and all(
        len(state) == len(step.state) and feature.gap(before, now) <= feature.kind.tolerance(before, 0.0)
        for state, step in zip(then, samples, strict=True)
        for feature, before, now in zip(session.task_in(step).features, state, step.state, strict=False)
    )
    return first if first and is_same else json.dumps([state_to_plain(step.state) for step in samples])


def _samples(steps: Sequence[Step]) -> list[Step]:
    by_robot = [list(own) for _, own in groupby(steps, lambda step: step.robot)]
    return [own[at] for own in by_robot for at in (0, len(own) // 2, -1)]


def _rounded(feature: Feature, value: Any) -> Any:
    if feature.each:
        return [list(map(_rounded, feature.each, row)) for row in value]
    # The offset keeps round numbers, at which episodes often begin, away from the edges.
    if feature.point:
        return tuple(math.floor(x / _NOISE + 0.37) for x in value)
    return math.floor(value / (_NOISE * (feature.width or 1)) + 0.37) if feature.kind.continuous else value


def _pool(source: EvidenceSource) -> str:
    return "background" if source == EvidenceSource.BACKGROUND else "live"


def _to_plain(test: Test) -> dict[str, Any]:
    regions = {policy: region.to_plain() for policy, region in test.regions.items()}
    return asdict(replace(test, regions={})) | {"regions": regions}


def _from_plain(plain: Mapping[str, Any]) -> Test:
    typed = {
        "source": EvidenceSource(plain["source"]),
        "ready": Ready(**plain["ready"]),
        "endings": tuple(Ending(**ending) for ending in plain["endings"]),
        "regions": {policy: Region.from_plain(one) for policy, one in plain.get("regions", {}).items()},
        "courses": tuple(plain.get("courses", ())),
    }
    return Test(**{**plain, **typed})
