"""A simulator that hangs is named, and does not outlive the process that started it."""

import subprocess
import sys
import threading
import time

import gymnasium
import numpy as np
import psutil

from cba_core.plugins import slow_calls
from cba_experiments.rigs.processes import until
from cba_sim.own.bodies import users_code
from support.teaching import session_in

# `sum` never lets go of the interpreter, so no thread and no handler in Python could end this.
HANGS = """
import itertools, os, subprocess, time
from cba_core.nodes.programs import end_group_after
end_group_after(os.getppid())
if not (fork := os.fork()):
    time.sleep(600)
print(os.getpid(), fork, subprocess.Popen(["sleep", "600"]).pid, flush=True)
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


class Watched(gymnasium.Env):
    """Notes, for each of its methods, whether a hang in it would be named."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    calls = set()  # noqa: RUF012

    def __init__(self, render_mode=None):
        self.render_mode = render_mode
        self._note("init")

    def _note(self, method):
        self.calls.add((method, bool(slow_calls.overdue(time.monotonic() + 100))))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._note("reset")
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        self._note("step")
        return np.zeros(1, np.float32), 0.0, True, False, {}

    def render(self):
        self._note("render")
        return np.zeros((4, 4, 3), np.uint8)

    def close(self):
        self._note("close")


def test_every_call_into_an_environment_is_watched_from_its_first_probing(tmp_path):
    gymnasium.register("Watched-v0", entry_point=Watched)
    text = "{domain: gymnasium, simulated: true, options: {id: Watched-v0}, episode: {success: terminated}}"
    session = session_in(tmp_path, text)
    session.simulation.world(np.random.default_rng(0), session.names).scene()
    session.simulation.close()
    assert Watched.calls == {(method, True) for method in ("init", "reset", "step", "render", "close")}


def test_a_process_that_hangs_and_those_that_it_started_end_after_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", STARTS, HANGS], stdout=subprocess.PIPE) as parent:
        started = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(started) == 3
    try:
        until(lambda: all(map(has_ended, started)))
    finally:
        for process in started:
            if not has_ended(process):
                process.kill()
