"""How close a call must be for the default method to ask, from how the teaching has gone."""

import statistics
from collections.abc import Sequence

from cba_core.method import Lesson

# A robot asks if the runner-up is more than this likely against the best action.
USUAL_BAR, _LOWEST_BAR, _HIGHEST_BAR = 0.7, 0.06, 0.9
_USUAL_SHARE = 0.021  # of steps that are corrected
_USUAL_STEPS = 80  # how many steps that guess counts for
_RECENT = 100  # inputs
_REACTION_SECONDS, _MOST_REPEATS = 1.5, 8


def bar(lessons: Sequence[Lesson]) -> float:
    """The bar falls as more steps go wrong, and rises as fewer do. It never goes out of reach."""
    wrong = _share_corrected(lessons) * _repeats(lessons[-_RECENT:])
    return min(max(USUAL_BAR * _USUAL_SHARE / wrong, _LOWEST_BAR), _HIGHEST_BAR)


def watched(lessons: Sequence[Lesson]) -> bool:
    """Steps also go uncorrected when nobody is looking. Only a correction shows that somebody is."""
    return any(lesson.correction for lesson in lessons)


def _share_corrected(lessons: Sequence[Lesson]) -> float:
    if not watched(lessons):
        return _USUAL_SHARE
    recent = lessons[-_RECENT:]
    corrections = sum(lesson.correction for lesson in recent)
    steps = corrections + sum(lesson.uncorrected for lesson in recent)
    return (corrections + _USUAL_SHARE * _USUAL_STEPS) / (steps + _USUAL_STEPS)


def _repeats(lessons: Sequence[Lesson]) -> float:
    """A quick robot makes a mistake several times before a teacher can react, and is corrected only once."""
    timed = [lesson.step_seconds for lesson in lessons if lesson.step_seconds > 0]
    return max(min(_REACTION_SECONDS // statistics.median(timed), _MOST_REPEATS), 1) if timed else 1
