"""Says what an answer's place is taken to mean, and what else it could mean."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cba_core.kinds.values import Place, State
from cba_core.method import Model
from cba_core.methods.places.candidates import Candidates
from cba_core.methods.places.fitted import place_model
from cba_core.methods.places.grouping import Evidence
from cba_core.methods.places.readings import NONE
from cba_core.methods.places.targets import Targets
from cba_core.methods.places.wording import reading_in_words
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature

_MOST = 6


class Meaning(NamedTuple):
    """Holds one reading in words, and the same answer with that reading pinned."""

    words: str
    choice: Choice


def meanings(task: Task, model: Model | None, state: State, choice: Choice) -> list[Meaning]:
    """Return the readings of a choice's first place. The one that is taken comes first.

    Args:
        task: The task.
        model: A policy that has learned this answer. With none, the answer is read by itself.
        state: The state in which the answer is given.
        choice: The answer. If it has no place, it has no readings.
    """
    action = task.action(choice)
    name = next((one.name for one in action.parameters if one.point and one.name in choice.values), None)
    if name is None:
        return []
    candidates, evidence = _candidates(tuple(task.features), action, name)
    place = choice.values[name]

    def pinned(anchor: str) -> Choice:
        return Choice(choice.action, {**choice.values, name: Place(place, anchor)})

    offsets = candidates.offsets(state, pinned(""))
    scores = evidence.scores(np.array([1]), offsets[None], evidence.squares(offsets)[None])[0]
    # A line says nothing about a place that is at its start.
    at_start = (np.abs(offsets[:, :2]) < candidates.kind.within).all(axis=1) & (
        candidates.readings.between == 0
    )
    scores[at_start & (candidates.readings.towards != NONE) & (scores < scores.max())] = -np.inf
    # One lesson cannot rule out any plain reading, so each anchor is offered before the likelier odd ones.
    best, *rest = [row for row in np.argsort(-scores, kind="stable").tolist() if scores[row] > -np.inf]
    taken = getattr(place, "anchor", "") or (model and _learned(model, state, choice, name))
    first = [row for row in (best, *rest) if candidates.names[row] == taken]
    plain = {candidates.rows[row].origins: row for row in rest[::-1] if candidates.rows[row].is_plain}
    rows = dict.fromkeys([*first, best, *(row for row in rest if row in plain.values()), *rest])
    found: dict[str, Meaning] = {}
    for row in list(rows)[:_MOST]:
        words = reading_in_words(candidates, row, offsets[row])
        found.setdefault(words, Meaning(words, pinned(candidates.names[row])))
    return list(found.values())


@lru_cache(8)
def _candidates(features: tuple[Feature, ...], action: Action, name: str) -> tuple[Candidates, Evidence]:
    candidates = Candidates(features, action, next(one for one in action.parameters if one.name == name))
    return candidates, Evidence(candidates)


def _learned(model: Model, state: State, choice: Choice, name: str) -> str:
    """Return the name of the reading by which a policy would get to a choice's place, if it has one."""
    pointing, [state] = place_model(model, [state])
    pointers = (one for one in pointing.survey.pointers if one.action == choice.action) if pointing else ()
    own = [targets for one in pointers for targets in one.targets if targets.parameter.name == name]
    return _nearest(own[0], state, choice) if own else ""


def _nearest(targets: Targets, state: State, choice: Choice) -> str:
    aims = targets.look([state], [choice.values])
    place = choice.values[targets.parameter.name]
    gaps = {row: targets.kind.gap(targets.place(aims, 0, row), place) for row in targets.starts[:-1].tolist()}
    near = [row for row, gap in gaps.items() if gap <= targets.kind.within]
    return targets.names[min(near, key=gaps.__getitem__)] if near else ""
