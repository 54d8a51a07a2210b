"""Runs a node with a fault built in, to show that the fault run can fail: broken.py FAULT MODULE."""

import runpy
import sys
from dataclasses import replace

from cba_core.robot.policy import Policy
from cba_core.storage.store import Store
from cba_core.teacher.inputs.labels import LabelChecker
from cba_core.teacher.stop_state import StopState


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
    label = LabelChecker._label

    def label_beside(*arguments):
        right = label(*arguments)
        return replace(right, state=(right.state[0] + 1, *right.state[1:]))

    LabelChecker._label = label_beside


def overconfident():
    """Acts where it should ask."""
    decide = Policy.decide_all
    Policy.decide_all = lambda *arguments: [replace(one, ask=False) for one in decide(*arguments)]


def forgetful_stop():
    """Comes back from a crash released."""
    load = StopState._load

    def load_released(stop_state, path):
        load(stop_state, path)
        epoch = stop_state.control.epoch + 1
        stop_state.control = replace(stop_state.control, stopped=False, epoch=epoch, releases=epoch)

    StopState._load = load_released


FAULTS = {fault.__name__: fault for fault in (lazy_store, wrong_state, overconfident, forgetful_stop)}

if __name__ == "__main__":
    faults, module = sys.argv[1:3]
    for name in faults.split(","):
        FAULTS[name]()
    del sys.argv[1:3]
    runpy.run_module(module, run_name="__main__")
