"""A short list of rules that imitates a policy. The first that fits a state says what to do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.explain.curves import Curve, fit_curves
from cba_core.explain.deciding import terms_of
from cba_core.explain.pointing import Pointing
from cba_core.explain.quantities import quantities
from cba_core.explain.quantity import Quantity, Span
from cba_core.explain.scores import fit_scores
from cba_core.kinds.values import State
from cba_core.method import Model
from cba_core.methods.places.fitted import place_model
from cba_core.methods.schema import Schema
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.methods.values.grouping import classes
from cba_core.task import Task
from cba_core.task.statements import Rule

FIDELITY = 0.965  # on the states that the rules are fitted to; it is reported on others
_SIZES = (2, 3, 4, 6, 8, 11, 16, 24)  # leaves of the trees from which rules are taken
_FEW_RULES, _MOST_RULES = 7, 12
_SLACK = 0.002  # the share of all decisions that a condition must be good for
Conditions = dict[int, Span]  # by quantity
Clause = tuple[Conditions, int]  # with the action's place in the task


@dataclass(frozen=True)
class Rules:
    """Holds the sentences that imitate a policy, and the share of its decisions that they match."""

    sentences: list[str]
    fidelity: float
    deciding: list[str]  # the features that are numbers, the most important first
    adoptable: list[Rule | None]  # each sentence as a rule that holds by itself, if it can be one
    curves: list[Curve]


def distil(
    task: Task, states: Sequence[State], choices: Sequence[str | None], model: Model | None = None
) -> Rules:
    """Return the fewest rules that are faithful. The last fifth of the states is used only to say how faithful.

    With the `model` that made the choices, the rules can speak of the objects and places that it goes by.
    """
    stated = [f"As stated: {rule}." for rule in task.rules]
    total = len(states)
    left = [
        (state, choice)
        for state, choice in zip(states, choices, strict=True)
        if choice and not (task.rules and ActiveRules.of(task, task.known(state)).command)
    ]
    numeric = [feature.name for feature in task.features if feature.kind.numeric]
    if len(left) < 10:
        return Rules(stated, 1 - len(left) / total, numeric, [None] * len(stated), [])
    states = [state for state, _ in left]
    chosen = [task.choice(choice) for _, choice in left]
    labels = np.array([task.place(choice) for choice in chosen])
    fit, test = np.split(np.arange(len(states)), [len(states) * 4 // 5])
    terms = terms_of(model) if model else ()
    pointer, converted = place_model(model, states) if model and task.points_at_things else (None, states)
    if pointer:
        pointing = Pointing(task, pointer, converted)
        labels, outcomes = pointing.labels, [f", {phrase}" for phrase in pointing.phrases]
        known = [*pointing.quantities(), *quantities(task, states, labels, terms)]
    else:
        outcomes = [f": {action}" for action in task.actions]
        known = quantities(
            task, states, labels if task.points_at_things else classes(Schema.of(task), chosen), terms
        )
    points = np.column_stack([np.zeros(len(states)), *(one.values for one in known)])[:, bool(known) :]
    # Other phrases are used only if neither the shortest ones nor the policy's own will do.
    *preferred, every = _vocabularies(known)
    tries = [_best_clauses(points[fit], some, labels[fit]) for some in preferred]
    if not any(score >= FIDELITY - 4 * _SLACK for score, _, _ in tries):
        tries.append(_best_clauses(points[fit], every, labels[fit]))
    score, clauses, weights = max(tries, key=lambda one: min(one[0], FIDELITY) - _SLACK * len(one[1]))
    decided = _decided(clauses, points)
    sentences = [_sentence(outcomes, known, one, len(clauses)) for one in clauses]
    rules = [_adoptable(task, known, clauses[: at + 1], points) for at in range(len(clauses))]
    scores = (
        fit_scores([one for one in known if one.used], labels, fit) if score < FIDELITY - 4 * _SLACK else None
    )
    if scores and np.mean((scores.chosen == labels)[fit]) > score + 4 * _SLACK:
        decided = scores.chosen
        sentences = scores.sentences([one[2:] for one in outcomes])
        rules = [None] * len(sentences)
    curves, near = fit_curves(task, known, chosen, test[0])
    fidelity = float(np.mean((decided == labels)[test] & near[test]))

    if unspoken := [
        f.title for f in task.features if not (f.kind.numeric or f.each or (f.point and pointer))
    ]:
        stated.append(f"It goes by {' and '.join(unspoken)}, which rules cannot describe.")
    if len(clauses) == 1 and (unspoken or curves) and not pointer:
        sentences = []
        rules = []
    worth = dict.fromkeys(numeric, 0.0)
    for one, weight in (*zip(known, weights, strict=False), *((c.quantity, c.reach) for c in curves)):
        for name in one.sources:
            worth[name] += weight / len(one.sources)
    return Rules(
        [*stated, *sentences, *map(str, curves)],
        1 - (1 - fidelity) * len(left) / total,
        sorted(numeric, key=lambda name: -worth[name]),
        [*[None] * len(stated), *rules, *[None] * len(curves)],
        curves,
    )


def _vocabularies(known: Sequence[Quantity]) -> list[tuple[bool, ...]]:
    """Return masks of the quantities that take few words, of those that the policy goes by, and of all."""
    every = (True,) * (len(known) or 1)
    some = tuple(one.plain for one in known), tuple(one.used for one in known)
    return [*dict.fromkeys(one for one in some if any(one) and one != every), every]


def _best_clauses(points: Array, allowed: Sequence[bool], labels: Array) -> tuple[float, list[Clause], Array]:
    """Return the fidelity of the best clauses, those clauses, and how much each quantity decides."""
    found: tuple[float, list[Clause], Array] = -1.0, [], np.zeros(0)
    offered = np.where(allowed, points, 0)
    for size in _SIZES:
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=size, random_state=0)
        tree.fit(offered, labels)
        leaves = [(spans, int(tree.classes_[at])) for spans, at in _leaves(tree.tree_, 0, {})]
        clauses = _thinned(_ordered(leaves, points, labels), points, labels)
        if (score := np.mean(_decided(clauses, points) == labels)) > found[0] + 2 * _SLACK:
            found = float(score), clauses, tree.feature_importances_
        if found[0] >= FIDELITY:
            break
    return found


def _leaves(tree: Any, node: int, spans: Conditions) -> Iterator[Clause]:
    if tree.children_left[node] < 0:
        yield spans, int(tree.value[node].argmax())
        return
    column = int(tree.feature[node])
    at = float(tree.threshold[node])
    left = bool(tree.missing_go_to_left[node])
    span = spans.get(column, Span(missing=True))
    below = Span(span.low, min(at, span.high), span.missing and left)
    above = Span(max(at, span.low), span.high, span.missing and not left)
    yield from _leaves(tree, tree.children_left[node], spans | {column: below})
    yield from _leaves(tree, tree.children_right[node], spans | {column: above})


def _fits(conditions: Conditions, points: Array) -> Array:
    fits = np.ones(len(points), dtype=bool)
    for column, span in conditions.items():
        fits &= span.holds(points[:, column])
    return fits


def _decided(clauses: Sequence[Clause], points: Array) -> Array:
    return np.select([_fits(conditions, points) for conditions, _ in clauses], [x for _, x in clauses])


def _ordered(leaves: list[Clause], points: Array, labels: Array) -> list[Clause]:
    """Return a tree's leaves as a list of clauses.

    The simplest leaf comes first. What it covers need not be ruled out by those after it.
    """
    clauses = []
    slack = _SLACK * len(labels)
    while len(leaves) > 1 and len(labels):
        loose = [_loosened(leaf, points, labels, slack) for leaf in leaves]
        covers = [_fits(conditions, points) for conditions, _ in loose]
        at = max(range(len(loose)), key=lambda at: covers[at].sum() / 4 ** _length(loose[at][0]))
        clauses.append(loose[at])
        points = points[~covers[at]]
        labels = labels[~covers[at]]
        leaves = [leaf for leaf in leaves[:at] + leaves[at + 1 :] if _fits(leaf[0], points).any()]
    last = leaves[0][1] if leaves else clauses.pop()[1]
    return [*clauses, ({}, last)]


def _length(conditions: Conditions) -> float:
    return sum(1 + span.missing / 2 + np.isfinite(span.high - span.low) / 2 for span in conditions.values())


def _loosened(clause: Clause, points: Array, labels: Array, slack: float) -> Clause:
    conditions, label = clause
    wrong = points[labels != label]
    right = points[labels == label]
    allowed = _fits(conditions, wrong).sum() + slack
    needed = _fits(conditions, right).sum() - slack
    for column, span in list(conditions.items())[::-1]:
        rest = {at: other for at, other in conditions.items() if at != column}
        halves = [replace(span, low=-np.inf), replace(span, high=np.inf)] if span.bounded else []
        spans = [
            replace(one, missing=missing) for missing in (False, span.missing) for one in (*halves, span)
        ]
        tries = (rest, *(conditions | {column: one} for one in spans if one.bounded or not span.bounded))
        conditions = next(
            (c for c in tries if _fits(c, wrong).sum() <= allowed and _fits(c, right).sum() >= needed),
            conditions,
        )
    return conditions, label


def _thinned(clauses: list[Clause], points: Array, labels: Array) -> list[Clause]:
    """Return the clauses without those that are hardly missed."""
    while len(clauses) > 1:
        right = (_decided(clauses, points) == labels).mean()
        fewer = [clauses[:at] + clauses[at + 1 :] for at in range(len(clauses) - 1)]
        scores = [(_decided(some, points) == labels).mean() for some in fewer]
        spare = right - max(scores) <= _SLACK or (len(clauses) > _FEW_RULES and max(scores) >= FIDELITY)
        if len(clauses) <= _MOST_RULES and not spare:
            break
        clauses = fewer[int(np.argmax(scores))]
    return clauses


def _sentence(outcomes: Sequence[str], known: Sequence[Quantity], clause: Clause, count: int) -> str:
    conditions = clause[0]
    outcome = outcomes[clause[1]]  # It begins with its punctuation.
    if not conditions:
        return f"Otherwise{outcome}." if count > 1 else f"Always{outcome[1:]}."
    # That there is such an object goes without saying, once something is said of it.
    spoken = {
        known[at].kind for at, x in conditions.items() if known[at].subject and x.bounded and not x.missing
    }
    needed = (
        at for at, span in conditions.items() if not (known[at].kind in spoken and known[at].is_there(span))
    )
    order = sorted(needed, key=lambda at: known[at].subject)
    before = [None, *(known[at] for at in order)]
    words = (known[at].words(conditions[at], after) for at, after in zip(order, before, strict=False))
    return f"If {' and '.join(dict.fromkeys(words))}{outcome}."


def _adoptable(
    task: Task, known: Sequence[Quantity], clauses: Sequence[Clause], points: Array
) -> Rule | None:
    """Return a rule that holds where the last clause does and no earlier one says otherwise, if one can be written."""
    own, label = clauses[-1]
    fits = _fits(own, points)
    if label >= len(task.actions):
        return None
    rivals = [other for other, its in clauses[:-1] if its != label and (fits & _fits(other, points)).any()]
    expressed = [
        [known[at].expressed(span, guarded=one is not own) for at, span in one.items()]
        for one in (own, *rivals)
    ]
    parts = [*expressed[0], *(f"not ({' and '.join(one)})" for one in expressed[1:])]
    with suppress(InputError):  # it may be too long
        if parts and all(map(all, expressed)) and task.actions[label] not in task.parameters:
            return Rule(" and ".join(parts), task.actions[label])
    return None
