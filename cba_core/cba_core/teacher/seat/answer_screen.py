"""The parts of a screen in which an answer's values are set: the dials, and the views in which to point."""

from dataclasses import asdict
from typing import Any, cast

from cba_core.kinds.member import Member
from cba_core.kinds.point import QUATERNION, Point
from cba_core.methods.places.meanings import meanings
from cba_core.task.choice import Choice
from cba_core.teacher.seat import turns
from cba_core.teacher.seat.dial import Dial
from cba_core.teacher.seat.here import can_jog, can_steer
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.things import Thing


def values(seat: Seat) -> dict[str, Any]:
    dials = seat.dials
    shown = dials.shown if dials.all else []
    lists = dials.lists
    several = len({dial.action for dial in dials.all}) > 1

    def name(dial: Dial) -> str:
        is_shared = any(one.slot == dial.slot and one.action != dial.action for one in dials.all)
        is_ambiguous = dial.parameter.is_number or sum(one.title == dial.title for one in shown) > 1
        return (
            f"{dial.action.name}: {dial.title}" if several and is_ambiguous and not is_shared else dial.title
        )

    rows = [
        {"id": dial.id, "name": name(dial), "current": dial is dials.current, "of": dial.parameter.of}
        | dial.row(dials.value(dial), lists)
        for dial in shown
    ]
    return {
        "rows": rows,
        "path": dials.path() if rows and (seat.focus.subject or seat.driving.follows_stick) else [],
        "stick": bool(rows) and (can_steer(dials.current.action) or can_jog(dials.current.action)),
    }


def pointing(seat: Seat) -> dict[str, Any] | None:
    """Return what the views from above and from the side show, if the task has anything to point at."""
    dials = seat.dials
    dial = seat.pointing.place
    axes = [len(kind.objects.axes) for one in dials.all if isinstance(kind := one.parameter.kind, Member)]
    if not (dial or any(axes)):
        return None
    is_open = bool(seat.focus.subject)
    place = dials.value(dial) if dial and is_open else None
    movers = {one.parameter.moves for one in dials.all}
    chosen = [one for one in dials.shown if one.parameter.of] if is_open else []

    def drawn(thing: Thing) -> dict[str, Any]:
        own = (one for one in chosen if one.parameter.of == thing.feature and dials.value(one))
        return {
            "name": thing.name,
            "at": thing.at,
            "yaw": thing.yaw,
            "tints": thing.tints,
            "role": "body" if thing.feature in movers else "object" if thing.row else "point",
            "chosen": ", ".join(o.title for o in own if o.parameter.agrees(dials.value(o), thing.row)),
        }

    return {
        "size": (dial.parameter.point if dial else max(axes)),
        "unit": cast(Point, dial.parameter.kind).unit if dial else "",
        "bounds": [dial.parameter.low, dial.parameter.high] if dial else None,
        "things": list(map(drawn, seat.pointing.things)),
        "open": is_open,
        "drags": bool(dial and not dials.current.parameter.of),
        "hint": _hint(seat, dial) if is_open or seat.here.earlier_question else "",
        "place": _place(dial, place) if dial and place else None,
        # Where a marker waits to be dragged, until there is a place.
        "start": _place(dial, dial.parameter.sample) if dial and is_open and not place else None,
        "words": _words(seat, dial, place) if dial and place else "",
        "suggested": _suggested(seat, dial) if dial and is_open else None,
        "here": _moved_body(seat),
    }


def meant(seat: Seat) -> dict[str, Any] | None:
    """Return the readings of the last place that was given. `text` says it all for a front end with no buttons."""
    if (label := seat.meanings.lesson) is None:
        return None
    readings = seat.meanings.readings
    answer = "This answer" if seat.focus.past else "Your last answer"
    taken = next((one.words for one in readings if one.is_taken), "")
    title = f"{answer} was taken to mean" if taken else f"{answer} may mean"
    return {
        "id": label.ref,
        "title": title,
        "text": f"{title}: {taken or '; '.join(one.words for one in readings)}",
        "rows": [asdict(one) for one in readings],
    }


def _words(seat: Seat, dial: Dial, place: tuple[float, ...]) -> str:
    """Return where a place is, by its likeliest reading. Other values do not matter to that."""
    task, record = seat.focus.task, seat.focus.record
    first = next(one for one in dial.action.parameters if one.point)
    if not (task and record) or dial.parameter != first:
        return dial.parameter.describe(place)
    values = {one.name: one.sample for one in dial.action.parameters}
    values |= {name: value for name, value in seat.dials.values(dial.action).items() if value is not None}
    likeliest = meanings(task, None, record.state, Choice(dial.action.name, values))[:1]
    return next((one.words for one in likeliest), dial.parameter.describe(place))


def _place(dial: Dial, place: tuple[float, ...]) -> dict[str, Any]:
    kind = cast(Point, dial.parameter.kind)
    angles = turns.angles_of(place[kind.size :])
    return {
        "at": place[: kind.size],
        "yaw": angles["yaw"] if kind.orientation else None,
        "quaternion": turns.orientation_of(angles, QUATERNION),
        "orientation": kind.orientation,
        "tolerance": kind.within,
    }


def _suggested(seat: Seat, dial: Dial) -> tuple[float, ...] | None:
    """Return the place that was offered, once the teacher has moved on from it."""
    task, offered = seat.focus.task, seat.focus.offered
    if not (task and offered and seat.dials.touched):
        return None
    own = (one for one in seat.dials.all if one.action == task.action(offered) and one.slot == dial.slot)
    if (other := next(own, None)) is None:
        return None
    return tuple(task.choice(offered).values[other.parameter.name][: dial.parameter.point])


def _moved_body(seat: Seat) -> tuple[float, ...] | None:
    """Return where the robot is now, if that is not where it is in the question."""
    dial, position, task, record = seat.here.dial, seat.here.position, seat.focus.task, seat.focus.record
    if not (dial and position and task and record) or seat.focus.check:
        return None
    if seat.focus.past and seat.focus.past.lesson:
        return None
    kind = cast(Point, dial.parameter.kind)
    then = dict(zip(task.names, record.state, strict=False)).get(str(dial.parameter.moves))
    is_there = isinstance(then, tuple) and kind.distance(then, position) < kind.within / 4
    return None if is_there else position[: kind.size]


def _hint(seat: Seat, place: Dial | None) -> str:
    if seat.here.earlier_question:
        return "Press H to teach this place as the answer to the question from before you moved it."
    current = seat.dials.current
    if current.parameter.of or place is None:
        title = next(one.title for one in (current, *seat.dials.all) if one.parameter.of)
        return f"Click the {title}, then press Enter or an action's key."
    where = "from above, and its height from the side" if place.parameter.point == 3 else "in the view"
    return f"Click the place {where}. Then press Enter."
