"""Makes up states like those of the lessons, for a policy that has no simulator to meet states in."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cba_core.arrays import Array
from cba_core.kinds.values import State, Unrecorded
from cba_core.method import Lesson
from cba_core.task import Task

_MOST_NUMBERS = 600_000  # in all the states to which rules are fitted, which bounds the time and the memory
_LEAST_STATES = 500
_SIZED = 20  # lessons, from which the size of a state is judged
_TELLING = 0.1  # the share of lessons that may be known again by what is copied from them


class MadeUp(NamedTuple):
    """Holds made-up states, of which the last fifth is for testing the rules."""

    states: list[State]
    # How many lessons only that fifth comes from. It is None if no state is a copy, so that none need be set aside.
    set_aside: int | None


def fitted(count: int) -> int:
    """Return how many of `count` states rules are fitted to. The rest only say how well they match."""
    return count * 4 // 5


def state_size(lessons: Sequence[Lesson]) -> int:
    """Return about how many numbers the state of a lesson holds."""
    sizes = (sum(np.size(x) if isinstance(x, tuple) else 1 for x in one.state) for one in lessons[-_SIZED:])
    return max(sizes, default=1)


def affordable(count: int, lessons: Sequence[Lesson]) -> int:
    """Return `count`, or fewer if that many states like those of the lessons would hold too many numbers."""
    return min(count, max(_MOST_NUMBERS // state_size(lessons), _LEAST_STATES))


def states_near(task: Task, lessons: Sequence[Lesson], count: int) -> MadeUp:
    """Return `count` random states. Each is a lesson whose measurements are blended with those of another.

    All else is copied. If that gives the lessons away, the states for testing come from lessons of their own.
    """
    rng = np.random.default_rng(0)
    every = np.arange(len(lessons))
    aside = _middle_fifths(lessons) if _is_copied(task, lessons) else None
    own = (every, every) if aside is None or not len(aside) else (np.delete(every, aside), aside)
    # Each lesson takes its turn, so that chance leaves none out.
    shares = zip(own, (fitted(count), count - fitted(count)), strict=True)
    first = np.concatenate([np.resize(rng.permutation(rows), size) for rows, size in shares])
    second = rng.integers(len(lessons), size=count)
    # A policy is tidiest close to its lessons, so the states for testing keep away from them.
    turns = rng.uniform(np.where(np.arange(count) < fitted(count), 0, np.pi / 8), np.pi / 4)
    states = [list(lessons[at].state) for at in first]
    for at, feature in enumerate(task.features):
        if feature.kind.continuous:
            values = [one.state[at] for one in lessons]
            shown = np.array([np.nan if isinstance(x, Unrecorded) else x for x in values], dtype=float)
            shown[shown == feature.unseen] = np.nan
            blends = _blended(shown, first, second, turns, rng)
            for row in np.flatnonzero(~np.isnan(blends)).tolist():
                states[row][at] = blends.item(row)
    return MadeUp(list(map(tuple, states)), None if aside is None else len(aside))


def _blended(shown: Array, first: Array, second: Array, turns: Array, rng: np.random.Generator) -> Array:
    """Return blends of the values in the rows `first` and `second`, or NaN where either is missing.

    An average would crowd the middle, and leave the ends untested. So the ranks are blended on a normal scale,
    with weights whose squares add up to 1, which spreads the blends just as the values are spread.
    """
    seen = rng.permutation(np.flatnonzero(~np.isnan(shown)))  # so that ties fall at random
    if not len(seen):
        return shown[first]
    order = seen[np.argsort(shown[seen], kind="stable")]
    scale = np.full(len(shown), np.nan)
    scale[order] = ndtri((np.arange(len(order)) + 0.5) / len(order))
    blends = np.cos(turns) * scale[first] + np.sin(turns) * scale[second]
    return np.where(np.isnan(blends), np.nan, np.interp(blends, scale[order], shown[order]))


def _is_copied(task: Task, lessons: Sequence[Lesson]) -> bool:
    """Return whether many lessons are alone in what cannot be blended, such as their lists of objects."""
    kept = [at for at, feature in enumerate(task.features) if not feature.kind.continuous]
    times = Counter(tuple(one.state[at] for at in kept) for one in lessons)
    return bool(kept) and sum(count == 1 for count in times.values()) > _TELLING * len(lessons)


def _middle_fifths(lessons: Sequence[Lesson]) -> Array:
    """Return the rows of the middle fifth of each action's lessons. Lessons that follow each other are often alike."""
    by_action = defaultdict(list)
    for row, lesson in enumerate(lessons):
        by_action[lesson.action.action].append(row)
    middles = (rows[round(0.4 * len(rows)) : round(0.6 * len(rows))] for rows in by_action.values())
    return np.array([row for rows in middles for row in rows], dtype=int)
