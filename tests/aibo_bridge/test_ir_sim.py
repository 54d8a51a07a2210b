"""The ir-sim example. python -m cba_experiments.live.ir_sim measures it."""

from contextlib import ExitStack

import psutil

from cba_core.nodes.qos import RECENT
from cba_experiments.rigs.ir_sim import Session, base_in
from cba_msgs import msg


def test_the_base_is_taught_steers_on_the_move_and_stands_when_its_bridge_is_killed(domain, tmp_path):
    changes = {"teacher": "scripted", "script": {"seconds": 0.1, "evaluate": False}}
    with ExitStack() as stack:
        session = Session(stack, domain, tmp_path, stack.enter_context(base_in("room.yaml", domain)), changes)
        watcher = session.watcher
        first = watcher.newest(msg.Observation, "robot1/observation", lambda seen: seen.names)
        # The wall is 0.4 m to its right, which only TF tells.
        assert (first.held, first.values[1] < 0.6 < first.values[0]) == (True, True)
        session.set_going()
        seen, steps = (
            watcher.heard(msg.Observation, "robot1/observation"),
            watcher.heard(msg.Decision, "robot1/decision", RECENT),
        )
        watcher.until(
            lambda: {tuple(s.values) for s in seen if s.steerable} & {tuple(s.state) for s in steps}
        )
        (bridge,) = (
            node
            for node in psutil.Process(session.process.pid).children()
            if "__node:=bridge" in node.cmdline()
        )
        watcher.until(session.at_speed)
        bridge.kill()
        watcher.until(lambda: not any(session.track[-1][3:]))
        # It was the watchdog that stopped it, not a wall.
        assert session.gaps(session.track[-1:]).min() > 0.02
