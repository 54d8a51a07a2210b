"""Each fault stops a robot in mid-primitive, and the session goes on. benchmarks/standstill.py times them."""

import pytest

from aibo_bridge.rig import PRIMITIVE_SECONDS, live_rig

# test_drivers.py reboots the robots that have sockets.
FAULTS = {
    "aibo": ("stop_all", "cancel", "learner killed", "bridge terminated"),
    "qrio": ("robot stop, teacher killed", "bridge killed"),
    "base": ("bridge interrupted", "bridge frozen", "reboot"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_every_fault_ends_in_a_standstill(kind, domain, tmp_path):
    with live_rig(kind, domain, tmp_path) as rig:
        for fault in (*FAULTS[kind], "blind", "garbage", "delay", "half_open"):
            seconds = rig.strike(fault)
            assert max(seconds.values()) < PRIMITIVE_SECONDS, (fault, seconds)
        rig.inflict("split")
        rig.set_moving()
