"""Finds the actions whose lessons have a region to themselves, so that no other lesson speaks against them."""

import math
from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import numbers
from cba_core.method import Lesson

_MOST_SIDES = 3  # features that bound a region


def with_own_region(lessons: Sequence[Lesson]) -> set[str]:
    """Return each action whose lessons lie in a box over a few features that holds no other lesson."""
    points = numbers([lesson.state for lesson in lessons])
    actions = np.array([lesson.action.action for lesson in lessons])
    return {one for one in set(actions.tolist()) if _is_apart(points[actions == one], points[actions != one])}


def _is_apart(own: Array, others: Array) -> bool:
    total = len(own) + len(others)
    ways = math.lgamma(total + 1) - math.lgamma(len(own) + 1) - math.lgamma(len(others) + 1)
    spans = math.log(own.shape[1] * total * (total + 1) / 2)
    inside = (own.min(axis=0) <= others) & (others <= own.max(axis=0))
    # Any few lessons lie apart in some features. So there must be fewer boxes than ways to pick that many lessons.
    for _ in range(min(_MOST_SIDES, int(ways / spans))):
        inside = inside[inside[:, inside.sum(axis=0).argmin()]]
        if not len(inside):
            return True
    return False
