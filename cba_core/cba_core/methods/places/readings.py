"""The ways in which a place can be read as some anchor plus an offset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.places.anchors import Poses

NONE = -1
_ARRAYS = ("origins", "turned", "towards", "between", "facing")


@dataclass(frozen=True, eq=False)
class Readings:
    """Holds some readings as arrays, with a row for each. Anchors are given by their index, and the world is 0.

    An offset has nine numbers: three from the origin, and then where the place's own x and z axes point.

    Args:
        origins: For each axis, the anchor from which the offset is taken.
        turned: Whether the offset turns with the anchor of the x axis.
        towards: The anchor at which the offset's x axis points, or NONE.
        between: Whether the offset is taken from halfway to that anchor, and grows with the distance to it.
        facing: The anchor with which the place's orientation turns, or NONE if it turns as the offset does.
        length: The distance between two anchors at which an offset `between` them has its own size.
    """

    origins: Array
    turned: Array
    towards: Array
    between: Array
    facing: Array
    length: float

    def __len__(self) -> int:
        return len(self.origins)

    def only(self, rows: Array) -> "Readings":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS}
        return replace(self, **arrays)

    def with_anchors(self, indices: Array) -> "Readings":
        """Return the same readings among other anchors, given the new index of each."""
        towards, facing = (np.where(one == NONE, NONE, indices[one]) for one in (self.towards, self.facing))
        return replace(self, origins=indices[self.origins], towards=towards, facing=facing)

    @classmethod
    def joined(cls, parts: Sequence["Readings"]) -> "Readings":
        arrays = {name: np.concatenate([getattr(one, name) for one in parts]) for name in _ARRAYS}
        return cls(**arrays, length=parts[0].length)

    def uses(self, anchor: int) -> Array:
        """Return whether each reading needs an anchor."""
        return (self.origins == anchor).any(axis=1) | (self.towards == anchor) | (self.facing == anchor)

    def offsets(self, poses: Poses, places: Poses) -> Array:
        """Return, by state and reading, the offset of that state's one place."""
        origins, frames, stretch, facing = self._frames(poses)
        moved = ((places.positions - origins)[..., None, :] @ frames)[..., 0, :]
        moved[..., 0] /= stretch
        turns = facing.swapaxes(-1, -2) @ places.turns
        return np.concatenate([moved, turns[..., 0], turns[..., 2]], axis=-1)

    def places(self, poses: Poses, offsets: Array) -> Poses:
        """Return, by state and reading, the place that each reading's own offset gives."""
        origins, frames, stretch, facing = self._frames(poses)
        moved = np.repeat(offsets[None, :, :3], len(origins), axis=0)
        moved[..., 0] *= stretch
        ahead, up = offsets[:, 3:6], offsets[:, 6:]
        left = up[:, [1, 2, 0]] * ahead[:, [2, 0, 1]] - up[:, [2, 0, 1]] * ahead[:, [1, 2, 0]]
        turns = facing @ np.stack([ahead, left, up], axis=-1)
        return Poses(origins + (frames @ moved[..., None])[..., 0], turns)

    def _frames(self, poses: Poses) -> tuple[Array, Array, Array, Array]:
        """Return, by state and reading: the origin, the offset's axes and stretch, and the orientation's axes."""
        origins = poses.positions[:, self.origins, np.arange(3)]
        frames = poses.turns[:, self.origins[:, 0] * self.turned]
        stretch = np.ones(origins.shape[:2])
        if (lines := np.flatnonzero(self.towards != NONE)).size:
            line = poses.positions[:, self.towards[lines], :2] - origins[:, lines, :2]
            angles = np.arctan2(line[..., 1], line[..., 0])
            frames[:, lines, 0, 0] = frames[:, lines, 1, 1] = np.cos(angles)
            frames[:, lines, 1, 0], frames[:, lines, 0, 1] = np.sin(angles), -np.sin(angles)
            between = self.between[lines] > 0
            origins[:, lines, :2] += between[:, None] * line / 2
            distances = np.hypot(line[..., 0], line[..., 1]) / self.length
            stretch[:, lines] = np.where(between, np.maximum(distances, 0.1), 1)
        facing = np.where((self.facing == NONE)[:, None, None], frames, poses.turns[:, self.facing])
        # A missing anchor has a turn too, so it has to spoil the origin.
        return origins + 0 * poses.positions[:, np.maximum(self.facing, 0)], frames, stretch, facing
