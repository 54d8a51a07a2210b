"""Sends a seat's inputs to the teacher node, and keeps the notice that the teacher is shown."""

from collections.abc import Callable
from typing import Any

from cba_core.enums import SettingKey, StopCommand
from cba_core.records import Receipt
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.link import Teacher

NOTICE_SECONDS = 5.0


class Messenger:
    def __init__(self, teacher: Teacher, clock: Callable[[], float], name: str) -> None:
        self.teacher = teacher
        self.clock = clock
        self.name = name  # with which inputs are signed
        self.notice: Receipt | None = None
        self.irrevocable = ""  # what the last input did, if undo cannot take that back
        self._noticed_at = 0.0

    def tell(self, receipt: Receipt) -> None:
        self.notice = receipt
        self._noticed_at = self.clock()

    def refuse(self, message: str) -> None:
        self.tell(Receipt(False, message))

    def expire_notice(self, now: float) -> None:
        if now - self._noticed_at > NOTICE_SECONDS:
            self.notice = None

    def configure(
        self,
        key: SettingKey,
        value: str,
        robot: str = "",
        quiet: bool = False,
        then: Callable[[Receipt], None] = lambda _: None,
    ) -> None:
        self.send("configure", then, quiet, robot=robot, key=key, value=value)

    def send(
        self, verb: str, then: Callable[[Receipt], None] = lambda _: None, quiet: bool = False, **fields: Any
    ) -> None:
        """Call a service of the teacher node.

        Args:
            verb: The name of the service.
            then: Hears the receipt.
            quiet: Whether the seat sends this by itself. The teacher is then told only of a refusal.
            fields: The fields of the service's request.
        """
        before = self.notice
        is_input = verb not in tuple(StopCommand)
        if is_input and not quiet:
            self.irrevocable = ""
        if is_input and self.name:
            fields["teacher"] = self.name

        def reply(receipt: Receipt) -> None:
            # A late reply with nothing to say must not wipe what a later key was told.
            outdated = not receipt.message and self.notice not in (before, wording.NO_REPLY)
            if not (receipt.accepted and (quiet or outdated)):
                self.tell(receipt)
            then(receipt)

        self.teacher.send(verb, reply, **fields)
