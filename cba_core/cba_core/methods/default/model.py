"""The default method: a committee of simple models votes, and the robot asks when it is in doubt."""

from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError, unknown
from cba_core.methods.default.committee import MEMBERS, USUAL_MEMBERS
from cba_core.methods.default.committee.expectation import expectation
from cba_core.methods.default.committee.fitted import Committee
from cba_core.methods.default.committee.vote import fit_committee
from cba_core.methods.default.encoding import Encoded, encoding, undeclared
from cba_core.methods.default.fitted import CommitteePredictor
from cba_core.methods.default.folding import marks
from cba_core.methods.default.live_driving import informative_indices
from cba_core.methods.examples import Examples
from cba_core.methods.parts import ModelAndGate, ModelPart
from cba_core.methods.schema import Schema

# How much less likely than a feature each is to explain an action. So one slip overturns neither.
_BROKEN_SYMMETRY, _CHANGED_RULE = 0.05, 3e-4
_ANSWER_WEIGHT = 4  # of an answer in the very same state, against 1 for the whole committee
_FADING = 0.7  # of earlier answers there: one new answer loses against two old ones, and two beat any number
_REPORTED = 0.05  # the relevance from which a broken symmetry or a changed rule is reported
_ENOUGH, _LATELY = 100, 300  # lessons to judge the teacher by; with fewer the verdict comes and goes
_UNEXPLAINED = 0.25  # the share of them that no policy should contradict


class Default(ModelAndGate):
    """Lets a committee vote, and asks when it is in doubt."""

    model = "committee"
    gate = "doubt"


class CommitteeModel(ModelPart):
    """Fits the committee, which needs no tuning. The options switch parts off, to measure what each is worth."""

    def __init__(
        self,
        schema: Schema,
        seed: int,
        members: Sequence[str] = USUAL_MEMBERS,
        declarations: bool = True,
        derive: bool = True,
    ) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise InputError(f"members: expected a list of some of {', '.join(MEMBERS)}, got {members!r}")
        if strangers := [member for member in members if member not in MEMBERS]:
            raise InputError(unknown("member", strangers[0], MEMBERS))
        self._schema = schema if declarations else undeclared(schema)
        self._encoding = encoding(self._schema, marked=True)
        self._claims = list(marks(self._schema))
        self._settings = (members, seed, derive)
        self._time = len(schema.columns) + len(self._claims)  # the column
        self._priors = np.ones(len(self._encoding.ranges))
        self._priors[len(schema.columns) : self._time + 1] = [
            *[_BROKEN_SYMMETRY] * len(self._claims),
            _CHANGED_RULE,
        ]

    def fit(self, examples: Examples) -> CommitteePredictor:
        names = tuple(self._schema.actions)
        encoded = examples.once(Encoded, self._encoding)
        rows = informative_indices(examples.lessons, self._schema.coast)
        lessons = [examples.lessons[row] for row in rows]
        states = examples.states[rows]
        actions = examples.places[rows]
        points = encoded.points[rows]
        labels = encoded.labels[rows]
        # Time passes only while robots act. Else lessons that came sorted by action would pass for changes of rule.
        moments = np.cumsum([lesson.correction or lesson.uncorrected > 0 for lesson in lessons]) + 1
        points[:, self._time] = moments / moments[-1]
        firsts, answers = _answers(encoded.groups[rows], actions, len(names))
        # A first answer that was taken back in its very state would bend the boundaries all around it.
        kept = np.delete(np.arange(len(lessons)), firsts[answers.argmax(axis=1) != actions[firsts]])
        committee, _ = fit_committee(
            points[kept],
            labels[kept],
            self._encoding.ranges,
            len(names),
            *self._settings,
            self._priors,
            expectation(self._schema.columns, len(kept)),
            self._schema.grid,
        )
        # Each lesson is judged as of its own time, so a changed rule contradicts none.
        lately = kept[-_LATELY:]
        notes = self._notes(committee, committee(points[lately]).argmax(axis=1) != labels[lately])
        return CommitteePredictor(
            names, encoded.fitted(self._encoding), committee, states[firsts], answers, notes
        )

    def _notes(self, committee: Committee, contradicted: Array) -> tuple[str, ...]:
        *marks, time = committee.relevance[len(self._schema.columns) : self._time + 1] > _REPORTED
        notes = [
            f"The lessons deny that {claim}, so that symmetry is dropped where they do."
            for claim, broken in zip(self._claims, marks, strict=True)
            if broken
        ]
        if len(contradicted) >= _ENOUGH and contradicted.mean() > _UNEXPLAINED:
            notes.append("The features cannot explain the teacher, who gives like states different actions.")
        elif time:
            notes.append("Later lessons contradict earlier ones, and outweigh them.")
        return tuple(notes)


def _answers(groups: Array, actions: Array, count: int) -> tuple[Array, Array]:
    """Return the first lesson in each different state, and the weight that every action has there."""
    _, firsts, rows, times = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(rows, kind="stable")
    later = np.repeat(times.cumsum(), times) - np.arange(len(rows)) - 1
    answers = np.zeros((len(firsts), count), dtype=np.float32)
    np.add.at(answers, (rows[order], actions[order]), _ANSWER_WEIGHT * _FADING**later)
    return firsts, answers
