"""Each fault stops a robot in mid-primitive, and the session goes on."""

import pytest

from cba_experiments.rigs.emulated import live_rig
from cba_msgs import msg

# test_drivers.py reboots the robots that have sockets.
FAULTS = {
    "aibo": ("stop_all", "cancel", "learner killed", "bridge terminated"),
    "qrio": ("robot stop, teacher killed", "bridge killed"),
    "base": ("bridge interrupted, robot busy", "bridge frozen", "reboot", "clock_ahead", "frozen"),
}


def why_it_asks_after(rig, fault):
    """On a busy computer, a late heartbeat may have stopped the robot first."""
    rig.strike(fault)
    topic = f"{rig.robots[0]}/demonstration_request"
    return rig.watcher.newest(msg.Request, topic, lambda request: request.id).detail


@pytest.mark.parametrize("kind", FAULTS)
def test_every_fault_ends_in_a_standstill(kind, domain, tmp_path):
    with live_rig(kind, domain, tmp_path) as rig:
        for fault in (*FAULTS[kind], "blind", "garbage", "delay", "half_open"):
            rig.strike(fault)
        if kind == "base":
            rig.watcher.until(lambda: "too near" in why_it_asks_after(rig, "covered"))
            fleet = rig.watcher.newest(
                msg.Fleet, "teacher/fleet", lambda fleet: "too near" in fleet.robots[0].hold
            )
            assert fleet.robots[0].activity == "asking"
        rig.inflict("split")
        rig.set_moving()
