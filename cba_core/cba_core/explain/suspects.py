"""Which lessons the others speak against, and how strongly."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cba_core.errors import TooFewLessons
from cba_core.explain.regions import with_own_region
from cba_core.explain.states import state_size
from cba_core.method import Lesson, Method
from cba_core.methods.costly import keeping_choices
from cba_core.storage.entries.lessons import Demonstration
from cba_core.task import Task
from cba_core.teacher.neighbours import Neighbours

_FEWEST_FOLDS, _MOST_FOLDS = 3, 15
_WORK = 8_000_000  # numbers that all the folds may be fitted to, which bounds the time
_LESSON_WORK = 100  # what a lesson costs besides its own numbers
_COMPARED = 2000  # lessons, among which a lesson's neighbours are sought
_RARE = 0.1  # of the lessons. A slip seldom lands next to a lesson of an action that has no more.
_FEWEST = 10  # Among fewer lessons, most are the only one of their kind, which says nothing against them.
_LEAST = 0.02  # no belief is taken for certain


class Suspect(NamedTuple):
    """Says how strongly the other lessons speak against one."""

    weight: float  # the log of the odds against the lesson
    instead: str | None  # what the other lessons suggest


def doubtful(
    task: Task, method: Method, lessons: Sequence[Lesson], tell: Callable[[str], object] = str
) -> dict[int, Suspect]:
    """Return, by its index, each lesson that a policy taught without it would contradict.

    Right lessons are contradicted too: at a boundary, and where an action has so few that each one counts. Those tend
    to lie near their own kind. `tell` hears how far the check has got.
    """
    if len(lessons) < _FEWEST:
        return {}
    counts = Counter(lesson.action.action for lesson in lessons)
    # A region says nothing of whether an action's values are right.
    apart = with_own_region(lessons) - set(task.parameters)
    against = {
        index: found
        for index, found in _contradicted(task, method, lessons, tell)
        if lessons[index].action.action not in apart
    }
    doubts = {}
    for index, isolation in _isolations(task, lessons, sorted(against)):
        if isolation >= 1 or counts[lessons[index].action.action] > _RARE * len(lessons):
            doubts[index] = Suspect(against[index].weight + math.log(isolation), against[index].instead)
    return doubts


def _contradicted(
    task: Task, method: Method, lessons: Sequence[Lesson], tell: Callable[[str], object]
) -> Iterator[tuple[int, Suspect]]:
    """Leave out each fold of the lessons in turn, and yield those in it that the rest would answer otherwise."""
    with suppress(TooFewLessons):
        method.fit(lessons)  # Each fold keeps the terms and modes of this fit, since those take the longest.
    affordable = _WORK // (len(lessons) * (state_size(lessons) + _LESSON_WORK))
    folds = min(max(affordable, _FEWEST_FOLDS), _MOST_FOLDS, len(lessons))
    for fold in range(folds):
        tell(f"checking each lesson against the others, part {fold + 1} of {folds}")
        try:
            with keeping_choices():
                model = method.fit([lesson for index, lesson in enumerate(lessons) if index % folds != fold])
        except TooFewLessons:
            continue
        rows = range(fold, len(lessons), folds)
        for index, chosen in zip(rows, model.predict([lessons[row].state for row in rows]), strict=True):
            taught = lessons[index].action
            if task.agree(taught, chosen):
                continue
            beliefs = model.beliefs(lessons[index].state)
            own = sum(x for choice, x in beliefs.items() if task.agree(taught, choice))
            best = max(beliefs, key=beliefs.__getitem__)
            if beliefs[best] > own:
                yield index, Suspect(math.log((beliefs[best] + _LEAST) / (own + _LEAST)), best)


def _isolations(task: Task, lessons: Sequence[Lesson], wanted: Sequence[int]) -> Iterator[tuple[int, float]]:
    """Yield the isolation of each lesson that is `wanted`. In a long session it is judged among an even sample."""
    step = math.ceil(len(lessons) / _COMPARED)
    for start in {index % step for index in wanted}:
        some = lessons[start::step]
        neighbours = Neighbours(task, [Demonstration(state=one.state, action=one.action) for one in some])
        yield from ((index, neighbours.isolation(index // step)) for index in wanted if index % step == start)
