"""Fits the default gate to how the teaching has gone. The rule itself is `fitted.FittedDoubtGate`."""

import statistics
from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.method import Lesson
from cba_core.methods.default.encoding import Encoded, encoding, undeclared
from cba_core.methods.default.familiarity import familiarity, sparse_familiarity
from cba_core.methods.default.fitted import CommitteePredictor, FittedDoubtGate
from cba_core.methods.default.loops import LoopDetector
from cba_core.methods.examples import Examples, shown_actions, spans
from cba_core.methods.gated import Predictor
from cba_core.methods.parts import GatePart, ModelPart
from cba_core.methods.schema import Schema
from cba_core.methods.wild_readings import usual_deviations

SETTLED = 3  # after this many answers in the very same state, asking again would not help
# A robot asks if the runner-up is more than this likely against the best action.
USUAL_BAR, _LOWEST_BAR, _HIGHEST_BAR = 0.7, 0.06, 0.9
_USUAL_SHARE = 0.021  # of steps that are corrected
_USUAL_STEPS = 80  # how many steps that guess counts for
_RECENT = 100  # inputs that set the bar, so that early mistakes are forgotten
_NOTICE_SECONDS, _MOST_REPEATS = 1.5, 8  # until a teacher has reacted to a mistake
_LAST_LESSONS = 200  # bounds the time of looking for lasting doubt
_NEARBY = 0.4  # standard deviations within which a lesson shows what an answer would be worth
_RARE = 300  # steps between inputs
_SAME_PLACE = 0.05  # of each feature's range: more than its noise, and less than a few steps' change
_LOOP_STEPS = (20, 6, 9, 12)  # three rounds of a pattern; one action may well be right for long
_LOOP_LESSONS = 2000  # bounds the size of a frozen file


class DoubtGate(GatePart):
    """Fits the default gate. The options switch parts off, to measure what each is worth."""

    def __init__(self, schema: Schema, seed: int, declarations: bool = True, adapt: bool = True) -> None:
        self._schema = schema if declarations else undeclared(schema)
        self._encoding = encoding(self._schema)
        self._marked = encoding(self._schema, marked=True)
        self._adapt = adapt
        self._marks = len(schema.columns) + np.arange(len(self._marked.ranges) - len(self._encoding.ranges))

    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> FittedDoubtGate:
        lessons = examples.lessons
        encoded = examples.once(Encoded, self._marked)
        ranges = self._encoding.ranges
        points = np.delete(encoded.points, self._marks, axis=1)
        deviations = usual_deviations(points, encoded.usual)
        labels = encoded.labels
        relevance = np.full(len(ranges), 1 / len(ranges))
        lasting = None
        # Only the committee knows which columns have mattered, and what it believes apart from its lessons.
        if isinstance(predictor, CommitteePredictor):
            relevance = np.delete(predictor.committee.relevance, self._marks)
            beliefs = predictor.committee(encoded.points[-_LAST_LESSONS:])
            *_, second, best = np.sort(np.pad(beliefs, ((0, 0), (1, 0))), axis=1).T
            doubt = (second / best) ** 2  # a little is left in any lesson, and says nothing
            lasting = np.maximum(doubt, [_rarity(lesson) for lesson in lessons[-_LAST_LESSONS:]])
        all_shown = len(shown_actions(self._schema, lessons)) == len(self._schema.actions)
        return FittedDoubtGate(
            encoded.fitted(self._encoding),
            sparse_familiarity(points, deviations, labels, ranges)
            if self._schema.sparse
            else familiarity(points, deviations, labels, relevance, ranges, all_shown, watched(lessons)),
            # Sparse steps are so few that one correction would lower the bar for good.
            bar(lessons) if self._adapt and not self._schema.sparse else USUAL_BAR,
            examples.states[encoded.firsts[encoded.repeats >= SETTLED]],
            lasting,
            _NEARBY,
            self._circling(points[-_LOOP_LESSONS:], labels[-_LOOP_LESSONS:], predictor.actions),
        )

    def _circling(self, points: Array, labels: Array, actions: tuple[str, ...]) -> LoopDetector:
        states = points[:, : len(self._schema.columns)]
        places = list(map(self._schema.actions.index, actions))
        fold = self._encoding.fold
        stages = tuple(at for at, f in enumerate(self._schema.columns) if f.codes and not f.compute)
        tolerance = _SAME_PLACE * spans(self._schema, states)
        return LoopDetector(actions, np.array(places), fold, states, labels, tolerance, _LOOP_STEPS, stages)


def _rarity(lesson: Lesson) -> float:
    """Return how rare a request was, from 0 to 1.

    Doubt that came once in many steps is not worth a second answer. In a crowd it would never end.
    """
    return 0 if lesson.correction else lesson.uncorrected / (lesson.uncorrected + _RARE)


def bar(lessons: Sequence[Lesson]) -> float:
    """Return how likely the runner-up must be, against the best action, for a robot to ask.

    The bar falls as more steps go wrong, and rises as fewer do. It never goes out of reach.
    """
    wrong = _share_corrected(lessons) * _repeats(lessons[-_RECENT:])
    return min(max(USUAL_BAR * _USUAL_SHARE / wrong, _LOWEST_BAR), _HIGHEST_BAR)


def watched(lessons: Sequence[Lesson]) -> bool:
    """Return whether any lesson is a correction.

    Steps also go uncorrected when nobody is looking. Only a correction shows that somebody is.
    """
    return any(lesson.correction for lesson in lessons)


def _share_corrected(lessons: Sequence[Lesson]) -> float:
    if not watched(lessons):
        return _USUAL_SHARE
    recent = lessons[-_RECENT:]
    corrections = sum(lesson.correction for lesson in recent)
    steps = corrections + sum(lesson.uncorrected for lesson in recent)
    return (corrections + _USUAL_SHARE * _USUAL_STEPS) / (steps + _USUAL_STEPS)


def _repeats(lessons: Sequence[Lesson]) -> float:
    """Return how many wrong steps one correction stands for.

    A quick robot makes a mistake several times before a teacher can react, and is corrected only once.
    """
    timed = [lesson.step_seconds for lesson in lessons if lesson.step_seconds > 0]
    # On average a mistake shows halfway through its step.
    return max(min(_NOTICE_SECONDS / statistics.median(timed) - 0.5, _MOST_REPEATS), 1) if timed else 1
