"""What a click on a robot offers."""

from __future__ import annotations

from dataclasses import dataclass

from cba_core.enums import Phase, SettingKey, StopCommand
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View


@dataclass(frozen=True)
class MenuItem:
    """A line of a menu, bound to the request or epoch that it was made for. With no verb it is a heading."""

    title: str
    verb: str = ""
    fields: tuple[tuple[str, object], ...] = ()


def _item(title: str, verb: str, **fields: object) -> MenuItem:
    return MenuItem(title, verb, tuple(fields.items()))


def menu(view: View, name: str) -> tuple[MenuItem, ...]:
    stop = MenuItem("Stop all", StopCommand.STOP_ALL)
    robot = view.robot(name)
    if not view.connected or robot is None:
        return (stop,)
    choices = [MenuItem(name)]
    request = next((item.request for item in view.queue if item.request.robot == name), None)
    if request and request.policy in view.tasks and not view.session.get("frozen"):
        choices = [MenuItem(f"{name}: {wording.why(request, view.tasks[request.policy])}")]
        task = view.tasks[request.policy]
        # A menu cannot set values, so an action that has any is offered only as it was suggested.
        plain = [action for action in task.actions if action not in task.parameters]
        for action in dict.fromkeys(filter(None, [*plain, request.suggestion])):
            title = f"{task.describe(action)} (suggested)" if action == request.suggestion else action
            choices.append(_item(f"Do: {title}", "demonstrate", id=request.id, action=action))
    phase = view.phase_before(name) if robot.phase == Phase.TELEOPERATION else Phase.TELEOPERATION
    choices += [
        _item(wording.take_over(robot), "configure", robot=name, key=SettingKey.PHASE, value=phase),
        MenuItem("Undo", "undo"),
        stop,
    ]
    if view.can_release(name):
        choices.append(_item("Release", StopCommand.RELEASE, epoch=view.control.epoch))
    return tuple(choices)
