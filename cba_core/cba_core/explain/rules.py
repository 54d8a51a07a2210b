"""Describes a policy in a few sentences: as a list of rules or as scores, and with curves for its values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.explain.cases import Cases
from cba_core.explain.clauses import SLACK, merit
from cba_core.explain.curves import Curve, fit_curves
from cba_core.explain.rule_list import GOOD_ENOUGH, RuleList
from cba_core.explain.scores import Scores, fit_scores
from cba_core.explain.states import fitted
from cba_core.kinds.values import State
from cba_core.method import Lesson, Model
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.task import Task
from cba_core.task.statements import Rule

_FEWEST = 8  # states, to which rules can be fitted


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
    lines: list[tuple[str, Rule | None]] = [(f"As stated: {task.words.of(x)}", None) for x in task.rules]
    left = _left_to_learning(task, states, choices)
    count = sum(at < fitted(len(states)) for at in left)
    if count < _FEWEST:
        stated = [sentence for sentence, _ in lines]
        notes = _left_out(task, lessons, choices, set())
        return Rules(stated, 1 - len(left) / len(states), _numeric(task), [None] * len(stated), [], notes)

    cases = Cases(task, [states[at] for at in left], list(left.values()), count, model)
    listed = RuleList(cases)
    scores = _better_scores(cases, listed)
    curves, near = fit_curves(task, listed.known, cases.chosen, count, cases.vocabulary)
    right = (scores or listed).chosen == cases.labels
    ordered = not scores and len(listed.clauses) > 1

    notes = _left_out(task, lessons, choices, {cases.chosen[at].action for at in np.flatnonzero(right)})
    if unspoken := _unspoken(cases):
        lines.append((f"It goes by {' and '.join(unspoken)}, which rules cannot describe.", None))
    if scores:
        lines += [(sentence, None) for sentence in scores.sentences(cases.outcomes, cases.vocabulary)]
    elif ordered or cases.is_pointing or not (unspoken or curves):
        lines += zip(listed.sentences(), listed.adoptable(), strict=True)
        notes += listed.warnings() if ordered else []
    elif unspoken:
        notes = []  # With no rule shown, there is no need to say which actions lack one.
    lines += [(str(curve), None) for curve in curves]
    return Rules(
        sentences=[sentence for sentence, _ in lines],
        fidelity=float(1 - np.sum(~(right & near)[cases.test]) / (len(states) - fitted(len(states)))),
        deciding=_deciding(task, listed, curves),
        adoptable=[rule for _, rule in lines],
        curves=curves,
        notes=notes,
        ordered=ordered,
        scored=bool(scores),
    )


def _left_to_learning(task: Task, states: Sequence[State], choices: Sequence[str | None]) -> dict[int, str]:
    """Return, by its place, each choice that no stated rule made."""
    return {
        at: choice
        for at, (state, choice) in enumerate(zip(states, choices, strict=True))
        if choice and not (task.rules and ActiveRules.of(task, task.known(state)).command)
    }


def _better_scores(cases: Cases, listed: RuleList) -> Scores | None:
    """Return scores if the rules fall short, and the scores do clearly better."""
    if listed.merit >= GOOD_ENOUGH:
        return None
    scores = fit_scores([one for one in listed.known if one.used], cases.labels, cases.fit)
    if scores and merit(scores.chosen[cases.fit], cases.labels[cases.fit]) > listed.merit + 4 * SLACK:
        return scores
    return None


def _unspoken(cases: Cases) -> list[str]:
    """Return the titles of the features that rules cannot speak of."""
    features = cases.task.features
    return [f.title for f in features if not (f.kind.numeric or f.each or (f.point and cases.is_pointing))]


def _numeric(task: Task) -> list[str]:
    return [feature.name for feature in task.features if feature.kind.numeric]


def _deciding(task: Task, listed: RuleList, curves: Sequence[Curve]) -> list[str]:
    """Return the features that are numbers, the most important first."""
    worth = dict.fromkeys(_numeric(task), 0.0)
    weighed = [*zip(listed.known, listed.importances, strict=False), *((c.quantity, c.reach) for c in curves)]
    for one, weight in weighed:
        for name in one.sources:
            worth[name] += weight / len(one.sources)
    return sorted(worth, key=lambda name: -worth[name])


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
