"""A simulator that hangs is named, and does not outlive the process that started it."""

import subprocess
import sys
import threading
import time

import psutil

from cba_core.plugins import slow_calls
from cba_experiments.rigs.processes import until
from cba_sim.own.bodies import users_code

# `sum` never lets go of the interpreter, so no thread and no handler in Python could end this.
HANGS = """
import itertools, os
from cba_core.nodes.programs import end_after
end_after(os.getppid())
print(os.getpid(), flush=True)
sum(itertools.count())
"""
STARTS = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"


def test_a_slow_call_is_named_with_its_place_and_again_when_its_time_has_doubled():
    begun, done = threading.Event(), threading.Event()

    def step():
        with slow_calls.watched(slow_calls.A_STEP), users_code("the body's act('up')"):
            begun.set()
            done.wait()

    thread = threading.Thread(target=step)
    thread.start()
    begun.wait()
    now = time.monotonic()
    said = [slow_calls.overdue(now + seconds) for seconds in (100, 150, 300)]
    done.set()
    thread.join()
    assert list(map(len, said)) == [1, 0, 1]
    assert said[0][0].startswith("the body's act('up') has not returned") and said[0][0].endswith(__file__)
    assert not slow_calls.overdue(now + 1000)


def test_a_process_that_hangs_ends_after_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", STARTS, HANGS], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    try:
        until(has_ended)
    finally:
        if not has_ended():
            child.kill()
