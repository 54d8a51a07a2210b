"""A short list of rules that imitates a policy. The first that fits a state says what to do."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.explain.clauses import FIDELITY, SLACK, best_clauses, decided, fitting
from cba_core.explain.curves import Curve, fit_curves
from cba_core.explain.deciding import terms_of
from cba_core.explain.pointing import Pointing
from cba_core.explain.quantities import quantities
from cba_core.explain.quantity import Quantity
from cba_core.explain.scores import fit_scores
from cba_core.explain.tree import Clause, Conditions
from cba_core.kinds.values import State
from cba_core.method import Model
from cba_core.methods.places.fitted import place_model
from cba_core.methods.schema import Schema
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.methods.values.grouping import classes
from cba_core.task import Task
from cba_core.task.statements import Rule
from cba_core.task.words import wording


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
    stated = [f"As stated: {task.words.of(rule)}" for rule in task.rules]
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
    outcomes, vocabulary, of_pointing = list(task.actions), task.words.vocabulary, []
    if pointer:
        pointing = Pointing(task, pointer, converted)
        labels, outcomes, of_pointing = pointing.labels, pointing.phrases, pointing.quantities()
        vocabulary = {**vocabulary, **pointing.vocabulary}
    alike = labels if task.points_at_things else classes(Schema.of(task), chosen)
    # Curves may follow any term. Clauses need a search only if the shortest phrases and the policy's own will not do.
    for searching in (True,) if task.parameters else (False, True):
        known = [*of_pointing, *quantities(task, states, alike, terms, searching)]
        points = np.column_stack([np.zeros(len(states)), *(one.values for one in known)])[:, bool(known) :]
        *preferred, every = _vocabularies(known)
        tries = [best_clauses(points[fit], some, labels[fit]) for some in preferred]
        if any(score >= FIDELITY - 4 * SLACK for score, _, _ in tries):
            break
    else:
        tries.append(best_clauses(points[fit], every, labels[fit]))
    score, clauses, weights = max(tries, key=lambda one: min(one[0], FIDELITY) - SLACK * len(one[1]))
    clauses = [({at: known[at].tidied(span) for at, span in own.items()}, x) for own, x in clauses]
    taken = decided(clauses, points)
    sentences = [
        str(wording.rule(_condition(known, own), outcomes[label], vocabulary))
        if own or len(clauses) == 1
        else wording.otherwise(outcomes[label])
        for own, label in clauses
    ]
    rules = [_adoptable(task, known, clauses[: at + 1], points) for at in range(len(clauses))]
    scores = (
        fit_scores([one for one in known if one.used], labels, fit) if score < FIDELITY - 4 * SLACK else None
    )
    if scores and np.mean((scores.chosen == labels)[fit]) > score + 4 * SLACK:
        taken = scores.chosen
        sentences = scores.sentences(outcomes, vocabulary)
        rules = [None] * len(sentences)
    curves, near = fit_curves(task, known, chosen, test[0], vocabulary)
    fidelity = float(np.mean((taken == labels)[test] & near[test]))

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


def _condition(known: Sequence[Quantity], conditions: Conditions) -> str:
    """Return the expression for a clause. That there is such an object goes without saying, once more is said of it."""
    spoken = {
        known[at].exists
        for at, x in conditions.items()
        if not known[at].counts and x.bounded and not x.missing
    }
    needed = (
        at
        for at, span in conditions.items()
        if not (known[at].exists in spoken and known[at].says_there_is(span))
    )
    order = sorted(
        needed, key=lambda at: (not known[at].counts, known[at].exists, not known[at].feature.compute)
    )
    return " and ".join(dict.fromkeys(known[at].condition(conditions[at]) for at in order)) or "true"


def _adoptable(
    task: Task, known: Sequence[Quantity], clauses: Sequence[Clause], points: Array
) -> Rule | None:
    """Return a rule that holds where the last clause does and no earlier one says otherwise, if one can be stated."""
    own, label = clauses[-1]
    if (
        label >= len(task.actions)
        or task.actions[label] in task.parameters
        or (len(clauses) == 1 and not own)
    ):
        return None
    fits = fitting(own, points)
    rivals = [other for other, its in clauses[:-1] if its != label and (fits & fitting(other, points)).any()]
    parts = [_condition(known, own)] * bool(own) + [f"not holds({_condition(known, one)})" for one in rivals]
    # It may be too long or too slow, or speak of a place that only the policy knows.
    with suppress(InputError):
        rule = Rule(" and ".join(parts), task.actions[label], adopted=True)
        task.told((rule,))
        return rule
    return None
