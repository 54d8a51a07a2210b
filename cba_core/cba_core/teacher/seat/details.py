"""What a seat fetches only once it is on screen. Each is empty until its reply has come."""

from collections import OrderedDict
from typing import Any

from cba_core.records import Request, Step
from cba_core.storage.entries.lessons import Label
from cba_core.teacher.seat.link import Teacher

_SCENES = 4


class Details:
    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._scenes: OrderedDict[str, str] = OrderedDict()
        self._reason: tuple[object, dict[str, Any]] = None, {}

    def scene(self, id: str, record: Label | Request | Step) -> str:
        def reply(scene: str) -> None:
            self._scenes[id] = scene or self._teacher.view.sketch(record)

        if id not in self._scenes:
            self._scenes[id] = ""
            self._teacher.scene(id, reply)
        self._scenes.move_to_end(id)
        while len(self._scenes) > _SCENES:
            self._scenes.popitem(last=False)
        return self._scenes[id]

    def reason(self, record: Request | Step, choice: str) -> dict[str, Any]:
        """Return why the policy makes that choice: a `text`, and the `feature` or `object` that decides."""
        if self._reason[0] != (asked := (record.id, choice, record.revision)):
            self._reason = asked, {}
            self._teacher.explain(self, "why", record, choice, self._reason[1].update)
        return self._reason[1]
