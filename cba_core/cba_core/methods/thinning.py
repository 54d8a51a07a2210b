"""The step that bounds the lessons that are learned from, for values that are slow to learn from."""

from collections.abc import Sequence
from functools import lru_cache

from cba_core.method import Lesson, Model
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema

MOST_LESSONS = 500  # a refit takes their cube
_NEWEST = MOST_LESSONS // 2
_CHECK_EVERY = 100
_ROUNDS, _RESCUED_EACH_ROUND = 3, 80


class ThinningStep(Step):
    """Fits the rest to a sample of the lessons, and to those that the sample alone would get wrong."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._next = rest.build(schema)
        self._chosen = lru_cache(1)(self._choose)

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return any(column.kind.heavy for column in schema.columns)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        if len(lessons) <= MOST_LESSONS:
            return self._next.fit(lessons)
        # Choosing is slow, so it is done anew only once for each so many lessons. Newer ones are all kept.
        checked = len(lessons) - len(lessons) % _CHECK_EVERY
        rows = {*self._chosen(tuple(lessons[:checked])), *range(checked, len(lessons))}
        return self._next.fit([lessons[row] for row in sorted(rows)])

    def _choose(self, lessons: Sequence[Lesson]) -> set[int]:
        """Return the rows of the lessons to keep."""
        kept = set(thinned(lessons))
        for _ in range(_ROUNDS if len(kept) < len(lessons) else 0):
            model = self._next.fit([lessons[row] for row in sorted(kept)])
            dropped = sorted(set(range(len(lessons))) - kept)
            predicted = model.predict([lessons[row].state for row in dropped]) if dropped else []
            pairs = zip(dropped, predicted, strict=True)
            wrong = [row for row, choice in pairs if not self.schema.agree(lessons[row].action, choice)]
            if not wrong:
                break
            kept.update(wrong[:: len(wrong) // _RESCUED_EACH_ROUND + 1])
        return kept


def thinned(lessons: Sequence[Lesson]) -> list[int]:
    """Return the rows of the newest lessons, and of a spread of each action's older ones.

    The spread seldom changes, so that few lessons are encoded anew.
    """
    first_new = len(lessons) - _NEWEST
    by_action: dict[str, list[int]] = {}
    for row, lesson in enumerate(lessons[:first_new]):
        by_action.setdefault(lesson.action.action, []).append(row)
    while sum(map(len, by_action.values())) > MOST_LESSONS - _NEWEST:
        commonest = max(sorted(by_action), key=lambda action: len(by_action[action]))
        by_action[commonest] = by_action[commonest][::2]
    older = sorted(row for rows in by_action.values() for row in rows)
    return [*older, *range(first_new, len(lessons))]
