"""What a seat shows, as JSON values with everything already put into words."""

import math
from typing import Any

from cba_core.records import Robot
from cba_core.task import Feature
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.keys import COMMANDS, STOP
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.view import View

Screen = dict[str, Any]


def screen(seat: Seat) -> Screen:
    view, focus, sight = seat.view, seat.focus, seat.sights[seat.stamp]
    return {
        "stamp": seat.stamp,
        "connected": view.connected,
        # What an action key would label now, if anything.
        "ready": "live" if seat.driven else sight.subject if sight.seen else "",
        "notice": vars(seat.notice) if seat.notice else None,
        "totals": _totals(view),
        "banner": _banner(view),
        "commands": _commands(seat),
        "queue": [
            {"id": request.id, "robot": request.robot, "reason": request.reason, "waited": waited}
            for request, waited in ((item.request, wording.duration(item.waited)) for item in focus.waiting)
        ],
        "fleet": _fleet(focus),
        "robot": _robot(seat),
        "actions": _actions(focus),
        "senses": _senses(focus),
        "decisions": _decisions(focus),
        "past_scene": focus.past.scene if focus.past else None,
        "settings": _settings(view),
    }


def _totals(view: View) -> dict[str, Any]:
    fleet, names = view.fleet, dict.fromkeys(view.session.get(key) for key in ("name", "domain"))
    steps = sum(robot.steps for robot in fleet.robots)
    return {
        "name": " · ".join(filter(None, names)) or "cba",
        "answers": fleet.demonstrations,
        "corrections": fleet.corrections,
        "episode": view.control.episode + 1,
        "clock": wording.clock(fleet.time),
        "alone": f"{sum(robot.autonomous_steps for robot in fleet.robots) / (steps or 1):.0%}",
    }


def _banner(view: View) -> dict[str, Any]:
    if not view.connected:
        return {"text": wording.LOST if view.session else wording.STARTING, "grave": bool(view.session)}
    text = f"{wording.hold(view.control)} {view.fleet.problem}".strip()
    return {"text": text, "grave": view.control.stopped or bool(view.fleet.problem)}


def _commands(seat: Seat) -> dict[str, Any]:
    return {
        name: {
            "key": command.key,
            "cap": wording.key_cap(command.key),
            "label": command.label(seat),
            "offered": command.offered(seat) and (seat.view.connected or command.key == STOP),
        }
        for name, command in COMMANDS.items()
    }


def _fleet(focus: Focus) -> list[dict[str, Any]]:
    asking = {item.request.robot for item in focus.waiting}

    def row(robot: Robot) -> dict[str, Any]:
        # The queue is newer than the robot's own report.
        busy = "acting" if robot.activity in ("acting", "learning", "asking") else "held"
        status = "offline" if not robot.online else "asking" if robot.name in asking else busy
        return {
            "name": robot.name,
            "status": status,
            "doing": status if "asking" in (status, robot.activity) else wording.doing(robot),
            "alone": f"{robot.autonomous_steps / (robot.steps or 1):.0%}",
        }

    return [row(robot) for robot in focus.view.fleet.robots]


def _headline(seat: Seat, robot: Robot) -> tuple[str, str]:
    focus = seat.focus
    if past := focus.past:
        who, ago = "it chose" if past.step.chooser == "robot" else "you gave it", wording.duration(past.age)
        return "correcting", f"{ago} ago {who} {past.step.action}. What should it have done?"
    if seat.driven and focus.task:
        return "live driving", f"Keys steer it. With no key it does {focus.task.coast}."
    if focus.item:
        return "asking", f"{wording.why(focus.item.request)} What should it do?"
    return wording.doing(robot), wording.idle(robot)


def _robot(seat: Seat) -> dict[str, Any] | None:
    if (robot := seat.focus.robot) is None:
        return None
    status, why = _headline(seat, robot)
    foresaw = "" if math.isnan(robot.accuracy) else f" · foresaw {robot.accuracy:.0%} of recent answers"
    return {
        "name": robot.name,
        "status": status,
        "why": why,
        "phase": robot.phase,
        "autonomy": robot.autonomy,
        "figures": f"{robot.autonomous_steps} of {robot.steps} steps alone{foresaw}",
    }


def _actions(focus: Focus) -> list[dict[str, Any]]:
    notes = {focus.item.request.suggestion: "suggested · Enter"} if focus.item else {}
    if past := focus.past:
        notes = {past.corrected: "your correction"} if past.corrected else {past.step.action: "what it did"}
    return [
        {"name": action, "key": key, "cap": wording.key_cap(key), "note": notes.get(action, "")}
        for action, key in (focus.task.keys.items() if focus.task else ())
    ]


def _senses(focus: Focus) -> dict[str, Any]:
    """A row for each feature: the state on screen, then the nearest earlier answers."""
    record = focus.past.step if focus.past else focus.item.request if focus.item else focus.robot
    similar = focus.item.similar if focus.item else ()
    states = [record.state, *(entry.state for entry in similar)] if record else []
    features = (
        focus.task.features if focus.task and states and wording.readings(focus.task, states[0]) else ()
    )
    title = (
        "What it sensed" if focus.past else "What it senses" + ", and your nearest answers" * bool(similar)
    )
    return {
        "title": title,
        "columns": ["then" if focus.past else "now", *(entry.action for entry in similar)],
        "rows": [_sense(feature, [state[at] for state in states]) for at, feature in enumerate(features)],
    }


def _sense(feature: Feature, values: list[float]) -> dict[str, Any]:
    return {
        "name": feature.name,
        "texts": [feature.describe(value) for value in values],
        "values": [None if feature.codes or value == feature.unseen else value for value in values],
        "low": feature.low,
        "high": feature.high,
    }


def _decisions(focus: Focus) -> list[dict[str, Any]]:
    return [
        {
            "id": past.step.id,
            "action": past.step.action + (f" → {past.corrected}" if past.corrected else ""),
            "chooser": "alone" if past.step.chooser == "robot" else "your answer",
            "ago": f"{wording.duration(past.age)} ago",
            "current": past is focus.past,
        }
        for past in focus.pasts
    ]


def _settings(view: View) -> dict[str, Any]:
    robots = view.fleet.robots
    phases = {robot.phase for robot in robots}
    return {
        "orders": [
            [order, wording.ORDERS.get(order, order)] for order in view.session.get("arbitrations", ())
        ],
        "phases": list(wording.PHASES.items()),
        "order": view.order,
        "phase": phases.pop() if len(phases) == 1 else "",
        "autonomy": sum(robot.autonomy for robot in robots) / (len(robots) or 1),
        "suggestions": view.fleet.suggestions,
        "conflicts": len(view.fleet.conflicts),
    }
