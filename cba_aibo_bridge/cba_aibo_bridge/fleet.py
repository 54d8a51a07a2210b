"""Builds the drivers of a session's robots, which also checks their options.

An emulated robot ignores addresses and real topic names, and its emulator must run on the bridge's computer.
A higher `speed` never speeds up its watchdogs.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from cba_aibo_bridge.clocks import RobotClock, SimulatorClock
from cba_aibo_bridge.driver import Driver, Setup
from cba_core import plugins
from cba_core.config.session import RobotSpec, Session
from cba_core.errors import InputError, about
from cba_core.nodes.network import claim
from cba_core.plugins.user_code import load_object

# An emulator is driven through real sockets, whose delays would distort motions at a higher speed.
TOP_EMULATOR_SPEED = 10.0


def emulator_speed(session: Session) -> float:
    return min(session.speed, TOP_EMULATOR_SPEED)


def make_drivers(session: Session, robots: Sequence[RobotSpec] | None = None) -> dict[str, Driver]:
    """One for each of these robots, or of the session's, that is not simulated. No robot is contacted."""
    drivers: dict[str, Driver] = {}
    clock = SimulatorClock() if session.follows_clock else None
    for robot in session.robots if robots is None else robots:
        if robot.body == "sim":
            continue
        with about(f"robot {robot.name}: driver {robot.driver}"):
            driver = make_driver(session, robot, clock)
            if twins := [name for name, other in drivers.items() if other.target == driver.target]:
                raise InputError(f"address: {driver.target} is also where {twins[0]} gets its commands")
        drivers[robot.name] = driver
    return drivers


def check_idle_drivers(session: Session) -> None:
    """The options that simulated robots will have as real ones."""
    for robot in session.robots:
        if robot.body == "sim" and robot.driver:
            with about(f"robot {robot.name}: driver {robot.driver}"):
                make_driver(session, robot)


def make_driver(session: Session, robot: RobotSpec, clock: RobotClock | None = None) -> Driver:
    emulated = robot.body != "hardware"
    setup = Setup(
        robot.name,
        session.body_task(robot.name),
        session.simulation,
        "" if emulated else robot.address,
        emulated,
        emulator_speed(session) if emulated else 1.0,
        session.seed,
        session.serve,
        clock if clock and not emulated else RobotClock(),
        session.in_ros_simulator,
        {} if emulated else session.reset,
        session.hardware,
    )
    options = {str(key): value for key, value in robot.driver_options.items()}
    if "setup" in options:
        raise InputError("unknown option 'setup'")
    driver: Driver = plugins.construct(plugins.load("driver", robot.driver), setup, options=options)
    if robot.body == "emulator":
        if not driver.emulator:
            raise InputError("body: this driver has no emulator")
        load_object(driver.emulator, session.path.parent).check(driver)
    return driver


def controls(drivers: Iterable[Driver]) -> set[str]:
    return {name for driver in drivers if not driver.setup.emulated for name in driver.controls}


def hold(drivers: Iterable[Driver]) -> ExitStack:
    """Keep other programs of cba on this computer from these robots, until the result is closed."""
    with ExitStack() as claims:
        for name in sorted(controls(drivers)):
            refusal = (
                f"another cba on this computer is driving {name}, and a robot has one master; stop that first"
            )
            # A ROS name is of one domain, and a host is not.
            claims.enter_context(claim(f"robot {name}", refusal, any_domain=not name.startswith("/")))
        return claims.pop_all()
