"""Groups the places of an action's lessons into targets, each of which one reading and one offset explain.

A lesson joins the target under which it is likeliest, summed over all readings, or begins a new one.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.point import QUATERNION, TURN_TOLERANCE
from cba_core.kinds.values import State
from cba_core.methods.places.candidates import Candidates
from cba_core.task.choice import Choice

UNEXPLAINED = -1
MOST_TARGETS = 40
_REVISITED, _SWEEPS = (
    32,
    2,
)  # The first lessons are all grouped anew at each fit, since an early guess may be wrong.
_NOISE = 0.25  # of the tolerance: how far off a teacher points, on each axis
# An offset is likely to be nothing, or else a few tolerances, or else anything within the bounds.
_ZERO, _NEAR, _FAR = 0.5, 0.35, 0.15
_NEAR_TOLERANCES = 4
_NEW_TARGET = 1.0  # how many lessons the belief in a new target counts for

Pointing = tuple[State, Choice]


class Evidence:
    """Says how well each reading explains a group of offsets, which is given by its count, sums and squares."""

    def __init__(self, candidates: Candidates) -> None:
        kind = candidates.kind
        self._priors, self._size = candidates.priors, kind.size
        self._variance = (_NOISE * kind.within) ** 2
        self._turns = 3 if kind.orientation == QUATERNION else int(bool(kind.orientation))
        self._decimals = math.ceil(-math.log10(kind.within / 20))
        self._radius = kind.within / TURN_TOLERANCE  # at which a turn is as large as a shift
        width = np.maximum(candidates.high - candidates.low, kind.within)[: kind.size]
        absolute = self._absolute = candidates.readings.origins[:, : kind.size] == 0
        self._centres = absolute * (candidates.low + candidates.high)[: kind.size] / 2
        spreads = np.broadcast_arrays(_NOISE * kind.within / 2, _NEAR_TOLERANCES * kind.within, width / 3)
        self._spreads = np.square(spreads)[:, None, None, :]
        shares = np.array([_ZERO, _NEAR, _FAR])[:, None, None], np.array([0, 0, 1])[:, None, None]
        self._shares = np.where(absolute, shares[1], shares[0])[:, None]

    def squares(self, offsets: Array) -> Array:
        turns = self._radius**2 * np.square(offsets[..., 3:]).sum(axis=-1) if self._turns else 0
        return np.square(offsets[..., : self._size]).sum(axis=-1) + turns

    def scatter(self, counts: Any, sums: Array, squares: Array) -> Array:
        """Return, in nats, how badly the offsets agree with each other under each reading."""
        return (squares - self.squares(sums) / counts) / (2 * self._variance)

    def scores(self, counts: Array, sums: Array, squares: Array) -> Array:
        """Return, by group and reading, the log probability of the reading together with the group's places."""
        counts = counts[:, None]
        densities, _ = self._offset_priors(counts, sums)
        scatter = self.scatter(counts, sums, squares)
        freedom = self._size + self._turns
        constant = freedom / 2 * ((counts - 1) * math.log(math.tau * self._variance) + np.log(counts))
        constant += self._turns * math.log(math.tau * self._radius)
        scores = self._priors + np.log(densities.sum(axis=0) + 1e-300).sum(axis=-1) - scatter - constant
        return np.nan_to_num(scores, nan=-np.inf)

    def offsets(self, count: int, sums: Array) -> Array:
        """Return each reading's best offset for one group. One that is all but nothing is taken to be nothing."""
        densities, variances = self._offset_priors(np.array([[count]]), sums[None])
        kept = (densities * self._spreads / variances).sum(axis=0) / (densities.sum(axis=0) + 1e-300)
        means = sums / count
        means[:, : self._size] -= np.where(self._absolute, 0, (1 - kept[0]) * means[:, : self._size])
        # Rounded, they seldom change with one more lesson, and so what later steps have searched for still holds.
        return np.hstack([means[:, :3].round(self._decimals), means[:, 3:].round(3)])

    def _offset_priors(self, counts: Array, sums: Array) -> tuple[Array, Array]:
        """Return, for each sort of offset, the density of the groups' mean offsets and the variance of that."""
        variances = self._spreads + self._variance / counts[..., None]
        gaps = np.square(sums[..., : self._size] / counts[..., None] - self._centres)
        return self._shares / np.sqrt(math.tau * variances) * np.exp(-gaps / (2 * variances)), variances


def _total(scores: Array) -> Array:
    best = scores.max(axis=-1)
    return best + np.log(np.exp(scores - best[..., None]).sum(axis=-1))


class Groups:
    """The targets so far. `members` has each lesson's target, and the other lists a row for each target."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.members: list[int] = []
        self.counts: list[int] = []
        self.sums: list[Array] = []
        self._squares: list[Array] = []
        self.scores: list[Array] = []

    def add(self, offsets: Array) -> None:
        evidence = self._evidence
        counts = np.array([*self.counts, 0]) + 1
        sums = np.array([*self.sums, np.zeros_like(offsets)]) + offsets
        squares = np.array([*self._squares, np.zeros(len(offsets))]) + evidence.squares(offsets)
        scores = evidence.scores(counts, sums, squares)
        with np.errstate(invalid="ignore"):
            before = _total(np.array(self.scores)).tolist() if self.scores else []
            gains = _total(scores) - [*before, 0] + np.log([*self.counts, _NEW_TARGET])
        best = int(np.nan_to_num(gains, nan=-np.inf).argmax())
        if best == len(self.counts) >= MOST_TARGETS:
            self._make_room(offsets)
            return
        self.members.append(best)
        for rows, new in (
            (self.counts, counts),
            (self.sums, sums),
            (self._squares, squares),
            (self.scores, scores),
        ):
            rows[best : best + 1] = [new[best].copy()]

    def _make_room(self, offsets: Array) -> None:
        """Give up the oldest of the targets with the fewest lessons."""
        given_up = self.counts.index(min(self.counts))
        self.members = [UNEXPLAINED if one == given_up else one - (one > given_up) for one in self.members]
        for rows in (self.counts, self.sums, self._squares, self.scores):
            del rows[given_up]
        self.add(offsets)

    def scatter(self, target: int) -> Array:
        return self._evidence.scatter(self.counts[target], self.sums[target], self._squares[target])

    def copy(self) -> "Groups":
        other = Groups(self._evidence)
        vars(other).update({name: list(rows) for name, rows in vars(self).items() if isinstance(rows, list)})
        return other

    @classmethod
    def of(cls, evidence: Evidence, offsets: Array, members: Array) -> "Groups":
        """Return the groups of lessons whose targets are given, numbered from 0 with no gap."""
        groups = cls(evidence)
        if len(members):
            own = [offsets[members == target] for target in range(members.max() + 1)]
            groups.members, groups.counts = members.tolist(), list(map(len, own))
            groups.sums = [one.sum(axis=0) for one in own]
            groups._squares = [evidence.squares(one).sum(axis=0) for one in own]
            rows = (np.array(x) for x in (groups.counts, groups.sums, groups._squares))
            groups.scores = list(evidence.scores(*rows))
        return groups


class Grouper:
    """Groups lessons. It goes on from its last call if that had the first of the same lessons."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self.evidence = Evidence(candidates)
        self._latest: tuple[Sequence[Pointing], Groups] = (), Groups(self.evidence)

    def __call__(self, lessons: Sequence[Pointing]) -> Groups:
        known, groups = self._latest
        if len(known) < min(len(lessons), _REVISITED) or list(lessons[: len(known)]) != list(known):
            known = lessons[:_REVISITED]
            groups = self._revisited(np.array([self.candidates.offsets(*lesson) for lesson in known]))
        groups = groups.copy()
        for lesson in lessons[len(known) :]:
            groups.add(self.candidates.offsets(*lesson))
        self._latest = lessons, groups
        return groups

    def _revisited(self, offsets: Array) -> Groups:
        """Group lessons in their order, and then let each in turn choose again, given all of the others."""
        groups = Groups(self.evidence)
        for one in offsets:
            groups.add(one)
        members = np.array(groups.members)
        for _ in range(_SWEEPS):
            before = members
            for at in range(len(offsets)):
                others = Groups.of(
                    self.evidence, np.delete(offsets, at, axis=0), _renumbered(np.delete(members, at))
                )
                others.add(offsets[at])
                members = _renumbered(np.insert(others.members[:-1], at, others.members[-1]))
            if (members == before).all():
                break
        return Groups.of(self.evidence, offsets, members)


def _renumbered(members: Array) -> Array:
    """Number the targets in the order of their first lessons."""
    numbers = {target: at for at, target in enumerate(dict.fromkeys(members.tolist()))}
    return np.array([numbers[target] for target in members.tolist()], dtype=int)
