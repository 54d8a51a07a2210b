"""How the values of an action follow the quantities that matter most: a sum of one curve for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter
from cba_core.task.words import wording
from cba_core.task.words.nouns import Vocabulary

_KNOTS, _MOST_CURVES = np.linspace(0.02, 0.98, 7), 3
_WORTH = 0.05  # of the tolerance, by which a curve must bring the usual error down
_TIE = 1e-6  # of the tolerance
_RIDGE = 1e-10  # so that a basis may repeat what is explained already


@dataclass(frozen=True, eq=False)
class Curve:
    """Says how one parameter follows one quantity, as a line through a few knots."""

    action: str
    parameter: Parameter
    quantity: Quantity
    knots: Array
    values: Array  # of the parameter at each knot, with the other quantities as they are on average
    title: str  # the words for the quantity

    @property
    def reach(self) -> float:
        return float(np.ptp(self.values) / (self.parameter.high - self.parameter.low))

    def __str__(self) -> str:
        turns = sorted({0, int(self.values.argmin()), int(self.values.argmax()), len(self.knots) - 1})
        name = self.parameter.label or self.parameter.name
        unit = f" {self.parameter.unit}".rstrip()
        points = (
            f"{self.parameter.describe(self.values[at])}{unit} at {self.quantity.feature.describe(self.knots[at])}"
            for at in turns
        )
        return f"In {self.action}, {name} follows {self.title}: {', '.join(points)}."


def fit_curves(
    task: Task, known: Sequence[Quantity], choices: Sequence[Choice], shown: int, vocabulary: Vocabulary
) -> tuple[list[Curve], Array]:
    """Fit curves to the first `shown` choices.

    Return them, and for each choice whether they come within its tolerance.
    """
    curves = []
    near = np.ones(len(choices), dtype=bool)
    for action in task.parameters:
        parameters = task.action(action).numbers
        rows = np.flatnonzero([choice.action == action for choice in choices])
        if not (parameters and (fit := rows < shown).any()):
            continue
        bases = {one: _basis(one.values[rows]) for one in known if len(one.sources) < 2}
        stacked = np.zeros((len(bases), len(_KNOTS) + 1, fit.sum()))
        for own, (_, basis) in zip(stacked, bases.values(), strict=True):
            own[: basis.shape[1]] = basis[fit].T
        grams = stacked @ stacked.transpose(0, 2, 1)
        for parameter in parameters:
            wanted = np.array([choices[row].values[parameter.name] for row in rows.tolist()])
            chosen = [list(bases)[at] for at in _best_quantities(stacked, grams, wanted[fit], parameter)]
            columns = [bases[one][1] for one in chosen]
            weights = _weights([basis[fit] for basis in columns], wanted[fit])
            guess = wanted[fit].mean() + sum(basis @ own for basis, own in zip(columns, weights, strict=True))
            near[rows] &= (
                np.abs(np.clip(guess, parameter.low, parameter.high) - wanted) <= parameter.tolerance
            )
            for one, own in zip(chosen, weights, strict=True):
                values = np.clip(wanted[fit].mean() + own[:-1], parameter.low, parameter.high)
                title = wording.noun(one.expression, vocabulary).in_full
                curves.append(Curve(action, parameter, one, bases[one][0], values, title))
    return curves, near


def _basis(values: Array) -> tuple[Array, Array]:
    """Return the knots, and each value's share in each of them. A last column marks what is not seen."""
    seen = ~np.isnan(values)
    knots = np.unique(np.quantile(values[seen], _KNOTS)) if seen.any() else np.zeros(1)
    shares = [np.interp(np.nan_to_num(values), knots, own) * seen for own in np.eye(len(knots))]
    return knots, np.column_stack([*shares, ~seen])


def _weights(columns: Sequence[Array], wanted: Array) -> list[Array]:
    """Return the weights of each basis, by least squares, shifted so that each curve is 0 on average."""
    if not columns:
        return []
    found = np.linalg.lstsq(np.hstack(columns), wanted - wanted.mean(), rcond=1e-6)[0]
    parts = np.split(found, np.cumsum([basis.shape[1] for basis in columns])[:-1])
    return [own - (basis @ own).mean() for basis, own in zip(columns, parts, strict=True)]


def _best_quantities(bases: Array, grams: Array, wanted: Array, parameter: Parameter) -> list[int]:
    """Return the places of the few quantities whose curves bring the error down most.

    `bases` is by quantity, column and state, and `grams` has each one's product with itself. All are tried at once,
    each on what the chosen ones have left unexplained.
    """
    chosen: list[int] = []
    spanned = np.zeros((len(wanted), 0))  # orthonormal
    left = wanted - wanted.mean()
    rows = bases.reshape(-1, len(wanted))
    ridge = _RIDGE * len(wanted) * np.eye(bases.shape[1])
    while len(chosen) < min(_MOST_CURVES, len(bases)):
        shared = (rows @ spanned).reshape(*bases.shape[:2], spanned.shape[1])
        pulls = (rows @ left).reshape(len(bases), -1, 1)
        weights = np.linalg.solve(grams - shared @ shared.transpose(0, 2, 1) + ridge, pulls)
        errors = np.sqrt((left @ left - (pulls * weights).sum(axis=(1, 2))).clip(0) / len(wanted))
        errors[chosen] = np.inf
        # Of quantities that do equally well, the first is the plainest.
        best = int(np.argmax(errors <= errors.min() + _TIE * parameter.tolerance))
        if left.std() - errors[best] < _WORTH * parameter.tolerance:
            break
        chosen.append(best)
        spanned = orth(bases[chosen].reshape(-1, len(wanted)).T, rcond=1e-6)
        left = left - spanned @ (spanned.T @ left)
    return chosen
