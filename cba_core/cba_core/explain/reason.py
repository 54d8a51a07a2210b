"""Why a policy chooses as it does in one state: the least change to one reading that would alter its choice."""

from collections.abc import Iterator, Sequence

import numpy as np

from cba_core.kinds.values import State, Unrecorded
from cba_core.method import Lesson, Model
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.task import Task

_TRIED = 25  # values of each feature


def reason(task: Task, model: Model, lessons: Sequence[Lesson], state: State, choice: str) -> tuple[str, str]:
    """Return the reason in words, and the feature's name. Both are empty if no single reading decides."""
    if task.rules and (rule := ActiveRules.of(task, task.known(state)).command):
        return (f"A rule says so. {task.words.of(rule)}" if task.agree(choice, rule.do) else ""), ""
    changes = sorted(_changes(task, lessons, state))
    own, *others = model.predict([state, *((*state[:at], x, *state[at + 1 :]) for _, at, x in changes)])
    if not task.agree(choice, own):
        return "", ""
    for (_, at, value), other in zip(changes, others, strict=True):
        feature = task.features[at]
        now = feature.describe(state[at])
        then = feature.describe(value)
        if other and now != then and not task.agree(choice, other):
            did = task.describe(choice)
            would = task.describe(other)
            return f"Why {did}: “{feature.title}” is {now}. At {then}, it would choose {would}.", feature.name
    return "", ""


def _changes(task: Task, lessons: Sequence[Lesson], state: State) -> Iterator[tuple[float, int, float]]:
    """Yield each change to try: its size as a share of what the lessons span, the feature's place, its new value."""
    for at, feature in enumerate(task.features):
        if not feature.kind.numeric:
            continue
        shown = {one.state[at] for one in lessons if not isinstance(one.state[at], Unrecorded)}
        seen = [value for value in (*shown, state[at]) if value != feature.unseen]
        graded = feature.kind.continuous and (len(seen) > _TRIED or any(value % 1 for value in seen))
        between = np.linspace(min(seen), max(seen), _TRIED).tolist() if graded else seen
        for value in {*between, *(shown & {feature.unseen})}:
            jump = feature.codes or feature.unseen in (value, state[at])
            yield 0.5 if jump else abs(value - state[at]) / (np.ptp(seen) or 1), at, value
