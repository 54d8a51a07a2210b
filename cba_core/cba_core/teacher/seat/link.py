"""What a seat needs of its front end."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

from cba_core.records import Receipt, Request, Step
from cba_core.robot.stick import Steering
from cba_core.storage.entries.lessons import Label
from cba_core.teacher.seat.view import Past, View


class Teacher(Protocol):
    """The teacher node, as a seat reaches it. Replies come later, on the seat's own thread."""

    view: View

    def send(self, verb: str, reply: Callable[[Receipt], None], **fields: Any) -> None: ...

    def history(self, robot: str, reply: Callable[[list[Past] | None], None]) -> None: ...

    def scene(self, id: str, reply: Callable[[str], None]) -> None: ...

    def explain(
        self,
        asker: Hashable,
        question: str,
        about: Step | Request | Label,
        detail: Any,
        told: Callable[[dict[str, Any]], None],
    ) -> None: ...

    def steer(self, steering: Steering) -> None: ...

    def stop_body(self, robot: str) -> None: ...
