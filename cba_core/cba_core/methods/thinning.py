"""Bounds the lessons that are learned from, for values that are slow to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

from cba_core.method import Lesson, Method, Model
from cba_core.task.action import split

MOST_LESSONS = 500  # a refit takes their cube


@dataclass(frozen=True)
class Thinned:
    method: Method

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return self.method.fit(lessons if len(lessons) <= MOST_LESSONS else thinned(lessons))


def thinned(lessons: Sequence[Lesson]) -> list[Lesson]:
    """The newest, and a spread of each action's older ones that seldom changes, so that few are encoded anew."""
    newest, actions = MOST_LESSONS // 2, sorted({split(lesson.action)[0] for lesson in lessons})
    kept = [
        [lesson for lesson in lessons[:-newest] if split(lesson.action)[0] == action] for action in actions
    ]
    while sum(map(len, kept)) > MOST_LESSONS - newest:
        most = max(range(len(kept)), key=lambda index: len(kept[index]))
        kept[most] = kept[most][::2]
    return [*(lesson for some in kept for lesson in some), *lessons[-newest:]]
