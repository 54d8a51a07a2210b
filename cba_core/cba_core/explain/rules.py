"""A short list of rules that imitates a policy. The first that fits a state says what to do."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.explain.clauses import FIDELITY, SLACK, best_clauses, decided, fitting, merit
from cba_core.explain.curves import Curve, fit_curves
from cba_core.explain.deciding import terms_of
from cba_core.explain.pointing import Pointing
from cba_core.explain.quantities import quantities
from cba_core.explain.quantity import Quantity
from cba_core.explain.scores import fit_scores
from cba_core.explain.states import fitted
from cba_core.explain.tree import Clause, Conditions
from cba_core.kinds.values import State
from cba_core.method import Lesson, Model
from cba_core.methods.places.fitted import place_model
from cba_core.methods.schema import Schema
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.methods.values.grouping import classes
from cba_core.task import Task
from cba_core.task.statements import Rule
from cba_core.task.words import wording
from cba_core.terminal.sheet import share

_FEWEST = 8  # states, to which rules are fitted or by which one is judged
_MOST_NAMED = 2  # of the rules that are not sound
_SOUND = 0.8  # the share of a rule's decisions that must be the policy's, if it is to be adopted


@dataclass(frozen=True)
class Rules:
    """Holds the sentences that imitate a policy, and the share of its decisions that they match."""

    sentences: list[str]
    fidelity: float
    deciding: list[str]  # the features that are numbers, the most important first
    adoptable: list[Rule | None]  # each sentence as a rule that holds by itself, if it can be one
    curves: list[Curve]
    notes: Sequence[str] = ()  # on what they leave out or get wrong
    ordered: bool = False  # There are several rules, and the first that fits decides.
    scored: bool = False  # They give each action a score.


def distil(
    task: Task,
    states: Sequence[State],
    choices: Sequence[str | None],
    model: Model | None = None,
    lessons: Sequence[Lesson] = (),
) -> Rules:
    """Return the fewest rules that are faithful. The last fifth of the states is used only to say how faithful.

    With the `model` that made the choices, the rules can speak of the objects and places that it goes by.
    With its `lessons`, a note names the actions that were taught and are in no rule.
    """
    stated = [f"As stated: {task.words.of(rule)}" for rule in task.rules]
    total = len(states)
    left = [
        at
        for at, (state, choice) in enumerate(zip(states, choices, strict=True))
        if choice and not (task.rules and ActiveRules.of(task, task.known(state)).command)
    ]
    fit, test = np.split(np.arange(len(left)), [np.searchsorted(left, fitted(total))])
    numeric = [feature.name for feature in task.features if feature.kind.numeric]
    if len(fit) < _FEWEST:
        notes = _left_out(task, lessons, choices, set())
        return Rules(stated, 1 - len(left) / total, numeric, [None] * len(stated), [], notes)
    states = [states[at] for at in left]
    chosen = [task.choice(choice) for at in left if (choice := choices[at])]
    labels = np.array([task.place(choice) for choice in chosen])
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
    unsound = _unsound(clauses, points, labels, test)
    rules = [
        None if at in unsound else _adoptable(task, known, clauses[: at + 1], points)
        for at in range(len(clauses))
    ]
    scores = (
        fit_scores([one for one in known if one.used], labels, fit) if score < FIDELITY - 4 * SLACK else None
    )
    scored = False
    if scores and merit(scores.chosen[fit], labels[fit]) > score + 4 * SLACK:
        scored, taken = True, scores.chosen
        sentences = scores.sentences(outcomes, vocabulary)
        rules = [None] * len(sentences)
    curves, near = fit_curves(task, known, chosen, len(fit), vocabulary)
    missed = np.sum(~((taken == labels) & near)[test])
    notes = _left_out(task, lessons, choices, {chosen[at].action for at in np.flatnonzero(taken == labels)})
    ordered = len(clauses) > 1 and not scored
    if ordered:
        notes += [
            f"The rule “{sentences[at].removesuffix('.')}” matches only {share(x)} of the decisions that it makes."
            for at, x in sorted(unsound.items(), key=lambda one: one[1])[:_MOST_NAMED]
        ]
        if len(unsound) > _MOST_NAMED:
            notes.append(f"In all, {len(unsound)} rules match less than {share(_SOUND)} of theirs.")

    if unspoken := [
        f.title for f in task.features if not (f.kind.numeric or f.each or (f.point and pointer))
    ]:
        stated.append(f"It goes by {' and '.join(unspoken)}, which rules cannot describe.")
    if len(clauses) == 1 and (unspoken or curves) and not pointer:
        sentences = []
        rules = []
        notes = [] if unspoken else notes
    worth = dict.fromkeys(numeric, 0.0)
    for one, weight in (*zip(known, weights, strict=False), *((c.quantity, c.reach) for c in curves)):
        for name in one.sources:
            worth[name] += weight / len(one.sources)
    return Rules(
        [*stated, *sentences, *map(str, curves)],
        float(1 - missed / (total - fitted(total))),
        sorted(numeric, key=lambda name: -worth[name]),
        [*[None] * len(stated), *rules, *[None] * len(curves)],
        curves,
        notes,
        ordered,
        scored,
    )


def _left_out(
    task: Task, lessons: Sequence[Lesson], choices: Sequence[str | None], covered: set[str]
) -> list[str]:
    """Return sentences that name the actions that were taught, but that no learned or stated rule leads to."""
    stated = {task.choice(rule.do).action for rule in task.rules if rule.do}
    missing = {lesson.action.action for lesson in lessons} - covered - stated
    chosen = {task.choice(choice).action for choice in set(choices) if choice}
    reasons = {
        "although the policy sometimes chooses": missing & chosen,
        "and in none of these states did the policy choose": missing - chosen,
    }
    return [
        f"No rule leads to {' or '.join(sorted(actions, key=task.actions.index))}, {reason} "
        f"{'it' if len(actions) == 1 else 'them'}."
        for reason, actions in reasons.items()
        if actions
    ]


def _unsound(clauses: Sequence[Clause], points: Array, labels: Array, test: Array) -> dict[int, float]:
    """Return, by its place, each clause that is often wrong, with how often it is right.

    It is judged in all the states, and again in the rows `test` if it decides enough of those.
    """
    places = decided([(own, at) for at, (own, _) in enumerate(clauses)], points)
    found = {}
    for at, (_, label) in enumerate(clauses):
        own, tested = labels[places == at], labels[test[places[test] == at]]
        shares = [np.mean(x == label) for x, least in ((own, 1), (tested, _FEWEST)) if len(x) >= least]
        right = float(min(shares, default=0.0))
        if right < _SOUND:
            found[at] = right
    return found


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
