"""A list of clauses as rules: their words, which of them are often wrong, and which can be adopted."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.explain.cases import Cases
from cba_core.explain.clauses import FIDELITY, SLACK, best_clauses, decided, fitting
from cba_core.explain.quantity import Quantity
from cba_core.explain.tree import Clause, Conditions
from cba_core.task import Task
from cba_core.task.statements import Rule
from cba_core.task.words import wording
from cba_core.terminal.sheet import share

GOOD_ENOUGH = FIDELITY - 4 * SLACK  # the merit from which nothing else is tried
_SOUND = 0.8  # the share of a rule's decisions that must be the policy's, if it is to be adopted
_FEWEST = 8  # new states, by which a rule can be judged
_MOST_NAMED = 2  # of the rules that are not sound


class RuleList:
    """Finds the shortest list of rules that imitates some cases. The first rule that fits decides."""

    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        labels = cases.labels[cases.fit]
        # Curves may follow any term. Clauses need a search only if the plainest terms and the policy's own fail.
        for searching in (True,) if cases.task.parameters else (False, True):
            known = cases.quantities(searching)
            points = np.column_stack([one.values for one in known] or [np.zeros(len(cases.labels))]).astype(
                float
            )
            *preferred, every = _vocabularies(known)
            tries = [best_clauses(points[cases.fit], some, labels) for some in preferred]
            if any(merit >= GOOD_ENOUGH for merit, _, _ in tries):
                break
        else:
            tries.append(best_clauses(points[cases.fit], every, labels))
        self.known, self._points = known, points
        self.merit, clauses, self.importances = max(
            tries, key=lambda one: min(one[0], FIDELITY) - SLACK * len(one[1])
        )
        self.clauses = [({at: known[at].tidied(span) for at, span in own.items()}, x) for own, x in clauses]
        self.chosen = decided(self.clauses, self._points)  # the label that it gives in each case
        self._unsound = _unsound(self.clauses, self._points, cases.labels, cases.test)

    def sentences(self) -> list[str]:
        outcomes, vocabulary = self._cases.outcomes, self._cases.vocabulary
        return [
            str(wording.rule(_condition(self.known, own), outcomes[label], vocabulary))
            if own or len(self.clauses) == 1
            else wording.otherwise(outcomes[label])
            for own, label in self.clauses
        ]

    def adoptable(self) -> list[Rule | None]:
        """Return each sentence as a rule that holds by itself, if it is sound and can be one."""
        task = self._cases.task
        return [
            None
            if at in self._unsound
            else _adoptable(task, self.known, self.clauses[: at + 1], self._points)
            for at in range(len(self.clauses))
        ]

    def warnings(self) -> list[str]:
        """Return sentences that name the rules that are most often wrong."""
        sentences = self.sentences()
        told = [
            f"The rule “{sentences[at].removesuffix('.')}” matches only {share(x)} of the decisions that it makes."
            for at, x in sorted(self._unsound.items(), key=lambda one: one[1])[:_MOST_NAMED]
        ]
        if len(self._unsound) > _MOST_NAMED:
            told.append(f"In all, {len(self._unsound)} rules match less than {share(_SOUND)} of theirs.")
        return told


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
