"""How the values of an action follow the quantities that matter most: a sum of one curve for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter
from cba_core.task.words import wording
from cba_core.task.words.nouns import Vocabulary

_KNOTS, _MOST_CURVES = np.linspace(0.02, 0.98, 7), 3
_WORTH = 0.05  # of the tolerance, by which a curve must bring the usual error down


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
        bases = (
            {one: _basis(one.values[rows]) for one in known if len(one.sources) < 2}
            if len(rows) and parameters
            else {}
        )
        for parameter in parameters if (fit := rows < shown).any() else ():
            wanted = np.array([choices[row].values[parameter.name] for row in rows.tolist()])
            chosen = _best_quantities(
                {one: basis[fit] for one, (_, basis) in bases.items()}, wanted[fit], parameter
            )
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


def _best_quantities(bases: dict[Quantity, Array], wanted: Array, parameter: Parameter) -> list[Quantity]:
    """Return the few quantities whose curves bring the error down most."""

    def error(some: Sequence[Quantity]) -> float:
        columns = [bases[one] for one in some]
        return float(np.std(wanted - sum(map(np.matmul, columns, _weights(columns, wanted)))))

    chosen: list[Quantity] = []
    while len(chosen) < min(_MOST_CURVES, len(bases)):
        best = min((one for one in bases if one not in chosen), key=lambda one: error([*chosen, one]))
        if error(chosen) - error([*chosen, best]) < _WORTH * parameter.tolerance:
            break
        chosen.append(best)
    return chosen
