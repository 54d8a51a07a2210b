"""The goal, request or message of a skill, in which the names of parameters stand for their values."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from rosidl_parser.definition import AbstractNestedType, BasicType, NamespacedType

from cba_aibo_bridge.ros.interfaces import class_of, fill, slots_of
from cba_aibo_bridge.ros.poses import HALVES, ORIGIN, WRAPPERS
from cba_aibo_bridge.ros.targets import Target
from cba_core.errors import InputError, about
from cba_core.kinds.point import AXES, YAW

_QUATERNION = ("x", "y", "z", "w")


class Verbatim:
    """What a primitive's `values` table gives for a category. It is sent as it is written."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Payload:
    """Makes a message of a template and some values.

    A pose is given in the frame that the nearest header of the template names, and else in `frame`.

    Args:
        kind: The message's class.
        template: Its fields, as the session file has them.
        frame: The frame for poses, which is also written into a header that names none.
    """

    def __init__(self, kind: Any, template: Any, frame: str = "") -> None:
        self.used: set[str] = set()  # the parameters that have been filled in
        self._kind = kind
        self._template = template
        self._frame = frame
        self._values: Mapping[str, Any] = {}
        self._poses = 0  # counts the coordinates that have been filled in

    def message(self, values: Mapping[str, Any]) -> Any:
        """Return the message. Each value is a number, a `Verbatim` or a `Target`."""
        self._values = values
        return fill(self._kind, self._fields(self._kind, self._template, self._frame))

    def _named(self, template: Any) -> tuple[Any, str]:
        """Return the value that a word such as `ball` or `ball.id` names, if any, and the rest of the word."""
        name, _, rest = template.partition(".") if isinstance(template, str) else ("", "", "")
        value = self._values.get(name)
        return (value, rest) if isinstance(value, Target) or not rest else (None, "")

    def _use(self, template: str) -> None:
        self.used.add(template.partition(".")[0])

    def _field(self, slot: Any, template: Any, frame: str) -> Any:
        value, _ = self._named(template)
        if isinstance(value, Verbatim):
            self._use(template)
            return _fitted(slot, value.value)
        if isinstance(slot, AbstractNestedType) and isinstance(template, list):
            return [self._field(slot.value_type, item, frame) for item in template]
        if isinstance(slot, NamespacedType):
            return self._fields(class_of(slot), template, frame)
        return self._scalar(slot, template, frame)

    def _fields(self, kind: Any, template: Any, frame: str) -> Any:
        slots = slots_of(kind)
        target, rest = self._named(template)
        if isinstance(target, Target) and not rest:
            self._use(template)
            return self._whole(kind, template, target, frame)
        if not isinstance(template, Mapping):
            return template
        header = template.get("header", {})
        stated = header.get("frame_id", "") if isinstance(header, Mapping) else ""
        before = self._poses
        fields = dict(template)
        for name in filter(slots.__contains__, template):
            with about(name):
                fields[name] = self._field(slots[name], template[name], str(stated or frame))
        if "header" in slots and self._poses > before and not stated and isinstance(header, Mapping):
            fields["header"] = {**header, "frame_id": frame}
        return fields

    def _whole(self, kind: Any, name: str, target: Target, frame: str) -> Any:
        """Return the fields of a point, an orientation or a pose, or of a message that wraps one."""
        slots = slots_of(kind)
        pose = target.pose_in(frame)
        self._poses += 1
        turned = ORIGIN if pose.rotation is None else pose
        if pose.rotation is None and not target.may_face_ahead and slots.keys() & {"w", "theta"}:
            raise InputError(
                f"{name!r} has no orientation. Give it one in the task, or write one here, as in "
                f"{{position: {name}, orientation: {{x: 1, w: 0}}}}"
            )
        if tuple(slots) == _QUATERNION:
            return dict(zip(_QUATERNION, turned.quaternion, strict=True))
        if slots.keys() >= {"x", "y"}:
            parts = dict(zip(AXES, map(float, pose.at), strict=True)) | {"theta": turned.yaw}
            return {part: x for part, x in parts.items() if part in slots}
        forms = (*HALVES, *((wrapper,) for wrapper in WRAPPERS))
        if not (inner := next((form for form in forms if slots.keys() >= set(form)), None)):
            raise InputError(f"{name!r} can fill a point or a pose, but not a {kind.__name__}")
        return self._fields(kind, dict.fromkeys(inner, name), frame)

    def _scalar(self, slot: Any, template: Any, frame: str) -> Any:
        value, rest = self._named(template)
        # The name of a real value is taken for a word wherever a word may stand.
        if value is None or not (isinstance(value, Target) or _is_number(slot)):
            return template
        self._use(template)
        if not isinstance(value, Target):
            return _fitted(slot, value)
        if rest in (*AXES, YAW):
            pose = value.pose_in(frame)
            self._poses += 1
            return _fitted(slot, pose.yaw if rest == YAW else float(pose.at[AXES.index(rest)]))
        if not (rest and value.detail):
            hint = "id" if value.detail else "x"
            raise InputError(f"this field takes one part of it, as in {template.partition('.')[0]}.{hint}")
        return _fitted(slot, value.detail(rest))


def _is_number(slot: Any) -> bool:
    return isinstance(slot, BasicType) and (slot.typename in ("float", "double") or "int" in slot.typename)


def _fitted(slot: Any, value: Any) -> Any:
    """Return a number in the form that its field takes."""
    if not isinstance(value, Real) or isinstance(value, bool):
        return value
    if not isinstance(slot, BasicType):
        return str(int(float(value)) if float(value).is_integer() else value)
    if slot.typename == "boolean":
        return bool(value) if value in (0, 1) else value
    return round(value) if "int" in slot.typename else float(value)
