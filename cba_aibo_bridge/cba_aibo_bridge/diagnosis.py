"""Looks at robots without moving them: no driver is woken, and none is sent a primitive or a stop."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from cba_aibo_bridge.connection import CONNECT_SECONDS
from cba_aibo_bridge.driver import Driver, Failed, NoReading
from cba_aibo_bridge.timeouts import within
from cba_core.errors import InputError
from cba_core.robot.simulated_time import PAUSED

LOW_BATTERY = 0.2
_SAMPLING_SECONDS, _STEP_SECONDS = 1.0, 5.0
_SLOWEST_SIMULATOR = 0.1  # of real time


@dataclass(frozen=True)
class Finding:
    subject: str
    check: str
    status: str  # ok, warning or failed
    detail: str


@asynccontextmanager
async def visit(driver: Driver) -> AsyncIterator[None]:
    try:
        await within(driver.connect(), CONNECT_SECONDS)
        yield
    finally:
        driver.close(flush=True)


async def examine(driver: Driver) -> list[Finding]:
    """Ends at the first check that fails."""
    robot, findings, name = driver.setup.robot, [], "connection"
    checks = {"sensor": _sensor, "latency": _latency, "features": _features, "battery": _battery}
    checks |= {"reset": _reset} if driver.setup.reset else {}
    seconds = _STEP_SECONDS / (_SLOWEST_SIMULATOR if driver.clock.simulated else 1)
    try:
        async with visit(driver):
            findings.append(Finding(robot, name, "ok", f"{driver.target} speaks the driver's protocol"))
            for name, check in checks.items():
                findings.append(
                    Finding(
                        robot, name, *await within(check(driver), seconds + _STEP_SECONDS * (check is _reset))
                    )
                )
            findings += [Finding(robot, name, "warning", text) for name, text in driver.advice().items()]
    except Failed as error:
        findings.append(Finding(robot, name, "failed", str(error)))
    except (OSError, NoReading, InputError) as error:
        cause = str(error) or driver.complaint() or (PAUSED if driver.clock.paused else "no answer")
        findings.append(Finding(robot, name, "failed", f"{driver.target}: {cause}"))
    return findings


async def _sensor(driver: Driver) -> tuple[str, str]:
    await driver.sample()
    start, samples = driver.clock.now(), 0
    while driver.clock.now() - start < _SAMPLING_SECONDS:
        await driver.sample()
        samples += 1
    rate = samples / (driver.clock.now() - start)
    detail, spare = f"{driver.sensor} at {rate:.1f} Hz", rate * driver.patience
    if spare < 2:
        return "warning" if spare >= 1 else "failed", f"{detail}; one lost sample outlasts 'patience'"
    return "ok", detail


async def _latency(driver: Driver) -> tuple[str, str]:
    waits = []
    for _ in range(5):
        start = driver.clock.now()
        await driver.check()
        waits.append(driver.clock.now() - start)
    late = sum(wait > driver.patience for wait in waits)
    status = "failed" if late > len(waits) / 2 else "warning" if late else "ok"
    return status, f"fresh data within {max(waits):.2f} s; the robot halts after {driver.patience} s"


async def _features(driver: Driver) -> tuple[str, str]:
    task = driver.setup.task
    values = task.check_reading(await driver.sense(False))
    return "ok", ", ".join(f"{f.name} {f.describe(x)}" for f, x in zip(task.sensed, values, strict=True))


async def _battery(driver: Driver) -> tuple[str, str]:
    charge = await driver.battery()
    if charge is None:
        return "warning", "not reported"
    return "warning" if charge < LOW_BATTERY else "ok", f"{charge:.0%}"


async def _reset(driver: Driver) -> tuple[str, str]:
    await driver.check_reset()
    return "ok", "all that it names is there"
