"""The step that learns from pictures, by Gaussian processes that each attend to one part of the picture.

A few lessons cannot weigh thousands of numbers, but they can tell which of a few parts matters.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import State
from cba_core.kinds.view import View
from cba_core.method import Lesson
from cba_core.methods.examples import Examples
from cba_core.methods.gated import GatedModel
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema
from cba_core.methods.sight.fitted import PictureClassifier, PictureGate, PictureLessons
from cba_core.vision.embeddings import LOOK, Embeddings
from cba_core.vision.encoder import load_encoder

_NOISES, _SHARPNESS, _BAR = (0.03, 0.3), 3.0, 0.2
_MIDDLE = 2.0  # the log odds, before any lesson, that a camera is pointed at what matters
_NUMBERS = (0, 2, 16)  # how sharply the other features may count
_OPENING, _SETTLED = 8, 3
_QUICK = 0.45  # seconds, under which a step is quick
_RECENT = 20  # lessons that set the bar
_HIGHEST_BAR = 0.95
_PASSED = 30  # steps that raise the bar by as much again
_CORRECTION = 20  # steps that a correction cancels


class PictureStep(Step):
    """Ends the chain with a model and a gate of its own, which look at the pictures."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        _refuse_changed_options(rest.settings)
        self._pictures = list(_pictures_in(schema))
        self._encoders = [view.encoder for view in _pictures_in(schema).values()]
        for name in self._encoders:
            load_encoder(name)

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return bool(_pictures_in(schema))

    @staticmethod
    def takes(schema: Schema, settings: Settings) -> Collection[int]:
        return _pictures_in(schema) if settings.is_whole_default and not schema.valued else ()

    def _shown(self, examples: Examples) -> PictureLessons:
        states = [lesson.state for lesson in examples.lessons]
        embeddings = (
            Embeddings.of(name, [state[column] for state in states])
            for name, column in zip(self._encoders, self._pictures, strict=True)
        )
        others = np.setdiff1d(np.arange(len(self.schema.columns)), self._pictures)
        values = examples.states[:, others]
        scale = []
        for feature, column in zip((self.schema.columns[i] for i in others.tolist()), values.T, strict=True):
            # Any two categories are far apart.
            step = min(np.diff(sorted(feature.codes.values())), default=0)
            scale.append(1 / (step or feature.width or np.ptp(column) or max(abs(column[0]), 1)))
        return PictureLessons(
            np.array(self._pictures), tuple(embeddings), others, np.array(scale), values * scale
        )

    def fit(self, lessons: Sequence[Lesson]) -> GatedModel:
        examples = Examples(self.schema, lessons)
        states = [lesson.state for lesson in lessons]
        shown = self._shown(examples)
        targets = 2 * np.eye(len(examples.actions))[examples.labels] - 1
        choices = self._choices()
        fits = [
            max((_fitted(k, noise, targets) for noise in _NOISES), key=lambda fit: fit[0])
            for k in shown.kernels(states, choices)
        ]
        evidence = np.array([fit[0] for fit in fits]) + _MIDDLE * (choices[:, :-1] == 0).any(axis=1)
        shares = np.exp(evidence - evidence.max())
        kept = np.flatnonzero(shares > 0.02)
        weights = np.array([fits[index][1] * shares[index] for index in kept]) / shares[kept].sum()
        # No model can be torn about an action that it has never seen, so at first every new picture is asked about.
        all_shown = len(examples.actions) == len(self.schema.actions)
        limit = min((len(lessons) / _OPENING) ** 2, 1) * (
            1 if all_shown or len(lessons) > 3 * _OPENING else 0.1
        )
        repeated: list[State] = [state for state, answers in Counter(states).items() if answers >= _SETTLED]
        return GatedModel(
            PictureClassifier(examples.actions, shown, choices[kept], weights, _SHARPNESS),
            PictureGate(shown, limit, _bar(lessons[-_RECENT:]), np.array(shown.keys(repeated))),
        )

    def _choices(self) -> Array:
        count = len(self._encoders)
        numbers = _NUMBERS if len(self.schema.columns) > len(self._encoders) else (0,)
        cameras = np.unique([*np.eye(count, dtype=bool), np.ones(count, dtype=bool)], axis=0)
        views = [np.where(used, view, -1) for used in cameras for view in range(LOOK + 2)]
        blind = [[*[-1] * count, sharpness] for sharpness in numbers if sharpness]
        return np.array([[*view, sharpness] for view in views for sharpness in numbers] + blind)


def _pictures_in(schema: Schema) -> dict[int, View]:
    """Return the kind of each picture, by its place in a state."""
    return {at: column.kind for at, column in enumerate(schema.columns) if isinstance(column.kind, View)}


def _refuse_changed_options(settings: Settings) -> None:
    usual = settings.factory.options()
    for key, value in settings.options.items():
        if key not in usual:
            raise InputError(unknown("option", key, ["model", "gate", *usual]))
        if (tuple(value) if isinstance(value, list) else value) != usual[key].default:
            raise InputError(
                f"{key}: this option is for the committee, which does not look at pictures. Leave it out, or "
                "add 'model: committee' to give the committee each picture as a few numbers"
            )


def _bar(recent: Sequence[Lesson]) -> float:
    """Return how likely the runner-up must be, against the best action, for a robot to ask.

    A robot that decides on every frame meets a close call whenever it crosses a boundary, and no answer ends that.

    So the more of its steps the teacher lets pass, and the fewer are corrected, the closer a call must be.
    """
    passed = sum(lesson.uncorrected for lesson in recent if 0 < lesson.step_seconds < _QUICK)
    corrections = sum(lesson.correction for lesson in recent)
    return min(_BAR * (1 + max(passed - _CORRECTION * corrections, 0) / _PASSED), _HIGHEST_BAR)


def _fitted(kernel: Array, noise: float, targets: Array) -> tuple[float, Array]:
    """Fit one kernel. Return its log evidence at the best amplitude, and its weights."""
    matrix = kernel + noise * np.eye(len(kernel))
    weights = np.linalg.solve(matrix, targets)
    fit = len(kernel) * np.log((targets * weights).sum()) + np.linalg.slogdet(matrix)[1]
    return -0.5 * max(targets.shape[1] - 1, 1) * float(fit), weights
