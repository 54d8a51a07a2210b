"""The session as the page wants it: JSON, with every value already put into words."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from cba_core.records import Entry, Request, Robot, Step
from cba_core.task import Task
from cba_teacher_gui import wording
from cba_teacher_gui.view import Past, View

LISTED_DEMONSTRATIONS = 200


def _stated(view: View, record: Entry | Request | Robot | Step) -> dict[str, Any]:
    fields = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in vars(record).items()
    }
    return {**fields, "readings": wording.readings(view.tasks.get(record.policy), record.state)}


def _task(task: Task) -> dict[str, Any]:
    return {
        "coast": task.coast,
        "actions": [{"name": action, "key": task.keys[action]} for action in task.actions],
        "features": [
            {"name": f.name, "low": f.low, "high": f.high, "unseen": f.unseen, "categorical": bool(f.codes)}
            for f in task.features
        ],
    }


def _session(view: View) -> dict[str, Any]:
    return {
        **{key: view.session.get(key) or "" for key in ("id", "name", "domain")},
        "arbitrations": view.session.get("arbitrations", []),
        "tasks": {policy: _task(task) for policy, task in view.tasks.items()},
    }


def _queue(view: View) -> dict[str, Any]:
    items = [
        {
            **_stated(view, item.request),
            "why": wording.why(item.request),
            "waited": item.waited,
            "similar": [_stated(view, entry) for entry in item.similar],
        }
        for item in view.queue
    ]
    return {"order": view.order, "items": items}


def _fleet(view: View) -> dict[str, Any]:
    fleet = view.fleet
    robots = [{**_stated(view, robot), "doing": wording.doing(robot)} for robot in fleet.robots]
    shown = ("time", "demonstrations", "corrections", "suggestions", "conflicts", "problem")
    return {**{key: getattr(fleet, key) for key in shown}, "robots": robots}


# In the order in which a page that has just connected is told.
TOPICS: dict[str, Callable[[View], Any]] = {
    "session": _session,
    "control": lambda view: {**asdict(view.control), "hold": wording.hold(view.control)},
    "queue": _queue,
    "fleet": _fleet,
    "scene": lambda view: json.loads(view.scene or "null"),
    "connected": lambda view: view.connected,
}


def decisions(view: View, pasts: Sequence[Past]) -> list[dict[str, Any]]:
    return [
        {
            **_stated(view, p.step),
            "age": p.age,
            "corrected": p.corrected,
            "scene": json.loads(p.scene or "null"),
        }
        for p in pasts
    ]


def demonstrations(view: View, entries: Sequence[Entry], wanted: str) -> dict[str, Any]:
    """The newest entries that have every word of `wanted` in their robot, action or kind."""
    conflicts, words = set(view.fleet.conflicts), wanted.casefold().split()

    def matches(entry: Entry) -> bool:
        text = f"{entry.robot} {entry.action} {entry.kind} {'conflict' if entry.ref in conflicts else ''}"
        return all(word in text.casefold() for word in words)

    found = [entry for entry in reversed(entries) if matches(entry)]
    listed = [{**_stated(view, e), "conflict": e.ref in conflicts} for e in found[:LISTED_DEMONSTRATIONS]]
    return {"entries": listed, "matching": len(found), "total": len(entries)}
