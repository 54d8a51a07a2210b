"""Which lessons the others speak against, and how strongly."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cba_core.errors import TooFewLessons
from cba_core.method import Lesson, Method
from cba_core.methods.costly import keeping_choices
from cba_core.storage.entries.lessons import Demonstration
from cba_core.task import Task
from cba_core.teacher.neighbours import Neighbours

_FOLDS = 15
_FEWEST = 10  # Among fewer lessons, most are the only one of their kind, which says nothing against them.
_LEAST = 0.02  # no belief is taken for certain


class Suspect(NamedTuple):
    """Says how strongly the other lessons speak against one."""

    weight: float  # the log of the odds against the lesson
    instead: str | None  # what the other lessons suggest


def doubtful(task: Task, method: Method, lessons: Sequence[Lesson]) -> dict[int, Suspect]:
    """Return, by its index, each lesson that a policy taught without it would contradict.

    Robots ask where they are unsure, so right lessons are contradicted too. Those tend to lie near their own kind.
    """
    if len(lessons) < _FEWEST:
        return {}
    with suppress(TooFewLessons):
        method.fit(lessons)  # Each fold keeps the terms and modes of this fit, since those take the longest.
    neighbours = Neighbours(
        task, [Demonstration(state=lesson.state, action=lesson.action) for lesson in lessons]
    )
    doubts = {}
    for fold in range(min(_FOLDS, len(lessons))):
        with suppress(TooFewLessons), keeping_choices():
            model = method.fit([lesson for index, lesson in enumerate(lessons) if index % _FOLDS != fold])
            for index in range(fold, len(lessons), _FOLDS):
                beliefs = model.beliefs(lessons[index].state)
                own = sum(x for choice, x in beliefs.items() if task.agree(lessons[index].action, choice))
                best = max(beliefs, key=beliefs.__getitem__)
                if beliefs[best] > own:
                    odds = (beliefs[best] + _LEAST) / (own + _LEAST) * neighbours.isolation(index)
                    doubts[index] = Suspect(math.log(odds), best)
    return doubts
