"""Which lessons are like a state, or like each other."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from cba_core.kinds.point import Point
from cba_core.kinds.values import State, is_whole, numbers
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.task import Task

SIMILAR = 3
_SAME = 0.01  # of a feature's span
_POINT_SPAN = 10  # tolerances, at which two points are as different as any
_NEAR, _FAR = 0.05, 2.0  # distances beyond which nearer or further makes no odds


class Neighbours:
    """One policy's demonstrations, scaled so that every feature counts alike."""

    def __init__(self, task: Task, entries: list[Label]) -> None:
        self._entries = entries
        self._states = numbers([entry.state for entry in entries]).reshape(len(entries), len(task.features))
        self._task = task
        self._actions = [entry.action for entry in entries]
        spans = np.ptp(self._states, axis=0) if entries else np.ones(len(task.features))
        self._spans = np.where(spans > 0, spans, 1.0)
        self._categorical = np.array(
            [bool(feature.codes) or not feature.kind.numeric for feature in task.features]
        )
        self._others = {at: task.features[at] for at in task.not_numbers}
        self._angles = {at: feature.kind for at, feature in enumerate(task.features) if feature.kind.period}
        self._unseen = np.array(
            [np.nan if feature.unseen is None else feature.unseen for feature in task.features]
        )
        self._conflicts: list[str] | None = None

    def _gaps(self, state: State) -> np.ndarray:
        own = numbers([state])
        gaps = np.abs(self._states - own) / self._spans
        for at, kind in self._angles.items():
            gaps[:, at] = np.abs(kind.difference(self._states[:, at], own[0, at])) / self._spans[at]
        gaps[(self._states == self._unseen) != (own == self._unseen)] = 1
        gaps = np.where(self._categorical, gaps > 0, gaps)
        for at, feature in self._others.items():
            gaps[:, at] = [feature.gap(state[at], entry.state[at]) for entry in self._entries]
            if isinstance(feature.kind, Point):
                gaps[:, at] = np.minimum(gaps[:, at] / (_POINT_SPAN * feature.kind.within), 1)
        return np.square(gaps)

    def _agreeing(self, action: str) -> np.ndarray:
        agrees = {own: self._task.agree(own, action) for own in set(self._actions)}
        return np.array([agrees[own] for own in self._actions], dtype=bool)

    def nearest(self, state: State) -> tuple[Label, ...]:
        return tuple(islice(self.by_nearness(state), SIMILAR))

    def by_nearness(self, state: State) -> Iterator[Label]:
        order = np.argsort(self._gaps(state).sum(axis=1), kind="stable")
        return (self._entries[index] for index in order)

    def isolation(self, index: int) -> float:
        """Return how many times further a lesson is from the nearest of its own action than from that of another."""
        distances = np.sqrt(self._gaps(self._entries[index].state).sum(axis=1))
        own = self._agreeing(self._actions[index])
        distances[index] = _FAR
        return float((distances[own].min(initial=_FAR) + _NEAR) / (distances[~own].min(initial=_FAR) + _NEAR))

    def conflicting_pairs(self) -> Iterator[tuple[Label, Label]]:
        """Yield each two lessons that are in conflict, the newest first. This compares every pair."""
        points = self._points()
        for at in reversed(range(len(points))):
            one = self._entries[at]
            for earlier in np.flatnonzero((np.abs(points[:at] - points[at]) <= _SAME).all(axis=1)):
                other = self._entries[earlier]
                if (
                    is_whole(one.state)
                    and is_whole(other.state)
                    and not self._task.agree(one.action, other.action)
                ):
                    yield one, other

    def _points(self) -> np.ndarray:
        """Return the states on a scale on which only equal categories and lists lie close."""
        points = self._states / np.where(self._categorical, 1e-6, self._spans)
        for at in self._others:
            places: dict[object, int] = {}
            points[:, at] = [places.setdefault(entry.state[at], len(places)) for entry in self._entries]
        return points

    def conflicts(self) -> list[str]:
        """Return the refs of demonstrations that give different actions to what is, within 1%, one state."""
        if len(set(self._actions)) < 2:
            return []
        if self._conflicts is None:
            # Imported late, since neither a front end nor a session that has just begun needs it.
            from scipy.spatial import cKDTree

            points = self._points()
            clashing = np.zeros(len(points), dtype=bool)
            # Lessons from before the task gained a feature may have differed in just that.
            whole = np.array([is_whole(entry.state) for entry in self._entries], dtype=bool)
            actions = np.array(self._actions, dtype=str)
            # Each choice with values is likely to be new, so only those with a lesson close by are looked at.
            if self._task.parameters and len(points) > 1:
                whole &= np.isfinite(
                    cKDTree(points).query(points, [2], p=np.inf, distance_upper_bound=_SAME)[0][:, 0]
                )
            for action in set(actions[whole].tolist()):
                own = whole & (actions == action)
                other = whole & ~self._agreeing(action)
                tree = cKDTree(np.unique(points[own], axis=0))
                clashing[other] |= np.isfinite(
                    tree.query(points[other], p=np.inf, distance_upper_bound=_SAME)[0]
                )
            self._conflicts = [self._entries[index].ref for index in np.flatnonzero(clashing)]
        return self._conflicts


class NeighbourCache:
    def __init__(self) -> None:
        self._known: dict[str, tuple[object, Neighbours]] = {}

    def of(self, log: Log, policy: str, task: Task) -> Neighbours:
        version = log, log.changed.get(policy, 0)
        if policy not in self._known or self._known[policy][0] != version:
            self._known[policy] = version, Neighbours(task, log.standing(policy))
        return self._known[policy][1]
