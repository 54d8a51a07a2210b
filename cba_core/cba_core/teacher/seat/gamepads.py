"""The two gamepads that a seat hears, and which of them is its own."""

from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.pad import Pad


class Gamepads:
    """The browser's pad is the seat's own, unless the seat has taken the one on the ROS topic."""

    def __init__(self, focus: Focus) -> None:
        self.browser = Pad()
        self.ros = Pad()
        self.ros_topic = "joy"
        self.has_taken_ros = False
        self._focus = focus

    @property
    def taken_topic(self) -> str:
        """What the other seats are told that this one has taken."""
        return self.ros_topic if self.has_taken_ros else ""

    @property
    def ros_holder(self) -> str:
        """Whoever else has taken the ROS gamepad. One press must not answer in two windows."""
        others = (seat for id, seat in self._focus.view.seats.items() if id != self._focus.id)
        return next((seat.teacher or "Another window" for seat in others if seat.joy == self.ros_topic), "")

    @property
    def own(self) -> Pad:
        return self.ros if self.has_taken_ros and not self.ros_holder else self.browser
