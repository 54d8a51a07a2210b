"""A policy whose boundaries are slanted, as a score for each action. Thresholds would need a long staircase."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.clauses import merit
from cba_core.explain.quantity import Quantity
from cba_core.kinds.digits import in_full
from cba_core.task.words import wording
from cba_core.task.words.nouns import Vocabulary

_SLACK = 0.01  # of the decisions, that may be lost to make the scores short
_MOST_QUANTITIES = 8
_DIGITS = (2, 3, 4)  # of a weight
_FAR = 5  # spreads from 0, beyond which a quantity is counted from a round number among its values


@dataclass(frozen=True, eq=False)
class Scores:
    """Gives each action a score that is a weighted sum of quantities. The highest score wins."""

    known: Sequence[Quantity]
    labels: Array
    weights: Array  # by label and quantity, and last a constant

    @cached_property
    def _points(self) -> Array:
        return np.column_stack([_counted(self.known), np.ones(len(self.known[0].values))])

    @property
    def chosen(self) -> Array:
        """The label with the highest score in each state."""
        return self.labels[(self._points @ self.weights.T).argmax(axis=1)]

    def sentences(self, actions: Sequence[str], vocabulary: Vocabulary) -> list[str]:
        nouns = [wording.noun(one.expression, vocabulary) for one in self.known]
        used = [one for one, own in zip(nouns, self.weights.T, strict=False) if own.any()]
        picked = (one.owner.words for one in used if one.owner and one.owner.sort and not one.other)
        letters = dict(zip(dict.fromkeys(picked), "ABCDEFGH", strict=False))
        names = [
            f"{one.words} of {letters[one.owner.words]}"
            if one.owner and one.owner.words in letters and not one.other
            else one.in_full
            for one in nouns
        ]
        names = [
            f"({name} {'minus' if origin > 0 else 'plus'} {in_full(abs(origin))})" if origin else name
            for name, origin in zip(names, map(_origin, self.known), strict=True)
        ]
        lines = [f"Let {letter} be {subject}." for subject, letter in letters.items()]
        lines.append("Take the action with the highest score.")
        for label, weights in zip(self.labels, self.weights, strict=True):
            parts = [f"{x:g} times {name}" for x, name in zip(weights, names, strict=False) if x]
            if weights[-1] or not parts:
                parts.append(f"{weights[-1]:g}")
            lines.append(f"{actions[label]} scores {', plus '.join(parts).replace('plus -', 'minus ')}.")
        return lines


def fit_scores(known: Sequence[Quantity], labels: Array, fit: Array) -> Scores | None:
    """Fit scores to the labels in the rows `fit`, if any can be. Only measurements that are always there take part."""
    known = [
        one
        for one in known
        if not (one.feature.codes or one.counts or len(one.sources) > 1) and one.values[fit].std() > 0
        if np.isfinite(one.values).all()
    ]
    if not known or len(shown := np.unique(labels[fit])) < 2:
        return None
    weights = _weights(known, labels, fit)
    if len(known) > _MOST_QUANTITIES:
        strengths = np.abs(weights[:, :-1]).max(axis=0) * _spreads(known)
        known = [known[at] for at in sorted(np.argsort(-strengths)[:_MOST_QUANTITIES])]
        weights = _weights(known, labels, fit)
    exact = weights / np.abs(weights[:, :-1]).max()

    def worth(scores: Scores) -> float:
        return merit(scores.chosen[fit], labels[fit])

    needed = worth(Scores(known, shown, exact)) - _SLACK
    for digits in _DIGITS:
        weights = np.array([[float(f"{x:.{digits}g}") for x in row] for row in exact])
        if worth(scores := Scores(known, shown, weights)) >= needed:
            break
    # The faintest weights go first, for as long as they are hardly missed.
    needed = worth(scores) - _SLACK
    for at in np.argsort(np.abs(weights * [*_spreads(known), 1]), axis=None):
        old, weights.flat[at] = weights.flat[at], 0
        if old and worth(scores) < needed:
            weights.flat[at] = old
    return scores


def _origin(quantity: Quantity) -> float:
    """Return the number from which a quantity is counted. Far from 0, a rounded weight would move a boundary away."""
    centre, spread = float(quantity.values.mean()), float(quantity.values.std())
    return round(centre, -math.ceil(math.log10(spread))) if abs(centre) > _FAR * spread else 0.0


def _counted(known: Sequence[Quantity]) -> Array:
    return np.column_stack([one.values - _origin(one) for one in known])


def _spreads(known: Sequence[Quantity]) -> Array:
    return np.array([one.values.std() for one in known])


def _weights(known: Sequence[Quantity], labels: Array, fit: Array) -> Array:
    """Return the weights of a logistic regression.

    Adding the same to every score changes nothing, so each weight is 0 for the middling action.
    """
    # Imported late, since it takes over a second, and the reason for one choice needs none of it.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    points = _counted(known)[fit]
    centre = points.mean(axis=0)
    spreads = _spreads(known)
    model = LogisticRegression(C=1e4, tol=1e-5, max_iter=2000)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The scores are judged by what they match.
        model.fit((points - centre) / spreads, labels[fit])
    slopes = model.coef_ / spreads
    weights = np.column_stack([slopes, model.intercept_ - slopes @ centre])
    weights = np.vstack([0 * weights, weights]) if len(weights) == 1 else weights
    return weights - np.sort(weights, axis=0)[len(weights) // 2]
