"""Makes a teacher press a key twice for what cannot be undone."""

from cba_core.records import Receipt
from cba_core.teacher.seat.messenger import Messenger

CONFIRM_SECONDS = 3.0


class Confirmation:
    def __init__(self, messenger: Messenger) -> None:
        self._messenger = messenger
        self._key = ""
        self._pressed_at = 0.0

    def awaits(self, key: str) -> bool:
        """Return whether this key has just been pressed for the first time."""
        return self._key == key and self._messenger.clock() - self._pressed_at < CONFIRM_SECONDS

    def press(self, key: str, what: str) -> bool:
        """Return whether this press confirms. If not, tell the teacher `what` a second one will do."""
        if self.awaits(key):
            self._key = ""
            return True
        self._key = key
        self._pressed_at = self._messenger.clock()
        self._messenger.tell(Receipt(True, f"Press {key.upper()} or its button again to {what}."))
        return False
