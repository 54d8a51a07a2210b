"""What front ends are shown of the teaching state."""

from dataclasses import replace
from typing import Any

import numpy as np

from cba_core.records import Entry, Fleet, QueueItem, Request, Robot
from cba_core.task import State, Task
from cba_core.teacher.state import TeachingState

SIMILAR = 3
DETAILED_REQUESTS = 8


class Examples:
    """One policy's demonstrations, scaled so that every feature counts alike."""

    def __init__(self, task: Task, entries: list[Entry]) -> None:
        self._entries = entries
        self._states = np.array([entry.state for entry in entries]).reshape(len(entries), len(task.features))
        spans = np.ptp(self._states, axis=0) if entries else np.ones(len(task.features))
        self._spans = np.where(spans > 0, spans, 1.0)
        self._categorical = np.array([feature.categories is not None for feature in task.features])

    def nearest(self, state: State) -> tuple[Entry, ...]:
        gaps = np.abs(self._states - state) / self._spans
        distances = np.square(np.where(self._categorical, gaps > 0, gaps)).sum(axis=1)
        return tuple(self._entries[index] for index in np.argsort(distances, kind="stable")[:SIMILAR])

    def conflicts(self) -> list[str]:
        """The refs of demonstrations that give different actions to what is, within 1%, one state."""
        cells = np.where(self._categorical, self._states, np.round(self._states / self._spans * 100)) + 0.0
        groups: dict[bytes, list[Entry]] = {}
        for cell, entry in zip(cells, self._entries, strict=True):
            groups.setdefault(cell.tobytes(), []).append(entry)
        mixed = (group for group in groups.values() if len({entry.action for entry in group}) > 1)
        return [entry.ref for group in mixed for entry in group]


class Views:
    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._examples: dict[str, tuple[int, Examples]] = {}
        self._conflicts: dict[str, tuple[Examples, list[str]]] = {}

    def _examples_of(self, policy: str) -> Examples:
        changed = self._teaching.log.changed.get(policy, 0)
        if policy not in self._examples or self._examples[policy][0] != changed:
            self._examples[policy] = (
                changed,
                Examples(self._teaching.tasks[policy], self._teaching.log.standing(policy)),
            )
        return self._examples[policy][1]

    def _conflicts_of(self, policy: str) -> list[str]:
        examples = self._examples_of(policy)
        if policy not in self._conflicts or self._conflicts[policy][0] is not examples:
            self._conflicts[policy] = examples, examples.conflicts()
        return self._conflicts[policy][1]

    @property
    def _suggestions(self) -> bool:
        return self._teaching.log.setting("suggestions") == "true"

    def queue(self) -> list[QueueItem]:
        if spot_check := self._teaching.spot_check():
            return [self._item(spot_check, 0, 0.0)]
        waited, requests = self._teaching.queue.waited, self._teaching.ordered()
        return [self._item(request, place, waited(request)) for place, request in enumerate(requests)]

    def _item(self, request: Request, place: int, waited: float) -> QueueItem:
        similar = (
            self._examples_of(request.policy).nearest(request.state) if place < DETAILED_REQUESTS else ()
        )
        shown = request if self._suggestions else replace(request, suggestion="", rival="")
        return QueueItem(shown, waited, similar)

    def fleet(self, problem: str) -> Fleet:
        teaching, log, tally = self._teaching, self._teaching.log, self._teaching.timeline.tally
        robots = tuple(
            Robot(
                name,
                member.policy,
                member.online,
                member.activity,
                log.setting("phase", name),
                float(log.setting("autonomy", name)),
                member.accuracy,
                tally.steps[name],
                tally.autonomous[name],
                member.inputs,
                member.revision,
                member.state,
                member.action,
                member.hold,
            )
            for name, member in teaching.members.items()
        )
        conflicts = tuple(ref for policy in teaching.tasks for ref in self._conflicts_of(policy))
        counts = log.counts["demonstration"], log.counts["correction"]
        return Fleet(
            robots, teaching.timeline.time, *counts, tally.mean_wait, self._suggestions, conflicts, problem
        )

    def session(self) -> dict[str, Any]:
        teaching = self._teaching
        return {
            "id": teaching.control.session,
            "name": teaching.session.name,
            "folder": str(teaching.store.folder),
            "domain": teaching.session.domain,
            "labels": teaching.store.get("labels"),
            "arbitrations": list(teaching.session.arbitrations),
            "tasks": {policy: task.to_dict() for policy, task in teaching.tasks.items()},
        }
