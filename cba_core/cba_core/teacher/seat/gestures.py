"""What a front end may send to its seat, and the check of it."""

import json
import math
from collections.abc import Callable
from typing import Any

from cba_core.errors import InputError, about, unknown
from cba_core.kinds.number import finite
from cba_core.limits import TEXT_LENGTH, is_printable
from cba_core.teacher.seat import statements, wording
from cba_core.teacher.seat.buttons import operate
from cba_core.teacher.seat.keys import click_again, press
from cba_core.teacher.seat.pad import BROWSER
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.sights import Sight
from cba_core.teacher.seat.tabs import Draft

NAME_LENGTH = 40
_DRAFT_FIELDS = tuple(Draft.__annotations__)


def _recall(seat: Seat, _: Sight, decision: str) -> None:
    ids = [past.step.id for past in seat.focus.pasts]
    if decision in ids:
        seat.focus.recall(seat.focus.pasts, ids.index(decision))


def _pad(seat: Seat, sight: Sight, mapping: str, buttons: str, axes: str) -> None:
    if mapping not in ("standard", "page"):
        raise InputError("The browser does not know this gamepad's layout, so it is not used.")
    try:
        state = [list(map(float, numbers.split())) for numbers in (buttons, axes)]
    except ValueError:
        raise InputError("pad: expected numbers with spaces between them") from None
    seat.pads.browser.on_page = mapping == "page"
    operate(seat, sight, seat.pads.browser, BROWSER, *state)


def _is_current(seat: Seat, sight: Sight) -> bool:
    """A click on a state that has gone must not change the answer to the next."""
    return bool(sight.subject) and sight.subject == seat.focus.subject


def _point(seat: Seat, sight: Sight, at: str, near: str, turn: str) -> None:
    """`at` is x, y and z, with a dash for one that the view does not show. `turn` is a yaw or a quaternion."""
    with about("point"):
        click = {axis: finite(text) for axis, text in enumerate(at.split()) if text != "-"}
        numbers = list(map(finite, turn.split()))
        is_turn = len(numbers) < 2 or (len(numbers) == 4 and math.hypot(*numbers) > 0)
        if len(at.split()) != 3 or not is_turn:
            raise InputError("expected three coordinates, and a yaw, a quaternion or neither")
        reach = finite(near)
    if not _is_current(seat, sight):
        raise InputError(wording.not_asking(seat.focus) if not seat.focus.subject else wording.MOVED_ON)
    seat.pointing.click(click, reach, numbers)


def _value(seat: Seat, sight: Sight, id: str, value: str) -> None:
    if seat.dials.named(id).parameter.is_number or sight.subject == seat.focus.subject:
        seat.dials.set(id, value)


# The fields of each gesture, which are all text, and what it does.
GESTURES: dict[str, tuple[tuple[str, ...], Callable[..., None]]] = {
    "drawn": ((), Seat.drawn),
    # The pointer has moved over the window, which shows that somebody is watching and does nothing else.
    "pointer": ((), lambda seat, _: None),
    "key": (("key",), press),
    "repeat": (("key",), lambda seat, sight, key: press(seat, sight, key, repeat=True)),
    "double": (("key",), click_again),
    "pad": (("mapping", "buttons", "axes"), _pad),
    "select": (("robot",), lambda seat, _, robot: seat.select(robot)),
    "stay": ((), lambda seat, sight: seat.focus.select(sight.robot)),
    "recall": (("decision",), _recall),
    "leave": ((), lambda seat, _: seat.end_drive()),
    "set": (("robot", "key", "value"), lambda seat, _, **fields: seat.messenger.send("configure", **fields)),
    "relabel": (("id", "action"), lambda seat, _, **fields: seat.messenger.send("relabel", **fields)),
    "delete": (("id",), lambda seat, _, **fields: seat.messenger.send("undo", **fields)),
    "name": (("name",), lambda seat, _, name: seat.rename(name.strip()[:NAME_LENGTH])),
    "explain": (("shown",), lambda seat, _, shown: setattr(seat.tabs.learned, "is_open", shown == "true")),
    "map": (
        ("across", "up"),
        lambda seat, _, across, up: setattr(seat.tabs.learned, "map_axes", (across, up)),
    ),
    "open": (("id",), lambda seat, _, id: setattr(seat.tabs.lessons, "opened", id)),
    "value": (("id", "value"), _value),
    "dial": (("id",), lambda seat, _, id: seat.dials.choose(seat.dials.named(id))),
    "point": (("at", "near", "turn"), _point),
    "amend": (("id",), lambda seat, _, id: seat.amend(id)),
    "draft": (_DRAFT_FIELDS, lambda seat, _, **draft: setattr(seat.tabs, "draft", Draft(**draft))),
    "say": (_DRAFT_FIELDS, lambda seat, _, **draft: statements.say(seat, Draft(**draft))),
    "unsay": (("id",), lambda seat, _, id: statements.unsay(seat, id)),
    "more": ((), lambda seat, _: seat.tabs.lessons.list_more()),
    "search": (("text",), lambda seat, _, text: setattr(seat.tabs.lessons, "search", text)),
}


def parse(data: str | bytes) -> dict[str, str]:
    try:
        gesture = json.loads(data)
    except (ValueError, RecursionError):
        gesture = None
    if not isinstance(gesture, dict):
        raise InputError("expected a gesture as a JSON object")
    for name, value in gesture.items():
        # A value that does not fit its ROS field can abort the process.
        if not (isinstance(value, str) and len(value) <= TEXT_LENGTH and is_printable(value)):
            raise InputError(f"{name}: expected printable text of at most {TEXT_LENGTH} characters")
    return gesture


def perform(seat: Seat, /, gesture: str = "", stamp: str = "", **fields: Any) -> None:
    """Carry out a gesture. `stamp` is that of the screen that was showing when the gesture began."""
    if gesture not in GESTURES:
        raise InputError(unknown("gesture", gesture, GESTURES))
    names, run = GESTURES[gesture]
    if set(fields) != set(names):
        raise InputError(f"{gesture}: expected the fields {', '.join(names) or '(none)'}")
    if gesture not in ("drawn", "pointer", "leave", "search", "pad"):
        seat.touch()
    if gesture == "drawn":
        seat.sights.drawn_stamp = stamp
    run(seat, seat.sights.at(stamp), **fields)
