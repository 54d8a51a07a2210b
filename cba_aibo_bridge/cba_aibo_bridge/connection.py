"""Keeps one driver connected and watched, and has it carry out one order at a time.

No primitive is ever sent twice. After a lost connection it tries again at intervals that grow from 0.25 s to
8 s.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from cba_aibo_bridge.driver import LONGEST_PRIMITIVE, Blocked, Driver, Failed, NoReading
from cba_aibo_bridge.timeouts import timeout, within
from cba_core.enums import StepOutcome

CHECK_PERIOD = 0.05
_PAUSE_CHECK_PERIOD = 0.25
CONNECT_SECONDS = 6.0
GIVE_UP_SECONDS = 2.5  # of silence, after which the connection is dropped
FIRST_RETRY, LAST_RETRY = 0.25, 8.0
SIGNAL_GAP = 2.0
_LAST_WORDS = 0.1  # seconds for a stop to get out before a bad link is dropped


@dataclass(frozen=True)
class Order:
    """Run the action, if there is one, then stand and sense until the next order."""

    serial: int = 0
    episode: int = 0
    may_move: bool = False
    action: str = ""
    brake: bool = False  # end a motion gently; without this or an action, it is halted
    stop: bool = False  # someone has asked for a stop, so motion that others started is braked too
    by_teacher: bool = False  # a teacher chose the action
    put_back: bool = False  # the robot is being put back, by a person or by its reset
    reset: bool = False  # run its reset, once in this episode


@dataclass(frozen=True)
class Connected:
    pass


@dataclass(frozen=True)
class Reading:
    serial: int  # of the order
    features: Mapping[str, float]
    taken: float  # on the robot's clock
    resting: bool = False
    outcome: StepOutcome = StepOutcome.PENDING  # of the order's action; pending for a reading on the move
    detail: str = ""
    watching: bool = False  # it was taken during a primitive that no other may replace


@dataclass(frozen=True)
class Trouble:
    """The robot has been halted, and its last reading no longer counts."""

    reason: str


@dataclass(frozen=True)
class Progress:
    serial: int
    words: str


@dataclass(frozen=True)
class ResetEnded:
    episode: int
    failure: str = ""


News = Connected | Reading | Trouble | Progress | ResetEnded


class Connection:
    """Lives on an asyncio loop."""

    def __init__(self, driver: Driver, tell: Callable[[News], None]) -> None:
        self._driver, self._tell = driver, tell
        self._clock = driver.clock
        self._has_connected = False
        self._resetting: asyncio.Task[None] | None = None
        self._reset_for: int | None = None  # the episode whose reset runs, or has ended
        self._order = Order()
        self._job: asyncio.Task[None] | None = None  # runs only while the robot answers in time
        self._waking: asyncio.Task[None] | None = None
        self._moving = False
        self._retry = FIRST_RETRY
        self._signalled = -SIGNAL_GAP
        self._call: asyncio.TimerHandle | None = None

    def obey(self, order: Order) -> None:
        if order.episode != self._order.episode or order.put_back != self._order.put_back:
            self._driver.forget()
        if not (order.reset and order.episode == self._reset_for) and self._cancel_reset():
            self._reset_for = None
        # An action is begun now or never, so no recovery can replay it.
        self._order = replace(order, action="", brake=False, stop=False)
        job = self._job if self._job and not self._job.done() else None
        if not order.may_move:
            self._moving = False
            if order.stop:
                self._driver.stop()
            else:
                self._driver.halt()
            # Waking may be a motion too.
            if self._waking and self._waking.cancel():
                self._waking = None
        elif not (job and (order.action or order.brake)):
            self._stand()
        if job:
            job.cancel()
            self._job = asyncio.create_task(self._work(order))
        self._begin_reset()

    def _begin_reset(self) -> None:
        """A real robot moves only while its sensors answer. In a simulator, the reset may be what mends them."""
        order = self._order
        is_able = self._has_connected if self._clock.simulated else self._job is not None
        if order.reset and order.episode != self._reset_for and is_able:
            self._reset_for = order.episode
            self._resetting = asyncio.create_task(self._reset(order.episode))

    async def _reset(self, episode: int) -> None:
        try:
            await self._driver.reset()
            self._tell(ResetEnded(episode))
        except Failed as reason:
            self._tell(ResetEnded(episode, str(reason)))

    def _cancel_reset(self) -> bool:
        """Return whether one was running."""
        running = self._resetting
        self._resetting = None
        return running is not None and running.cancel()

    def signal(self, asking: bool) -> None:
        """A robot that asks again at once is made to wait, so that a busy fleet is no din."""
        if self._call:
            self._call.cancel()
        wait = self._signalled + SIGNAL_GAP - time.monotonic()
        if asking and wait > 0:
            self._call = asyncio.get_running_loop().call_later(wait, self.signal, True)
            return
        self._signalled = time.monotonic() if asking else self._signalled
        self._driver.signal(asking)

    async def run(self) -> None:
        """Until cancelled. However it ends, any motion of ours is halted."""
        minding = asyncio.create_task(self._mind_pauses())
        try:
            while True:
                await self._stay_connected()
                await asyncio.sleep(self._retry)
                self._retry = min(2 * self._retry, LAST_RETRY)
        finally:
            minding.cancel()
            self._cancel_reset()
            await self._hang_up(flush=True)

    async def _mind_pauses(self) -> None:
        """No alarm rings while a simulator's clock stands still, which may also be because the simulator has gone."""
        while self._clock.simulated:
            await asyncio.sleep(_PAUSE_CHECK_PERIOD)
            if self._has_connected and self._clock.paused and (complaint := self._driver.complaint()):
                self._end_job()
                self._tell(Trouble(complaint))

    async def _stay_connected(self) -> None:
        try:
            async with timeout(CONNECT_SECONDS):
                await self._driver.connect()
            self._driver.halt()
            self._has_connected = True
            self._tell(Connected())
            while True:
                await self._check()
        except OSError as error:
            cause = f"{self._driver.target}: {str(error) or 'no answer'}"
            self._tell(Trouble(self._driver.complaint() or f"it cannot be reached ({cause})"))
        await self._hang_up(flush=False)

    async def _check(self) -> None:
        late = False

        def on_late() -> None:
            nonlocal late
            late = True
            if self._job:
                self._end_job()
            self._tell(Trouble(self._complaint()))

        # An alarm is always set, so a bridge that was frozen wakes to a halt, not to the rest of a primitive.
        alarm = self._clock.call_later(CHECK_PERIOD + self._driver.patience, on_late)
        try:
            await self._clock.sleep(CHECK_PERIOD)
            async with self._clock.timeout(GIVE_UP_SECONDS):
                await self._driver.check()
        finally:
            alarm.cancel()
        if self._job and self._job.done():
            self._job.result()
        if self._moving and (words := self._driver.progress()):
            self._tell(Progress(self._order.serial, words))
        if not late and self._job is None:
            self._job = asyncio.create_task(self._work(self._order))
        self._begin_reset()

    def _complaint(self) -> str:
        return self._driver.complaint() or f"its sensors have been silent for {self._driver.patience} s"

    def _end_job(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self._stand()
        if not self._clock.simulated and self._cancel_reset():
            self._tell(ResetEnded(self._order.episode, self._complaint()))

    def _stand(self) -> None:
        if self._moving:
            self._moving = False
            self._driver.halt()

    async def _hang_up(self, flush: bool) -> None:
        self._end_job()
        if self._waking:
            self._waking.cancel()
        self._waking = None
        self._driver.halt()
        await asyncio.sleep(self._driver.linger if flush else _LAST_WORDS)
        self._driver.close(flush)

    async def _work(self, order: Order) -> None:
        driver = self._driver
        if self._resetting:
            await asyncio.wait([self._resetting])
        if order.may_move:
            self._waking = self._waking or asyncio.create_task(within(driver.wake(), CONNECT_SECONDS))
            await asyncio.shield(self._waking)
        ending = await self._move(order) if order.action or order.brake else (StepOutcome.CANCELLED, "")
        while True:
            try:
                async with self._clock.timeout(LONGEST_PRIMITIVE):
                    features = await driver.sense(order.may_move)
                self._retry = FIRST_RETRY
                self._tell(Reading(order.serial, features, self._clock.now(), driver.resting, *ending))
            except NoReading as error:
                self._tell(Trouble(str(error)))
            await self._clock.sleep(driver.rest)
            if ending[0] == StepOutcome.BLOCKED and driver.unblocked():
                ending = StepOutcome.CANCELLED, ""

    async def _move(self, order: Order) -> tuple[StepOutcome, str]:
        """The outcome, and its reason."""
        driver, job, self._moving = self._driver, self._job, True
        glances = None
        if order.action and driver.steers(order.action):
            glances = asyncio.create_task(self._glance(order))
        elif order.action and driver.can_cancel(order.action):
            glances = asyncio.create_task(self._watch(order))
        try:
            async with self._clock.timeout(driver.time_limit(order.action)):
                if order.by_teacher:
                    driver.approve(order.action)
                if order.action:
                    await driver.perform(order.action)
                await driver.brake()
        except Blocked as reason:
            return StepOutcome.BLOCKED, str(reason)
        except (Failed, TimeoutError) as reason:
            return StepOutcome.FAILED, str(reason) or f"{order.action} did not end in time"
        finally:
            if glances:
                glances.cancel()
            # A job that was ended has been halted already, or another has taken over the motion.
            if self._job is job:
                self._stand()
        return StepOutcome.DONE if order.action else StepOutcome.CANCELLED, ""

    async def _glance(self, order: Order) -> None:
        try:
            while True:
                self._tell(Reading(order.serial, await self._driver.glance(), self._clock.now()))
        except (NoReading, OSError) as error:
            self._tell(Trouble(str(error)))

    async def _watch(self, order: Order) -> None:
        """A skill steers itself, and may hide things from the sensors, so it goes on when there is no reading."""
        while True:
            with suppress(NoReading, OSError):
                features = await self._driver.glance()
                self._tell(Reading(order.serial, features, self._clock.now(), watching=True))
            await asyncio.sleep(CHECK_PERIOD)
