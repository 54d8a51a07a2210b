"""States from the field, offered to the teacher while no robot is asking. No robot waits for the answer."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from cba_core.records import Request
from cba_core.storage.field_record import Standstill
from cba_core.storage.log import Log
from cba_core.task import Task

SPOT_CHECK = "spot_check"
_WHY = {"blocked": "was blocked", "failed": "failed"}


class SpotChecks:
    def __init__(
        self, standstills: Sequence[Standstill], tasks: Mapping[str, Task], robots: Mapping[str, str]
    ):
        self._weights = {}
        for standstill in standstills:
            learners = [robot for robot, policy in robots.items() if policy == standstill.policy]
            robot = standstill.robot if standstill.robot in learners else learners[0]
            self._weights[_request(standstill, robot, tasks[standstill.policy])] = standstill.weight
        self._next: tuple[int, Request | None] = -1, None

    def next(self, log: Log) -> Request | None:
        """The most useful one that has no answer: met often, and far from every lesson."""
        if self._weights and self._next[0] != log.revision:
            unanswered = [request for request in self._weights if request.id not in log.labels]
            novelty = _novelty(unanswered, log)
            self._next = (
                log.revision,
                max(unanswered, key=lambda r: self._weights[r] * novelty[r], default=None),
            )
        return self._next[1]


def _request(standstill: Standstill, robot: str, task: Task) -> Request:
    state = task.check_state(standstill.state)
    name = hashlib.sha256(repr((standstill.policy, sorted(standstill.state.items()))).encode()).hexdigest()[
        :16
    ]
    times = "once" if standstill.times == 1 else f"{standstill.times} times"
    detail = f"in the field it {_WHY.get(standstill.reason, 'was unsure')} here {times}"
    return Request(
        f"field-{name}", robot, standstill.policy, state, standstill.action, reason=SPOT_CHECK, detail=detail
    )


def _novelty(requests: Sequence[Request], log: Log) -> dict[Request, float]:
    novelty = dict.fromkeys(requests, 1.0)
    for policy in {request.policy for request in requests}:
        own = [request for request in requests if request.policy == policy]
        states = np.array([request.state for request in own])
        if lessons := [entry.state for entry in log.standing(policy)[-2000:]]:
            spans = np.ptp(np.vstack([states, lessons]), axis=0).clip(1e-12)
            scaled = lessons / spans
            for request, state in zip(own, states / spans, strict=True):
                novelty[request] = float(np.linalg.norm(scaled - state, axis=1).min())
    return novelty
