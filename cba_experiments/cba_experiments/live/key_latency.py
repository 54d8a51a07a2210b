"""Time from a key press in the web console to the robot's body taking the action.

The clock starts at the key event's own time stamp in Chromium. It stops when a ROS subscriber hears from the
body's action server that it has accepted the goal, so it includes one hop more than the robot needs.
"""

import json
import os
import queue
import re
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import click
import numpy as np
import rclpy
from action_msgs.msg import GoalStatusArray
from playwright.sync_api import sync_playwright
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_action_status_default

from cba_core.nodes.goals import MOST_ACTIONS
from cba_core.nodes.network import ros_environment
from cba_core.nodes.programs import python_module
from cba_experiments.rigs.console import open_browser

WARM_UP = 5
NOTE_PRESS = "addEventListener('keydown', (e) => (window.pressed = performance.timeOrigin + e.timeStamp))"
NEXT_SUBJECT = "last => [document.getElementById('actions').dataset.ready].find((id) => id !== last)"


def watch_bodies(robots: list[str], accepted: queue.SimpleQueue[float]) -> None:
    known: set[bytes] = set()

    def hear(statuses: GoalStatusArray) -> None:
        goals = {bytes(status.goal_info.goal_id.uuid) for status in statuses.status_list}
        if goals - known:
            accepted.put(time.time())
        known.update(goals)

    node = rclpy.create_node("stopwatch", namespace="/latency")
    executor = SingleThreadedExecutor()
    for robot in robots:
        topic = f"{robot}/execute/_action/status"
        node.create_subscription(GoalStatusArray, topic, hear, qos_profile_action_status_default)
    executor.add_node(node)
    threading.Thread(target=executor.spin, daemon=True).start()


def press_keys(address: str, robots: int, presses: int) -> list[float]:
    accepted: queue.SimpleQueue[float] = queue.SimpleQueue()
    watch_bodies([f"robot{number + 1}" for number in range(robots)], accepted)
    seconds = []
    subject = ""
    with sync_playwright() as playwright:
        page = open_browser(playwright).new_page()
        page.add_init_script(NOTE_PRESS)
        page.goto(address)
        page.wait_for_function("n => document.querySelectorAll('#queue li').length === n", arg=robots)
        for press in range(WARM_UP + presses):
            # The body can have the last answer before the page has moved on from it.
            subject = page.wait_for_function(NEXT_SUBJECT, arg=subject).json_value()
            page.keyboard.press("ade"[press % 3])  # turning on the spot never ends the task early
            try:
                seconds.append(accepted.get(timeout=5) - page.evaluate("window.pressed") / 1000)
            except queue.Empty:  # the episode ended under the key
                seconds.append(np.nan)
    return seconds[WARM_UP:]


@click.command(help=__doc__)
@click.option("--robots", type=click.IntRange(1, MOST_ACTIONS), default=3, show_default=True)
@click.option("--presses", default=100, show_default=True)
def main(robots: int, presses: int) -> None:
    os.environ.update(ros_environment())
    rclpy.init()
    # In teleoperation every goal comes from a key. The policy is still refitted after each answer.
    settings = {"domain": "beacon", "name": "latency", "phases": {"start": "teleoperation", "max_new": 1}}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "session.yaml")
        file.write_text(json.dumps({**settings, "robots": robots, "policy": "common"}))
        command = [*python_module("cba_bringup.cli"), "run", str(file), "--out", f"{folder}/out"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as session:
            try:
                address = next(
                    found[0] for line in session.stderr or () if (found := re.search(r"http\S+", line))
                )
                times = 1000 * np.array(press_keys(address, robots, presses))
            finally:
                session.terminate()
    figures = dict(
        zip(("median_ms", "p95_ms", "max_ms"), np.nanpercentile(times, [50, 95, 100]).round(), strict=True)
    )
    missed = int(np.isnan(times).sum())
    print(
        json.dumps(
            {"robots": robots, "presses": presses, "missed": missed, **figures, "load": os.getloadavg()[0]}
        )
    )


if __name__ == "__main__":
    main()
