"""Describes a state by how the robot lies to the things around it, and to the places that it may be sent to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.methods.places.anchors import Anchor, Poses
from cba_core.task.feature import Feature

_MOST_PAIRED = 4  # points besides the robot, whose distances from each other count too
_WIDEST = 5.0  # about the logarithm of the widest gap that matters, in tolerances
_WORKSPACE = 50  # tolerances, which is about how wide one is
_FAR = 1e3  # tolerances, which is where a missing place is taken to be


@dataclass(frozen=True, eq=False)
class Relations:
    """Gives the columns from which a policy chooses its next step.

    Gaps are on a logarithmic scale, since 2 cm matter much beside a thing and little far from it. The points' own
    coordinates come last.

    Args:
        points: The state's points, of which the first is the robot.
        tolerance: The gap that counts as small.
        has_height: Whether any of the points has a third axis.
    """

    points: tuple[Anchor, ...]
    tolerance: float
    has_height: bool

    def poses(self, states: Sequence[State]) -> Poses:
        return Poses.of([[one.pose(state[one.column]) for one in self.points] for state in states])

    def __call__(self, poses: Poses, places: Sequence[Poses]) -> Array:
        """Return a row for each state. `places` has the likeliest place of each target."""
        positions = poses.positions
        aims = np.concatenate([positions[:, 1:], *(one.positions for one in places)], axis=1)
        pairs = np.array(list(self._pairs()), dtype=int).reshape(-1, 2)
        gaps = np.concatenate(
            [aims - positions[:, :1], positions[:, pairs[:, 0]] - positions[:, pairs[:, 1]]], axis=1
        )
        gaps = np.nan_to_num(gaps / self.tolerance, nan=_FAR)
        parts = [
            np.hypot(gaps[..., 0], gaps[..., 1]),
            gaps[:, : len(self.points) - 1, :2].reshape(len(gaps), -1),
        ]
        if self.has_height:
            parts.append(gaps[..., 2])
        own = positions[:, : _MOST_PAIRED + 1, : 2 + self.has_height].reshape(len(gaps), -1)
        return np.hstack([np.arcsinh(np.concatenate(parts, axis=1)), own / self.tolerance])

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return combinations(range(1, min(len(self.points), _MOST_PAIRED + 1)), 2)

    def columns(self, targets: int) -> list[Feature]:
        """Return what each of its numbers is, given how many places it gets."""
        others = len(self.points) - 1
        gaps = others + targets + len(list(self._pairs()))
        count = min(len(self.points), _MOST_PAIRED + 1) * (2 + self.has_height)
        coordinates = [Feature("coordinate", 0, _WORKSPACE)] * count
        signed = 2 * others + (gaps if self.has_height else 0)
        return (
            [Feature("distance", 0, _WIDEST)] * gaps
            + [Feature("gap", -_WIDEST, _WIDEST)] * signed
            + coordinates
        )
