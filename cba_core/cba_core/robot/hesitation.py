"""Remembers the state that made a moving robot brake, which may be gone by the time that it stands."""

from collections.abc import Callable

from cba_core.kinds.values import State

# With nobody to ask, a robot may set off again so many times, unless it gets somewhere in between.
_FALSE_STARTS = 2
_HEADWAY = 10  # decisions on the move


class Hesitation:
    """A robot that sensed its own speed would otherwise brake, grow sure, and set off again for ever."""

    def __init__(self) -> None:
        self.state: State | None = None
        self._standing_in: State | None = None
        self._brakes = 0
        self._steps = 0

    def brake(self, state: State) -> None:
        if self.state is None:
            self.state = state
            self._brakes += 1
            self._steps = 0

    def step_on_the_move(self) -> None:
        self._steps += 1
        if self._steps >= _HEADWAY:
            self._brakes = 0

    def wait_alone(self, state: State, still_in: Callable[[State], bool]) -> None:
        """Let a robot that nobody will answer try again: at once, or else when its world has changed."""
        if self.state is None:
            return
        self._standing_in = self._standing_in or state
        if self._brakes <= _FALSE_STARTS or not still_in(self._standing_in):
            self.forget()

    def forget(self) -> None:
        self.state = None
        self._standing_in = None
