"""Decides, for one real or emulated robot, when it may move and which reading the learner may see."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cba_aibo_bridge.connection import Connected, News, Order, Progress, Reading, ResetEnded, Trouble
from cba_core.enums import ResetState, StepOutcome
from cba_core.errors import InputError
from cba_core.records import Control, Goal, Observation
from cba_core.robot.interlock import Interlock, Refusal
from cba_core.robot.liveness import HEARTBEAT, SILENCE
from cba_core.robot.simulated_time import PAUSED, SimulatedTime
from cba_core.task import Task

# A motion ends after this much silence from the learner. After SILENCE, the head stops looking around too.
LEARNER_TIMEOUT = 0.27
_UNRELEASED = "not released since it connected; release it"


@dataclass(frozen=True)
class Outlets:
    order: Callable[[Order], None]
    report: Callable[[Observation], None]
    warn: Callable[[str], None]
    unfinished: Callable[[], str] = str  # what shows that the robot has not stopped


def _asks_for_stop(known: Control | None, control: Control) -> bool:
    """Return whether someone has just asked for a stop. A session that begins stopped has not."""
    if known is None or not control.stopped:
        return False
    was_released = not known.stopped or control.releases > known.releases
    is_repeated = replace(control, epoch=known.epoch) == known
    return was_released or is_repeated


class SafetyController:
    """Stands between one robot's learner and its driver.

    With `needs_release`, every new connection leaves the robot stopped, since someone may be holding it.
    Nobody holds a robot that lives on `simulated` time, so that one needs only its first release.
    """

    def __init__(
        self,
        boot_id: str,
        task: Task,
        shelf_life: float,
        needs_release: bool,
        outlets: Outlets,
        clock: Callable[[], float] = time.monotonic,
        simulated: SimulatedTime | None = None,
    ) -> None:
        self._simulated = simulated
        self._paused = True
        self._has_connected = False
        self._reset: ResetEnded | None = None  # the newest
        self._interlock = Interlock(boot_id, task)
        if needs_release:
            self._interlock.stop(_UNRELEASED)
        self._task, self._shelf_life, self._needs_release = task, shelf_life, needs_release
        self._outlets, self._clock = outlets, clock
        self._order = Order()
        self._reading: dict[str, float] = {}
        self._trouble = "connecting to the robot"  # why there is no reading
        self._resting, self._progress = False, ""
        self._taken: dict[int, float] = {}  # when each reading that still counts was taken, by its number
        self._learner_heard = self._reported = -SILENCE - 1 + clock()
        self._stamp = 0.0
        self._newest_taken = 0.0

    @property
    def _control(self) -> Control:
        return self._interlock.control or Control()

    @property
    def _may_move(self) -> bool:
        return not self._interlock.hold and self._clock() - self._learner_heard <= SILENCE

    @property
    def _robot_time(self) -> float:
        return self._simulated.elapsed if self._simulated else self._clock()

    @property
    def _reset_state(self) -> ResetState:
        control = self._control
        if not control.resetting:
            return ResetState.NONE
        if self._reset and self._reset.episode == control.episode:
            return ResetState.FAILED if self._reset.failure else ResetState.DONE
        is_free = not self._interlock.halted and self._clock() - self._learner_heard <= SILENCE
        return ResetState.RUNNING if is_free else ResetState.NONE

    def hear_control(self, control: Control) -> None:
        known = self._interlock.control
        if self._interlock.hear(control):
            # No reading will clear an old trouble while the robot is put back.
            self._trouble = "" if control.resetting and self._has_connected else self._trouble
            self.halt(stop=_asks_for_stop(known, control))

    def hear_learner(self) -> None:
        self._learner_heard = self._clock()

    def hear_request(self) -> None:
        if self._interlock.moving:
            self.halt()

    def hear_connection(self, news: News) -> None:
        if isinstance(news, Connected):
            self._trouble = ""
            self._has_connected = True
            if self._needs_release:
                self._outlets.warn("is connected, and stays stopped until the next release")
                self._interlock.stop(_UNRELEASED)
                self._needs_release = self._simulated is None
                self.halt()
        elif isinstance(news, ResetEnded):
            self._reset = news
            self.halt()
        elif isinstance(news, Trouble):
            self._give_up(news.reason)
        elif isinstance(news, Reading) and news.serial == self._order.serial:
            self._take(news)
        elif isinstance(news, Progress) and news.serial == self._order.serial:
            self._progress = news.words

    def execute(self, goal: Goal) -> Refusal | None:
        """A refusal shows in the next observation, so the learner tries again no faster than the sensors."""
        self.hear_learner()
        fresh = self._robot_time - self._taken.get(goal.observation, -float("inf")) <= self._shelf_life
        refusal = self._interlock.admit(goal, None if fresh else Refusal.STALE)
        if not refusal:
            self._give_order(goal.action, by_teacher=goal.by_teacher)
        return refusal

    def stop(self) -> None:
        self._interlock.stop()
        self.halt(stop=True)

    def cancel(self) -> None:
        """Slow down. The goal ends with the next reading at a standstill."""
        if self._interlock.moving and not self._order.brake:
            self._interlock.steerable = False
            self._give_order(brake=True)

    def halt(self, stop: bool = False) -> None:
        """End our own motion at once, or with `stop` anyone's, and begin again from a new reading."""
        self._give_order(stop=stop)
        self._interlock.finished(StepOutcome.CANCELLED, self._interlock.hold or self._trouble)
        self._interlock.observed()
        self._reading, self._taken = {}, {}
        self._report()

    def poll(self) -> None:
        now, moving = self._clock(), self._interlock.moving
        self._tell_of_pause()
        if moving and now - self._learner_heard > LEARNER_TIMEOUT:
            self._give_up("its learner is silent")
        elif (self._may_move, self._reset_state == ResetState.RUNNING) != (
            self._order.may_move,
            self._order.reset,
        ):
            self.halt()
        elif not moving and self._taken and self._robot_time - max(self._taken.values()) > self._shelf_life:
            self._give_up("its newest reading is too old")
        elif now - self._reported >= HEARTBEAT:
            self._report()

    def _tell_of_pause(self) -> None:
        paused = self._simulated is not None and self._simulated.paused
        if paused and not self._paused:
            self._outlets.warn(f"waits: {PAUSED}")
        self._paused = paused

    def _give_up(self, reason: str) -> None:
        self._outlets.warn(f"{'is not at rest' if self._outlets.unfinished() else 'stands still'}: {reason}")
        self._trouble = reason
        if self._reading or self._interlock.moving:
            self.halt()

    def _give_order(
        self, action: str = "", brake: bool = False, stop: bool = False, by_teacher: bool = False
    ) -> None:
        control = self._control
        self._order = Order(
            self._order.serial + 1,
            control.episode,
            self._may_move,
            action,
            brake,
            stop,
            by_teacher,
            put_back=control.repositioning,
            reset=self._reset_state == ResetState.RUNNING,
        )
        self._progress = ""
        self._outlets.order(self._order)

    def _take(self, reading: Reading) -> None:
        now = self._robot_time
        if now - reading.taken > self._shelf_life:
            if not reading.watching:
                self._give_up("its newest reading is too old")
            return
        # What a robot senses while it is carried back must not reach its teammates.
        if self._control.repositioning:
            return
        try:
            values = self._task.check_reading(reading.features)
        except InputError as error:
            if not reading.watching:
                self._give_up(str(error))
            return
        self._reading = {
            feature.name: value for feature, value in zip(self._task.sensed, values, strict=True)
        }
        self._trouble = ""
        if reading.outcome and self._interlock.moving:
            self._interlock.finished(reading.outcome, reading.detail)
            if reading.detail:
                self._outlets.warn(f"ended {self._order.action} early: {reading.detail}")
        elif reading.outcome == StepOutcome.CANCELLED:
            self._interlock.forget_setback()
        self._taken = {number: at for number, at in self._taken.items() if now - at <= self._shelf_life}
        self._taken[self._interlock.observed(steerable=not (reading.outcome or reading.watching))] = (
            reading.taken
        )
        self._resting, self._stamp = reading.resting, time.time() - (now - reading.taken)
        self._newest_taken = reading.taken
        self._report()

    def _report(self) -> None:
        self._reported, held = self._clock(), not self._order.may_move
        waiting = "its learner is silent" if held else "" if self._reading else "taking a new reading"
        hold = self._trouble or self._interlock.hold or waiting
        seen = self._interlock.observation(self._stamp, self._reading, self._resting, held, hold)
        reset = self._reset_state
        if reset and not (reset == ResetState.RUNNING and self._trouble):
            failure = self._reset.failure if self._reset and reset == ResetState.FAILED else ""
            seen = replace(seen, reset=reset, hold=failure or self._control.hold)
        elif not (seen.moving or self._reading) and (unfinished := self._outlets.unfinished()):
            seen = replace(seen, moving=True, hold=unfinished)
        elif self._control.resetting:
            seen = replace(seen, hold=self._trouble or self._interlock.halted or hold)
        if self._simulated:
            seen = replace(
                seen, simulated=True, simulated_time=self._newest_taken if self._reading else self._robot_time
            )
        self._outlets.report(replace(seen, progress=self._progress if self._interlock.moving else ""))
