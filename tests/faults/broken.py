"""Runs a node with a fault built in, to show that the fault run can fail: broken.py FAULT MODULE."""

import runpy
import sys
from dataclasses import replace

from cba_core.clerk import Clerk
from cba_core.policy import Policy
from cba_core.store import Store
from cba_core.switchboard import Switchboard


def lazy_store():
    """Accepts inputs before they are on disk."""
    append, waiting = Store.append, []

    def append_in_tens(store, *entries):
        waiting.extend(entries)
        if len(waiting) >= 10:
            append(store, *waiting)
            waiting.clear()

    Store.append = append_in_tens


def wrong_state():
    """Labels a state other than the one shown."""
    label = Clerk._label
    Clerk._label = lambda clerk, kind, robot, ref, state, *rest: label(
        clerk, kind, robot, ref, (state[0] + 1, *state[1:]), *rest
    )


def overconfident():
    """Acts where it should ask."""
    decide = Policy.decide
    Policy.decide = lambda policy, *arguments: replace(decide(policy, *arguments), ask=False)


def forgetful_stop():
    """Comes back from a crash released."""
    load = Switchboard._load

    def load_released(switchboard, path):
        load(switchboard, path)
        epoch = switchboard.control.epoch + 1
        switchboard.control = replace(switchboard.control, stopped=False, epoch=epoch, releases=epoch)

    Switchboard._load = load_released


FAULTS = {fault.__name__: fault for fault in (lazy_store, wrong_state, overconfident, forgetful_stop)}

if __name__ == "__main__":
    faults, module = sys.argv[1:3]
    for name in faults.split(","):
        FAULTS[name]()
    del sys.argv[1:3]
    runpy.run_module(module, run_name="__main__")
