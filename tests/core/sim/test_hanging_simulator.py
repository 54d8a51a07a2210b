"""A simulator that hangs is named, and does not outlive the process that started it."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest

from cba_core import InputError
from cba_core.plugins import slow_calls
from cba_experiments.rigs.processes import CBA, until
from cba_sim.own.bodies import users_code
from support.teaching import session_in

# `sum` never lets go of the interpreter, so no thread and no handler in Python could end this.
HANGS = """
import itertools, os, subprocess, time
from cba_core.nodes.guardian import guard
guard(os.getppid())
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


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def all_end(processes):
    try:
        until(lambda: all(map(has_ended, processes)))
    finally:
        for process in processes:
            if not has_ended(process):
                process.kill()


def test_a_process_that_hangs_and_those_that_it_started_end_after_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", STARTS, HANGS], stdout=subprocess.PIPE) as parent:
        started = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()
    assert len(started) == 3
    all_end(started)


BODY = """
import itertools, multiprocessing, os, signal, subprocess, sys, threading, time

class Body:
    done, success = False, 0

    def __init__(self, rng, log=None):
        self.log = log

    def observe(self):
        return {{"x": 0.5}}

    def act(self, action):
        self.done = True
        {act}

    def close(self):
        if self.log is not None:
            with open(self.log, "a") as file:
                print("closed", file=file)

def helper(**how):
    # It has an empty environment, and does not heed SIGTERM or Ctrl-C.
    pid = subprocess.Popen(["/bin/sh", "-c", "trap '' TERM INT; exec /bin/sleep 600"], env={{}}, **how).pid
    os.write(1, f"{{os.getpid()}} {{pid}}\\n".encode())

class Shared(Body):
    def __init__(self, rng, robots, log):
        self.log = log

    def observe(self, robot):
        return {{"x": 0.5}}

def teach(state):
    return "go"
"""
SESSION = """
domain: python
simulated: true
robots: 2
options: {{{options}}}
task: {{features: [{{name: x}}], actions: [go, wait]}}
script: {{function: body.py:teach}}
"""


def as_in_a_terminal():
    os.setpgrp()
    signal.signal(
        signal.SIGINT, signal.SIG_DFL
    )  # A suite that runs in the background would pass on "ignore".


@contextmanager
def running(folder, act, *command):
    (folder / "body.py").write_text(BODY.format(act=act))
    (folder / "session.yaml").write_text(SESSION.format(options="body: body.py:Body"))
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [CBA, *command, "session.yaml"], cwd=folder, text=True, preexec_fn=as_in_a_terminal, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def announced(process):
    return [psutil.Process(int(pid)) for pid in process.stdout.readline().split()]


def test_the_workers_of_a_killed_command_end_with_their_helpers_and_nothing_else_does(tmp_path):
    command = "bench", "--seeds", "2", "--jobs", "2"
    with running(tmp_path, "helper(); time.sleep(600)", *command) as process:
        started = announced(process) + announced(process)
        with subprocess.Popen(["sleep", "600"], preexec_fn=partial(os.setpgid, 0, process.pid)) as neighbour:
            process.kill()
            all_end(started)
            assert neighbour.poll() is None
            neighbour.kill()
    assert len({one.pid for one in started} - {process.pid}) == 4


def test_a_helper_that_has_left_the_group_is_spared(tmp_path):
    with running(tmp_path, "helper(start_new_session=True); helper(); time.sleep(600)", "check") as process:
        (_, spared), started = announced(process), announced(process)
        process.kill()
        all_end(started)
        assert not has_ended(spared)
        spared.kill()


@pytest.mark.parametrize("first", ["pass", "signal.signal(signal.SIGINT, signal.SIG_IGN)"])
def test_a_second_ctrl_c_ends_a_command_whose_simulator_does_not_heed_the_first(tmp_path, first):
    with running(tmp_path, f"{first}; helper(); sum(itertools.repeat(0))", "check") as process:
        started = announced(process)
        busy = sum(started[0].cpu_times()[:2])
        until(lambda: sum(started[0].cpu_times()[:2]) > busy + 0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert any("Press Ctrl-C again" in line for line in process.stderr)
        assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)
        all_end(started)


@pytest.mark.parametrize("kind", ["threading.Thread", "multiprocessing.Process"])
def test_what_a_simulator_leaves_running_does_not_keep_a_command_from_ending(tmp_path, kind):
    with running(tmp_path, f"{kind}(target=time.sleep, args=[600]).start()", "check") as process:
        until(lambda: process.poll() is not None)
        assert process.returncode == 0 and "is valid" in process.stdout.read()


@pytest.mark.parametrize(("made", "count"), [("body: body.py:Body", 2), ("world: body.py:Shared", 1)])
def test_a_class_of_ones_own_is_closed_once_when_its_episode_is_dropped(tmp_path, made, count):
    log = tmp_path / "closed"
    (tmp_path / "body.py").write_text(BODY.format(act=""))
    session = session_in(tmp_path, SESSION.format(options=f"{made}, make: {{log: {log}}}"))
    log.write_text("")
    world = session.simulation.world(np.random.default_rng(0), session.names)
    assert not log.read_text()
    del world
    assert len(log.read_text().split()) == count


def test_a_simulator_that_exits_with_0_is_a_fault_and_no_success(tmp_path):
    with running(tmp_path, "sys.exit(0)", "bench", "--seeds", "1") as process:
        said = process.stderr.read()
        assert process.wait() == 2 and "act('go'): SystemExit: 0" in said


def test_a_file_that_exits_as_it_is_loaded_is_named(tmp_path):
    (tmp_path / "body.py").write_text("raise SystemExit(0)")
    with pytest.raises(InputError, match=r"cannot load body\.py: SystemExit"):
        session_in(tmp_path, SESSION.format(options="body: body.py:Body"))


def test_a_fault_in_close_is_told_once_however_many_bodies_have_it(tmp_path, capsys):
    (tmp_path / "body.py").write_text(BODY.format(act=""))
    session = session_in(tmp_path, SESSION.format(options=f"body: body.py:Body, make: {{log: {tmp_path}}}"))
    session.simulation.world(np.random.default_rng(0), session.names)
    assert capsys.readouterr().err.count("cba: the simulator's close(): IsADirectoryError") == 1
