"""One driver and its emulator on real sockets, with no ROS."""

import asyncio
import threading
from contextlib import contextmanager

import numpy as np

from cba_aibo_bridge.emulators.emulator import SharedWorld
from cba_aibo_bridge.fleet import make_driver
from cba_aibo_bridge.timeouts import timeout, within
from cba_core.config.packaged import open_session
from cba_core.plugins.user_code import load_object
from cba_experiments.rigs.processes import PATIENCE, until

SESSIONS = {"tekkotsu": "beacon", "urbi": "beacon", "qrio": "sorting"}


def pair(name, speed=5, **options):
    """Patience is at its greatest, so that a busy machine does not look like a bad link."""
    given = {"body": "emulator", "driver": name, "speed": speed, "driver_options": {"patience": 2} | options}
    session = open_session(SESSIONS[name], given)
    driver = make_driver(session, session.robots[0])
    world = session.simulation.world(np.random.default_rng(0), session.names[:1])
    motions = []
    emulator = load_object(driver.emulator, session.path.parent)(
        driver, SharedWorld(world, speed), motions.append
    )
    emulator.motions = motions
    return driver, emulator


async def eventually(condition):
    async with timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


async def spinning(node, scenario):
    """Run a scenario while a ROS node takes its messages on the same loop."""
    playing = asyncio.create_task(asyncio.wait_for(scenario, PATIENCE))
    while not playing.done():
        node.executor.spin_once(0)
        await asyncio.sleep(0.001)
    playing.result()


def play(driver, emulator, scenario):
    async def main():
        running = asyncio.create_task(emulator.run())
        driver.port = await eventually(lambda: emulator.port)
        try:
            return await within(scenario(), PATIENCE)
        finally:
            driver.close(flush=False)
            running.cancel()

    return asyncio.run(main())


@contextmanager
def served(driver, emulator):
    """The emulator's address, for a command that takes it for hardware."""
    done = threading.Event()

    async def serve():
        while not done.is_set():
            await asyncio.sleep(0.05)

    thread = threading.Thread(target=play, args=(driver, emulator, serve))
    thread.start()
    try:
        yield f"127.0.0.1:{until(lambda: emulator.port)}"
    finally:
        done.set()
        thread.join()
