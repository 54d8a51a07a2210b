"""What RViz is shown: each robot where it stands, with its status, its question, its readings and its previews."""

import cmath
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from cba_core.enums import Reason
from cba_core.records import Request
from cba_core.scene import Scene, Shape
from cba_core.teacher.bodies import body_shape, readings
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View

CROWD = 12  # with more robots than this, only the selected one is named
ASKING, SELECTED, SENSED, INK, STOPPED = "#ffb020", "#1f5fd1", "#d6336c", "#1c2430", "#c8202f"
_AHEAD = math.radians(30)
_LINES = 45  # of text, across a scene


@dataclass(frozen=True)
class Place:
    """A scene, and the TF frame that it is in."""

    frame: str
    scene: Scene
    own: bool = False  # the frame is that of the scene's one robot, and turns with it

    @property
    def text_height(self) -> float:
        left, bottom, right, top = self.scene.bounds
        return (max(right - left, top - bottom) or 1) / _LINES

    @cached_property
    def bodies(self) -> dict[str, Shape]:
        return {shape.robot: shape for shape in self.scene.shapes if shape.kind == "robot" and shape.robot}

    def girth(self, body: Shape) -> float:
        """Return the diameter of a circle that goes round a robot."""
        return max(self.text_height, math.hypot(body.length, body.width) * 1.15)


def places(view: View, frame: str) -> list[Place]:
    """Return the simulator's scene in `frame`, and each real robot in its own. Those with neither stand in rows."""
    bodies = view.session.get("bodies", {})
    own = [_in_own_frame(view, name) for name, body in bodies.items() if body["frame"]]
    if view.scene:
        return [Place(frame, Scene.from_json(view.scene)), *own]
    rest = [robot.name for robot in view.fleet.robots if not bodies.get(robot.name, {}).get("frame")]
    return [Place(frame, _line_up(rest)), *own] if rest or not own else own


def _in_own_frame(view: View, name: str) -> Place:
    body = view.session["bodies"][name]
    request = _questions(view).get(name)
    record = request or view.robot(name)
    task = view.tasks.get(record.policy) if record else None
    sensed = readings(body, task, record.state) if record and task else []
    return Place(
        body["frame"],
        Scene((-2, -2, 2, 2), [body_shape(name)], "", body["previews"], {}, {name: sensed}),
        own=True,
    )


def _line_up(names: list[str]) -> Scene:
    columns = max(4, math.ceil(math.sqrt(len(names))))
    shapes = [
        body_shape(name, complex(index % columns, -(index // columns))) for index, name in enumerate(names)
    ]
    return Scene((-0.5, -(len(names) // columns) - 0.5, columns - 0.5, 0.5), shapes)


def _questions(view: View) -> dict[str, Request]:
    """Return a spot check is about a recorded state, and not about the robot that stands here."""
    return {
        item.request.robot: item.request for item in view.queue if item.request.reason != Reason.SPOT_CHECK
    }


def draw(view: View, place: Place, selected: str) -> Iterator[Shape]:
    """Back to front."""
    size = place.text_height
    questions = _questions(view)
    bodies = place.bodies
    selected = selected or next(iter(questions), "")
    request = questions.get(selected)
    why = wording.why(request, view.tasks.get(request.policy)) if request else ""
    warning = wording.hold(view) if view.connected else "No connection to the teacher node."
    for shape in place.scene.shapes:
        yield replace(shape, width=min(max(shape.width, size), 1.5 * size)) if shape.kind == "text" else shape
        if shape.label and shape.kind not in ("text", "robot"):
            yield _text(complex(shape.x, shape.y), shape.label, size)
    if selected in bodies:
        yield from _outlook(place, bodies[selected], selected in questions)
    for name, body in bodies.items():
        at = complex(body.x, body.y)
        girth = place.girth(body)
        robot = view.robot(name)
        if name in questions:
            yield Shape("", "ring", body.x, body.y, girth, size / 5, color=ASKING)
        if name == selected:
            yield Shape("", "ring", body.x, body.y, girth + size / 2, size / 5, color=SELECTED)
        status = (
            "asking"
            if name in questions
            else wording.doing(robot, view.tasks.get(robot.policy))
            if robot
            else "offline"
        )
        if place.own:
            words = [name, status, *textwrap.wrap(warning or why * (name == selected), 24)]
            yield _text(at - girth - 5 * size, "\n".join(words), size, STOPPED if warning else INK)
        elif len(bodies) <= CROWD or name == selected:
            # The caption says what holds them all, and so much text would cover their neighbours.
            yield from _name_plate(place, body, [name] if warning else [name, status], name == selected)
        elif name in questions:
            yield _text(at + girth / 2 * (1 + 1j), "?", size)
    if not place.own:
        left, _, right, top = place.scene.bounds
        caption = warning or "\n".join(filter(None, [place.scene.caption, why and f"{selected}: {why}"]))
        if caption:
            yield _text(complex((left + right) / 2, top + size), caption, size, STOPPED if warning else INK)


def _text(at: complex, label: str, size: float, color: str = INK) -> Shape:
    return Shape("", "text", at.real, at.imag, width=size, color=color, label=label)


def _line(start: complex, end: complex, size: float, color: str) -> Shape:
    middle, (length, angle) = (start + end) / 2, cmath.polar(end - start)
    return Shape("", "rect", middle.real, middle.imag, length, size / 8, angle, color)


def _outlook(place: Place, body: Shape, asking: bool) -> Iterator[Shape]:
    """Yield what the robot senses and, while it asks, a ghost of it after each action."""
    scene = place.scene
    size = place.text_height
    at = complex(body.x, body.y)
    heading = cmath.rect(1, body.angle)
    previews = scene.own_previews.get(body.robot, scene.previews) if asking else {}
    for far, bearing, opening, label in scene.readings.get(body.robot, ()):
        end = at + heading * cmath.rect(far, bearing)
        sector = Shape("", "wedge", body.x, body.y, far, opening, body.angle + bearing, SENSED, 0.15)
        yield sector if opening else _line(at, end, size, SENSED)
        # The previews' names lie ahead.
        if label and not (previews and abs(math.remainder(bearing, math.tau)) < _AHEAD):
            yield _text(end, label, size, SENSED)
    for rank, (action, (ahead, left, turn)) in enumerate(previews.items()):
        end = at + heading * complex(ahead, left)
        yield replace(body, x=end.real, y=end.imag, angle=body.angle + turn, color=SELECTED, opacity=0.25)
        # Names at one distance would cover each other.
        reach = max(0, place.girth(body) + size * (2 + 1.5 * rank * bool(turn)) - abs(end - at))
        tip = end + heading * cmath.rect(reach, turn or math.atan2(left, ahead))
        yield _line(end, tip, size, SELECTED)
        yield _text(tip, action, size, SELECTED)


def _name_plate(place: Place, body: Shape, lines: list[str], selected: bool) -> Iterator[Shape]:
    """Below the robot, or above if its previews or a neighbour are there. The plate keeps it legible."""
    size = place.text_height
    others = place.bodies.values()
    reach = place.girth(body) / 2 + (len(lines) + 1) * size / 2
    covers = any(o.y < body.y and math.hypot(o.x - body.x, o.y - body.y) < 2 * reach for o in others)
    covers = math.sin(body.angle) < -0.3 if selected else covers
    y = body.y + (reach if covers else -reach)
    length = (max(map(len, lines)) + 1) * size / 2
    yield Shape("", "rect", body.x, y, length, 1.15 * len(lines) * size, color="#ffffff", opacity=0.8)
    yield _text(complex(body.x, y), "\n".join(lines), size)
