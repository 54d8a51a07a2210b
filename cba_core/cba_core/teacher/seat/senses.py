"""The state on screen, beside the nearest lessons: its readings, its objects and its pictures."""

import math
from typing import Any

from cba_core.kinds.number import Number
from cba_core.kinds.values import Unrecorded
from cba_core.storage.entries.lessons import Label
from cba_core.task.feature import Feature
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.focus import Focus

_PRESENT = "What it senses"


def _similar(focus: Focus) -> tuple[Label, ...]:
    if focus.past and focus.task:
        return focus.view.neighbours(focus.past.step.policy).nearest(focus.past.step.state)
    return focus.item.similar if focus.item else ()


def pictures(focus: Focus) -> list[dict[str, Any]]:
    """Return each picture of the state on screen, with those of the nearest answers."""
    features = focus.task.features if focus.task else ()
    values = dict(zip((f.name for f in features), focus.record.state if focus.record else (), strict=False))
    live = _live_values(focus)
    values |= live
    return [
        {
            "name": feature.label or feature.name,
            "uri": uri,
            "live": feature.name in live,
            "similar": [
                {"id": entry.ref, "action": wording.choice(focus.task, entry.action), "uri": theirs}
                for entry in _similar(focus)
                if (theirs := feature.picture(entry.state[at]))
            ],
        }
        for at, feature in enumerate(features)
        if feature.name in values and (uri := feature.picture(values[feature.name]))
    ]


def _live_values(focus: Focus) -> dict[str, Any]:
    """Return what the robot senses now, unless a question about another moment is on screen."""
    seen = focus.view.observations.get(focus.name)
    return dict(zip(seen.names, seen.values, strict=False)) if seen and focus.record is focus.robot else {}


def _is_old(focus: Focus) -> bool:
    """A robot reports its state only when it acts or asks."""
    robot = focus.robot
    return robot is not None and focus.record is robot and bool(robot.hold or not robot.online)


def _title(focus: Focus) -> str:
    if focus.past or focus.check:
        return "What it sensed"
    if focus.item and focus.item.request.met_on_the_move:
        return "What it sensed just before it braked"
    return "What it last sensed, which may be old" if _is_old(focus) else _PRESENT


def senses(focus: Focus, reason: dict[str, Any]) -> dict[str, Any]:
    """Return a row for each feature: the state on screen, then the nearest earlier answers."""
    record = focus.record
    similar = _similar(focus)
    states = [record.state, *(entry.state for entry in similar)] if record else []
    features = (
        focus.task.features if focus.task and states and wording.readings(focus.task, states[0]) else ()
    )
    old = _is_old(focus)
    title = _title(focus)
    return {
        "title": f"{title}, and your nearest answers" if similar else title,
        "old": old,
        "columns": [
            "now" if title == _PRESENT else "then",
            *(_heading(focus, entry.action) for entry in similar),
        ],
        "lessons": [entry.ref for entry in similar],
        "rows": [
            _sense(feature, [state[at] for state in states])
            | {"deciding": feature.name == reason.get("feature")}
            for at, feature in enumerate(features)
            if not any(feature.picture(state[at]) for state in states)
        ],
    }


def _heading(focus: Focus, choice: str) -> str:
    """A narrow column has room for the values of a task's only action, but not for their names."""
    task = focus.task
    if task is None or len(task.actions) > 1 or not task.parameters:
        return wording.choice(task, choice)
    values = task.choice(choice).values
    return ", ".join(one.describe(values[one.name]) for one in task.action(choice).parameters)


def _sense(feature: Feature, values: list[float]) -> dict[str, Any]:
    return {
        "name": feature.label or feature.name,
        "listed": bool(feature.each),  # `objects` has it in full
        "texts": [feature.describe(value) for value in values],
        "values": [
            None
            if feature.codes
            or not isinstance(feature.kind, Number)
            or value == feature.unseen
            or isinstance(value, Unrecorded)
            else feature.kind.wrapped(value)
            for value in values
        ],
        "low": feature.low,
        "high": feature.high,
        "scale": math.degrees(1) if feature.unit == "rad" else 1,  # to the unit on screen
    }


def objects(focus: Focus, reason: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a table for each list, the nearest first."""
    features = focus.task.features if focus.task else ()
    state = focus.record.state if focus.record else ()
    name, at = reason.get("object") or ("", None)
    return [
        {
            "id": feature.name,
            "name": feature.title,
            "columns": [one.title for one in feature.each],
            "rows": [[one.describe(x) for one, x in zip(feature.each, row, strict=True)] for row in rows],
            "deciding": at if feature.name == name else None,
        }
        for feature, rows in zip(features, state, strict=False)
        if feature.each and isinstance(rows, tuple)
    ]
