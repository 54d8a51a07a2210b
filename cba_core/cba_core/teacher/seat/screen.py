"""What a seat shows, as JSON values with everything already put into words."""

import json
import math
from dataclasses import replace
from typing import Any

from cba_core.config.session import Session
from cba_core.enums import SETBACKS, Activity, Chooser, Reason
from cba_core.records import Robot
from cba_core.task import Task
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.seat import answer_screen, wording
from cba_core.teacher.seat.buttons import LEGEND, LEGEND_OF_VALUES
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.keys import COMMANDS, STOP
from cba_core.teacher.seat.pad import controls
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.senses import objects, pictures, senses
from cba_core.teacher.seat.standing import standing
from cba_core.teacher.seat.surroundings import surroundings
from cba_core.teacher.seat.view import Past, View

Screen = dict[str, Any]
FORBIDDEN_NOTE = "a rule forbids it"


def screen(seat: Seat) -> Screen:
    view = seat.view
    focus = seat.focus
    sight = seat.sights.newest
    padded = seat.pads.own.present(seat.clock()) and not seat.pads.own.on_page
    legend = LEGEND_OF_VALUES if seat.dials.all else LEGEND
    return {
        "stamp": seat.sights.newest_stamp,
        "connected": view.connected,
        # What an action key would label now, if anything.
        "ready": "live" if seat.drive.is_live else sight.subject if sight.seen else "",
        "notice": vars(seat.messenger.notice) if seat.messenger.notice else None,
        "totals": _totals(view),
        "banner": _banner(view),
        "standing": standing(seat),
        "commands": _commands(seat),
        "queue": [_waiting(focus, item) for item in focus.waiting],
        "fleet": _fleet(focus),
        "robot": _robot(seat),
        "actions": _actions(seat, padded),
        "gamepad": legend if padded else "",
        "senses": senses(focus, _reason(seat)),
        "objects": objects(focus, _reason(seat)),
        "pictures": pictures(focus),
        "surroundings": _surroundings(seat),
        "values": answer_screen.values(seat),
        "pointing": answer_screen.pointing(seat),
        "meanings": answer_screen.meant(seat),
        "decisions": _decisions(focus),
        "past_scene": _past_scene(seat),
        "past_caption": _past_caption(focus),
        "caption": json.loads(view.scene)["caption"] if view.scene else "",
        "scene_is_old": focus.name in view.old_scenes,
        "settings": _settings(view),
    }


def _surroundings(seat: Seat) -> dict[str, Any] | None:
    task, record = seat.focus.task, seat.focus.record
    return surroundings(task, record.state, _reason(seat)) if task and record else None


def _past_scene(seat: Seat) -> str:
    if (past := seat.focus.past) and past.lesson:
        return seat.details.scene(past.step.id, past.step)
    if past:
        return past.scene or seat.view.sketch(past.step)
    check = seat.focus.check
    return seat.details.scene(check.id, check) if check else ""


def _past_caption(focus: Focus) -> str:
    """Return the caption of a recorded state, or nothing if the question is about the present."""
    if focus.past:
        return f"As it was {_when(focus, focus.past)}"
    return "Spot check: a recorded moment" if focus.check else ""


def _when(focus: Focus, past: Past) -> str:
    if past.lesson:
        return f"in lesson #{past.lesson}"
    earlier = past.step.episode != focus.view.control.episode
    return (
        f"in episode {past.step.episode + 1}, which is over"
        if earlier
        else f"{wording.duration(past.age)} ago"
    )


def _is_spot_check(item: QueueItem | None) -> bool:
    return item is not None and item.request.reason == Reason.SPOT_CHECK


def _waiting(focus: Focus, item: QueueItem) -> dict[str, Any]:
    request = item.request
    holder = focus.holder(item.request.robot)
    return {
        "id": request.id,
        "robot": request.robot,
        "reason": request.reason,
        "note": f"with {holder}" if holder else wording.REASONS.get(request.reason, request.reason),
        "waited": "" if _is_spot_check(item) else wording.duration(item.waited),
    }


def _title(view: View) -> str:
    """Return the name of the job, after that of the session if it has one of its own."""
    session = view.session
    tasks = {task.name for policy, task in view.tasks.items() if policy not in session.get("skills", ())}
    job = tasks.pop() if len(tasks) == 1 and tasks != {Task.name} else session.get("domain")
    own = session.get("name") if session.get("name") != Session.name else ""
    return " · ".join(filter(None, dict.fromkeys([own, job]))) or Session.name


def _totals(view: View) -> dict[str, Any]:
    fleet = view.fleet
    steps = sum(robot.steps for robot in fleet.robots)
    return {
        "name": _title(view),
        "answers": fleet.demonstrations,
        "corrections": fleet.corrections,
        "episode": view.control.episode + 1,
        "clock": wording.clock(fleet.time),
        "alone": f"{sum(robot.autonomous_steps for robot in fleet.robots) / (steps or 1):.0%}",
    }


def _banner(view: View) -> dict[str, Any]:
    if not view.connected:
        return {"text": wording.LOST if view.lost else wording.STARTING, "grave": view.lost}
    text = f"{wording.hold(view)} {view.fleet.problem}".strip()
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
    asking = {item.request.robot for item in focus.waiting if not _is_spot_check(item)}

    def row(robot: Robot) -> dict[str, Any]:
        # The queue is newer than the robot's own report.
        busy = "acting" if robot.activity in wording.FREE else "held"
        status = "offline" if not robot.online else "asking" if robot.name in asking else busy
        doing = (
            status
            if "asking" in (status, robot.activity)
            else wording.doing(robot, focus.view.tasks.get(robot.policy))
        )
        taken = focus.view.log.taken_over.get(robot.name)
        holder = focus.holder(robot.name)
        if taken:
            doing = f"{'held' if taken.is_hold else 'driven'} by {taken.teacher or 'a teacher'}"
        elif holder:
            doing = f"{doing}, with {holder}"
        return {
            "name": robot.name,
            "status": status,
            "taken": bool(taken),
            "doing": doing,
            "alone": f"{robot.autonomous_steps / (robot.steps or 1):.0%}",
        }

    return [row(robot) for robot in focus.view.fleet.robots]


def _headline(seat: Seat, robot: Robot) -> tuple[str, str]:
    focus = seat.focus
    if past := focus.past:
        who = "It chose" if past.step.chooser == Chooser.ROBOT else "It was told"
        did = wording.choice(focus.task, past.step.action)
        return "correcting", f"{who} {did} {_when(focus, past)}. What should it have done?"
    if seat.drive.is_live and (why := wording.stoppage(robot)) and not focus.item:
        return "standing", why
    if seat.driving.follows_stick:
        stuck = (
            focus.item and focus.item.request.reason in (*SETBACKS, Reason.FORBIDDEN) and focus.item.request
        )
        if stuck:
            return "live driving", wording.why(stuck, focus.task)
        if seat.driving.is_jogging:
            return (
                "live driving",
                "It follows your stick. Let go, and press H to teach the place where it stands.",
            )
        return "live driving", "It follows your stick, and learns from the moments that are new to it."
    if seat.drive.is_live and focus.task:
        if focus.item and focus.item.request.reason in SETBACKS:
            return "live driving", f"{wording.why(focus.item.request, focus.task)} Choose its next action."
        steered = "The gamepad steers it while you hold LB." if seat.drive.is_gripped else "Keys steer it."
        return (
            "live driving",
            f"{steered} With no input it {f'does {focus.task.coast}' if focus.task.coast else 'stands'}.",
        )
    if item := focus.item:
        taken = seat.view.log.taken_over.get(robot.name)
        led = ""
        if taken and item.request.reason == Reason.TELEOPERATION:
            led = (
                "You are driving. "
                if taken.teacher == seat.name
                else f"{taken.teacher or 'Someone else'} is driving. "
            )
        status = "spot check" if _is_spot_check(item) else "asking"
        return status, f"{led}{wording.why(item.request, focus.task)} What should it do?"
    if request := next((i.request for i in focus.waiting if i.request.robot == robot.name), None):
        return "unsure", f"{wording.why(request, focus.task)} {wording.not_asking(focus)}"
    held = robot.online and robot.hold and robot.activity not in (Activity.STOPPING, Activity.ACTING)
    status = "standing" if held else wording.doing(replace(robot, progress=""), focus.task)
    return status, wording.idle(seat.view, robot, focus.task)


def _reason(seat: Seat) -> dict[str, Any]:
    """Pictures have no reading to name, and in live driving nobody has the time to read one."""
    past = seat.focus.past
    item = seat.focus.item
    task = seat.focus.task
    if task is None or task.heavy or seat.drive.is_live:
        return {}
    if past:
        return seat.details.reason(past.step, past.step.action) if past.step.chooser == Chooser.ROBOT else {}
    # What is suggested to a blocked robot may be only its second choice.
    if item is None or not item.request.suggestion or item.request.reason == Reason.BLOCKED:
        return {}
    return seat.details.reason(item.request, item.request.suggestion)


def _robot(seat: Seat) -> dict[str, Any] | None:
    if (robot := seat.focus.robot) is None:
        return None
    status, why = _headline(seat, robot)
    foresaw = "" if math.isnan(robot.accuracy) else f" · foresaw {robot.accuracy:.0%} of recent answers"
    policy = seat.focus.record.policy if seat.focus.record else ""
    stoppage = wording.stoppage(robot)
    return {
        "name": robot.name,
        "status": status,
        "why": f"In the skill {policy}: {why}" if policy in seat.view.session.get("skills", ()) else why,
        # A question about the past must not hide what holds the robot now.
        "held": f"Now: {stoppage}" if stoppage and _past_caption(seat.focus) else "",
        "because": _reason(seat).get("text", ""),
        "phase": robot.phase,
        "autonomy": robot.autonomy,
        "figures": f"{robot.autonomous_steps} of {robot.steps} steps alone{foresaw}",
    }


def _notes(seat: Seat) -> dict[str, str]:
    """Return the note that stands beside each action."""
    focus = seat.focus
    task = seat.focus.task
    record = seat.focus.record
    if not (task and record and focus.subject):
        return {}
    if past := focus.past:
        notes = {_corrected(focus, past): "the correction", past.step.action: "what it did"}
    else:
        notes = {focus.item.request.suggestion: "suggested · Enter"} if focus.item else {}
    if seat.dials.touched:
        notes = {seat.dials.current.action.name: "your values · Enter"}
    told = focus.view.log.told(task)
    barred = [action for action in task.actions if told.rules and told.forbids(record.state, action)]
    return {task.action(c).name: note for c, note in notes.items() if c} | dict.fromkeys(
        barred, FORBIDDEN_NOTE
    )


def _actions(seat: Seat, padded: bool) -> list[dict[str, Any]]:
    focus = seat.focus
    notes = _notes(seat)
    labels = focus.task.labels if focus.task else {}
    buttons = controls(focus.task) if focus.task and padded else {}
    return [
        {
            "name": action,
            "about": labels.get(action, ""),
            "key": key,
            "cap": wording.key_cap(key),
            "button": buttons.get(action, ""),
            "note": notes.get(action, ""),
            "barred": notes.get(action) == FORBIDDEN_NOTE,
        }
        for action, key in (focus.task.keys.items() if focus.task else ())
    ]


def _corrected(focus: Focus, past: Past) -> str:
    label = focus.view.label_on(past.step)
    return (
        label.action if label and focus.task and not focus.task.agree(label.action, past.step.action) else ""
    )


def _decisions(focus: Focus) -> list[dict[str, Any]]:
    return [
        {
            "id": past.step.id,
            "action": wording.choice(focus.task, past.step.action)
            + (f" → {wording.choice(focus.task, now)}" if (now := _corrected(focus, past)) else ""),
            "chooser": {Chooser.ROBOT: "alone", Chooser.TEACHER: "answered"}.get(past.step.chooser, "driven"),
            "ago": _when(focus, past).removesuffix(", which is over"),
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
