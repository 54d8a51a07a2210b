"""What front ends are shown of the teaching state."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from cba_core.config.session import Session
from cba_core.enums import Mark, Reason
from cba_core.records import Fleet, Request, Robot
from cba_core.storage.entries.lessons import Correction, Demonstration
from cba_core.teacher.bodies import describe_bodies
from cba_core.teacher.neighbours import NeighbourCache, Neighbours
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.state import TeachingState

DETAILED_REQUESTS = 8


class Views:
    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._cache = NeighbourCache()
        self._first_epoch = teaching.control.epoch

    def _neighbours(self, policy: str) -> Neighbours:
        return self._cache.of(self._teaching.log, policy, self._teaching.tasks[policy])

    @property
    def _suggestions(self) -> bool:
        return self._teaching.log.shows_suggestions

    def queue(self) -> list[QueueItem]:
        if spot_check := self._teaching.spot_check():
            return [self._item(spot_check, 0, 0.0)]
        waited = self._teaching.queue.waited
        requests = self._teaching.ordered()
        return [self._item(request, place, waited(request)) for place, request in enumerate(requests)]

    def _item(self, request: Request, place: int, waited: float) -> QueueItem:
        similar = self._neighbours(request.policy).nearest(request.state) if place < DETAILED_REQUESTS else ()
        if not self._suggestions:
            request = replace(request, suggestion="", rival="")
        elif request.reason == Reason.BLOCKED and request.suggestion:
            request = replace(request, suggestion=self._way_out(request), rival="")
        return QueueItem(request, waited, similar)

    def _way_out(self, request: Request) -> str:
        """Return the best choice that has not just been blocked: the policy's, or else the nearest lesson's."""
        task = self._teaching.log.told(self._teaching.tasks[request.policy])
        steps = self._teaching.members[request.robot].blocked
        blocked = {step.action for step in steps if step.policy == request.policy}
        # A place or an object from another state means nothing in this one.
        lessons = () if task.points_at_things else self._neighbours(request.policy).by_nearness(request.state)
        for choice in filter(
            None, chain((request.suggestion, request.rival), (one.action for one in lessons))
        ):
            if not (
                any(task.agree(choice, other) for other in blocked) or task.forbids(request.state, choice)
            ):
                return choice
        return ""

    def fleet(self, problem: str) -> Fleet:
        teaching = self._teaching
        log = self._teaching.log
        tally = self._teaching.timeline.tally
        robots = tuple(
            Robot(
                name,
                member.deciding or member.policy,
                member.online,
                member.activity,
                log.phase(name),
                log.autonomy(name),
                member.accuracy,
                tally.steps[name],
                tally.autonomous[name],
                member.inputs,
                member.revision,
                member.state,
                member.action,
                member.hold,
                member.progress,
            )
            for name, member in teaching.members.items()
        )
        conflicts = tuple(ref for policy in teaching.tasks for ref in self._neighbours(policy).conflicts())
        counts = log.counts[Demonstration.kind], log.counts[Correction.kind]
        return Fleet(
            robots, teaching.timeline.time, *counts, tally.mean_wait, self._suggestions, conflicts, problem
        )

    def session(self) -> dict[str, Any]:
        teaching = self._teaching
        return {
            "id": teaching.control.session,
            "name": teaching.session.name,
            "first_epoch": self._first_epoch,
            "folder": str(teaching.store.folder),
            "domain": teaching.session.domain,
            "labels": teaching.store.get("labels"),
            "arbitrations": list(teaching.session.arbitrations),
            "frozen": teaching.session.frozen
            and str(teaching.session.file(teaching.session.frozen).absolute()),
            "marks": _marks_by_hand(teaching.session),
            "bodies": describe_bodies(teaching.session),
            "moves": {
                teaching.session.policy_of(r.name): _moves(r.driver_options)
                for r in teaching.session.robots
                if r.driver == "base"
            },
            "skills": list(teaching.session.skills),
            "ending": _what_ends_an_episode(teaching.session),
            "endings": [vars(ending) for ending in teaching.timeline.tally.endings.values()],
            "tasks": {policy: task.to_dict() for policy, task in teaching.tasks.items()},
        }


def _marks_by_hand(session: Session) -> list[Mark]:
    """Return the marks that a teacher may give an episode."""
    if session.simulated:
        return []
    return [Mark.BAD] if session.episode.judges_success else [Mark.GOOD, Mark.BAD]


def _moves(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return what `moves_of` takes, for a seat to preview any values."""
    return {key: value for key, value in options.items() if key == "primitives" or key.startswith("max_")}


def _what_ends_an_episode(session: Session) -> str:
    # An environment judges some successes only when its episode ends, and says so itself.
    if session.episode.ends and session.simulated != session.names:
        return session.ending
    if session.simulation and any(robot.body != "hardware" for robot in session.robots):
        return session.simulation.ending or "The simulated world ends each episode, and scores it."
    return "You end each episode, with ] if it went well and [ if it went badly."
